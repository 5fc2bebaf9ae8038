//! What the benches share: throwaway repositories, the cost of cold processes, and tables.

mod cost;
mod scratch;
mod sources;
mod table;

use std::path::{Path, PathBuf};

pub use cost::{Cost, side_by_side};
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
