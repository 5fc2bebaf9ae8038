//! Proposing defects from the fixes in a branch's history.
//!
//! Each step costs more than the one before, and is taken for fewer changes: every message is read,
//! then the code of the likeliest fixes, and only the best of those are parsed and backtested.

mod code;
mod evidence;
mod landed;
mod wording;
mod words;

use std::collections::HashSet;

use self::code::{CodeEdit, PresentCode, TouchedFiles};
use self::evidence::FixStatus;
use self::landed::{LandedChange, landed_changes};
use self::wording::Title;
use self::words::{StatedPurpose, purpose_of};
use super::fixed_bug::{FixedBug, warning_lessons};
use super::{ImportBatch, Naming};
use crate::author::from_commit::{draft, proposal, source_of};
use crate::cache::Catalog;
use crate::error::{Code, Result};
use crate::git::{Commit, Files, Repo, Source};
use crate::guard::bug::hunks_of_files;
use crate::ledger::Ledger;
use crate::lesson::{Lesson, LessonId};
use crate::path_kind::{is_prose, is_test};
use crate::secrets;
use crate::text::count;

const ORIGIN: &str = "history";
const MAX_COMMITS: usize = 20_000;
/// The code of so many changes is read, or of more if many lessons are asked for.
const CHANGES_READ: usize = 600;
const CHANGES_READ_FOR_EACH_LESSON: usize = 10;
/// What a guard adds to the worth of a lesson.
const GUARD_WORTH: f64 = 2.0;

/// A change that may be a fix, going by its message and its paths.
struct Suspect {
    change: LandedChange,
    touched: TouchedFiles,
    points: u32,
    /// From 0 for the newest change to 1 for the oldest.
    age: f64,
}

struct StandingFix {
    suspect: Suspect,
    edit: CodeEdit,
    title: Title,
    worth: f64,
}

struct FixSearch<'a> {
    repo: &'a Repo,
    present: PresentCode<'a>,
    progress: &'a dyn Fn(usize, usize),
    /// How many changes could not be read, for want of their objects.
    unreadable: usize,
    /// How many fixes no longer stand.
    gone: usize,
}

