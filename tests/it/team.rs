//! Clones that share a ledger through a remote on disk.

use serde_json::Value;

use crate::sandbox::{Run, Sandbox};

pub struct Team {
    pub remote: Sandbox,
    pub ann: Sandbox,
    pub bob: Sandbox,
}

/// A run whose status has been checked, so that it need not be used.
pub struct Succeeded(Run);

impl std::ops::Deref for Succeeded {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.0
    }
}

impl Team {
    /// Two clones, each in step with a remote whose ledger has the lesson `shared`.
    pub fn new() -> Self {
        Self::around(Sandbox::with_ledger())
    }

    pub fn around(ann: Sandbox) -> Self {
        let remote = ann.add_remote();
        ann.advise("shared", "old").sync();
        let bob = remote.clone_as("bob", &[]);
        bob.init().sync();
        Self { remote, ann, bob }
    }
}

impl Sandbox {
    #[track_caller]
    pub fn sync(&self) -> Succeeded {
        let run = self.lessons(["sync"]);
        run.succeeds();
        Succeeded(run)
    }

    /// Records a lesson that governs nothing.
    #[track_caller]
    pub fn advise(&self, id: &str, fix: &str) -> &Self {
        let title = format!("About {id}");
        self.lessons(["record", "--type", "rule", "--id", id, "--title", &title, "--fix", fix])
            .succeeds();
        self
    }

    #[track_caller]
    pub fn update(&self, id: &str, flag: &str, value: &str) -> &Self {
        self.lessons(["update", id, flag, value]).succeeds();
        self
    }

    #[track_caller]
    pub fn lesson(&self, id: &str) -> Value {
        let shown = self.json(["show", id]);
        assert_eq!(shown["ok"], true, "{shown}");
        shown["lesson"].clone()
    }

    pub fn knows(&self, id: &str) -> bool {
        self.lessons(["show", id]).code == Some(0)
    }

    pub fn tip(&self, name: &str) -> String {
        self.git(["rev-parse", name])
    }

    pub fn has_ref(&self, name: &str) -> bool {
        self.run("git", ["rev-parse", "-q", "--verify", name]).code == Some(0)
    }

    /// Every commit and change that any ref reaches.
    pub fn whole_history(&self) -> String {
        self.git(["log", "--all", "-p", "-m"])
    }

    /// Runs git in a work tree of the ledger's branch, as someone without this tool would.
    pub fn on_ledger(&self, work: impl FnOnce(&Sandbox)) -> &Self {
        let checkout = self.beside("by-hand");
        self.git(["worktree", "add", "-q", checkout.path(), "lessons"]);
        work(&checkout);
        self.git(["worktree", "remove", "--force", checkout.path()]);
        self
    }

    /// Makes this bare repository refuse pushes to the ledger's branch.
    pub fn protect_ledger(&self) {
        let refuse = "{ echo 'changes need a pull request' >&2; exit 1; }";
        self.write_script("hooks/update", &format!("[ \"$1\" != refs/heads/lessons ] || {refuse}"));
    }
}

/// A made-up GitHub token.
pub fn token() -> String {
    ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat()
}
