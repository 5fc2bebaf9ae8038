//! A push, as git describes it to the pre-push hook.

use super::change::CodeChange;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::LedgerNames;

pub struct Push {
    /// The remote's name, or a URL.
    pub remote: String,
    pub updates: Vec<RefUpdate>,
}

/// One line of the hook's input.
pub struct RefUpdate {
    /// A ref, or any revision as the user typed it.
    pub local_ref: String,
    /// `None` for a deletion.
    pub new: Option<Oid>,
    pub remote_ref: String,
    /// `None` for a new ref.
    pub old: Option<Oid>,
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
            Some(RefUpdate {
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
        Ok(Some(Self { remote, updates: vec![RefUpdate { local_ref, new, remote_ref, old }] }))
    }

    /// The change that each pushed code branch makes. Deletions, tags, notes, the ledger and its
    /// review branches make none.
    pub fn changes(&self, repo: &Repo) -> Result<Vec<CodeChange>> {
        let remotes = Remotes::of(repo, &self.remote);
        let mut changes = Vec::new();
        for update in &self.updates {
            let (Some(head), Some(target)) = (update.new, remotes.target_of(&update.remote_ref)?)
            else {
                continue;
            };
            if remotes.team.holds_lessons(&target) {
                continue;
            }
            let bases = if update.remote_ref.starts_with("refs/heads/") {
                remotes.bases(head, update.old, &target)?
            } else {
                remotes.bases_of_review(head, &target)?
            };
            let branch = match update.local_ref.as_str() {
                "HEAD" => Some(repo.head_name()?),
                name => name.strip_prefix("refs/heads/").map(String::from),
            };
            changes.extend(bases.map(|bases| CodeChange {
                head,
                bases,
                branch,
                targets: vec![target],
            }));
        }
        Ok(changes)
    }
}

/// The remote that is pushed to, and the team's, which differ for a fork.
struct Remotes<'r> {
    repo: &'r Repo,
    /// `None` for a URL, which has no branches of its own on record.
    pushed: Option<&'r str>,
    team: LedgerNames,
}

impl<'r> Remotes<'r> {
    fn of(repo: &'r Repo, remote: &'r str) -> Self {
        Self {
            repo,
            pushed: repo.has_remote(remote).then_some(remote),
            team: LedgerNames::of(repo),
        }
    }

    fn name(&self) -> &str {
        self.pushed.unwrap_or(&self.team.remote)
    }

    fn last_seen(&self, branch: &str) -> Result<Option<Oid>> {
        self.repo.resolve(&format!("refs/remotes/{}/{branch}", self.name()))
    }

    /// The branch that code pushed to `name` is meant for. Gerrit, Gitea and Forgejo take a
    /// review at `refs/for/BRANCH`, which a topic and options may follow.
    fn target_of(&self, name: &str) -> Result<Option<String>> {
        let Some(review) =
            ["refs/for/", "refs/drafts/"].iter().find_map(|it| name.strip_prefix(it))
        else {
            return Ok(name.strip_prefix("refs/heads/").map(String::from));
        };
        let path = review.split('%').next().unwrap_or_default().trim_start_matches("refs/heads/");
        for branch in [path].into_iter().chain(path.rmatch_indices('/').map(|(at, _)| &path[..at]))
        {
            if self.last_seen(branch)?.is_some() {
                return Ok(Some(branch.to_owned()));
            }
        }
        Ok(Some(path.to_owned()))
    }

    fn bases_of_review(&self, head: Oid, target: &str) -> Result<Option<Vec<Oid>>> {
        match self.last_seen(target)? {
            Some(tip) => self.repo.boundary(head, &[tip], None),
            None => self.bases(head, None, target),
        }
    }

    /// The commits under `head` that `target` need not answer for; `None` if there is nothing else.
    ///
    /// A branch that exists answers for all that it gains, wherever else on the remote that has
    /// been, except what the team's default branch has. A new one answers for what is new.
    fn bases(&self, head: Oid, old: Option<Oid>, target: &str) -> Result<Option<Vec<Oid>>> {
        let (repo, is_teams) = (self.repo, self.name() == self.team.remote);
        let exists = old.is_some();
        let old = match old.filter(|old| repo.has_object(*old)) {
            None if exists && self.pushed.is_some() => self.last_seen(target)?,
            known => known,
        };
        let default = repo.default_branch(&self.team.remote)?;
        if is_teams && default.as_deref() == Some(target) {
            return Ok(Some(Vec::from_iter(old)));
        }
        let team_tip = match default {
            Some(name) if repo.head_of_bare_clone()?.is_some() => repo
                .resolve(&self.team.tracking_of(&name))?
                .or(repo.resolve(&format!("refs/heads/{name}"))?),
            Some(name) => repo.resolve(&self.team.tracking_of(&name))?,
            None => None,
        };
        let known: Vec<Oid> = old.into_iter().chain(team_tip).collect();
        let met = repo.boundary(head, &known, self.pushed.filter(|_| !exists))?;
        // A branch that is moved to code which the remote has is changed all the same.
        Ok(met.or(old.filter(|old| is_teams && *old != head).map(|old| vec![old])))
    }
}
