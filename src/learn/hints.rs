//! What to tell someone whose command has just failed. `run` and the agents' hooks both ask here.

use std::collections::HashSet;

use serde::Serialize;

use super::candidate::{Candidate, CandidateStatus};
use super::confidence::Confidence;
use super::holdout;
use super::known_error::{KnownError, Likeness};
use super::note::{Hinted, HoldoutGroup, Note};
use super::standing::Learned;
use super::team::Team;
use crate::brief;
use crate::cache::Catalog;
use crate::error::Result;
use crate::fingerprint::plain;
use crate::git::Repo;
use crate::journal::{self, Journal, Session, ShellCommand};
use crate::lesson::{Lesson, LessonId};
use crate::search::Signature;
use crate::text::{clip, inert};

const MOST_HINTS: usize = 2;

#[derive(Debug, Default, Serialize)]
pub struct Hints {
    /// The most specific first.
    pub hints: Vec<Hint>,
    /// When no lesson or candidate speaks for it, how this very error was fixed before.
    pub earlier_fix: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Hint {
    pub id: LessonId,
    /// A candidate's; a lesson of the ledger has none.
    pub status: Option<CandidateStatus>,
    #[serde(rename = "match")]
    pub likeness: Likeness,
    pub title: String,
    pub fix: Option<String>,
    #[serde(flatten)]
    pub confidence: Confidence,
    #[serde(skip)]
    error: i64,
    /// How alike the two messages are, to choose between matches of one level.
    #[serde(skip)]
    closeness: f64,
}

pub(super) struct FailedCommand<'a> {
    /// As the journal holds it, so that fingerprints agree with those of episodes.
    pub command: &'a ShellCommand,
    /// All of it, as it was printed.
    pub output: &'a str,
    /// What this reader has been told. Weaker matches do not take their place.
    pub leave_out: &'a [LessonId],
}

/// The hints for a failure. Given a session to write in, they are noted, so that a rerun counts.
pub(super) fn on_failure(
    repo: &Repo,
    failure: &FailedCommand<'_>,
    journal: Option<&mut Journal>,
    session: Option<&Session>,
) -> Result<Hints> {
    let command = failure.command;
    let errors = KnownError::all_in(command);
    let learned = Learned::at_once(repo, journal.as_deref(), &errors, None)?;
    let team = Team::load(repo)?;

    let mut hints = best(matches(&learned, &team, &errors, failure.output)?);
    let is_explained = hints.iter().any(|hint| hint.likeness >= Likeness::Message);
    let mut earlier_fix = None;
    if !is_explained && !is_ruled_out(&learned, &errors) {
        let here = journal.as_deref().map(|it| journal::hooks::earlier_fix(it, command));
        earlier_fix =
            here.transpose()?.flatten().or_else(|| Some(team.fixes_of(&errors).next()?.sentence()));
    }
    // The same error, fixed before, says more than a lesson on another of its kind.
    hints.retain(|hint| earlier_fix.is_none() || hint.likeness > Likeness::Class);
    hints.truncate(MOST_HINTS - usize::from(earlier_fix.is_some()));
    hints.retain(|hint| !failure.leave_out.contains(&hint.id));

    if let Some((journal, session)) = journal.zip(session) {
        let group = holdout::group_of(repo, session)?;
        for hint in &hints {
            let (id, command) = (hint.id.clone(), command.command.trim().to_owned());
            let note = Note::Hinted(Hinted { id, command, error: hint.error, group });
            note.write(repo, journal, session)?;
        }
        if group == HoldoutGroup::Withheld {
            return Ok(Hints::default());
        }
    }
    Ok(Hints { hints, earlier_fix })
}

/// Whether a person or the evidence has spoken against what fixed this error before.
fn is_ruled_out(learned: &Learned, errors: &[KnownError]) -> bool {
    let is_same = |it: &Candidate| errors.iter().any(|error| error.anywhere == it.error.anywhere);
    let is_out = |status| {
        matches!(
            status,
            CandidateStatus::Retired | CandidateStatus::Rejected | CandidateStatus::Accepted
        )
    };
    learned.candidates.iter().any(|it| is_out(it.status) && is_same(it))
}

