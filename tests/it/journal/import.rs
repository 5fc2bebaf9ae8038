//! Finding transcripts, and importing them again and again.

use serde_json::json;

use super::{Claude, ids, import, journal_dir, sessions};
use crate::sandbox::Sandbox;

#[test]
fn only_sessions_of_this_repository_and_its_work_trees_are_found() {
    let repo = Sandbox::new();
    let tree = repo.beside("tree");
    repo.git(["worktree", "add", "-q", tree.path()]);
    repo.git(["init", "-q", "nested"]);
    let places = [("root", ""), ("below", "/src"), ("nested", "/nested"), ("lookalike", "-old")];
    for (id, place) in places {
        Claude::fixing_a_typo(id, &format!("{}{place}", repo.path())).save(&repo);
    }
    Claude::fixing_a_typo("tree", tree.path()).save(&repo);

    import(&repo, &[]);

    assert_eq!(ids(&tree), ["below", "root", "tree"]);
    let edited: Vec<_> =
        sessions(&repo).iter().map(|session| session["edited_paths"][0].clone()).collect();
    assert_eq!(edited.iter().filter(|path| *path == "src/lib.rs").count(), 2, "{edited:?}");
}

#[test]
fn each_agent_is_found_in_its_own_folder() {
    let repo = Sandbox::new();
    let (cwd, time) = (repo.path(), "2026-03-01T09:00:00Z");
    let slug = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let save = |path: &str, records: &[serde_json::Value]| {
        repo.write(
            repo.home().join(path),
            records.iter().map(|record| format!("{record}\n")).collect::<String>(),
        );
    };
    let asked =
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": "hi" } });
    save(
        ".codex/sessions/2026/03/01/rollout-a.jsonl",
        &[
            json!({ "type": "session_meta", "payload": { "id": "codex", "cwd": cwd } }),
            asked.clone(),
        ],
    );
    save(
        ".codex/sessions/2026/03/01/rollout-b.jsonl",
        &[json!({ "type": "session_meta", "payload": { "id": "other", "cwd": "/other" } }), asked],
    );
    repo.write(repo.home().join(".gemini/tmp/shop/.project_root"), cwd);
    save(
        ".gemini/tmp/shop/chats/s.jsonl",
        &[
            json!({ "sessionId": "gemini", "projectHash": "0" }),
            json!({ "id": "1", "type": "user", "content": "hi" }),
        ],
    );
    let start = json!({ "type": "session.start", "data": { "sessionId": "copilot", "context": { "cwd": cwd } } });
    save(
        ".copilot/session-state/a/events.jsonl",
        &[start, json!({ "type": "user.message", "data": { "content": "hi" } })],
    );
    save(
        &format!(".cursor/projects/{}/agent-transcripts/cursor/cursor.jsonl", &slug[1..]),
        &[json!({ "role": "user", "message": { "content": "hi" } })],
    );
    let asked = json!({ "type": "message", "timestamp": time, "message": { "role": "user", "content": "hi" } });
    save(
        &format!(".pi/agent/sessions/-{slug}--/a.jsonl"),
        &[json!({ "type": "session", "id": "pi", "cwd": cwd }), asked],
    );
    save(".grok/sessions/a/b/summary.json", &[json!({ "info": { "cwd": cwd } })]);
    let update = json!({ "sessionUpdate": "user_message_chunk", "content": { "text": "hi" } });
    save(
        ".grok/sessions/a/b/updates.jsonl",
        &[json!({ "params": { "sessionId": "grok", "update": update } })],
    );
    save(".config/Code/User/workspaceStorage/1/workspace.json", &[json!({ "folder": repo.url() })]);
    let chat = json!({ "version": 3, "requests": [{ "message": { "text": "hi" } }], "sessionId": "vscode" });
    save(".config/Code/User/workspaceStorage/1/chatSessions/a.json", &[chat]);

    import(&repo, &[]);

    assert_eq!(ids(&repo), ["codex", "copilot", "cursor", "gemini", "grok", "pi", "vscode"]);
}

