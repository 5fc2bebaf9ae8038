//! An error as the loop remembers it, and how alike two of them are.

use serde::{Deserialize, Serialize};

use super::signature::signature_of;
use crate::fingerprint::{ErrorPrinter, Fingerprint, LevelHash, Levels, is_same_kind};
use crate::journal::{CommandOutcome, ShellCommand};
use crate::text::clip;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownError {
    pub class: String,
    pub file: Option<String>,
    pub message: String,
    /// Words to find it by, without numbers or folders. `None` if the command printed nothing.
    pub signature: Option<String>,
    /// Nothing in the output reads as an error, so its class is no more than some words.
    pub is_guess: bool,
    /// See [`Fingerprint::is_free_text`].
    pub is_free_text: bool,
    pub levels: Levels,
    pub anywhere: LevelHash,
}

/// How much two errors have in common, from loose to exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Likeness {
    /// The class, and the kind of message.
    Class,
    /// Those and the file.
    File,
    /// The class and the message, in another file.
    Message,
    Exact,
}

impl KnownError {
    /// The errors of a command, the leading one first. One that failed has at least one.
    pub fn all_in(command: &ShellCommand) -> Vec<Self> {
        let errors = command.errors();
        if errors.is_empty() && command.outcome == CommandOutcome::Failed {
            return vec![Self::silent(&command.command)];
        }
        errors.iter().map(|error| Self::new(error, Some(signature_of(error)))).collect()
    }

    /// A failure with no output is like only another of the same command.
    fn silent(command: &str) -> Self {
        let line = clip(command, 400);
        let class = format!("{line} fails");
        let error = Fingerprint {
            tool: ErrorPrinter::Other,
            class,
            path: None,
            message: String::new(),
            line,
        };
        Self::new(&error, None)
    }

    fn new(error: &Fingerprint, signature: Option<String>) -> Self {
        Self {
            class: error.class.clone(),
            file: error.file_name().map(str::to_owned),
            message: error.message.clone(),
            is_guess: signature.is_none() || error.is_guess(),
            is_free_text: error.is_free_text(),
            signature,
            levels: error.levels(),
            anywhere: error.anywhere(),
        }
    }

    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        if self.levels.message == other.levels.message {
            Some(Likeness::Exact)
        } else if self.levels.class != other.levels.class {
            None
        } else if self.anywhere == other.anywhere {
            Some(Likeness::Message)
        } else if self.is_guess || !is_same_kind(&self.class, &self.message, &other.message) {
            None
        } else if self.file.is_some() && self.levels.file == other.levels.file {
            Some(Likeness::File)
        } else {
            Some(Likeness::Class)
        }
    }

    /// Whether it names this file.
    pub fn is_in(&self, path: &str) -> bool {
        self.file.as_ref().is_some_and(|file| std::path::Path::new(path).ends_with(file))
    }

    /// How many of a class, a file and a message it has.
    pub fn specificity(&self) -> usize {
        let has = [!self.is_guess, self.file.is_some(), !self.message.is_empty()];
        has.into_iter().filter(|has| *has).count()
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn failed(command: &str, output: &str) -> ShellCommand {
        let (command, output) = (command.to_owned(), output.to_owned());
        ShellCommand {
            command,
            outcome: CommandOutcome::Failed,
            exit: Some(1),
            output,
            typed: false,
        }
    }

    pub fn error(output: &str) -> KnownError {
        KnownError::all_in(&failed("make", output)).remove(0)
    }

    #[test]
    fn likeness_grows_with_the_file_and_the_message() {
        let missing = |file, name| error(&format!("{file}(3,1): error TS2304: No name '{name}'."));
        let likeness = |other: KnownError| missing("a.ts", "x").likeness(&other);
        assert_eq!(likeness(missing("a.ts", "x")), Some(Likeness::Exact));
        assert_eq!(likeness(missing("b.ts", "x")), Some(Likeness::Message));
        assert_eq!(likeness(missing("a.ts", "y")), Some(Likeness::File));
        assert_eq!(likeness(missing("b.ts", "y")), Some(Likeness::Class));
        assert_eq!(likeness(error("a.ts(3,1): error TS2322: No name 'x'.")), None);
    }

    #[test]
    fn a_silent_failure_is_known_by_its_command() {
        let silent = |command, output| KnownError::all_in(&failed(command, output)).remove(0);
        let check = silent("./check", "");
        assert_eq!(check.signature, None);
        assert_eq!(check.likeness(&silent("./check", "\n")), Some(Likeness::Exact));
        assert_eq!(check.likeness(&silent("./other", "")), None);
    }
}
