# Stops a change that touches code whose lessons are not proven.
lessons:
  # Checks run in this image: add what they need, or choose one that has it and git-lessons.
  image: rust:1
  stage: %STAGE%
  needs: []
  rules:
    # It must run in the same pipelines as your other jobs: a merge request goes by only one.
    - if: %PIPELINE%
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
    # A checkout that is used again would still hold the runs of the last job.
    GIT_STRATEGY: clone
    LESSONS_BRANCH: %LEDGER_BRANCH%
%INSTALL%
  script:
    - mkdir -p .git/info
    - printf '%s\n' /.git-lessons/ /gl-code-quality-report.json >>.git/info/exclude
    - git config lessons.branch "$LESSONS_BRANCH"
    - git config user.name "$GITLAB_USER_NAME"
    - git config user.email "$GITLAB_USER_EMAIL"
    - git lessons sync
    # Outside a merge request's pipeline, a branch is taken to be meant for the default one.
    - into=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
    - |
      if [ -n "$CI_MERGE_REQUEST_DIFF_BASE_SHA" ]; then
        # Only a merged-results pipeline has the first, and its head holds the target's commits.
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      elif [ "$CI_COMMIT_REF_NAME" = "$into" ]; then
        base=$CI_COMMIT_BEFORE_SHA
      else
        git fetch --quiet origin "refs/heads/$into"
        base=$(git rev-parse FETCH_HEAD)
      fi
    - >-
      git lessons gate --base="$base" --branch="$CI_COMMIT_REF_NAME" --into="$into"
      --run --yes --format gitlab >gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
