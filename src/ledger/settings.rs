//! `ledger.toml`: the format's version, and the team's settings.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Code, Error, Result};
use crate::lesson::{ParseError, Patterns};
use crate::warning::Warning;

pub const SETTINGS_FILE: &str = "ledger.toml";

/// The newest format that this program reads and writes.
const FORMAT: i64 = 1;

/// Keys that we do not know are left alone, for later versions.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    format: i64,
    /// If set, the only tags that `lint` accepts.
    pub tags: Option<Vec<String>>,
    /// The stacks that this repository uses, as lessons name them in `applies_to`.
    pub interests: Vec<String>,
    /// Whether changes reach the ledger only through pull requests.
    pub review: bool,
    pub packs: BTreeMap<String, Pack>,
    pub docs: DocsSettings,
    pub installs: InstallPolicy,
}

/// Where a pack's lessons come from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Pack {
    pub url: String,
    /// The branch, tag or commit that `pack update` follows.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    pub area: Option<String>,
    /// The commit that the lessons were copied from.
    #[serde(default)]
    pub commit: String,
}

/// `[docs]`: which of the docs scanners are on.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct DocsSettings {
    pub links: bool,
    pub orphans: bool,
    pub diagrams: bool,
    pub instruction_paths: bool,
    pub instruction_max_bytes: Option<usize>,
    /// The files that they judge; by default, all.
    files: Patterns,
}

/// `[installs]`: what happens when an agent's command brings something in from outside.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct InstallPolicy {
    packages: InstallAction,
    scripts: InstallAction,
    mcp_servers: InstallAction,
    skills: InstallAction,
    #[serde(flatten)]
    unknown: toml::Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum InstallKind {
    Package,
    /// One that is fetched and run.
    Script,
    McpServer,
    Skill,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum InstallAction {
    #[default]
    Off,
    Warn,
    Block,
}

impl<'de> Deserialize<'de> for InstallAction {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = toml::Value::deserialize(input)?;
        let action = written.as_str().and_then(|text| text.trim().parse().ok());
        action.ok_or_else(|| {
            D::Error::custom(format!(r#"{written} is not "off", "warn" or "block""#))
        })
    }
}

impl InstallPolicy {
    pub fn action(&self, kind: InstallKind) -> InstallAction {
        match kind {
            InstallKind::Package => self.packages,
            InstallKind::Script => self.scripts,
            InstallKind::McpServer => self.mcp_servers,
            InstallKind::Skill => self.skills,
        }
    }

    /// A misspelt key would leave its kind of install unguarded in silence.
    pub(super) fn unknown_keys(&self) -> impl Iterator<Item = Warning> {
        self.unknown.keys().cloned().map(Warning::UnknownInstallKey)
    }
}

impl DocsSettings {
    pub fn is_on(&self) -> bool {
        let has_budget = self.instruction_max_bytes.is_some();
        self.links || self.orphans || self.diagrams || self.instruction_paths || has_budget
    }

    /// Patterns that only exclude leave everything else in.
    pub fn covers(&self, path: &str) -> bool {
        if self.files.includes().next().is_some() {
            return self.files.matches(path.as_bytes());
        }
        !self.files.iter().any(|excluded| excluded.matches(path.as_bytes()))
    }
}

impl Settings {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let settings: Self = toml::from_slice(bytes).map_err(|error| {
            let before = &bytes[..error.span().map_or(0, |span| span.start.min(bytes.len()))];
            ParseError::new(1 + memchr::memchr_iter(b'\n', before).count(), error.message())
        })?;
        if settings.format < 1 {
            return Err(ParseError::new(1, format!("`format = {FORMAT}` is missing")));
        }
        Ok(settings)
    }
}

/// Refuses a ledger from a later version, whatever else its settings have come to hold.
pub fn check_format(bytes: &[u8]) -> Result<()> {
    let table: toml::Table = toml::from_slice(bytes).unwrap_or_default();
    match table.get("format").and_then(toml::Value::as_integer) {
        Some(format) if format > FORMAT => Err(Error::new(
            Code::NewerFormat,
            format!("the ledger has format {format}, and this git-lessons knows only {FORMAT}"),
        )
        .hint("install a newer git-lessons.")),
        _ => Ok(()),
    }
}
