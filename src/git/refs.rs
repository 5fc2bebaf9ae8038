//! Reading refs, and moving them by compare-and-swap.

use std::path::PathBuf;

use gix::refs::Target;
use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit};

use super::objects::parse_oid;
use super::{Oid, Repo, WriteLock};
use crate::error::{Code, Context, Error, Result};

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

    /// The branch that work is merged into: `remote`'s HEAD, or else the first usual name
    /// that exists there or here.
    pub fn default_branch(&self, remote: &str) -> Result<Option<String>> {
        let tracking = format!("refs/remotes/{remote}/");
        if let Some(head) = self.symbolic_target(&format!("{tracking}HEAD"))? {
            return Ok(head.strip_prefix(&tracking).map(String::from));
        }
        let configured = self.config("init.defaultBranch");
        for prefix in [tracking.as_str(), "refs/heads/"] {
            for name in configured.as_deref().into_iter().chain(["main", "master", "trunk"]) {
                if self.resolve(&format!("{prefix}{name}"))?.is_some() {
                    return Ok(Some(name.to_owned()));
                }
            }
        }
        Ok(None)
    }

    /// Moves `name` from `old` (`None`: it must not exist) to `new`. A branch that is checked
    /// out moves with its work tree, so only forwards.
    pub fn move_ref(
        &self,
        lock: &WriteLock,
        name: &str,
        old: Option<Oid>,
        new: Oid,
        why: &str,
    ) -> Result<()> {
        let forwards =
            ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-verify-signatures"];
        self.move_ref_by(&forwards, lock, name, old, new, why)
    }

    /// As [`Self::move_ref`], in any direction. Edits in a work tree are kept, or stop it.
    pub fn reset_ref(
        &self,
        lock: &WriteLock,
        name: &str,
        old: Option<Oid>,
        new: Oid,
        why: &str,
    ) -> Result<()> {
        self.move_ref_by(&["reset", "--quiet", "--keep"], lock, name, old, new, why)
    }

    /// Points a ref that is no branch at `new`, wherever it stands.
    pub fn set_ref(&self, lock: &WriteLock, name: &str, new: Oid, why: &str) -> Result<()> {
        match self.resolve(name)? {
            Some(old) if old == new => Ok(()),
            old => self.move_ref(lock, name, old, new, why),
        }
    }

    /// Makes `name` stand for the ref `target`.
    pub fn set_symbolic_ref(&self, name: &str, target: &str) -> Result<()> {
        self.git(["symbolic-ref", name, target]).run().map(drop)
    }

    /// Removes a ref that is no branch, if it exists.
    pub fn delete_ref(&self, lock: &WriteLock, name: &str) -> Result<()> {
        let Some(old) = self.resolve(name)? else { return Ok(()) };
        let delete =
            || self.git_under(lock, ["update-ref", "-d", name, &old.to_string()]).run().map(drop);
        lock.while_moving(name, delete)
    }

    /// `in_work_tree` is the git command that moves the branch where it is checked out.
    fn move_ref_by(
        &self,
        in_work_tree: &[&str],
        lock: &WriteLock,
        name: &str,
        old: Option<Oid>,
        new: Oid,
        why: &str,
    ) -> Result<()> {
        let why = format!("lessons: {}", why.lines().next().unwrap_or_default());
        if let Some(work_tree) = self.checkout_of(name)? {
            let args = in_work_tree.iter().map(ToString::to_string).chain([new.to_string()]);
            return self.git_under(lock, args).in_other(&work_tree).run().map(drop).map_err(
                |error| {
                    error.hint(format!(
                        "{name} is checked out in {}: commit or discard the edits there.",
                        work_tree.display()
                    ))
                },
            );
        }
        let moved = lock.while_moving(name, || self.swap(lock, name, old, new, &why));
        moved.map_err(|error| {
            let error = error.about(format_args!("cannot update {name}"));
            let stale = self.common_dir.join(format!("{name}.lock"));
            if stale.exists() {
                error.hint(format!(
                    "if no git command is running, remove {} and try again.",
                    stale.display()
                ))
            } else {
                error.hint("nothing was changed; try again.")
            }
        })
    }

    fn swap(
        &self,
        lock: &WriteLock,
        name: &str,
        old: Option<Oid>,
        new: Oid,
        why: &str,
    ) -> Result<()> {
        if self.reftable {
            let old = old.map(|id| id.to_string()).unwrap_or_default();
            return self
                .git_under(lock, ["update-ref", "-m", why, name, &new.to_string(), &old])
                .run()
                .map(drop);
        }
        let edit = RefEdit {
            name: name.try_into().context(Code::Usage, "not a valid ref name")?,
            change: Change::Update {
                log: LogChange { message: why.into(), ..LogChange::default() },
                expected: old.map_or(PreviousValue::MustNotExist, |id| {
                    PreviousValue::MustExistAndMatch(id.into())
                }),
                new: new.into(),
            },
            deref: false,
        };
        let committer = self.committer()?;
        self.gix.edit_references_as([edit], Some(committer.to_ref(&mut Default::default())))?;
        Ok(())
    }

    /// The work tree in which the branch `name` is checked out.
    fn checkout_of(&self, name: &str) -> Result<Option<PathBuf>> {
        if !name.starts_with("refs/heads/") {
            return Ok(None);
        }
        if !self.common_dir.join("worktrees").exists() && self.root.is_some() {
            let here = self.symbolic_target("HEAD")?.is_some_and(|head| head == name);
            return Ok(self.root.clone().filter(|_| here));
        }
        let listing = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
        let holds_it = |record: &&str| {
            record.split('\0').any(|line| line.strip_prefix("branch ") == Some(name))
        };
        let path = listing
            .split("\0\0")
            .find(holds_it)
            .and_then(|record| record.split('\0').next()?.strip_prefix("worktree "));
        Ok(path.map(PathBuf::from).filter(|path| path.is_dir()))
    }

    /// The top of every work tree, this one included.
    pub fn work_trees(&self) -> Result<Vec<PathBuf>> {
        let mut roots = Vec::from_iter(self.root.clone());
        if self.common_dir.join("worktrees").exists() {
            let listing = self.git(["worktree", "list", "--porcelain", "-z"]).text()?;
            let listed = listing.split('\0').filter_map(|line| line.strip_prefix("worktree "));
            roots.extend(listed.map(PathBuf::from));
        }
        Ok(roots)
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
