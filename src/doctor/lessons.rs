//! Lessons that want attention: broken, unproven, long pending, said twice, or hard to find.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

use super::{Diagnosis, Topic};
use crate::author;
use crate::cache::Catalog;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::search::words::terms;
use crate::text::{count, some_of};
use crate::verdict::{Rules, State, Subject};

/// A branch that has not been merged after this long has probably been abandoned.
const PENDING_DAYS: i64 = 30;
/// Titles that are alike share their rare words, so each is compared with only a few others.
const RARE_WORDS: usize = 3;
const NEIGHBOURS: usize = 8;

pub(super) fn files(ledger: &Ledger) -> Result<Vec<Diagnosis>> {
    let mut found: Vec<Diagnosis> = Vec::new();
    let faults = author::lint::lint(ledger)?;
    let (message, fix) = (
        format!("`lint` finds {}", count(faults.len(), "fault")),
        "run `git lessons lint` to see each.",
    );
    let lessons = Vec::from_iter(
        faults.iter().filter_map(|fault| fault.lesson.clone()).collect::<BTreeSet<_>>(),
    );
    found.push(if faults.is_empty() {
        Topic::Ledger
            .ok(format!("{}, and `lint` finds nothing", count(ledger.files()?.len(), "lesson")))
    } else if crate::finding::any_blocks(&faults) {
        Topic::Ledger.problem(message, fix).of(lessons)
    } else {
        Topic::Ledger.warning(message, fix).of(lessons)
    });
    found.extend(ledger.warnings().into_iter().map(|warning| {
        Topic::Ledger.warning(warning.to_string(), "`git lessons log` shows how it came about.")
    }));
    Ok(found)
}

pub(super) fn states(repo: &Repo) -> Result<Vec<Diagnosis>> {
    let drift = Rules::in_force(repo)?.drift(&Subject::here(repo)?)?;
    let long_ago = Timestamp::now() - SignedDuration::from_hours(24 * PENDING_DAYS);
    let mut groups: BTreeMap<(State, &str), Vec<LessonId>> = BTreeMap::new();
    for drift in drift.into_iter().filter(|it| it.is_blocking || it.found.state == State::Pending) {
        let (assessment, lesson) = (&drift.found, &drift.found.located.lesson);
        let fix = match assessment.state {
            State::Retired | State::Advice | State::Proven => continue,
            State::Pending if assessment.run.as_ref().is_some_and(|pass| pass.time > long_ago) => {
                continue;
            }
            State::Pending => {
                "merge its branch and `git lessons verify ID` there, \
                 or `git lessons retire ID --obsolete`."
            }
            State::Unverified if lesson.check.is_none() => {
                "give each a check: `git lessons verify ID --run COMMAND`."
            }
            State::Expired | State::Stale | State::Unverified => "run `git lessons reverify`.",
            State::Failing => "mend the code, then run `git lessons reverify`.",
            State::Orphaned => "run `git lessons update ID --follow` for each, or retire it.",
        };
        groups.entry((assessment.state, fix)).or_default().push(lesson.id.clone());
    }
    if groups.is_empty() {
        return Ok(vec![Topic::Drift.ok("no lesson has drifted, or has long been pending")]);
    }
    let diagnose = |((state, fix), ids): ((State, &str), Vec<LessonId>)| {
        let lessons = count(ids.len(), &format!("{state} lesson"));
        if state == State::Pending {
            Topic::Pending
                .warning(format!("{lessons}, last proven over {PENDING_DAYS} days ago"), fix)
                .of(ids)
        } else {
            Topic::Drift.warning(lessons, fix).of(ids)
        }
    };
    Ok(groups.into_iter().map(diagnose).collect())
}

pub(super) fn wording(ledger: &Ledger) -> Result<Vec<Diagnosis>> {
    let mut lessons = Catalog::open(ledger)?.all()?;
    lessons.retain(|lesson| lesson.retired.is_none());
    Ok(vec![duplicates(&lessons), untriggered(&lessons)])
}

fn duplicates(lessons: &[Lesson]) -> Diagnosis {
    let is_ours = |lesson: &Lesson| !lesson.is_seed() && lesson.id.pack().is_none();
    let links_to = |one: &Lesson, other: &Lesson| one.links().any(|(_, id)| *id == other.id);
    let mut pairs: Vec<[&Lesson; 2]> =
        candidates(lessons).into_iter().map(|pair| pair.map(|at| &lessons[at])).collect();
    pairs.retain(|[a, b]| {
        let are_alike = || author::ComparedText::of(a).is_like(&author::ComparedText::of(b));
        (is_ours(a) || is_ours(b)) && !links_to(a, b) && !links_to(b, a) && are_alike()
    });
    if pairs.is_empty() {
        return Topic::Duplicates.ok("no two lessons read alike");
    }
    let named: Vec<String> = pairs.iter().map(|[a, b]| format!("{} ≈ {}", a.id, b.id)).collect();
    let ids: BTreeSet<LessonId> = pairs.iter().flatten().map(|lesson| lesson.id.clone()).collect();
    let fix = "keep one with `git lessons retire ID --by OTHER`; \
     if they differ, `git lessons link` them.";
    Topic::Duplicates
        .warning(format!("these read alike: {}", some_of(&named, 5)), fix)
        .of(Vec::from_iter(ids))
}

/// The pairs worth comparing, in time that grows with the lessons and not with their square.
fn candidates(lessons: &[Lesson]) -> BTreeSet<[usize; 2]> {
    let mut holders: HashMap<String, Vec<usize>> = HashMap::new();
    // The whole title and the whole fix count as words, so that exact copies always meet.
    let words_of = |lesson: &Lesson| {
        terms(&lesson.title)
            .into_iter()
            .chain([lesson.title.to_lowercase()])
            .chain(lesson.fix.clone())
            .collect()
    };
    let words: Vec<BTreeSet<String>> = lessons.iter().map(words_of).collect();
    for (at, words) in words.iter().enumerate() {
        words.iter().for_each(|word| holders.entry(word.clone()).or_default().push(at));
    }
    let mut pairs = BTreeSet::new();
    for (at, words) in words.iter().enumerate() {
        let mut shared: Vec<&Vec<usize>> =
            words.iter().map(|word| &holders[word]).filter(|holders| holders.len() > 1).collect();
        shared.sort_by_key(|holders| holders.len());
        for holders in shared.into_iter().take(RARE_WORDS) {
            let later = &holders[holders.partition_point(|other| *other <= at)..];
            pairs.extend(later.iter().take(NEIGHBOURS).map(|other| [at, *other]));
        }
    }
    pairs
}

fn untriggered(lessons: &[Lesson]) -> Diagnosis {
    // Tombstones and retractions are found by what they quote, and a pack's lessons are not ours to
    // edit.
    let needs_them = |lesson: &&Lesson| {
        !matches!(lesson.kind, Kind::Tombstone | Kind::Retraction) && lesson.id.pack().is_none()
    };
    let bare = lessons.iter().filter(needs_them).filter(|lesson| lesson.triggers.is_empty());
    let ids: Vec<LessonId> = bare.map(|lesson| lesson.id.clone()).collect();
    if ids.is_empty() {
        return Topic::Triggers.ok("no lesson lacks triggers");
    }
    let message = format!(
        "{} without triggers, which a task in other words will miss",
        count(ids.len(), "lesson")
    );
    Topic::Triggers
        .warning(message, "add how a task would put it: `git lessons update ID --trigger \"…\"`.")
        .of(ids)
}
