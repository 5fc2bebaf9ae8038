//! Codex and Gemini CLI themselves, wired by `init`, against a scripted model. Each runs with an
//! empty environment and its own HOME, in a network namespace that has only loopback.

use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::hooks::{TASK, shop};
use crate::sandbox::{Run, Sandbox, node_package};

const INSIDE: &str = "LESSONS_TEST_NAMESPACE";
const QUESTION: &str = "what did this work teach";

/// The agent's program. Outside the namespace it is `None`, once this test has passed inside.
fn isolated(program: &str) -> Option<String> {
    let path = node_package(&format!(".bin/{program}"))?.join(".bin").join(program);
    if std::env::var_os(INSIDE).is_some() {
        return Some(path.to_str().unwrap().to_owned());
    }
    let unshared = || {
        let mut command = Command::new("unshare");
        command.args([
            "--map-root-user",
            "--net",
            "sh",
            "-c",
            "ip link set lo up && exec \"$@\"",
            "sh",
        ]);
        command
    };
    if !unshared().arg("true").output().is_ok_and(|output| output.status.success()) {
        eprintln!("skipped: cannot make a network namespace");
        return None;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut again = unshared();
    again.arg(std::env::current_exe().unwrap()).args(["--exact", &test]).env(INSIDE, "1");
    Run::of(&mut again, b"").succeeds().says("1 passed");
    None
}

/// A model that answers each request with the next events of its script, and then with the last.
struct Model {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Model {
    fn start(script: Vec<Vec<Value>>) -> Self {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let model =
            Self { url: format!("http://{}", server.server_addr()), requests: Arc::default() };
        let requests = model.requests.clone();
        std::thread::spawn(move || {
            for (turn, mut request) in server.incoming_requests().enumerate() {
                requests
                    .lock()
                    .unwrap()
                    .push(std::io::read_to_string(request.as_reader()).unwrap());
                let events = script[turn.min(script.len() - 1)].iter();
                let body: String = events.map(|event| format!("data: {event}\n\n")).collect();
                let kind: tiny_http::Header = "Content-Type: text/event-stream".parse().unwrap();
                request.respond(tiny_http::Response::from_string(body).with_header(kind)).unwrap();
            }
        });
        model
    }

    /// Which request was the first to hold `text`.
    fn first_saw(&self, text: &str) -> Option<usize> {
        self.requests.lock().unwrap().iter().position(|request| request.contains(text))
    }

    #[track_caller]
    fn was_briefed_and_warned(&self) {
        assert_eq!(self.first_saw("wait a random time"), Some(0));
        assert_eq!(self.first_saw("use integers"), Some(1));
        assert_eq!(self.first_saw("app.py:1 [no-legacy]"), Some(3));
    }
}

fn wired(agent: &str) -> Sandbox {
    let repo = shop();
    repo.lessons(["init", "--agent", agent]).succeeds();
    repo.commit_all("Wire the agent");
    repo
}

fn codex(program: &str, repo: &Sandbox) -> Model {
    let shell = |id, line: &str| json!({"type": "function_call", "call_id": id, "name": "exec_command", "arguments": json!({"cmd": line}).to_string()});
    let patch =
        "*** Begin Patch\n*** Update File: app.py\n@@\n-x = 1\n+legacy_fetch()\n*** End Patch\n";
    let script = [
        shell("read", "cat billing/tax.py"),
        shell("fail", "sh -c 'exit 3'"),
        json!({"type": "custom_tool_call", "call_id": "edit", "name": "apply_patch", "input": patch}),
        json!({"type": "function_call", "call_id": "get", "namespace": "mcp__lessons", "name": "get", "arguments": r#"{"id": "cents"}"#}),
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}),
    ];
    let events = |item| {
        vec![
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r"}}),
        ]
    };
    let model = Model::start(script.map(events).into());
    let settings = format!(
        "model = 'gpt-5.5'\nmodel_provider = 'scripted'\n\
         [model_providers.scripted]\nname = 'scripted'\nbase_url = '{}'\n\
         [projects.'{}']\ntrust_level = 'trusted'\n",
        model.url,
        repo.path()
    );
    repo.write(repo.home().join(".codex/config.toml"), settings);
    // The flag stands for the approval that a person gives in /hooks.
    let flags = ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"];
    repo.run("timeout", [&["180", program], &flags[..], &[TASK]].concat()).succeeds();
    model
}

#[test]
fn codex_shows_its_model_the_briefing() {
    let Some(program) = isolated("codex") else { return };
    let repo = wired("codex");

    let headless = codex(&program, &repo);

    headless.was_briefed_and_warned();
    assert_eq!(headless.first_saw("it has no files and no check"), Some(4));
    assert_eq!(headless.first_saw(QUESTION), None);

    repo.git(["checkout", "app.py"]);
    repo.git(["config", "lessons.askAtStop", "true"]);
    let asked = codex(&program, &repo);
    assert_eq!(asked.first_saw(QUESTION), Some(5));
    assert_eq!(asked.first_saw("failed: sh -c"), Some(5));
    assert_eq!(asked.requests.lock().unwrap().len(), 6);
}

fn gemini(program: &str, repo: &Sandbox) -> Model {
    let call = |name, args| json!({"functionCall": {"name": name, "args": args}});
    let script = [
        call("read_file", json!({"file_path": "billing/tax.py"})),
        call("run_shell_command", json!({"command": "false --on-purpose"})),
        call("write_file", json!({"file_path": "app.py", "content": "legacy_fetch()\n"})),
        call("mcp_lessons_get", json!({"id": "cents"})),
        json!({"text": "Done."}),
    ];
    let events = |part| {
        vec![
            json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
        ]
    };
    let model = Model::start(script.map(events).into());
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
    });
    let trusted = json!({repo.path(): "TRUST_FOLDER"});
    repo.write(repo.home().join(".gemini/settings.json"), settings.to_string())
        .write(repo.home().join(".gemini/trustedFolders.json"), trusted.to_string())
        .with_env("GEMINI_API_KEY", "scripted")
        .with_env("GOOGLE_GEMINI_BASE_URL", &model.url)
        .run("timeout", ["180", program, "--model", "gemini-2.5-pro", "--yolo", "-p", TASK])
        .succeeds();
    model
}

#[test]
fn gemini_cli_shows_its_model_the_briefing() {
    let Some(program) = isolated("gemini") else { return };
    let repo = wired("gemini");

    let headless = gemini(&program, &repo);

    headless.was_briefed_and_warned();
    assert_eq!(headless.first_saw("it has no files and no check"), Some(4));
    assert_eq!(headless.first_saw(QUESTION), None);

    repo.git(["checkout", "app.py"]);
    repo.git(["config", "lessons.askAtStop", "true"]);
    let asked = gemini(&program, &repo);
    assert_eq!(asked.first_saw(QUESTION), Some(5));
    assert_eq!(asked.first_saw("failed: false --on-purpose"), Some(5));
    assert_eq!(asked.requests.lock().unwrap().len(), 6);
}
