# Stops a change that touches code whose lessons are not proven.
name: Lessons

on:
  pull_request:
    # A change of the base branch is an edit.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  push:
    branches: [%DEFAULT_BRANCH%]

permissions:
  contents: write # to publish the runs of a push
  pull-requests: write # to comment

jobs:
  lessons:
    if: github.event.pull_request.state != 'closed'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # Install here whatever the lessons' checks need.
      - uses: %REPOSITORY%/action@%REF%
        with:
          ledger-branch: %LEDGER_BRANCH%
          run: true
