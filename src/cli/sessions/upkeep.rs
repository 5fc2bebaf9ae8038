//! `git lessons sessions verify`, `forget` and `rebuild`

use serde::Serialize;

use crate::agents::hook::forget_session;
use crate::cli::ui::{BAD, Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::{IntegrityReport, Journal};
use crate::text::count;

#[derive(Serialize)]
struct Forgotten {
    forgotten: Vec<String>,
}

#[derive(Serialize)]
struct Rebuilt {
    events: usize,
}

pub fn verify(repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    ui.show(&Journal::require(repo)?.verify()?)
}

pub fn forget(ids: &[String], repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let mut journal = Journal::require(repo)?;
    let mut numbers =
        ids.iter().map(|id| journal.find_session(id)).collect::<Result<Vec<_>>>()?.concat();
    numbers.sort_unstable();
    numbers.dedup();
    let forgotten: Vec<String> =
        numbers.iter().map(|&number| Ok(journal.session(number)?.id)).collect::<Result<_>>()?;
    forgotten.iter().for_each(|id| forget_session(repo, id));
    let outcome = journal.forget(&numbers);
    // Even if the last step of forgetting has to wait.
    crate::learn::discard(repo).and(outcome)?;
    ui.show(&Forgotten { forgotten })
}

pub fn rebuild(repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let mut journal = Journal::require(repo)?;
    let events = journal.rebuild()?;
    journal.scrub()?;
    ui.show(&Rebuilt { events })
}

impl Report for IntegrityReport {
    fn render(&self, out: &mut Text) {
        for problem in &self.problems {
            out.put(BAD, "damaged  ").line(problem);
        }
        if self.problems.is_empty() {
            let (events, sessions) = (count(self.events, "event"), count(self.sessions, "session"));
            out.line(format!(
                "The journal is whole: {events} in {sessions}, and {}.",
                count(self.archives, "archived file")
            ));
        } else {
            out.hint("`git lessons sessions forget ID` removes a damaged session.");
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(!self.problems.is_empty())
    }
}

impl Report for Forgotten {
    fn render(&self, out: &mut Text) {
        self.forgotten.iter().for_each(|id| out.line(format!("Forgot session {id}.")));
    }
}

impl Report for Rebuilt {
    fn render(&self, out: &mut Text) {
        out.line(format!("Rebuilt the indexes from {}.", count(self.events, "event")));
    }
}
