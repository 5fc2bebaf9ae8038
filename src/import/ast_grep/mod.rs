//! ast-grep's rules, each as a lesson with a `forbid`.

mod globs;
mod project;

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use project::{AstGrepFiles, CONFIG_FILE, is_yaml};

use super::ImportBatch;
use crate::error::{Code, Context, Error, Result};
use crate::guard;
use crate::lesson::{Document, Forbid, Kind, Lesson, LessonId, Severity};
use crate::syntax::Language;
use crate::text::one_line;
use globs::FileGlob;
use project::YamlDocument;

const AREA: &str = "ast-grep";

#[derive(Deserialize)]
struct AstGrepRule {
    language: String,
    rule: Value,
    constraints: Option<Value>,
    utils: Option<Map<String, Value>>,
    message: Option<String>,
    note: Option<String>,
    severity: Option<String>,
    files: Option<Vec<FileGlob>>,
    ignores: Option<Vec<FileGlob>>,
    fix: Option<Value>,
    url: Option<String>,
    #[serde(default)]
    metadata: Value,
}

/// Adds a lesson for each rule. One that cannot be used is named in a note, unless none can.
pub fn add(batch: &mut ImportBatch, files: &AstGrepFiles) -> Result<()> {
    let mut lessons: BTreeMap<LessonId, Lesson> = BTreeMap::new();
    let mut first_fault = None;
    for document in files.rules() {
        let subject = format!("{}: {}", document.name, document.id);
        match convert(document, files, |note| batch.note(&subject, note)) {
            Ok(None) => {}
            Ok(Some(lesson)) => match lessons.get_mut(&lesson.id) {
                Some(known) => known.forbid = [&known.forbid[..], &lesson.forbid].concat().into(),
                None => drop(lessons.insert(lesson.id.clone(), lesson)),
            },
            Err(fault) => {
                batch.note(&subject, format!("left out: {fault}"));
                first_fault.get_or_insert(fault.about(&subject));
            }
        }
        batch.rule_files.push(document.name.clone());
    }
    if let Some(fault) = first_fault.filter(|_| lessons.is_empty()) {
        return Err(fault);
    }
    for lesson in lessons.into_values() {
        let origin = lesson.source.as_deref().unwrap_or_default();
        batch.add(origin, Document::new(&lesson)?, Some(AREA));
    }
    Ok(())
}

/// `None` for a rule that is sound, but is not for us.
fn convert(
    document: &YamlDocument,
    files: &AstGrepFiles,
    mut note: impl FnMut(String),
) -> Result<Option<Lesson>> {
    let rule =
        AstGrepRule::deserialize(&document.value).context(Code::InvalidInput, "not a rule")?;
    let Ok(language) = rule.language.trim().parse::<Language>() else {
        note(format!("left out: there is no grammar for {}", rule.language));
        return Ok(None);
    };
    let severity = match rule.severity.as_deref().unwrap_or("hint").to_lowercase().as_str() {
        "error" => Severity::Block,
        "warning" | "info" | "hint" => Severity::Warn,
        "off" => {
            note("left out: its severity is off".into());
            return Ok(None);
        }
        other => {
            return Err(Error::new(Code::InvalidInput, format!("there is no severity `{other}`"))
                .hint("use error, warning, info, hint or off."));
        }
    };
    // Our own export names the lesson that several rules came from.
    let name = rule.metadata["lesson"].as_str().unwrap_or(&document.id);
    let id = name.parse().ok().filter(|id: &LessonId| id.pack().is_none()).unwrap_or_else(|| {
        let id = LessonId::from_title(name);
        note(format!("is called {id} here"));
        id
    });
    let mut utils = rule.utils.clone().unwrap_or_default();
    files.add_global_utils(&document.value, &mut utils);
    let forbid = Forbid {
        language: Some(language.to_string()),
        rule: Some(rule.rule.clone()),
        constraints: rule.constraints.clone(),
        utils: (!utils.is_empty()).then(|| utils.into()),
        within: globs::patterns(&document.project, &rule.files, &rule.ignores, &mut note)?,
        bad: files.cases(&document.id, "invalid"),
        good: files.cases(&document.id, "valid"),
        ..Forbid::default()
    };
    let title = rule.message.as_deref().map(one_line).filter(|title| !title.is_empty());
    let lesson = Lesson {
        forbid: vec![forbid].into(),
        severity: severity.into(),
        source: Some(document.name.clone()),
        body: rule.body(),
        ..Lesson::new(id, Kind::Rule, title.unwrap_or_else(|| document.id.clone()))
    };
    // A lesson's file has limits of its own.
    Document::new(&lesson)?;
    guard::faults(&lesson).into_iter().next().map_or(Ok(Some(lesson)), |(_, fault)| Err(fault))
}

impl AstGrepRule {
    fn body(&self) -> String {
        let template = self.fix.as_ref().and_then(|fix| fix.as_str().or(fix["template"].as_str()));
        let rewrite = template.map(str::trim).filter(|code| !code.is_empty());
        let parts = [
            self.note.as_ref().map(|note| note.trim().to_owned()),
            rewrite.map(|code| format!("Write instead:\n\n    {}", code.replace('\n', "\n    "))),
            self.url.clone(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }
}
