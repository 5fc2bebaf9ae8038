name: git lessons
description: Stop a change that touches code whose lessons are not proven, and review changes to the lessons
branding:
  icon: book-open
  color: green

inputs:
  run:
    description: Run the checks of the touched lessons that are not proven
    default: "false"
  run-all:
    description: Run the checks of all touched lessons, since anyone who can push can write a proof
    default: "false"
  timeout:
    description: Seconds after which a check is stopped
    default: "600"
  comment:
    description: Keep one comment on the pull request up to date
    default: "true"
  ledger-branch:
    description: The branch that holds the lessons, if it is not `lessons`
    default: ""
  working-directory:
    description: Where the repository is checked out
    default: .
  token:
    description: For fetching, commenting and publishing runs. Checks are not given it
    default: ${{ github.token }}
  install:
    description: >-
      Where git-lessons comes from: `release`, `source`, `path` (it is installed already), or
      `auto`, which takes the release if there is one for this version of the Action
    default: auto

outputs:
  result:
    description: "`pass`, `fail`, or `error` if a check gave no result"
    value: ${{ steps.report.outputs.result }}
  blocking:
    description: How many findings block
    value: ${{ steps.report.outputs.blocking }}
  warnings:
    description: How many findings do not
    value: ${{ steps.report.outputs.warnings }}
  lessons:
    description: The ids of the lessons that govern the change, as a JSON array
    value: ${{ steps.report.outputs.lessons }}
  sarif:
    description: The path of a SARIF file with the findings
    value: ${{ steps.report.outputs.sarif }}

# Expressions stay out of `run`, where they would be pasted into the script.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        LESSONS_INSTALL: ${{ inputs.install }}
        LESSONS_ACTION_REPOSITORY: ${{ github.action_repository }}
        LESSONS_ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/install.sh" find

    - id: cache
      if: ${{ steps.install.outputs.build-key != '' }}
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.install.outputs.binary }}
        key: ${{ steps.install.outputs.build-key }}

    - id: build
      if: ${{ steps.install.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" build

    # Saved now and not when the job ends, by when checks could have replaced it.
    - if: ${{ steps.build.outcome == 'success' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.install.outputs.binary }}
        key: ${{ steps.install.outputs.build-key }}

    - id: fetch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LESSONS_BINARY: ${{ steps.install.outputs.binary }}
        LESSONS_BRANCH: ${{ inputs.ledger-branch }}
        LESSONS_TOKEN: ${{ inputs.token }}
      # In a container job the checkout is another user's, and actions/checkout's trust in it has
      # not lasted.
      run: |
        if [ ! -O . ]; then git config --global --add safe.directory "$(pwd -P)"; fi
        exec "$LESSONS_BINARY" action fetch

    # No process above a check holds a token, or knows the files that steer later steps.
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LESSONS_BINARY: ${{ steps.install.outputs.binary }}
        LESSONS_BRANCH: ${{ inputs.ledger-branch }}
        LESSONS_RUN: ${{ inputs.run }}
        LESSONS_RUN_ALL: ${{ inputs.run-all }}
        LESSONS_TIMEOUT: ${{ inputs.timeout }}
      run: |
        unset LESSONS_TOKEN GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN
        unset ACTIONS_RUNTIME_TOKEN ACTIONS_ID_TOKEN_REQUEST_TOKEN
        unset GITHUB_ENV GITHUB_PATH GITHUB_OUTPUT GITHUB_STATE GITHUB_STEP_SUMMARY
        exec "$LESSONS_BINARY" action check

    - id: report
      if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LESSONS_BINARY: ${{ steps.install.outputs.binary }}
        LESSONS_BRANCH: ${{ inputs.ledger-branch }}
        LESSONS_CHECKS_BROKE: ${{ steps.check.outcome != 'success' }}
        LESSONS_COMMENT: ${{ inputs.comment }}
        LESSONS_TOKEN: ${{ inputs.token }}
      run: exec "$LESSONS_BINARY" action report
