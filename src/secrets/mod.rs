//! Finds secrets in text, for everything that is stored or published.
//!
//! A false alarm in the journal costs a word, and one in a lesson stops publishing. So there is one
//! search, and each find says how sure it is: [`suspects`] has them all, and [`find`] the sure ones.

mod addresses;
mod commands;
mod formats;
mod hazard;
mod labels;
mod placeholder;
mod random;
mod value;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub use hazard::{Hazard, NOT_A_SECRET, as_written};
pub use random::random_strings;

use crate::error::Result;

/// Something that looks like a credential.
pub struct Secret {
    /// In bytes.
    pub range: Range<usize>,
    /// Such as `github_token`.
    pub kind: String,
    pub giveaway: Giveaway,
}

/// What gives a secret away, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Giveaway {
    /// The library of known formats found it.
    Format,
    /// It stands where a secret goes, as after `mysql -p`, and looks like one.
    Place,
    /// It stands there, but could as well be a word, a name or an example.
    Doubtful,
}

/// Finds the secrets that the cue word at this place in the text leads to.
type CueReader = fn(&str, Range<usize>) -> Vec<Secret>;

/// The secrets that `text` very likely holds, in order and without overlaps.
pub fn find(text: &str) -> Result<Vec<Secret>> {
    let mut found = formats::known(text, 0..text.len())?;
    found.extend(formats::private_keys(text));
    found.extend(cues(text).flat_map(|(cue, read)| read(text, cue)));
    found.retain(|secret| secret.giveaway != Giveaway::Doubtful);
    found.sort_by_key(|secret| (secret.range.start, secret.giveaway, Reverse(secret.range.end)));
    found.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.giveaway < kept.giveaway {
                (kept.kind, kept.giveaway) = (next.kind.clone(), next.giveaway);
            }
        }
        overlaps
    });
    Ok(found)
}

/// Everything in `text` that could be a secret, in no order, but for [`random_strings`].
pub fn suspects(text: &str) -> Vec<Range<usize>> {
    let ranges = |secrets: Vec<Secret>| secrets.into_iter().map(|secret| secret.range);
    let mut found: Vec<Range<usize>> = ranges(formats::private_keys(text)).collect();
    // The library is ten times slower than all the rest, so it sees only lines that could have one.
    let mut marks: Vec<usize> = random::possible_tokens(text).collect();
    for (cue, read) in cues(text) {
        marks.extend(labels::is_assigned(text, cue.end).then_some(cue.start));
        found.extend(ranges(read(text, cue)));
    }
    for lines in formats::lines_at(text, marks) {
        match formats::known(text, lines.clone()) {
            Ok(known) => found.extend(ranges(known)),
            // What cannot be searched is not kept.
            Err(_) => found.push(lines),
        }
    }
    found
}

/// Each word in `text` that a secret could stand near, in any letter case, with its reader.
fn cues(text: &str) -> impl Iterator<Item = (Range<usize>, CueReader)> {
    static CUES: LazyLock<(AhoCorasick, Vec<CueReader>)> = LazyLock::new(|| {
        let (words, readers): (Vec<&str>, _) =
            labels::cues().chain(commands::cues()).chain(addresses::CUES).unzip();
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
        (builder.build(words).expect("a few short words"), readers)
    });
    let (words, readers) = &*CUES;
    words.find_overlapping_iter(text).map(|cue| (cue.range(), readers[cue.pattern()]))
}
