//! The ways in which a change to a lesson lets through what used to be stopped.

use crate::lesson::{Forbid, Lesson, Pattern, Patterns, Retired, Severity, Together};
use crate::text::clip;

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
    all.into_iter().chain(of_guards(old, new)).flatten().collect()
}

/// Whether one pattern matches all that another did cannot be told, so any change to one counts.
fn of_guards(old: &Lesson, new: &Lesson) -> [Option<Weakening>; 7] {
    let hunks = old.bug.iter().filter(|hunk| !new.bug.contains(hunk));
    let (mut changed, mut narrowed) = (Vec::new(), Vec::new());
    for forbid in old.forbid.iter() {
        let successors = new.forbid.iter().filter(|other| other.matches_as(forbid));
        match successors.map(|other| lost(&forbid.reach(), &other.reach())).min_by_key(Vec::len) {
            Some(lost) => narrowed.extend(lost),
            None => changed.push(summary(forbid)),
        }
    }
    let is_kept = |pair: &Together| {
        new.together.iter().any(|other| {
            lost(&pair.when, &other.when).is_empty()
                && pair.then.iter().all(|then| other.then.iter().any(|kept| kept == then))
        })
    };
    let pairs = old.together.iter().filter(|pair| !is_kept(pair));
    let only_warns = (*old.severity, *new.severity) == (Severity::Block, Severity::Warn);
    [
        listed("bug dropped or changed in", hunks.map(|hunk| hunk.path.clone()).collect()),
        listed("pattern dropped or changed:", changed),
        listed("forbidden in fewer files:", narrowed),
        listed("together loosened for", pairs.map(|pair| pair.when.to_string()).collect()),
        (*old.acknowledge && !*new.acknowledge).then(|| ("needs no acknowledgement", Vec::new())),
        listed("commands dropped:", not_in(&old.commands, &new.commands)),
        (only_warns && old.has_guards()).then(|| ("only warns", Vec::new())),
    ]
}

fn summary(forbid: &Forbid) -> String {
    let by_syntax = forbid.pattern.as_ref().or(forbid.rule.as_ref());
    let by_syntax = by_syntax.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
    clip(&by_syntax.or(forbid.regex.clone()).unwrap_or_default(), 80)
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

pub(super) fn listed(what: &'static str, values: Vec<String>) -> Option<Weakening> {
    (!values.is_empty()).then_some((what, values))
}

pub(super) fn not_in<T: PartialEq + ToString>(items: &[T], others: &[T]) -> Vec<String> {
    items.iter().filter(|item| !others.contains(item)).map(T::to_string).collect()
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
            ("bug: {path: a, was: b, now: c}", "bug: JIRA-1", "bug dropped or changed in a"),
            ("forbid: {regex: a}", "forbid: {regex: b}", "pattern dropped or changed: a"),
            (
                "forbid: {regex: a}",
                "forbid: {regex: a, language: c}",
                "pattern dropped or changed: a",
            ),
            ("forbid: {regex: a}", "forbid: {regex: a, in: b}", "forbidden in fewer files: **"),
            ("forbid: {regex: a}", "forbid: {regex: a, in: '!b'}", "forbidden in fewer files: !b"),
            (
                "together: {when: a, then: [b, c]}",
                "together: {when: a, then: b}",
                "together loosened for a",
            ),
            ("acknowledge: true", "", "needs no acknowledgement "),
            ("commands: [a, b]", "commands: [a]", "commands dropped: b"),
            ("names: [a]", "names: [a]\nseverity: warn", "only warns "),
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
            ("forbid: {regex: a, in: b, bad: a}", "forbid: [{regex: c}, {regex: a}]"),
            ("together: {when: a/b, then: c}", "together: {when: a, then: [c, d]}"),
            ("severity: warn", "acknowledge: true\ncommands: [a]"),
            ("ttl_days: 7", "ttl_days: 3\ncheck: {run: t}\nfix: Other words"),
        ] {
            assert_eq!(weakened(old, new), "", "{old} to {new}");
        }
    }
}
