//! OTLP JSON with the GenAI conventions: spans in any order, tied together by their trace.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::json::{self, Loose, Unread};
use super::{CallEnd, ToolCall, Transcript, document, leading_number, lines};
use crate::journal::event::{CommandOutcome, Tokens};
use crate::text::decode;

const UNREAD: Unread = &["events", "links"];
/// Spans are put in order of time within runs of this many, or of this weight.
const SORTED_TOGETHER: usize = 2000;
const HEAVIEST_RUN: usize = 64 << 20;

/// What is known of a trace once all its spans have been seen.
#[derive(Default)]
struct Trace {
    conversation: String,
    has_agent_span: bool,
    /// If so, the agent's span only repeats their sum.
    chats_count_tokens: bool,
}

/// A span with its attributes made into an object.
struct TraceSpan {
    trace: String,
    id: String,
    start: u64,
    status: Value,
    attributes: Value,
}

pub fn read(path: &Path, in_lines: bool, out: &mut Transcript) -> io::Result<()> {
    let mut traces: HashMap<String, Trace> = HashMap::new();
    each_span(path, in_lines, out, &mut |span, _| {
        traces.entry(span.trace.clone()).or_default().learn(&span)
    })?;
    out.skipped = 0;

    let (mut run, mut weight) = (Vec::new(), 0);
    let flush = |run: &mut Vec<TraceSpan>, out: &mut Transcript| {
        run.sort_by_key(|span| span.start);
        for span in run.drain(..) {
            // A trace that appeared between the two passes waits for the next import.
            if let Some(trace) = traces.get(&span.trace) {
                span.record(trace, out);
            }
        }
    };
    each_span(path, in_lines, out, &mut |span, out| {
        weight += json::weight(&span.attributes) + json::weight(&span.status);
        run.push(span);
        if run.len() == SORTED_TOGETHER || weight > HEAVIEST_RUN {
            weight = 0;
            flush(&mut run, out);
        }
    })?;
    flush(&mut run, out);
    Ok(())
}

fn each_span(
    path: &Path,
    in_lines: bool,
    out: &mut Transcript,
    each: &mut dyn FnMut(TraceSpan, &mut Transcript),
) -> io::Result<()> {
    let mut resource = |resource: &[u8], out: &mut Transcript| {
        // One resource often holds every span of the file, so each is built by itself.
        let _ = json::stream(resource, &mut |scope| {
            let _ = json::stream(scope, &mut |span| {
                lines::hand_over(span, UNREAD, out, &mut |span, out| {
                    each(TraceSpan::new(span), out)
                });
            });
        });
    };
    if !in_lines {
        let mut item = |item: &[u8]| {
            out.line += 1;
            resource(item, out);
        };
        return document(path, &mut item).map(drop);
    }
    lines::each_line(path, out, &mut |line, out| {
        let batch = json::stream(decode(line).as_bytes(), &mut |item| resource(item, out));
        if !batch.is_ok_and(|batch| batch["resourceSpans"].is_array()) {
            out.skip();
        }
    })
}

/// An OTLP `AnyValue` as plain JSON.
fn plain(value: &Value) -> Value {
    match value.as_object().and_then(|value| value.iter().next()) {
        Some((kind, list)) if kind == "arrayValue" => {
            list["values"].items().iter().map(plain).collect()
        }
        Some((kind, list)) if kind == "kvlistValue" => object(&list["values"]),
        Some((_, scalar)) => scalar.clone(),
        None => Value::Null,
    }
}

fn object(pairs: &Value) -> Value {
    pairs.items().iter().map(|pair| (pair["key"].str(), plain(&pair["value"]))).collect()
}

impl Trace {
    fn learn(&mut self, span: &TraceSpan) {
        let is_agent = span.operation() == "invoke_agent";
        let conversation = span.attributes["gen_ai.conversation.id"].str();
        // Chat spans may have conversation ids of their own, so the agent's span decides.
        if !conversation.is_empty()
            && (self.conversation.is_empty() || (is_agent && !self.has_agent_span))
        {
            conversation.clone_into(&mut self.conversation);
        }
        self.has_agent_span |= is_agent;
        self.chats_count_tokens |= !is_agent && span.tokens().total() > 0;
    }
}

