//! Reads one session of the journal into facts: what was fixed, and what came of each hint.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::confidence::Counts;
use super::known_error::KnownError;
use super::mending::MOST_STAGES;
use super::note::{Decided, Hinted, HoldoutGroup, MendedCode, Note};
use crate::journal::{
    Agent, Body, CommandOutcome, RecordedEvent, Session, ShellCommand, ToolAttempt, only_reads,
};
use crate::lesson::LessonId;
use crate::text::unified_diff;

/// The edits just before the pass are the likely fix, so only this many files are kept.
const MOST_PATHS: usize = 20;

#[derive(Debug, Default)]
pub struct SessionFacts {
    pub episodes: Vec<Episode>,
    pub trials: Vec<HintTrial>,
    pub decisions: Vec<DatedDecision>,
}

/// A command failed, files were edited, and the same command passed. Or another tool failed, and
/// then worked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Episode {
    pub error: KnownError,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// If `run` or a hook saw both ends of it. The text of its diffs is in `evidence`.
    pub code: Option<MendedCode>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub session: String,
    /// The numbers of the two events, for `sessions show --event`.
    pub failed_event: i64,
    pub passed_event: i64,
    /// When it passed.
    pub time: Timestamp,
    pub command: String,
    /// `command` names an edit or an MCP tool, and is no line for a shell.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tool: bool,
    pub edited: Vec<String>,
    /// What changed in between, redacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// A hint, and what the next telling run of its command did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HintTrial {
    pub id: LessonId,
    pub session: i64,
    pub time: Timestamp,
    pub group: HoldoutGroup,
    /// At most one in all; none if the command was not run again, or passed with no edit.
    pub counts: Counts,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DatedDecision {
    pub time: Timestamp,
    pub decided: Decided,
}

pub fn read(session: &Session, events: &[RecordedEvent]) -> SessionFacts {
    let mut reader = FactReader {
        session,
        facts: SessionFacts::default(),
        edits: Vec::new(),
        failing: HashMap::new(),
        waiting: Vec::new(),
        hinted: HashSet::new(),
        mended: Vec::new(),
        failing_tools: HashMap::new(),
    };
    events.iter().for_each(|event| reader.take(event));
    for (seq, code) in reader.mended {
        attach(code, seq, &mut reader.facts.episodes);
    }
    reader.facts
}

/// Gives an episode its diff. A transcript may report the pass before the hook notes that, or after.
fn attach(mut code: MendedCode, seq: i64, episodes: &mut [Episode]) {
    let is_its = |it: &&mut Episode| {
        (&it.evidence.command, it.error.levels.message.0)
            == (&code.failing.command, code.failing.error)
            && it.code.is_none()
    };
    let nearest =
        episodes.iter_mut().filter(is_its).min_by_key(|it| it.evidence.passed_event.abs_diff(seq));
    let Some(episode) = nearest else { return };
    // The command itself may have written the others.
    code.diffs.retain(|(path, _)| episode.evidence.edited.contains(path));
    code.diffs.sort_by_key(|(path, _)| !episode.error.is_in(path));
    if !code.diffs.is_empty() {
        episode.evidence.diff =
            Some(code.diffs.iter_mut().map(|(_, diff)| std::mem::take(diff)).collect());
        episode.code = Some(code);
    }
}

/// A command that has failed, and not passed since.
#[derive(Default)]
struct FailingCommand {
    /// Each error that has led its output, from when it first did.
    stages: Vec<Stage>,
    last_errors: Vec<KnownError>,
    /// How many edits came before its last failure.
    last_at: usize,
}

struct Stage {
    error: KnownError,
    seq: i64,
    edits_before: usize,
}

/// A hint whose command has not been run again.
struct WaitingHint {
    trial: usize,
    hinted: Hinted,
    /// A transcript may report the failure after the hook has noted its hint; that is no rerun.
    has_its_failure: bool,
}

struct FactReader<'a> {
    session: &'a Session,
    facts: SessionFacts,
    edits: Vec<&'a str>,
    failing: HashMap<&'a str, FailingCommand>,
    waiting: Vec<WaitingHint>,
    hinted: HashSet<LessonId>,
    mended: Vec<(i64, MendedCode)>,
    /// By call, its latest failure and the input that had it.
    failing_tools: HashMap<String, (Stage, String)>,
}

impl<'a> FactReader<'a> {
    fn take(&mut self, at: &'a RecordedEvent) {
        match &at.event.body {
            Body::Command(command) if !self.is_lesson_material(command) => {}
            Body::Command(command) => match command.outcome {
                CommandOutcome::Failed => self.failed(at, command),
                CommandOutcome::Passed => self.passed(at, command),
                CommandOutcome::Unknown => {}
            },
            Body::Edit { paths } => {
                for path in paths.iter().filter(|path| is_inside(path)) {
                    self.edits.push(path);
                    if let Some((stage, _)) = self.failing_tools.remove(&ToolAttempt::editing(path))
                    {
                        let stage = Stage { edits_before: self.edits.len() - 1, ..stage };
                        self.tool_worked(at, stage, &ToolAttempt::editing(path), None);
                    }
                }
            }
            Body::Note { topic, data } => match Note::read(topic, data) {
                Some(Note::Hinted(hinted)) => self.hinted(at, hinted),
                Some(Note::Decided(decided)) => {
                    self.facts.decisions.push(DatedDecision { time: at.event.time, decided });
                }
                Some(Note::Mended(code)) => self.mended.push((at.seq, code)),
                Some(Note::Failing(_)) => {}
                None => {
                    ToolAttempt::of(&at.event.body).into_iter().for_each(|it| self.tried(at, it))
                }
            },
            Body::Prompt { .. } | Body::Reply { .. } | Body::Usage(_) => {}
        }
    }

