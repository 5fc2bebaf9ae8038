//! `git lessons log`

use std::ops::ControlFlow;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;

use super::reading::LedgerArg;
use super::ui::{DIM, Outcome, Report, Text, Ui, WARN};
use crate::cache::revisions_of;
use crate::error::Result;
use crate::git::{PathChange, Repo};
use crate::ledger::{Ledger, LedgerRevision};
use crate::lesson::{LessonId, MAX_LESSON_BYTES};
use crate::text::unified_diff;

/// Show a lesson's history with its diffs, or the ledger's
#[derive(clap::Args)]
pub struct Args {
    /// The lesson [default: all of them, a line for each change]
    id: Option<LessonId>,
    /// Show at most this many changes
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Show diffs for the whole ledger too
    #[arg(long, short = 'p')]
    diff: bool,
    #[command(flatten)]
    ledger: LedgerArg,
}

#[derive(Serialize)]
struct Log {
    /// Newest first.
    commits: Vec<LoggedCommit>,
}

#[derive(Serialize)]
struct LoggedCommit {
    commit: String,
    time: Timestamp,
    author: String,
    email: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<String>,
    subject: String,
    message: String,
    paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let ledger = args.ledger.open(repo, ui)?;
    let mut commits = Vec::new();
    let mut log = |LedgerRevision { commit, changes }| {
        if args.limit == Some(commits.len()) {
            return Ok(ControlFlow::Break(()));
        }
        let wants_diff = args.diff || args.id.is_some();
        commits.push(LoggedCommit {
            commit: commit.id.to_string(),
            time: commit.time,
            subject: commit.subject().to_owned(),
            agent: commit.agent().map(String::from),
            paths: changes.iter().map(|change| change.path.to_string()).collect(),
            diff: wants_diff
                .then(|| changes.iter().map(|change| diff(&ledger, change)).collect())
                .transpose()?,
            author: commit.author,
            email: commit.email,
            message: commit.message,
        });
        Ok(ControlFlow::Continue(()))
    };
    if let Some(id) = &args.id {
        revisions_of(&ledger, id, log)?;
    } else {
        for revision in ledger.revisions()? {
            let revision = revision?;
            if !revision.changes.is_empty() && log(revision)?.is_break() {
                break;
            }
        }
    }
    if let Some(id) = args.id.filter(|_| commits.is_empty()) {
        ledger.require(&id)?;
    }
    ui.show(&Log { commits })
}

fn diff(ledger: &Ledger, change: &PathChange) -> Result<String> {
    let repo = ledger.repo();
    for (mode, id) in change.old.into_iter().chain(change.new) {
        if !mode.is_file() || repo.blob_size(id)? > MAX_LESSON_BYTES as u64 {
            return Ok(format!("{} changed\n", change.path));
        }
    }
    let [old, new] =
        [change.old, change.new].map(|side| side.map(|(_, blob)| repo.blob(blob)).transpose());
    Ok(unified_diff(&change.path.to_str_lossy(), old?.as_deref(), new?.as_deref()))
}

impl Report for Log {
    fn render(&self, out: &mut Text) {
        for logged in &self.commits {
            out.put(WARN, format_args!("{:.12}", logged.commit));
            out.put(DIM, format_args!("  {}  {}  ", logged.time.strftime("%F"), logged.author));
            if let Some(agent) = &logged.agent {
                out.put(DIM, format_args!("(agent {agent})  "));
            }
            out.line(&logged.subject);
            if let Some(diff) = &logged.diff {
                out.diff(diff);
                out.line("");
            }
        }
    }
}
