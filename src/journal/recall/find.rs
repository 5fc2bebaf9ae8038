//! Looks a query up in the derived tables. The most selective field finds, and the others narrow.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Params, Row, params};

use super::RecallQuery;
use crate::error::Result;
use crate::fingerprint::{Fingerprint, LevelHash, without_variables};
use crate::journal::event::{Body, Event};
use crate::journal::store::{
    COMMAND_TAG, DerivedRows, FAILURE_TAG, Journal, RecordedEvent, command_id,
};

/// How many of the latest events with the right words are looked at.
const SEARCHED_FOR_TEXT: usize = 5000;
const SEARCHED_FOR_ERROR: usize = 300;

/// The matching events of one session, and for commands, of one command line.
pub(super) struct SessionHit {
    pub session: i64,
    command: i64,
    pub times: i64,
    pub first_seq: i64,
    pub last_seq: i64,
    pub first: i64,
    pub last: i64,
}

const HIT_COLUMNS: &str = "session, times, first_seq, last_seq, first, last";

impl SessionHit {
    fn from_row(row: &Row) -> rusqlite::Result<SessionHit> {
        Ok(SessionHit {
            session: row.get(0)?,
            times: row.get(1)?,
            first_seq: row.get(2)?,
            last_seq: row.get(3)?,
            first: row.get(4)?,
            last: row.get(5)?,
            command: row.get(6)?,
        })
    }

    fn of(event: &RecordedEvent) -> SessionHit {
        let time = event.event.time.as_second();
        let command = match &event.event.body {
            Body::Command(command) => command_id(&event.event, command),
            _ => 0,
        };
        SessionHit {
            session: event.session,
            command,
            times: 1,
            first_seq: event.seq,
            last_seq: event.seq,
            first: time,
            last: time,
        }
    }
}

#[derive(Default)]
pub(super) struct SessionHits {
    /// The latest first.
    pub hits: Vec<SessionHit>,
    pub partial: bool,
    pub error: Option<Fingerprint>,
}

/// `roots` are the work trees, under which an error may name a file by its whole path.
pub(super) fn find(
    journal: &Journal,
    query: &RecallQuery,
    errors: Option<&[Fingerprint]>,
    roots: &[PathBuf],
) -> Result<SessionHits> {
    let has_words = query.text.is_some() || query.command.is_some();
    let mut found = match (errors, &query.path) {
        (Some(errors), _) => by_error(journal, errors, query)?,
        (None, _) if has_words => by_words(journal, query)?,
        (None, Some(path)) => {
            return Ok(SessionHits {
                hits: by_path(journal, path, roots, query.since)?,
                ..SessionHits::default()
            });
        }
        (None, None) => search(journal, FAILURE_TAG, query.since, SEARCHED_FOR_TEXT, &|_| true)?,
    };
    if let Some(path) = &query.path {
        let touched: HashSet<i64> =
            by_path(journal, path, roots, None)?.iter().map(|hit| hit.session).collect();
        found.hits.retain(|hit| touched.contains(&hit.session));
    }
    Ok(found)
}

fn by_error(journal: &Journal, errors: &[Fingerprint], query: &RecallQuery) -> Result<SessionHits> {
    let fits = fits(query);
    for error in errors {
        let mut hits = Vec::new();
        for hit in by_print(journal, error.anywhere(), query.since)? {
            let is_narrowed = query.text.is_some() || query.command.is_some();
            if !is_narrowed || fits(&journal.event(hit.last_seq)?.event.body) {
                hits.push(hit);
            }
        }
        if !hits.is_empty() {
            return Ok(SessionHits { hits, partial: false, error: Some(error.clone()) });
        }
    }
    // Part of a line has a fingerprint of its own, so it is looked for in the failures' text.
    let Some(error) = errors.first() else { return Ok(SessionHits::default()) };
    let terms = format!("{FAILURE_TAG} {}", terms(&without_variables(&error.line)));
    let has_line = |body: &Body| match body {
        Body::Command(command) => line_with(&command.output, &error.line).is_some(),
        _ => false,
    };
    let found = search(journal, &terms, query.since, SEARCHED_FOR_ERROR, &|body| {
        has_line(body) && fits(body)
    })?;
    Ok(SessionHits { error: Some(error.clone()), ..found })
}

