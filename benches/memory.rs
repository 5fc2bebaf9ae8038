//! Measures peak memory on the largest and densest inputs that the limits allow.
//!
//! `cargo bench --bench memory [-- PART...]` runs the named parts, or all of them: `hooks`,
//! `transcripts`, `imports`, `anchors` and `bombs`. Each command has 1 GB of address space.

pub mod common;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::Stdio;

use common::{Cost, Scratch, Table, output};

const MIB: usize = 1 << 20;

fn main() {
    let parts = common::chosen::<fn(&Bench)>(&[
        ("hooks", hooks),
        ("transcripts", transcripts),
        ("imports", imports),
        ("anchors", anchors),
        ("bombs", bombs),
    ]);
    let table = Table::start(&["Input", "Exit", "Peak MB", "CPU s"]);
    for run in parts {
        let repo = Scratch::init();
        repo.write("a.py", "a = 1\n");
        repo.commit_all();
        output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
        output(&mut repo.lessons(&["record", "--type", "rule", "--title", "t", "--files", "a.py"]));
        run(&Bench { repo, table: &table });
    }
}

struct Bench<'a> {
    repo: Scratch,
    table: &'a Table,
}

impl Bench<'_> {
    /// Writes `shape` with its `…` replaced by as many `unit`s as fit in `size` bytes. A `§` in the
    /// unit is its number. It is streamed, as a child's peak counts what its parent held.
    fn fill(&self, path: &str, size: usize, shape: &str, unit: &str) {
        let (head, tail) = shape.split_once('…').expect("a gap");
        let mut file = BufWriter::new(File::create(self.repo.root().join(path)).expect("a file"));
        let mut write = |text: &str| file.write_all(text.as_bytes()).expect("room on the disk");
        let is_numbered = unit.contains('§');
        let units = if is_numbered { unit.to_owned() } else { unit.repeat(1 + 4096 / unit.len()) };
        write(head);
        for number in 0..(size - shape.len()) / (units.len() + 8) {
            write(&if is_numbered {
                units.replace('§', &number.to_string())
            } else {
                units.clone()
            });
        }
        write(tail);
    }

    /// `line` is the arguments, as a shell takes them.
    fn measure(&self, name: &str, line: &str) {
        let program = self.repo.lessons(&[]).get_program().to_owned();
        let script = format!("ulimit -v 1000000; ulimit -c 0; exec \"$0\" {line}");
        let mut command = self.repo.command("sh", &["-c", &script]);
        let (cost, status) =
            Cost::with_status(command.arg(program).stdout(Stdio::null()).stderr(Stdio::null()));
        let exit = status.code().map_or("aborted".to_owned(), |code| code.to_string());
        let (peak, cpu) = (format!("{:.0}", cost.peak_mb), format!("{:.1}", cost.cpu_ms / 1e3));
        self.table.row(&[name, &exit, &peak, &cpu]);
    }
}

