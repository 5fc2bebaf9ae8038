//! Takes secrets, email addresses and chosen domains out of an event, and only then cuts it short.

mod excerpt;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde_json::Value;

use super::event::{Body, CommandOutcome, Event, Session, ShellCommand};
use super::settings::JournalSettings;
use crate::fingerprint::{digest, plain};
use crate::git::Repo;
use crate::secrets;
pub use excerpt::searchable;
use excerpt::{CUT, Keep, excerpt};

const SECRET: &str = "[secret]";
const EMAIL: &str = "[email]";
const DOMAIN: &str = "[domain]";
/// Endings of files that are often named with an `@`, as `logo@dark.png` is.
const NOT_DOMAINS: [&str; 12] =
    ["png", "jpg", "jpeg", "gif", "svg", "webp", "svelte", "js", "ts", "json", "patch", "service"];

/// A stretch of text, and what stands in its place.
type ByteRange = (Range<usize>, &'static str);

pub struct Redactor {
    domains: Vec<String>,
}

/// `text` as this clone's journal would hold it.
pub fn redact(repo: &Repo, text: &str) -> String {
    Redactor::new(&JournalSettings::of(repo).domains).text(text)
}

/// Whether text from the journal has had nothing redacted or cut.
pub fn is_whole(text: &str) -> bool {
    [SECRET, EMAIL, DOMAIN, CUT.trim()].iter().all(|mark| !text.contains(mark))
}

impl ShellCommand {
    /// The command as this clone's journal would hold it.
    pub fn redacted(&self, repo: &Repo) -> ShellCommand {
        let mut command = self.clone();
        Redactor::new(&JournalSettings::of(repo).domains).command(&mut command);
        command
    }
}

impl Redactor {
    pub fn new(domains: &[String]) -> Redactor {
        let domains = domains
            .iter()
            .map(|domain| domain.trim().trim_start_matches(['*', '.', '@']).to_ascii_lowercase());
        Redactor { domains: domains.filter(|domain| !domain.is_empty()).collect() }
    }

    /// `text` with nothing private and no colour codes in it.
    pub fn text(&self, text: &str) -> String {
        // Colour codes go first, as one may sit inside a secret.
        let text = plain(text);
        let mut spans = self.known(&text);
        spans.extend(secrets::random_strings(&text).into_iter().map(|range| (range, SECRET)));
        replace(&text, spans)
    }

    /// An id is random by design, so only known patterns apply. Two ids never become one.
    fn id(&self, id: &str) -> String {
        let visible = plain(id);
        let clean = replace(&visible, self.known(&visible));
        if clean == id { clean } else { format!("{clean}-{:08x}", digest(&[id]) as u32) }
    }

    pub fn session(&self, session: &Session) -> Session {
        let text = |field: &Option<String>| field.as_deref().map(|field| self.text(field));
        Session {
            id: self.id(&session.id),
            agent: session.agent,
            cwd: text(&session.cwd),
            branch: text(&session.branch),
            source: text(&session.source),
        }
    }

    pub fn event(&self, event: &mut Event) {
        let shorten = |text: &mut String, keep: Keep| *text = excerpt(self.text(text), keep);
        event.model.iter_mut().for_each(|model| shorten(model, Keep::NAME));
        event.subagent = event.subagent.as_deref().map(|name| self.id(name));
        match &mut event.body {
            Body::Prompt { text } => shorten(text, Keep::PROMPT),
            Body::Reply { text } => shorten(text, Keep::REPLY),
            Body::Command(command) => self.command(command),
            Body::Edit { paths } => paths.iter_mut().for_each(|path| shorten(path, Keep::NAME)),
            Body::Usage(_) => {}
            Body::Note { topic: _, data } => self.value(data),
        }
    }

    fn command(&self, command: &mut ShellCommand) {
        let keep =
            if command.outcome == CommandOutcome::Failed { Keep::FAILURE } else { Keep::OUTPUT };
        command.command = excerpt(self.text(&command.command), Keep::COMMAND);
        command.output = excerpt(self.text(&searchable(&command.output)), keep);
    }

    fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = excerpt(self.text(text), Keep::NOTE),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.value(field)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn known(&self, text: &str) -> Vec<ByteRange> {
        let mut spans = secrets::suspects(text).into_iter().map(|range| (range, SECRET)).collect();
        emails(text, &mut spans);
        self.hosts(text, &mut spans);
        spans
    }

    /// Each chosen domain, with its subdomains.
    fn hosts(&self, text: &str, spans: &mut Vec<ByteRange>) {
        if self.domains.is_empty() {
            return;
        }
        let lower = text.to_ascii_lowercase();
        for (at, domain) in
            self.domains.iter().flat_map(|domain| lower.match_indices(domain.as_str()))
        {
            spans.push((lower[..at].trim_end_matches(is_in_host).len()..at + domain.len(), DOMAIN));
        }
    }
}

fn is_in_host(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '.' || c == '-'
}

fn emails(text: &str, spans: &mut Vec<ByteRange>) {
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let start =
            text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || "._%+-".contains(c)).len();
        let host = text[at + 1..]
            .split(|c: char| !is_in_host(c) && !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let host = host.trim_end_matches(['.', '-']);
        let has_top_level = host
            .split('.')
            .skip(1)
            .any(|label| label.len() > 1 && label.starts_with(char::is_alphabetic));
        let is_file = host.rsplit('.').next().is_some_and(|end| NOT_DOMAINS.contains(&end));
        // These are a package's version, an image's scale and a remote's address.
        let is_other = host.split('.').next().is_some_and(|label| {
            label.trim_end_matches('x').parse::<u8>().is_ok() && label.len() < 3
        }) || &text[start..at] == "git";
        if start < at && has_top_level && !is_file && !is_other {
            spans.push((start..at + 1 + host.len(), EMAIL));
        }
    }
}

fn replace(text: &str, mut spans: Vec<ByteRange>) -> String {
    spans.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for (range, stand_in) in spans {
        if range.start >= copied {
            clean.push_str(&text[copied..range.start]);
            clean.push_str(stand_in);
        }
        copied = copied.max(range.end);
    }
    clean + &text[copied..]
}
