//! The code that is judged, what it grew from, and the default branch. Each is looked up only if
//! some lesson needs it.

use std::collections::{HashMap, HashSet};

use once_cell::unsync::OnceCell;

use super::subject::Subject;
use crate::error::{Code, Result};
use crate::git::{Oid, Repo, Source};
use crate::ledger::LedgerNames;
use crate::lesson::{Lesson, Pattern, Patterns, split_symbol};
use crate::proof::{Located, Move, Snapshot, Snapshots};

/// How many renames in a row a lesson follows.
const MOST_HOPS: usize = 16;

/// One state of the code.
pub(super) struct Revision<'r> {
    pub commit: Option<Oid>,
    pub snapshots: Snapshots<'r>,
    /// The commits of the default branch that it does not have.
    missed: OnceCell<HashSet<Oid>>,
}

pub(super) struct Lineage<'r> {
    pub repo: &'r Repo,
    pub subject: &'r Subject,
    pub here: Revision<'r>,
    moves: HashMap<String, Vec<Move>>,
    default: OnceCell<Option<DefaultBranch<'r>>>,
    fork: OnceCell<Option<Revision<'r>>>,
    bases: OnceCell<Vec<Revision<'r>>>,
    earlier_tips: OnceCell<Vec<Oid>>,
}

pub(super) struct DefaultBranch<'r> {
    pub name: String,
    /// The remote's first, then this clone's.
    tips: Vec<Oid>,
    pub tip: Revision<'r>,
}

impl<'r> Revision<'r> {
    pub fn at(repo: &'r Repo, commit: Oid) -> Result<Self> {
        Self::listing(repo, commit, [])
    }

    /// As [`Self::at`], with the files of many `lessons` listed at once.
    pub fn listing<'l>(
        repo: &'r Repo,
        commit: Oid,
        lessons: impl IntoIterator<Item = &'l Lesson>,
    ) -> Result<Self> {
        let snapshots = Snapshots::new(repo, Source::Tree(repo.tree_of(commit)?), lessons)?;
        Ok(Self { commit: Some(commit), snapshots, missed: OnceCell::new() })
    }

    /// Whether anything matches `pattern`.
    pub fn has(&self, pattern: &Pattern) -> Result<bool> {
        Ok(!self.snapshots.take(&Patterns::from_iter([pattern.clone()]))?.is_empty())
    }

    /// Whether it has a file, a folder or a `path#Symbol`.
    pub fn has_place(&self, place: &str) -> Result<bool> {
        let (path, symbol) = split_symbol(place);
        Pattern::of_place(path, symbol).map_or(Ok(false), |pattern| self.has(&pattern))
    }

    /// Where `moves` take `from`, which is not here, to a place that is.
    fn destination(&self, from: &str, moves: &[Move]) -> Result<Option<String>> {
        let mut open = vec![from];
        for at in 0..MOST_HOPS {
            let Some(place) = open.get(at).copied() else { break };
            for moved in moves.iter().filter(|moved| moved.from == place) {
                if self.has_place(&moved.to)? {
                    return Ok(Some(moved.to.clone()));
                }
                open.push(&moved.to);
            }
        }
        Ok(None)
    }
}

