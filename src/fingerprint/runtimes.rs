//! Failures at run time: exceptions, panics and failed tests.

use super::compilers::without_advice;
use super::{ErrorPrinter, OutputLine, RawError, location};

pub(super) const FAILED_TEST: &str = "failed test";

/// `KeyError: 'id'`, as Python, pytest, node, vitest and Java print it.
pub(super) fn exception(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let from_pytest = place.line.strip_prefix("E  ").map(str::trim_start);
    let from_java =
        place.line.strip_prefix("Exception in thread \"").and_then(|rest| rest.split_once("\" "));
    let line = from_pytest.or(from_java.map(|(_, rest)| rest)).unwrap_or(place.line);
    let (name, message) = line.split_once(": ").unwrap_or((line, ""));
    // Node puts its code after the name: `Error [ERR_MODULE_NOT_FOUND]`.
    let (name, code) = match name.strip_suffix(']').and_then(|name| name.split_once(" [")) {
        Some((name, code)) => (name, Some(code)),
        None => (name, None),
    };
    let is_class = ["Error", "Exception"].iter().any(|ending| name.ends_with(ending))
        || (ends_traceback(place) && name.rsplit('.').next().is_some_and(is_camel_case));
    if !is_class || !name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c)) {
        return None;
    }
    let path = match from_pytest {
        Some(_) => pytest_file(place),
        None => stack_file(place).or_else(|| traceback_file(place)),
    };
    let message = match (name, from_pytest) {
        ("AssertionError", Some(_)) => asserted(place).unwrap_or(message).to_owned(),
        ("AssertionError", None) => assertion(place, message),
        _ => without_advice(message).to_owned(),
    };
    let found = RawError::new(message).at(path);
    Some(match (code, name) {
        (Some(code), _) => found.class(code),
        (None, "Error") => found,
        (None, _) => found.class(name),
    })
}

/// Whether Python would put an exception here, whatever its name: `StopIteration`, `DoesNotExist`.
fn ends_traceback(place: OutputLine<'_>) -> bool {
    let is_from_pytest = |line: &str| line.starts_with("E  ");
    if is_from_pytest(place.line) {
        return !place.previous(1).any(is_from_pytest);
    }
    // After a frame come its source, and perhaps a line that marks part of that.
    let mut source = place.previous(3).filter(|line| !line.starts_with(['^', '~']));
    source.nth(1).is_some_and(|line| line.starts_with("File \""))
}

