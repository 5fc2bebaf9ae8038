//! What a change to the ledger does, sorted by how closely a reviewer should look.

use std::collections::{BTreeMap, BTreeSet};

use crate::cache::Catalog;
use crate::error::Result;
use crate::ledger::{Ledger, SETTINGS_FILE, name_at};
use crate::lesson::{Check, KEYS, Lesson, Pattern, Patterns, Retired};

/// The settings that no gate reads.
const HARMLESS_SETTINGS: [&str; 2] = ["tags", "interests"];

#[derive(Default)]
pub struct Review {
    /// Whatever lets through a change that used to be stopped.
    pub weakened: Vec<Remark>,
    /// The commands that CI and teammates will be asked to run.
    pub commands: Vec<(String, Check)>,
    pub others: Vec<Remark>,
}

/// `<subject> <title>: <what> <values>`
#[derive(Debug)]
pub struct Remark {
    /// A lesson's id, or a file's path.
    pub subject: String,
    pub title: Option<String>,
    pub what: &'static str,
    pub values: Vec<String>,
}

impl Review {
    pub fn between(before: Option<&Ledger>, after: &Ledger) -> Result<Self> {
        let old = before.map(lessons_by_key).transpose()?.unwrap_or_default();
        let new = lessons_by_key(after)?;
        let mut review = Self::default();
        for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            review.lesson(old.get(key), new.get(key));
        }
        if let Some(before) = before {
            review.settings(before, after)?;
            for change in after.repo().diff_trees(before.tree(), after.tree())? {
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
            self.commands.push((lesson.id.to_string(), check.clone()));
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
            // Every switch turns a guard on. Of other values there is no telling.
            let is_harmless = HARMLESS_SETTINGS.contains(&key.as_str())
                || new.get(key).and_then(toml::Value::as_bool) == Some(true);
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
        let decides_review = path.starts_with(".github/") || path.ends_with("CODEOWNERS");
        let list = if decides_review { &mut self.weakened } else { &mut self.others };
        let what = if remains { "changed" } else { "deleted" };
        list.push(Remark { subject: path, title: None, what, values: Vec::new() });
    }
}

type Weakening = (&'static str, Vec<String>);

pub fn weakens(old: &Lesson, new: &Lesson) -> bool {
    !weakenings(old, new).is_empty()
}

/// Each way in which `new` stops less than `old` did.
pub(super) fn weakenings(old: &Lesson, new: &Lesson) -> Vec<Weakening> {
    match (&old.retired, &new.retired) {
        (None, Some(Retired::Wrong { reason })) => {
            return vec![("retired as wrong:", vec![reason.clone()])];
        }
        (None, Some(Retired::Replaced { by })) => {
            return vec![("retired in favour of", vec![by.to_string()])];
        }
        (None, Some(Retired::Obsolete)) => return vec![("retired as obsolete", Vec::new())],
        (Some(_), _) => return Vec::new(),
        (None, None) => {}
    }
    let check = old.check.as_ref().filter(|_| old.check != new.check).map(|check| {
        let what = if new.check.is_some() { "check changed from" } else { "check removed:" };
        (what, [&check.run].into_iter().chain(&check.expect).cloned().collect())
    });
    let lasts_longer = old.ttl_days.is_some_and(|old| new.ttl_days.is_none_or(|new| new > old));
    let scans = !(old.names.is_empty() && old.quotes.is_empty());
    let all = [
        check,
        listed("files narrowed by", lost(&old.files, &new.files)),
        listed("allow list widened by", lost(&new.allow, &old.allow)),
        listed("skipped on more branches:", lost(&new.skip_branches, &old.skip_branches)),
        listed("names dropped:", not_in(&old.names, &new.names)),
        listed("quotes dropped:", not_in(&old.quotes, &new.quotes)),
        listed("supersedes", not_in(&new.supersedes, &old.supersedes)),
        lasts_longer.then(|| ("proofs last longer", Vec::new())),
        (scans && old.kind != new.kind).then(|| ("type changed to", vec![new.kind.to_string()])),
    ];
    all.into_iter().flatten().collect()
}

/// The patterns through which `from` may match a path that `to` does not. The code is not here
/// to try them on, so any doubt counts.
fn lost(from: &Patterns, to: &Patterns) -> Vec<String> {
    let texts = |list: &Patterns| list.iter().map(ToString::to_string).collect::<Vec<_>>();
    let (old, new) = (texts(from), texts(to));
    let is_covered =
        |root: &str| to.covering(root.as_bytes(), false).any(|wider| wider.symbol().is_none());
    let dropped = from
        .includes()
        .filter(|pattern| !new.contains(&pattern.to_string()) && !pattern.roots().all(is_covered));

    // The last match wins, so an exclusion takes more away when it is new, or when a pattern
    // that used to follow it no longer does.
    let after = |list: &[String], text: &String| -> Option<Vec<String>> {
        Some(list[list.iter().rposition(|other| other == text)?..].to_vec())
    };
    let takes_more = |exclusion: &&Pattern| {
        let text = exclusion.to_string();
        after(&old, &text).zip(after(&new, &text)).is_none_or(|(old, new)| {
            old.iter().any(|later| !later.starts_with('!') && !new.contains(later))
        })
    };
    let excluded = to.iter().filter(|pattern| pattern.excludes()).filter(takes_more);
    dropped.chain(excluded).map(ToString::to_string).collect()
}

fn listed(what: &'static str, values: Vec<String>) -> Option<Weakening> {
    (!values.is_empty()).then_some((what, values))
}

fn not_in<T: PartialEq + ToString>(items: &[T], others: &[T]) -> Vec<String> {
    items.iter().filter(|item| !others.contains(item)).map(T::to_string).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lesson::Document;

    fn weakened(old: &str, new: &str) -> String {
        let lesson = |keys: &str| {
            let text = format!("---\ntype: rule\ntitle: T\n{keys}\n---\n");
            Document::parse("id".parse().unwrap(), text.as_bytes()).unwrap().into_lesson()
        };
        let all = weakenings(&lesson(old), &lesson(new)).into_iter();
        all.map(|(what, values)| format!("{what} {}", values.join(" "))).collect()
    }

    #[test]
    fn each_way_to_weaken_a_guard_is_named() {
        for (old, new, named) in [
            ("files: [a, b]", "files: [a]", "files narrowed by b"),
            ("files: [app]", "files: [app/a.py]", "files narrowed by app"),
            ("files: [a.py]", "files: ['a.py#f']", "files narrowed by a.py"),
            ("files: [app]", "files: [app, '!app/b']", "files narrowed by !app/b"),
            ("files: ['!*.md', app]", "files: [app, '!*.md']", "files narrowed by !*.md"),
            ("allow: [docs/a]", "allow: [docs]", "allow list widened by docs"),
            ("allow: [docs, '!docs/a']", "allow: [docs]", "allow list widened by !docs/a"),
            ("", "skip_branches: [main]", "skipped on more branches: main"),
            ("names: [a, b]", "names: [b]", "names dropped: a"),
            ("check: {run: t, expect: ok}", "check: {run: t}", "check changed from t ok"),
            ("check: {run: t}", "", "check removed: t"),
            ("ttl_days: 7", "", "proofs last longer "),
            ("", "retired: {by: other}", "retired in favour of other"),
        ] {
            assert_eq!(weakened(old, new), named, "{old} to {new}");
        }
    }

    #[test]
    fn a_guard_that_grows_is_not_called_weaker() {
        for (old, new) in [
            ("files: [app/a.py, 'app/b/*.py']", "files: [app]"),
            ("files: ['a.py#f']", "files: [a.py]"),
            ("files: [app, '!app/b']", "files: [app, '!app/b', lib]"),
            ("allow: [docs]", "allow: [docs/a]"),
            ("ttl_days: 7", "ttl_days: 3\ncheck: {run: t}\nfix: Other words"),
        ] {
            assert_eq!(weakened(old, new), "", "{old} to {new}");
        }
    }
}
