//! What a reader writes to: it pairs calls with their results and turns both into events.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::journal::event::{
    Agent, Body, CommandOutcome, Event, EventKey, Session, ShellCommand, Tokens,
};
use crate::journal::objection::is_our_objection;
use crate::journal::scope::{Admission, ImportScope};
use crate::journal::tool_attempt::ToolAttempt;

/// Calls that may wait for a result at once. Beyond this, the oldest will never get one.
const MOST_WAITING: usize = 256;

/// A tool call that the journal cares about.
pub enum ToolCall {
    Shell(String),
    Edit(Vec<String>),
    Mcp(ToolAttempt),
}

impl ToolCall {
    pub fn shell(command: &str) -> ToolCall {
        ToolCall::Shell(command.to_owned())
    }

    pub fn edit(path: &str) -> ToolCall {
        ToolCall::Edit(vec![path.to_owned()])
    }

    pub fn mcp(name: &str, input: &Value) -> ToolCall {
        ToolCall::Mcp(ToolAttempt {
            call: name.to_owned(),
            input: format!("{input:#}\n"),
            error: None,
        })
    }

    /// The files that an `apply_patch` names.
    pub fn patch(patch: &str) -> ToolCall {
        let headers = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
        let path = |line: &str| {
            headers.iter().find_map(|header| Some(line.strip_prefix(header)?.trim().to_owned()))
        };
        ToolCall::Edit(patch.lines().filter_map(path).collect())
    }
}

/// How a call ended.
#[derive(Clone, Copy)]
pub struct CallEnd<'a> {
    pub outcome: CommandOutcome,
    pub exit: Option<i64>,
    pub output: &'a str,
}

