//! A candidate's words: the plain ones that need no model, and the test that better ones pass.

use serde::{Deserialize, Serialize};

use super::known_error::KnownError;
use crate::error::{Code, Error, Result};
use crate::journal::{self, ToolAttempt};
use crate::lesson::{Check, hazards};
use crate::text::{clip, inert, one_line, some_of};

pub const LONGEST_TITLE: usize = 120;
pub const LONGEST_TEXT: usize = 600;
const LONGEST_QUOTE: usize = 160;

/// All that a model may write. What a candidate matches, runs and has earned is not its to say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    pub title: String,
    #[serde(default)]
    pub symptom: String,
    pub fix: String,
}

impl Wording {
    pub(super) fn plain(
        error: &KnownError,
        (command, is_tool): (&str, bool),
        paths: &[String],
        diff: Option<&str>,
    ) -> Self {
        let is_edit = paths.iter().any(|path| command == ToolAttempt::editing(path));
        let command = clip(command, 100);
        let place = error.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
        let (title, symptom) = match &error.signature {
            Some(signature) => (
                format!("{}{place}", clip(signature, 80)),
                format!("`{command}` fails{place} with: {signature}"),
            ),
            None => (format!("`{command}` fails"), format!("`{command}` fails and names no error")),
        };
        let change = diff.and_then(first_change).map(|it| format!(": {it}")).unwrap_or_default();
        let fix = match (is_tool, diff) {
            (true, Some(_)) => format!("it worked with other arguments{change}"),
            (true, None) if is_edit => "it worked when it was tried again".to_owned(),
            _ => format!("it passed after editing {}{change}", some_of(paths, 5)),
        };
        Self { title, symptom, fix }
    }

    /// The wording with each part on one line, or why it will not do.
    pub fn validated(&self) -> Result<Self> {
        Ok(Self {
            title: validated("title", &self.title, 1, LONGEST_TITLE)?,
            symptom: validated("symptom", &self.symptom, 0, LONGEST_TEXT)?,
            fix: validated("fix", &self.fix, 1, LONGEST_TEXT)?,
        })
    }
}

/// A diff's first change, in words.
fn first_change(diff: &str) -> Option<String> {
    let is_change = |line: &&str| line.starts_with(['-', '+']);
    let lines = diff.lines().filter(|line| !line.starts_with('\\'));
    let lines =
        lines.skip_while(|line| !line.starts_with("@@")).skip_while(|line| !is_change(line));
    let first: Vec<&str> =
        lines.clone().take_while(|it| is_change(it) && !it.starts_with("--- a/")).collect();
    let side = |sign| {
        let lines: Vec<&str> = first.iter().filter_map(|line| line.strip_prefix(sign)).collect();
        clip(&lines.join(" "), LONGEST_QUOTE)
    };
    let change = match (side('-').as_str(), side('+').as_str()) {
        (was, now) if was == now => return None,
        ("", now) => format!("`{now}` was added"),
        (was, "") => format!("`{was}` was removed"),
        (was, now) => format!("`{was}` became `{now}`"),
    };
    let has_more = lines.skip(first.len()).any(|line| is_change(&line));
    Some(if has_more { change + ", among other changes" } else { change })
}

/// `text` on one line, or why it will not do as this `part` of a lesson.
pub fn validated(part: &str, text: &str, shortest: usize, longest: usize) -> Result<String> {
    let text = one_line(text);
    let length = text.chars().count();
    let problem = if length < shortest {
        "is empty".to_owned()
    } else if length > longest {
        format!("is longer than {longest} characters")
    } else if inert(&text) != text {
        "has control characters".to_owned()
    } else if let Some(hazard) = hazards(&text)?.first() {
        format!("has {hazard}")
    } else {
        return Ok(text);
    };
    Err(Error::new(Code::InvalidInput, format!("the {part} {problem}")).hint("word it again."))
}

/// The command as a check, unless the journal has redacted or cut it.
pub(super) fn check(command: &str) -> Option<Check> {
    journal::is_whole(command).then(|| Check { run: command.to_owned(), expect: None })
}