fn matches(
    learned: &Learned,
    team: &Team,
    errors: &[KnownError],
    output: &str,
) -> Result<Vec<Hint>> {
    let mut hints: Vec<Hint> =
        learned.candidates.iter().filter_map(|it| Hint::of_candidate(it, errors)).collect();
    let accepted: Vec<Hint> =
        hints.extract_if(.., |hint| hint.status == Some(CandidateStatus::Accepted)).collect();
    hints.retain(|hint| hint.status.is_some_and(CandidateStatus::is_live));
    let Some(ledger) = &learned.ledger else { return Ok(hints) };

    let confidence = |lesson: &Lesson| learned.standing(&lesson.id, team).confidence;
    for (lesson, signature) in brief::by_error(ledger, &plain(output))? {
        hints.extend(Hint::of_lesson(&lesson, &signature, errors, confidence(&lesson)));
    }
    if accepted.is_empty() {
        return Ok(hints);
    }
    // An accepted candidate still finds its lesson by fingerprint, in the ledger's words.
    let catalog = Catalog::open(ledger)?;
    for hint in accepted {
        if let Some(lesson) = catalog.get(&hint.id)?.filter(|lesson| lesson.retired.is_none()) {
            let confidence = confidence(&lesson);
            hints.push(Hint {
                status: None,
                title: lesson.title,
                fix: lesson.fix,
                confidence,
                ..hint
            });
        }
    }
    Ok(hints)
}

fn best(mut hints: Vec<Hint>) -> Vec<Hint> {
    hints.sort_by(|a, b| {
        (b.likeness.cmp(&a.likeness))
            .then(a.status.cmp(&b.status))
            .then(b.closeness.total_cmp(&a.closeness))
            .then(b.confidence.mean.total_cmp(&a.confidence.mean))
    });
    let mut seen = HashSet::new();
    hints.retain(|hint| seen.insert(hint.id.clone()));
    // One guess from the class alone is enough.
    let specific = hints.iter().filter(|hint| hint.likeness > Likeness::Class).count();
    hints.truncate(MOST_HINTS.min(specific + 1));
    hints
}

impl Hint {
    fn of_candidate(candidate: &Candidate, errors: &[KnownError]) -> Option<Self> {
        let alike = errors.iter().enumerate().filter_map(|(place, error)| {
            let likeness = candidate.error.likeness(error)?;
            // Later errors often follow from the first, so their class alone means little.
            (place == 0 || likeness > Likeness::Class).then_some((likeness, error))
        });
        let (likeness, error) = alike.rev().max_by_key(|(likeness, _)| *likeness)?;
        Some(Self {
            id: candidate.id.clone(),
            status: Some(candidate.status),
            likeness,
            title: candidate.wording.title.clone(),
            fix: Some(candidate.wording.fix.clone()),
            confidence: candidate.confidence,
            error: error.anywhere.0,
            closeness: strsim::sorensen_dice(&candidate.error.message, &error.message),
        })
    }

    /// A lesson whose `signature` is in the output. It is as specific as what that names.
    fn of_lesson(
        lesson: &Lesson,
        signature: &str,
        errors: &[KnownError],
        confidence: Confidence,
    ) -> Option<Self> {
        let words = Signature::new(signature);
        let is_in = |text: &str| words.occurs_in(&Signature::new(text));
        let named = errors.iter().find(|it| is_in(&format!("{} {}", it.class, it.message)));
        let error = named.or(errors.first())?;
        let mut roots = lesson.paths.roots().chain(lesson.files.roots());
        let has_file = roots.any(|root| error.is_in(root));
        let is_class = is_in(&error.class) && !is_in(&error.message);
        let likeness = match (is_class, has_file || error.file.is_none()) {
            (true, _) if has_file => Likeness::File,
            (true, _) => Likeness::Class,
            (false, false) => Likeness::Message,
            (false, true) => Likeness::Exact,
        };
        Some(Self {
            id: lesson.id.clone(),
            status: None,
            likeness,
            title: lesson.title.clone(),
            fix: lesson.fix.clone(),
            confidence,
            error: error.anywhere.0,
            closeness: strsim::sorensen_dice(signature, &error.message),
        })
    }

    /// Why it is shown, and how far to trust it.
    fn grounds(&self) -> String {
        let what = match self.status {
            None => "lesson".to_owned(),
            Some(CandidateStatus::Candidate) => "unproven candidate".to_owned(),
            Some(status) => format!("{status} candidate"),
        };
        let why = match self.likeness {
            Likeness::Exact | Likeness::Message => "same error",
            Likeness::File => "same kind of error and file",
            Likeness::Class => "same kind of error",
        };
        let record = self.confidence.record().map(|record| format!("; {record}"));
        format!("{what}; {why}{}", record.unwrap_or_default())
    }
}

impl Hints {
    pub fn is_empty(&self) -> bool {
        self.hints.is_empty() && self.earlier_fix.is_none()
    }

    /// Lines of our own making, which nobody's text can break out of.
    pub fn text(&self) -> String {
        let mut text: String =
            self.earlier_fix.iter().map(|fix| format!("- {}\n", clip(fix, 800))).collect();
        for hint in &self.hints {
            text += &format!("- {}: {} ({})\n", hint.id, clip(&hint.title, 160), hint.grounds());
            text.extend(hint.fix.iter().map(|fix| format!("  fix: {}\n", clip(fix, 600))));
        }
        inert(&text).into_owned()
    }
}
