//! An agent's hooks. Rounds have new sessions, so that no lesson has been briefed yet.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Scratch, Target, output, side_by_side};
use crate::{Bench, ROUNDS};

const TARGET_MS: f64 = 15.0;
const BEFORE_A_COMMAND_MS: f64 = 10.0;

impl Bench {
    pub fn hooks(&self) {
        let tombstone = ["--type", "tombstone", "--title", "Gone", "--name", "legacy_fetch"];
        output(self.repo.lessons(&["record"]).args(tombstone));
        let prompt = |round| json!({"prompt": self.corpus.task(round * 31)});
        let tool = |name: &str, round: usize, new: &str| {
            let path = self.corpus.path(round * 31);
            let input = json!({"file_path": path, "old_string": "old()", "new_string": new});
            json!({"tool_name": name, "tool_input": input, "tool_response": {}})
        };
        let shell = json!({"tool_name": "Bash", "tool_input": {"command": "make test"}});

        // A hook exits 0 whatever happens, so a failure could pass for speed.
        let says = |event, payload| output(&mut self.hook(event, event, 0, payload));
        assert!(says("prompt", prompt(1)).contains("lesson-31"), "the task finds its lesson");
        assert!(says("post-tool", tool("Edit", 1, "legacy_fetch()")).contains("is retired"));

        let costs = side_by_side(
            ROUNDS,
            [
                &|round| self.hook("session-start", "start", round, json!({})),
                &|round| self.hook("prompt", "task", round, prompt(round)),
                &|round| self.hook("post-tool", "read", round, tool("Read", round, "")),
                &|round| self.hook("post-tool", "edit", round, tool("Edit", round, "new()")),
                &|round| self.hook("post-tool", "shell", round, shell.clone()),
                &|round| self.hook("stop", "task", round, json!({})),
            ],
        );
        let names = ["session start", "prompt", "read", "edit", "shell command", "stop, no change"];
        for (name, cost) in names.into_iter().zip(costs) {
            self.report.row(&format!("hook: {name}"), cost, Target::UnderMs(TARGET_MS));
        }
        self.hook_before_a_command();
        self.journaling_hook();
        output(&mut self.repo.lessons(&["undo"]));
    }

    /// One lesson in ten rules out a command.
    fn hook_before_a_command(&self) {
        let before = |round, line: &str| {
            let payload = json!({"tool_name": "Bash", "tool_input": {"command": line}});
            self.hook("pre-tool", "before", round, payload)
        };
        let allowed = "cd app && CI=1 make test 2>&1 | tail -n 20; git commit -am \"$(date)\"";
        let denied = "sudo bash -c 'make --quiet target-30'";
        assert_eq!(output(&mut before(0, allowed)), "", "nothing stands in its way");
        assert!(output(&mut before(0, denied)).contains("lesson-30"), "its lesson denies it");
        let costs =
            side_by_side(ROUNDS, [&|round| before(round, allowed), &|round| before(round, denied)]);
        for (name, cost) in ["allowed", "denied"].into_iter().zip(costs) {
            let name = format!("hook: before a command, {name}");
            self.report.row(&name, cost, Target::UnderMs(BEFORE_A_COMMAND_MS));
        }
    }

    /// With the journal on, a hook also stores its command and what is new in the transcript.
    fn journaling_hook(&self) {
        self.repo.git(&["config", "lessons.journal", "true"]);
        let transcript = self.repo.home().join("transcript.jsonl");
        let file = File::create(&transcript).expect("a transcript");
        let after_command = |round| {
            let prompt = json!({
                "type": "user", "sessionId": "journal-0", "uuid": format!("prompt-{round}"),
                "cwd": self.repo.root(), "message": {"content": self.corpus.task(round)},
            });
            writeln!(&file, "{prompt}").expect("the transcript grows");
            let payload = json!({
                "transcript_path": transcript, "tool_use_id": format!("call-{round}"),
                "tool_name": "Bash", "tool_input": {"command": "make test"},
            });
            self.hook("post-tool", "journal", 0, payload)
        };
        let [cost] = side_by_side(ROUNDS, [&after_command]);
        let sessions = output(&mut self.repo.lessons(&["sessions", "list", "--json"]));
        let sessions: Value = serde_json::from_str(&sessions).expect("JSON");
        assert_eq!(sessions["sessions"][0]["user_prompts"], ROUNDS + 1, "all were journaled");
        self.report.row("hook: shell command, journal on", cost, Target::UnderMs(TARGET_MS));
        self.repo.git(&["config", "--unset", "lessons.journal"]);
    }

    fn hook(&self, event: &str, session: &str, round: usize, payload: Value) -> Command {
        hook(&self.repo, event, &format!("{session}-{round}"), payload)
    }
}

pub fn hook(repo: &Scratch, event: &str, session: &str, mut payload: Value) -> Command {
    payload["session_id"] = session.into();
    let path = repo.home().join("payload.json");
    fs::write(&path, payload.to_string()).expect("the payload is written");
    let mut hook = repo.lessons(&["hook", event]);
    hook.stdin(File::open(path).expect("the payload"));
    hook
}
