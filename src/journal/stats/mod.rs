//! Totals and rates over the journal, by agent, model or week.

mod card;
mod installs;
mod split;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

pub use card::{Period, card};
pub use installs::{PastInstall, past_installs};
pub use split::{Rates, SplitRates, split_at};

use super::event::{Agent, Body, CommandOutcome, Event, Tokens};
use super::recall::day;
use super::shell;
use super::store::{Journal, RecordedEvent};
use crate::error::Result;
use crate::guard::installs::{Install, installs};
use crate::ledger::InstallKind;

/// With fewer sessions or rounds of edits than this, a rate is noise and is not given.
pub const ENOUGH: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum GroupBy {
    Agent,
    Model,
    Week,
}

#[derive(Debug, Default, Serialize)]
pub struct GroupStats {
    pub name: String,
    pub sessions: u64,
    pub user_prompts: u64,
    pub shell_commands: u64,
    pub failed_commands: u64,
    pub tokens: Tokens,
    /// Errors that a session met after an earlier session had, each counted once for the session.
    pub recurring_errors: u64,
    /// `None` with too few sessions to tell.
    pub recurring_per_100_sessions: Option<f64>,
    /// Runs of edits, each ended by a check, a new prompt or the end of the session.
    pub edit_rounds: u64,
    pub checked_edit_rounds: u64,
    /// `None` with too few rounds to tell.
    pub checked_share: Option<f64>,
    pub packages_installed: BTreeSet<String>,
    pub scripts_fetched_and_run: BTreeSet<String>,
    #[serde(skip)]
    members: HashSet<i64>,
}

pub fn stats(journal: &Journal, by: GroupBy, since: Option<Timestamp>) -> Result<Vec<GroupStats>> {
    let name = |agent: Agent, event: &Event| match by {
        GroupBy::Agent => agent.to_string(),
        GroupBy::Model => event.model.clone().unwrap_or_else(|| "unknown".to_owned()),
        GroupBy::Week => day(event.time).strftime("%G-W%V").to_string(),
    };
    tally(journal, since, &name)
}

fn tally(
    journal: &Journal,
    since: Option<Timestamp>,
    name: &dyn Fn(Agent, &Event) -> String,
) -> Result<Vec<GroupStats>> {
    let _snapshot = journal.db.unchecked_transaction()?;
    let recurrences = recurrences(journal)?;
    let mut groups: BTreeMap<String, GroupStats> = BTreeMap::new();
    let mut agents = HashMap::new();
    // A first prompt comes before any model has answered, and counts for the one that then does.
    let mut first_models: HashMap<i64, String> = HashMap::new();
    let mut models = journal.db.prepare(
        "SELECT body ->> 'model' AS model FROM events WHERE session = ? AND model NOT NULL LIMIT 1",
    )?;
    for number in journal.sessions()? {
        agents.insert(number, journal.session(number)?.agent);
        first_models.extend(
            models.query_map([number], |row| Ok((number, row.get(0)?)))?.next().transpose()?,
        );
    }
    // For each session with unchecked edits, the group that they count for.
    let mut unchecked: HashMap<i64, String> = HashMap::new();
    journal.replay(0, |RecordedEvent { seq, session, mut event }| {
        let is_counted = since.is_none_or(|since| event.time >= since)
            && !matches!(event.body, Body::Note { .. });
        let Some(&agent) = agents.get(&session).filter(|_| is_counted) else { return };
        event.model = event.model.or_else(|| first_models.get(&session).cloned());
        let name = name(agent, &event);
        let group = groups.entry(name.clone()).or_default();
        group.members.insert(session);
        group.recurring_errors += u64::from(recurrences.contains(&seq));
        match event.body {
            Body::Prompt { .. } => {
                group.user_prompts += 1;
                unchecked.remove(&session);
            }
            Body::Edit { .. } if !unchecked.contains_key(&session) => {
                group.edit_rounds += 1;
                unchecked.insert(session, name);
            }
            Body::Command(command) if !command.typed => {
                let parts = shell::parse(&command.command);
                group.add_command(command.outcome, installs(&parts));
                if command.outcome != CommandOutcome::Unknown
                    && parts.iter().any(shell::is_check)
                    && let Some(edited) =
                        unchecked.remove(&session).and_then(|name| groups.get_mut(&name))
                {
                    edited.checked_edit_rounds += 1;
                }
            }
            Body::Usage(tokens) => group.tokens.add(tokens),
            Body::Command(_) | Body::Edit { .. } | Body::Reply { .. } | Body::Note { .. } => {}
        }
    })?;
    Ok(groups.into_iter().map(|(name, group)| group.with_rates(name)).collect())
}

/// The failures in which a session first met an error that an earlier session had met.
fn recurrences(journal: &Journal) -> Result<HashSet<i64>> {
    let mut later = journal.db.prepare(
        "SELECT first_seq FROM (SELECT first_seq, row_number() OVER (PARTITION BY print
         ORDER BY first, session) AS nth
         FROM (SELECT print, session, min(first) AS first, first_seq FROM errors
         WHERE leading GROUP BY print, session))
         WHERE nth > 1",
    )?;
    Ok(later.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

impl GroupStats {
    fn add_command(&mut self, outcome: CommandOutcome, installs: Vec<Install>) {
        self.shell_commands += 1;
        self.failed_commands += u64::from(outcome == CommandOutcome::Failed);
        for Install { kind, installer, name, .. } in installs {
            if kind == InstallKind::Package && outcome == CommandOutcome::Passed {
                self.packages_installed.insert(format!("{installer} {name}"));
            } else if kind == InstallKind::Script && outcome != CommandOutcome::Unknown {
                self.scripts_fetched_and_run.insert(name);
            }
        }
    }

    fn with_rates(self, name: String) -> GroupStats {
        let sessions = self.members.len() as u64;
        let rate = |part: u64, whole: u64| (whole >= ENOUGH).then(|| part as f64 / whole as f64);
        GroupStats {
            name,
            sessions,
            recurring_per_100_sessions: rate(self.recurring_errors * 100, sessions),
            checked_share: rate(self.checked_edit_rounds, self.edit_rounds),
            ..self
        }
    }

    /// The total of tokens, in three figures or so: `940`, `12.3k`, `4.1M`.
    pub fn rounded_tokens(&self) -> String {
        let total = self.tokens.total() as f64;
        let unit =
            [(1e9, "B"), (1e6, "M"), (1e3, "k")].into_iter().find(|(size, _)| total >= *size);
        unit.map_or_else(
            || total.to_string(),
            |(size, letter)| format!("{:.1}{letter}", total / size),
        )
    }
}
