//! Commits: reading, writing, and how they are related.

use gix::objs::{CommitRef, Kind};
use gix::revision::walk::Sorting;
use jiff::Timestamp;

use super::objects::{cannot_write, parse_oid};
use super::{Oid, Repo};
use crate::error::{Code, Context, Error, Result};

const AGENT_TRAILER: &str = "Agent: ";

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: String,
    pub email: String,
    pub time: Timestamp,
    pub message: String,
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// The coding agent that wrote it, if it says so.
    pub fn agent(&self) -> Option<&str> {
        self.message.lines().skip(1).find_map(|line| line.strip_prefix(AGENT_TRAILER))
    }
}

impl Repo {
    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let damaged = format!("commit {id} is damaged");
        let data = self.object(id, Kind::Commit)?;
        let commit = CommitRef::from_bytes(&data, id.kind()).context(Code::Git, &damaged)?;
        let author = commit.author().context(Code::Git, &damaged)?;
        Ok(Commit {
            id,
            tree: commit.tree(),
            parents: commit.parents().collect(),
            author: author.name.to_string(),
            email: author.email.to_string(),
            time: Timestamp::from_second(author.seconds()).unwrap_or_default(),
            message: commit.message.to_string(),
        })
    }

    /// The commit that `id` is, or that it tags; `None` for any other object.
    pub fn peel_to_commit(&self, id: Oid) -> Result<Option<Oid>> {
        let Some(object) = self.gix.try_find_object(id)? else { return Ok(None) };
        let object = object.peel_tags_to_end()?;
        Ok(object.kind.is_commit().then_some(object.id))
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.commit(commit)?.tree)
    }

    /// The tree of a commit; the empty one for none.
    pub fn tree_or_empty(&self, commit: Option<Oid>) -> Result<Oid> {
        commit.map_or(Ok(self.empty_tree()), |commit| self.tree_of(commit))
    }

    /// The commits that `tips` reach, newest first, as far as this clone has them.
    pub fn history(&self, tips: &[Oid]) -> Result<impl Iterator<Item = Result<Commit>>> {
        Ok(self.commit_ids(tips)?.map(|id| self.commit(id?)))
    }

    /// As [`Self::history`], for those who need few of the commits.
    pub fn commit_ids(&self, tips: &[Oid]) -> Result<impl Iterator<Item = Result<Oid>> + use<'_>> {
        let newest_first = Sorting::ByCommitTime(Default::default());
        let walk = self.gix.rev_walk(tips.iter().copied()).sorting(newest_first).all()?;
        Ok(walk.map(|step| Ok(step?.id)))
    }

    /// The commits that `tip` reaches and `known` does not.
    pub fn commits_since(&self, tip: Oid, known: Option<Oid>) -> Result<Vec<Commit>> {
        let walk = self.gix.rev_walk([tip]).with_hidden(known).all()?;
        walk.map(|step| self.commit(step?.id)).collect()
    }

    /// The newest commit of `branch` at which `tracking` has stood, as far as its reflog goes.
    pub fn fork_point(&self, tracking: &str, branch: &str) -> Result<Option<Oid>> {
        let hex = self.git(["merge-base", "--fork-point", tracking, branch]).answer()?;
        hex.as_deref().map(parse_oid).transpose()
    }

    /// Whether `descendant` reaches `ancestor`, or is it.
    pub fn is_ancestor(&self, ancestor: Oid, descendant: Oid) -> Result<bool> {
        Ok(ancestor == descendant || self.gix.is_ancestor(ancestor, descendant)?)
    }

    /// `None` if the two share no history. Where history is cut, that cannot be known, and
    /// it is an error.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        let base = self.gix.merge_base(one, other)?.map(gix::Id::detach);
        if base.is_none() && (self.is_cut(one)? || self.is_cut(other)?) {
            let (one, other) = (one.to_hex_with_len(12), other.to_hex_with_len(12));
            return Err(Error::new(
                Code::Incomplete,
                format!("this shallow clone does not have the merge base of {one} and {other}"),
            )
            .hint("run `git fetch --unshallow`, or `git fetch --deepen=100`, and try again."));
        }
        Ok(base)
    }

    /// Whether a shallow clone lacks part of the history of `tip`.
    pub fn is_cut(&self, tip: Oid) -> Result<bool> {
        if !self.is_shallow()? {
            return Ok(false);
        }
        for commit in self.history(&[tip])? {
            let commit = commit?;
            if !commit.parents.is_empty()
                && self.gix.shallow_commits()?.is_some_and(|cut| cut.contains(&commit.id))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where the commits that only `tip` has meet those of `known` and of `remote`'s branches.
    /// `None` if it has none of its own; empty if they meet nowhere.
    pub fn boundary(
        &self,
        tip: Oid,
        known: &[Oid],
        remote: Option<&str>,
    ) -> Result<Option<Vec<Oid>>> {
        let mut args =
            vec!["rev-list".into(), "--boundary".into(), tip.to_string(), "--not".into()];
        args.extend(known.iter().map(Oid::to_string));
        args.extend(remote.map(|remote| format!("--remotes={remote}")));
        args.push("--".into());
        let listing = self.git(args).text()?;
        if listing.is_empty() {
            return Ok(None);
        }
        let met: Vec<&str> = listing.lines().filter_map(|line| line.strip_prefix('-')).collect();
        let met = met.into_iter().map(parse_oid).collect::<Result<Vec<_>>>()?;
        self.independent(met).map(Some)
    }

    /// Those of `commits` that none of the others reaches.
    pub fn independent(&self, commits: Vec<Oid>) -> Result<Vec<Oid>> {
        if commits.len() < 2 {
            return Ok(commits);
        }
        let args = ["merge-base".into(), "--independent".into()].into_iter();
        let listing = self.git(args.chain(commits.iter().map(Oid::to_string))).text()?;
        listing.lines().map(parse_oid).collect()
    }

    /// Every commit at which the local `branch` has stood, under any of its names.
    pub fn earlier_tips(&self, branch: &str) -> Result<Vec<Oid>> {
        let name = format!("refs/heads/{branch}");
        if self.resolve(&name)?.is_none() {
            return Ok(Vec::new());
        }
        let listing = self.git(["rev-list", "--walk-reflogs", &name, "--"]).text()?;
        listing.lines().map(parse_oid).collect()
    }

    /// The address that the user's commits are written under.
    pub fn user_email(&self) -> Result<String> {
        Ok(self.identity(self.gix.author(), "GIT_AUTHOR_IDENT")?.email.to_string())
    }

    /// Writes a commit, signed if `commit.gpgsign` says so. No ref moves.
    pub fn write_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        let mut message = format!("{}\n", message.replace('\0', "").trim_end());
        message.extend(self.agent.iter().map(|agent| format!("\n{AGENT_TRAILER}{agent}\n")));
        let author = self.identity(self.gix.author(), "GIT_AUTHOR_IDENT")?;
        let committer = self.identity(self.gix.committer(), "GIT_COMMITTER_IDENT")?;
        // gix ignores commit.gpgsign.
        if self.config_bool("commit.gpgsign") == Some(true) {
            let mut args = vec!["commit-tree".into(), "-S".into(), tree.to_string()];
            args.extend(parents.iter().flat_map(|parent| ["-p".into(), parent.to_string()]));
            return parse_oid(&self.git(args).input(message).text()?);
        }
        let commit = gix::objs::Commit {
            tree,
            parents: parents.iter().copied().collect(),
            author,
            committer,
            encoding: None,
            message: message.into(),
            extra_headers: Vec::new(),
        };
        Ok(self.gix.write_object(&commit).map_err(cannot_write)?.detach())
    }

    pub(super) fn committer(&self) -> Result<gix::actor::Signature> {
        self.identity(self.gix.committer(), "GIT_COMMITTER_IDENT")
    }

    /// The configured identity, or else the one that git works out from the system.
    fn identity(
        &self,
        configured: Option<gix::Result<gix::actor::SignatureRef<'_>>>,
        variable: &str,
    ) -> Result<gix::actor::Signature> {
        let unusable = "git's identity is not usable";
        if let Some(signature) = configured {
            return signature?.to_owned().context(Code::Git, unusable);
        }
        let line = self.git(["var", variable]).text().map_err(|_| {
            Error::new(Code::Git, "git does not know who you are, and every change is a commit")
                .hint("run `git config user.name NAME` and `git config user.email ADDRESS`.")
        })?;
        let signature =
            gix::actor::SignatureRef::from_bytes(line.as_bytes()).context(Code::Git, unusable)?;
        signature.to_owned().context(Code::Git, unusable)
    }
}
