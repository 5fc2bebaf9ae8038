//! What to do about one event.

use std::path::Path;

use super::event::{HookEvent, HookMoment, ShellCall, ToolPhase, ToolUse};
use super::reply::Reply;
use super::session::HookSession;
use super::transcript;
use crate::agents::requests;
use crate::brief::{BriefRequest, frame};
use crate::error::Result;
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::journal::hooks as journal;
use crate::journal::objection::is_our_objection;
use crate::journal::{CommandOutcome, Journal, ShellCommand, redact};
use crate::ledger::Ledger;
use crate::lesson::{Document, Lesson};
use crate::setup::agents::WiredAgent;
use crate::text::count;
use crate::verdict::WorkStart;

const END_IS_LOST: &str = "The end of that output was cut off, so git lessons could not look its \
                           error up. With `2>&1 | tail -n 100` after a command, the end is kept.";

/// What `git lessons` with these arguments would do to a lesson: its file now, and what it would
/// then say. Only the command line knows its own flags.
pub type LessonPreview = fn(&Repo, &Ledger, &[String]) -> Result<Option<(Document, Lesson)>>;

pub struct Turn<'a> {
    pub repo: &'a Repo,
    pub ledger: &'a Ledger,
    pub event: &'a HookEvent,
    pub session: &'a mut HookSession,
    pub reply: &'a mut Reply,
    pub preview: LessonPreview,
    /// Open at the moments that are journaled, if the user has switched it on.
    pub journal: Option<Journal>,
}