fn is_camel_case(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether Python went on from this exception to fail in its handler.
pub(super) fn was_handled(place: OutputLine<'_>) -> bool {
    place.next(2).any(|line| line.starts_with("During handling of the above exception"))
}

/// What tells one failed assertion from another. Its values alone are often just numbers.
fn assertion(place: OutputLine<'_>, message: &str) -> String {
    let is_source = |line: &&str| {
        line.starts_with("self.assert") || (message.is_empty() && line.starts_with("assert"))
    };
    if let Some(source) = place.previous(2).find(is_source) {
        return source.to_owned();
    }
    // Node gives the values on the lines that follow.
    let values =
        place.next(3).take_while(|line| message.ends_with(':') && !line.starts_with("at "));
    [without_advice(message)].into_iter().chain(values).collect::<Vec<_>>().join(" ")
}

/// pytest's `E   assert 3 == 4`.
pub(super) fn pytest_assertion(place: OutputLine<'_>) -> Option<RawError<'_>> {
    let values = place.line.strip_prefix("E  ")?.trim_start();
    let continues = place.previous(1).any(|line| line.starts_with("E "));
    if continues || !values.starts_with("assert ") {
        return None;
    }
    let found = RawError::new(asserted(place).unwrap_or(values));
    Some(found.by(ErrorPrinter::Python).class("AssertionError").at(pytest_file(place)))
}

/// The assertion's source says more than its values, which would all be normalized away.
fn asserted(place: OutputLine<'_>) -> Option<&str> {
    let source = place.previous(2).map(|line| line.trim_start_matches('>').trim_start());
    source.into_iter().find(|line| line.starts_with("assert "))
}

/// pytest names the file after the error, or in its short style, before it.
fn pytest_file(place: OutputLine<'_>) -> Option<&str> {
    let short = place.previous(3).filter_map(location).find(|(_, rest)| rest.starts_with("in "));
    let long = || place.next(30).filter_map(location).find(|(path, _)| path.ends_with(".py"));
    short.or_else(long).map(|(path, _)| path).or_else(|| traceback_file(place))
}

/// The innermost frame of a Python traceback that is the project's own.
fn traceback_file(place: OutputLine<'_>) -> Option<&str> {
    let frames = place.previous(60).take_while(|line| !line.starts_with("Traceback"));
    frames
        .filter_map(|line| line.split_once("File \"")?.1.split('"').next())
        .find(|path| is_own(path))
}

/// The innermost frame of a JavaScript or Java stack that is the project's own.
fn stack_file(place: OutputLine<'_>) -> Option<&str> {
    let frames = place
        .next(40)
        .filter_map(|line| line.strip_prefix("at ").or_else(|| line.strip_prefix("❯ ")));
    frames
        .filter(|frame| is_own(frame))
        .find_map(|frame| location(frame.rsplit(['(', ' ']).next()?))
        .map(|(path, _)| path.trim_start_matches("file://"))
}

fn is_own(frame: &str) -> bool {
    let elsewhere = [
        "node_modules",
        "node:",
        "-packages",
        "/lib/python",
        "<frozen",
        "<string>",
        "java.base/",
        "/runtime/",
        "/testing/",
    ];
    !elsewhere.iter().any(|mark| frame.contains(mark))
}

/// A panic in Rust or Go.
pub(super) fn panic(place: OutputLine<'_>) -> Option<RawError<'_>> {
    if let Some(message) = place.line.strip_prefix("panic: ") {
        let message = message.split(" [recovered").next()?.trim_start_matches("runtime error: ");
        let mut frames = place.next(40).filter(|line| is_own(line)).filter_map(location);
        return Some(
            RawError::new(message).by(ErrorPrinter::Go).at(frames.next().map(|(path, _)| path)),
        );
    }
    let (thread, rest) = place.line.strip_prefix("thread '")?.split_once('\'')?;
    let (_, rest) = rest.split_once("panicked at ")?;
    let message = place.next(1).next().unwrap_or_default();
    // One failed `assert_eq!` reads like any other, so the test's name tells them apart.
    let found = RawError::new(format!("{message} (in {thread})"));
    Some(found.by(ErrorPrinter::Rust).at(location(rest).map(|(path, _)| path)))
}

/// A test that go, pytest, jest or vitest reports by name.
pub(super) fn failed_test(place: OutputLine<'_>) -> Option<RawError<'_>> {
    if let Some(rest) = place.line.strip_prefix("--- FAIL: ") {
        // A panic says more than the name of the test that it ended.
        if place.next(2).any(|line| line.starts_with("panic: ")) {
            return None;
        }
        let mut logged = place.next(2).chain(place.previous(2)).filter_map(location);
        let found = RawError::new(rest.split(' ').next()?).by(ErrorPrinter::Go).class(FAILED_TEST);
        return Some(found.at(logged.next().map(|(path, _)| path)));
    }
    if let Some((path, rest)) =
        place.line.strip_prefix("FAILED ").and_then(|rest| rest.split_once("::"))
    {
        return Some(RawError::new(rest.split(" - ").next()?).class(FAILED_TEST).at(Some(path)));
    }
    if let Some((path, name)) =
        place.line.strip_prefix("FAIL ").and_then(|rest| rest.split_once(" > "))
    {
        return thrown_or_named(place, name).map(|found| found.at(Some(path.trim())));
    }
    let name = place.line.strip_prefix("● ").filter(|name| *name != "Console")?;
    thrown_or_named(place, name).map(|found| found.at(stack_file(place)))
}

/// A JavaScript test, unless it threw: then the exception on the next line says more.
fn thrown_or_named<'a>(place: OutputLine<'a>, name: &str) -> Option<RawError<'a>> {
    let (&cause, after) = place.after.split_first().unwrap_or((&"", &[]));
    let threw = exception(OutputLine { before: &[], line: cause, after }).is_some();
    if threw && !cause.starts_with("AssertionError") {
        return None;
    }
    Some(match name {
        "Test suite failed to run" => RawError::new(cause).by(ErrorPrinter::Node),
        _ => RawError::new(name).by(ErrorPrinter::Node).class(FAILED_TEST),
    })
}
