//! What a command says of the `bug` that it made from a fix.

use serde::Serialize;

use super::ui::{PLAIN, Text, WARN};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Repo, Source};
use crate::guard::Scan;
use crate::guard::bug::OmittedEdit;
use crate::ledger::DocsSettings;
use crate::lesson::{BugHunk, Lesson};
use crate::text::{count, some_of};

const PLACES_SHOWN: usize = 10;

#[derive(Serialize)]
pub struct BugReport<'a> {
    bug: &'a [BugHunk],
    left_out: Vec<OmittedEdit>,
    /// Where the code has the same bug now.
    still_stands: Vec<Finding>,
}

impl<'a> BugReport<'a> {
    pub fn new(
        repo: &Repo,
        source: Source,
        lesson: &'a Lesson,
        left_out: Vec<OmittedEdit>,
    ) -> Result<Self> {
        let mut still_stands = Scan::new(repo, [lesson], &DocsSettings::default())?.all(source)?;
        still_stands.retain(|finding| finding.kind == FindingKind::Recurrence);
        Ok(Self { bug: &lesson.bug, left_out, still_stands })
    }

    pub fn render(&self, out: &mut Text) {
        let mut paths: Vec<&str> = self.bug.iter().map(|hunk| hunk.path.as_str()).collect();
        paths.sort_unstable();
        paths.dedup();
        if paths.is_empty() {
            out.field(2, "bug", "none: no part of this fix can be known again by its text");
        } else {
            let hunks = count(self.bug.len(), "hunk");
            out.field(
                2,
                "bug",
                format_args!("{hunks} of {}, now looked for in every change", paths.join(", ")),
            );
        }
        let mut left_out: Vec<&OmittedEdit> = self.left_out.iter().collect();
        left_out.sort_by_key(|left| left.why);
        for alike in left_out.chunk_by(|a, b| a.why == b.why) {
            out.line(format_args!("           left out {}: {}", some_of(alike, 3), alike[0].why));
        }
        if !self.still_stands.is_empty() {
            let places = count(self.still_stands.len(), "place");
            out.put(WARN, format_args!("The same bug still stands in {places}:")).line("");
        }
        for finding in self.still_stands.iter().take(PLACES_SHOWN) {
            let code = finding.excerpt.as_deref().and_then(|code| code.lines().next());
            out.put(PLAIN, format_args!("  {}  ", finding.place()))
                .line(code.unwrap_or_default().trim());
        }
        if self.still_stands.len() > PLACES_SHOWN {
            out.hint("`git lessons scan` lists them all.");
        }
    }
}
