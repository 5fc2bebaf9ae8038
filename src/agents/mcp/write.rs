//! The tools that write. Each commit names the agent, and what could loosen the gate only becomes
//! a request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::VariantNames;

use crate::agents::requests::{self, AgentRequest, Keys, RequestedChange};
use crate::author;
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Document, Kind, Lesson, LessonId, Pattern, Retired, Severity};
use crate::verdict::weakening::weakens;
use crate::warning::Warning;

/// The keys that no gate reads. Any other but a guard waits for a person.
const ADVISORY_KEYS: [&str; 8] =
    ["title", "symptom", "fix", "body", "tags", "triggers", "paths", "errors"];
/// Adding to these takes effect at once, as it does in a new lesson; loosening them waits.
const GUARD_KEYS: [&str; 6] = ["bug", "forbid", "together", "acknowledge", "commands", "severity"];
const PATTERN_KEYS: [&str; 3] = ["files", "paths", "allow"];

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("required" = ["type", "title"]))]
pub struct RecordParams {
    /// Its name, of letters, digits and `._-`. Made from the title unless given.
    id: Option<String>,
    #[serde(flatten)]
    fields: FieldParams,
}

#[derive(Deserialize, JsonSchema)]
pub struct UpdateParams {
    /// The lesson to change.
    id: String,
    /// Ask a person to make an imported lesson binding.
    #[serde(default)]
    promote: bool,
    #[serde(flatten)]
    fields: FieldParams,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct FieldParams {
    /// defect: a bug that was fixed. rule: must stay true. gate: a check that guards others.
    /// decision: a choice and its reasons. tombstone: a retired name. retraction: a false claim.
    #[serde(rename = "type")]
    #[schemars(extend("type" = "string", "enum" = Kind::VARIANTS))]
    kind: Option<String>,
    /// The lesson in one sentence.
    title: Option<String>,
    /// What you see when the mistake is made.
    symptom: Option<String>,
    /// What to do instead.
    fix: Option<String>,
    /// The cause and the background, in Markdown.
    body: Option<String>,
    /// Its subjects.
    tags: Option<Vec<String>>,
    /// Three to five tasks that would lead into the mistake, as someone who has not thought of it
    /// would type them. Without these, a task in other words misses the lesson.
    triggers: Option<Vec<String>>,
    /// Globs of files for which to brief it, without gating them.
    paths: Option<Vec<String>>,
    /// Error messages for which to brief it.
    errors: Option<Vec<String>>,
    /// Existing files or globs that it governs: a push that changes them needs its check to pass.
    files: Option<Vec<String>>,
    /// The command that proves it.
    check: Option<CheckParams>,
    /// Let a proof expire after this many days; 0 for never.
    #[schemars(transform = super::without_format)]
    ttl_days: Option<u16>,
    /// A tombstone's retired identifiers.
    names: Option<Vec<String>>,
    /// A retraction's withdrawn sentences.
    quotes: Option<Vec<String>>,
    /// Code before and after a fix, as {path, was, now}: `was` must not come back in any file.
    bug: Option<Vec<Keys>>,
    /// What must not be added: {language, pattern} in ast-grep's syntax, or {regex}. Optional: `in`
    /// (globs), and `bad` and `good` (examples).
    forbid: Option<Vec<Keys>>,
    /// {when, then}, both globs: a change to `when` must change each of `then` too.
    together: Option<Vec<Keys>>,
    /// A change to `files` must give a reason in its commit message.
    acknowledge: Option<bool>,
    /// Shell commands that agents must not run.
    commands: Option<Vec<String>>,
    /// What its guards do to a change.
    #[schemars(extend("type" = "string", "enum" = Severity::VARIANTS))]
    severity: Option<String>,
    /// Globs of the files where what its guards find may stay.
    allow: Option<Vec<String>>,
    /// serde cannot refuse unknown keys in a flattened struct.
    #[serde(flatten, skip_serializing)]
    #[schemars(skip)]
    unknown: Keys,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct CheckParams {
    /// A shell command, run at the repository's root.
    run: String,
    /// Text that it must print.
    #[serde(skip_serializing_if = "Option::is_none")]
    expect: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetireParams {
    /// The lesson to retire.
    id: String,
    /// It was wrong, and this is why.
    reason: Option<String>,
    /// The id of the lesson that replaces it.
    by: Option<String>,
    /// What it was about is gone.
    #[serde(default)]
    obsolete: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct WriteReply {
    id: String,
    /// Whether the ledger changed.
    changed: bool,
    /// The id of the request that now waits for a person.
    request: Option<String>,
    /// What to tell the user.
    next: Option<String>,
    #[schemars(with = "Vec<String>")]
    warnings: Vec<Warning>,
}

pub fn record(repo: &Repo, agent: &str, input: RecordParams) -> Result<WriteReply> {
    let (Some(kind), Some(title)) = (&input.fields.kind, &input.fields.title) else {
        return Err(Error::new(Code::Usage, "a lesson needs `type` and `title`"));
    };
    let id = input.id.map_or_else(|| Ok(LessonId::from_title(title)), |id| id.parse())?;
    let kind = kind.parse().map_err(|_| {
        Error::new(Code::Usage, format!("there is no type `{kind}`"))
            .hint(format!("use one of {}.", Kind::VARIANTS.join(", ")))
    })?;
    let blank = Document::new(&Lesson::new(id, kind, title))?;
    let filled = requests::with_keys(&blank, &input.fields.into_keys(repo)?)?;
    let written = author::record(&repo.for_agent(agent), &Document::new(filled.lesson())?, None)?;
    let id = &written.id;
    let next = written.lesson.check.as_ref().map(|_| {
        format!(
            "The check has not run. A person confirms and runs it with `git lessons verify {id}`."
        )
    });
    Ok(WriteReply {
        id: id.to_string(),
        changed: true,
        request: None,
        next,
        warnings: written.warnings,
    })
}

pub fn update(repo: &Repo, agent: &str, input: UpdateParams) -> Result<WriteReply> {
    let (id, keys) = (input.id.parse()?, input.fields.into_keys(repo)?);
    if keys.is_empty() && !input.promote {
        return Err(Error::new(Code::Usage, "no key to change was given")
            .hint("add one, such as `fix` or `triggers`."));
    }
    let before = Ledger::open(repo)?.document(&id)?;
    // A bad value refuses the whole call, before half of it is done.
    author::require_sound_guards(requests::with_keys(&before, &keys)?.lesson())?;
    let is_guard = |key: &String| GUARD_KEYS.contains(&key.as_str());
    let guards: Keys = keys.clone().into_iter().filter(|(key, _)| is_guard(key)).collect();
    let loosens = weakens(before.lesson(), requests::with_keys(&before, &guards)?.lesson());
    let (at_once, gating): (Keys, Keys) = keys
        .into_iter()
        .partition(|(key, _)| ADVISORY_KEYS.contains(&key.as_str()) || (is_guard(key) && !loosens));

    let mut saved = WriteReply::unchanged(&before.lesson().id);
    if input.promote {
        let request = AgentRequest::submit(repo, &id, agent, RequestedChange::Promote(gating))?;
        saved.wait_for(&request, "promoting the lesson");
    } else if requests::with_keys(&before, &gating)?.lesson() != before.lesson() {
        let what = gating.keys().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
        let request = AgentRequest::submit(repo, &id, agent, RequestedChange::Update(gating))?;
        saved.wait_for(&request, &format!("the change to {what}"));
    }
    if !at_once.is_empty() {
        let written = requests::update(&repo.for_agent(agent), &id, &at_once)?;
        (saved.changed, saved.warnings) = (written.commit.is_some(), written.warnings);
    }
    Ok(saved)
}

pub fn retire(repo: &Repo, agent: &str, input: RetireParams) -> Result<WriteReply> {
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let why = match (given(input.reason), given(input.by), input.obsolete) {
        (Some(reason), None, false) => Retired::Wrong { reason },
        (None, Some(by), false) => Retired::Replaced { by: by.parse()? },
        (None, None, true) => Retired::Obsolete,
        _ => {
            return Err(Error::new(
                Code::Usage,
                "give exactly one of `reason`, `by` and `obsolete`",
            ));
        }
    };
    let request =
        AgentRequest::submit(repo, &input.id.parse()?, agent, RequestedChange::Retire(why))?;
    let mut saved = WriteReply::unchanged(&request.lesson);
    saved.wait_for(&request, "retiring the lesson");
    Ok(saved)
}

impl FieldParams {
    /// The keys that were given, with each empty value as a null and each pattern from the root.
    fn into_keys(self, repo: &Repo) -> Result<Keys> {
        let mut keys: Keys = serde_json::to_value(&self)
            .and_then(serde_json::from_value)
            .context(Code::InvalidInput, "cannot read the arguments")?;
        if let Some(unknown) = self.unknown.keys().next() {
            let known: Vec<_> = keys.keys().map(String::as_str).collect();
            return Err(Error::new(Code::Usage, format!("there is no argument `{unknown}`"))
                .hint(format!("the arguments are id, {}.", known.join(", "))));
        }
        keys.retain(|_, value| !value.is_null());
        for (key, value) in &mut keys {
            if is_empty(value) {
                *value = Value::Null;
            }
            let is_pattern = PATTERN_KEYS.contains(&key.as_str());
            for pattern in value.as_array_mut().filter(|_| is_pattern).into_iter().flatten() {
                let typed = pattern.as_str().unwrap_or_default();
                *pattern =
                    Pattern::rebased(typed, |path| repo.path_from_root(path))?.to_string().into();
            }
        }
        Ok(keys)
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(check) => check.get("run").is_none_or(is_empty),
        Value::Number(days) => days.as_u64() == Some(0),
        Value::Null | Value::Bool(_) => false,
    }
}

impl WriteReply {
    fn unchanged(id: &LessonId) -> Self {
        Self { id: id.to_string(), changed: false, request: None, next: None, warnings: Vec::new() }
    }

    fn wait_for(&mut self, request: &AgentRequest, what: &str) {
        self.request = Some(request.id.clone());
        self.next = Some(request.notice(what));
    }
}
