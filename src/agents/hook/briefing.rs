//! Briefing an agent on what it reads and changes, without telling it anything twice.

use std::ops::RangeInclusive;
use std::path::Path;

use super::edits::{read_edited, undone};
use super::event::{FileEdit, HookMoment};
use super::turn::Turn;
use crate::brief::{self, BriefRequest, Tier, TouchedFile, frame};
use crate::error::Result;
use crate::lesson::LessonId;
use crate::report::activity::{self, Activity};
use crate::setup::agents::WiredAgent;
use crate::text::{decode, some_of};

const RECENT_FILES: usize = 3;

impl Turn<'_> {
    pub(super) fn brief_on(&mut self, paths: Vec<String>) -> Result<()> {
        self.brief(BriefRequest { paths, ..BriefRequest::default() })
    }

    pub(super) fn brief_read(
        &mut self,
        path: &Path,
        lines: Option<&RangeInclusive<usize>>,
    ) -> Result<()> {
        let Some(path) = self.in_repo(path) else { return Ok(()) };
        let touched = lines.and_then(|lines| TouchedFile::at_lines(self.repo, &path, lines));
        let mut request = BriefRequest::default();
        request.add_file(path, touched);
        self.brief(request)
    }

    /// Where the agent says too little to undo its edits, all uncommitted lines count.
    pub(super) fn brief_edits(&mut self, edits: &[FileEdit]) -> Result<()> {
        let mut request = BriefRequest::default();
        for (path, edits) in self.by_path(edits) {
            let sides =
                read_edited(&edits).and_then(|after| Some([undone(&after, &edits)?, after]));
            let touched = match sides.map(|sides| sides.map(|it| decode(&it).into_owned())) {
                Some([before, after])
                    if before.is_empty() || after.len() > TouchedFile::MAX_BYTES =>
                {
                    None
                }
                Some([before, after]) => TouchedFile::changed(&path, before, after),
                None => TouchedFile::changed_since(self.repo, self.repo.head_tree()?, &path)?,
            };
            request.add_file(path, touched);
        }
        self.brief(request)
    }

    /// Briefs what this context does not hold yet.
    pub(super) fn brief(&mut self, mut request: BriefRequest) -> Result<()> {
        let recent = &mut self.session.memory.recent_files;
        request.recent_files.clone_from(recent);
        for path in request.paths.iter().chain(request.touched.iter().map(|file| &file.path)) {
            recent.retain(|other| other != path);
            recent.insert(0, path.clone());
            recent.truncate(RECENT_FILES);
        }
        if request.is_empty() || !self.event.reaches_model() {
            return Ok(());
        }
        request.leave_out = self.in_context().clone();
        request.named_before = self.only_named().clone();
        let mut briefing = brief::brief(self.repo, self.ledger, &request)?;
        for warning in self.ledger.warnings().iter().chain(&briefing.warnings) {
            let warning = warning.to_string();
            if self.session.memory.is_news(&["warning", &warning]) {
                self.reply.tell_person(&warning);
            }
        }
        let Some(text) = frame::briefing(&mut briefing, self.reply.room()) else {
            return Ok(());
        };
        for entry in &briefing.lessons {
            match entry.tier {
                Tier::Full => self.in_context().push(entry.id.clone()),
                Tier::Line => self.only_named().push(entry.id.clone()),
            }
        }
        let lessons: Vec<LessonId> = briefing.lessons.into_iter().map(|entry| entry.id).collect();
        self.reply.tell_model(&text);
        self.reply.tell_person(&format!("briefed {}", some_of(&lessons, 3)));
        let briefed = &mut self.session.memory.briefed;
        briefed.retain(|id| !lessons.contains(id));
        briefed.extend(lessons.iter().cloned());
        activity::note(
            self.repo,
            Activity::Briefed { agent: self.event.agent.to_string(), lessons },
        );
        Ok(())
    }

    pub(super) fn in_context(&mut self) -> &mut Vec<LessonId> {
        let context = self.context();
        self.session.memory.in_context.entry(context).or_default()
    }

    fn only_named(&mut self) -> &mut Vec<LessonId> {
        let context = self.context();
        self.session.memory.only_named.entry(context).or_default()
    }

    fn context(&self) -> String {
        match (self.event.agent, &self.event.moment) {
            // Cursor does not promise that text on a prompt reaches the model, so a lesson sent
            // there is still briefed with the first file that it covers.
            (WiredAgent::Cursor, HookMoment::Prompt { .. }) => "prompts".to_owned(),
            _ => self.event.subagent.clone().unwrap_or_default(),
        }
    }
}
