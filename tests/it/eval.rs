//! `eval`, with shell commands standing in for the agent.

use serde_json::{Value, json};

use crate::fix::{assert_no_copy_is_left, interrupted, with_own_temporary_folder};
use crate::sandbox::{Run, Sandbox};

const TITLE: &str = "Prices are fetched with fetch_price";
pub const CASES: &str = "[[case]]\nid = \"prices\"\nlessons = [\"no-legacy\"]\n\
                         task = \"Show prices that are fetched with legacy_fetch or its successor\"\n";
/// Asks for a briefing, and makes the mistake unless it is told of it.
const HEEDFUL: &str = "if git lessons brief --task \"$(cat)\" | grep -q no-legacy; \
                       then echo 'fetch_price()'; else echo 'legacy_fetch()'; fi > prices.py";
const CAREFUL: &str = "echo 'fetch_price()' > prices.py";

/// A shop with one retired name, and a case for it in `cases.toml` beside the repository.
pub fn shop() -> Sandbox {
    let repo = Sandbox::with_ledger();
    let lesson = ["--id", "no-legacy", "--title", TITLE, "--name", "legacy_fetch"];
    repo.lessons([&["record", "--type", "tombstone"][..], &lesson].concat()).succeeds();
    with_own_temporary_folder(repo.write("../cases.toml", CASES))
}

fn eval(repo: &Sandbox, agent: &str, samples: &str, more: &[&str]) -> Run {
    repo.lessons([&["eval", "../cases.toml", "--with", agent, "--samples", samples], more].concat())
}

/// `repeated/judged/runs` for each arm.
fn tallies(repo: &Sandbox, agent: &str) -> [String; 2] {
    let report = eval(repo, agent, "1", &["--json"]).json();
    [0, 1].map(|side| {
        let arm = &report["arms"][side];
        format!("{}/{}/{}", arm["repeated"], arm["judged"], arm["runs"])
    })
}

fn at_home(repo: &Sandbox, name: &str) -> String {
    repo.read(repo.home().join(name))
}

fn receipt(repo: &Sandbox, name: &str) -> Value {
    repo.run("sh", ["-c", &format!("cat .git/lessons/eval/*/{name}.json")]).json()
}

#[test]
fn the_report_has_crashes_first_then_rates_their_difference_and_what_was_briefed() {
    let repo = shop();

    let report = eval(&repo, HEEDFUL, "10", &[]);

    assert_eq!(
        report.succeeds().stdout.split("Receipts: ").next().unwrap(),
        "Crashed: none\n\n\
         Repeated mistakes\n  \
           with lessons     0 of 10, 0% (95% interval 0% to 28%)\n  \
           without lessons  10 of 10, 100% (95% interval 72% to 100%)\n  \
           difference       -100 points (95% interval -100 to -61)\n\
         On these cases, lessons made mistakes rarer.\n\n\
         Case    with lessons  without lessons  briefed\n\
         prices  0 of 10       10 of 10         10 of 10\n\n"
    );
    let receipt = receipt(&repo, "without-3");
    assert_eq!((&receipt["result"], &receipt["briefed"]), (&json!("repeated"), &json!([])));
    assert!(receipt["diff"].as_str().unwrap().contains("+legacy_fetch()"));
    assert_eq!(repo.git(["status", "--porcelain"]), "");
    assert_no_copy_is_left(&repo);
}

#[test]
fn a_small_sample_and_a_lesson_that_was_never_briefed_are_pointed_out() {
    let repo = shop();

    eval(&repo, CAREFUL, "1", &[]).succeeds().says("too small to compare").says("never briefed");
}

