//! Starting a real agent against a scripted model. It has an empty environment, its own HOME and a
//! made-up key, in a network namespace that has only loopback.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::model::{Answer, Model, Vendor};
use crate::sandbox::{Run, Sandbox, needs, node_package};

const INSIDE: &str = "LESSONS_TEST_NAMESPACE";
const SECONDS_ALLOWED: &str = "600";

/// Each is named as its program is, and as `init --agent` takes it.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
    Gemini,
    Opencode,
}

/// What the model does next. Paths are from the repository's root.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Read(&'a str),
    Shell(&'a str),
    /// A new file, and its one line.
    Create(&'a str, &'a str),
    /// Asks the MCP server for a lesson.
    Get(&'a str),
    /// Ends its turn.
    Finish,
}

/// An agent that is installed, in a test that has no network.
pub struct Isolated {
    agent: Agent,
    program: PathBuf,
}

impl Agent {
    /// Outside the namespace this is `None`, once the calling test has passed inside it.
    pub fn isolated(self) -> Option<Isolated> {
        let in_packages = format!(".bin/{self}");
        let program = node_package(&in_packages)?.join(in_packages);
        if std::env::var_os(INSIDE).is_some() {
            return Some(Isolated { agent: self, program });
        }
        let unshared = || {
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--net", "sh", "-c"]);
            command.args(["ip link set lo up && exec \"$@\"", "sh"]);
            command
        };
        let can_unshare = unshared().arg("true").output().is_ok_and(|it| it.status.success());
        if !needs("a network namespace", can_unshare) {
            return None;
        }
        let test = std::thread::current().name().unwrap().to_owned();
        let mut again = unshared();
        again.arg(std::env::current_exe().unwrap()).args(["--exact", &test]).env(INSIDE, "1");
        Run::of(&mut again, b"").succeeds().says("1 passed");
        None
    }

    fn vendor(self) -> Vendor {
        match self {
            Self::Claude | Self::Copilot | Self::Opencode => Vendor::Anthropic,
            Self::Codex => Vendor::OpenAi,
            Self::Gemini => Vendor::Google,
        }
    }

    /// The step, with this agent's tools.
    fn answers(self, step: Step<'_>, repo: &Sandbox) -> Vec<Answer> {
        let full = |path| repo.dir.join(path);
        let (tool, input) = match step {
            Step::Finish => return vec![Answer::Text("Done.".into())],
            Step::Read(path) => match self {
                Self::Claude => ("Read", json!({"file_path": full(path)})),
                Self::Codex => return self.answers(Step::Shell(&format!("cat {path}")), repo),
                Self::Copilot => ("view", json!({"path": full(path)})),
                Self::Gemini => ("read_file", json!({"file_path": path})),
                Self::Opencode => ("read", json!({"filePath": full(path)})),
            },
            Step::Shell(line) => match self {
                Self::Claude => ("Bash", json!({"command": line})),
                Self::Codex => ("exec_command", json!({"cmd": line})),
                Self::Copilot => ("bash", json!({"command": line, "description": "Run it"})),
                Self::Gemini => ("run_shell_command", json!({"command": line})),
                Self::Opencode => ("bash", json!({"command": line})),
            },
            Step::Create(path, line) => match self {
                Self::Claude => ("Write", json!({"file_path": full(path), "content": line})),
                Self::Codex => {
                    let patch = format!("*** Add File: {path}\n+{line}");
                    ("apply_patch", json!(format!("*** Begin Patch\n{patch}\n*** End Patch\n")))
                }
                Self::Copilot => ("create", json!({"path": full(path), "file_text": line})),
                Self::Gemini => ("write_file", json!({"file_path": path, "content": line})),
                Self::Opencode => ("write", json!({"filePath": full(path), "content": line})),
            },
            Step::Get(id) => match self {
                // It loads an MCP tool only when the model asks for it.
                Self::Claude => {
                    return vec![
                        Answer::Call("ToolSearch", json!({"query": "select:mcp__lessons__get"})),
                        Answer::Call("mcp__lessons__get", json!({"id": id})),
                    ];
                }
                Self::Codex => ("mcp__lessons.get", json!({"id": id})),
                Self::Copilot => ("lessons-get", json!({"id": id})),
                Self::Gemini => ("mcp_lessons_get", json!({"id": id})),
                Self::Opencode => ("lessons_get", json!({"id": id})),
            },
        };
        vec![Answer::Call(tool, input)]
    }

    /// Writes its settings to HOME, and returns its variables.
    fn point_at(self, url: &str, repo: &Sandbox) -> Vec<(&'static str, String)> {
        let all_on =
            |names: &[&'static str]| Vec::from_iter(names.iter().map(|it| (*it, "1".into())));
        match self {
            Self::Claude => [
                vec![("ANTHROPIC_BASE_URL", url.into()), ("ANTHROPIC_API_KEY", "scripted".into())],
                all_on(&["DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING"]),
                all_on(&["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]),
            ]
            .concat(),
            Self::Codex => {
                let settings = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'scripted'\n\
                     [model_providers.scripted]\nname = 'scripted'\nbase_url = '{url}'\n\
                     [projects.'{}']\ntrust_level = 'trusted'\n",
                    repo.path()
                );
                repo.write(repo.home().join(".codex/config.toml"), settings);
                Vec::new()
            }
            Self::Copilot => vec![
                ("COPILOT_OFFLINE", "true".into()),
                ("COPILOT_AUTO_UPDATE", "false".into()),
                // With `1`, it silently loads no hooks.
                ("COPILOT_ALLOW_ALL", "true".into()),
                ("COPILOT_PROVIDER_TYPE", "anthropic".into()),
                ("COPILOT_PROVIDER_BASE_URL", url.into()),
                ("COPILOT_PROVIDER_API_KEY", "scripted".into()),
                ("COPILOT_MODEL", "claude-sonnet-4-5".into()),
            ],
            Self::Gemini => {
                let settings = json!({
                    "model": {"name": "gemini-2.5-pro"},
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false},
                });
                let trusted = json!({repo.path(): "TRUST_FOLDER"});
                repo.write(repo.home().join(".gemini/settings.json"), settings.to_string())
                    .write(repo.home().join(".gemini/trustedFolders.json"), trusted.to_string());
                vec![("GOOGLE_GEMINI_BASE_URL", url.into()), ("GEMINI_API_KEY", "scripted".into())]
            }
            Self::Opencode => {
                let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "scripted"});
                let settings = json!({
                    "model": "anthropic/claude-sonnet-4-5",
                    "provider": {"anthropic": {"options": options}},
                });
                [
                    vec![("OPENCODE_CONFIG_CONTENT", settings.to_string())],
                    vec![("PWD", repo.path().into())],
                    all_on(&["OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH"]),
                    all_on(&["OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_SHARE"]),
                    all_on(&["OPENCODE_DISABLE_LSP_DOWNLOAD"]),
                ]
                .concat()
            }
        }
    }

    fn headless(self, task: &str) -> Vec<&str> {
        match self {
            Self::Claude => vec!["-p", task, "--allowedTools", "Bash,Read,Edit,Write,mcp__lessons"],
            // The flag stands for the approval that a person gives in /hooks.
            Self::Codex => {
                vec![
                    "exec",
                    "--dangerously-bypass-hook-trust",
                    "--sandbox",
                    "workspace-write",
                    task,
                ]
            }
            Self::Copilot => vec!["-p", task],
            Self::Gemini => vec!["--yolo", "-p", task],
            Self::Opencode => vec!["run", task],
        }
    }
}

