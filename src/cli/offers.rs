//! `git lessons import --all` on a terminal: the lessons that were found, one question each.

use std::collections::BTreeMap;

use serde::Serialize;

use super::findings;
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui};
use crate::error::Result;
use crate::finding::Finding;
use crate::git::Repo;
use crate::import::{self, Offer, Offers, Skipped};
use crate::lesson::{BugHunk, Kind, Lesson, Retired};
use crate::text::{clip, count, some_of};

const MAX_NOTES: usize = 5;
const MAX_FIELD_CHARS: usize = 300;
const MAX_DIFF_LINES: usize = 5;
const MAX_PLACES: usize = 10;

#[derive(Clone, Copy)]
enum Choice {
    Accept,
    Edit,
    Skip,
    Quit,
}

#[derive(Default, Serialize)]
struct Tally {
    accepted: usize,
    skipped: usize,
    left: usize,
    findings: Vec<Finding>,
    /// Whether an accepted lesson could block, once it is promoted.
    has_guards: bool,
}

pub fn go_through(offers: &Offers, skipped: &Skipped, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    ui.aside(|out| introduction(offers, out));
    let (all, mut tally) = (&offers.best_first, Tally::default());
    for (at, offer) in all.iter().enumerate() {
        ui.aside(|out| card(offer, at + 1, all.len(), out));
        ui.warn_all(offer.hazards()?);
        match settle(offer, skipped, repo, ui)? {
            Choice::Accept | Choice::Edit => {
                tally.accepted += 1;
                tally.has_guards |= offer.lesson().has_guards();
            }
            Choice::Skip => tally.skipped += 1,
            Choice::Quit => break,
        }
    }
    let left = &all[tally.accepted + tally.skipped..];
    tally.left = left.len();
    tally.findings = import::standing_bugs(repo, left.iter().map(Offer::lesson))?;
    ui.show(&tally)
}

/// Asks until the answer is one that could be carried out.
fn settle(offer: &Offer, skipped: &Skipped, repo: &Repo, ui: &mut Ui) -> Result<Choice> {
    loop {
        let answer = ui.ask("[a]ccept, [e]dit, [s]kip or [q]uit?")?;
        let choice = match answer.map(|it| it.to_lowercase()).as_deref() {
            Some("a" | "accept" | "y" | "yes") => Choice::Accept,
            Some("e" | "edit") => Choice::Edit,
            Some("s" | "skip" | "n" | "no") => Choice::Skip,
            Some("q" | "quit") | None => Choice::Quit,
            Some(_) => continue,
        };
        let done = match choice {
            Choice::Accept => offer.accept(repo),
            Choice::Edit => offer.edit(repo),
            Choice::Skip => offer.skip(skipped).map(|()| Vec::new()),
            Choice::Quit => Ok(Vec::new()),
        };
        match done {
            Ok(warnings) => {
                ui.warn_all(warnings);
                return Ok(choice);
            }
            Err(error) => drop(ui.fail(&error)),
        }
    }
}

fn introduction(offers: &Offers, out: &mut Text) {
    for note in offers.notes.iter().take(MAX_NOTES) {
        out.put(DIM, "note: ").line(note);
    }
    if offers.notes.len() > MAX_NOTES {
        let more = offers.notes.len() - MAX_NOTES;
        out.put(DIM, "note: ").line(format_args!("and {more} more, which --dry-run lists"));
    }
    let mut kinds = BTreeMap::new();
    for offer in &offers.best_first {
        *kinds.entry(offer.kind).or_insert(0) += 1;
    }
    let kinds: Vec<String> = kinds.iter().map(|(kind, n)| count(*n, &kind.to_string())).collect();
    if !kinds.is_empty() {
        out.put(BOLD, format_args!("Found {}.", kinds.join(", ")));
        out.line(" The best come first, and each answer is saved, so quit when you like.");
    }
}

fn card(offer: &Offer, number: usize, total: usize, out: &mut Text) {
    let lesson = offer.lesson();
    out.put(DIM, format_args!("\n{number}/{total}  ")).put(BOLD, &lesson.title).line("");
    if let Some(Retired::Wrong { reason }) = &lesson.retired {
        out.field(2, "avoid", reason);
    }
    let repeats_body = lesson.kind != Kind::Defect && lesson.fix.is_some();
    let why = Some(&lesson.body).filter(|body| !body.is_empty() && !repeats_body);
    for (label, text) in
        [("symptom", lesson.symptom.as_ref()), ("fix", lesson.fix.as_ref()), ("why", why)]
    {
        text.inspect(|text| out.field(2, label, clip(text, MAX_FIELD_CHARS)));
    }
    let paths: Vec<_> = lesson.paths.iter().collect();
    if !paths.is_empty() {
        out.field(2, "paths", some_of(&paths, 3));
    }
    let waits = if offer.is_in_ledger { "; imported earlier, and stays if skipped" } else { "" };
    out.field(2, "from", format_args!("{}{waits}", origin(lesson)));
    lesson.bug.first().inspect(|hunk| changed_lines(hunk, out));
}

fn origin(lesson: &Lesson) -> &str {
    lesson.source.as_deref().unwrap_or("the ledger")
}

/// The lines that the fix took out and put in, without those around them.
fn changed_lines(hunk: &BugHunk, out: &mut Text) {
    for (style, sign, side, other) in
        [(BAD, '-', &hunk.was, &hunk.now), (GOOD, '+', &hunk.now, &hunk.was)]
    {
        let is_changed = |line: &&str| !other.lines().any(|it| it.trim() == line.trim());
        let lines: Vec<&str> = side.lines().filter(is_changed).collect();
        let text = crate::text::dedent(&lines.join("\n"));
        for (at, line) in text.lines().enumerate().take(MAX_DIFF_LINES + 1) {
            let line = if at == MAX_DIFF_LINES && lines.len() > at + 1 { "…" } else { line };
            out.put(style, format_args!("    {sign} {line}")).line("");
        }
    }
}

impl Report for Tally {
    fn render(&self, out: &mut Text) {
        let Self { accepted, skipped, left, .. } = *self;
        if accepted + skipped + left == 0 {
            out.line("There is nothing new to import.");
        } else {
            let lessons = count(accepted, "lesson");
            out.put(BOLD, format_args!("\nAccepted {lessons}, and skipped {skipped}.")).line("");
        }
        if left > 0 {
            out.hint(format_args!("`git lessons import --all` goes on with the other {left}."));
        }
        if self.has_guards {
            out.hint("they only brief and warn; `git lessons update ID --promote` lets one block.");
        }
        standing_bugs(&self.findings, out);
    }
}

/// How every `import --all` ends.
pub fn standing_bugs(found: &[Finding], out: &mut Text) {
    if found.is_empty() {
        return out.line("No bug that these lessons know was found in the code.");
    }
    let places = count(found.len(), "place");
    out.put(PLAIN, "\n")
        .put(BOLD, format_args!("A bug that was once fixed may still stand in {places}:"))
        .line("");
    found.iter().take(MAX_PLACES).for_each(|finding| findings::located(out, finding));
    if found.len() > MAX_PLACES {
        out.line(format_args!("and {} more", found.len() - MAX_PLACES));
    }
    findings::how_to_allow(out, found);
}
