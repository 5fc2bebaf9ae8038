//! Faults in the ledger itself. The code is not looked at, so this works on the ledger's branch.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::finding::{Finding, FindingKind};
use crate::guard;
use crate::ledger::{Ledger, SETTINGS_FILE, is_old_hazard};
use crate::lesson::{Document, Forbid, Kind, Lesson, LessonId, NearKey, ParseError, UnreadGuard};
use crate::secrets::{Hazard, NOT_A_SECRET};
use crate::text::nearest;

/// Every fault in the ledger, by path.
pub fn lint(ledger: &Ledger) -> Result<Vec<Finding>> {
    let linter = Linter::new(ledger)?;
    let mut findings: Vec<Finding> = ledger
        .settings_problem()
        .map(|problem| invalid(problem.clone(), SETTINGS_FILE))
        .into_iter()
        .collect();
    let settings = ledger.file(SETTINGS_FILE)?.unwrap_or_default();
    findings.extend(hazards(ledger, SETTINGS_FILE, &settings)?);
    for file in ledger.files()? {
        let id = file.id().ok();
        if let Some(first) =
            id.as_ref().map(|id| linter.paths[id]).filter(|first| *first != file.path)
        {
            let finding =
                Finding::new(FindingKind::DuplicateId, format!("{first} has the same id"))
                    .at(&file.path, None);
            findings.push(Finding {
                lesson: id.clone(),
                ..finding.hint("rename one of the two files.")
            });
        }
        if let Some(text) = ledger.text_of(file)? {
            let found = hazards(ledger, &file.path, &text)?.into_iter();
            findings.extend(found.map(|finding| Finding { lesson: id.clone(), ..finding }));
        }
        match ledger.parse(file, file.blob)? {
            Err(problem) => findings.push(Finding { lesson: id, ..invalid(problem, &file.path) }),
            Ok(document) => {
                findings.extend(broken_guards(&document, &file.path));
                findings.extend(linter.lesson(&document, &file.path));
            }
        }
    }
    Ok(findings)
}

/// The secrets and invisible characters in a file.
fn hazards(ledger: &Ledger, path: &str, text: &[u8]) -> Result<Vec<Finding>> {
    let finding = |hazard: Hazard| {
        let (kind, hint) = if hazard.is_secret() {
            (FindingKind::Secret, format!("take it out, or write `{NOT_A_SECRET}` on its line."))
        } else {
            (FindingKind::Invisible, "take it out.".to_owned())
        };
        let finding = Finding::new(kind, format!("this has {hazard}")).at(path, Some(hazard.line));
        Ok(if is_old_hazard(ledger.repo(), path, &hazard)? {
            finding.hint(format!("it is published, so change the real one; then {hint}")).warning()
        } else {
            finding.hint(hint)
        })
    };
    crate::lesson::hazards(&String::from_utf8_lossy(text))?.into_iter().map(finding).collect()
}

fn invalid(problem: ParseError, path: &str) -> Finding {
    Finding {
        hint: problem.hint,
        ..Finding::new(FindingKind::Invalid, problem.message).at(path, Some(problem.line))
    }
}

pub(super) struct Linter<'l> {
    ledger: &'l Ledger,
    /// The first file of each id.
    paths: HashMap<LessonId, &'l str>,
}

impl<'l> Linter<'l> {
    pub fn new(ledger: &'l Ledger) -> Result<Self> {
        let paths = ledger
            .files()?
            .iter()
            .rev()
            .filter_map(|file| Some((file.id().ok()?, file.path.as_str())))
            .collect();
        Ok(Self { ledger, paths })
    }

    /// The faults of one lesson that parses.
    pub fn lesson(&self, document: &Document, path: &str) -> Vec<Finding> {
        let faults = [
            self.unknown_links(document),
            self.unknown_tags(document),
            misspelt_keys(document),
            missing_keys(document),
            idle_guards(document.lesson()),
        ];
        let locate = |(key, finding): (String, Finding)| {
            finding.of(document.lesson()).at(path, document.line_of(&key))
        };
        faults.into_iter().flatten().map(locate).collect()
    }

    fn unknown_links(&self, document: &Document) -> Vec<(String, Finding)> {
        // A pack's lesson may name one that its own team did not share.
        let links = document.lesson().links().filter(|(_, id)| {
            document.lesson().id.pack().is_none() && !self.paths.contains_key(id)
        });
        let fault = |(key, id): (&str, &LessonId)| {
            let mut finding = Finding::new(
                FindingKind::UnknownLink,
                format!("`{key}` names {id}, which is not a lesson"),
            );
            finding.hint = nearest(id.as_str(), self.paths.keys().map(LessonId::as_str))
                .first()
                .map(|near| format!("did you mean {near}?"));
            (key.trim_end_matches(".by").to_owned(), finding)
        };
        links.map(fault).collect()
    }