impl TraceSpan {
    fn new(span: &Value) -> TraceSpan {
        let mut attributes = object(&span["attributes"]);
        // Each chat repeats the whole history, of which only a last message from the user is new.
        let history = attributes["gen_ai.input.messages"].unquoted();
        let prompt = history.items().last().filter(|message| message["role"] == "user");
        attributes["gen_ai.input.messages"] = prompt.map(text).into();
        TraceSpan {
            trace: span["traceId"].str().to_owned(),
            id: format!("{}{}", span["traceId"].str(), span["spanId"].str()),
            start: span["startTimeUnixNano"].count(),
            status: span["status"].clone(),
            attributes,
        }
    }

    fn operation(&self) -> &str {
        self.attributes["gen_ai.operation.name"].str()
    }

    fn tokens(&self) -> Tokens {
        let tokens = Tokens {
            input: self.attributes["gen_ai.usage.input_tokens"].count(),
            output: self.attributes["gen_ai.usage.output_tokens"].count(),
            cache_read: self.attributes["gen_ai.usage.cache_read.input_tokens"].count(),
            cache_write: self.attributes["gen_ai.usage.cache_creation.input_tokens"].count(),
        };
        tokens.without_cached_input()
    }

    fn record(&self, trace: &Trace, out: &mut Transcript) {
        out.open(
            if trace.conversation.is_empty() { &self.trace } else { &trace.conversation },
            None,
        );
        out.at(Timestamp::from_nanosecond(self.start.into()).ok());
        out.branch(self.attributes["copilot_chat.repo.head_branch_name"].str());
        out.model(self.attributes.first_of(&["gen_ai.response.model", "gen_ai.request.model"]));
        let is_agent = match self.operation() {
            "execute_tool" => return self.tool(out),
            "invoke_agent" => true,
            "chat" | "generate_content" | "text_completion" => false,
            _ => return out.skip(),
        };
        if is_agent == trace.has_agent_span {
            out.prompt(&self.id, self.attributes["gen_ai.input.messages"].str());
            let replies = self.attributes["gen_ai.output.messages"].unquoted();
            out.reply(&self.id, &replies.items().last().map(text).unwrap_or_default());
        }
        if is_agent != trace.chats_count_tokens {
            out.usage(&self.id, self.tokens());
        }
    }

    /// The conventions name no shell or edit tool, so this goes by the arguments and the name.
    fn tool(&self, out: &mut Transcript) {
        let name = self.attributes["gen_ai.tool.name"].str().to_lowercase();
        let arguments = self.attributes["gen_ai.tool.call.arguments"].unquoted();
        let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let call = if is_named(&["patch"]) {
            ToolCall::patch(arguments.first_of(&["input", "patch", "patchText"]))
        } else if is_named(&["edit", "write", "replace", "create_file"])
            && arguments["command"] != "view"
        {
            ToolCall::edit(arguments.first_of(&["path", "file_path", "filePath"]))
        } else {
            ToolCall::shell(arguments.first_of(&["command", "cmd"]))
        };
        let result = &self.attributes["gen_ai.tool.call.result"];
        let message = self.status["message"].str();
        let end = if self.status["code"] == 2 || self.attributes["error.type"].is_string() {
            let exit = message.split_once("exit code ").and_then(|(_, code)| leading_number(code));
            CallEnd {
                outcome: CommandOutcome::Failed,
                exit,
                output: result.as_str().unwrap_or(message),
            }
        } else {
            // An unset status proves nothing, but a result is specified only for a call that
            // succeeded.
            CallEnd::done(self.status["code"] == 1 || !result.is_null(), result.str())
        };
        out.tool(&self.id, call, end);
    }
}

fn text(message: &Value) -> String {
    let parts = message["parts"].items().iter().filter(|part| part["type"] == "text");
    parts.map(|part| part["content"].str()).collect::<Vec<_>>().join("\n")
}
