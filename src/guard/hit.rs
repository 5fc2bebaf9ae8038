//! A guard's finding in a file, and telling the new ones from those that only moved.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use bstr::ByteSlice;

use crate::finding::Finding;
use crate::text::dedent;

/// So much of a match tells it from any other.
const TELLING_BYTES: usize = 4096;
const EXCERPT_LINES: usize = 6;
const EXCERPT_WIDTH: usize = 160;

#[derive(Clone, Debug)]
pub struct Hit {
    pub finding: Finding,
    /// `None` if it is not a mistake, but the warning that its file was not checked.
    pub identity: Option<HitIdentity>,
}

/// What stays the same when a hit is moved, indented or wrapped again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HitIdentity {
    pub whole: u64,
    /// Of its first line alone: an edit inside a function that matches does not add the match.
    opening: u64,
}

impl HitIdentity {
    /// Of the hit of `guard` whose own text is `text`.
    pub(super) fn of(guard: impl Hash, text: &[u8]) -> Self {
        let digest = |text: &[u8]| {
            let mut hasher = DefaultHasher::new();
            guard.hash(&mut hasher);
            // A formatter changes these too.
            let kept = text.iter().filter(|it| !it.is_ascii_whitespace() && !b",;".contains(it));
            let kept = kept.map(|byte| if *byte == b'\'' { b'"' } else { *byte });
            kept.take(TELLING_BYTES).for_each(|byte| hasher.write_u8(byte));
            hasher.finish()
        };
        let start = &text[..text.len().min(TELLING_BYTES)];
        let first = start.lines().next().unwrap_or_default().trim_ascii_end();
        // All calls that are wrapped after their bracket open alike.
        let is_wrapped = first.last().is_some_and(|byte| b"([,".contains(byte));
        Self { whole: digest(text), opening: digest(if is_wrapped { text } else { first }) }
    }
}

/// Each old hit accounts for one new one, so a move is excused and a copy is not. The likeliest
/// pairs go first, which leaves the copy, not the original, to be reported.
pub fn without(mut new: Vec<Hit>, mut old: Vec<Hit>) -> Vec<Hit> {
    cancel(&mut new, &mut old, |it, at| (it.whole, at.path.clone(), at.line));
    cancel(&mut new, &mut old, |it, at| (it.whole, at.path.clone()));
    cancel(&mut new, &mut old, |it, _| it.whole);
    cancel(&mut new, &mut old, |it, at| (it.opening, at.path.clone()));
    new
}

/// Removes pairs with the same key, one from each list.
fn cancel<K: Hash + Eq>(
    new: &mut Vec<Hit>,
    old: &mut Vec<Hit>,
    key: impl Fn(HitIdentity, &Finding) -> K,
) {
    let key = |hit: &Hit| Some(key(hit.identity?, &hit.finding));
    let mut unpaired: HashMap<K, Vec<Hit>> = HashMap::new();
    for (key, hit) in old.drain(..).filter_map(|hit| Some((key(&hit)?, hit))) {
        unpaired.entry(key).or_default().push(hit);
    }
    new.retain(|hit| key(hit).and_then(|key| unpaired.get_mut(&key)?.pop()).is_none());
    old.extend(unpaired.into_values().flatten());
}

/// The first of `lines`, which have a match at `start`, without their indent. Of a line that is
/// too long to show, it is the part from the match on.
pub(super) fn excerpt(text: &[u8], lines: &Range<usize>, start: usize) -> String {
    let from = if start - lines.start > EXCERPT_WIDTH { start } else { lines.start };
    let text = &text[from..lines.end.min(from + TELLING_BYTES)];
    let shown = |line: &[u8]| {
        let line = line.trim_ascii_end();
        let mut characters = line.chars();
        let start: String = characters.by_ref().take(EXCERPT_WIDTH).collect();
        if characters.next().is_some() { start + "…" } else { start }
    };
    let mut lines = text.lines();
    let shown: Vec<String> = lines.by_ref().take(EXCERPT_LINES).map(shown).collect();
    dedent(&shown.join("\n")) + lines.next().map_or("", |_| "\n…")
}
