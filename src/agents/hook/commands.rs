//! Denying a shell command before it runs, or warning of it.

use super::turn::Turn;
use crate::agents::requests::{AgentRequest, RequestedChange};
use crate::brief::frame;
use crate::cache::Catalog;
use crate::error::Result;
use crate::guard::commands::{GateParts, RuledOut, ruled_out};
use crate::guard::installs::{Install, installs};
use crate::ledger::InstallAction;
use crate::lesson::Severity;
use crate::report::activity::{self, Activity};
use crate::setup::agents::{MODE_VARIABLE, hook_files};
use crate::syntax::shell::{SimpleCommand, simple_commands};
use crate::text::{clip, some_of};
use crate::verdict::weakening::weakens;

const DENIED: &str = "git lessons stopped this command line, and none of it ran.";
const NOT_YOURS: &str = "Do not look for another way to do that. If a push was refused, mend what \
                         the refusal names; if that cannot be done, tell the user.";
const WARNED: &str = "This team's lessons (git lessons) warn of that command. Quoted:";
const MOST_SHOWN: usize = 6;

/// Something to say about a command.
pub(super) struct CommandRemark {
    pub for_model: String,
    pub for_person: String,
    pub denies: bool,
}

impl Turn<'_> {
    pub(super) fn before_command(&mut self, line: &str) -> Result<()> {
        let commands = match simple_commands(line) {
            Ok(commands) => commands,
            Err(error) => {
                if self.session.memory.is_news(&["unparsed"]) {
                    self.reply.tell_person(&format!("a command was not checked: {error}"));
                }
                return Ok(());
            }
        };
        let gate = GateParts {
            repo: self.repo,
            folder: self.event.folder(),
            agent_settings: &hook_files(),
            mode_variable: MODE_VARIABLE,
        };
        if let Some(bypass) = gate.bypassed_by(&commands) {
            self.reply.object(&format!("{DENIED} It {bypass}. {NOT_YOURS}"));
            self.reply.tell_person(&format!("denied a command that {bypass}"));
            return Ok(());
        }
        let requests: Vec<_> = commands.iter().filter_map(|it| self.as_request(it)).collect();
        if !requests.is_empty() {
            self.deny(&requests);
            return Ok(());
        }
        let installs = installs(&commands);
        let mut remarks = self.remarks_on(line, &commands, &installs, true)?;
        if remarks.iter().any(|remark| remark.denies) {
            remarks.retain(|remark| remark.denies);
            self.deny(&remarks);
            return Ok(());
        }
        self.ask_registries(&installs);
        remarks.extend(self.doubts_about(&installs));
        self.warn(line, remarks);
        Ok(())
    }

    /// Some agents pass nothing to the model before a command, and a registry may answer late.
    pub(super) fn warn_after_command(&mut self, line: &str) -> Result<()> {
        let commands = simple_commands(line).unwrap_or_default();
        let installs = installs(&commands);
        let mut remarks = self.remarks_on(line, &commands, &installs, false)?;
        remarks.extend(self.doubts_about(&installs));
        self.warn(line, remarks);
        Ok(())
    }

    /// What the lessons and the install policy say. Only a command that is yet to run is denied.
    fn remarks_on(
        &self,
        line: &str,
        commands: &[SimpleCommand],
        installs: &[Install],
        is_yet_to_run: bool,
    ) -> Result<Vec<CommandRemark>> {
        let lessons = Catalog::open(self.ledger)?.with_commands()?;
        let found = ruled_out(&lessons, &self.repo.head_name()?, line, commands);
        let blocking = found.iter().filter(|it| is_yet_to_run && it.severity == Severity::Block);
        let lessons: Vec<_> = blocking.map(|it| it.lesson.id.clone()).collect();
        if !lessons.is_empty() {
            let agent = self.event.agent.to_string();
            activity::note(self.repo, Activity::Command { agent, lessons });
        }
        let policy = &self.ledger.settings().installs;
        let of_policy = installs.iter().filter_map(|it| policy_remark(it, policy.action(it.kind)));
        Ok(found.iter().map(lesson_remark).chain(of_policy).collect())
    }

    /// Leaves a request in the place of a `git lessons` command that would weaken a lesson.
    fn as_request(&self, command: &SimpleCommand) -> Option<CommandRemark> {
        let call = command.git().filter(|call| call.subcommand == "lessons")?;
        let denial = |for_model: String, for_person| {
            Some(CommandRemark { for_model, for_person, denies: true })
        };
        let change = (self.preview)(self.repo, self.ledger, call.arguments);
        let change = change.map(|it| it.filter(|(before, after)| weakens(before.lesson(), after)));
        let (before, after) = match change {
            Ok(None) => return None,
            _ if command.is_dynamic => {
                let why = "A change that may weaken a lesson becomes a request to a person, so \
                           write it out in full, with no variable or substitution.";
                return denial(why.into(), "a change to a lesson".into());
            }
            // The command will fail for the same cause, and say so itself.
            Err(_) => return None,
            Ok(Some(change)) => change,
        };
        let agent = self.event.agent.to_string();
        let request = RequestedChange::between(&before, &after)
            .and_then(|change| AgentRequest::submit(self.repo, &after.id, &agent, change));
        match request {
            Ok(request) => denial(
                request.notice(&format!("the change to {}", after.id)),
                format!("a change to {}, which waits for `git lessons confirm`", after.id),
            ),
            Err(error) => denial(
                format!("It weakens {}, and cannot be left as a request: {error}", after.id),
                format!("a change to {}", after.id),
            ),
        }
    }

    fn deny(&mut self, remarks: &[CommandRemark]) {
        self.reply.object(&frame::quote(&format!("{DENIED} The reason:"), &for_model(remarks)));
        self.reply.tell_person(&format!("denied {}", for_person(remarks)));
    }

    /// The person and the model each hear a remark on a line once.
    fn warn(&mut self, line: &str, mut remarks: Vec<CommandRemark>) {
        let memory = &mut self.session.memory;
        let news = remarks.iter().filter(|it| memory.is_news(&["person", line, &it.for_model]));
        let news: Vec<_> = news.map(|remark| &remark.for_person).collect();
        if !news.is_empty() {
            self.reply.tell_person(&format!("warned of {}", some_of(&news, 3)));
        }
        let is_heard = self.event.reaches_model();
        remarks.retain(|it| is_heard && memory.is_news(&["model", line, &it.for_model]));
        if !remarks.is_empty() {
            self.reply.tell_model(&frame::quote(WARNED, &for_model(&remarks)));
        }
    }
}

