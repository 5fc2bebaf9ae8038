//! Keeping an agent from stopping while its change breaks a lesson.

use std::path::Path;

use super::edits::listed;
use super::turn::Turn;
use crate::brief::frame;
use crate::error::Result;
use crate::finding::Finding;
use crate::git::Repo;
use crate::journal::objection::BROKEN;
use crate::proof::Attempt;
use crate::text::{clip, some_of};
use crate::verdict::{FinishVerdict, WorkStart};

const SETTING: &str = "lessons.finishProven";
const MOST_ROUNDS: u32 = 3;
const HOW_TO_MEND: &str = "Mend the code, and leave the lessons and their checks as they are. If it \
                           cannot be done, tell the user why. Quoted:";
const OUTPUT_LINES: usize = 20;

impl Turn<'_> {
    /// Remembers what this work tree held before the agent's work, unless that is known already.
    pub(super) fn note_start(&mut self, take: fn(&Repo) -> Result<WorkStart>) {
        let Some(root) = self.judged_root() else { return };
        if !self.session.memory.finish.starts.contains_key(&root) {
            match take(self.repo) {
                Ok(start) => drop(self.session.memory.finish.starts.insert(root, start)),
                Err(error) => self.report_unjudged(&error.message),
            }
        }
    }

    /// Whether the agent was sent back to work.
    pub(super) fn refuses_stop(&mut self) -> bool {
        if self.judged_root().is_none() {
            return false;
        }
        self.note_start(WorkStart::at_head);
        // If the agent ends this hook for taking too long, the next one finds this still set.
        self.session.memory.finish.is_judging = true;
        self.session.save();
        let judged = self.judge_work_trees();
        self.session.memory.finish.is_judging = false;
        match judged {
            Ok((verdict, trees)) => self.answer(&verdict, trees),
            Err(error) => {
                self.report_unjudged(&error.message);
                false
            }
        }
    }

    pub(super) fn report_judging_cut_short(&mut self) {
        if std::mem::take(&mut self.session.memory.finish.is_judging) {
            self.report_unjudged(
                "the stop hook was ended early; `git lessons doctor` checks its wiring",
            );
        }
    }

    fn judged_root(&self) -> Option<String> {
        let root = self.repo.root().ok().filter(|_| self.repo.config_bool(SETTING) == Some(true));
        root?.to_str().map(String::from)
    }

    /// The verdict on every work tree of the session, and their trees' ids.
    fn judge_work_trees(&self) -> Result<(FinishVerdict, Vec<String>)> {
        let (mut all, mut trees) = (FinishVerdict::default(), Vec::new());
        let finish = &self.session.memory.finish;
        for (root, start) in finish.starts.iter().filter(|it| Path::new(it.0).join(".git").exists())
        {
            let repo = Repo::discover(Path::new(root))?;
            let tree = repo.work_tree_as_tree()?;
            trees.push(tree.to_string());
            if !finish.given_up_on.contains(&tree.to_string()) {
                let FinishVerdict { broken, unsettled, runs } = start.verdict_on(&repo, tree)?;
                all.broken.extend(broken);
                all.unsettled.extend(unsettled);
                all.runs.extend(runs);
            }
        }
        Ok((all, trees))
    }

    fn answer(&mut self, verdict: &FinishVerdict, trees: Vec<String>) -> bool {
        for finding in &verdict.unsettled {
            let why = finding.hint.as_ref().unwrap_or(&finding.message);
            let line = format!("{} is not proven: {}", name(finding), why.trim_end_matches('.'));
            if self.session.memory.is_news(&["unsettled", &line]) {
                self.reply.tell_person(&line);
            }
        }
        self.session.memory.finish.is_settled = verdict.broken.is_empty();
        if verdict.broken.is_empty() {
            return false;
        }
        let mut names: Vec<_> = verdict.broken.iter().map(name).collect();
        names.sort();
        names.dedup();
        let names = some_of(&names, 3);
        let round = self.session.memory.finish.rounds + 1;
        self.session.memory.finish.rounds = round;
        // Not every agent bounds a stop hook, so it is sent back only if the round is remembered.
        if round > MOST_ROUNDS || !self.session.save() {
            self.session.memory.finish.given_up_on = trees;
            self.reply
                .tell_person(&format!("the agent stopped, and its change still breaks {names}"));
            return false;
        }
        let lead = format!("{BROKEN} (round {round} of {MOST_ROUNDS}). {HOW_TO_MEND}");
        self.reply.object(&frame::quote(&lead, &self.failures(verdict)));
        self.reply.tell_person(&format!("sent the agent back, as its change breaks {names}"));
        true
    }

    fn failures(&self, FinishVerdict { broken, runs, .. }: &FinishVerdict) -> String {
        let mut text = listed(broken);
        let mut failed: Vec<&Attempt> = runs
            .iter()
            .filter(|run| broken.iter().any(|it| it.lesson.as_ref() == Some(&run.id)))
            .collect();
        failed.retain(|run| run.failed());
        for run in &failed {
            let lesson = self.ledger.document(&run.id).ok().map(|it| it.into_lesson());
            let advice = lesson
                .map(|it| it.fix.map_or(it.title.clone(), |fix| format!("{}: {fix}", it.title)));
            text.extend(advice.map(|advice| format!("[{}] {}\n", run.id, clip(&advice, 600))));
        }
        failed.dedup_by_key(|run| &run.run);
        for run in failed {
            let lines: Vec<_> = run.output.trim_end().lines().collect();
            let last = lines[lines.len().saturating_sub(OUTPUT_LINES)..].iter();
            text += &format!("$ {}\n", clip(&run.run, 300));
            text.extend(last.map(|line| format!("{line:.200}\n")));
        }
        text
    }

    fn report_unjudged(&mut self, cause: &str) {
        if self.session.memory.is_news(&["unjudged"]) {
            self.reply.tell_person(&format!("the agent's change could not be checked: {cause}"));
        }
    }
}

fn name(finding: &Finding) -> String {
    finding.lesson.as_ref().map_or_else(|| finding.place(), ToString::to_string)
}