/// Drafts a defect from each of the `limit` best fixes that HEAD reaches, best first. In each of
/// several passes, `progress` is told how many commits are done, of how many.
pub fn from_history(
    repo: &Repo,
    limit: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<ImportBatch> {
    let head = repo.commit_named("HEAD")?;
    let recorded = Catalog::open(&Ledger::open(repo)?)?.all()?;
    let recorded: HashSet<String> = recorded.into_iter().filter_map(|it| it.source).collect();
    let commits: Vec<Commit> = repo.history(&[head])?.take(MAX_COMMITS).collect::<Result<_>>()?;
    let tree = repo.tree_of(head)?;
    let present = PresentCode::of(repo, tree)?;
    let mut search = FixSearch { repo, present, progress, unreadable: 0, gone: 0 };

    let most = CHANGES_READ.max(limit.saturating_mul(CHANGES_READ_FOR_EACH_LESSON));
    let suspects = search.suspects(landed_changes(&commits), most)?;
    let fixes = search.standing_fixes(suspects)?;
    let mut best = search.best(&fixes, limit, &repo.files(Source::Tree(tree), &[""])?)?;

    // Those that are known keep their places, so that importing twice adds nothing.
    let chosen = best.len();
    best.retain(|(change, _)| !change.parts.iter().any(|id| recorded.contains(&source_of(*id))));
    let known = chosen - best.len();
    let warning = warning_lessons(repo, best.into_iter().map(|(_, bug)| bug).collect(), progress)?;

    let mut batch = ImportBatch::default();
    warning.lessons.iter().try_for_each(|lesson| batch.propose(ORIGIN, lesson, Naming::Made))?;
    let left_out = [
        (known, "already in the ledger"),
        (search.gone, "whose fix was taken back or rewritten"),
        (fixes.len() - chosen, "of lower rank; --limit sets how many to take"),
    ];
    for (commits, why) in left_out.into_iter().filter(|(commits, _)| *commits > 0) {
        batch.note(ORIGIN, format!("left out {} {why}", count(commits, "commit")));
    }
    warning.note.iter().for_each(|note| batch.note(ORIGIN, note));
    search.gaps(&commits)?.iter().for_each(|gap| batch.note(ORIGIN, gap));
    Ok(batch)
}

/// Whether the commit says that it is a fix, of more than docs. No code is read.
pub(super) fn is_fix(repo: &Repo, commit: &Commit) -> Result<bool> {
    let [parent] = commit.parents[..] else { return Ok(false) };
    if purpose_of(commit.subject()) != StatedPurpose::Fix || !repo.has_object(parent) {
        return Ok(false);
    }
    let changes = repo.diff_trees(repo.tree_of(parent)?, commit.tree)?;
    Ok(changes.iter().any(|change| !is_prose(&change.path.to_string())))
}

impl FixSearch<'_> {
    /// The `most` likeliest fixes, oldest first.
    fn suspects(&mut self, changes: Vec<LandedChange>, most: usize) -> Result<Vec<Suspect>> {
        let (mut suspects, all) = (Vec::new(), changes.len());
        for (done, change) in changes.into_iter().enumerate() {
            (self.progress)(done, all);
            let Commit { parents, tree, .. } = &change.commit;
            let Some(points) = evidence::points_for_message(&change.commit) else { continue };
            // What lies beyond the edge of a shallow clone is told of once, at the end.
            if !self.repo.has_object(parents[0]) {
                continue;
            }
            let paths = self.repo.diff_trees(self.repo.tree_of(parents[0])?, *tree);
            if let Some(touched) = self.if_here(paths)?.and_then(|it| self.present.touched_by(it)) {
                suspects.push(Suspect { change, touched, points, age: done as f64 / all as f64 });
            }
        }
        let promise = |it: &Suspect| {
            f64::from(it.points) + 2.0 * f64::from(!it.touched.tests.is_empty()) - 4.0 * it.age
        };
        suspects.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        suspects.truncate(most);
        suspects.sort_by(|a, b| b.age.total_cmp(&a.age));
        Ok(suspects)
    }

    /// The real fixes whose code is still there, best first.
    fn standing_fixes(&mut self, suspects: Vec<Suspect>) -> Result<Vec<StandingFix>> {
        let (mut fixes, mut written_by_fixes, all) = (Vec::new(), HashSet::new(), suspects.len());
        for (done, suspect) in suspects.into_iter().enumerate() {
            (self.progress)(done, all);
            let edit = self.present.edit_of(&suspect.touched);
            let Some(edit) = self.if_here(edit)? else { continue };
            let was_fixed_before = edit.removed.iter().any(|line| written_by_fixes.contains(line));
            let points = evidence::points(suspect.points, &edit, was_fixed_before);
            let status = evidence::status(points, &edit);
            if status != FixStatus::Doubtful {
                written_by_fixes.extend(edit.added.iter().copied());
            }
            self.gone += usize::from(status == FixStatus::Gone);
            if status == FixStatus::Standing {
                let title = Title::of(&suspect.change.commit, &edit.changelog_entry);
                let worth = evidence::worth(points, &edit, &title, suspect.age);
                fixes.push(StandingFix { suspect, edit, title, worth });
            }
        }
        fixes.sort_by(|a, b| b.worth.total_cmp(&a.worth));
        // A fix that was picked onto another branch is there twice.
        let mut seen = HashSet::new();
        fixes.retain(|fix| seen.insert((fix.edit.added.clone(), fix.edit.removed.clone())));
        Ok(fixes)
    }

    /// The `limit` best of `fixes`, now that it is known which of them can have a guard.
    fn best<'f>(
        &mut self,
        fixes: &'f [StandingFix],
        limit: usize,
        here: &Files<'_>,
    ) -> Result<Vec<(&'f LandedChange, FixedBug)>> {
        let mut best: Vec<(f64, &LandedChange, FixedBug)> = Vec::new();
        for fix in fixes {
            (self.progress)(best.len(), limit.min(fixes.len()));
            let place = |worth: f64| best.partition_point(|(other, ..)| *other >= worth);
            if place(fix.worth + GUARD_WORTH) >= limit {
                break;
            }
            let Some(bug) = self.if_here(fix.as_bug(self.repo, here))? else { continue };
            let worth = fix.worth + GUARD_WORTH * f64::from(!bug.hunks.is_empty());
            best.insert(place(worth), (worth, &fix.suspect.change, bug));
            best.truncate(limit);
        }
        Ok(best.into_iter().map(|(_, change, bug)| (change, bug)).collect())
    }

    /// `None` for what a partial clone has not fetched. Nothing is fetched on the way.
    fn if_here<T>(&mut self, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(error) if error.code == Code::Incomplete && self.partial_remote().is_some() => {
                self.unreadable += 1;
                Ok(None)
            }
            read => read.map(Some),
        }
    }

    fn partial_remote(&self) -> Option<String> {
        let promises = |remote: &String| {
            self.repo.config_bool(&format!("remote.{remote}.promisor")) == Some(true)
        };
        let named = self.repo.config("extensions.partialClone");
        named.or_else(|| self.repo.remotes().into_iter().find(promises))
    }

    /// What kept a part of the history from being read, and what to do about it.
    fn gaps(&self, commits: &[Commit]) -> Result<Vec<String>> {
        let mut gaps = Vec::new();
        if let Some(remote) = self.partial_remote().filter(|_| self.unreadable > 0) {
            gaps.push(format!(
                "this partial clone lacks the files of {}; \
                 `git fetch --refetch --no-filter {remote}` brings them all at once",
                count(self.unreadable, "commit")
            ));
        }
        if commits.len() == MAX_COMMITS {
            gaps.push(format!("read only the newest {MAX_COMMITS} commits"));
        } else if self.repo.is_cut(commits[0].id)? {
            gaps.push(format!(
                "this shallow clone has only {}; `git fetch --unshallow` brings the rest",
                count(commits.len(), "commit")
            ));
        }
        Ok(gaps)
    }
}