fn lesson_remark(RuledOut { lesson, rule, severity }: &RuledOut<'_>) -> CommandRemark {
    let (id, rule) = (&lesson.id, clip(rule, 200));
    let fix = lesson.fix.iter().map(|fix| format!("\n  fix: {}", clip(fix, 800)));
    let lead = format!("[{id}] {}\n  rules out: {rule}", clip(&lesson.title, 200));
    CommandRemark {
        for_model: [lead].into_iter().chain(fix).collect(),
        for_person: format!("`{rule}` ({id})"),
        denies: *severity == Severity::Block,
    }
}

fn policy_remark(install: &Install, action: InstallAction) -> Option<CommandRemark> {
    let advice = match action {
        InstallAction::Off => return None,
        InstallAction::Warn => "warns of that: check the source, and tell the user",
        InstallAction::Block => "leaves that to a person: ask the user to run it",
    };
    let what = clip(&install.to_string(), 300);
    Some(CommandRemark {
        for_model: format!("It {what}. The team's install policy {advice}."),
        for_person: format!("a command that {what}"),
        denies: action == InstallAction::Block,
    })
}

fn for_model(remarks: &[CommandRemark]) -> String {
    remarks.iter().take(MOST_SHOWN).flat_map(|remark| [&remark.for_model, "\n"]).collect()
}

fn for_person(remarks: &[CommandRemark]) -> String {
    some_of(&Vec::from_iter(remarks.iter().map(|remark| &remark.for_person)), 3)
}