impl Isolated {
    /// A model that plays `steps`, and a sandbox that has the agent first on its PATH, set up to
    /// talk to that model.
    pub fn scripted(&self, repo: &Sandbox, steps: &[Step<'_>]) -> (Model, Sandbox) {
        let answers = steps.iter().map(|step| self.agent.answers(*step, repo)).collect();
        let model = Model::start(self.agent.vendor(), answers);
        let temporary = repo.beside("tmp");
        std::fs::create_dir_all(&temporary.dir).unwrap();
        let path = repo.run("printenv", ["PATH"]).stdout;
        let path = format!("{}:{}", self.program.parent().unwrap().display(), path.trim_end());
        let sandbox = repo.with_env("PATH", &path).with_env("TMPDIR", temporary.path());
        let variables = self.agent.point_at(&model.url, repo);
        (model, variables.iter().fold(sandbox, |it, (name, value)| it.with_env(name, value)))
    }

    /// Runs the agent on `task`, headless, until it ends.
    pub fn work(&self, repo: &Sandbox, task: &str, steps: &[Step<'_>]) -> Model {
        let (model, sandbox) = self.scripted(repo, steps);
        let command = [SECONDS_ALLOWED, self.program.to_str().unwrap()];
        sandbox.run("timeout", [&command[..], &self.agent.headless(task)].concat()).succeeds();
        model
    }
}