    fn unknown_tags(&self, document: &Document) -> Vec<(String, Finding)> {
        let Some(allowed) =
            self.ledger.settings().tags.as_ref().filter(|_| document.lesson().id.pack().is_none())
        else {
            return Vec::new();
        };
        let is_allowed =
            |tag: &&String| allowed.iter().any(|known| known.to_lowercase() == tag.to_lowercase());
        let fault = |tag: &String| {
            let hint = match nearest(tag, allowed.iter().map(String::as_str)).first() {
                Some(near) => format!("did you mean {near}?"),
                None => format!("use one of those, or add it to `tags` in {SETTINGS_FILE}."),
            };
            (
                "tags".to_owned(),
                Finding::new(
                    FindingKind::UnknownTag,
                    format!("the tag {tag} is not one that {SETTINGS_FILE} allows"),
                )
                .hint(hint),
            )
        };
        document.lesson().tags.iter().filter(|tag| !is_allowed(tag)).map(fault).collect()
    }
}

/// Unknown keys are welcome, but one that is nearly ours was probably meant to do something.
fn misspelt_keys(document: &Document) -> Vec<(String, Finding)> {
    let (lesson, mut near) = (document.lesson(), document.near_keys());
    // These have lost their indent.
    let strays = ["run", "expect"].into_iter().filter(|key| document.keys().contains_key(*key));
    near.extend(strays.map(|key| NearKey { key: key.into(), meant: "check", is_slip: false }));
    let fault = |near: NearKey| {
        let ParseError { message, hint, .. } = near.fault_in(document);
        let blocking = near.is_slip || (near.meant == "check" && lesson.check.is_none());
        (near.key, Finding { blocking, hint, ..Finding::new(FindingKind::UnknownKey, message) })
    };
    near.into_iter().map(fault).collect()
}

/// What stands under a guard's key and does nothing.
fn idle_guards(lesson: &Lesson) -> Vec<(String, Finding)> {
    let idle = |key: &str, message: String, hint: String| {
        (key.to_owned(), Finding::new(FindingKind::UnknownKey, message).hint(hint).warning())
    };
    let foreign = lesson.unread_guards().filter_map(|(key, why)| match why {
        UnreadGuard::Foreign { expected } => {
            let hint = format!("to have one, `{key}` takes {expected}.");
            Some(idle(key, format!("this `{key}` has no effect"), hint))
        }
        UnreadGuard::Broken(_) => None,
    });
    let unknown = lesson.forbid.iter().flat_map(|forbid| forbid.others.keys()).map(|key| {
        let hint = format!("an item takes {}.", Forbid::KEYS.join(", "));
        idle("forbid", format!("the key `{key}` has no effect in `forbid`"), hint)
    });
    let has_nothing_to_watch = *lesson.acknowledge && lesson.files.is_empty();
    let unwatched = has_nothing_to_watch.then(|| {
        let hint = format!("add them with `git lessons update {} --files …`.", lesson.id);
        idle("acknowledge", "`acknowledge` has no effect without `files`".into(), hint)
    });
    foreign.chain(unknown).chain(unwatched).collect()
}

/// The guards that a gate would refuse to judge by.
fn broken_guards(document: &Document, path: &str) -> Vec<Finding> {
    let lesson = document.lesson();
    let finding = |(key, fault): (&str, Error)| {
        let finding = Finding::new(FindingKind::Invalid, fault.message);
        Finding { hint: fault.hint, ..finding.of(lesson).at(path, document.line_of(key)) }
    };
    let faults = if lesson.retired.is_none() { guard::faults(lesson) } else { Vec::new() };
    faults.into_iter().map(finding).collect()
}

fn missing_keys(document: &Document) -> Vec<(String, Finding)> {
    let lesson = document.lesson();
    let is_for_ever =
        lesson.check.is_some() && lesson.files.is_empty() && lesson.ttl_days.is_none();
    let (flag, fault) = match lesson.kind {
        _ if lesson.retired.is_some() => return Vec::new(),
        Kind::Tombstone if lesson.names.is_empty() => {
            ("--name", "a tombstone without `names` is briefed, but stops nothing")
        }
        Kind::Retraction if lesson.quotes.is_empty() => {
            ("--quote", "a retraction without `quotes` is briefed, but stops nothing")
        }
        _ if is_for_ever => ("--files", "without `files` or `ttl_days`, a proof never goes stale"),
        _ => return Vec::new(),
    };
    let hint = format!("add them with `git lessons update {} {flag} …`.", lesson.id);
    vec![("type".to_owned(), Finding::new(FindingKind::Incomplete, fault).hint(hint).warning())]
}
