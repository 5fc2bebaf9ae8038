//! A GitHub on loopback: the API calls that we make, releases, and git over HTTP.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

use crate::sandbox::Sandbox;

/// A workflow's token, with and without leave to write, and a person's.
pub const WRITER: &str = "token-that-writes";
pub const READER: &str = "token-that-reads";
pub const PERSON: &str = "token-of-a-person";

/// Far fewer than GitHub's, so that every list has pages.
const PAGE: usize = 2;

pub struct Hub {
    pub url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub comments: Vec<Value>,
    pub pulls: Vec<Value>,
    /// Pull requests that were closed, newest first, each with its review comments.
    pub closed: Vec<(Value, Vec<Value>)>,
    /// The text of `path@commit`.
    pub files: HashMap<String, String>,
    /// `METHOD path` of each call to the API.
    pub calls: Vec<String>,
    /// What goes wrong with the next writes.
    pub mishaps: VecDeque<Mishap>,
    /// The same for reads, each with the end of the path that it waits for.
    pub read_mishaps: VecDeque<(&'static str, Mishap)>,
}

pub enum Mishap {
    /// The write takes effect, and the answer is a 502.
    LostAnswer,
    RateLimit {
        retry_after: u64,
    },
    /// The hour's requests are spent.
    NoneRemaining {
        reset_in: i64,
    },
}

struct Answer {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Hub {
    /// Serves the bare repositories and release files under `root`, each at `owner/name`.
    pub fn start(root: &Sandbox) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let hub =
            Self { url: format!("http://{}", server.server_addr()), server, state: Arc::default() };
        let (server, state, root, url) =
            (hub.server.clone(), hub.state.clone(), root.clone(), hub.url.clone());
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let mut body = Vec::new();
                request.as_reader().read_to_end(&mut body).unwrap();
                let answer = if request.url().starts_with("/api/v3/") {
                    state.lock().unwrap().api(&url, &request, &body)
                } else if request.url().contains("/releases/download/") {
                    download(root.dir.join(&request.url()[1..]))
                } else {
                    git(&root, &request, &body)
                };
                let mut response = Response::from_data(answer.body).with_status_code(answer.status);
                for (name, value) in answer.headers {
                    response.add_header(Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        hub
    }

    /// With a path, as on Enterprise Server.
    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The text of each comment, oldest first.
    pub fn comments(&self) -> Vec<String> {
        self.state().comments.iter().map(|it| it["body"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// The header with which git presents a token.
pub fn basic(token: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}")))
}

impl State {
    pub fn add_comment(&mut self, login: &str, body: &Value) -> Value {
        let kind = if login.ends_with("[bot]") { "Bot" } else { "User" };
        let id = self.comments.len();
        self.comments
            .push(json!({ "id": id, "body": body, "user": { "login": login, "type": kind } }));
        self.comments[id].clone()
    }

    fn api(&mut self, url: &str, request: &Request, body: &[u8]) -> Answer {
        let method = request.method().as_str();
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        self.calls.push(format!("{method} {path}"));
        let token = headers(request, "Authorization").concat().replace("Bearer ", "");
        if ![WRITER, READER, PERSON].contains(&token.as_str()) {
            return refusal(401, "Bad credentials");
        }
        if path.contains("/acme/old-name/") {
            let moved = format!("{url}{}", request.url().replace("/old-name/", "/shop/"));
            let status = if method == "GET" { 301 } else { 307 };
            return Answer {
                headers: vec![("Location".into(), moved)],
                ..refusal(status, "Moved")
            };
        }
        if (token == READER && method != "GET") || (token != PERSON && path.ends_with("/user")) {
            return refusal(403, "Resource not accessible by integration");
        }
        let mishap = if method == "GET" {
            self.read_mishaps.pop_front_if(|(end, _)| path.ends_with(*end)).map(|it| it.1)
        } else {
            self.mishaps.pop_front()
        };
        if let Some(Mishap::NoneRemaining { reset_in }) = mishap {
            let reset = jiff::Timestamp::now().as_second() + reset_in;
            let headers = [("x-ratelimit-remaining", 0), ("x-ratelimit-reset", reset)];
            let headers = headers.map(|(name, value)| (name.into(), value.to_string())).into();
            return Answer { headers, ..refusal(403, "API rate limit exceeded") };
        }
        if let Some(Mishap::RateLimit { retry_after }) = mishap {
            let headers = vec![("retry-after".into(), retry_after.to_string())];
            return Answer { headers, ..refusal(403, "You have exceeded a secondary rate limit") };
        }
        let login = if token == PERSON { "dev" } else { "github-actions[bot]" };
        let sent: Value = serde_json::from_slice(body).unwrap_or_default();
        if sent["body"].as_str().is_some_and(|body| body.chars().count() > 65_536) {
            return refusal(422, "Body is too long");
        }
        let route = path.trim_start_matches("/api/v3/").trim_start_matches("repos/acme/shop/");
        let answer = match (method, &route.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["user"]) => data(&json!({ "login": login, "type": "User" })),
            ("GET", ["issues", "7", "comments"]) => {
                page(&self.comments, &format!("{url}{path}"), query)
            }
            ("POST", ["issues", "7", "comments"]) => data(&self.add_comment(login, &sent["body"])),
            ("PATCH", ["issues", "comments", id]) => {
                patch(&mut self.comments[id.parse::<usize>().unwrap()], &sent)
            }
            ("GET", ["pulls"]) if parameter(query, "state").as_deref() == Some("closed") => {
                let pulls = Vec::from_iter(self.closed.iter().map(|(pull, _)| pull.clone()));
                page(&pulls, &format!("{url}{path}"), query)
            }
            ("GET", ["pulls", number, "comments"]) => {
                let number: u64 = number.parse().unwrap();
                let pull = self.closed.iter().find(|(pull, _)| pull["number"] == number);
                page(&pull.unwrap().1, &format!("{url}{path}"), query)
            }
            ("GET", ["contents", file @ ..]) => {
                let file = percent_encoding::percent_decode_str(&file.join("/"))
                    .decode_utf8_lossy()
                    .into_owned();
                match self.files.get(&format!("{file}@{}", parameter(query, "ref").unwrap())) {
                    Some(text) => contents(text),
                    None => refusal(404, "Not Found"),
                }
            }
            ("GET", ["pulls"]) => {
                let asked = |pull: &&Value| {
                    parameter(query, "head")
                        == Some(format!("acme:{}", pull["head"].as_str().unwrap()))
                        && parameter(query, "base").as_deref() == pull["base"].as_str()
                };
                data(&self.pulls.iter().filter(asked).cloned().collect())
            }
            ("POST", ["pulls"]) => {
                let number = self.pulls.len() + 1;
                let page = format!("{url}/acme/shop/pull/{number}");
                self.pulls.push(json!({ "number": number, "html_url": page }));
                patch(&mut self.pulls[number - 1], &sent)
            }
            ("PATCH", ["pulls", number]) => {
                patch(&mut self.pulls[number.parse::<usize>().unwrap() - 1], &sent)
            }
            _ => refusal(404, "Not Found"),
        };
        if mishap.is_some() { refusal(502, "Bad Gateway") } else { answer }
    }
}

fn page(items: &[Value], address: &str, query: &str) -> Answer {
    let number = parameter(query, "page").map_or(1, |number| number.parse().unwrap());
    let rest: String =
        query.split('&').filter(|it| !it.starts_with("page=")).map(|it| format!("&{it}")).collect();
    let next = ("Link".to_owned(), format!("<{address}?page={}{rest}>; rel=\"next\"", number + 1));
    let headers = Vec::from_iter((items.len() > number * PAGE).then_some(next));
    Answer {
        headers,
        ..data(&items.iter().skip((number - 1) * PAGE).take(PAGE).cloned().collect())
    }
}

/// GitHub breaks the encoded text into lines.
fn contents(text: &str) -> Answer {
    let lines = text.as_bytes().chunks(45).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n");
    data(&json!({ "type": "file", "encoding": "base64", "content": String::from_iter(lines) }))
}

fn patch(item: &mut Value, changes: &Value) -> Answer {
    item.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    data(item)
}

fn download(file: PathBuf) -> Answer {
    match std::fs::read(file) {
        Ok(body) => Answer { status: 200, headers: Vec::new(), body },
        Err(_) => refusal(404, "Not Found"),
    }
}

/// Real git answers, as for a private repository.
fn git(root: &Sandbox, request: &Request, body: &[u8]) -> Answer {
    let may_write = match &headers(request, "Authorization")[..] {
        [one] if *one == basic(WRITER) => true,
        [one] if *one == basic(READER) => false,
        [_, _, ..] => return refusal(400, "Duplicate header: Authorization"),
        _ => return refusal(404, "Repository not found"),
    };
    if request.url().contains("git-receive-pack") && !may_write {
        return refusal(403, "Write access to repository not granted");
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let input = root.dir.join("request");
    std::fs::write(&input, body).unwrap();
    let output = (root.command("git").arg("http-backend"))
        .envs([
            ("GIT_PROJECT_ROOT", root.path()),
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REMOTE_USER", "ci"),
        ])
        .envs([
            ("REQUEST_METHOD", request.method().as_str()),
            ("PATH_INFO", path),
            ("QUERY_STRING", query),
        ])
        .env("CONTENT_TYPE", headers(request, "Content-Type").concat())
        .env("HTTP_CONTENT_ENCODING", headers(request, "Content-Encoding").concat())
        .env("GIT_PROTOCOL", headers(request, "Git-Protocol").concat())
        .stdin(std::fs::File::open(input).unwrap())
        .output()
        .unwrap()
        .stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let fields = head.lines().filter_map(|line| line.split_once(": "));
    let status = fields.clone().find(|(name, _)| *name == "Status");
    Answer {
        status: status.map_or(200, |(_, status)| status[..3].parse().unwrap()),
        headers: fields.map(|(name, value)| (name.into(), value.into())).collect(),
        body: output[end + 4..].to_vec(),
    }
}

fn headers(request: &Request, name: &'static str) -> Vec<String> {
    let named = request.headers().iter().filter(|header| header.field.equiv(name));
    named.map(|header| header.value.to_string()).collect()
}

fn parameter(query: &str, name: &str) -> Option<String> {
    let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned())
}

fn data(value: &Value) -> Answer {
    Answer { status: 200, headers: Vec::new(), body: value.to_string().into_bytes() }
}

fn refusal(status: u16, message: &str) -> Answer {
    Answer { status, ..data(&json!({ "message": message })) }
}
