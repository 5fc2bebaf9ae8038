//! A push, as git describes it to the pre-push hook.

use super::{CodeChange, Judgement};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::LedgerNames;
use crate::lesson::Lesson;
use crate::proof::{Prover, State, Subject};

pub struct Push {
    /// The remote's name, or a URL.
    pub remote: String,
    pub updates: Vec<Update>,
}

/// One line of the hook's input.
pub struct Update {
    /// A ref, or any revision as the user typed it.
    pub local_ref: String,
    /// `None` for a deletion.
    pub new: Option<Oid>,
    pub remote_ref: String,
    /// `None` for a new ref.
    pub old: Option<Oid>,
}

/// What stands between a refused push and a proof.
#[derive(Debug, PartialEq, Eq)]
pub enum Remedy {
    Reverify,
    /// The work tree is proven, but is not what was committed.
    Commit,
    /// What is pushed, this branch or a bare commit, is not checked out.
    SwitchTo(Option<String>),
}

impl Push {
    pub fn parse(remote: &str, input: &str) -> Result<Self> {
        let update = |line: &str| {
            // The local side may be a revision with spaces in it, such as `main@{1 day ago}`.
            let [old, remote_ref, new, local_ref] =
                line.trim().rsplitn(4, ' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let id =
                |hex: &str| hex.parse::<Oid>().ok().map(|id| Some(id).filter(|id| !id.is_null()));
            Some(Update {
                local_ref: local_ref.into(),
                new: id(new)?,
                remote_ref: remote_ref.into(),
                old: id(old)?,
            })
        };
        let not_gits = |line| {
            Error::new(
                Code::InvalidInput,
                format!("{line:?} is not a line that git gives a pre-push hook"),
            )
            .hint("pass the hook's arguments and its standard input on unchanged.")
        };
        let lines = input.lines().filter(|line| !line.trim().is_empty());
        Ok(Self {
            remote: remote.to_owned(),
            updates: lines
                .map(|line| update(line).ok_or_else(|| not_gits(line)))
                .collect::<Result<_>>()?,
        })
    }

    /// The push that pre-commit tells its hooks of, if this is one. It passes neither arguments
    /// nor input, and names only the first ref that has new commits.
    pub fn from_pre_commit(repo: &Repo) -> Result<Option<Self>> {
        let [remote, remote_ref, local_ref, from, to] =
            ["REMOTE_NAME", "REMOTE_BRANCH", "LOCAL_BRANCH", "FROM_REF", "TO_REF"]
                .map(|name| std::env::var(format!("PRE_COMMIT_{name}")).ok());
        let (Some(remote), Some(remote_ref), Some(local_ref)) = (remote, remote_ref, local_ref)
        else {
            return Ok(None);
        };
        // There is no range when the push includes a root commit.
        let new = Some(repo.commit_named(to.as_ref().unwrap_or(&local_ref))?);
        let old = from.map(|from| repo.commit_named(&from)).transpose()?;
        Ok(Some(Self { remote, updates: vec![Update { local_ref, new, remote_ref, old }] }))
    }

    /// The change that each pushed code branch makes. Deletions, tags, notes, the ledger and its
    /// review branches make none.
    pub fn changes(&self, repo: &Repo) -> Result<Vec<CodeChange>> {
        let names = LedgerNames::of(repo);
        let mut changes = Vec::new();
        for update in &self.updates {
            let (Some(head), Some(target)) =
                (update.new, update.remote_ref.strip_prefix("refs/heads/"))
            else {
                continue;
            };
            if names.holds_lessons(target) {
                continue;
            }
            let Some(bases) =
                self.bases(repo, head, update.old.filter(|old| repo.has_object(*old)), target)?
            else {
                continue;
            };
            let branch = match update.local_ref.as_str() {
                "HEAD" => Some(repo.head_name()?),
                name => name.strip_prefix("refs/heads/").map(String::from),
            };
            changes.push(CodeChange { head, bases, branch, targets: vec![target.to_owned()] });
        }
        Ok(changes)
    }

    /// The trees that the remote already has under `head`; `None` if it has `head` itself.
    fn bases(
        &self,
        repo: &Repo,
        head: Oid,
        old: Option<Oid>,
        target: &str,
    ) -> Result<Option<Vec<Oid>>> {
        // A push to a URL has no branches of its own on record.
        let named = Some(self.remote.as_str()).filter(|remote| repo.has_remote(remote));
        let remote = named.map_or_else(|| LedgerNames::of(repo).remote, String::from);
        let commits = if repo.default_branch(&remote)?.as_deref() == Some(target) {
            // Code that reached the remote on a side branch has still to be judged for this one.
            let last_seen = repo.resolve(&format!("refs/remotes/{remote}/{target}"))?;
            Some(Vec::from_iter(old.or(last_seen.filter(|_| named.is_some()))))
        } else {
            repo.boundary(head, old, named)?
        };
        match commits {
            None => Ok(None),
            Some(commits) if commits.is_empty() => Ok(Some(vec![repo.empty_tree()])),
            Some(commits) => commits
                .into_iter()
                .map(|commit| repo.tree_of(commit))
                .collect::<Result<_>>()
                .map(Some),
        }
    }
}

/// How to get the missing proofs of a refused change; `None` if proof is not what it lacks.
pub fn remedy(
    repo: &Repo,
    guards: &[Lesson],
    change: &CodeChange,
    judgement: &Judgement,
) -> Result<Option<Remedy>> {
    let unproven = judgement.to_run(guards, false);
    if unproven.is_empty() {
        return Ok(None);
    }
    if repo.resolve("HEAD")? != Some(change.head) {
        return Ok(Some(Remedy::SwitchTo(change.branch.clone())));
    }
    let here = Prover::open(repo)?.assess(&unproven, &Subject::here(repo)?)?;
    Ok(Some(if here.iter().all(|lesson| lesson.state == State::Proven) {
        Remedy::Commit
    } else {
        Remedy::Reverify
    }))
}
