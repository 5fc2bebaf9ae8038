//! Error fingerprints: what stays the same when an error comes back on another line or in another
//! checkout.
//!
//! The matchers are written by hand, because hooks start a process for each failure and
//! compiling a regular expression for every tool would cost more than all the rest.

mod compilers;
mod general;
mod kind;
mod normalize;
mod runtimes;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use general::mentions_failure;
pub use kind::is_same_kind;
pub use normalize::{plain, without_variables};

/// The most errors taken from one output. Later ones usually follow from the first.
const MOST_ERRORS: usize = 8;
/// Longer lines are minified code or data, and only their start is read.
const LONGEST_LINE: usize = 600;

/// What printed an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ErrorPrinter {
    Rust,
    Python,
    Node,
    Tsc,
    Go,
    C,
    Java,
    Shell,
    Other,
}

impl ErrorPrinter {
    fn of_file(path: &str) -> ErrorPrinter {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "rs" => ErrorPrinter::Rust,
            "py" | "pyi" => ErrorPrinter::Python,
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" => ErrorPrinter::Node,
            "go" => ErrorPrinter::Go,
            "c" | "h" | "cc" | "cpp" | "cxx" | "hpp" | "hh" | "m" | "mm" => ErrorPrinter::C,
            "java" => ErrorPrinter::Java,
            "sh" | "bash" | "zsh" => ErrorPrinter::Shell,
            _ => ErrorPrinter::Other,
        }
    }
}

/// A 64-bit hash that is the same in every version and on every machine.
pub fn digest(parts: &[&str]) -> i64 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.as_bytes());
        hasher.update([0]);
    }
    let mut first = [0; 8];
    first.copy_from_slice(&hasher.finalize()[..8]);
    i64::from_be_bytes(first)
}

/// One level of a fingerprint. It is written as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct LevelHash(pub i64);

impl From<LevelHash> for String {
    fn from(print: LevelHash) -> String {
        format!("{:016x}", print.0)
    }
}

impl TryFrom<String> for LevelHash {
    type Error = std::num::ParseIntError;

    fn try_from(hex: String) -> Result<LevelHash, Self::Error> {
        u64::from_str_radix(&hex, 16).map(|bits| LevelHash(bits.cast_signed()))
    }
}

/// The levels at which two errors can be the same, from loose to exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Levels {
    /// The tool and the class of error.
    pub class: LevelHash,
    /// Those and the file's name.
    pub file: LevelHash,
    /// Those and the message, without its variable parts.
    pub message: LevelHash,
}

/// One error in a command's output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fingerprint {
    pub tool: ErrorPrinter,
    /// `E0425`, `KeyError`, or the message's opening words when the tool has no codes.
    pub class: String,
    /// The file, as it was printed.
    pub path: Option<String>,
    /// The message without numbers, addresses and folders.
    pub message: String,
    /// The line that reported it, to show to people.
    pub line: String,
}

impl Fingerprint {
    pub fn levels(&self) -> Levels {
        let tool: &str = self.tool.into();
        let file = self.file_name().unwrap_or_default();
        Levels {
            class: LevelHash(digest(&[tool, &self.class])),
            file: LevelHash(digest(&[tool, &self.class, file])),
            message: LevelHash(digest(&[tool, &self.class, file, &self.message])),
        }
    }

    /// The class and message in any file, which is all that a pasted error line may have.
    pub fn anywhere(&self) -> LevelHash {
        LevelHash(digest(&["", &self.class, &self.message]))
    }

    /// The part of the path that is the same in every checkout.
    pub fn file_name(&self) -> Option<&str> {
        self.path.as_deref().map(normalize::file_name)
    }

    /// Whether it is a sentence from no tool that we know, which may hold anything.
    pub fn is_free_text(&self) -> bool {
        self.tool == ErrorPrinter::Other && self.class == normalize::opening_words(&self.message)
    }

    /// Whether it is only the last line of an output in which nothing reads as an error.
    pub fn is_guess(&self) -> bool {
        self.tool == ErrorPrinter::Other && !mentions_failure(&self.line)
    }
}

/// An error as a matcher finds it, before it is normalized.
struct RawError<'a> {
    /// `None` leaves it to the file's extension.
    tool: Option<ErrorPrinter>,
    /// `None` takes the class from the message.
    class: Option<&'a str>,
    path: Option<&'a str>,
    message: String,
}