impl<'a> CallEnd<'a> {
    pub fn exit(exit: Option<i64>, output: &'a str) -> CallEnd<'a> {
        CallEnd { outcome: CommandOutcome::of_exit(exit), exit, output }
    }

    /// For a tool that was tried, and said why it could not do its work.
    pub fn failed(error: &'a str) -> CallEnd<'a> {
        CallEnd { outcome: CommandOutcome::Failed, exit: None, output: error }
    }

    /// For a tool that either did its work or did not run.
    pub fn done(done: bool, output: &'a str) -> CallEnd<'a> {
        CallEnd {
            outcome: if done { CommandOutcome::Passed } else { CommandOutcome::Unknown },
            exit: None,
            output,
        }
    }
}

struct WaitingCall {
    id: String,
    /// The lines to read again to be waiting for it again.
    lines: Vec<u64>,
    session: Arc<Session>,
    key: EventKey,
    event: Event,
}

pub type Emit<'a> = &'a mut dyn FnMut(&Arc<Session>, EventKey, Event);

/// The state that all formats share while one file is read.
pub struct Transcript<'a> {
    agent: Agent,
    source: String,
    scope: &'a ImportScope,
    emit: Emit<'a>,
    session: Option<Arc<Session>>,
    /// The session or subagent within which ids are unique.
    thread: String,
    subagent: Option<String>,
    cwd: Option<String>,
    admission: Admission,
    model: Option<String>,
    time: Timestamp,
    waiting: Vec<WaitingCall>,
    kept_lines: HashMap<&'static str, u64>,
    /// The MCP tool that failed last and has not passed since, and the lines that tell so.
    failing_tool: Option<(String, Vec<u64>)>,
    /// Where the current record starts in the file.
    pub line: u64,
    /// Records that were not understood.
    pub skipped: usize,
    /// Whether the scope kept anything out.
    pub filtered: bool,
}

impl<'a> Transcript<'a> {
    /// `time` stands in for formats that record none.
    pub fn new(
        agent: Agent,
        source: String,
        time: Timestamp,
        scope: &'a ImportScope,
        emit: Emit<'a>,
    ) -> Self {
        Transcript {
            agent,
            source,
            scope,
            emit,
            time,
            session: None,
            thread: String::new(),
            subagent: None,
            cwd: None,
            admission: scope.admission(None),
            model: None,
            waiting: Vec::new(),
            kept_lines: HashMap::new(),
            failing_tool: None,
            line: 0,
            skipped: 0,
            filtered: false,
        }
    }

    /// Starts, or stays in, a session. One with a `parent` is a subagent and is filed under it.
    pub fn open(&mut self, id: &str, parent: Option<&str>) {
        if id.is_empty() || id == self.thread {
            return;
        }
        let parent = parent.filter(|parent| !parent.is_empty());
        let session = Session {
            source: Some(self.source.clone()),
            ..Session::new(self.agent, parent.unwrap_or(id))
        };
        self.session = Some(Arc::new(session));
        self.thread = id.to_owned();
        self.subagent = parent.map(|_| id.to_owned());
        self.cwd = None;
        self.model = None;
        self.admission = self.scope.admission(None);
        self.keep_line("session");
    }

    pub fn is_open(&self) -> bool {
        self.session.is_some()
    }

    pub fn subagent(&mut self, name: Option<&str>) {
        self.subagent = name.map(str::to_owned);
    }

    pub fn cwd(&mut self, cwd: &str) {
        let Some(session) = &mut self.session else { return };
        if cwd.is_empty() || self.cwd.as_deref() == Some(cwd) {
            return;
        }
        if session.cwd.is_none() {
            Arc::make_mut(session).cwd = Some(cwd.to_owned());
            self.admission = self.scope.admission(Some(cwd));
            self.keep_line("first cwd");
        } else if self.scope.admission(session.cwd.as_deref()) == Admission::Wanted {
            // A session belongs where it started, though it may visit a denied folder.
            self.admission =
                if self.scope.denies(cwd) { Admission::Denied } else { Admission::Wanted };
        }
        self.cwd = Some(cwd.to_owned());
        self.keep_line("cwd");
    }

    pub fn branch(&mut self, branch: &str) {
        if let Some(session) =
            self.session.as_mut().filter(|session| session.branch.is_none() && !branch.is_empty())
        {
            Arc::make_mut(session).branch = Some(branch.to_owned());
        }
    }

    pub fn model(&mut self, model: &str) {
        // Claude Code names its own notices `<synthetic>`.
        if !model.is_empty() && !model.starts_with('<') && self.model.as_deref() != Some(model) {
            self.model = Some(model.to_owned());
            self.keep_line("model");
        }
    }

    pub fn at(&mut self, time: Option<Timestamp>) {
        self.time = time.unwrap_or(self.time);
    }

    /// Whether the current session is to be imported. A database's reader skips it if not.
    pub fn is_wanted(&mut self) -> bool {
        self.filtered |= self.admission != Admission::Wanted;
        self.admission == Admission::Wanted
    }

    /// Whether the file has shown itself to be another repository's.
    pub fn is_abandoned(&mut self) -> bool {
        self.cwd.is_some() && self.admission == Admission::Foreign && !self.is_wanted()
    }

    pub fn skip(&mut self) {
        self.skipped += 1;
    }

    /// What a subagent is told is a task from its parent, not a prompt. Nor are our own words at
    /// stop, which some agents record as the user's.
    pub fn prompt(&mut self, id: &str, text: &str) {
        if self.subagent.is_none() && !text.trim().is_empty() && !is_our_objection(text) {
            self.add(&self.id(id, "prompt"), Body::Prompt { text: text.trim().to_owned() });
        }
    }

    pub fn reply(&mut self, id: &str, text: &str) {
        if !text.trim().is_empty() {
            self.add(&self.id(id, "reply"), Body::Reply { text: text.trim().to_owned() });
        }
    }

    pub fn usage(&mut self, id: &str, tokens: Tokens) {
        if tokens.total() > 0 {
            self.add(&self.id(id, "usage"), Body::Usage(tokens));
        }
    }

    /// A command that the person typed, not the agent.
    pub fn typed(&mut self, id: &str, command: &str, end: CallEnd) {
        let CallEnd { outcome, exit, output } = end;
        let command = ShellCommand {
            command: command.to_owned(),
            outcome,
            exit,
            output: output.to_owned(),
            typed: true,
        };
        self.add(&self.id(id, "typed"), Body::Command(command));
    }

    /// A call whose result comes in a later record.
    pub fn call(&mut self, id: &str, call: ToolCall) {
        let Some(session) = self.session.clone() else { return self.skip() };
        if !self.is_wanted() || self.is_waiting(id) {
            return;
        }
        let body = match call {
            ToolCall::Shell(command) if command.trim().is_empty() => return,
            ToolCall::Shell(command) => Body::Command(ShellCommand {
                command,
                outcome: CommandOutcome::Unknown,
                exit: None,
                output: String::new(),
                typed: false,
            }),
            ToolCall::Mcp(attempt) => attempt.body(),
            ToolCall::Edit(paths) => {
                let place = |path: &String| {
                    self.scope.place(path, self.cwd.as_deref(), session.cwd.as_deref())
                };
                Body::Edit {
                    paths: paths.iter().filter(|path| !path.is_empty()).map(place).collect(),
                }
            }
        };
        if self.waiting.len() == MOST_WAITING {
            let oldest = self.waiting.remove(0);
            self.settle(oldest, None);
        }
        let key = match id {
            "" => self.key(&self.id(id, "call")),
            _ => self.key(id),
        };
        self.waiting.push(WaitingCall {
            id: id.to_owned(),
            lines: vec![self.line],
            session,
            key,
            event: self.event(body),
        });
    }

    pub fn is_waiting(&self, id: &str) -> bool {
        self.waiting.iter().any(|call| call.id == id)
    }

    /// Whether `id` is a shell command that has no result yet.
    pub fn is_running(&self, id: &str) -> bool {
        self.waiting.iter().any(|call| call.id == id && matches!(call.event.body, Body::Command(_)))
    }

    /// Adds to the output of a command that goes on running.
    pub fn progress(&mut self, id: &str, output: &str) {
        if let Some(call) = self.waiting.iter_mut().find(|call| call.id == id)
            && let Body::Command(command) = &mut call.event.body
            && call.lines.len() < MOST_WAITING
        {
            command.output.push_str(output);
            call.lines.push(self.line);
        }
    }

    pub fn result(&mut self, id: &str, end: CallEnd) {
        if let Some(index) = self.waiting.iter().position(|call| call.id == id) {
            let call = self.waiting.remove(index);
            self.settle(call, Some(end));
        }
    }

    /// A call and its result in one record.
    pub fn tool(&mut self, id: &str, call: ToolCall, end: CallEnd) {
        self.call(id, call);
        self.result(id, end);
    }

    /// Has the current line read again when the file is resumed, in place of the last one kept as
    /// `role`.
    pub fn keep_line(&mut self, role: &'static str) {
        self.kept_lines.insert(role, self.line);
    }

    /// Keeps the line that is now kept as `role` under a second role too.
    pub fn keep_line_of(&mut self, role: &str, second_role: &'static str) {
        if let Some(&line) = self.kept_lines.get(role) {
            self.kept_lines.insert(second_role, line);
        }
    }

    pub fn lines_to_replay(&self) -> Vec<u64> {
        let waiting = self.waiting.iter().flat_map(|call| &call.lines);
        let waiting = waiting.chain(self.failing_tool.iter().flat_map(|(_, lines)| lines));
        let lines: BTreeSet<u64> = self.kept_lines.values().chain(waiting).copied().collect();
        lines.into_iter().collect()
    }

    /// Records the commands that have no result yet. A later import supersedes them.
    pub fn finish(&mut self) {
        for call in std::mem::take(&mut self.waiting) {
            self.settle(call, None);
        }
    }

    fn settle(&mut self, mut call: WaitingCall, end: Option<CallEnd>) {
        match (&mut call.event.body, end) {
            (Body::Command(command), Some(end)) => {
                command.outcome = end.outcome;
                command.exit = end.exit;
                command.output.push_str(end.output);
            }
            (Body::Command(_), None) => {}
            (Body::Edit { paths }, Some(end))
                if end.outcome == CommandOutcome::Passed && !paths.is_empty() => {}
            (Body::Edit { paths }, Some(end)) if end.outcome == CommandOutcome::Failed => {
                let Some(path) = paths.first() else { return };
                // The lines that follow quote the file.
                let error = end.output.trim().lines().next().unwrap_or_default().to_owned();
                let (call_name, input) = (ToolAttempt::editing(path), String::new());
                call.event.body = ToolAttempt { call: call_name, input, error: Some(error) }.body();
            }
            (body, Some(end)) => {
                let Some(attempt) = ToolAttempt::of(body) else { return };
                let was_failing = |(name, _): &mut (String, _)| *name == attempt.call;
                if end.outcome == CommandOutcome::Failed {
                    call.lines.push(self.line);
                    self.failing_tool = Some((attempt.call.clone(), call.lines));
                    *body = ToolAttempt { error: Some(end.output.to_owned()), ..attempt }.body();
                } else if end.outcome != CommandOutcome::Passed
                    || self.failing_tool.take_if(was_failing).is_none()
                {
                    return;
                }
            }
            (_, None) => return,
        }
        (self.emit)(&call.session, call.key, call.event);
    }

    fn add(&mut self, id: &str, body: Body) {
        let Some(session) = self.session.clone() else { return self.skip() };
        if self.is_wanted() {
            let (key, event) = (self.key(id), self.event(body));
            (self.emit)(&session, key, event);
        }
    }

    /// One record can give several events, and a record with no id is known by its place.
    fn id(&self, record: &str, part: &str) -> String {
        match record {
            "" => format!("@{} {part}", self.line),
            _ => format!("{record} {part}"),
        }
    }

    fn key(&self, id: &str) -> EventKey {
        EventKey::new(self.agent, &self.thread, id)
    }

    fn event(&self, body: Body) -> Event {
        Event { time: self.time, model: self.model.clone(), subagent: self.subagent.clone(), body }
    }
}