pub(super) fn by_print(
    journal: &Journal,
    print: LevelHash,
    since: Option<Timestamp>,
) -> Result<Vec<SessionHit>> {
    let rest = "command FROM errors WHERE print = ?1 AND last >= ?2";
    let has_it = |event: &Event| DerivedRows::of(event).errors.iter().any(|(it, _)| *it == print);
    counted_since(journal, hits(journal, rest, [print.0, earliest(since)])?, since, has_it)
        .map(merged)
}

/// A file, what is in a folder, or else any file whose path ends so.
fn by_path(
    journal: &Journal,
    path: &str,
    roots: &[PathBuf],
    since: Option<Timestamp>,
) -> Result<Vec<SessionHit>> {
    let path = path.trim_end_matches('/');
    let whole = roots.iter().filter(|_| !path.is_empty() && !path.starts_with('/'));
    let places: BTreeSet<String> =
        whole.map(|root| format!("{}/{path}", root.display())).chain([path.to_owned()]).collect();
    let mut found = Vec::new();
    for place in &places {
        // `0` follows `/`, so the range is everything in the folder.
        let (from, to) = match place.as_str() {
            "" => (String::new(), char::MAX.to_string()),
            _ => (format!("{place}/"), format!("{place}0")),
        };
        let rest = "0 FROM paths WHERE (path = ?1 OR path >= ?2 AND path < ?3) AND last >= ?4";
        found.extend(hits(journal, rest, params![place, from, to, earliest(since)])?);
    }
    let ending = found.is_empty().then(|| format!("/{path}"));
    if let Some(ending) = &ending {
        let rest = "0 FROM paths WHERE name = ?1 AND substr(path, -length(?2)) = ?2 AND last >= ?3";
        found = hits(journal, rest, params![path.rsplit('/').next(), ending, earliest(since)])?;
    }
    let is_meant = |named: &str| match &ending {
        Some(ending) => named.ends_with(ending),
        None => places.iter().any(|place| Path::new(named).starts_with(place)),
    };
    let names_it = |event: &Event| DerivedRows::of(event).paths.iter().any(|(it, _)| is_meant(it));
    let found = counted_since(journal, found, since, names_it)?;
    Ok(merged(found.into_iter().map(|hit| SessionHit { command: 0, ..hit }).collect()))
}

/// The tables count whole sessions, so those that were under way at `since` are counted again.
fn counted_since(
    journal: &Journal,
    mut hits: Vec<SessionHit>,
    since: Option<Timestamp>,
    is_hit: impl Fn(&Event) -> bool,
) -> Result<Vec<SessionHit>> {
    let under_way = hits.iter().filter(|hit| hit.first < earliest(since));
    let under_way: HashSet<i64> = under_way.map(|hit| hit.session).collect();
    hits.retain(|hit| !under_way.contains(&hit.session));
    for session in under_way {
        let events = journal.events_of(session)?;
        let recent = events.iter().filter(|it| it.event.time.as_second() >= earliest(since));
        hits.extend(recent.filter(|it| is_hit(&it.event)).map(SessionHit::of));
    }
    Ok(hits)
}

fn by_words(journal: &Journal, query: &RecallQuery) -> Result<SessionHits> {
    let command =
        query.command.as_deref().map(|command| format!("{COMMAND_TAG} {}", terms(command)));
    let terms = format!(
        "{} {}",
        terms(query.text.as_deref().unwrap_or_default()),
        command.unwrap_or_default()
    );
    if terms.trim().is_empty() {
        return Ok(SessionHits::default());
    }
    let command = query.command.as_deref().map(str::to_lowercase);
    search(journal, &terms, query.since, SEARCHED_FOR_TEXT, &|body| {
        command.as_deref().is_none_or(|part| runs(body, part))
    })
}

