//! What each run leaves behind: enough to check its result, and not to run it again.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use crate::disk;
use crate::error::{Code, Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SampleResult {
    /// The agent or what judges it did not run to its end.
    Crashed,
    /// The agent changed nothing, or the case's `done` fails.
    Unfinished,
    Repeated,
    Avoided,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub case: String,
    pub arm: Arm,
    /// From 1.
    pub sample: u32,
    pub result: SampleResult,
    pub why: String,
    /// Whether every lesson of the case is among `briefed`.
    pub was_briefed: bool,
    pub briefed: Vec<String>,
    pub time: Timestamp,
    pub ms: u64,
    pub agent: String,
    pub base: Option<String>,
    pub ledger: String,
    pub prompt: String,
    pub diff: String,
    /// The end of what the agent printed, redacted.
    pub output: String,
}

impl Receipt {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let json = match fs::read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.context(Code::Io, format_args!("cannot read {}", path.display()))?,
        };
        serde_json::from_slice(&json)
            .context(Code::Damaged, format_args!("{} is not a receipt", path.display()))
            .map_err(|error| error.hint("remove it, and that run is made again."))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let save = || disk::write_private(path, &serde_json::to_vec_pretty(self)?);
        save().context(Code::Io, format_args!("cannot write {}", path.display()))
    }
}
