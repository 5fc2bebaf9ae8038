- id: git-lessons
  name: git lessons
  description: Refuse a push that changes governed code which is not proven. Builds git-lessons.
  entry: git-lessons hook pre-push
  language: rust
  stages: [pre-push]
  # pre-commit's list of files leaves out deletions, and a hook with no files is skipped.
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: git-lessons-system
  name: git lessons
  description: The same, with the git-lessons that is on PATH or in the project.
  entry: git lessons hook pre-push
  language: system
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
