//! A briefing as plain text. Every line starts with words of ours, so a lesson's text cannot pose
//! as anything else.

use super::briefing::{Briefing, BriefingEntry};
use super::thresholds::Tier;
use crate::lesson::{Kind, Lesson, Retired};
use crate::text::{count, inert, some_of};

/// The most characters of a title, and of any other field. `show` has the rest.
const LONGEST_TITLE: usize = 160;
const LONGEST_FIELD: usize = 400;

/// A cautious guess at what a model's tokenizer makes of `text`.
pub fn tokens(text: &str) -> usize {
    let ascii = text.bytes().filter(u8::is_ascii).count();
    ascii.div_ceil(4) + (text.chars().count() - ascii)
}

impl Briefing {
    /// Takes from the end, first a lesson's details and then its line, until the text fits.
    /// Lessons of a later provenance go before any of an earlier one.
    pub fn fit(&mut self, fits: impl Fn(&str) -> bool) -> String {
        let sure: Vec<_> = (self.lessons.iter().filter(|entry| entry.tier == Tier::Full))
            .map(|entry| entry.id.clone())
            .collect();
        loop {
            let text = self.text();
            self.tokens = tokens(&text);
            let last = (0..self.lessons.len()).max_by_key(|at| self.lessons[*at].provenance);
            let Some(last) = last.filter(|_| !fits(&text)) else { return text };
            if self.lessons[last].tier == Tier::Full {
                self.lessons[last].tier = Tier::Line;
                self.lessons.sort_by_key(|entry| (entry.tier, entry.provenance));
            } else {
                self.more += usize::from(sure.contains(&self.lessons.remove(last).id));
            }
        }
    }

    /// Empty when there is nothing to say.
    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        let mut previous = None;
        for entry in &self.lessons {
            match entry.tier {
                Tier::Full if self.compact => lines.push(entry.compact()),
                Tier::Full => {
                    lines.extend(previous.map(|_| String::new()));
                    lines.push(entry.headline());
                    lines.extend(
                        entry.details().iter().map(|(label, text)| {
                            format!("  {label}: {}", clip(text, LONGEST_FIELD))
                        }),
                    );
                }
                Tier::Line => {
                    if previous != Some(Tier::Line) {
                        lines.extend(previous.map(|_| String::new()));
                        lines.push("May apply (`git lessons show ID`):".to_owned());
                    }
                    lines.push(entry.line());
                }
            }
            previous = Some(entry.tier);
        }
        if self.more > 0 && !lines.is_empty() {
            lines.push(format!("At least {} did not fit.", count(self.more, "more lesson")));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

impl BriefingEntry {
    fn headline(&self) -> String {
        let label = match (&self.lesson.retired, self.lesson.kind) {
            (Some(Retired::Wrong { .. }), _) => "AVOID".to_owned(),
            (Some(Retired::Replaced { .. } | Retired::Obsolete), _) => "retired".to_owned(),
            (None, kind) => kind.to_string(),
        };
        let draft = if self.draft { " (draft, not yet reviewed)" } else { "" };
        format!("{label} [{}] {}{draft}", self.id, clip(&self.title, LONGEST_TITLE))
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let lesson = &*self.lesson;
        let mut details = Vec::new();
        details.extend(lesson.symptom.clone().map(|symptom| ("symptom", symptom)));
        details.extend(advice(lesson));
        details.extend(self.doubt().map(|doubt| ("not proven", doubt)));
        let seen_to_fail =
            |commit| ("check", format!("seen to fail at {commit:.12}, which has the bug"));
        details.extend(self.fails_at.as_ref().map(seen_to_fail));
        details.retain(|(_, text)| !text.trim().is_empty());
        details
    }

    fn line(&self) -> String {
        let note = match (&self.lesson.retired, self.doubt()) {
            (Some(Retired::Replaced { by }), _) => format!(" (replaced by {by})"),
            (_, Some(doubt)) => format!(" (not proven: {})", clip(&doubt, LONGEST_TITLE)),
            (_, None) => String::new(),
        };
        format!("- {}{note}", self.headline())
    }

    fn compact(&self) -> String {
        let advice = advice(&self.lesson).into_iter().next();
        let advice =
            advice.map(|(label, text)| format!("; {label}: {}", clip(&text, LONGEST_TITLE)));
        self.line() + &advice.unwrap_or_default()
    }

    /// What stands between the lesson and a proof.
    fn doubt(&self) -> Option<String> {
        if self.state.is_some_and(|state| state.kind().is_none()) {
            return None;
        }
        let state = self.state.map_or("could not check".to_owned(), |state| state.to_string());
        Some(match self.changed.as_slice() {
            [] => state,
            changed => format!("{state}, changed {}", some_of(changed, 3)),
        })
    }
}

/// What to do about the lesson. The fix of a retired one is the last thing to repeat.
fn advice(lesson: &Lesson) -> Vec<(&'static str, String)> {
    match &lesson.retired {
        Some(Retired::Wrong { reason }) => return vec![("retired as wrong", reason.clone())],
        Some(Retired::Replaced { by }) => return vec![("replaced by", by.to_string())],
        Some(Retired::Obsolete) | None => {}
    }
    let mut advice = Vec::new();
    match &lesson.fix {
        Some(fix) => advice.push(("fix", fix.clone())),
        None if !lesson.body.trim().is_empty() => advice.push(("note", lesson.body.clone())),
        None => {}
    }
    if lesson.kind == Kind::Tombstone && !lesson.names.is_empty() {
        advice.push(("do not use", some_of(&lesson.names, 8)));
    }
    if lesson.kind == Kind::Retraction && !lesson.quotes.is_empty() {
        advice.push(("do not repeat", lesson.quotes.join(" | ")));
    }
    advice
}

fn clip(text: &str, most: usize) -> String {
    inert(&crate::text::clip(text, most)).into_owned()
}