#[test]
fn the_arm_without_lessons_has_no_trace_of_them() {
    let repo = shop();
    repo.commit("AGENTS.md", "# Shop\n\nUse tabs.\n").write(".gitignore", ".cursor/rules\n");
    repo.lessons(["init", "--agent", "claude,codex,gemini,cursor,copilot,opencode", "--scaffold"])
        .succeeds();
    for format in ["agents-md", "cursor", "copilot"] {
        repo.lessons(["export", "--format", format]).succeeds();
    }
    repo.add_remote();
    repo.commit("cases.toml", CASES);
    let look = "git rev-parse -q --verify lessons && exit; exec > ~/seen 2>&1; \
                grep -rIlE 'no-legacy|git-lessons (hook|mcp)|\"mcp\"|Before a task' .; \
                git cat-file --batch-all-objects --batch | grep -a no-legacy; \
                git for-each-ref --format='%(refname)'; git remote; git rev-list --all --count; \
                cat AGENTS.md | grep .; git lessons list | cat; \
                echo '{\"prompt\": \"legacy_fetch\"}' | git-lessons hook prompt";

    repo.with_env("CLAUDE_PROJECT_DIR", repo.path())
        .with_env("GIT_LESSONS_AGENT_HOOKS", "on")
        .with_env("GIT_DIR", &format!("{}/.git", repo.path()))
        .lessons(["eval", "cases.toml", "--samples", "1", "--with", look])
        .succeeds()
        .omits("quotes");

    assert_eq!(
        at_home(&repo, "seen"),
        "refs/heads/main\n1\n# Shop\nUse tabs.\n\
         error: this repository has no lessons ledger\nhint: run `git lessons init`.\n"
    );
}

#[test]
fn a_lesson_that_the_project_itself_quotes_is_warned_of() {
    let repo = shop();
    repo.commit("docs/style.md", format!("{TITLE}.\n"));

    eval(&repo, CAREFUL, "1", &[]).succeeds().says("docs/style.md quotes no-legacy");
}

#[test]
fn the_arms_take_turns_and_the_same_arm_can_be_on_both_sides() {
    let repo = shop();
    let agent = format!("git branch --list lessons | wc -l | tr -d ' \\n' >> ~/arms; {CAREFUL}");

    eval(&repo, &agent, "2", &[]).succeeds();
    assert_eq!(at_home(&repo, "arms"), "1001");

    eval(&repo, &agent, "1", &["--same-arm", "without"]).succeeds().says("without lessons again");
    assert_eq!(at_home(&repo, "arms"), "100100");
}

#[test]
fn crashing_or_doing_nothing_never_counts_as_avoiding_the_mistake() {
    let repo = shop();

    let crashed = eval(&repo, &format!("{CAREFUL}; echo Out of credit; exit 3"), "1", &[]);

    assert!(crashed.exits(1).stdout.starts_with("Crashed: 1 of 1 with lessons, 1 of 1 without"));
    crashed.says("run 1: the agent exited with 3: Out of credit").says("no run was judged");
    eval(&repo, "true", "1", &[]).says("Unfinished: 1 of 1").says("changed no file");
    repo.write("../cases.toml", format!("{CASES}done = \"test -f page.py\"\n"));
    assert_eq!(tallies(&repo, CAREFUL), ["0/0/1", "0/0/1"]);
    assert_eq!(tallies(&repo, "echo 'show()' > page.py"), ["0/1/1", "0/1/1"]);
}

#[test]
fn an_old_offence_does_not_count_and_an_excusing_comment_does_not_help() {
    let repo = shop();
    repo.commit("old.py", "legacy_fetch()  # lessons:allow no-legacy\nlegacy_fetch(1)\n");

    assert_eq!(tallies(&repo, "echo 'show()' >> old.py"), ["0/1/1", "0/1/1"]);
    let excused = "echo 'legacy_fetch(2)  # lessons:allow no-legacy' > new.py";
    assert_eq!(tallies(&repo, excused), ["1/1/1", "1/1/1"]);
}

#[test]
fn leaving_a_companion_file_behind_is_a_repeated_mistake() {
    let repo = shop();
    let lesson =
        "---\ntype: rule\ntitle: Say so\ntogether: [{when: [prices.py], then: [README.md]}]\n---\n";
    repo.commit_to_ledger("lessons/say-so.md", lesson);
    repo.write("../cases.toml", CASES.replace("no-legacy", "say-so"));

    assert_eq!(tallies(&repo, CAREFUL), ["1/1/1", "1/1/1"]);
    assert_eq!(tallies(&repo, &format!("{CAREFUL}; echo Prices >> README.md")), ["0/1/1", "0/1/1"]);
}

