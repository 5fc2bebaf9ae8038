//! Recall's answers in words: lines for agents and people, and Markdown for a bug report.

use std::fmt::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::{Captures, Regex};

use super::{Recall, RecallMatch, RecalledFix, Recurring};
use crate::git::Repo;
use crate::journal::event::Body;
use crate::journal::redact::Redactor;
use crate::journal::settings::JournalSettings;
use crate::text::{clip, count, one_line, shell_word, some_of};

/// The day in UTC, so that an answer reads the same on every machine.
pub fn day(time: Timestamp) -> jiff::civil::Date {
    time.to_zoned_datetime(TimeZone::UTC).date()
}

fn some(items: &[String], most: usize, quote: &str) -> String {
    let clipped: Vec<String> =
        items.iter().map(|item| format!("{quote}{}{quote}", clip(item, 100))).collect();
    some_of(&clipped, most)
}

impl RecalledFix {
    pub fn sentence(&self) -> String {
        let (edited, ran) = (some(&self.edited, 5, ""), some(&self.ran, 3, "`"));
        match (self.edited.is_empty(), self.ran.is_empty()) {
            (true, true) => "passed on a later run, with no edit in between".to_owned(),
            (false, true) => format!("passed after editing {edited}"),
            (true, false) => format!("passed after running {ran}"),
            (false, false) => format!("passed after editing {edited} and running {ran}"),
        }
    }
}

impl RecallMatch {
    /// The command line, if the event is a command.
    pub fn command(&self) -> Option<String> {
        match &self.event.body {
            Body::Command(command) => Some(clip(&command.command, 120)),
            _ => None,
        }
    }

    /// The command that shows the events around this one.
    pub fn evidence(&self) -> String {
        format!(
            "git lessons sessions show {} --event {}",
            shell_word(&one_line(&self.session)),
            self.seq
        )
    }

    /// `cargo test passed after editing src/lib.rs`, if it did.
    pub fn how_fixed(&self) -> Option<String> {
        Some(format!("`{}` {}", self.command()?, self.fix.as_ref()?.sentence()))
    }
}

impl Recall {
    pub fn headline(&self) -> String {
        let (Some(first), Some(last)) = (self.first_seen.map(day), self.last_seen.map(day)) else {
            return "Nothing in the journal matches.".to_owned();
        };
        let when =
            if first == last { format!("on {last}") } else { format!("from {first} to {last}") };
        let at_least = if self.partial { "at least " } else { "" };
        let times = count(usize::try_from(self.occurrences).unwrap_or_default(), "time");
        format!("Seen {at_least}{times} in {}, {when}.", count(self.sessions, "session"))
    }
}

impl Recurring {
    pub fn sentence(&self) -> String {
        let fixed =
            self.example.how_fixed().map(|how| format!(" Once, {how}.")).unwrap_or_default();
        format!(
            "{} ({}, last on {}).{fixed}",
            self.example.excerpt,
            count(self.sessions, "session"),
            day(self.last_seen)
        )
    }
}

/// The answer as Markdown, without prompts, replies or the user's own folders.
pub fn receipt(repo: &Repo, recall: &Recall) -> String {
    let mut receipt = format!("## From the journal\n\n{}\n", recall.headline());
    for found in &recall.matches {
        // Writing to a string cannot fail.
        let _ = write!(receipt, "\n### {}, {}\n\n", day(found.event.time), found.agent);
        match &found.event.body {
            Body::Command(command) => {
                let exit = command.exit.map(|exit| format!(" (exit {exit})")).unwrap_or_default();
                receipt += &fenced(&format!("$ {}\n{}", command.command, command.output));
                let _ = writeln!(receipt, "\nOutcome: {}{exit}.", command.outcome);
            }
            Body::Edit { paths } => receipt += &format!("Edited:\n\n{}", fenced(&paths.join("\n"))),
            Body::Prompt { .. } | Body::Reply { .. } | Body::Usage(_) | Body::Note { .. } => {
                receipt += "In the conversation, which is left out.\n"
            }
        }
        match &found.fix {
            Some(fix) if fix.is_flaky() => {
                receipt += "\nIt passed on a later run, with no edit in between.\n"
            }
            Some(fix) => {
                let steps = fix
                    .edited
                    .iter()
                    .map(|path| format!("edit {path}"))
                    .chain(fix.ran.iter().map(|command| format!("$ {command}")));
                receipt += &format!(
                    "\nIt passed after:\n\n{}",
                    fenced(&steps.collect::<Vec<_>>().join("\n"))
                );
            }
            None => {}
        }
    }
    if let Ok(root) = repo.root() {
        receipt = with_folder_as(&receipt, &regex::escape(&root.to_string_lossy()), ".");
    }
    // Redacted again, for domains that were chosen after the import.
    Redactor::new(&JournalSettings::of(repo).domains).text(&without_homes(&receipt))
}

/// A code block that nothing in `text` can close.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", text.trim_end())
}

/// Writes anyone's home folder as `~`, also where an agent has named a folder after it.
fn without_homes(text: &str) -> String {
    let mut homes = r"(?:/Users/|/home/|C:\\Users\\)[\w.-]+|/root".to_owned();
    if let Some(own) = std::env::home_dir().filter(|home| home.parent().is_some()) {
        homes = format!("{}|{homes}", regex::escape(&own.to_string_lossy()));
    }
    with_folder_as(&with_folder_as(text, &homes, "~"), r"-(?:home|Users)-\w+(?:-[\w-]+)?", "~")
}

/// Puts `name` in place of what `pattern` matches, unless that is part of a longer path or name.
fn with_folder_as(text: &str, pattern: &str, name: &str) -> String {
    let Ok(folders) = Regex::new(pattern) else { return text.to_owned() };
    let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let replace = |found: &Captures<'_>| {
        let found = found.get_match();
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        // A compiler's `-I/home/ann` is a flag and a folder.
        let is_flag = before.trim_end_matches(char::is_uppercase).ends_with(" -");
        let is_part = (before.ends_with(is_in_name) && !is_flag) || after.starts_with(is_in_name);
        if is_part { found.as_str() } else { name }.to_owned()
    };
    folders.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn home_folders_go_and_folders_that_are_only_named_alike_stay() {
        let homes = "/home/ann/a /root/.npm -I/Users/b.c/d .claude/-home-ann-shop/e";
        assert_eq!(without_homes(homes), "~/a ~/.npm -I~/d .claude/~/e");
        let others = "src/pages/home/index.tsx /api/Users/42 /rooted/a my-home-page";
        assert_eq!(without_homes(others), others);
    }
}