impl<'r> Lineage<'r> {
    /// `moves` are the renames on record, by the key of their lesson.
    pub fn new<'l>(
        repo: &'r Repo,
        subject: &'r Subject,
        lessons: impl IntoIterator<Item = &'l Lesson>,
        moves: HashMap<String, Vec<Move>>,
    ) -> Result<Self> {
        let snapshots = Snapshots::new(repo, subject.source, lessons)?;
        Ok(Self {
            repo,
            subject,
            here: Revision { commit: subject.head, snapshots, missed: OnceCell::new() },
            moves,
            default: OnceCell::new(),
            fork: OnceCell::new(),
            bases: OnceCell::new(),
            earlier_tips: OnceCell::new(),
        })
    }

    /// A lesson as it lies in `code`, after the renames on record and those in `also`.
    pub fn locate(
        &self,
        lesson: &Lesson,
        code: &Revision<'_>,
        also: &[Move],
    ) -> Result<(Located, Snapshot)> {
        let mut located = Located::as_written(lesson);
        let moves =
            [self.moves.get(&lesson.id.key()).map_or(&[][..], Vec::as_slice), also].concat();
        // A file may move on after its folder has, and a symbol after its file.
        for moved in moves.iter().cycle().take(3 * moves.len()) {
            if located.is_left_by(moved)
                && !code.has_place(&moved.from)?
                && let Some(to) = code.destination(&moved.from, &moves)?
            {
                located.follow(Move { from: moved.from.clone(), to })?;
            }
        }
        let snapshot = code.snapshots.take(&located.lesson.files)?;
        Ok((located, snapshot))
    }

    pub fn default(&self) -> Result<Option<&DefaultBranch<'r>>> {
        let find = || {
            let remote = LedgerNames::of(self.repo).remote;
            let (name, tips) =
                (self.repo.default_branch(&remote)?, self.repo.default_tips(&remote)?);
            let (Some(name), Some(tip)) = (name, tips.first().copied()) else { return Ok(None) };
            Revision::at(self.repo, tip).map(|tip| Some(DefaultBranch { name, tips, tip }))
        };
        self.default.get_or_try_init(find).map(Option::as_ref)
    }

    /// The last commit that the code shares with the default branch.
    pub fn fork(&self) -> Result<Option<&Revision<'r>>> {
        let find = || {
            let fork = self.shared_with(self.default()?.and_then(|default| default.tip.commit))?;
            fork.map(|fork| Revision::at(self.repo, fork)).transpose()
        };
        self.fork.get_or_try_init(find).map(Option::as_ref)
    }

    /// A change's bases. For a whole tree, what a push of it would be compared with, and then
    /// the commit that the work tree's edits are made on.
    pub fn bases(&self) -> Result<&[Revision<'r>]> {
        let find = || {
            let commits = self.subject.bases.clone().map_or_else(|| self.implied_bases(), Ok)?;
            commits.into_iter().map(|commit| Revision::at(self.repo, commit)).collect()
        };
        self.bases.get_or_try_init(find).map(Vec::as_slice)
    }

    /// The bases, but for the commit that is there only because the work tree is on it.
    pub fn bases_of_push(&self) -> Result<&[Revision<'r>]> {
        Ok(match self.bases()? {
            [forks @ .., last] if !forks.is_empty() && last.commit == self.subject.head => forks,
            all => all,
        })
    }

    fn implied_bases(&self) -> Result<Vec<Oid>> {
        let names = LedgerNames::of(self.repo);
        let upstream = self.subject.branch.as_ref().map(|branch| names.tracking_of(branch));
        let upstream = upstream.map(|name| self.repo.resolve(&name)).transpose()?.flatten();
        let forks = [self.shared_with(upstream)?, self.fork()?.and_then(|fork| fork.commit)];
        let mut bases: Vec<Oid> = forks.into_iter().flatten().collect();
        bases.dedup();
        bases = self.repo.independent(bases)?;
        bases.extend(self.subject.head.filter(|_| self.subject.source == Source::WorkTree));
        bases.dedup();
        Ok(bases)
    }

    fn shared_with(&self, other: Option<Oid>) -> Result<Option<Oid>> {
        let (Some(head), Some(other)) = (self.subject.head, other) else { return Ok(None) };
        match self.repo.merge_base(head, other) {
            Err(error) if error.code == Code::Incomplete => Ok(None),
            found => found,
        }
    }

    /// Whether `code` left the default branch before `commit`. Where this clone cannot tell, it
    /// did not.
    pub fn predates(&self, code: &Revision<'_>, commit: Oid) -> Result<bool> {
        let (Some(default), Some(head)) = (self.default()?, code.commit) else { return Ok(false) };
        if self.repo.is_shallow()? {
            return Ok(false);
        }
        let missed = code.missed.get_or_try_init(|| -> Result<_> {
            let mut missed = HashSet::new();
            for tip in default.tips.iter().filter(|tip| **tip != head) {
                missed.extend(self.repo.commits_since(*tip, Some(head))?.iter().map(|it| it.id));
            }
            Ok(missed)
        })?;
        // The walk above trusts commits' dates, which may be wrong.
        Ok(missed.contains(&commit) && !self.repo.is_ancestor(commit, head)?)
    }

    /// Whether the subject's branch has stood at `commit` in this clone.
    pub fn branch_has_been_at(&self, commit: Oid) -> Result<bool> {
        let Some(branch) = &self.subject.branch else { return Ok(false) };
        Ok(self.earlier_tips.get_or_try_init(|| self.repo.earlier_tips(branch))?.contains(&commit))
    }
}
