//! Recall: which sessions met this error, file or text before, and what made the command pass.

mod find;
mod fix;
mod recurring;
mod wording;

use jiff::Timestamp;
use serde::Serialize;

pub use fix::{RecalledFix, fix_after};
pub use recurring::{Recurring, recurring};
pub use wording::{day, receipt};

use super::event::{Agent, Body, Event};
use super::redact::Redactor;
use super::settings::JournalSettings;
use super::store::{Journal, seconds};
use crate::error::{Code, Error, Result};
use crate::fingerprint::{Fingerprint, fingerprints};
use crate::git::Repo;
use crate::text::clip;
use find::SessionHit;

/// What to look for. Each field that is set narrows the answer.
#[derive(Debug, Default)]
pub struct RecallQuery {
    /// An error line, or a command's whole output.
    pub error: Option<String>,
    /// A file or folder, from the repository's root.
    pub path: Option<String>,
    /// Words that are all in one event.
    pub text: Option<String>,
    /// Part of a command line.
    pub command: Option<String>,
    pub since: Option<Timestamp>,
    pub limit: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Recall {
    /// How many sessions match, whatever the limit.
    pub sessions: usize,
    pub occurrences: i64,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    /// A search by words stopped at the latest events, so the totals are at least these.
    pub partial: bool,
    /// The error that was looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<crate::fingerprint::Levels>,
    /// The latest first.
    pub matches: Vec<RecallMatch>,
    /// Matches beyond the limit.
    pub not_shown: usize,
}

/// A session's latest event that matches. Each of its command lines is a match of its own.
#[derive(Debug, Serialize)]
pub struct RecallMatch {
    pub session: String,
    pub agent: Agent,
    pub branch: Option<String>,
    /// Its number, for `sessions show --event`.
    pub seq: i64,
    /// How many of the session's events match.
    pub times: i64,
    /// The line that matched.
    pub excerpt: String,
    #[serde(flatten)]
    pub event: Event,
    /// If it is a failure and the same command passed later, what happened in between.
    pub fix: Option<RecalledFix>,
}

impl Recall {
    /// The same matches, without what was said in the conversation.
    pub fn without_conversation(mut self) -> Self {
        for found in &mut self.matches {
            if let Body::Prompt { text } | Body::Reply { text } = &mut found.event.body {
                text.clear();
                found.excerpt.clear();
            }
        }
        self
    }
}

/// Reads `2026-03-01`, an RFC 3339 time, or a span back from now: `12h`, `30d`, `2 weeks ago`.
pub fn parse_since(text: &str) -> Result<Timestamp> {
    let ago =
        || jiff::ZonedDateTime::now().checked_sub(text.parse::<jiff::Span>().ok()?.abs()).ok();
    let date = || {
        text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(jiff::tz::TimeZone::UTC).ok()
    };
    text.parse().ok().or_else(|| date().or_else(ago).map(|time| time.timestamp())).ok_or_else(
        || {
            Error::new(
                Code::Usage,
                format!("`{text}` is not a date such as 2026-03-01, or a span such as 30d"),
            )
        },
    )
}

pub fn recall(repo: &Repo, journal: &Journal, query: &RecallQuery) -> Result<Recall> {
    let _snapshot = journal.db.unchecked_transaction()?;
    let errors = query.error.as_deref().map(|output| errors_in(repo, output));
    if errors.as_ref().is_some_and(Vec::is_empty) {
        return Err(Error::new(Code::Usage, "the error to recall is empty")
            .hint("give the line that the command printed."));
    }
    let roots = if query.path.is_some() { repo.work_trees()? } else { Vec::new() };
    let found = find::find(journal, query, errors.as_deref(), &roots)?;
    let hits = &found.hits;
    let describe = |hit: &SessionHit| describe(journal, hit, found.error.as_ref(), query);
    Ok(Recall {
        sessions: find::sessions_in(hits),
        not_shown: hits.len().saturating_sub(query.limit),
        occurrences: hits.iter().map(|hit| hit.times).sum(),
        first_seen: hits.iter().map(|hit| hit.first).min().map(seconds),
        last_seen: hits.iter().map(|hit| hit.last).max().map(seconds),
        partial: found.partial,
        fingerprint: found.error.as_ref().map(Fingerprint::levels),
        matches: hits.iter().take(query.limit).map(describe).collect::<Result<_>>()?,
    })
}

/// The latest failure with this error that was then fixed, and how many sessions have met it.
pub fn earlier_fix(journal: &Journal, error: &Fingerprint) -> Result<Option<(RecallMatch, usize)>> {
    let hits = find::by_print(journal, error.anywhere(), None)?;
    Ok(latest_fixed(journal, &hits, error)?.map(|fixed| (fixed, find::sessions_in(&hits))))
}

fn latest_fixed(
    journal: &Journal,
    hits: &[SessionHit],
    error: &Fingerprint,
) -> Result<Option<RecallMatch>> {
    const SESSIONS_TRIED: usize = 20;
    for hit in hits.iter().take(SESSIONS_TRIED) {
        let found = describe(journal, hit, Some(error), &RecallQuery::default())?;
        if found.fix.as_ref().is_some_and(|fix| !fix.is_flaky()) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Stored outputs were redacted before they were fingerprinted, so a query's must be too.
fn errors_in(repo: &Repo, output: &str) -> Vec<Fingerprint> {
    fingerprints(&Redactor::new(&JournalSettings::of(repo).domains).text(output))
}

fn describe(
    journal: &Journal,
    hit: &SessionHit,
    error: Option<&Fingerprint>,
    query: &RecallQuery,
) -> Result<RecallMatch> {
    let mut shown = journal.event(hit.last_seq)?;
    let mut fix = fix_after(journal, &shown)?;
    // It may have been fixed once and then come back.
    if fix.is_none() && hit.first_seq != hit.last_seq {
        let first = journal.event(hit.first_seq)?;
        if let Some(earlier) = fix_after(journal, &first)? {
            (shown, fix) = (first, Some(earlier));
        }
    }
    let session = journal.session(hit.session)?;
    Ok(RecallMatch {
        session: session.id,
        agent: session.agent,
        branch: session.branch,
        seq: shown.seq,
        times: hit.times,
        excerpt: excerpt(&shown.event.body, error, query),
        event: shown.event,
        fix,
    })
}

fn excerpt(body: &Body, error: Option<&Fingerprint>, query: &RecallQuery) -> String {
    let with_words = |text: &str| {
        let words = find::words(query.text.as_deref()?);
        let score =
            |line: &&str| words.iter().filter(|word| line.to_lowercase().contains(*word)).count();
        text.lines().rev().max_by_key(score).filter(|line| score(line) > 0).map(str::to_owned)
    };
    let line = match body {
        Body::Prompt { text } | Body::Reply { text } => {
            with_words(text).or_else(|| text.lines().next().map(str::to_owned))
        }
        Body::Command(command) => {
            let errors = command.errors();
            let same = error
                .and_then(|error| errors.iter().find(|other| other.anywhere() == error.anywhere()));
            let quoted = || find::line_with(&command.output, &error?.line).map(str::to_owned);
            let leading = || errors.first().map(|error| error.line.clone());
            same.map(|error| error.line.clone())
                .or_else(quoted)
                .or_else(|| with_words(&command.output))
                .or_else(leading)
        }
        Body::Edit { paths } => Some(paths.join(", ")),
        Body::Usage(_) | Body::Note { .. } => None,
    };
    clip(&line.unwrap_or_default(), 200)
}
