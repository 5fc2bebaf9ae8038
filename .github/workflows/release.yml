# A tag `v<version>` becomes a release with each platform's wheel and npm package, and the archives
# and checksums that action/install.sh takes. Nothing is sent to PyPI or npm.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest image, since a binary needs at least the glibc that it was built against.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-latest }
          - { target: x86_64-pc-windows-msvc, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the wheel and the npm packages
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          python -m pip install maturin==1.17.1
          python packaging/build.py --target "$TARGET" --out .
      - name: Try the wheel
        run: |
          python -m pip install --no-index ./*.whl
          git-lessons --version
      - name: Pack
        run: |
          name=git-lessons
          if [[ $RUNNER_OS == Windows ]]; then name+=.exe; fi
          mkdir -p dist/completions
          cp "target/$TARGET/release/$name" LICENSE README.md dist/
          cd dist
          "./$name" manual --install man1
          "./$name" completions bash >completions/git-lessons.bash
          "./$name" completions zsh >completions/_git-lessons
          "./$name" completions fish >completions/git-lessons.fish
          tar -czf "../git-lessons-$TARGET.tar.gz" -- *
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            *.tar.gz
            *.tgz
            *.whl
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Collect the files
        run: |
          gh run download "$GITHUB_RUN_ID" --dir artifacts
          for platform in artifacts/*; do mv "$platform"/* .; done
      - name: Pack the main npm package again, for all the platforms
        run: packaging/build.py --launcher-only --out .
      - name: Checksum
        run: sha256sum git?lessons-* >SHA256SUMS
      - name: Publish
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes SHA256SUMS git?lessons-*