impl<'a> RawError<'a> {
    fn new(message: impl Into<String>) -> RawError<'a> {
        RawError { tool: None, class: None, path: None, message: message.into() }
    }

    fn by(self, tool: ErrorPrinter) -> RawError<'a> {
        RawError { tool: Some(tool), ..self }
    }

    fn class(self, class: &'a str) -> RawError<'a> {
        RawError { class: Some(class), ..self }
    }

    fn at(self, path: Option<&'a str>) -> RawError<'a> {
        RawError { path, ..self }
    }

    fn reported_by(self, line: &str) -> Fingerprint {
        let message = without_variables(&self.message);
        Fingerprint {
            tool: self.tool.or(self.path.map(ErrorPrinter::of_file)).unwrap_or(ErrorPrinter::Other),
            class: self.class.map_or_else(|| normalize::opening_words(&message), str::to_owned),
            path: self.path.map(str::to_owned),
            message,
            line: line.to_owned(),
        }
    }
}

/// A trimmed line of output with its neighbours.
#[derive(Clone, Copy)]
struct OutputLine<'a> {
    before: &'a [&'a str],
    line: &'a str,
    after: &'a [&'a str],
}

impl<'a> OutputLine<'a> {
    fn next(self, count: usize) -> impl Iterator<Item = &'a str> {
        self.after.iter().copied().take(count)
    }

    fn previous(self, count: usize) -> impl Iterator<Item = &'a str> {
        self.before.iter().rev().copied().take(count)
    }
}

type Matcher = for<'a> fn(OutputLine<'a>) -> Option<RawError<'a>>;

const MATCHERS: [Matcher; 9] = [
    compilers::tsc,
    compilers::rustc,
    compilers::located,
    compilers::linker,
    runtimes::panic,
    runtimes::pytest_assertion,
    runtimes::exception,
    runtimes::failed_test,
    general::shell,
];

/// The distinct errors in the output of a failed command, the leading one first.
///
/// Only an output with no text has none.
pub fn fingerprints(output: &str) -> Vec<Fingerprint> {
    let output = plain(output);
    let lines: Vec<&str> = output.lines().map(content).filter(|line| !line.is_empty()).collect();
    let (mut errors, mut handled): (Vec<Fingerprint>, Vec<LevelHash>) = Default::default();
    for (index, &line) in lines.iter().enumerate() {
        let place = OutputLine { before: &lines[..index], line, after: &lines[index + 1..] };
        let Some(found) = MATCHERS.iter().find_map(|matcher| matcher(place)) else {
            continue;
        };
        let error = found.reported_by(line);
        handled.extend(runtimes::was_handled(place).then(|| error.anywhere()));
        if !errors.iter().any(|known| known.class == error.class && known.message == error.message)
        {
            errors.push(error);
        }
        if errors.len() == MOST_ERRORS {
            break;
        }
    }
    // An error with no tool and no file is often a line that a test logged on purpose.
    errors.sort_by_key(|error| {
        (
            error.tool == ErrorPrinter::Other && error.path.is_none(),
            handled.contains(&error.anywhere()),
        )
    });
    if errors.is_empty() {
        errors.extend(general::fallback(&lines));
    }
    errors
}

/// A line without its margins and the `[task] ` tag that task runners and Maven put first.
fn content(line: &str) -> &str {
    let line = line[..line.floor_char_boundary(LONGEST_LINE)].trim();
    match line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((tag, rest)) if !tag.contains(' ') && !tag.eq_ignore_ascii_case("error") => {
            rest.trim_start()
        }
        Some(_) | None => line,
    }
}

/// Splits `path:12:5: rest` or `path:12` into the path and the rest.
pub fn location(text: &str) -> Option<(&str, &str)> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (colon, _) =
        text.match_indices(':').find(|(at, _)| text[at + 1..].starts_with(is_digit))?;
    let (path, numbers) = text.split_at(colon);
    let (_, extension) = path.rsplit_once('.')?;
    let is_extension =
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric);
    let rest = numbers.trim_start_matches(|c| c == ':' || is_digit(c)).trim_start();
    (is_extension && !path.contains(": ")).then_some((path, rest))
}
