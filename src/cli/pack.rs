//! `git lessons pack`

use serde::Serialize;

use super::reading::{self, LedgerArg};
use super::ui::{BAD, BOLD, DIM, GOOD, Outcome, PLAIN, Report, Text, Ui, WARN};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::{Ledger, Pack};
use crate::sync::packs::{self, ListedPack, PackChangeKind, PackUpdate};
use crate::text::{count, one_line};

/// Subscribe to the `org` lessons of another repository
///
/// They are copied into this ledger at a pinned commit, and known as PACK/ID. Their proofs are not
/// copied, and their checks run only once you have confirmed them.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: PackCommand,
}

#[derive(clap::Subcommand)]
enum PackCommand {
    /// Subscribe to a repository's lessons
    Add {
        /// The repository, as `git clone` takes it
        url: String,
        /// The branch, tag or commit of its ledger to follow [default: lessons]
        #[arg(long = "ref", value_name = "REF")]
        revision: Option<String>,
        /// Take only the lessons in this area
        #[arg(long)]
        area: Option<String>,
        /// What to call the pack [default: the repository's name]
        #[arg(long)]
        name: Option<String>,
    },
    /// Take what has changed upstream, and show it
    Update {
        /// The pack [default: all of them]
        name: Option<String>,
        /// Follow this branch, tag or commit from now on
        #[arg(long = "ref", value_name = "REF", requires = "name")]
        revision: Option<String>,
        /// Only show the change
        #[arg(long)]
        dry_run: bool,
    },
    /// Show each pack, and where this repository deviates from it
    List(LedgerArg),
    /// Unsubscribe, removing the pack's lessons
    Remove { name: String },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Added,
    Updated,
    WouldUpdate,
    Removed,
}

#[derive(Serialize)]
struct PackReport {
    #[serde(skip)]
    verb: Verb,
    packs: Vec<PackUpdate>,
}

#[derive(Serialize)]
struct PackList {
    packs: Vec<ListedPack>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let (verb, packs) = match args.action {
        PackCommand::Add { url, revision, area, name } => {
            let pack = Pack { url, revision, area, commit: String::new() };
            (Verb::Added, vec![packs::add(repo, name.as_deref(), pack)?])
        }
        PackCommand::Update { name, revision, dry_run } => {
            let names = match name {
                Some(name) => vec![name],
                None => Ledger::open(repo)?.settings().packs.keys().cloned().collect(),
            };
            let verb = if dry_run { Verb::WouldUpdate } else { Verb::Updated };
            (verb, packs::update(repo, &names, revision.as_deref(), dry_run)?)
        }
        PackCommand::Remove { name } => (Verb::Removed, vec![packs::remove(repo, &name)?]),
        PackCommand::List(ledger) => {
            let ledger = ledger.open(repo, ui)?;
            let packs = packs::list(&ledger, &reading::catalog(&ledger, ui)?)?;
            return ui.show(&PackList { packs });
        }
    };
    ui.warn_all(packs.iter().flat_map(|pack| &pack.warnings));
    ui.show(&PackReport { verb, packs })
}

impl Report for PackReport {
    fn render(&self, out: &mut Text) {
        if self.packs.is_empty() {
            no_packs(out);
        }
        for pack in &self.packs {
            let (name, at) = (&pack.name, short(&pack.pack));
            let lessons = count(pack.changes.len(), "lesson");
            out.line(match self.verb {
                Verb::Added => format!("Added the pack {name} at {at}, with {lessons}."),
                Verb::Removed => format!("Removed the pack {name}, and its {lessons}."),
                Verb::Updated | Verb::WouldUpdate if pack.changes.is_empty() => {
                    format!("The pack {name} is up to date.")
                }
                Verb::Updated => format!("Updated the pack {name} to {at}, changing {lessons}."),
                Verb::WouldUpdate => {
                    format!("Would update the pack {name} to {at}, changing {lessons}.")
                }
            });
            if self.verb != Verb::Removed {
                changes(pack, self.verb != Verb::Added, out);
            }
        }
        if self.packs.iter().flat_map(|pack| &pack.changes).any(|change| change.new_check.is_some())
        {
            out.hint("a pack's check runs only once you confirm it: `git lessons verify ID`.");
            out.hint("to give it yours: `git lessons update ID --files … --run …`.");
        }
    }
}

fn changes(pack: &PackUpdate, with_diffs: bool, out: &mut Text) {
    for change in &pack.changes {
        let style = match change.kind {
            PackChangeKind::Added => GOOD,
            PackChangeKind::Changed => PLAIN,
            PackChangeKind::Retired => WARN,
            PackChangeKind::Removed => BAD,
        };
        out.put(style, format_args!("  {:7}  ", change.kind)).put(BOLD, &change.id);
        out.line(format_args!("  {}", one_line(&change.title)));
        if let Some(command) = &change.new_check {
            out.field(11, "check", command);
        }
    }
    for change in pack.changes.iter().filter(|_| with_diffs) {
        out.line("");
        out.diff(&change.diff);
    }
}

impl Report for PackList {
    fn render(&self, out: &mut Text) {
        if self.packs.is_empty() {
            no_packs(out);
        }
        for ListedPack { name, pack, lessons, deviations } in &self.packs {
            out.put(BOLD, name).put(DIM, format_args!("  {}  ", short(pack)));
            out.line(count(lessons.len(), "lesson"));
            out.field(2, "url", &pack.url);
            pack.revision.iter().for_each(|revision| out.field(2, "ref", revision));
            pack.area.iter().for_each(|area| out.field(2, "area", area));
            for deviation in deviations {
                out.line(format_args!(
                    "  {} is superseded here by {}",
                    deviation.supersedes, deviation.lesson
                ));
            }
        }
    }
}

fn no_packs(out: &mut Text) {
    out.line("This ledger subscribes to no pack.");
    out.hint("add one with `git lessons pack add URL`.");
}

fn short(pack: &Pack) -> &str {
    pack.commit.get(..12).unwrap_or(&pack.commit)
}