impl Turn<'_> {
    pub fn take(&mut self) -> Result<()> {
        // However often a command is tried, it is denied each time.
        if let HookMoment::Tool(ToolPhase::Before, ToolUse::Shell(call)) = &self.event.moment {
            return self.before_command(&call.command.command);
        }
        let (event, now) = (self.event, self.session.now());
        let identity = self.identity();
        if self.context_was_lost() {
            self.session.memory.forget(event.subagent.as_deref(), identity);
        }
        // A stop has a guard of its own, and two stops look alike.
        let is_stop = matches!(event.moment, HookMoment::Stop { .. });
        if !is_stop && self.session.memory.has_seen(identity, event.id.is_some(), now) {
            return Ok(());
        }
        // First, so that what the hooks journal themselves falls in its place.
        self.keep_journal();
        self.report_judging_cut_short();
        self.act()?;
        self.session.memory.note_event(identity, now);
        Ok(())
    }

    fn act(&mut self) -> Result<()> {
        match &self.event.moment {
            HookMoment::Start { background, forgot } => {
                // A session that is resumed does not answer for what happened meanwhile.
                if !forgot && self.event.subagent.is_none() {
                    self.session.memory.finish.starts.clear();
                    self.note_start(WorkStart::here);
                }
                self.session.memory.background |= background;
                self.start()
            }
            // Some agents send what we said at a stop back as a prompt.
            HookMoment::Prompt { text, .. } if is_our_objection(text) => Ok(()),
            HookMoment::Prompt { text, paths } => {
                if self.event.subagent.is_none() {
                    self.session.memory.finish.rounds = 0;
                    // What has changed since the agent last finished is the user's own work.
                    if std::mem::take(&mut self.session.memory.finish.is_settled) {
                        self.session.memory.finish.starts.clear();
                    }
                    self.note_start(WorkStart::here);
                }
                let paths = paths.iter().filter_map(|path| self.in_repo(path)).collect();
                self.brief(BriefRequest { task: text.clone(), paths, ..BriefRequest::default() })
            }
            HookMoment::Tool(_, ToolUse::Read(path, lines)) => {
                self.brief_read(path, lines.as_ref())
            }
            HookMoment::Tool(phase, ToolUse::Edit(edits)) => {
                let paths: Vec<_> = edits.iter().filter_map(|it| self.in_repo(&it.path)).collect();
                if *phase == ToolPhase::After {
                    self.note_start(WorkStart::at_head);
                    self.learn_from_edits(&paths);
                    self.after_edits(edits)?;
                    return self.brief_edits(edits);
                }
                self.brief_on(paths)
            }
            HookMoment::Tool(_, ToolUse::Shell(call)) => self.after_shell(call),
            HookMoment::Stop { may_ask } => {
                if self.refuses_stop() || !may_ask {
                    Ok(())
                } else {
                    self.stop()
                }
            }
            HookMoment::Abort | HookMoment::Compaction | HookMoment::Other => Ok(()),
        }
    }

    /// What two deliveries of this event share. A lesson recorded between them makes them two.
    fn identity(&self) -> i64 {
        let HookEvent { subagent, id, moment, .. } = self.event;
        digest(&[&format!("{subagent:?} {id:?} {} {moment:?}", self.ledger.tree())])
    }

    fn context_was_lost(&mut self) -> bool {
        match (&self.event.moment, self.event.agent, &self.event.transcript) {
            (HookMoment::Start { forgot: true, .. } | HookMoment::Compaction, ..) => true,
            (_, WiredAgent::Gemini, Some(path)) => {
                transcript::gemini_compacted(path, &mut self.session.memory.transcript_read)
            }
            _ => false,
        }
    }

    fn keep_journal(&mut self) {
        let moment = match self.event.moment {
            HookMoment::Stop { .. } | HookMoment::Abort | HookMoment::Compaction => {
                journal::SessionMoment::Idle
            }
            HookMoment::Tool(
                ToolPhase::After | ToolPhase::Failed,
                ToolUse::Shell(_) | ToolUse::Edit(_),
            ) => journal::SessionMoment::Working,
            HookMoment::Start { .. }
            | HookMoment::Prompt { .. }
            | HookMoment::Tool(..)
            | HookMoment::Other => {
                return;
            }
        };
        let opened = journal::open_for(self.repo, self.call().session.as_ref());
        self.journal = self.if_journal_works(opened).flatten();
        let transcript = self.event.transcript.as_ref().filter(|path| path.is_file());
        if let Some((open, transcript)) = self.journal.as_mut().zip(transcript) {
            let kept = journal::keep_current(self.repo, open, transcript, moment);
            self.if_journal_works(kept);
        }
    }

    /// Trouble with the journal is worth a line, but lessons do not depend on it.
    pub(super) fn if_journal_works<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result
            && self.session.memory.is_news(&["journal"])
        {
            self.reply.tell_person(&format!("the journal is not working: {error}"));
        }
        result.ok()
    }

    fn start(&mut self) -> Result<()> {
        if let Some(errors) = self.if_journal_works(journal::recurring_errors(self.repo)).flatten()
        {
            self.reply
                .tell_model(&frame::quote("From this clone's journal (git lessons):", &errors));
        }
        let waiting = requests::count(self.repo);
        if waiting > 0 && self.session.memory.is_news(&["requests"]) {
            let waiting = count(waiting, "request");
            self.reply.tell_person(&format!("{waiting} from agents to see: `git lessons confirm`"));
        }
        Ok(())
    }

    /// Codex reads files only through its shell, and any agent may change them there.
    fn after_shell(&mut self, call: &ShellCall) -> Result<()> {
        let Some(command) = self.with_its_line(call) else { return Ok(()) };
        let paths = self.files_named_in(&command.command);
        self.after_command(&paths)?;
        self.warn_after_command(&command.command)?;
        self.learn_from(&command);
        if command.outcome == CommandOutcome::Failed {
            self.note_failure(&command);
        }
        if call.has_lost_end && self.session.memory.is_news(&["end is lost"]) {
            self.reply.tell_model(END_IS_LOST);
        }
        self.brief_on(paths)
    }

    /// A command that was left running ends in a later call, which names only its shell. `None`
    /// for such a call that brings no end, or an end that is known.
    fn with_its_line(
        &mut self,
        ShellCall { command, shell, .. }: &ShellCall,
    ) -> Option<ShellCommand> {
        let running = &mut self.session.memory.running;
        let has_ended = command.outcome != CommandOutcome::Unknown;
        let earlier = shell.as_ref().filter(|_| has_ended).and_then(|shell| running.remove(shell));
        if command.command.is_empty() {
            return Some(ShellCommand { command: earlier?, ..command.clone() });
        }
        if let Some(shell) = shell.as_ref().filter(|_| !has_ended) {
            running.insert(shell.clone(), redact(self.repo, &command.command));
        }
        Some(command.clone())
    }

    /// The path from the repository's root; `None` if it is outside.
    pub(super) fn in_repo(&self, path: &Path) -> Option<String> {
        self.repo.path_from_root(path.to_str()?).ok().filter(|path| !path.is_empty())
    }
}
