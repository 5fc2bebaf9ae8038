//! `git lessons confirm`

use serde::Serialize;

use super::ui::{BOLD, DIM, Outcome, PLAIN, Report, Text, Ui};
use crate::agents::requests::{self, AgentRequest, RequestedChange};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;

/// Confirm or drop what an agent asked for
///
/// An agent's request to retire a lesson, or to change what the gate makes of it, waits here. In
/// a terminal each is shown and you are asked; elsewhere they are only listed.
#[derive(clap::Args)]
pub struct Args {
    /// A request's id, or the lesson that it is about [default: all that wait]
    #[arg(value_name = "REQUEST")]
    named: Vec<String>,
    /// Confirm the named requests without asking
    #[arg(long, short, requires = "named")]
    yes: bool,
    /// Drop the named requests
    #[arg(long, requires = "named", conflicts_with = "yes")]
    drop: bool,
}

#[derive(Serialize)]
struct HandledRequests {
    requests: Vec<ShownRequest>,
    /// Whether the person has seen each diff already.
    #[serde(skip)]
    asked: bool,
}

#[derive(Serialize)]
struct ShownRequest {
    #[serde(flatten)]
    request: AgentRequest,
    diff: String,
    status: RequestStatus,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
enum RequestStatus {
    Waiting,
    Confirmed,
    Dropped,
}

pub fn run(args: Args, repo: &Repo, ui: &mut Ui) -> Result<Outcome> {
    let (waiting, warnings) = requests::waiting(repo);
    ui.warn_all(warnings);
    let asked = !args.yes && !args.drop && ui.can_ask();
    let is_undecided = !args.yes && !args.drop && !asked;
    let chosen = choose(waiting, &args.named)?;
    if let Some(name) = args.named.first().filter(|_| is_undecided) {
        return Err(Error::new(Code::Untrusted, "there is no terminal in which to ask a person")
            .hint(format!("read it with `git lessons confirm`, then confirm {name} with --yes.")));
    }
    let mut requests = Vec::new();
    for request in chosen {
        // One that no longer applies can still be seen and dropped.
        let diff = request.diff(&Ledger::open(repo)?).unwrap_or_else(|error| format!("{error}\n"));
        let mut shown = ShownRequest { request, diff, status: RequestStatus::Waiting };
        shown.status = decide(&args, &shown, asked, ui)?;
        match shown.status {
            RequestStatus::Confirmed => ui.warn_all(shown.request.confirm(repo)?.warnings),
            RequestStatus::Dropped => shown.request.discard(repo)?,
            RequestStatus::Waiting => {}
        }
        requests.push(shown);
    }
    ui.show(&HandledRequests { requests, asked })
}

fn choose(mut waiting: Vec<AgentRequest>, named: &[String]) -> Result<Vec<AgentRequest>> {
    let answers_to = |request: &AgentRequest, name: &String| {
        request.id == *name || request.lesson.as_str().eq_ignore_ascii_case(name)
    };
    if let Some(name) = named.iter().find(|name| !waiting.iter().any(|it| answers_to(it, name))) {
        return Err(Error::new(Code::Usage, format!("no request waits under the name {name}"))
            .hint("`git lessons confirm` lists those that do."));
    }
    waiting.retain(|request| named.is_empty() || named.iter().any(|it| answers_to(request, it)));
    Ok(waiting)
}

fn decide(args: &Args, shown: &ShownRequest, ask: bool, ui: &Ui) -> Result<RequestStatus> {
    if ask {
        ui.aside(|out| shown.render(out));
    }
    Ok(if args.yes || (ask && ui.confirm("Make this change?")?) {
        RequestStatus::Confirmed
    } else if args.drop || (ask && ui.confirm("Drop the request?")?) {
        RequestStatus::Dropped
    } else {
        RequestStatus::Waiting
    })
}

impl ShownRequest {
    fn render(&self, out: &mut Text) {
        let AgentRequest { id, lesson, agent, time, change, .. } = &self.request;
        let verb = match change {
            RequestedChange::Retire(_) => "retire",
            RequestedChange::Update(_) => "change",
            RequestedChange::Promote(_) => "promote",
        };
        out.put(BOLD, id).put(PLAIN, format_args!("  {agent} asks to {verb} ")).put(BOLD, lesson);
        out.put(DIM, time.strftime("  %F %R UTC")).line("");
        out.diff(&self.diff);
    }
}

impl Report for HandledRequests {
    fn render(&self, out: &mut Text) {
        for shown in &self.requests {
            if !self.asked && shown.status != RequestStatus::Dropped {
                shown.render(out);
            }
            let AgentRequest { id, lesson, .. } = &shown.request;
            match shown.status {
                RequestStatus::Waiting => {
                    out.hint(format_args!("`git lessons confirm {id}`, with --yes or --drop."));
                }
                done => out.line(format_args!("{done} {id}, about {lesson}.")),
            }
        }
        if self.requests.is_empty() {
            out.line("No request is waiting.");
        }
    }
}
