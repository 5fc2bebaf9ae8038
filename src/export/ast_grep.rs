//! The lessons' patterns as an ast-grep project.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Exported, require_unused};
use crate::disk::write_file;
use crate::error::Result;
use crate::guard::ast_grep_keys;
use crate::lesson::{Forbid, Lesson, Pattern, Severity, to_yaml};
use crate::warning::Warning;

const CONFIG: &str = "ruleDirs: [rules]\ntestConfigs:\n  - testDir: rule-tests\n";

#[derive(Serialize)]
pub struct AstGrepRules {
    /// The lessons that they came from.
    count: usize,
    rules: Vec<Map<String, Value>>,
    tests: Vec<Map<String, Value>>,
}

impl AstGrepRules {
    /// A rule for each pattern, and a warning if there are regexes, which ast-grep cannot take.
    pub fn of(lessons: &[Lesson]) -> Result<(Self, Option<Warning>)> {
        let mut all = Self { count: 0, rules: Vec::new(), tests: Vec::new() };
        let mut left_out = Vec::new();
        for lesson in lessons.iter().filter(|lesson| lesson.retired.is_none()) {
            crate::author::require_sound_guards(lesson)?;
            let (regexes, patterns): (Vec<_>, Vec<_>) =
                lesson.forbid.iter().partition(|forbid| forbid.regex.is_some());
            left_out.extend((!regexes.is_empty()).then(|| lesson.id.clone()));
            all.count += usize::from(!patterns.is_empty());
            for (number, forbid) in (1..).zip(patterns) {
                // No lesson's id has a `+`, so no two rules get the same.
                let name = lesson.id.as_str().replace('/', "+");
                let id = if number == 1 { name } else { format!("{name}+{number}") };
                all.rules.push(rule(&id, lesson, forbid)?);
                if !(forbid.good.is_empty() && forbid.bad.is_empty()) {
                    let cases = [
                        ("id", json!(id)),
                        ("valid", json!(forbid.good)),
                        ("invalid", json!(forbid.bad)),
                    ];
                    all.tests.push(filled(cases));
                }
            }
        }
        Ok((all, (!left_out.is_empty()).then_some(Warning::RegexesLeftOut(left_out))))
    }

    /// Every rule, as one file of many documents.
    pub fn yaml(&self) -> String {
        self.rules.iter().map(to_yaml).collect::<Vec<_>>().join("---\n")
    }

    /// Writes one file if `path` names a YAML file, and otherwise a project in a new folder.
    pub fn write(&self, path: &Path) -> Result<Exported> {
        if path.extension().is_some_and(|it| it == "yml" || it == "yaml") {
            write_file(path, &self.yaml())?;
        } else {
            require_unused(path)?;
            write_file(&path.join("sgconfig.yml"), CONFIG)?;
            for (folder, documents) in [("rules", &self.rules), ("rule-tests", &self.tests)] {
                // ast-grep wants each folder, and git keeps none that is empty.
                write_file(&path.join(folder).join(".gitkeep"), "")?;
                for keys in documents {
                    let name = format!("{}.yml", keys["id"].as_str().unwrap_or_default());
                    write_file(&path.join(folder).join(name), &to_yaml(keys))?;
                }
            }
        }
        Ok(Exported {
            count: self.count,
            written: vec![path.display().to_string()],
            removed: Vec::new(),
        })
    }
}

fn rule(id: &str, lesson: &Lesson, forbid: &Forbid) -> Result<Map<String, Value>> {
    let (language, matching) = ast_grep_keys(forbid)?;
    let severity = match *lesson.severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
    };
    let note: Vec<&str> = lesson.fix.iter().chain([&lesson.body]).map(String::as_str).collect();
    let mut keys = filled([
        ("id", json!(id)),
        ("language", json!(language.to_string())),
        ("severity", json!(severity)),
        ("message", json!(lesson.title)),
        ("note", json!(note.join("\n\n").trim())),
    ]);
    keys.extend(matching);
    let ignored = forbid.within.iter().filter(|it| it.excludes()).chain(lesson.allow.includes());
    let is_renamed = id != lesson.id.as_str();
    keys.extend(filled([
        ("files", forbid.within.includes().flat_map(globs).collect()),
        ("ignores", ignored.flat_map(globs).collect()),
        ("metadata", json!(is_renamed.then(|| json!({ "lesson": lesson.id })))),
    ]));
    Ok(keys)
}

/// Our patterns also take in what is below a folder that they match.
fn globs(pattern: &Pattern) -> Vec<String> {
    let each = pattern.globs().flat_map(|glob| {
        let glob = glob.replace('[', r"\[");
        let below = (!glob.ends_with('*')).then(|| format!("{glob}/**"));
        [Some(glob), below]
    });
    each.flatten().collect()
}

/// The keys that have a value.
fn filled<const N: usize>(keys: [(&str, Value); N]) -> Map<String, Value> {
    let has_value =
        |(_, value): &(_, Value)| !value.is_null() && *value != json!([]) && value != "";
    keys.into_iter().filter(has_value).map(|(key, value)| (key.to_owned(), value)).collect()
}
