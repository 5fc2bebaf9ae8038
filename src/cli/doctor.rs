//! `git lessons doctor`

use serde::Serialize;

use super::ui::{BAD, GOOD, Outcome, Report, Text, Ui, WARN};
use crate::doctor::{self, Diagnosis, DiagnosisLevel, DoctorOptions};
use crate::error::Result;
use crate::git::Repo;
use crate::text::some_of;

/// Check that the set-up works, and find lessons that want attention
///
/// Tries the real pre-push hook, compares both refs with the remote, and looks at agents' wiring
/// and at the lessons. It changes nothing. Exit 1 means a problem; warnings do not count.
#[derive(clap::Args)]
pub struct Args {
    /// Do not ask the remote; go by the last fetch
    #[arg(long)]
    offline: bool,
    /// Try the pre-push hook even if it runs other things before the gate
    #[arg(long)]
    run_hook: bool,
}

#[derive(Serialize)]
struct DoctorReport {
    passed: Vec<Diagnosis>,
    findings: Vec<Diagnosis>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let all =
        doctor::examine(repo, &DoctorOptions { offline: args.offline, run_hook: args.run_hook });
    let (passed, findings) = all.into_iter().partition(|found| found.level == DiagnosisLevel::Ok);
    ui.show(&DoctorReport { passed, findings })
}

impl Report for DoctorReport {
    fn render(&self, out: &mut Text) {
        const INDENT: usize = 9;
        for Diagnosis { level, message, lessons, fix, .. } in
            self.passed.iter().chain(&self.findings)
        {
            let style = match level {
                DiagnosisLevel::Ok => GOOD,
                DiagnosisLevel::Warning => WARN,
                DiagnosisLevel::Problem => BAD,
            };
            out.put(style, format!("{level:INDENT$}"))
                .line(message.replace('\n', &format!("\n{:INDENT$}", "")));
            if !lessons.is_empty() {
                out.field(INDENT, "lessons", some_of(lessons, 8));
            }
            fix.iter().for_each(|fix| out.field(INDENT, "fix", fix));
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(
            self.findings.iter().any(|found| found.level == DiagnosisLevel::Problem),
        )
    }
}
