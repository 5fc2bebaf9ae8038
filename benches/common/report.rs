//! A table of costs, each judged against its target.

use super::{Cost, Table};

pub struct Report {
    table: Table,
}

impl Report {
    pub fn start() -> Self {
        let headings = ["Command", "Wall ms", "CPU ms", "Peak MB", "Target", "Result"];
        Self { table: Table::start(&headings) }
    }

    pub fn row(&self, name: &str, cost: Cost, target: Target) {
        let [wall, cpu, peak] =
            [cost.wall_ms, cost.cpu_ms, cost.peak_mb].map(|figure| format!("{figure:.1}"));
        let (target, result) = target.judge(cost.wall_ms);
        self.table.row(&[name, &wall, &cpu, &peak, &target, &result]);
    }

    /// A row for a figure that is not a cost.
    pub fn figure(&self, name: &str, target: &str, result: &str) {
        self.table.row(&[name, "", "", "", target, result]);
    }
}

pub enum Target {
    None,
    UnderMs(f64),
    AtMostTimes(f64, &'static str, Cost),
    TimesFaster(f64, Cost),
    MbPerSecond { least: f64, megabytes: f64 },
}

impl Target {
    /// The target in words, and how a wall time fares against it.
    fn judge(self, wall_ms: f64) -> (String, String) {
        let verdict = |met| if met { "met" } else { "missed" };
        match self {
            Self::None => Default::default(),
            Self::UnderMs(limit) => {
                (format!("under {limit} ms"), verdict(wall_ms < limit).to_owned())
            }
            Self::AtMostTimes(limit, name, other) => {
                let ratio = wall_ms / other.wall_ms;
                (
                    format!("at most {limit}× {name}"),
                    format!("{ratio:.1}×, {}", verdict(ratio <= limit)),
                )
            }
            Self::TimesFaster(least, other) => {
                let ratio = other.wall_ms / wall_ms;
                (format!("{least}× faster"), format!("{ratio:.0}×, {}", verdict(ratio >= least)))
            }
            Self::MbPerSecond { least, megabytes } => {
                let rate = megabytes / wall_ms * 1e3;
                (format!("{least} MB/s"), format!("{rate:.0} MB/s, {}", verdict(rate >= least)))
            }
        }
    }
}
