//! What a change to the ledger does, sorted by how closely a reviewer should look.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::weakening::{listed, not_in, weakenings};
use crate::cache::Catalog;
use crate::error::Result;
use crate::ledger::{Ledger, SETTINGS_FILE, name_at};
use crate::lesson::{Check, KEYS, Lesson, LessonId};

/// The settings that no gate reads.
const HARMLESS_SETTINGS: [&str; 2] = ["tags", "interests"];

#[derive(Default, Serialize)]
pub struct LedgerReview {
    /// Whatever lets through a change that used to be stopped.
    pub weakened: Vec<Remark>,
    /// The commands that CI and teammates will be asked to run.
    pub commands: Vec<NewCommand>,
    pub others: Vec<Remark>,
}

#[derive(Serialize)]
pub struct NewCommand {
    pub lesson: LessonId,
    pub check: Check,
}

/// `<subject> <title>: <what> <values>`
#[derive(Debug, Serialize)]
pub struct Remark {
    /// A lesson's id, or a file's path.
    pub subject: String,
    pub title: Option<String>,
    pub what: &'static str,
    pub values: Vec<String>,
}

impl LedgerReview {
    pub fn between(before: Option<&Ledger>, after: &Ledger) -> Result<Self> {
        let old = before.map(lessons_by_key).transpose()?.unwrap_or_default();
        let new = lessons_by_key(after)?;
        let mut review = Self::default();
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            review.lesson(old.get(key), new.get(key));
        }
        if let Some(before) = before {
            review.settings(before, after)?;
            for change in crate::ledger::diff(after.repo(), before.tree(), after.tree())? {
                review.file(change.path.to_string(), change.new.is_some());
            }
        }
        Ok(review)
    }

    pub fn is_empty(&self) -> bool {
        self.weakened.is_empty() && self.commands.is_empty() && self.others.is_empty()
    }

    fn lesson(&mut self, old: Option<&Lesson>, new: Option<&Lesson>) {
        let Some(lesson) = new.or(old).filter(|_| old != new) else { return };
        let remark = |(what, values)| Remark {
            subject: lesson.id.to_string(),
            title: Some(lesson.title.clone()),
            what,
            values,
        };
        if let Some(check) = new.and_then(live_check)
            && old.and_then(live_check) != Some(check)
        {
            self.commands.push(NewCommand { lesson: lesson.id.clone(), check: check.clone() });
        }
        match (old, new) {
            (Some(old), Some(new)) => {
                self.weakened.extend(weakenings(old, new).into_iter().map(remark));
                self.others.push(remark(("changed", changed_keys(old, new))));
            }
            (Some(_), None) => self.weakened.push(remark(("deleted", Vec::new()))),
            (None, _) => {
                let replaced = not_in(&lesson.supersedes, &[]);
                self.weakened.extend(listed("supersedes", replaced).map(remark));
                self.others.push(remark(("added", Vec::new())));
            }
        }
    }

    fn settings(&mut self, before: &Ledger, after: &Ledger) -> Result<()> {
        let (old, new) = (settings_by_key(before)?, settings_by_key(after)?);
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (what, value) = match (old.get(key), new.get(key)) {
                (old, Some(new)) if old != Some(new) => ("sets", format!("{key} = {new}")),
                (Some(old), None) => ("drops", format!("{key} = {old}")),
                _ => continue,
            };
            // Every switch turns a guard on, and an install policy starts as `off`. Of other values there is no telling.
            let is_harmless = HARMLESS_SETTINGS.contains(&key.as_str())
                || new.get(key).and_then(toml::Value::as_bool) == Some(true)
                || (key.starts_with("installs.")
                    && (!old.contains_key(key) || new.get(key) == Some(&"block".into())));
            let list = if is_harmless { &mut self.others } else { &mut self.weakened };
            let values = vec![value];
            list.push(Remark { subject: SETTINGS_FILE.into(), title: None, what, values });
        }
        Ok(())
    }

    fn file(&mut self, path: String, remains: bool) {
        if name_at(&path).is_some() || path == SETTINGS_FILE {
            return;
        }
        let decides_review = path.starts_with(".github/")
            || path == ".gitlab-ci.yml"
            || path.ends_with("CODEOWNERS");
        let list = if decides_review { &mut self.weakened } else { &mut self.others };
        let what = if remains { "changed" } else { "deleted" };
        list.push(Remark { subject: path, title: None, what, values: Vec::new() });
    }
}

fn live_check(lesson: &Lesson) -> Option<&Check> {
    lesson.check.as_ref().filter(|_| lesson.retired.is_none())
}

fn changed_keys(old: &Lesson, new: &Lesson) -> Vec<String> {
    let [before, after] = [old, new].map(|it| serde_json::to_value(it).unwrap_or_default());
    let keys = KEYS.into_iter().filter(|key| before[key] != after[key]);
    keys.chain((old.body != new.body).then_some("body")).map(String::from).collect()
}

fn lessons_by_key(ledger: &Ledger) -> Result<BTreeMap<String, Lesson>> {
    Ok(Catalog::open(ledger)?.all()?.into_iter().map(|lesson| (lesson.id.key(), lesson)).collect())
}

/// Every value in `ledger.toml`, under its dotted key. If the file does not parse, lint says so.
fn settings_by_key(ledger: &Ledger) -> Result<BTreeMap<String, toml::Value>> {
    let text = ledger.file(SETTINGS_FILE)?.unwrap_or_default();
    let mut open = Vec::from_iter(toml::from_slice::<toml::Table>(&text).unwrap_or_default());
    let mut values = BTreeMap::new();
    while let Some((key, value)) = open.pop() {
        if let toml::Value::Table(table) = value {
            open.extend(table.into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)));
        } else {
            values.insert(key, value);
        }
    }
    Ok(values)
}
