//! A fingerprint as words, for a lesson's `errors`.

use crate::fingerprint::{ErrorPrinter, Fingerprint, location, without_variables};
use crate::search::Signature;

const LONGEST: usize = 160;

/// The error without its place, in words that a [`Signature`] finds in its output again.
pub fn signature_of(error: &Fingerprint) -> String {
    let line = without_variables(without_place(&error.line));
    let named = format!("{}: {}", error.class, error.message);
    let chosen = if error.tool == ErrorPrinter::Rust && line.starts_with("thread '") {
        // A panic's own line says only where.
        error.message.rsplit_once(" (in ").map_or(error.message.as_str(), |(message, _)| message)
    } else if error.tool == ErrorPrinter::Shell && !line.contains(&named) {
        line.rfind(&error.message).map_or(line.as_str(), |at| &line[at..])
    } else if !error.message.is_empty() && Signature::new(&named).occurs_in(&Signature::new(&line))
    {
        &named
    } else {
        &line
    };
    // Half a word would match nothing.
    let kept = &chosen[..chosen.floor_char_boundary(LONGEST)];
    let whole_words = kept.rsplit_once(' ').filter(|_| kept.len() < chosen.len());
    whole_words.map_or(kept, |(words, _)| words).to_owned()
}

fn without_place(line: &str) -> &str {
    match location(line) {
        Some((path, rest)) if !path.contains(' ') && !rest.is_empty() => rest,
        Some(_) | None => line.strip_prefix("E  ").unwrap_or(line),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fingerprint::fingerprints;

    #[test]
    fn a_signature_has_no_place_and_is_found_in_its_own_output() {
        for (output, signature) in [
            ("E       KeyError: 'id'\n/w/a.py:3: KeyError", "KeyError: 'id'"),
            ("./main.go:4:2: undefined: totl", "undefined: totl"),
            ("/w/a.c:4:2: error: ‘x’ undeclared", "error: 'x' undeclared"),
            ("thread 'main' (7) panicked at a.rs:1:2:\nattempt to divide", "attempt to divide"),
            ("--- FAIL: TestAdd (0.00s)", "--- FAIL: TestAdd (#)"),
            ("bash: line 12: jq: command not found", "jq: command not found"),
        ] {
            assert_eq!(signature_of(&fingerprints(output)[0]), signature);
            assert!(Signature::new(signature).occurs_in(&Signature::new(output)), "{output}");
        }
    }
}
