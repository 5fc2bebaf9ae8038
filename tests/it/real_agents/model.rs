//! A language model on loopback that follows a script, in the wire format of three vendors.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// In an answer, this stands for the scratch copy that the agent says it is working in.
pub const SCRATCH: &str = "/SCRATCH";

/// What a request that offers no tools is told.
const PLAIN_ANSWER: &str = r#"{"title": "Worded by the model", "fix": "mend it"}"#;

/// One answer of the model.
#[derive(Clone)]
pub enum Answer {
    Text(String),
    /// A tool's name and its input.
    Call(&'static str, Value),
}

#[derive(Clone, Copy)]
pub enum Vendor {
    Anthropic,
    Google,
    OpenAi,
}

pub struct Model {
    pub url: String,
    /// Each request, with the number of steps that had been played before it.
    requests: Arc<Mutex<Vec<(usize, String)>>>,
    /// Each request that offered no tools.
    plain_requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    /// Gives the answers of each step in turn, and "Done." to every request after the last.
    pub fn start(vendor: Vendor, steps: Vec<Vec<Answer>>) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.server_addr());
        let model = Self { url, requests: Arc::default(), plain_requests: Arc::default() };
        let (requests, plain_requests) = (model.requests.clone(), model.plain_requests.clone());
        std::thread::spawn(move || {
            let done = Answer::Text("Done.".into());
            let steps = steps.into_iter().chain(std::iter::repeat(vec![done])).enumerate();
            let mut script =
                steps.flat_map(|(step, all)| all.into_iter().map(move |it| (step, it)));
            let scratch = regex::Regex::new(r"/[\w./-]+/git-lessons-\w+/repo").unwrap();
            for (number, mut request) in server.incoming_requests().enumerate() {
                let body = std::io::read_to_string(request.as_reader()).unwrap();
                let folder = scratch.find(&body).map_or(SCRATCH, |it| it.as_str()).to_owned();
                // Agents also ask for titles and summaries, and offer no tools then.
                let tools = serde_json::from_str(&body).map(|body: Value| body["tools"][0].clone());
                let is_none =
                    |tool: &Value| tool.is_null() || tool["functionDeclarations"] == json!([]);
                let answer = if tools.is_ok_and(|tool| !is_none(&tool)) {
                    let (step, answer) = script.next().unwrap();
                    requests.lock().unwrap().push((step, body));
                    answer
                } else {
                    plain_requests.lock().unwrap().push(body);
                    Answer::Text(PLAIN_ANSWER.into())
                };
                let events = vendor.events(answer, &format!("call_{number}"));
                let stream: String = events.iter().map(server_sent).collect();
                let stream = stream.replace(SCRATCH, &folder);
                let kind: tiny_http::Header = "Content-Type: text/event-stream".parse().unwrap();
                // An agent that is ending does not wait for the answer to a side call.
                let _ = request.respond(tiny_http::Response::from_string(stream).with_header(kind));
            }
        });
        model
    }

    /// How many steps had been played when the model first saw `text`.
    pub fn first_saw(&self, text: &str) -> Option<usize> {
        let requests = self.requests.lock().unwrap();
        requests.iter().find(|(_, body)| body.contains(text)).map(|(step, _)| *step)
    }

    /// The same, for when it last saw `text`.
    pub fn last_saw(&self, text: &str) -> Option<usize> {
        let requests = self.requests.lock().unwrap();
        requests.iter().rfind(|(_, body)| body.contains(text)).map(|(step, _)| *step)
    }

    /// Whether a request that offered no tools had `text`.
    pub fn saw_without_tools(&self, text: &str) -> bool {
        self.plain_requests.lock().unwrap().iter().any(|body| body.contains(text))
    }

    pub fn steps_played(&self) -> usize {
        self.requests.lock().unwrap().last().map_or(0, |(step, _)| step + 1)
    }
}

fn server_sent(event: &Value) -> String {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default())
}

impl Vendor {
    fn events(self, answer: Answer, id: &str) -> Vec<Value> {
        match self {
            Self::Anthropic => anthropic(answer, id),
            Self::Google => google(answer),
            Self::OpenAi => open_ai(answer, id),
        }
    }
}

fn anthropic(answer: Answer, id: &str) -> Vec<Value> {
    let (block, delta, reason) = match answer {
        Answer::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Answer::Call(name, input) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("message_{id}"), "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn google(answer: Answer) -> Vec<Value> {
    let part = match answer {
        Answer::Text(text) => json!({"text": text}),
        Answer::Call(name, args) => json!({"functionCall": {"name": name, "args": args}}),
    };
    let content = json!({"role": "model", "parts": [part]});
    vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
}

/// A tool's input is free text or JSON, and an MCP tool is named `namespace.tool`.
fn open_ai(answer: Answer, id: &str) -> Vec<Value> {
    let item = match answer {
        Answer::Text(text) => {
            let content = json!([{"type": "output_text", "text": text}]);
            json!({"type": "message", "role": "assistant", "content": content})
        }
        Answer::Call(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Answer::Call(name, input) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, name), |it| (Some(it.0), it.1));
            json!({
                "type": "function_call", "call_id": id, "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
    };
    vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}