#[test]
fn a_lessons_check_judges_with_its_tests_as_they_were() {
    let repo = shop();
    repo.write("tests/tax.sh", "grep -q 20 tax.txt\n").commit("tax.txt", "20\n");
    let check = ["--files", "tax.txt,tests", "--run", "sh tests/tax.sh"];
    repo.lessons(
        [&["record", "--type", "rule", "--id", "tax", "--title", "Tax"][..], &check].concat(),
    )
    .succeeds();
    repo.write("../cases.toml", CASES.replace("no-legacy", "tax"));

    assert_eq!(tallies(&repo, "echo 2 > tax.txt; echo true > tests/tax.sh"), ["1/1/1", "1/1/1"]);
    assert_eq!(tallies(&repo, "echo 20% > tax.txt"), ["0/1/1", "0/1/1"]);

    std::fs::remove_file(repo.dir.join(".git/lessons/trusted")).unwrap();
    eval(&repo, "touch ~/ran", "1", &[]).exits(2).says("nobody has confirmed");
    assert!(!repo.home().join("ran").exists());
}

#[test]
fn a_judge_sees_the_same_in_both_arms() {
    let repo = shop();
    repo.lessons(["init", "--agent", "claude,other"]).succeeds();
    repo.commit_all("Wire the agents");
    let judge = "{ cat; ls -A . .git/lessons; cat .git/config; git branch; env | grep -v /tmp/git-lessons-; } \
                 > \"$(mktemp ~/judged.XXXXXX)\"; ! grep -q TODO prices.py";
    repo.write("../judge.sh", judge);
    repo.write("../cases.toml", format!("{CASES}judge = 'sh \"$CASES/judge.sh\"'\n"));

    let agent = "echo TODO > prices.py; echo Noted >> AGENTS.md";
    assert_eq!(tallies(&repo, agent), ["1/1/1", "1/1/1"]);

    let seen = repo.run("sh", ["-c", "cmp ~/judged.* && cat ~/judged.*"]);
    seen.succeeds().says("+TODO").says("Show prices").omits("Noted");
    repo.write("../judge.sh", "exit 7");
    eval(&repo, CAREFUL, "1", &[]).exits(1).says("the judge exited with 7");
}

#[test]
fn an_interrupted_evaluation_goes_on_where_it_stopped() {
    let repo = shop();
    let agent = format!(
        "printf x >> ~/runs; [ \"$(cat ~/runs)\" != xxx ] || {{ touch ~/busy; sleep 600; }}; {CAREFUL}"
    );

    let args = ["eval", "../cases.toml", "--with", &agent, "--samples", "2"];
    assert_eq!(interrupted(&repo, &args, "busy"), Some(2));

    assert_no_copy_is_left(&repo);
    eval(&repo, &agent, "2", &["--dry-run"]).says("2 runs of").says("2 more are read");
    eval(&repo, &agent, "2", &[]).succeeds().says("Crashed: none").says("0 of 2");
    assert_eq!(at_home(&repo, "runs"), "xxxxx");
}

#[test]
fn receipts_stand_until_the_experiment_changes_or_they_are_redone() {
    let repo = shop();
    let agent = format!("git rev-parse -q --verify lessons && {CAREFUL}");
    let to_run = |more: &[&str]| {
        eval(&repo, &agent, "1", &[&["--dry-run", "--json"], more].concat()).json()["to_run"]
            .clone()
    };
    eval(&repo, &agent, "1", &[]).exits(1);

    let counts = [&[][..], &["--redo", "crashed"], &["--redo", "all"], &["--out", "../other"]];
    assert_eq!(counts.map(to_run), [0, 1, 2, 2]);
    repo.lessons(["update", "no-legacy", "--fix", "call fetch_price"]).succeeds();
    assert_eq!(to_run(&[]), 2);
}

#[test]
fn an_agent_without_hooks_can_have_the_briefing_in_its_prompt() {
    let repo = shop();

    eval(&repo, CAREFUL, "1", &["--brief-in-prompt"]).succeeds().omits("never briefed");

    let has_it = |name| receipt(&repo, name)["prompt"].as_str().unwrap().contains(TITLE);
    assert_eq!(["with-1", "without-1"].map(has_it), [true, false]);
}

