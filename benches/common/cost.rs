//! Measures whole processes, from start to exit.

use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall_ms: f64,
    /// User and system time, children included: steadier than wall time on a busy machine.
    pub cpu_ms: f64,
    pub peak_mb: f64,
}

impl Cost {
    /// Runs the command once. It must succeed, or a quick failure would pass for speed.
    pub fn of(command: &mut Command) -> Self {
        let (cost, status) = Self::with_status(command.stdout(Stdio::null()).stderr(Stdio::null()));
        assert!(status.success(), "{command:?}: {status}");
        cost
    }

    /// Runs a command that may fail.
    pub fn with_status(command: &mut Command) -> (Self, ExitStatus) {
        let started = Instant::now();
        let ended = command.spawn().and_then(|child| child.wait4()).expect("the command runs");
        let wall = started.elapsed();
        let cost = Self {
            wall_ms: wall.as_secs_f64() * 1e3,
            cpu_ms: (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3,
            peak_mb: ended.rusage.maxrss as f64 / 1e6,
        };
        (cost, ended.status)
    }

    /// The median times and the highest peak.
    pub fn typical(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| {
            let mut figures: Vec<f64> = samples.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[figures.len() / 2]
        };
        Self {
            wall_ms: median(|cost| cost.wall_ms),
            cpu_ms: median(|cost| cost.cpu_ms),
            peak_mb: samples.iter().map(|cost| cost.peak_mb).fold(0.0, f64::max),
        }
    }
}

/// The typical cost of each command, which is made anew for each round.
///
/// They take turns, so that a change in the machine's load falls on all alike. A first round warms
/// the page cache and is not counted.
pub fn side_by_side<const N: usize>(
    rounds: usize,
    commands: [&dyn Fn(usize) -> Command; N],
) -> [Cost; N] {
    let mut samples = [const { Vec::new() }; N];
    for round in 0..=rounds {
        for (command, samples) in commands.iter().zip(&mut samples) {
            samples.push(Cost::of(&mut command(round)));
        }
    }
    samples.map(|samples| Cost::typical(&samples[1..]))
}
