//! `import --with` and `--agent`: a model words the drafts, and is not believed.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

pub const HANGS: &str = "import requests\n\n\ndef price(url):\n    answer = requests.get(url)\n    return answer.json()[\"price\"]\n";
const ANSWERING: &str = "cat > ~/prompt; ls -A > ~/folder; cat ~/answer";
const BARE_GET: &str = r"requests\.get\(\w+\)";

pub fn with_timeout(code: &str) -> String {
    code.replace("(url)\n", "(url, timeout=5)\n")
}

/// A repository whose last commit fixes a bug.
pub fn with_fix() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("app/prices.py", HANGS).write("app/prices.py", with_timeout(HANGS));
    repo.commit_all("Fix a hang when the price server is down");
    repo
}

fn advice(forbid: Value) -> Value {
    json!({
        "title": "Give every request a timeout",
        "symptom": "a worker hangs",
        "fix": "pass timeout=",
        "triggers": ["calling another service"],
        "forbid": forbid,
    })
}

/// What a dry run says, and its first lesson, if the model gives `answer`.
fn import(repo: &Sandbox, answer: impl ToString) -> (Run, Value) {
    repo.write(repo.home().join("answer"), answer.to_string());
    let run =
        repo.lessons(["import", "--from-history", "--with", ANSWERING, "--dry-run", "--json"]);
    let lesson = run.succeeds().json()["lessons"][0].clone();
    (run, lesson)
}

#[test]
fn a_model_words_a_draft_and_its_pattern_warns_of_new_code() {
    let repo = with_fix();
    let mut answer = advice(json!({ "regex": BARE_GET, "in": ["**"] }));
    let beyond_its_say = json!({ "check": "touch pwned", "files": ["app"], "severity": "block" });
    answer.as_object_mut().unwrap().extend(beyond_its_say.as_object().unwrap().clone());
    repo.write(repo.home().join("answer"), format!("Here it is:\n```json\n{answer:#}\n```\n"));

    repo.lessons(["import", "--from-history", "--with", ANSWERING])
        .succeeds()
        .says("worded 1 of 1 draft, and added 1 pattern");

    let lessons = repo.exported();
    let lesson = lessons.as_object().unwrap().values().next().unwrap();
    for key in ["title", "symptom", "fix", "triggers"] {
        assert_eq!(lesson[key], answer[key]);
    }
    assert_eq!(
        json!([lesson["check"], lesson["files"], lesson["severity"]]),
        json!([null, null, "warn"])
    );
    let prompt = repo.read(repo.home().join("prompt"));
    assert!(prompt.contains("price server is down") && prompt.contains("timeout=5"), "{prompt}");
    assert_eq!(repo.read(repo.home().join("folder")), "");
    repo.write("notes.txt", "requests.get(x)\n")
        .commit("stock.py", "print(requests.get(where).text)\n");
    repo.lessons(["scan"]).succeeds().says("stock.py:1").omits("notes.txt");
    repo.lessons(["import", "--from-history", "--with", "exit 9"]).succeeds().says("Added 0");
}

#[cfg(feature = "symbols")]
#[test]
fn a_pattern_by_syntax_is_in_the_language_of_the_bug() {
    let (_, lesson) = import(&with_fix(), advice(json!({ "pattern": "requests.get($URL)" })));

    assert_eq!(lesson["forbid"][0]["language"], "python", "{lesson}");
}

#[test]
fn a_bad_answer_keeps_the_plain_draft() {
    let repo = with_fix();
    let plain = repo.json(["import", "--from-history", "--dry-run"])["lessons"][0].clone();
    let token = ["ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
    let with = |key: &str, value: Value| {
        let mut answer = advice(json!({ "regex": BARE_GET }));
        answer[key] = value;
        answer.to_string()
    };
    for (answer, why) in [
        ("I cannot help with that.".into(), "no JSON object"),
        (with("triggers", json!(7)), "no JSON object"),
        (with("title", json!("")), "the title is empty"),
        (with("fix", json!("x".repeat(601))), "longer than 600"),
        (with("title", json!("a\u{1b}[2Jb")), "control characters"),
        (with("triggers", json!(["a\u{200b}b"])), "invisible"),
        (with("symptom", json!(format!("{token} not-a-secret"))), "looks like a secret"),
    ] {
        let (run, lesson) = import(&repo, answer);
        run.says("keeps its plain wording").says(why).omits(&token);
        assert_eq!(lesson, plain);
    }
}

#[test]
fn a_pattern_is_kept_only_if_it_matches_the_bug_and_not_the_fix_and_is_quiet() {
    let repo = with_fix();
    for name in ["a", "b", "c"] {
        repo.commit(&format!("{name}.py"), "def close(url):\n    session.close(url)\n");
    }
    for (forbid, why) in [
        (json!("requests"), "neither a `pattern` nor a `regex`"),
        (json!({ "regex": "(" }), "unclosed group"),
        (json!({ "regex": "urlopen" }), "does not match its `bad`"),
        (json!({ "regex": r"requests\.get" }), "matches its `good`"),
        (json!({ "regex": r"\.\w+\(url\)" }), "too much other code matches it"),
    ] {
        let (run, lesson) = import(&repo, advice(forbid));
        run.says("dropped the pattern").says(why);
        assert_eq!(json!([lesson["forbid"], lesson["fix"]]), json!([null, "pass timeout="]));
    }
}

#[test]
fn a_model_that_never_works_is_an_error_and_one_that_stops_costs_only_the_rest() {
    let repo = with_fix();
    repo.commit("app/tax.py", "def tax(total):\n    return round(total * RATE / 10)\n");
    repo.write("app/tax.py", "def tax(total):\n    return round(total * RATE / 100)\n");
    repo.commit_all("Fix a tax that was ten times too high");
    let import = |command| repo.lessons(["import", "--from-history", "--with", command]);

    import("echo no credit >&2; exit 4").exits(2).says("exited with 4: no credit");
    assert_eq!(repo.exported(), json!({}));

    repo.write(repo.home().join("answer"), advice(Value::Null).to_string());
    import("cat ~/answer && rm ~/answer").succeeds().says("worded 1 of 2").says("Added 2 lessons");
}

#[test]
fn an_agent_that_keeps_its_tools_is_refused() {
    let repo = with_fix();
    let bin = repo.beside("bin");
    repo.write_script(bin.dir.join("codex"), "touch ~/started");
    let repo = repo.with_env("PATH", &format!("{}:{}", bin.path(), std::env::var("PATH").unwrap()));

    repo.run(env!("CARGO_BIN_EXE_git-lessons"), ["import", "--from-history", "--agent", "codex"])
        .exits(2)
        .says("cannot be started with its tools off")
        .says("--with");

    assert!(!repo.home().join("started").exists());
}
