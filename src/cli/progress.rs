//! A progress bar for work on many commits. It appears only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

/// Runs `work`, which reports how many commits are done, of how many.
pub fn over_commits<T>(work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
    let style = ProgressStyle::with_template("{wide_bar} {pos} of {len} commits");
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let result = work(&|done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}
