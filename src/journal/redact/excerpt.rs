//! Cuts long text down to its two ends and the errors between them.

use crate::index::fingerprint::mentions_failure;

const CUT: &str = "\n[…]\n";
/// Lines kept after one that reports a failure, for its place and its details.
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
    pub const OUTPUT: Keep = Keep { each_end: 256, errors: 0 };
    pub const FAILURE: Keep = Keep { each_end: 2048, errors: 4096 };
}

pub(super) fn excerpt(text: String, keep: Keep) -> String {
    if text.len() <= 2 * keep.each_end + keep.errors + CUT.len() {
        return text;
    }
    let head = &text[..text.floor_char_boundary(keep.each_end)];
    let head = head.rsplit_once('\n').map_or(head, |(whole_lines, _)| whole_lines);
    let tail = &text[text.ceil_char_boundary(text.len() - keep.each_end)..];
    let tail = tail.trim_end().find('\n').map_or(tail, |at| &tail[at + 1..]);
    let middle = &text[head.len()..text.len() - tail.len()];

    let mut kept = head.to_owned();
    let mut room = keep.errors;
    let mut wanted = 0;
    let mut previous = "";
    for line in middle.lines().skip(1).take_while(|_| keep.errors > 0) {
        if mentions_failure(line) || line.starts_with("E  ") || line.contains(".go:") {
            // The line before may be the failing source, or a traceback's last frame.
            if wanted == 0 && previous.len() + CUT.len() < room {
                kept.extend([CUT, previous]);
                room -= previous.len() + CUT.len();
            }
            wanted = LINES_AFTER + 1;
        }
        if wanted > 0 && line.len() < room {
            kept.extend(["\n", line]);
            room -= line.len() + 1;
        }
        wanted = wanted.saturating_sub(1);
        previous = line;
    }
    kept + CUT + tail
}