fn hooks(bench: &Bench) {
    let response = r#"{"session_id":"s","tool_name":"x","tool_response":[…1]}"#;
    let output = r#"{"session_id":"s","tool_name":"Bash","tool_input":{"command":"make"},"error":"Exit code 1\n…"}"#;
    let write =
        r#"{"session_id":"s","tool_name":"Write","tool_input":{"file_path":"a.py","content":"…"}}"#;
    let patch = r#"{"session_id":"s","tool_name":"apply_patch","tool_input":{"command":"…"}}"#;
    for (name, event, shape, unit) in [
        ("small objects", "post-tool", response, r#"{"a":1},"#),
        ("keys", "post-tool", r#"{…"a":1}"#, r#""k§":1,"#),
        ("a prompt", "prompt", r#"{"session_id":"s","prompt":"…"}"#, "a "),
        ("a failure's short lines", "tool-failure", output, r"a\n"),
        ("a file written", "post-tool", write, r"a\n"),
        ("a patch of many files", "post-tool", patch, r"*** Add File: §\n"),
    ] {
        bench.fill("in", 64 * MIB, shape, unit);
        bench.measure(&format!("hook, 64 MiB: {name}"), &format!("hook {event} < in"));
    }
}

fn transcripts(bench: &Bench) {
    let line = "{\"type\":\"user\",\"sessionId\":\"s\",\"message\":{\"content\":[…1]}}\n";
    let message = r#"{"sessionId":"s","messages":[{"content":[…1]}]}"#;
    let spans = r#"{"resourceSpans":[{"scopeSpans":[{"spans":[…{}]}]}]}"#;
    let span = r#"{"traceId":"t","spanId":"§","attributes":[{"key":"k","value":{"intValue":1}}]},"#;
    let log = "{\"kind\":0,\"v\":{\"requests\":[]}}\n…";
    let change =
        format!("{{\"kind\":2,\"k\":[\"requests\"],\"v\":[{}1]}}\n", r#"{"a":1},"#.repeat(999));
    for (name, path, size, shape, unit) in [
        ("a line of small objects", "a.jsonl", 16, line, r#"{"a":1},"#),
        ("a message of small objects", "b.json", 96, message, r#"{"a":1},"#),
        ("the spans of one resource", "c.json", 96, spans, span),
        ("a log of VS Code", "d.jsonl", 96, log, &change),
    ] {
        bench.fill(path, size * MIB, shape, unit);
        bench.measure(
            &format!("transcript, {size} MiB: {name}"),
            &format!("sessions import {path}"),
        );
    }
}

fn imports(bench: &Bench) {
    let export = r#"{"format":1,"lessons":[…{"id":"last","type":"rule","title":"t"}]}"#;
    let lesson = |words| {
        format!(r#"{{"id":"n§","type":"rule","title":"t§","body":"{}"}},"#, "word ".repeat(words))
    };
    for (name, path, size, shape, unit) in [
        ("small objects", "a.json", 64, export, r#"{"a":1},"#),
        ("long lessons", "b.json", 64, export, &lesson(40_000)),
        ("headings", "AGENTS.md", 4, "…", "#\n"),
    ] {
        bench.fill(path, size * MIB, shape, unit);
        bench.measure(&format!("import, {size} MiB: {name}"), &format!("import {path}"));
    }
}

fn anchors(bench: &Bench) {
    let function = "def f§(order, rate=1):\n    \"\"\"Adds the tax.\"\"\"\n    \
                    return order.total * rate + shipping_cost(order.address)\n\n";
    for (name, path, size, unit) in [
        ("short functions", "b.py", 8, function),
        ("assignments", "c.py", 8, "a=1\n"),
        ("assignments", "d.py", 1, "a=1\n"),
        ("open brackets", "e.js", 8, "("),
        ("ambiguous C++", "f.cpp", 8, "a<"),
        ("headings", "g.md", 2, "#\n"),
        ("headings", "h.md", 8, "#\n"),
    ] {
        bench.fill(
            path,
            size * MIB,
            if path.ends_with("md") { "# f1\n…" } else { "f1 = 1\n…" },
            unit,
        );
        let record = format!("record --type rule --title {path} --files {path}#f1");
        bench.measure(&format!("anchor, {size} MiB: {name}"), &record);
        fs::remove_file(bench.repo.root().join(path)).expect("the file");
    }
}

/// Four trees of 500 entries each, which stand for 62 billion lessons.
fn bombs(bench: &Bench) {
    let script = r#"
        id=$(echo x | git hash-object -w --stdin) kind='100644 blob'
        for level in 1 2 3 4; do
            id=$(for n in $(seq 500); do printf '%s %s\t%s.md\n' "$kind" $id $n; done | git mktree)
            kind='040000 tree'
        done
        root=$({ git ls-tree lessons ledger.toml; printf '%s %s\tlessons\n' "$kind" $id; } | git mktree)
        git init -q --bare ../hub && git remote add origin ../hub
        git push -q origin main $(git commit-tree $root -p lessons -m x):refs/heads/lessons"#;
    output(&mut bench.repo.command("sh", &["-ec", script]));
    for command in ["sync", "list", "log", "gate", "doctor", "brief --task orders"] {
        bench.measure(&format!("tree bomb: `{command}`"), command);
    }
}
