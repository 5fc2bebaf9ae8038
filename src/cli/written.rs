//! What the commands that change one lesson print.

use serde::Serialize;

use super::ui::{BOLD, Outcome, PLAIN, Report, Text, Ui};
use crate::author::Written;
use crate::error::Result;
use crate::text::one_line;

#[derive(Serialize)]
pub struct WriteReport<'a> {
    #[serde(skip)]
    verb: &'a str,
    #[serde(skip)]
    hint: Option<String>,
    #[serde(flatten)]
    written: &'a Written,
}

/// Prints `<verb> <id>: <title>`, after the change's warnings.
pub fn show(verb: &str, written: &Written, hint: Option<String>, ui: &mut Ui) -> Result<Outcome> {
    ui.warn_all(&written.warnings);
    ui.show(&WriteReport { verb, hint, written })
}

impl<'a> WriteReport<'a> {
    pub fn new(verb: &'a str, written: &'a Written) -> Self {
        Self { verb, hint: None, written }
    }
}

impl Report for WriteReport<'_> {
    fn render(&self, out: &mut Text) {
        let Written { id, commit, lesson, .. } = self.written;
        if commit.is_none() {
            return out.line(format_args!("Nothing changed in {id}."));
        }
        out.put(PLAIN, format_args!("{} ", self.verb))
            .put(BOLD, id)
            .line(format_args!(": {}", one_line(&lesson.title)));
        self.hint.iter().for_each(|hint| out.hint(hint));
        if self.written.draft {
            out.hint("this is a draft; `git lessons propose` asks the team to review it.");
        }
    }
}
