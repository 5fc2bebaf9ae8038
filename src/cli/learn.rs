//! `git lessons learn`

use serde::Serialize;

use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui, WARN};
use super::written;
use crate::error::Result;
use crate::git::Repo;
use crate::journal::recall::day;
use crate::learn::holdout::{self, Comparison};
use crate::learn::team::{self, SharedLearning};
use crate::learn::{
    self, Candidate, CandidateStatus, Confidence, Learned, LessonStanding, Wording,
};
use crate::learn::{decide, model};
use crate::ledger::LedgerNames;
use crate::lesson::LessonId;
use crate::sync;
use crate::text::{count, shell_word};

/// Turn failures that were fixed into candidate lessons
///
/// A command failed, files were edited, and it passed: that is an episode. Like episodes make one
/// candidate, which stays in this clone until you accept it. An ID may be cut short.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("action"))]
pub struct Args {
    /// Record a candidate in the ledger; commit its fix first, to have it guarded as a `bug`
    #[arg(long, value_name = "ID", group = "action")]
    accept: Option<String>,
    /// Ban a candidate for good
    #[arg(long, value_name = "ID", group = "action")]
    reject: Option<String>,
    /// Keep a candidate active, whatever its evidence and age
    #[arg(long, value_name = "ID", group = "action")]
    pin: Option<String>,
    /// Leave a pinned candidate to its evidence again
    #[arg(long, value_name = "ID", group = "action")]
    unpin: Option<String>,
    /// Give a candidate better words, with --title, --fix and --symptom
    #[arg(long, value_name = "ID", group = "action", requires_all = ["title", "fix"])]
    word: Option<String>,
    /// The lesson, in a line
    #[arg(long, requires = "word")]
    title: Option<String>,
    /// What you see
    #[arg(long, requires = "word")]
    symptom: Option<String>,
    /// What to do
    #[arg(long, requires = "word")]
    fix: Option<String>,
    /// Have a model word new candidates: a shell command that reads a prompt and prints its answer
    #[arg(long, value_name = "CMD", group = "action")]
    with: Option<String>,
    /// Show each candidate's and lesson's confidence, with its 95% interval
    #[arg(long, group = "action")]
    stats: bool,
    /// Derive everything again from the journal
    #[arg(long, group = "action")]
    rebuild: bool,
    /// Withhold hints from this share of sessions (0.2 or 20%; 0 ends it), to see if they help
    #[arg(long, value_name = "SHARE", group = "action", value_parser = holdout::parse_share)]
    holdout: Option<f64>,
    /// Show, then publish for the team, lessons' counts and errors' signatures with their fixes
    #[arg(long, group = "action")]
    share: bool,
    /// Only show what --share would publish
    #[arg(long, requires = "share")]
    dry_run: bool,
    /// Share without asking first, as happens anyway without a terminal
    #[arg(long, requires = "share")]
    yes: bool,
    /// Also list dormant, retired, accepted and rejected candidates; --json always does
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
struct CandidateList {
    candidates: Vec<Candidate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worded: Option<Vec<LessonId>>,
    #[serde(skip)]
    all: bool,
}

#[derive(Serialize)]
struct ChangedCandidate {
    candidate: Candidate,
}

#[derive(Serialize)]
struct LearningStats {
    candidates: Vec<Candidate>,
    lessons: Vec<LessonStanding>,
    holdout: Option<Comparison>,
}

#[derive(Serialize)]
struct Holdout {
    share: f64,
}

#[derive(Serialize)]
struct Sharing {
    shared: Vec<SharedLearning>,
    /// Whether the lines are on the notes ref now, and whether that went to the remote.
    recorded: bool,
    published: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    if let Some(id) = &args.accept {
        let written = decide::accept(repo, id)?;
        let hint = (written.lesson.check.is_some())
            .then(|| format!("prove it with `git lessons verify {}`.", written.id));
        return written::show("Recorded", &written, hint, ui);
    }
    if let Some(candidate) = change(&args, repo).transpose()? {
        return ui.show(&ChangedCandidate { candidate });
    }
    if let Some(share) = args.holdout {
        holdout::set_share(repo, share)?;
        return ui.show(&Holdout { share });
    }
    if args.share {
        return share(&args, repo, ui);
    }
    if args.rebuild {
        learn::discard(repo)?;
    }
    let worded = args.with.map(|command| word_with(&command, repo, ui)).transpose()?;
    let learned = Learned::load(repo)?;
    if args.stats {
        let (lessons, holdout) = (learned.lessons(repo)?, holdout::compare(repo)?);
        return ui.show(&LearningStats { candidates: learned.candidates, lessons, holdout });
    }
    ui.show(&CandidateList { candidates: learned.candidates, worded, all: args.all })
}

/// Makes the change to one candidate that the flags ask for, if they ask for one.
fn change(args: &Args, repo: &Repo) -> Option<Result<Candidate>> {
    let [title, symptom, fix] =
        [&args.title, &args.symptom, &args.fix].map(|text| text.clone().unwrap_or_default());
    let wording = Wording { title, symptom, fix };
    (args.reject.as_ref().map(|id| decide::reject(repo, id)))
        .or_else(|| args.pin.as_ref().map(|id| decide::pin(repo, id)))
        .or_else(|| args.unpin.as_ref().map(|id| decide::unpin(repo, id)))
        .or_else(|| args.word.as_ref().map(|id| decide::word(repo, id, &wording)))
}

fn word_with(command: &str, repo: &Repo, ui: &mut Ui) -> Result<Vec<LessonId>> {
    let progress = |id: &LessonId| ui.aside(|out| out.put(DIM, "wording ").line(id));
    let done = model::word_with(repo, command, progress)?;
    ui.warn_all(done.warnings);
    Ok(done.worded)
}

fn share(args: &Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let shared = learn::unshared(repo)?;
    ui.aside(|out| shared.iter().for_each(|line| preview(line, out)));
    let is_wanted = !args.dry_run
        && (shared.is_empty()
            || args.yes
            || !ui.can_ask()
            || ui.confirm("Publish these to everyone who can read the repository?")?);
    let recorded = is_wanted && !shared.is_empty();
    if recorded {
        team::share(repo, &shared)?;
    }
    // Even with nothing new, in case an earlier push failed.
    let published = is_wanted && publish(repo)?;
    ui.show(&Sharing { shared, recorded, published })
}

/// Pushes the notes ref alone, if there is a remote and it lacks something.
fn publish(repo: &Repo) -> Result<bool> {
    if !repo.has_remote(&LedgerNames::of(repo).remote) {
        return Ok(false);
    }
    let mut synced = sync::publish(repo, sync::PublishedRefs { lessons: false, proofs: true })?;
    synced.failures.pop().map_or(Ok(synced.proofs_published), Err)
}

fn preview(shared: &SharedLearning, out: &mut Text) {
    match shared {
        SharedLearning::Counts { lesson, counts } => out
            .put(DIM, "counts  ")
            .line(format_args!("{lesson}: {} passed, {} failed", counts.passed, counts.failed)),
        SharedLearning::Fix(fix) => {
            out.put(DIM, "error   ").line(&fix.error);
            out.field(
                8,
                "fixed",
                format!("{}, in {}", count(fix.times, "time"), fix.paths.join(", ")),
            );
        }
    }
}

impl Report for CandidateList {
    fn render(&self, out: &mut Text) {
        if self.candidates.is_empty() {
            out.line("No failure has been followed by an edit and a pass yet.");
            return out.hint(
                "run your checks with `git lessons run -- COMMAND`, or read what your agents did \
                 with `git lessons sessions import`.",
            );
        }
        let (listed, others): (Vec<_>, Vec<_>) =
            self.candidates.iter().partition(|it| self.all || it.status.is_live());
        for candidate in &listed {
            details(candidate, out);
            out.line("");
        }
        if !others.is_empty() {
            out.line(format_args!(
                "{} not in use; --all lists them.",
                count(others.len(), "candidate")
            ));
        }
        if listed.iter().any(|candidate| candidate.status.is_live()) {
            out.hint(
                "`git lessons learn --accept ID` records one in the ledger; --reject ID bans it.",
            );
        }
    }
}

fn details(candidate: &Candidate, out: &mut Text) {
    let Candidate { id, status, wording, .. } = candidate;
    let style = match status {
        CandidateStatus::Pinned | CandidateStatus::Active | CandidateStatus::Accepted => GOOD,
        CandidateStatus::Candidate => WARN,
        CandidateStatus::Dormant | CandidateStatus::Retired | CandidateStatus::Rejected => DIM,
    };
    out.put(style, status).put(BOLD, format_args!("  {id}  ")).line(&wording.title);
    out.field(2, "symptom", &wording.symptom);
    out.field(2, "fix", &wording.fix);
    let record = candidate.confidence.record().map(|record| format!("; once shown, {record}"));
    if let Some(latest) = candidate.evidence.first() {
        let (episodes, when) = (count(candidate.episodes, "episode"), day(latest.time));
        out.field(2, "seen", format!("{episodes}, last on {when}{}", record.unwrap_or_default()));
        let (session, event) = (shell_word(&latest.session), latest.failed_event);
        out.field(2, "see", format!("git lessons sessions show {session} --event {event}"));
    }
}

impl Report for ChangedCandidate {
    fn render(&self, out: &mut Text) {
        details(&self.candidate, out);
    }
}

impl Report for LearningStats {
    fn render(&self, out: &mut Text) {
        if self.candidates.is_empty() && self.lessons.is_empty() {
            out.line("There are no candidates, and no lesson has been tried on a failure.");
        } else {
            out.put(DIM, "status     passed  failed  mean  95% interval  id").line("");
        }
        let has_own_row = |it: &&Candidate| self.lessons.iter().all(|lesson| lesson.id != it.id);
        for candidate in self.candidates.iter().filter(has_own_row) {
            row(&candidate.status.to_string(), candidate.confidence, &candidate.id, out).line("");
        }
        for lesson in &self.lessons {
            let shared = (lesson.team.total() > 0)
                .then(|| format!("  ({} from teammates)", lesson.team.total()));
            row("lesson", lesson.confidence, &lesson.id, out)
                .put(BAD, if lesson.refuted { "  seldom helps" } else { "" })
                .line(shared.unwrap_or_default());
        }
        if let Some(holdout) = &self.holdout {
            out.line(format_args!("\n{}", holdout.sentence()));
        }
    }
}

fn row<'a>(status: &str, confidence: Confidence, id: &LessonId, out: &'a mut Text) -> &'a mut Text {
    let (Confidence { mean, low, high, .. }, counts) = (confidence, confidence.counts());
    let (passed, failed) = (counts.passed, counts.failed);
    out.put(
        PLAIN,
        format_args!("{status:9}  {passed:6}  {failed:6}  {mean:.2}  {low:.2} to {high:.2}  "),
    )
    .put(BOLD, id)
}

impl Report for Holdout {
    fn render(&self, out: &mut Text) {
        if self.share == 0.0 {
            return out.line("No hint is withheld.");
        }
        out.line(format_args!("Hints are withheld from {:.0}% of sessions.", 100.0 * self.share));
        out.hint("`git lessons recap` compares the two groups.");
    }
}

impl Report for Sharing {
    fn render(&self, out: &mut Text) {
        let lines = count(self.shared.len(), "line");
        match (self.shared.is_empty(), self.recorded, self.published) {
            (true, _, _) => out.line("There is nothing new to share."),
            (false, false, _) => out.line("Nothing was shared."),
            (false, true, true) => out.line(format_args!("Published {lines}.")),
            (false, true, false) => {
                out.line(format_args!(
                    "Put {lines} on the notes ref, for the next sync to publish."
                ));
            }
        }
    }
}
