//! The tools that read: what each takes, what it returns, and the feature that it calls.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agents::requests::Keys;
use crate::brief::frame;
use crate::brief::{self, Backlog, BriefRequest};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::Lesson;
use crate::verdict::{Assessment, Rules, State, Subject, assess};
use crate::warning::Warning;

/// Agents cut a result at 10,000 to 25,000 tokens.
const MOST_LISTED: usize = 50;
const MOST_CHANGED: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BriefParams {
    /// What you are about to do, in a sentence.
    #[serde(default)]
    task: String,
    /// Files that you expect to read, change or create: absolute, or from the repository's root.
    /// `FILE:LINE`, `FILE:FIRST-LAST` and `FILE#Symbol` give the lessons for just that code.
    #[serde(default)]
    paths: Vec<String>,
    /// For the lines that have changed since this revision: `HEAD` for uncommitted work.
    diff: Option<String>,
    /// Error messages that you have met.
    #[serde(default)]
    errors: Vec<String>,
    /// The most lessons to return.
    #[schemars(transform = super::without_format)]
    limit: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct BriefReply {
    /// The lessons as text; empty when none applies.
    briefing: String,
    /// Their ids, best first.
    lessons: Vec<String>,
    #[schemars(with = "Vec<String>")]
    warnings: Vec<Warning>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchParams {
    /// The words to look for.
    query: String,
    /// The most lessons to return: 10 unless given, and 50 at most.
    #[schemars(transform = super::without_format)]
    limit: Option<u16>,
}

#[derive(Serialize, JsonSchema)]
pub struct SearchReply {
    lessons: Vec<FoundLesson>,
    #[schemars(with = "Vec<String>")]
    warnings: Vec<Warning>,
}

#[derive(Serialize, JsonSchema)]
struct FoundLesson {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    title: String,
    retired: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetParams {
    /// The lesson's id.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct GetReply {
    /// The keys of the lesson's file, and its `body`.
    lesson: Keys,
    #[serde(flatten)]
    standing: StateReply,
    #[schemars(with = "Vec<String>")]
    warnings: Vec<Warning>,
}

#[derive(Serialize, JsonSchema)]
struct StateReply {
    id: String,
    /// proven, stale, failing, unverified, expired, orphaned, pending, advice or retired.
    state: String,
    /// Why it is in that state.
    reason: String,
    /// The first of the governed files that differ from its last proof.
    changed: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DriftReply {
    /// The first 50 lessons that are not proven.
    lessons: Vec<StateReply>,
    /// How many are not proven.
    #[schemars(transform = super::without_format)]
    unproven: usize,
    #[schemars(transform = super::without_format)]
    proven: usize,
    #[schemars(with = "Vec<String>")]
    warnings: Vec<Warning>,
}

pub fn brief(repo: &Repo, input: BriefParams) -> Result<BriefReply> {
    let mut request = BriefRequest {
        task: input.task,
        errors: input.errors,
        limit: input.limit.map(usize::from),
        backlog: Backlog::Some,
        ..BriefRequest::default()
    };
    input.paths.iter().try_for_each(|place| request.add_place(repo, place))?;
    match &input.diff {
        Some(base) => request.add_change(repo, base)?,
        None if request.is_empty() => {
            return Err(Error::new(Code::Usage, "there is nothing to brief")
                .hint("give `task`, `paths`, `diff` or `errors`."));
        }
        None => {}
    }
    let ledger = Ledger::open(repo)?;
    let mut briefing = brief::brief(repo, &ledger, &request)?;
    Ok(BriefReply {
        briefing: frame::briefing(&mut briefing, frame::MAX_BYTES).unwrap_or_default(),
        lessons: briefing.lessons.iter().map(|entry| entry.id.to_string()).collect(),
        warnings: [ledger.warnings(), briefing.warnings].concat(),
    })
}

pub fn search(repo: &Repo, input: SearchParams) -> Result<SearchReply> {
    let ledger = Ledger::open(repo)?;
    let limit = input.limit.map_or(10, usize::from).min(MOST_LISTED);
    let found = brief::search(repo, &ledger, &input.query, limit)?;
    let listed = |lesson: Lesson| FoundLesson {
        id: lesson.id.to_string(),
        kind: lesson.kind.to_string(),
        title: lesson.title,
        retired: lesson.retired.is_some(),
    };
    Ok(SearchReply {
        lessons: found.lessons.into_iter().map(|hit| listed(hit.lesson)).collect(),
        warnings: [ledger.warnings(), found.warnings].concat(),
    })
}

pub fn get(repo: &Repo, input: GetParams) -> Result<GetReply> {
    let ledger = Ledger::open(repo)?;
    let document = ledger.document(&input.id.parse()?)?;
    let lesson = document.lesson();
    let assessment = assess(repo, &ledger, [lesson], &Subject::here(repo)?)?.remove(0);
    let mut keys = document.keys();
    keys.insert("body".into(), lesson.body.as_str().into());
    Ok(GetReply {
        lesson: keys,
        standing: StateReply::of(&assessment),
        warnings: ledger.warnings(),
    })
}

pub fn drift(repo: &Repo) -> Result<DriftReply> {
    let rules = Rules::in_force(repo)?;
    let found = rules.drift(&Subject::here(repo)?)?.into_iter().map(|drift| drift.found);
    let (proven, unproven): (Vec<_>, Vec<_>) = found.partition(|it| it.state == State::Proven);
    Ok(DriftReply {
        lessons: unproven.iter().take(MOST_LISTED).map(StateReply::of).collect(),
        unproven: unproven.len(),
        proven: proven.len(),
        warnings: rules.warnings,
    })
}

impl StateReply {
    fn of(assessment: &Assessment) -> Self {
        Self {
            id: assessment.located.lesson.id.to_string(),
            state: assessment.state.to_string(),
            reason: assessment.reason(),
            changed: assessment.changed.iter().take(MOST_CHANGED).cloned().collect(),
        }
    }
}
