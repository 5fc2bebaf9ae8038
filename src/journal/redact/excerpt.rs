//! Cuts long text down to its two ends and the errors between them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::fingerprint::{fingerprints, mentions_failure};

pub(super) const CUT: &str = "\n[…]\n";
/// Lines kept before one that reports a failure: the failing source, or a traceback's last frame.
const LINES_BEFORE: usize = 3;
/// Lines kept after it, for its place and its details.
const LINES_AFTER: usize = 6;

/// How many bytes of a text are kept.
#[derive(Clone, Copy)]
pub(super) struct Keep {
    each_end: usize,
    errors: usize,
}

impl Keep {
    pub const NAME: Keep = Keep { each_end: 512, errors: 0 };
    pub const PROMPT: Keep = Keep { each_end: 4096, errors: 0 };
    pub const REPLY: Keep = Keep { each_end: 1024, errors: 0 };
    pub const COMMAND: Keep = Keep { each_end: 1024, errors: 0 };
    pub const NOTE: Keep = Keep { each_end: 2048, errors: 0 };
    pub const OUTPUT: Keep = Keep { each_end: 256, errors: 0 };
    pub const FAILURE: Keep = Keep { each_end: 2048, errors: 4096 };
}

/// As much of a command's output as is searched for errors, which takes many times its size.
pub fn searchable(output: &str) -> Cow<'_, str> {
    const EACH_END: usize = 2 << 20;
    if output.len() <= 2 * EACH_END + CUT.len() {
        return output.into();
    }
    let (head, tail) = ends(output, EACH_END);
    [head, CUT, tail].concat().into()
}

/// The first and the last `length` bytes, less any part of a line beside whole ones.
fn ends(text: &str, length: usize) -> (&str, &str) {
    let head = &text[..text.floor_char_boundary(length)];
    let head = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let tail = &text[text.ceil_char_boundary(text.len() - length)..];
    (head, tail.trim_end().find('\n').map_or(tail, |at| &tail[at + 1..]))
}

pub(super) fn excerpt(text: String, keep: Keep) -> String {
    if text.len() <= 2 * keep.each_end + keep.errors + CUT.len() {
        return text;
    }
    let (head, tail) = ends(&text, keep.each_end);
    let middle = &text[head.len()..text.len() - tail.len()];
    let lines: Vec<&str> = middle.lines().skip(1).take_while(|_| keep.errors > 0).collect();

    let (mut kept, mut next) = (head.to_owned(), None);
    for at in telling_lines(&lines, keep.errors) {
        kept.extend([if next == Some(at) { "\n" } else { CUT }, lines[at]]);
        next = Some(at + 1);
    }
    kept + CUT + tail
}

/// The lines that fit in `room`: those around the errors that have a fingerprint, and then those
/// around any other word of a failure.
fn telling_lines(lines: &[&str], mut room: usize) -> BTreeSet<usize> {
    let errors = fingerprints(&lines.join("\n"));
    let known = errors.iter().filter(|error| !error.is_guess());
    let known = known.filter_map(|error| lines.iter().position(|line| line.contains(&error.line)));
    let speaks = |at: &usize| mentions_failure(lines[*at]) || lines[*at].starts_with("E  ");
    let mut chosen = BTreeSet::new();
    for at in known.chain((0..lines.len()).filter(speaks)) {
        let around = at.saturating_sub(LINES_BEFORE)..lines.len().min(at + 1 + LINES_AFTER);
        for near in [at].into_iter().chain(around) {
            let cost = lines[near].len() + CUT.len();
            if cost < room && chosen.insert(near) {
                room -= cost;
            }
        }
    }
    chosen
}
