//! What agents' past commands brought in, and what today's install policy says of each.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::error::Result;
use crate::guard::installs::{Install, installs};
use crate::journal::event::{Agent, Body, CommandOutcome};
use crate::journal::shell;
use crate::journal::store::{Journal, RecordedEvent};
use crate::ledger::{InstallAction, InstallPolicy};

#[derive(Serialize)]
pub struct PastInstall {
    pub time: Timestamp,
    pub session: String,
    pub agent: Agent,
    #[serde(flatten)]
    pub install: Install,
    pub policy: InstallAction,
    pub command: String,
    pub outcome: CommandOutcome,
}

/// The latest first. What a person typed is left out, as no hook would have seen it.
pub fn past_installs(
    journal: &Journal,
    policy: &InstallPolicy,
    since: Option<Timestamp>,
) -> Result<Vec<PastInstall>> {
    let _snapshot = journal.db.unchecked_transaction()?;
    let sessions = journal.sessions()?.into_iter().map(|it| Ok((it, journal.session(it)?)));
    let sessions: HashMap<_, _> = sessions.collect::<Result<_>>()?;
    let mut found = Vec::new();
    journal.replay(0, |RecordedEvent { session, event, .. }| {
        let (Body::Command(command), Some(session)) = (event.body, sessions.get(&session)) else {
            return;
        };
        if command.typed || since.is_some_and(|since| event.time < since) {
            return;
        }
        found.extend(installs(&shell::parse(&command.command)).into_iter().map(|install| {
            PastInstall {
                time: event.time,
                session: session.id.clone(),
                agent: session.agent,
                policy: policy.action(install.kind),
                install,
                command: command.command.clone(),
                outcome: command.outcome,
            }
        }));
    })?;
    found.sort_by_key(|past| std::cmp::Reverse(past.time));
    Ok(found)
}