#[test]
fn a_database_in_use_is_read_again_when_only_its_log_grows_and_is_never_changed() {
    let repo = Sandbox::new();
    let path = repo.home().join(".local/share/opencode/opencode.db");
    repo.write(&path, "");
    let db = rusqlite::Connection::open(&path).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL; CREATE TABLE session (id, parent_id, directory, time_created);
         CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data);",
    )
    .unwrap();
    let ask = |id: &str, cwd: &str| {
        db.execute("INSERT INTO session VALUES (?, NULL, ?, 1)", [id, cwd]).unwrap();
        db.execute(r#"INSERT INTO message VALUES (?1, ?1, 1, '{"role":"user"}')"#, [id]).unwrap();
        db.execute(r#"INSERT INTO part VALUES (?1, ?1, '{"type":"text","text":"hi"}')"#, [id])
            .unwrap();
    };
    ask("other", "/other");
    ask("first", repo.path());
    import(&repo, &[]);
    ask("second", repo.path());
    import(&repo, &[]);
    assert_eq!(ids(&repo), ["first", "second"]);

    db.close().unwrap();
    let before = std::fs::read(&path).unwrap();
    assert_eq!(import(&repo, &[])["read"], 1);
    assert_eq!(std::fs::read(&path).unwrap(), before);
    assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn init_reads_transcripts_only_when_asked_and_uninstall_stops_it() {
    let repo = Sandbox::new();
    Claude::fixing_a_typo("s", repo.path()).save(&repo);
    repo.init().lessons(["init", "--journal", "--dry-run"]).succeeds();
    assert!(!journal_dir(&repo).exists());

    repo.lessons(["init", "--journal"]).succeeds();
    assert_eq!(repo.git(["config", "lessons.journal"]), "true");
    repo.lessons(["init", "--uninstall"]).succeeds();
    assert_eq!(repo.git(["config", "lessons.journal"]), "false");
    assert_eq!(ids(&repo), ["s"]);
}

#[test]
fn allow_and_deny_are_remembered_and_replace_each_other() {
    let repo = Sandbox::new();
    import(&repo, &["--allow", "/old/clone", "--deny", "private"]);
    Claude::fixing_a_typo("old", "/old/clone/src").save(&repo);
    let private =
        Claude::fixing_a_typo("secret", &format!("{}/private/a", repo.path())).save(&repo);

    import(&repo, &[]);
    import(&repo, &[&private]);
    assert_eq!(ids(&repo), ["old"]);

    import(&repo, &["--allow", "private"]);
    assert_eq!(ids(&repo), ["old", "secret"]);
}

#[test]
fn a_half_written_line_waits_and_a_late_result_completes_its_command() {
    let repo = Sandbox::new();
    let text = Claude::new("s", "/work").prompt("go").run("make", 2, "error: no rule").text();
    let counts = || {
        ["shell_commands", "failed_commands", "unknown_outcome_commands"]
            .map(|key| sessions(&repo)[0][key].clone())
    };

    repo.write("t.jsonl", &text[..text.len() - 20]);
    assert_eq!(import(&repo, &["t.jsonl"])["skipped_records"], 0);
    assert_eq!(counts(), [1, 0, 1]);

    repo.write("t.jsonl", &text);
    assert_eq!(import(&repo, &["t.jsonl"])["new_events"], 1);
    assert_eq!(counts(), [1, 1, 0]);
    assert_eq!(import(&repo, &["t.jsonl"])["unchanged"], 1);
}

#[test]
fn a_rewritten_transcript_is_read_from_its_start() {
    let repo = Sandbox::new();
    repo.write("t.jsonl", Claude::new("a", "/work").prompt("one").text());
    import(&repo, &["t.jsonl"]);
    repo.write("t.jsonl", Claude::new("b", "/work").prompt("two").prompt("three").text());
    import(&repo, &["t.jsonl"]);
    assert_eq!(sessions(&repo)[0]["user_prompts"], 2);
}

#[test]
fn unknown_and_broken_records_are_counted_and_windows_text_is_read() {
    let repo = Sandbox::new();
    let text = Claude::fixing_a_typo("s", "/work").text();
    repo.write(
        "t.jsonl",
        format!("\u{feff}{text}\n{{\"type\":\"new-kind\"}}\n{{broken\n").replace('\n', "\r\n"),
    );

    assert_eq!(import(&repo, &["t.jsonl"])["skipped_records"], 2);
    assert_eq!(sessions(&repo)[0]["user_prompts"], 1);
}

#[test]
fn a_refusal_is_not_a_failure_and_a_refused_edit_is_no_edit() {
    let repo = Sandbox::new();
    let session = Claude::new("s", repo.path()).tool(
        "Bash",
        json!({ "command": "rm -r a" }),
        true,
        "no, keep it",
    );
    session
        .tool("Write", json!({ "file_path": "a" }), true, "The user doesn't want to proceed")
        .save(&repo);
    import(&repo, &[]);

    let session = &sessions(&repo)[0];
    assert_eq!(
        [&session["shell_commands"], &session["failed_commands"], &session["edited_paths"]],
        [&json!(1), &json!(0), &json!([])]
    );
}

#[test]
fn subagents_are_filed_under_their_parent_and_a_fork_adds_only_its_own_events() {
    let repo = Sandbox::new();
    let parent = Claude::fixing_a_typo("parent", "/work");
    let mut subagent = Claude::new("helper", "/work").prompt("a task").run("ls", 0, "");
    for record in &mut subagent.records {
        (record["sessionId"], record["isSidechain"], record["agentId"]) =
            (json!("parent"), json!(true), json!("a1"));
    }
    repo.write("p.jsonl", parent.text()).write("p/subagents/agent-a1.jsonl", subagent.text());
    let copied = parent.text().replace("\"sessionId\":\"parent\"", "\"sessionId\":\"fork\"");
    repo.write("q.jsonl", copied + &Claude::new("fork", "/work").on_day(2).prompt("go on").text());

    import(&repo, &["p.jsonl", "q.jsonl"]);

    let counts: Vec<_> = sessions(&repo)
        .iter()
        .map(|it| json!([it["id"], it["user_prompts"], it["shell_commands"]]))
        .collect();
    assert_eq!(counts, [json!(["fork", 1, 0]), json!(["parent", 1, 3])]);
}

#[test]
fn events_are_numbered_by_when_sessions_began_whatever_their_files_names_and_times() {
    let repo = Sandbox::new();
    for (id, day) in [("a", 2), ("b", 3), ("c", 1)] {
        Claude::new(id, repo.path()).on_day(day).prompt("hello").save(&repo);
    }

    import(&repo, &[]);

    let found = repo.json(["recall", "--text", "hello"]);
    let numbered = |it: &serde_json::Value| json!([it["session"], it["seq"]]);
    let numbers: Vec<_> = found["matches"].as_array().unwrap().iter().map(numbered).collect();
    assert_eq!(numbers, [json!(["b", 3]), json!(["a", 2]), json!(["c", 1])]);
}

#[test]
fn importers_that_run_at_once_store_each_event_once() {
    let repo = Sandbox::new();
    for number in 0..12 {
        Claude::fixing_a_typo(&format!("s{number}"), repo.path()).save(&repo);
    }
    let added: u64 = std::thread::scope(|threads| {
        let importers: Vec<_> = (0..6)
            .map(|_| threads.spawn(|| import(&repo, &[])["new_events"].as_u64().unwrap()))
            .collect();
        importers.into_iter().map(|importer| importer.join().unwrap()).sum()
    });

    assert_eq!(added, 12 * 7);
    repo.lessons(["sessions", "verify"]).succeeds().says("84 events in 12 sessions");
}

#[test]
fn a_named_file_that_is_no_transcript_is_an_error() {
    let repo = Sandbox::new();
    repo.lessons(["sessions", "import", "README.md"]).exits(2).says("not a transcript");
    repo.lessons(["sessions", "import", "absent.jsonl"]).exits(2).says("absent.jsonl");
    repo.write("edited.json", "{\n\"requests\": [],\n}")
        .write("unsaved.json", "{\n\"requests\": [\n");
    repo.lessons(["sessions", "import", "edited.json"]).exits(2).says("line 3");
    repo.lessons(["sessions", "import", "unsaved.json"]).succeeds().says("no whole record yet");
}

#[test]
fn a_journal_from_a_newer_version_is_left_alone() {
    let repo = Sandbox::new();
    import(&repo, &[]);
    rusqlite::Connection::open(journal_dir(&repo).join("journal.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    assert_eq!(repo.json(["sessions", "import"])["error"]["code"], "newer_format");
}

#[test]
fn a_compressed_codex_transcript_is_read() {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    let repo = Sandbox::new();
    let header = json!({ "type": "session_meta", "payload": { "id": "old", "cwd": repo.path() } });
    let asked =
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": "hi" } });
    let compressed =
        compress_to_vec(format!("{header}\n{asked}\n").as_bytes(), CompressionLevel::Fastest);
    repo.write(repo.home().join(".codex/archived_sessions/rollout-a.jsonl.zst"), compressed);

    import(&repo, &[]);

    assert_eq!(ids(&repo), ["old"]);
}

#[test]
fn a_command_that_was_interrupted_or_timed_out_has_not_failed() {
    let repo = Sandbox::new();
    Claude::new("s", repo.path())
        .run("make", 137, "[Request interrupted by user for tool use]")
        .run("make", 143, "Command timed out after 2m 0s")
        .save(&repo);
    import(&repo, &[]);
    assert_eq!(sessions(&repo)[0]["unknown_outcome_commands"], 2);
}

#[test]
fn numbered_calls_and_prompts_of_one_length_are_events_of_their_own() {
    let repo = Sandbox::new();
    for id in ["one", "two"] {
        let asked = |text| json!({ "type": "user_message", "message": text });
        let call = json!({
            "type": "function_call", "call_id": "functions.exec_command:0",
            "name": "exec_command", "arguments": { "cmd": "make" },
        });
        let records = [
            ("session_meta", json!({ "id": id })),
            ("turn_context", json!({ "turn_id": id })),
            ("event_msg", asked("fix it")),
            ("event_msg", asked("use pg")),
            ("response_item", call),
        ];
        let line = |(kind, payload)| format!("{}\n", json!({ "type": kind, "payload": payload }));
        repo.write(format!("in/{id}.jsonl"), records.map(line).concat());
    }

    import(&repo, &["in"]);

    let counts = |it: &serde_json::Value| json!([it["user_prompts"], it["shell_commands"]]);
    assert_eq!(Vec::from_iter(sessions(&repo).iter().map(counts)), [json!([2, 1]), json!([2, 1])]);
}

#[test]
fn a_part_that_is_newer_than_its_opencode_session_is_imported() {
    let repo = Sandbox::new();
    let save = |path: &str, record: serde_json::Value| {
        let storage = repo.home().join(".local/share/opencode/storage");
        repo.write(storage.join(path), record.to_string());
    };
    save(
        "session/p/ses_1.json",
        json!({ "id": "ses_1", "projectID": "p", "directory": repo.path() }),
    );
    save("message/ses_1/msg_1.json", json!({ "id": "msg_1", "role": "user" }));
    assert_eq!(import(&repo, &[])["new_events"], 0);

    save("part/msg_1/prt_1.json", json!({ "type": "text", "text": "hello" }));

    assert_eq!(import(&repo, &[])["new_events"], 1);
}
