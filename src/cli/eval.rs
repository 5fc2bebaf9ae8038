//! `git lessons eval`

use std::path::PathBuf;

use serde::Serialize;

use super::args::one_of;
use super::checks::RunArgs;
use super::fix::AgentArgs;
use super::ui::{BAD, BOLD, DIM, Outcome, PLAIN, Report, Text, Ui, WARN};
use crate::error::Result;
use crate::estimate::FEWEST_TO_COMPARE;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::repair::eval::{
    Arm, ArmTally, Cases, EvalReading, EvalSummary, Evaluation, Redo, Sample,
};
use crate::text::{count, one_line};
use crate::verdict::seek_consent;

const RUNS_LISTED: usize = 10;
const EXAMPLE: &str = r#"A file of cases:
  [[case]]
  id = "invoice-page"
  task = "Add a page that shows an invoice by its id."
  lessons = ["owner-scope"]    # their guards and checks judge the result"#;

/// Measure whether lessons keep your agent from repeating mistakes
///
/// Each task is run with lessons and without, in scratch copies, and judged by guards and checks.
/// Every run costs what your agent costs. Each leaves a receipt, so the same command goes on where
/// it stopped. Exits 1 if a run crashed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
#[command(mut_arg("timeout", |it| it.help("Stop the agent, a check or a judge after this long")))]
pub struct Args {
    /// A TOML file of cases, or `starter` for those of the starter lessons
    cases: PathBuf,
    #[command(flatten)]
    agent: AgentArgs,
    /// How many times to run each case in each arm
    #[arg(long, value_name = "N", default_value_t = FEWEST_TO_COMPARE)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    samples: u32,
    /// Run only these cases
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    case: Vec<String>,
    /// Run this arm on both sides, to see how far results differ by chance
    #[arg(long, value_name = "ARM", value_parser = one_of::<Arm>())]
    same_arm: Option<Arm>,
    /// Put the briefing in the prompt, for an agent that has no hooks
    #[arg(long)]
    brief_in_prompt: bool,
    /// Make these runs again, though they have a receipt
    #[arg(long, value_name = "RUNS", value_parser = one_of::<Redo>())]
    redo: Option<Redo>,
    /// Keep the receipts here [default: .git/lessons/eval]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Count the runs, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    running: RunArgs,
}

#[derive(Serialize)]
struct EvalPlan {
    dry_run: bool,
    agent: String,
    cases: Vec<String>,
    to_run: usize,
    /// The runs that have a receipt.
    resumed: usize,
}

#[derive(Serialize)]
struct EvalReport {
    #[serde(flatten)]
    summary: EvalSummary,
    resumed: usize,
    receipts: PathBuf,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = Ledger::open(repo)?;
    ui.warn_all(ledger.warnings());
    let cases = Cases::load(repo, &ledger, &args.cases, &args.case)?;
    ui.warn_all(&cases.warnings);
    let launcher = args.agent.launcher(repo)?.with_wiring();
    let receipts = args.out.unwrap_or_else(|| repo.state_dir().join("eval"));
    let arms = args.same_arm.map_or([Arm::With, Arm::Without], |arm| [arm; 2]);
    let evaluation = Evaluation {
        repo,
        ledger: &ledger,
        launcher: &launcher,
        cases: &cases,
        arms,
        samples: args.samples,
        brief_in_prompt: args.brief_in_prompt,
        timeout: args.running.timeout(),
        receipts: &receipts,
        redo: args.redo.unwrap_or_default(),
    };
    let plan = evaluation.plan()?;
    let resumed = plan.iter().filter(|it| it.earlier.is_some()).count();
    let planned = EvalPlan {
        dry_run: args.dry_run,
        agent: launcher.to_string(),
        cases: cases.cases.iter().map(|case| case.written.id.clone()).collect(),
        to_run: plan.len() - resumed,
        resumed,
    };
    if args.dry_run {
        return ui.show(&planned);
    }
    args.running
        .supervise(false, ui, |it| seek_consent(repo, cases.lessons(), true, it.supervisor))?;
    ui.aside(|out| planned.render(out));
    let mut made = 0;
    let (summary, warnings) = evaluation.carry_out(plan, |sample| {
        made += 1;
        ui.aside(|out| {
            out.put(DIM, format_args!("[{made}/{}] ", planned.to_run));
            out.line(format_args!("{}: {}", name_of(sample, arms), sample.result));
        });
    })?;
    ui.warn_all(warnings);
    ui.show(&EvalReport { summary, resumed, receipts })
}

fn side_name(side: usize, arms: [Arm; 2]) -> String {
    let again = if side == 1 && arms[0] == arms[1] { " again" } else { "" };
    format!("{} lessons{again}", arms[side])
}

fn name_of(sample: &Sample, arms: [Arm; 2]) -> String {
    format!("{}, {}, run {}", sample.case, side_name(sample.side, arms), sample.sample)
}

