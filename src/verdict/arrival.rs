//! Whether the work that a version of a lesson was proven with has reached some code.

use std::collections::{BTreeSet, HashSet};

use super::lineage::{Lineage, Revision};
use crate::error::Result;
use crate::git::Oid;
use crate::lesson::{Lesson, Pattern, file_of};
use crate::proof::{Located, Marks, Origin, Presence, Run, Snapshot};

const MOST_RUNS_RULED_OUT: usize = 8;

/// One version of a lesson, and what its passes tell of where it belongs.
pub(super) struct Arrival<'a, 'r> {
    lineage: &'a Lineage<'r>,
    version: &'a Lesson,
    /// Each with the snapshot that it tested, newest first.
    passes: Vec<&'a (Oid, Run)>,
    /// The snapshots on which its check has failed, and never passed.
    refuted: HashSet<Oid>,
    /// Whether another version of the lesson has passed.
    has_rival: bool,
}

impl<'a, 'r> Arrival<'a, 'r> {
    /// `runs` are all of the lesson's.
    pub fn of(lineage: &'a Lineage<'r>, version: &'a Lesson, runs: &'a [(Oid, Run)]) -> Self {
        let written = Located::as_written(version);
        let passes = runs.iter().filter(|(_, run)| run.passed());
        let (passes, rivals): (Vec<_>, Vec<_>) = passes.partition(|(_, run)| run.is_of(&written));
        let of_version = runs.iter().filter(|(_, run)| run.is_of(&written));
        let mut refuted: HashSet<Oid> = of_version.map(|(tested, _)| *tested).collect();
        passes.iter().for_each(|(tested, _)| _ = refuted.remove(tested));
        Self { lineage, version, passes, refuted, has_rival: !rivals.is_empty() }
    }

    pub fn last_pass(&self) -> Option<&Run> {
        self.passes.first().map(|(_, pass)| pass)
    }

    pub fn has_marks(&self) -> bool {
        self.origins().any(|origin| !origin.marks.is_empty())
    }

    /// Whether any pass left a trace that content or history can show.
    pub fn is_traceable(&self) -> bool {
        self.has_marks() || self.origins().any(|origin| origin.since.is_some())
    }

    /// Whether a pass on the default branch covers the subject.
    pub fn is_established(&self) -> Result<bool> {
        if !self.is_settled() {
            return Ok(false);
        }
        let (lineage, targets) = (self.lineage, &self.lineage.subject.targets);
        Ok(lineage.default()?.is_none_or(|default| targets.contains(&default.name))
            || self.covers(&lineage.here)?)
    }

    /// How surely the work is in the subject, or in what that grew from.
    pub fn presence(&self) -> Result<Presence> {
        let mut best = self.presence_here()?;
        if best < Presence::Certain {
            for base in self.lineage.bases()? {
                best = best.max(self.presence_in(base)?);
            }
        }
        Ok(best)
    }

    /// Whether the subject has the work, and none of its bases does.
    pub fn is_brought(&self) -> Result<bool> {
        let mut has_grown = self.covers(&self.lineage.here)?;
        for base in self.lineage.bases()? {
            if self.presence_in(base)? > Presence::Likely {
                return Ok(false);
            }
            has_grown &= !self.covers(base)?;
        }
        Ok(has_grown || self.presence_here()? > Presence::Likely)
    }

    /// Whether this may be a laxer version that belongs to someone else's branch.
    pub fn is_foreign(&self) -> Result<bool> {
        let is_waiting = self.has_rival && !self.passes.is_empty() && !self.is_settled();
        Ok(is_waiting && self.presence()? < Presence::Certain)
    }

    /// What a pass on the subject would have to say, so that it binds the right code.
    pub fn origin(&self) -> Result<Origin> {
        let (lineage, here) = (self.lineage, &self.lineage.here);
        if self.covers(here)? {
            return Ok(Origin::default());
        }
        let hex = |code: &Revision<'_>| code.commit.map(|commit| commit.to_string());
        let (branch, fork) = (&lineage.subject.branch, lineage.fork()?);
        let changed = fork.map(|fork| self.changed_since(fork)).transpose()?.unwrap_or_default();
        let is_at_fork = fork.is_some_and(|fork| fork.commit == here.commit);
        let is_default = match (lineage.default()?, branch) {
            (Some(default), Some(branch)) => default.name == *branch,
            (Some(_), None) => is_at_fork && changed.is_empty(),
            // Any branch may be the default one, which is enough to bind, but not to release.
            (None, _) => !self.has_rival,
        };
        let in_fork = fork.map_or(Ok(Presence::Absent), |fork| self.presence_in(fork))?;
        if let Some(fork) = fork.filter(|_| !self.is_settled()) {
            // A new check may be laxer than the old, so passing on the same files is not enough.
            let is_same = changed.is_empty() && !self.has_rival && !is_default;
            if is_same || in_fork == Presence::Certain {
                return Ok(Origin { since: hex(fork), ..Origin::default() });
            }
        }
        // What is done on top of the work is not that work.
        let before_work = fork.filter(|_| in_fork == Presence::Absent);
        let marks =
            before_work.map_or_else(|| Ok(Marks::default()), |it| self.marks(it, changed))?;
        if is_default {
            return Ok(Origin { since: hex(here), marks, ..Origin::default() });
        }
        let own = here.commit.filter(|_| fork.is_some() && !is_at_fork);
        let own = own.map(|commit| Revision::at(lineage.repo, commit)).transpose()?;
        let is_tested = own.as_ref().map(|own| self.changed_since(own)).transpose()?;
        Ok(Origin {
            branch: Some(branch.clone().unwrap_or_else(|| "HEAD".into())),
            commit: own
                .filter(|_| is_tested.is_some_and(|it| it.is_empty()))
                .and_then(|it| hex(&it)),
            marks,
            ..Origin::default()
        })
    }

