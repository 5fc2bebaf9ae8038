//! `--format`, for the commands whose findings a forge can show.

use super::ui::{Outcome, Report, Ui};
use crate::error::Result;
use crate::finding::Finding;
use crate::forge::ForgeFormat;

#[derive(clap::Args)]
pub struct FormatArg {
    /// Print the findings for a forge; the usual text goes to stderr
    #[arg(long, conflicts_with = "json")]
    format: Option<ForgeFormat>,
}

impl FormatArg {
    /// Shows `report`; `findings` is called only if a format was asked for.
    pub fn show(
        &self,
        report: &impl Report,
        findings: impl FnOnce() -> Result<Vec<Finding>>,
        ui: &mut Ui,
    ) -> Result<Outcome> {
        let Some(format) = self.format.filter(|_| !ui.is_json()) else { return ui.show(report) };
        ui.show_verbatim(&format.render(&findings()?))?;
        ui.aside(|out| report.render(out));
        Ok(report.outcome())
    }
}
