//! Reading a hook's input. Cursor and Copilot CLI also run Claude Code's hooks, so the caller is
//! told from the payload, in which every field is optional.

use std::path::PathBuf;

use serde_json::Value;

use super::event::{HookEvent, HookMoment, ToolPhase};
use super::tool;
use crate::error::{Code, Error, Result};
use crate::journal::json::{self, Loose};
use crate::setup::agents::WiredAgent;

/// An event, by name alone.
#[derive(Clone, Copy)]
enum EventName {
    Start,
    Compaction,
    Prompt,
    Tool(ToolPhase),
    Stop,
    Other,
}

/// `named` is the event on the command line, for the agents whose payloads do not name it.
pub fn parse(named: &str, input: &[u8]) -> Result<HookEvent> {
    let Some(payload) = json::abridged(input).filter(Value::is_object) else {
        return Err(Error::new(Code::InvalidInput, "the hook's input is not a JSON object"));
    };
    Ok(read(named, &payload))
}

/// What can be known of an event whose input cannot be read.
pub fn guess(named: &str) -> HookEvent {
    read(named, &Value::Null)
}

fn read(named: &str, payload: &Value) -> HookEvent {
    let field = |keys: &[&str]| Some(payload.first_of(keys).to_owned()).filter(|it| !it.is_empty());
    let transcript = field(&["transcript_path", "transcriptPath"]);
    let cwd = field(&["cwd"]).unwrap_or_else(|| payload["workspace_roots"][0].str().to_owned());
    let agent = caller(payload);
    // Gemini CLI has no ids, but stamps an event once for all its hooks.
    let stamp = || field(&["timestamp"]).filter(|_| agent == WiredAgent::Gemini);
    let mut event = HookEvent {
        agent,
        session: field(&["parentAgentId", "conversation_id", "session_id", "sessionId"])
            .or(transcript.clone()),
        subagent: field(&["agent_id"]).or(field(&["parentAgentId"]).and(field(&["agentId"]))),
        id: field(&["tool_use_id", "prompt_id", "turn_id", "generation_id"]).or_else(stamp),
        cwd: cwd.into(),
        transcript: transcript.map(PathBuf::from),
        moment: HookMoment::Other,
    };
    event.moment =
        moment(kind(payload["hook_event_name"].as_str().unwrap_or(named)), payload, &event);
    event
}

fn caller(payload: &Value) -> WiredAgent {
    let has = |key: &str| payload.get(key).is_some();
    let is_gemini = match payload["hook_event_name"].str() {
        "BeforeAgent" | "AfterAgent" | "BeforeTool" | "AfterTool" | "PreCompress" => true,
        "SessionStart" | "SessionEnd" => has("timestamp") && has("transcript_path"),
        _ => false,
    };
    if has("cursor_version") || has("conversation_id") {
        WiredAgent::Cursor
    } else if is_gemini {
        WiredAgent::Gemini
    } else if has("sessionId") || has("timestamp") {
        WiredAgent::Copilot
    } else if has("turn_id") || payload["transcript_path"].str().contains("rollout-") {
        WiredAgent::Codex
    } else {
        WiredAgent::Claude
    }
}

/// Our names and every agent's, in any letter case, with or without hyphens.
fn kind(name: &str) -> EventName {
    match name.replace(['-', '_'], "").to_lowercase().as_str() {
        "sessionstart" => EventName::Start,
        "compact" | "precompact" | "postcompact" | "precompress" => EventName::Compaction,
        "prompt"
        | "userpromptsubmit"
        | "userpromptsubmitted"
        | "beforesubmitprompt"
        | "beforeagent" => EventName::Prompt,
        "pretool" | "pretooluse" | "beforetool" => EventName::Tool(ToolPhase::Before),
        "posttool" | "posttooluse" | "aftertool" => EventName::Tool(ToolPhase::After),
        "toolfailure" | "posttoolusefailure" => EventName::Tool(ToolPhase::Failed),
        "stop" | "agentstop" | "afteragent" => EventName::Stop,
        _ => EventName::Other,
    }
}

fn moment(kind: EventName, payload: &Value, event: &HookEvent) -> HookMoment {
    match kind {
        EventName::Start => HookMoment::Start {
            forgot: matches!(payload["source"].str(), "compact" | "clear"),
            background: payload["is_background_agent"] == true,
        },
        // Gemini CLI sends this before every call of the model, whether or not it then compacts.
        EventName::Compaction
            if event.agent == WiredAgent::Gemini && payload["trigger"] == "auto" =>
        {
            HookMoment::Other
        }
        EventName::Compaction => HookMoment::Compaction,
        EventName::Prompt if is_notice(payload["prompt"].str()) => HookMoment::Other,
        EventName::Prompt => {
            let files = payload["attachments"].items().iter().filter(|it| it["type"] == "file");
            HookMoment::Prompt {
                text: payload["prompt"].text(),
                paths: files.map(|file| event.cwd.join(file["file_path"].str())).collect(),
            }
        }
        EventName::Tool(phase) => tool::read(payload, phase, event)
            .map_or(HookMoment::Other, |it| HookMoment::Tool(phase, it)),
        // Copilot CLI sends this for a subagent too, whose work is only a part of the session's.
        EventName::Stop if payload["parentAgentId"].is_string() => HookMoment::Other,
        EventName::Stop if matches!(payload["status"].str(), "aborted" | "error") => {
            HookMoment::Abort
        }
        EventName::Stop => HookMoment::Stop {
            may_ask: payload["stop_hook_active"] != true
                && payload["loop_count"].count() == 0
                && payload["background_tasks"].items().iter().all(|it| it["status"] != "running"),
        },
        EventName::Other => HookMoment::Other,
    }
}

/// Claude Code and Copilot CLI report the end of a job in the background as if a person had typed it.
fn is_notice(prompt: &str) -> bool {
    ["<task-notification>", "<system_notification>"]
        .iter()
        .any(|tag| prompt.trim_start().starts_with(tag))
}

#[cfg(test)]
mod tests;
