//! Asking an agent, once a session, what it learned.

use super::edits::written_at;
use super::headless::is_headless;
use super::turn::Turn;
use crate::brief::frame;
use crate::error::Result;
use crate::git::Source;
use crate::journal::objection::QUESTION;
use crate::journal::{ShellCommand, only_reads, redact};
use crate::text::{one_line, some_of};
use crate::verdict::{Rules, Subject};

const HOW_TO_ANSWER: &str = "\
If something cost time here and would cost the next person the same, record it with the `record` \
tool of the `lessons` MCP server, or `git lessons record --type defect --title … --symptom … --fix …`. \
Give it three triggers (`--trigger`): tasks that would lead into the mistake, as someone would type them. \
If a briefed lesson was wrong or unclear, update it. If there is nothing, say so in one line.";

const HOW_TO_WORD: &str = " \
A failure that you fixed is now a candidate lesson. If its cause is worth knowing, word it with the \
`word_candidate` tool, or `git lessons learn --word ID --title … --fix …`, instead of recording it.";

const ASK_SETTING: &str = "lessons.askAtStop";
const FAILURES_KEPT: usize = 5;
const LESSONS_LISTED: usize = 12;

impl Turn<'_> {
    pub(super) fn note_failure(&mut self, command: &ShellCommand) {
        // A search that finds nothing is no lesson.
        if only_reads(&command.command) {
            return;
        }
        let first_line = command.command.trim().lines().next().unwrap_or_default();
        let line = format!("{:.200}", one_line(&redact(self.repo, first_line)));
        let failed = &mut self.session.memory.failed;
        failed.retain(|other| *other != line);
        failed.push(line);
        failed.drain(..failed.len().saturating_sub(FAILURES_KEPT));
    }

    pub(super) fn stop(&mut self) -> Result<()> {
        let memory = &self.session.memory;
        let is_wanted = || {
            let is_attended = || !memory.background && !is_headless(self.event);
            self.repo.config_bool(ASK_SETTING).unwrap_or_else(is_attended)
        };
        if memory.asked || !self.repo.has_work_tree() || !is_wanted() {
            return Ok(());
        }
        // In a large repository, the files that its tools and commands named have to do.
        let mut changed =
            if self.repo.is_large()? { Vec::new() } else { self.changed_in_work_tree()? };
        changed.extend(memory.edited.iter().cloned());
        if changed.is_empty() {
            return Ok(());
        }
        let candidates = self.candidates_to_word();
        let question = self.question(&changed, &candidates)?;
        // Not every agent bounds a stop hook, so we ask only if we will remember having asked.
        self.session.memory.asked = true;
        if self.session.save() {
            self.reply.object(&question);
        }
        Ok(())
    }

    /// What differs from HEAD and was touched in this session, by whatever means.
    fn changed_in_work_tree(&self) -> Result<Vec<String>> {
        let (root, head) = (self.repo.root()?, self.repo.head_tree()?);
        let started = self.session.memory.started.unwrap_or_default();
        let files = self.repo.files(Source::WorkTree, &[""])?;
        let mut changed = Vec::new();
        for candidate in files.under("").filter(|candidate| !candidate.is_submodule) {
            let path = candidate.path.to_string();
            // A file that has gone left its mark on a folder above it.
            let written = root.join(&path).ancestors().find_map(written_at);
            if written >= Some(started)
                && files.identify(candidate)?.map(|(_, id)| id) != self.repo.file_in(head, &path)?
            {
                changed.push(path);
            }
        }
        Ok(changed)
    }

    fn question(&self, changed: &[String], candidates: &str) -> Result<String> {
        let memory = &self.session.memory;
        let mut facts = String::new();
        if !memory.briefed.is_empty() {
            facts += &format!("briefed: {}\n", some_of(&memory.briefed, LESSONS_LISTED));
        }
        let unproven = self.to_reverify(changed)?;
        if !unproven.is_empty() {
            facts +=
                &format!("files changed, needs reverify: {}\n", some_of(&unproven, LESSONS_LISTED));
        }
        facts.extend(memory.failed.iter().map(|command| format!("failed: {command}\n")));

        let mut question = format!("{QUESTION} {HOW_TO_ANSWER}");
        if !unproven.is_empty() {
            question += " Run `git lessons reverify` too: until it passes, a push is refused.";
        }
        if !candidates.is_empty() {
            question += HOW_TO_WORD;
        }
        Ok(frame::quote(&question, &(facts + candidates)))
    }

    /// The lessons with a check that govern any of `changed`, and are not proven now.
    fn to_reverify(&self, changed: &[String]) -> Result<Vec<String>> {
        let unproven =
            Rules::in_force(self.repo)?.unproven_among(changed, &Subject::here(self.repo)?)?;
        Ok(unproven.iter().map(|it| format!("{} ({})", it.located.lesson.id, it.state)).collect())
    }
}