    /// The commits that passes name, newest first.
    pub fn commits(&self) -> impl Iterator<Item = Oid> {
        let named = self.origins().flat_map(|origin| origin.commit.iter().chain(&origin.since));
        named.filter_map(|hex| hex.parse().ok()).filter(|id| self.lineage.repo.has_object(*id))
    }

    fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.passes.iter().map(|(_, pass)| &pass.origin)
    }

    fn is_settled(&self) -> bool {
        self.origins().any(|origin| origin.branch.is_none())
    }

    /// Whether `code` grows from a pass on the default branch. An older pass does not say from
    /// where, and covers all code.
    fn covers(&self, code: &Revision<'_>) -> Result<bool> {
        let mut names_a_commit = false;
        for origin in self.origins().filter(|origin| origin.branch.is_none()) {
            match origin.since.as_ref().and_then(|hex| hex.parse().ok()) {
                Some(since) if self.lineage.predates(code, since)? => names_a_commit = true,
                None if origin.version.is_some() => {}
                Some(_) | None => return Ok(true),
            }
        }
        Ok(self.is_settled() && !names_a_commit)
    }

    fn presence_here(&self) -> Result<Presence> {
        let found = self.presence_in(&self.lineage.here)?;
        for (_, pass) in self.passes.iter().filter(|_| found < Presence::Certain) {
            if self.is_of_this_branch(pass)? {
                return Ok(Presence::Certain);
            }
        }
        Ok(found)
    }

    fn presence_in(&self, code: &Revision<'_>) -> Result<Presence> {
        let (repo, mut best) = (self.lineage.repo, Presence::Absent);
        let marks: HashSet<&Marks> = self.origins().map(|origin| &origin.marks).collect();
        for marks in marks {
            best = best.max(marks.presence_in(&code.snapshots)?);
            if best == Presence::Certain {
                return Ok(best);
            }
        }
        let snapshot = self.snapshot_of(code)?;
        // Where content cannot tell, the check has.
        if best == Presence::Likely && snapshot.is_some_and(|it| self.refuted.contains(&it)) {
            best = Presence::Absent;
        }
        for (tested, Run { origin, .. }) in &self.passes {
            let commit = origin.commit.as_ref().and_then(|hex| hex.parse().ok());
            let is_merged = match commit.filter(|commit| repo.has_object(*commit)).zip(code.commit)
            {
                Some((commit, head)) => repo.is_ancestor(commit, head)?,
                None => false,
            };
            // An older pass has a branch only where the default one lacked what it tested.
            if is_merged || (Some(*tested) == snapshot && origin.version.is_none()) {
                return Ok(Presence::Certain);
            }
            if Some(*tested) == snapshot {
                best = best.max(Presence::Likely);
            }
        }
        Ok(best)
    }

    /// The id of the version's snapshot of `code`; `None` if it is known that no run has tested that.
    /// A glob takes listing all of `code`, so the files of a few runs are looked for first.
    fn snapshot_of(&self, code: &Revision<'_>) -> Result<Option<Oid>> {
        let repo = self.lineage.repo;
        let tested = || self.passes.iter().map(|(tested, _)| tested).chain(&self.refuted);
        let mut may_be_tested = self.version.files.includes().all(Pattern::is_literal)
            || tested().count() > MOST_RUNS_RULED_OUT;
        for id in tested() {
            may_be_tested = may_be_tested
                || Snapshot::load(repo, *id)
                    .map_or(Ok(true), |snapshot| code.snapshots.has_files_of(&snapshot))?;
        }
        may_be_tested.then(|| self.lineage.locate(self.version, code, &[])?.1.id(repo)).transpose()
    }

    /// A branch stays its author's work, however it is amended or renamed. A name counts only
    /// where a pass has nothing better to go by.
    fn is_of_this_branch(&self, pass: &Run) -> Result<bool> {
        let (repo, origin) = (self.lineage.repo, &pass.origin);
        if let Some(commit) = origin.commit.as_ref().and_then(|hex| hex.parse().ok()) {
            return Ok(repo.has_object(commit) && self.lineage.branch_has_been_at(commit)?);
        }
        Ok(origin.branch.is_some()
            && origin.branch == self.lineage.subject.branch
            && (origin.version.is_none() || repo.user_email().is_ok_and(|it| it == pass.author)))
    }

    /// The governed files in which the subject differs from `code`.
    fn changed_since(&self, code: &Revision<'r>) -> Result<BTreeSet<String>> {
        let [then, now] =
            [code, &self.lineage.here].map(|it| self.lineage.locate(self.version, it, &[]));
        let changed = then?.1.changed_names(&now?.1);
        Ok(changed.iter().map(|name| file_of(name).to_owned()).collect())
    }

    /// A branch that leaves the governed files alone is known by its other changes.
    fn marks(&self, fork: &Revision<'r>, mut paths: BTreeSet<String>) -> Result<Marks> {
        let Lineage { repo, subject, here, .. } = self.lineage;
        if paths.is_empty() && fork.commit != here.commit {
            let differences = repo.differences(repo.tree_or_empty(fork.commit)?, subject.source)?;
            paths.extend(differences.into_iter().map(|difference| difference.to));
        }
        Marks::between(&fork.snapshots, &here.snapshots, &paths)
    }
}