fn search(
    journal: &Journal,
    terms: &str,
    since: Option<Timestamp>,
    most: usize,
    keep: &dyn Fn(&Body) -> bool,
) -> Result<SessionHits> {
    let mut events = journal.db.prepare(
        "SELECT seq, session, body FROM words CROSS JOIN events ON seq = words.rowid
         WHERE words MATCH ? AND time >= ? AND seq NOT IN superseded
         ORDER BY words.rowid DESC LIMIT ?",
    )?;
    let (mut hits, mut seen) = (Vec::new(), 0);
    for event in
        events.query_map(params![terms, earliest(since), most as i64], RecordedEvent::from_row)?
    {
        let event = event?;
        seen += 1;
        hits.extend(keep(&event.event.body).then(|| SessionHit::of(&event)));
    }
    Ok(SessionHits { hits: merged(hits), partial: seen == most, error: None })
}

/// `rest` starts with the column of the command.
fn hits(journal: &Journal, rest: &str, values: impl Params) -> Result<Vec<SessionHit>> {
    let mut rows = journal.db.prepare_cached(&format!("SELECT {HIT_COLUMNS}, {rest}"))?;
    Ok(rows.query_map(values, SessionHit::from_row)?.collect::<Result<_, _>>()?)
}

/// One hit for each session and command, the latest first.
fn merged(hits: Vec<SessionHit>) -> Vec<SessionHit> {
    let mut sessions: HashMap<(i64, i64), SessionHit> = HashMap::new();
    for hit in hits {
        let Some(all) = sessions.get_mut(&(hit.session, hit.command)) else {
            sessions.insert((hit.session, hit.command), hit);
            continue;
        };
        all.times += hit.times;
        (all.first_seq, all.last_seq) =
            (all.first_seq.min(hit.first_seq), all.last_seq.max(hit.last_seq));
        (all.first, all.last) = (all.first.min(hit.first), all.last.max(hit.last));
    }
    let mut hits: Vec<SessionHit> = sessions.into_values().collect();
    hits.sort_unstable_by_key(|hit| std::cmp::Reverse((hit.last, hit.last_seq)));
    hits
}

fn earliest(since: Option<Timestamp>) -> i64 {
    since.map_or(i64::MIN, Timestamp::as_second)
}

/// Whether a failure has the query's command and words.
fn fits(query: &RecallQuery) -> impl Fn(&Body) -> bool {
    let command = query.command.as_deref().map(str::to_lowercase);
    let words = words(query.text.as_deref().unwrap_or_default());
    move |body| {
        let Body::Command(failure) = body else { return false };
        let text = format!("{} {}", failure.command, failure.output).to_lowercase();
        command.as_deref().is_none_or(|part| runs(body, part))
            && words.iter().all(|word| text.contains(word))
    }
}

fn runs(body: &Body, part: &str) -> bool {
    matches!(body, Body::Command(command) if command.command.to_lowercase().contains(part.trim()))
}

/// The words of `text`, split as the full-text index splits them. It does not stem: an error's
/// words are exact.
pub(super) fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(32)
        .map(str::to_lowercase)
        .collect()
}

/// A full-text query for all the words, each quoted so that none is an operator.
fn terms(text: &str) -> String {
    words(text).iter().map(|word| format!("\"{word}\" ")).collect()
}

/// The line of `output` that has `part` in it, whatever the numbers and folders in either.
pub(super) fn line_with<'a>(output: &'a str, part: &str) -> Option<&'a str> {
    let part = without_variables(part);
    let longest = part.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len())?;
    output
        .lines()
        .filter(|line| line.contains(longest))
        .find(|line| without_variables(line).contains(&part))
        .map(str::trim)
}

pub(super) fn sessions_in(hits: &[SessionHit]) -> usize {
    hits.iter().map(|hit| hit.session).collect::<HashSet<_>>().len()
}
