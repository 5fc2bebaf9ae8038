//! Moving refs by compare-and-swap.

use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit};

use super::{Oid, Repo, WriteLock};
use crate::error::{Code, Context, Result};

impl Repo {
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
}
