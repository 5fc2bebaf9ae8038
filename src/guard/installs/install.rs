//! One thing that a command brings in.

use std::fmt;

use serde::Serialize;

use super::registry::Registry;
use crate::ledger::InstallKind;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Install {
    pub kind: InstallKind,
    /// The program that does it.
    pub installer: String,
    /// As the command has it, with any version.
    pub name: String,
    /// A package's registry and its name there, unless the command says where to get it.
    #[serde(skip)]
    pub(super) listed: Option<(Registry, String)>,
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { installer, name, .. } = self;
        match self.kind {
            InstallKind::Package => write!(f, "installs the package {name} with {installer}"),
            InstallKind::Script => write!(f, "fetches and runs the script {name}"),
            InstallKind::McpServer => write!(f, "adds the MCP server {name}"),
            InstallKind::Skill => write!(f, "adds the skill {name}"),
        }
    }
}