impl StandingFix {
    fn as_bug(&self, repo: &Repo, here: &Files<'_>) -> Result<FixedBug> {
        let Suspect { change: LandedChange { commit, .. }, touched, .. } = &self.suspect;
        let proposed = proposal(repo, &[&touched.sources[..], &touched.tests].concat(), here)?;
        let symbol = (proposed.files.includes())
            .filter(|anchor| !anchor.roots().any(is_test))
            .find_map(|anchor| anchor.symbol().filter(|name| !name.starts_with("test")));
        let title = self.title.naming(symbol.unwrap_or(&touched.sources[0].path.to_string()));

        let drafted = draft(commit);
        // One secret in a lesson would keep the whole ledger from being published.
        let is_fit = |text: &str| secrets::as_written(text).is_ok_and(|found| found.is_empty());
        let body = if is_fit(&drafted.body) { drafted.body.as_str() } else { "" };
        let title = if is_fit(&title) { title } else { crate::journal::redact(repo, &title) };
        let symptom = wording::symptom(&title, body, &self.edit.changelog_entry);
        let lesson = Lesson {
            id: LessonId::from_title(&title),
            symptom: symptom.filter(|symptom| is_fit(symptom)),
            body: wording::tidy_body(commit.subject(), body),
            title,
            proposed: proposed.into(),
            ..drafted
        };
        let hunks = hunks_of_files(&touched.source_versions(repo)?)?.kept;
        Ok(FixedBug { lesson, hunks, fixed_at: commit.time })
    }
}
