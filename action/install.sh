#!/usr/bin/env bash
# Gets git-lessons for the Action.
#   find   sets the output `binary`, and `build-key` too if that has still to be built
#   build  builds it from the Action's own source
set -euo pipefail

# Work happens in the Action's folder, where no toolchain file or cargo config of the
# repository under test applies.
cd "$GITHUB_ACTION_PATH/.."
folder="$RUNNER_TEMP/git-lessons"
name=git-lessons
if [[ $RUNNER_OS == Windows ]]; then name+=.exe; fi

fail() {
	echo "::error title=git lessons::$1"
	exit 2
}

output() {
	echo "$1=$2" >>"$GITHUB_OUTPUT"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

target() {
	case "$RUNNER_OS $RUNNER_ARCH" in
	"Linux X64") echo x86_64-unknown-linux-gnu ;;
	"Linux ARM64") echo aarch64-unknown-linux-gnu ;;
	"macOS X64") echo x86_64-apple-darwin ;;
	"macOS ARM64") echo aarch64-apple-darwin ;;
	"Windows X64") echo x86_64-pc-windows-msvc ;;
	*) return 1 ;;
	esac
}

# Returns 1 if there is no release that runs here. One that fails its checksum ends the job.
download() (
	version=$(sed -n 's/^version = "\(.*\)".*/\1/p' Cargo.toml | head -n 1)
	archive="git-lessons-$(target).tar.gz" || return 1
	[[ -n $LESSONS_ACTION_REPOSITORY ]] || return 1
	cd "$folder" || return 1
	for file in SHA256SUMS "$archive"; do
		curl --fail --silent --show-error --location --retry 3 --connect-timeout 20 --max-time 300 \
			--output "$file" \
			"$GITHUB_SERVER_URL/$LESSONS_ACTION_REPOSITORY/releases/download/v$version/$file" || return 1
	done
	expected=$(awk -v file="$archive" '$2 == file { print $1 }' SHA256SUMS)
	actual=$(sha256 "$archive")
	[[ ${actual%% *} == "$expected" ]] || fail "$archive does not match its checksum, and was not installed."
	tar -xzf "$archive" "$name" && "./$name" --version || return 1
)

plan_build() {
	digest=$(find Cargo.toml Cargo.lock src hooks seed templates -type f -print0 |
		LC_ALL=C sort -z | xargs -0 cat | sha256)
	output build-key "git-lessons-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-${digest%% *}"
}

find_binary() {
	if [[ $LESSONS_INSTALL == path ]]; then
		found=$(command -v git-lessons) || fail "install is path, but git-lessons is not on PATH."
		output binary "$found"
		return
	fi
	mkdir -p "$folder"
	output binary "$folder/$name"
	echo "$folder" >>"$GITHUB_PATH"

	status=0
	case $LESSONS_INSTALL in
	release | auto)
		# A branch may be ahead of every release.
		if [[ $LESSONS_INSTALL == release || $LESSONS_ACTION_REF =~ ^(v[0-9.]+|[0-9a-f]{40})$ ]]; then
			download || status=$?
		else
			status=1
		fi
		;;
	source) status=1 ;;
	*) fail "the input install must be auto, release, source or path." ;;
	esac

	if ((status == 1)); then
		[[ $LESSONS_INSTALL != release ]] || fail "there is no release that runs here; set install to source."
		plan_build
	else
		exit "$status"
	fi
}

build() {
	command -v cargo >/dev/null || fail "building git-lessons takes Rust; install it in an earlier step."
	cargo install --locked --force --path . --no-default-features --features github,symbols \
		--root "$folder/build" --target-dir "$folder/build/target"
	cp "$folder/build/bin/$name" "$folder/$name"
}

case ${1-} in
find) find_binary ;;
build) build ;;
*) fail "usage: install.sh find|build" ;;
esac
