//! What a hook answers, and how each agent wants that written.

use serde_json::{Value, json};

use super::event::{HookEvent, HookMoment, ToolPhase};
use crate::brief::frame::MAX_BYTES;
use crate::setup::agents::WiredAgent;
use crate::text::{inert, one_line};

const BETWEEN_NOTES: &str = "\n\n";

#[derive(Default)]
pub struct Reply {
    for_model: String,
    for_person: Vec<String>,
    /// Refuses a prompt or a command; at a stop, has the agent go on with this.
    objection: Option<String>,
}

/// A reply as it is printed. The exit status is always 0.
#[derive(Default)]
pub struct PrintedReply {
    pub stdout: Option<Value>,
    /// The person's line, for the agents that have no field for it.
    pub stderr: Option<String>,
}

impl Reply {
    /// How many bytes the next note may have.
    pub fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.for_model.len() + BETWEEN_NOTES.len())
    }

    /// Adds a note, cut to the room that is left. Other people's text must be in a frame.
    pub fn tell_model(&mut self, note: &str) {
        let note = &note[..note.floor_char_boundary(self.room())];
        if !self.for_model.is_empty() && !note.is_empty() {
            self.for_model.push_str(BETWEEN_NOTES);
        }
        self.for_model.push_str(note);
    }

    pub fn tell_person(&mut self, clause: &str) {
        self.for_person.push(inert(&one_line(clause)).into_owned());
    }

    pub fn object(&mut self, reason: &str) {
        self.objection = Some(reason[..reason.floor_char_boundary(MAX_BYTES)].to_owned());
    }

    /// No key is written that is not needed: Codex fails a hook for one that it does not expect,
    /// and a decision to allow would skip the person's own permission prompt.
    pub fn written_for(self, event: &HookEvent) -> PrintedReply {
        let mut keys = self.objection.map_or(json!({}), |reason| objection(event, &reason));
        let is_heard = event.reaches_model() && keys.get("hookSpecificOutput").is_none();
        let context = Some(self.for_model).filter(|text| !text.is_empty() && is_heard);
        let mut line = (!self.for_person.is_empty())
            .then(|| format!("git-lessons: {}", self.for_person.join("; ")));
        let mut set =
            |key: &str, value: Option<Value>| value.into_iter().for_each(|it| keys[key] = it);
        match event.agent {
            WiredAgent::Cursor => set("additional_context", context.map(Value::from)),
            WiredAgent::Copilot => set("additionalContext", context.map(Value::from)),
            WiredAgent::Claude
            | WiredAgent::Codex
            | WiredAgent::Gemini
            | WiredAgent::Opencode
            | WiredAgent::Other => {
                let specific =
                    |text| json!({"hookEventName": name(event), "additionalContext": text});
                set("hookSpecificOutput", context.map(specific));
                set("systemMessage", line.take().map(Value::from));
            }
        }
        PrintedReply { stdout: (keys != json!({})).then_some(keys), stderr: line }
    }
}

fn objection(event: &HookEvent, reason: &str) -> Value {
    match (event.agent, &event.moment) {
        (WiredAgent::Gemini, _) => json!({"decision": "deny", "reason": reason}),
        (WiredAgent::Cursor, HookMoment::Tool(..)) => {
            json!({"permission": "deny", "agent_message": reason, "user_message": reason})
        }
        (WiredAgent::Cursor, HookMoment::Stop { .. }) => json!({"followup_message": reason}),
        (WiredAgent::Cursor, _) => json!({"continue": false, "user_message": reason}),
        (WiredAgent::Copilot, HookMoment::Tool(..)) => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": reason})
        }
        (_, HookMoment::Tool(..)) => json!({"hookSpecificOutput": {
            "hookEventName": name(event),
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }}),
        // A decision to block is shown as a problem with the hook, and reaches the model twice.
        (WiredAgent::Claude, HookMoment::Stop { .. }) => {
            json!({"hookSpecificOutput": {"hookEventName": name(event), "additionalContext": reason}})
        }
        _ => json!({"decision": "block", "reason": reason}),
    }
}

/// The agent's own name for an event that reaches the model.
fn name(event: &HookEvent) -> &'static str {
    let (usual, gemini) = match event.moment {
        HookMoment::Prompt { .. } => ("UserPromptSubmit", "BeforeAgent"),
        HookMoment::Tool(ToolPhase::Before, _) => ("PreToolUse", "BeforeTool"),
        HookMoment::Tool(ToolPhase::After, _) => ("PostToolUse", "AfterTool"),
        HookMoment::Tool(ToolPhase::Failed, _) => ("PostToolUseFailure", "AfterTool"),
        HookMoment::Stop { .. } | HookMoment::Abort => ("Stop", "AfterAgent"),
        HookMoment::Start { .. } | HookMoment::Compaction | HookMoment::Other => {
            ("SessionStart", "SessionStart")
        }
    };
    if event.agent == WiredAgent::Gemini { gemini } else { usual }
}