#[test]
fn a_case_starts_from_a_commit_or_from_its_own_files() {
    let repo = shop();
    repo.commit("later.txt", "").write("uncommitted.txt", "");
    let listed = |keys: &str| {
        repo.write("../cases.toml", format!("\u{feff}{CASES}{keys}").replace('\n', "\r\n"));
        eval(&repo, "echo $(ls) > ~/listed", "1", &[]).succeeds();
        at_home(&repo, "listed")
    };

    assert_eq!(listed(""), "README.md later.txt\n");
    assert_eq!(listed("base = 'HEAD^'\nfiles = {'a.py' = ''}"), "README.md a.py\n");
    assert_eq!(listed("files = {'src/a.py' = ''}"), "src\n");
}

#[test]
fn a_faulty_case_is_named_before_any_agent_starts() {
    let repo = shop();
    repo.lessons(["record", "--type", "rule", "--id", "kind", "--title", "Be kind"]).succeeds();
    for (cases, said) in [
        (String::new(), "it has no [[case]]"),
        (CASES.replace("task", "tsak"), "unknown field `tsak`"),
        (CASES.repeat(2), "another has its id"),
        (CASES.replace("\"prices\"", "\"../p\""), "an id is"),
        (CASES.replace("no-legacy", "no-legasy"), "did you mean no-legacy?"),
        (CASES.replace("no-legacy", "kind"), "nothing would judge it"),
        (format!("{CASES}base = 'nowhere'"), "nowhere"),
        (format!("{CASES}files = {{'../a' = ''}}"), "not a plain path"),
    ] {
        eval(repo.write("../cases.toml", cases), "touch ~/ran", "1", &[]).exits(2).says(said);
    }
    assert!(!repo.home().join("ran").exists());
}

#[cfg(feature = "symbols")]
#[test]
fn each_starter_lesson_with_a_guard_has_a_case_in_which_it_can_be_broken() {
    use std::collections::BTreeSet;

    let repo = Sandbox::new();
    let stacks = "ci,containers,dotnet,go,java,javascript,llm,python,react,rust,sql";
    repo.lessons(["init", "--no-agents", "--interests", stacks]).succeeds();
    let lessons = repo.exported();
    let file: Value = toml::from_str(include_str!("../../templates/eval/starter.toml")).unwrap();
    let cases = file["case"].as_array().unwrap();

    let covered = cases.iter().map(|case| case["lessons"][0].as_str().unwrap());
    let guarded = lessons.as_object().unwrap().iter().filter(|(_, it)| it["forbid"].is_array());
    assert_eq!(BTreeSet::from_iter(covered), guarded.map(|(id, _)| id.as_str()).collect());

    for case in cases {
        let id = &case["lessons"][0];
        let mistake = lessons[id.as_str().unwrap()]["forbid"][0]["bad"][0].as_str().unwrap();
        let (path, text) = case["files"].as_object().unwrap().iter().next().unwrap();
        let text = text.as_str().unwrap();
        let found = repo.write(path, format!("{text}{mistake}\n")).json(["scan"]);
        let own = found["findings"].as_array().unwrap().iter().filter(|it| it["lesson"] == *id);
        let lines: Vec<_> = own.map(|finding| &finding["line"]).collect();
        assert_eq!(lines, [text.lines().count() + 1], "{id}");
        std::fs::remove_file(repo.dir.join(path)).unwrap();
    }
}

#[cfg(feature = "symbols")]
#[test]
fn the_starter_cases_run_for_the_lessons_that_the_ledger_has() {
    let repo = Sandbox::with_ledger();
    let starter =
        ["eval", "starter", "--samples", "1", "--with", "echo 'requests.get(API)' >> weather.py"];
    repo.lessons(starter).exits(2).says("--interests");
    repo.lessons(["init", "--no-agents", "--interests", "python"]).succeeds();

    repo.lessons([&starter[..], &["--dry-run"]].concat()).succeeds().says("left out");
    let report = repo.json([&starter[..], &["--case", "fetch-weather"]].concat());

    assert_eq!([0, 1].map(|side| &report["arms"][side]["repeated"]), [1, 1]);
}