impl Report for EvalPlan {
    fn render(&self, out: &mut Text) {
        let (runs, cases) = (count(self.to_run, "run"), count(self.cases.len(), "case"));
        out.put(PLAIN, format_args!("{runs} of {} to make, on {cases}", self.agent));
        match self.resumed {
            0 => out.line("."),
            resumed => out.line(format_args!("; {resumed} more are read from their receipts.")),
        }
    }
}

impl Report for EvalReport {
    fn render(&self, out: &mut Text) {
        let EvalSummary { crashed, unfinished, arms, difference, .. } = &self.summary;
        self.list_left_out(out, "Crashed", crashed);
        if !unfinished.is_empty() {
            self.list_left_out(out, "Unfinished", unfinished);
        }
        out.put(BOLD, "\nRepeated mistakes").line("");
        let names = [0, 1].map(|side| side_name(side, self.arms()));
        let width = names[1].len();
        for (name, arm) in names.iter().zip(arms) {
            let rate = arm.rate.map_or("no run was judged".to_owned(), |rate| {
                format!("{}, {}", repeats(arm), rate.in_percent())
            });
            out.line(format_args!("  {name:width$}  {rate}"));
        }
        if let Some(difference) = difference {
            out.line(format_args!("  {:width$}  {}", "difference", difference.in_points()));
        }
        out.line(format_args!("{}\n", self.reading()));
        self.list_cases(out, &names);
        out.put(DIM, "Receipts: ").line(self.receipts.display());
        if !crashed.is_empty() {
            out.hint("once the cause is gone, add `--redo crashed`.");
        }
        if arms.iter().any(|arm| arm.arm == Arm::With && arm.judged > 0 && arm.briefed == 0) {
            out.hint(
                "the lessons were never briefed, so this does not measure briefings. See that \
                 `git lessons brief --task` finds them; if it does, add --brief-in-prompt.",
            );
        }
    }

    fn outcome(&self) -> Outcome {
        Outcome::finding_if(!self.summary.crashed.is_empty())
    }
}

impl EvalReport {
    fn arms(&self) -> [Arm; 2] {
        self.summary.arms.each_ref().map(|tally| tally.arm)
    }

    fn list_left_out(&self, out: &mut Text, what: &str, samples: &[Sample]) {
        out.put(if samples.is_empty() { BOLD } else { BAD }, format_args!("{what}: "));
        if samples.is_empty() {
            return out.line("none");
        }
        let [one, other] = [0, 1].map(|side| {
            let own = samples.iter().filter(|it| it.side == side).count();
            format!("{own} of {} {}", self.summary.arms[side].runs, side_name(side, self.arms()))
        });
        out.line(format_args!("{one}, {other}. These count neither way."));
        for sample in samples.iter().take(RUNS_LISTED) {
            out.line(format_args!("  {}: {}", name_of(sample, self.arms()), one_line(&sample.why)));
        }
        if samples.len() > RUNS_LISTED {
            out.line(format_args!("  and {} more", samples.len() - RUNS_LISTED));
        }
    }

    fn reading(&self) -> String {
        let [one, other] = self.arms();
        match self.summary.reading {
            EvalReading::TooFew => format!(
                "The sample is too small to compare: each arm needs {FEWEST_TO_COMPARE} judged runs."
            ),
            _ if one == other => "Both arms were the same, so this difference is noise.".into(),
            EvalReading::MayBeChance => {
                "The interval includes zero: there is no effect, or the sample is too small to \
                 show it."
                    .into()
            }
            EvalReading::Fewer => "On these cases, lessons made mistakes rarer.".into(),
            EvalReading::More => "On these cases, lessons made mistakes more common.".into(),
        }
    }

    fn list_cases(&self, out: &mut Text, [one, other]: &[String; 2]) {
        let cases = &self.summary.cases;
        let width = cases.iter().map(|case| case.id.chars().count()).fold(4, usize::max);
        out.put(BOLD, format_args!("{:width$}  {one}  {other}  briefed", "Case")).line("");
        for case in cases {
            let [first, second] = case.arms.each_ref().map(repeats);
            let [at_first, at_second] = [one.len(), other.len()];
            out.put(
                PLAIN,
                format_args!("{:width$}  {first:at_first$}  {second:at_second$}  ", case.id),
            );
            let with_lessons = || case.arms.iter().filter(|it| it.arm == Arm::With);
            let briefed: u32 = with_lessons().map(|it| it.briefed).sum();
            let judged: u32 = with_lessons().map(|it| it.judged).sum();
            let style = if briefed < judged { WARN } else { PLAIN };
            out.put(style, format_args!("{briefed} of {judged}")).line("");
        }
        out.line("");
    }
}

fn repeats(arm: &ArmTally) -> String {
    format!("{} of {}", arm.repeated, arm.judged)
}
