//! Diagnostics of compilers and linkers: rustc and cargo, tsc, gcc and clang, javac, go.

use super::{ErrorPrinter, OutputLine, RawError, location};

/// What build tools print after the real errors.
const SUMMARIES: [&str; 8] = [
    "could not compile",
    "aborting due to",
    "test failed, to rerun",
    "doctest failed",
    "process didn't exit successfully",
    "linker command failed",
    "ld returned",
    "too many errors",
];

/// `error[E0425]: message` or `error: message`, with the place on a later `-->` line.
pub(super) fn rustc(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let (code, message) = place.line.strip_prefix("error")?.split_once(": ")?;
    if is_summary(message) {
        return None;
    }
    let path =
        place.next(2).find_map(|line| location(line.strip_prefix("--> ")?)).map(|(path, _)| path);
    // Every type error has this headline; the label says which it is.
    let label = match message {
        "mismatched types" => {
            place.next(12).find_map(|line| Some(line.split_once("^ expected ")?.1))
        }
        _ => None,
    };
    let found = RawError::new(with_detail(message, label)).at(path);
    if code.is_empty() {
        return Some(found);
    }
    let code = code.strip_prefix('[')?.strip_suffix(']')?;
    let is_rustc = code.strip_prefix('E').is_some_and(|digits| digits.parse::<u16>().is_ok());
    Some(if is_rustc { found.class(code).by(ErrorPrinter::Rust) } else { found.class(code) })
}

/// `a.ts(3,5): error TS2304: message`, or with `--pretty`, `a.ts:3:5 - error TS2304: message`.
pub(super) fn tsc(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let (before, rest) = place.line.split_at(place.line.find("error TS")?);
    let (code, message) = rest["error ".len()..].split_once(": ")?;
    let path = match before.strip_suffix("): ") {
        Some(before) => before.rsplit_once('(').map(|(path, _)| path),
        None => location(before).map(|(path, _)| path),
    };
    Some(RawError::new(without_advice(message)).by(ErrorPrinter::Tsc).class(code).at(path))
}

/// `path:3:5: error: message`, as gcc, clang, javac and mypy write it, or Go's `path:3:5: message`.
pub(super) fn located(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let line = place.line.strip_prefix("vet: ").unwrap_or(place.line);
    let (path, rest) = location(line)?;
    // Without a column, it is a line that a test logged.
    let has_column = line[path.len()..line.len() - rest.len()].matches(':').count() == 3;
    let message = match rest.strip_prefix("error: ").or_else(|| rest.strip_prefix("fatal error: "))
    {
        Some(message) => message,
        None if ErrorPrinter::of_file(path) == ErrorPrinter::Go && has_column => rest,
        None => return None,
    };
    if is_summary(message) {
        return None;
    }
    let symbol = match message {
        "cannot find symbol" => place.next(3).find_map(|line| line.strip_prefix("symbol:")),
        _ => None,
    };
    let found = RawError::new(with_detail(without_advice(message), symbol)).at(Some(path));
    // Go quotes no names, so they would end up in the class: `cannot use total as`.
    if let Some(rest) =
        message.strip_prefix("cannot ").filter(|_| ErrorPrinter::of_file(path) == ErrorPrinter::Go)
    {
        let after_verb = rest.trim_start_matches(char::is_alphabetic);
        return Some(found.class(&message[..message.len() - after_verb.len()]));
    }
    Some(match message.strip_suffix(']').and_then(|message| message.rsplit_once(" [")) {
        Some((_, flag)) if !flag.contains(' ') && flag.len() > 3 => found.class(flag),
        Some(_) | None => found,
    })
}

pub(super) fn linker(place: OutputLine<'_>) -> Option<RawError<'_>> {
    if !place.line.contains(": ") {
        return None;
    }
    let complaints = ["undefined reference to", "undefined symbol: ", "multiple definition of"];
    let at = complaints.iter().find_map(|complaint| place.line.find(complaint))?;
    let message = place.line[at..].split(';').next()?;
    // An import error that quotes the loader is an exception, not a link error.
    (!place.line[..at].contains("Error: ")).then(|| RawError::new(message).by(ErrorPrinter::C))
}

pub(super) fn is_summary(message: &str) -> bool {
    SUMMARIES.iter().any(|summary| message.contains(summary))
}

fn with_detail(message: &str, detail: Option<&str>) -> String {
    detail.map_or_else(|| message.to_owned(), |detail| format!("{message}: {detail}"))
}

/// Suggestions depend on the code around an error, not on the error.
pub(super) fn without_advice(message: &str) -> &str {
    let advice = ["; did you mean", " Did you mean"].iter().find_map(|advice| message.find(advice));
    message[..advice.unwrap_or(message.len())].trim_end_matches('.')
}
