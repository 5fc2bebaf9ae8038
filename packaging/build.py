#!/usr/bin/env python3
"""Packs git-lessons for this platform as a wheel and as npm packages.

It takes cargo, maturin, npm and Python 3.11. The crate is compiled once, by maturin, and the npm
package carries the wheel's binary.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
NAME: str = CRATE["name"]
VERSION: str = CRATE["version"]

# Node's `process.platform` and `process.arch` for each of Rust's targets.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": "linux-x64",
    "aarch64-unknown-linux-gnu": "linux-arm64",
    "x86_64-apple-darwin": "darwin-x64",
    "aarch64-apple-darwin": "darwin-arm64",
    "x86_64-pc-windows-msvc": "win32-x64",
}


def run(program: str, *args: str | Path, cwd: Path = HERE) -> str:
    """Returns what the program printed, or ends this one."""
    # On Windows, only this finds `npm.cmd`.
    found = shutil.which(program)
    if not found:
        sys.exit(f"error: {program} is not on PATH; docs/install.md says what packing takes.")
    ended = subprocess.run([found, *args], cwd=cwd, stdout=subprocess.PIPE, check=False)
    if ended.returncode != 0:
        sys.exit(f"error: {program} ended with status {ended.returncode}.")
    return ended.stdout.decode()


def pack_wheel(cargo_flags: list[str], scratch: Path, out: Path) -> Path:
    """Returns a copy of the wheel's binary."""
    run("maturin", "build", *cargo_flags, "--out", scratch)
    (wheel,) = scratch.glob("*.whl")
    with zipfile.ZipFile(wheel) as files:
        (script,) = (name for name in files.namelist() if ".data/scripts/" in name)
        binary = Path(files.extract(script, scratch))
    binary.chmod(0o755)
    shutil.copy(wheel, out)
    return binary


def pack_for_npm(manifest: dict[str, object], programs: list[Path], out: Path) -> None:
    about = {key: CRATE[key] for key in ["version", "description", "license"]}
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "package.json").write_text(json.dumps(manifest | about, indent=2) + "\n")
        for text in ["LICENSE", "README.md"]:
            shutil.copy(ROOT / text, folder)
        (folder / "bin").mkdir()
        for program in programs:
            Path(shutil.copy(program, folder / "bin")).chmod(0o755)
        run("npm", "pack", "--loglevel=error", "--pack-destination", out, cwd=folder)


def pack_npm_binary(binary: Path, platform: str, out: Path) -> None:
    system, cpu = platform.split("-")
    libc = {"libc": ["glibc"]} if system == "linux" else {}
    manifest = {"name": f"@{NAME}/{platform}", "os": [system], "cpu": [cpu], **libc}
    pack_for_npm({**manifest, "preferUnplugged": True}, [binary], out)


def pack_npm_launcher(out: Path) -> None:
    """It depends on just the platforms in `out`, and so never on a name that is not ours."""
    packed = [it for it in PLATFORMS.values() if (out / f"{NAME}-{it}-{VERSION}.tgz").exists()]
    if not packed:
        sys.exit(f"error: {out} holds no platform's npm package of version {VERSION}.")
    manifest: dict[str, object] = {
        "name": NAME,
        "keywords": CRATE["keywords"],
        "bin": {NAME: f"bin/{NAME}.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {f"@{NAME}/{platform}": VERSION for platform in packed},
    }
    pack_for_npm(manifest, sorted((HERE / "npm").iterdir()), out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="release", help="cargo's profile (default: release)")
    parser.add_argument("--target", choices=PLATFORMS, help="default: this machine's")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "target/packages", help="default: target/packages"
    )
    parser.add_argument(
        "--launcher-only",
        action="store_true",
        help="pack only the main npm package, for the platforms' packages that OUT holds",
    )
    args = parser.parse_args()
    out: Path = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    if not args.launcher_only:
        target = args.target or run("rustc", "--print", "host-tuple").strip()
        if target not in PLATFORMS:
            sys.exit(f"error: {target} has no packages; install it with `cargo install --path .`.")
        # Without a target, cargo can reuse what it has built for other commands.
        flags = ["--profile", args.profile, *(["--target", target] if args.target else [])]
        with TemporaryDirectory() as scratch:
            binary = pack_wheel(flags, Path(scratch), out)
            pack_npm_binary(binary, PLATFORMS[target], out)
    pack_npm_launcher(out)
    print(*sorted(out.glob("git?lessons-*")), sep="\n")


if __name__ == "__main__":
    main()
