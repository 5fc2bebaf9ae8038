//! Reading refs.

use gix::refs::Target;

use super::objects::parse_oid;
use super::{Oid, Repo};
use crate::error::{Code, Error, Result};

impl Repo {
    /// What a full ref name, or `HEAD`, points at.
    pub fn resolve(&self, name: &str) -> Result<Option<Oid>> {
        if self.reftable {
            return self.rev_parse(name);
        }
        let mut name = name.to_owned();
        // Git itself follows at most five symbolic refs.
        for _ in 0..=5 {
            match self.read_ref(&name)? {
                None => return Ok(None),
                Some(Target::Object(id)) => return Ok(Some(id)),
                Some(Target::Symbolic(next)) => name = next.to_string(),
            }
        }
        Err(Error::new(Code::Git, format!("{name} is part of a loop of symbolic refs")))
    }

    /// The full name of the ref that a symbolic ref stands for.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        if self.reftable {
            return self.git(["symbolic-ref", "--quiet", name]).answer();
        }
        Ok(self
            .read_ref(name)?
            .and_then(|target| target.try_name().map(|name| name.as_bstr().to_string())))
    }

    /// The commit that a revision, as a user types it, names.
    pub fn commit_named(&self, revision: &str) -> Result<Oid> {
        self.rev_parse(&format!("{revision}^{{commit}}"))?.ok_or_else(|| {
            Error::new(Code::UnknownRevision, format!("{revision} is not a commit in this clone"))
                .hint("check its spelling, or fetch it first.")
        })
    }

    /// The branch that is checked out, or `HEAD` if that is detached.
    pub fn head_name(&self) -> Result<String> {
        let target = self.symbolic_target("HEAD")?.unwrap_or_default();
        Ok(target.strip_prefix("refs/heads/").unwrap_or("HEAD").to_owned())
    }

    /// HEAD's tree; the empty one before the first commit.
    pub fn head_tree(&self) -> Result<Oid> {
        self.tree_or_empty(self.resolve("HEAD")?)
    }

    /// The branch that a revision stands for, without its remote: the one that it names, or else
    /// [`Self::head_name`] if it is HEAD's commit.
    pub fn branch_named(&self, revision: &str) -> Result<Option<String>> {
        let args = [
            "rev-parse",
            "--verify",
            "--quiet",
            "--symbolic-full-name",
            "--end-of-options",
            revision,
        ];
        let name = self.git(args).answer()?.unwrap_or_default();
        let tracking = || Some(name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        if let Some(branch) = name.strip_prefix("refs/heads/").or_else(tracking) {
            return Ok(Some(branch.to_owned()));
        }
        (Some(self.commit_named(revision)?) == self.resolve("HEAD")?)
            .then(|| self.head_name())
            .transpose()
    }

    /// The ids of the `most` branches, local or remote, that have the newest commits.
    pub fn latest_branch_tips(&self, most: usize) -> Result<Vec<String>> {
        let count = format!("--count={most}");
        let options = ["for-each-ref", "--format=%(objectname)", "--sort=-committerdate", &count];
        let listing = self.git(options.into_iter().chain(["refs/heads", "refs/remotes"])).text()?;
        Ok(listing.lines().map(String::from).collect())
    }

    /// The tips of the default branch, on `remote` and here.
    pub fn default_tips(&self, remote: &str) -> Result<Vec<Oid>> {
        let Some(branch) = self.default_branch(remote)? else {
            return Ok(Vec::new());
        };
        let tracking = self.resolve(&format!("refs/remotes/{remote}/{branch}"))?;
        let local =
            self.resolve(&format!("refs/heads/{branch}"))?.filter(|local| Some(*local) != tracking);
        Ok(tracking.into_iter().chain(local).collect())
    }

    /// The branch that work is merged into: `remote`'s HEAD, the HEAD of the bare clone that this
    /// work tree belongs to, or else the first usual name that exists there or here.
    pub fn default_branch(&self, remote: &str) -> Result<Option<String>> {
        let tracking = format!("refs/remotes/{remote}/");
        if let Some(head) = self.symbolic_target(&format!("{tracking}HEAD"))? {
            return Ok(head.strip_prefix(&tracking).map(String::from));
        }
        let of_bare = self.head_of_bare_clone()?;
        let configured = self.config("init.defaultBranch");
        for prefix in [tracking.as_str(), "refs/heads/"] {
            let named = of_bare.iter().chain(&configured).map(String::as_str);
            for name in named.chain(["main", "master", "trunk", "develop"]) {
                if self.resolve(&format!("{prefix}{name}"))?.is_some() {
                    return Ok(Some(name.to_owned()));
                }
            }
        }
        Ok(None)
    }

    /// A bare clone keeps its remote's branches as its own, and its remote's HEAD as its HEAD.
    pub fn head_of_bare_clone(&self) -> Result<Option<String>> {
        if self.config_bool("core.bare") != Some(true) {
            return Ok(None);
        }
        let args = ["--git-dir=.", "symbolic-ref", "--quiet", "--short", "HEAD"];
        self.git(args).in_other(&self.common_dir).answer()
    }

    fn read_ref(&self, name: &str) -> Result<Option<Target>> {
        // gix would go on to try the name under refs/tags/, refs/heads/ and so on.
        let found = self.gix.try_find_reference(name)?.map(gix::Reference::detach);
        Ok(found.filter(|found| found.name.as_bstr() == name).map(|found| found.target))
    }

    fn rev_parse(&self, revision: &str) -> Result<Option<Oid>> {
        let hex = self
            .git(["rev-parse", "--verify", "--quiet", "--end-of-options", revision])
            .answer()?;
        hex.as_deref().map(parse_oid).transpose()
    }
}
