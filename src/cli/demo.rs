//! `git lessons demo`

use serde::Serialize;

use super::ui::{BOLD, DIM, GOOD, Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::setup::demo::{self, Scene};

/// Watch the whole story in a made-up repository
///
/// The commands are real. They run in a temporary folder, which is removed afterwards, and
/// nothing else is touched.
#[derive(clap::Args)]
pub struct Args {}

#[derive(Serialize)]
struct DemoReport {
    made_up: bool,
    scenes: Vec<Scene>,
}

pub fn run(_: Args, ui: &mut Ui) -> Result<Outcome> {
    ui.show(&DemoReport { made_up: true, scenes: demo::play()? })
}

impl Report for DemoReport {
    fn render(&self, out: &mut Text) {
        out.put(
            DIM,
            "This story is made up. The commands are real, and ran in a temporary folder.",
        )
        .line("");
        for Scene { narration, command, output, .. } in &self.scenes {
            if !narration.is_empty() {
                out.put(GOOD, format_args!("\n# {narration}")).line("");
            }
            out.put(BOLD, format_args!("$ {command}")).line("");
            output.lines().for_each(|line| out.line(line));
        }
        out.line(
            "\nThe folder is gone again. To start for real, \
             run `git lessons init` in a repository.",
        );
    }
}
