# Stops a change that touches code whose lessons are not proven.
lessons:
  # Checks run in this image: add what they need, or choose one that has it and git-lessons.
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    # A checkout that is used again would still hold the runs of the last job.
    GIT_STRATEGY: clone
    LESSONS_BRANCH: %LEDGER_BRANCH%
  cache:
    key: git-lessons
    paths: [.git-lessons/]
  before_script:
    - >-
      command -v git-lessons ||
      cargo install --locked --no-default-features --features symbols --root .git-lessons
      --git https://github.com/%REPOSITORY% --rev %REF% git-lessons
    - export PATH="$PATH:$CI_PROJECT_DIR/.git-lessons/bin"
  script:
    - mkdir -p .git/info
    - printf '%s\n' /.git-lessons/ /gl-code-quality-report.json >>.git/info/exclude
    - git config lessons.branch "$LESSONS_BRANCH"
    - git config user.name "$GITLAB_USER_NAME"
    - git config user.email "$GITLAB_USER_EMAIL"
    - git lessons sync
    - base=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}
    # Only a merged-results pipeline has this, and there the head holds the target's commits too.
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$base}
    - >-
      git lessons gate --base="$base" --branch="$CI_COMMIT_REF_NAME"
      --into="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_COMMIT_REF_NAME}"
      --run --yes --format gitlab >gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
