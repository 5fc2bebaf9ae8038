# Lints a pull request against this branch, and sums it up for reviewers.
# It lives here because GitHub looks for a pull request's workflows on the branch it goes into.
name: Review lessons

on:
  pull_request:
    # A change of the base branch is an edit.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: write # to comment

jobs:
  review-lessons:
    if: github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: %REPOSITORY%/action@%REF%
        with:
          ledger-branch: %LEDGER_BRANCH%
