//! Merging text by line, whatever any `.gitattributes` says.

use gix::diff::blob::InternedInput;
use gix::merge::blob::Resolution;
use gix::merge::blob::builtin_driver::text::{Conflict, Labels, Options};

pub struct MergedLines {
    pub text: Vec<u8>,
    /// False if some of our lines gave way to theirs.
    pub is_clean: bool,
}

pub fn merge_lines(base: &[u8], ours: &[u8], theirs: &[u8]) -> MergedLines {
    let mut text = Vec::new();
    let resolution = gix::merge::blob::builtin_driver::text(
        &mut text,
        &mut InternedInput::default(),
        Labels::default(),
        ours,
        base,
        theirs,
        Options { conflict: Conflict::ResolveWithTheirs, ..Options::default() },
    );
    MergedLines { text, is_clean: resolution == Resolution::Complete }
}