    fn is_lesson_material(&self, command: &ShellCommand) -> bool {
        self.session.agent == Agent::Lessons || is_agents_work(&command.command)
    }

    fn failed(&mut self, at: &RecordedEvent, command: &'a ShellCommand) {
        let (line, errors) = (command.command.trim(), KnownError::all_in(command));
        // A different error is neither: the hinted one has gone, but nothing has passed.
        self.waiting.retain_mut(|waiting| {
            if waiting.hinted.command != line || !has_error(&errors, &waiting.hinted) {
                return true;
            }
            let is_rerun = std::mem::replace(&mut waiting.has_its_failure, true);
            self.facts.trials[waiting.trial].counts.failed = is_rerun.into();
            !is_rerun
        });

        let failing = self.failing.entry(line).or_default();
        if let Some(error) = errors.first()
            && failing.stages.len() < MOST_STAGES
            && failing.stages.iter().all(|stage| stage.error.levels != error.levels)
        {
            let edits_before = self.edits.len();
            failing.stages.push(Stage { error: error.clone(), seq: at.seq, edits_before });
        }
        (failing.last_errors, failing.last_at) = (errors, self.edits.len());
    }

    fn passed(&mut self, at: &RecordedEvent, command: &ShellCommand) {
        let line = command.command.trim();
        let failing = self.failing.remove(line).unwrap_or_default();
        let is_flaky = failing.last_at == self.edits.len();
        for waiting in self.waiting.extract_if(.., |waiting| waiting.hinted.command == line) {
            self.facts.trials[waiting.trial].counts.passed =
                (waiting.has_its_failure && !is_flaky).into();
        }
        if is_flaky {
            return;
        }
        for stage in failing.stages {
            self.facts.episodes.push(self.episode(at, stage, line));
        }
    }

    fn tried(&mut self, at: &RecordedEvent, attempt: ToolAttempt) {
        if let Some(error) =
            attempt.as_failure().and_then(|it| KnownError::all_in(&it).into_iter().next())
        {
            let stage = Stage { error, seq: at.seq, edits_before: self.edits.len() };
            self.failing_tools.insert(attempt.call, (stage, attempt.input));
        } else if let Some((stage, input)) = self.failing_tools.remove(&attempt.call) {
            let [then, now] = [&input, &attempt.input].map(|input| Some(input.as_bytes()));
            let diff = (then != now).then(|| unified_diff("input", then, now));
            // The same call, with nothing edited, was flaky.
            if diff.is_some() || stage.edits_before < self.edits.len() {
                self.tool_worked(at, stage, &attempt.call, diff);
            }
        }
    }

    fn tool_worked(&mut self, at: &RecordedEvent, stage: Stage, call: &str, diff: Option<String>) {
        let mut episode = self.episode(at, stage, call);
        (episode.evidence.is_tool, episode.evidence.diff) = (true, diff);
        self.facts.episodes.push(episode);
    }

    fn episode(&self, pass: &RecordedEvent, stage: Stage, command: &str) -> Episode {
        let evidence = Evidence {
            session: self.session.id.clone(),
            failed_event: stage.seq,
            passed_event: pass.seq,
            time: pass.event.time,
            command: command.to_owned(),
            is_tool: false,
            edited: latest_paths(&self.edits[stage.edits_before..]),
            diff: None,
        };
        Episode { error: stage.error, evidence, code: None }
    }

    fn hinted(&mut self, at: &RecordedEvent, hinted: Hinted) {
        if !self.hinted.insert(hinted.id.clone()) {
            return;
        }
        let failing = self.failing.get(hinted.command.as_str());
        let has_its_failure = failing.is_some_and(|it| has_error(&it.last_errors, &hinted));
        let trial = self.facts.trials.len();
        self.facts.trials.push(HintTrial {
            id: hinted.id.clone(),
            session: at.session,
            time: at.event.time,
            group: hinted.group,
            counts: Counts::default(),
        });
        self.waiting.push(WaitingHint { trial, hinted, has_its_failure });
    }
}

/// Whether an agent's command can teach anything. A search that finds nothing is no error, and
/// `git lessons run` keeps a record of its own.
pub fn is_agents_work(line: &str) -> bool {
    let is_ours = line.contains("git lessons run ") || line.contains("git-lessons run ");
    !is_ours && !only_reads(line)
}

fn has_error(errors: &[KnownError], hinted: &Hinted) -> bool {
    errors.iter().any(|error| error.anywhere.0 == hinted.error)
}

/// The journal keeps a path whole when it is outside the work tree.
fn is_inside(path: &str) -> bool {
    !Path::new(path).has_root() && path.get(1..3) != Some(":/") && !path.starts_with("../")
}

fn latest_paths(edits: &[&str]) -> Vec<String> {
    let mut seen = HashSet::new();
    let latest = edits.iter().rev().filter(|path| seen.insert(**path)).take(MOST_PATHS);
    let mut paths: Vec<String> = latest.map(ToString::to_string).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests;
