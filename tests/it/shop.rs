//! A small project with a remote, whose check passes while `app.txt` has the line `safe`.

use crate::sandbox::{Run, Sandbox};

pub const APP: &str = "app.txt";
pub const CHECK: &str = "grep -qx safe app.txt";

impl Sandbox {
    /// A clone whose `app.txt` starts with `first`, and its remote.
    pub fn shop(first: &str) -> (Self, Self) {
        let repo = Self::with_ledger();
        repo.commit(APP, format!("{first}\none\ntwo\nthree\nfour\nfive\nsix\nlast\n"));
        let remote = repo.add_remote();
        repo.git(["remote", "set-head", "origin", "main"]);
        (repo, remote)
    }

    /// As [`Self::shop`], with the lesson `safe` proven on main and published.
    pub fn proven_shop() -> (Self, Self) {
        let (repo, remote) = Self::shop("safe");
        repo.learn_safe().sync();
        (repo, remote)
    }

    pub fn learn_safe(&self) -> &Self {
        self.learn_safe_by(CHECK)
    }

    pub fn learn_safe_by(&self, check: &str) -> &Self {
        let about = ["--type", "rule", "--id", "safe", "--title", "Stay safe", "--files", APP];
        self.lessons([&["record"][..], &about, &["--run", check]].concat()).succeeds();
        self.lessons(["verify", "safe"]).succeeds();
        self
    }

    /// A teammate's clone of this remote, in which no check is trusted.
    pub fn teammate(&self, name: &str) -> Self {
        let clone = self.clone_as(name, &[]);
        clone.git(["config", "user.email", &format!("{name}@example.com")]);
        clone.init().clone()
    }

    pub fn running_on_push(&self) -> &Self {
        self.git(["config", "lessons.runOnPush", "true"]);
        self
    }

    /// Commits `app.txt` with the line `old` replaced by the lines of `new`.
    pub fn swap(&self, old: &str, new: &str) -> &Self {
        let text = self.read(APP);
        assert!(text.lines().any(|line| line == old), "no {old} in:\n{text}");
        let lines = text.lines().flat_map(|line| if line == old { new } else { line }.lines());
        self.commit(APP, lines.map(|line| format!("{line}\n")).collect::<String>())
    }

    /// `git push origin`, and then the words of `what`.
    pub fn push(&self, what: &str) -> Run {
        self.run("git", ["push", "-q", "origin"].into_iter().chain(what.split(' ')))
    }
}
