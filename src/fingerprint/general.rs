//! The shell's own complaints, and a best guess for tools that no matcher knows.

use super::compilers::is_summary;
use super::{ErrorPrinter, Fingerprint, OutputLine, RawError, location};

const NOT_FOUND: &str = "command not found";

/// `bash: line 1: jq: command not found`, `cat: a.txt: No such file or directory` and their kin.
pub(super) fn shell(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let (before, last) = place.line.rsplit_once(": ")?;
    let subject = before.rsplit(": ").next()?;
    if let Some(at) =
        place.line.find(": syntax error").or_else(|| place.line.find(": Syntax error"))
    {
        return Some(
            RawError::new(&place.line[at + 2..]).by(ErrorPrinter::Shell).class("syntax error"),
        );
    }
    let complaints = [
        NOT_FOUND,
        "no such file or directory",
        "permission denied",
        "unbound variable",
        "bad substitution",
    ];
    let known =
        |text: &str| complaints.into_iter().find(|complaint| complaint.eq_ignore_ascii_case(text));
    // dash says only `not found`, and zsh puts the complaint before the name.
    let (class, name) = match (known(last), known(subject)) {
        (Some(class), _) => (class, subject),
        (None, Some(class)) => (class, last),
        (None, None) if last == "not found" && !subject.contains(' ') => (NOT_FOUND, subject),
        (None, None) => return None,
    };
    Some(RawError::new(name).by(ErrorPrinter::Shell).class(class))
}

/// Whether a line has one of the words that tools use for a failure, other than in a flag such as
/// `-Werror`, the name of a source file, or a count of none.
pub fn mentions_failure(line: &str) -> bool {
    const PHRASES: [&str; 3] = ["not found", "Segmentation fault", "●"];
    const WORDS: [&str; 12] = [
        "error",
        "Error",
        "ERROR",
        "ERR!",
        "fatal",
        "FATAL",
        "fail",
        "FAIL",
        "Fail",
        "panic",
        "Exception",
        "denied",
    ];
    let has_word = |text: &str| WORDS.iter().any(|word| text.contains(word));
    let is_meant = |(before, word): (&str, &str)| {
        let is_none =
            matches!(before, "0" | "no" | "No") || word.trim_end_matches(',').ends_with("=0");
        has_word(word)
            && !is_none
            && !word.starts_with('-')
            && ErrorPrinter::of_file(word) == ErrorPrinter::Other
    };
    let words = || line.split_whitespace();
    PHRASES.iter().any(|phrase| line.contains(phrase))
        || (has_word(line) && [""].into_iter().chain(words()).zip(words()).any(is_meant))
}

/// The first line that speaks of a failure, or else the last line.
pub(super) fn fallback(lines: &[&str]) -> Option<Fingerprint> {
    let is_noise = |line: &str| {
        let is_warning = line.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("warn"));
        // npm opens with its code, which many errors share.
        is_warning
            || is_summary(line)
            || line.starts_with("npm error code")
            || line.starts_with("npm ERR! code")
    };
    let telling = lines.iter().find(|line| mentions_failure(line) && !is_noise(line));
    let line = *telling.or(lines.last())?;
    let found = match location(line) {
        Some((path, rest)) if !path.contains(' ') && !rest.is_empty() => {
            RawError::new(rest).at(Some(path))
        }
        Some(_) | None => RawError::new(line),
    };
    Some(found.reported_by(line))
}
