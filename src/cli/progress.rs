//! Showing that a long job, such as the first fetch of a large team's proofs, is under way.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::ui::Ui;
use crate::git::Repo;
use crate::text::inert;

/// Until then a job says nothing, so that it does not draw over git's question for a password.
const QUIET_AT_FIRST: Duration = Duration::from_secs(1);
/// Where there is no terminal, as in CI, a line now and then takes the spinner's place.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

/// It draws only on a terminal, and clears its line when it is dropped.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
    ProgressBar::new_spinner()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_finish(ProgressFinish::AndClear)
}

/// Shows on standard error how far `job` has come, once it has taken a while.
pub fn shown<T>(repo: &Repo, job: impl FnOnce(&Repo) -> T) -> T {
    let (spinner, last_line) = (spinner(), Mutex::new(Instant::now()));
    let watcher = {
        let spinner = spinner.clone();
        move |doing: &str| {
            if io::stderr().is_terminal() {
                if spinner.elapsed() >= QUIET_AT_FIRST {
                    spinner.set_message(inert(doing).into_owned());
                    spinner.tick();
                }
            } else if let Ok(mut last_line) = last_line.lock()
                && last_line.elapsed() >= BETWEEN_LINES
            {
                *last_line = Instant::now();
                Ui::new(false).aside(|out| out.line(format_args!("git-lessons: {doing}")));
            }
        }
    };
    let done = job(&repo.watched_by(watcher));
    spinner.finish_and_clear();
    done
}

/// Runs `work`, which reports how many commits are done, of how many.
pub fn over_commits<T>(work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    with_bar("{wide_bar} {pos} of {len} commits", work)
}

/// The same for work that goes through several kinds of things, one after the other.
pub fn while_doing<T>(job: &str, work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    with_bar(&format!("{job} {{wide_bar}} {{pos}} of {{len}}"), work)
}

fn with_bar<T>(template: &str, work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    let style = ProgressStyle::with_template(template);
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let result = work(&|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}
