//! What the benches share: throwaway repositories, the cost of cold processes, and tables.

mod cost;
mod history;
mod report;
mod scratch;
mod sources;
mod table;

use std::path::{Path, PathBuf};

pub use cost::{Cost, side_by_side};
pub use history::{Change, History};
pub use report::{Report, Target};
pub use scratch::{Scratch, output};
pub use sources::Sources;
pub use table::Table;

/// A folder of outside data, which lies beside the project and is no part of it.
pub fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(name)
}

/// The words after `--` on cargo's command line.
pub fn arguments() -> Vec<String> {
    std::env::args().skip(1).filter(|argument| argument != "--bench").collect()
}

/// The parts of a bench that the arguments name, or all of them if there are none.
pub fn chosen<Part: Copy>(parts: &[(&str, Part)]) -> Vec<Part> {
    chosen_by(&arguments(), parts)
}

/// As [`chosen`], by some of the arguments.
pub fn chosen_by<Part: Copy>(arguments: &[String], parts: &[(&str, Part)]) -> Vec<Part> {
    let (names, all): (Vec<&str>, Vec<Part>) = parts.iter().copied().unzip();
    let named = |wanted: &String| match names.iter().position(|name| name == wanted) {
        Some(place) => all[place],
        None => panic!("there is no part `{wanted}`; choose among {}", names.join(", ")),
    };
    let chosen: Vec<Part> = arguments.iter().map(named).collect();
    if chosen.is_empty() { all } else { chosen }
}
