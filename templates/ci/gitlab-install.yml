  cache:
    key: git-lessons
    paths: [.git-lessons/]
  before_script:
    - source=https://github.com/%REPOSITORY% ref=%REF%
    # To cargo, a revision is a tag or a commit, but not a branch.
    - >-
      command -v git-lessons || {
      git ls-remote --exit-code "$source" "refs/heads/$ref" && kind=--branch || kind=--rev;
      cargo install --locked --no-default-features --features symbols --root .git-lessons
      --git "$source" "$kind" "$ref" git-lessons; }
    - export PATH="$PATH:$CI_PROJECT_DIR/.git-lessons/bin"
