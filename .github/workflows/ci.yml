name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # A newer clippy would fail changes for lints that their authors never saw.
      - name: Use the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cache/git-lessons-ci
            ~/.cargo/registry
          key: ci-${{ hashFiles('Cargo.lock', 'Cargo.toml', '.ci/*') }}
          restore-keys: ci-
      - run: .ci/run
        env:
          LESSONS_TESTS_MAY_LACK: ../shared, root, a network namespace

  compiles:
    strategy:
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: cargo check --locked
