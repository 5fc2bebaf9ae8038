//! `git lessons propose`

use serde::Serialize;

use super::ui::{Outcome, Report, Text, Ui};
use crate::error::Result;
use crate::forge::github::{self, OpenedPullRequest, PullRequest};
use crate::git::Repo;
use crate::ledger::{LedgerNames, Proposal};
use crate::lesson::LessonId;
use crate::sync::{self, EndedProposal, SentProposal};
use crate::text::{one_line, some_of};
use crate::warning::Warning;

/// Ask the team to review your changes to the lessons
///
/// Your drafts move to a branch on the remote, and a pull request is opened against the ledger.
/// Run it again to add to that request. The token comes from GH_TOKEN, GITHUB_TOKEN or `gh auth
/// token`; without one, or on another forge, you are told how to open the request.
#[derive(clap::Args)]
pub struct Args {
    /// Call the branch lessons-review/NAME [default: made from the first lesson]
    #[arg(long)]
    name: Option<LessonId>,
    /// The pull request's title [default: made from the lessons]
    #[arg(long)]
    title: Option<String>,
    /// Stop following your open proposal, and start another
    #[arg(long)]
    new: bool,
}

#[derive(Serialize)]
struct ProposeReport {
    remote: String,
    base: String,
    #[serde(flatten)]
    proposed: SentProposal,
    pull_request: Option<OpenedPullRequest>,
    /// Where a person can open it, if we could not.
    #[serde(skip)]
    page: Option<String>,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    if args.new {
        let dropped = Proposal::forget(repo, &repo.lock()?, false)?;
        ui.warn_all(dropped.map(|dropped| dropped.warning()));
    }
    let closed = forget_if_closed(repo, ui)?;
    let mut proposed = sync::propose(repo, args.name.as_ref())?;
    proposed.ended_proposal = proposed.ended_proposal.or(closed);
    ui.warn_all(&proposed.warnings);

    let LedgerNames { branch: base, remote } = LedgerNames::of(repo);
    let (mut pull_request, mut page) = (None, None);
    if let (Some(head), Some(url)) = (&proposed.branch, repo.remote_url(&remote)) {
        let title =
            args.title.unwrap_or_else(|| format!("Lessons: {}", some_of(&proposed.changed, 3)));
        let request =
            PullRequest { head, base: &base, title: &one_line(&title), body: &body(&proposed) };
        pull_request = github::open_pull_request(&url, &request).map_err(|error| {
            let again = "run `git lessons propose` again, or open the request by hand.";
            let hint =
                error.hint.iter().map(String::as_str).chain([again]).collect::<Vec<_>>().join("\n");
            error
                .about(format_args!("{head} is on {remote}, but its pull request failed"))
                .hint(hint)
        })?;
        page = github::page_to_open(&url, &request);
    }
    ui.show(&ProposeReport { remote, base, proposed, pull_request, page })
}

/// A forge keeps the branch of a request that it closed, so only its API can tell.
pub fn forget_if_closed(repo: &Repo, ui: &mut Ui) -> Result<Option<EndedProposal>> {
    let names = LedgerNames::of(repo);
    let (Some(proposal), Some(url)) = (Proposal::read(repo)?, repo.remote_url(&names.remote))
    else {
        return Ok(None);
    };
    match github::closed_pull_request(&url, &proposal.branch, &names.branch) {
        Ok(None) => Ok(None),
        Ok(Some(closed)) => {
            EndedProposal::forget(repo, proposal.branch, Some(closed.was_merged())).map(Some)
        }
        Err(error) => {
            let unknown = format!("cannot tell whether {} is still open", proposal.branch);
            ui.warn(Warning::Skipped(error.about(unknown)));
            Ok(None)
        }
    }
}

/// Names alone, as code: the diff shows what the lessons say.
fn body(proposed: &SentProposal) -> String {
    const MOST: usize = 200;
    let item = |name: &String| format!("- `{}`\n", one_line(name).replace('`', "'"));
    let list: String = proposed.changed.iter().take(MOST).map(item).collect();
    let more = if proposed.changed.len() > MOST { "- and more\n" } else { "" };
    format!("This changes:\n\n{list}{more}\nGates read none of it until it is merged.\n")
}

impl Report for ProposeReport {
    fn render(&self, out: &mut Text) {
        let SentProposal { branch, changed, pushed, ended_proposal, .. } = &self.proposed;
        ended_proposal.iter().for_each(|ended| ended.render(out));
        let Some(branch) = branch else { return out.line("Nothing to propose.") };
        let verb = if *pushed { "Proposed" } else { "Already proposed" };
        out.line(format_args!("{verb} on {branch}: {}.", some_of(changed, 5)));
        match (&self.pull_request, &self.page) {
            (Some(OpenedPullRequest { url, created: true, .. }), _) => {
                out.line(format_args!("Opened {url}"))
            }
            (Some(OpenedPullRequest { url, created: false, .. }), _) => {
                out.line(format_args!("Updated {url}"))
            }
            (None, Some(page)) => {
                out.hint(format_args!(
                    "unless it is open already, open the pull request at {page}"
                ));
                out.hint("with GH_TOKEN set, or after `gh auth login`, that is done for you.");
            }
            (None, None) => out.hint(format_args!(
                "unless one is open already, open a pull request on {} from {branch} into {}.",
                self.remote, self.base
            )),
        }
    }
}
