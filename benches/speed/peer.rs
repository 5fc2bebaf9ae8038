//! The peer, okl, set up with the same code and the same lessons.

use std::path::PathBuf;
use std::process::Command;

use crate::common::{Scratch, output};
use crate::corpus::Corpus;

const PACKAGE: &str = "observed-knowledge-ledger==0.9.0";

/// Proves every lesson through okl's own entry point, without starting Python for each.
const VERIFY_ALL: &str = "\
import sys
from okl.cli import main
for n in range(int(sys.argv[1])):
    main(['verify', f'seed:pack:lesson-{n}', '--run', 'true'])";

pub struct Peer {
    bin: PathBuf,
    repo: Scratch,
}

impl Peer {
    /// Installs okl from PyPI under cargo's target folder, once, and proves `lessons` lessons.
    pub fn set_up(corpus: &Corpus, lessons: usize) -> Self {
        let venv = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("okl");
        let bin = venv.join("bin");
        if !bin.join("okl").exists() {
            output(Command::new("python3").args(["-m", "venv"]).arg(&venv));
            output(Command::new(bin.join("pip")).args(["install", "--quiet", PACKAGE]));
        }
        let (repo, pack) = corpus.repository(lessons);
        let peer = Self { bin, repo };
        output(peer.okl(&["init", "--repo", "bench"]).args([
            "--no-seed",
            "--no-claude",
            "--no-ci",
            "--no-git-hook",
        ]));
        output(peer.okl(&["seed"]).arg(pack));
        output(
            &mut peer
                .repo
                .command(peer.bin.join("python"), &["-c", VERIFY_ALL, &lessons.to_string()]),
        );
        peer
    }

    pub fn okl(&self, args: &[&str]) -> Command {
        self.repo.command(self.bin.join("okl"), args)
    }
}
