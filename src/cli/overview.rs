//! `git lessons`, with no command.

use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui, state_style};
use crate::doctor::{Overview, SetupStage};
use crate::error::Result;
use crate::git::Repo;
use crate::text::count;

pub fn run(repo: Result<Repo>, ui: &mut Ui) -> Result<Outcome> {
    ui.show(&Overview::of(repo)?)
}

impl Report for Overview {
    fn render(&self, out: &mut Text) {
        let lessons: usize = self.states.values().sum();
        match self.stage {
            SetupStage::NoRepository => out.line("git-lessons cannot open a repository here."),
            SetupStage::NoLedger => out.line("This repository has no lessons yet."),
            SetupStage::HasLedger if lessons == 0 => out.line("The ledger is empty."),
            SetupStage::HasLedger if lessons == self.starters => out
                .line(format_args!("{}, and none of your own.", count(lessons, "starter lesson"))),
            SetupStage::HasLedger => {
                out.put(PLAIN, count(lessons, "lesson"));
                // The states that want attention come last in their own order.
                for (index, (state, lessons)) in self.states.iter().rev().enumerate() {
                    out.put(PLAIN, if index == 0 { ": " } else { ", " })
                        .put(state_style(*state), format_args!("{lessons} {state}"));
                }
                out.line(".");
            }
        }
        out.line("");
        match &self.next {
            Some(next) => {
                out.line(&next.why);
                out.put(PLAIN, "  ").put(BOLD, &next.command).line("");
            }
            None => out.line("Nothing needs doing."),
        }
        out.put(DIM, "\n`git lessons -h` lists the commands.").line("");
    }
}
