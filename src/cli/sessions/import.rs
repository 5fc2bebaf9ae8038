//! `git lessons sessions import`

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::cli::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::Journal;
use crate::journal::import::{Imported, check_patterns, import};
use crate::journal::settings::{self, JournalSettings};
use crate::text::count;

/// Read agents' transcripts into the journal
///
/// Reads Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI, Cursor, Pi, VS Code Copilot Chat,
/// Grok Build and OTLP JSON. Running it again adds only what is new, and from the first run on the
/// agents' hooks keep the journal current. Every option is remembered in git's config.
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders to read, from any repository [default: this repository's own transcripts]
    paths: Vec<PathBuf>,
    /// Also take the sessions that ran in this folder, or in folders that match this pattern
    #[arg(long, value_name = "FOLDER")]
    allow: Vec<String>,
    /// Never take what ran in, or is kept in, this folder or folders that match this pattern
    #[arg(long, value_name = "FOLDER")]
    deny: Vec<String>,
    /// Redact this domain and its subdomains
    #[arg(long, value_name = "DOMAIN")]
    redact_domain: Vec<String>,
    /// Also archive the original transcripts, compressed and NOT redacted
    #[arg(long)]
    keep_raw: bool,
}

#[derive(Serialize)]
struct SessionImportReport {
    #[serde(flatten)]
    imported: Imported,
    switched_on: bool,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let (allow, deny) = (folders(args.allow)?, folders(args.deny)?);
    let settings = JournalSettings::remember(
        repo,
        JournalSettings { allow, deny, domains: args.redact_domain, keep_raw: args.keep_raw },
    )?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}");
    let bar =
        ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let progress = |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    };
    let imported = import(repo, &mut Journal::create(repo)?, &settings, &args.paths, &progress);
    bar.finish_and_clear();
    let imported = imported?;
    ui.warn_all(&imported.warnings);
    ui.show(&SessionImportReport { imported, switched_on: settings::switch_on_by_default(repo)? })
}

/// What names a folder from here, as `../old-clone` does, is remembered by its real path, and
/// is no pattern.
fn folders(typed: Vec<String>) -> Result<Vec<String>> {
    let whole = |folder: String| match Path::new(&folder).canonicalize() {
        Ok(real) if cfg!(unix) => globset::escape(&real.to_string_lossy()),
        Ok(_) | Err(_) => folder,
    };
    let folders: Vec<String> = typed.into_iter().map(whole).collect();
    check_patterns(&folders).map(|_| folders)
}

impl Report for SessionImportReport {
    fn render(&self, out: &mut Text) {
        let Imported {
            read,
            unchanged,
            left_out,
            new_events,
            changed_sessions,
            skipped_records,
            warnings: _,
        } = self.imported;
        if read + unchanged == 0 {
            out.line("Found no transcripts to import.");
            out.hint("name a file or folder, or add --allow FOLDER if this clone has moved.");
        } else if new_events == 0 {
            out.line(format!("Nothing new in {}.", count(read + unchanged, "transcript")));
        } else {
            let (events, sessions) =
                (count(new_events, "event"), count(changed_sessions, "session"));
            out.line(format!("Added {events} to {sessions}, from {}.", count(read, "transcript")));
        }
        if left_out > 0 {
            out.line(format!(
                "Left out {} from other or denied folders.",
                count(left_out, "transcript")
            ));
        }
        if skipped_records > 0 {
            out.line(format!(
                "Skipped {} that this version does not know.",
                count(skipped_records, "record")
            ));
        }
        if self.switched_on {
            out.line("Hooks now keep it current, until `git config lessons.journal false`.");
        }
    }
}
