//! A candidate's words: the plain ones that need no model, and the test that better ones pass.

use serde::{Deserialize, Serialize};

use super::known_error::KnownError;
use crate::error::{Code, Error, Result};
use crate::journal;
use crate::lesson::{Check, hazards};
use crate::text::{clip, inert, one_line, some_of};

pub const LONGEST_TITLE: usize = 120;
pub const LONGEST_TEXT: usize = 600;

/// All that a model may write. What a candidate matches, runs and has earned is not its to say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    pub title: String,
    #[serde(default)]
    pub symptom: String,
    pub fix: String,
}

impl Wording {
    pub(super) fn plain(error: &KnownError, command: &str, paths: &[String]) -> Self {
        let command = clip(command, 100);
        let place = error.file.as_ref().map(|file| format!(" in {file}")).unwrap_or_default();
        let (title, symptom) = match &error.signature {
            Some(signature) => (
                format!("{}{place}", clip(signature, 80)),
                format!("`{command}` fails{place} with: {signature}"),
            ),
            None => (format!("`{command}` fails"), format!("`{command}` fails and names no error")),
        };
        Self { title, symptom, fix: format!("it passed after editing {}", some_of(paths, 5)) }
    }

    /// The wording with each part on one line, or why it will not do.
    pub(super) fn validated(&self) -> Result<Self> {
        Ok(Self {
            title: validated("title", &self.title, 1, LONGEST_TITLE)?,
            symptom: validated("symptom", &self.symptom, 0, LONGEST_TEXT)?,
            fix: validated("fix", &self.fix, 1, LONGEST_TEXT)?,
        })
    }
}

fn validated(part: &str, text: &str, shortest: usize, longest: usize) -> Result<String> {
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
