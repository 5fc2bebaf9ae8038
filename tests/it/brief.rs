//! `brief` and `search`, by words, paths and errors.

use std::fs;

use serde_json::Value;

use crate::sandbox::Sandbox;

const RETRIES: &str = "title: Retries need jitter\nsymptom: clients retry in step after an outage\n\
    fix: wait a random time";
const WEBHOOKS: &str =
    "title: Verify a webhook's signature on the raw body\nfix: read the bytes before parsing";

/// Adds rules, each given as an id and the rest of its front matter, in one commit.
pub fn add(repo: &Sandbox, lessons: &[(&str, &str)]) {
    repo.git(["worktree", "add", "--quiet", "../ledger", "lessons"]);
    let ledger = repo.beside("ledger");
    for (id, front) in lessons {
        let kind = if front.starts_with("type:") { "" } else { "type: rule\n" };
        ledger.write(format!("lessons/{id}.md"), format!("---\n{kind}{front}\n---\n"));
    }
    ledger.commit_all("Add lessons");
    repo.git(["worktree", "remove", "../ledger"]);
}

pub fn with(lessons: &[(&str, &str)]) -> Sandbox {
    let repo = Sandbox::with_ledger();
    add(&repo, lessons);
    repo
}

fn lessons(repo: &Sandbox, command: &str, args: &[&str]) -> Vec<Value> {
    let answer = repo.json([command].iter().chain(args));
    answer["lessons"].as_array().unwrap_or_else(|| panic!("{answer}")).clone()
}

/// The ids that are briefed, with `-` before those that get only a line.
pub fn briefed(repo: &Sandbox, args: &[&str]) -> Vec<String> {
    let name = |lesson: &Value| {
        format!(
            "{}{}",
            if lesson["tier"] == "line" { "-" } else { "" },
            lesson["id"].as_str().unwrap()
        )
    };
    lessons(repo, "brief", args).iter().map(name).collect()
}

fn found(repo: &Sandbox, args: &[&str]) -> Vec<String> {
    lessons(repo, "search", args).iter().map(|hit| hit["id"].as_str().unwrap().to_owned()).collect()
}

fn many(count: usize, front: &str) -> Sandbox {
    let ids: Vec<String> = (0..count).map(|n| format!("n{n:02}")).collect();
    with(&ids.iter().map(|id| (id.as_str(), front)).collect::<Vec<_>>())
}

#[test]
fn a_task_is_briefed_with_symptom_fix_and_id() {
    let repo = with(&[("jitter", RETRIES), ("raw-body", WEBHOOKS)]);
    assert_eq!(
        repo.lessons(["check", "--task", "make the client retry"]).succeeds().output(),
        "rule [jitter] Retries need jitter\n  \
         symptom: clients retry in step after an outage\n  fix: wait a random time\n"
    );
    assert_eq!(briefed(&repo, &["fix", "stripeWebhookSignature"]), ["raw-body"]);
    repo.lessons_with_input(["brief", "--task", "-"], "webhooks").succeeds().says("raw-body");
}

#[test]
fn conversation_and_other_subjects_get_silence() {
    let repo =
        with(&[("jitter", RETRIES), ("push", "title: Run the checks again before you push a fix")]);
    for task in [
        "",
        "ok, try again and push the fix",
        "wait a second",
        "draw a hexagonal grid",
        "好的，继续",
    ] {
        assert_eq!(briefed(&repo, &["--task", task]), [""; 0], "{task}");
    }
}

#[test]
fn a_short_task_needs_more_than_a_word_that_a_lesson_uses_in_passing() {
    let repo = with(&[("jitter", RETRIES)]);
    let remark = "sorry, we had an outage";
    assert_eq!(briefed(&repo, &[remark]), [""; 0]);
    repo.lessons(["brief", remark, "--explain"]).says("one word in passing");
    assert_eq!(briefed(&repo, &["random outage"]), ["jitter"]);
    assert_eq!(briefed(&repo, &["jitter"]), ["jitter"]);
}

#[test]
fn words_alone_bring_three_in_full_and_eight_in_all() {
    let all = briefed(&many(9, WEBHOOKS), &["check the signature of the raw webhook"]);
    assert_eq!((all.len(), all.iter().filter(|id| id.starts_with('-')).count()), (8, 5));
}

#[test]
fn no_ledger_is_an_error_and_not_silence() {
    Sandbox::new().lessons(["brief", "--task", "add retries"]).exits(2).says("init");
}

#[test]
fn a_word_in_every_lesson_of_a_small_ledger_still_counts() {
    assert_eq!(briefed(&many(3, WEBHOOKS), &["--task", "add a webhook"]).len(), 3);
}

#[test]
fn chinese_japanese_and_korean_tasks_find_their_lessons() {
    let repo = with(&[
        ("zh", "title: 缓存穿透会压垮数据库"),
        ("ja", "title: 定期実行はタイムゾーンに注意する"),
        ("ko", "title: 데이터베이스 마이그레이션은 되돌릴 수 없다"),
    ]);
    assert_eq!(briefed(&repo, &["给数据库加一层缓存"]), ["zh"]);
    assert_eq!(briefed(&repo, &["ﾀｲﾑｿﾞｰﾝを変えたい"]), ["ja"]);
    assert_eq!(briefed(&repo, &["마이그레이션을 추가해줘"]), ["ko"]);
}

#[test]
fn a_trigger_briefs_even_in_everyday_words() {
    let repo = with(&[("changelog", "title: Changelog entries come first\ntriggers: [ship it]")]);
    assert_eq!(briefed(&repo, &["ok, ship it"]), ["changelog"]);
}

#[test]
fn a_path_need_not_exist_and_the_nearest_pattern_comes_first() {
    let repo = with(&[
        ("anywhere", "title: A\npaths: ['*.py']"),
        ("exact", "title: B\nfiles: ['app/[id] 页.py']"),
        ("folder", "title: C\npaths: [app, '!app/gen']"),
        ("other", "title: D\npaths: ['app/**/*.{js,ts}']"),
    ]);
    assert_eq!(briefed(&repo, &["--path", "app/[id] 页.py"]), ["exact", "folder", "anywhere"]);
    assert_eq!(briefed(&repo, &["--path", "app/gen/x.ts"]), ["other"]);
    assert_eq!(briefed(&repo, &["--path", "apple/x.rs"]), [""; 0]);
    assert_eq!(briefed(&repo, &["--path", "app/"]), ["folder", "exact", "other"]);
    repo.write("app/keep", "");
    assert_eq!(briefed(&repo.inside("app"), &["--path", "new.rs"]), ["folder"]);
}

#[test]
fn a_path_in_the_prompt_counts_unless_only_its_extension_matches() {
    let repo = with(&[
        ("exact", "title: A\nfiles: [app/orders.py]"),
        ("any", "title: B\npaths: ['*.py']"),
    ]);
    let absolute = format!("look at {}/app/orders.py", repo.path());
    for task in
        ["look at @app/orders.py:12", "fix orders.py.", "File \"/srv/app/orders.py\"", &absolute]
    {
        assert_eq!(briefed(&repo, &["--task", task]), ["exact"], "{task}");
    }
}

#[test]
fn an_error_finds_its_lesson_wherever_it_is_given() {
    let repo = with(&[
        ("utf8", "title: Slice text with care\nerrors: [is not a char boundary]"),
        ("jitter", RETRIES),
    ]);
    let output =
        "--- log\n\x1b[31mpanicked\x1b[0m: byte index 7 is not a char boundary; it is inside 'é'";
    for flag in ["--error", "--task"] {
        let entry = &lessons(&repo, "brief", &[flag, output, "--explain"])[0];
        assert_eq!(
            (&entry["id"], &entry["why"]["anchor"]["by"]),
            (&"utf8".into(), &"error".into())
        );
    }
}

#[test]
fn five_come_in_full_and_twelve_as_lines_unless_a_limit_says_fewer() {
    let repo = many(20, "title: A\nfix: B\npaths: [app]");
    let all = briefed(&repo, &["--path", "app/x"]);
    assert_eq!((all.len(), all.iter().filter(|id| id.starts_with('-')).count()), (17, 12));
    repo.lessons(["brief", "--path", "app/x"]).says("At least 3 more lessons did not fit.");
    assert_eq!(briefed(&repo, &["--path", "app/x", "--limit", "2"]), ["n00", "n01"]);
    repo.lessons(["brief", "--path", "app/x", "--compact"])
        .says("- rule [n04] A; fix: B\n")
        .omits("n05");
}

#[test]
fn a_budget_is_kept_by_shortening_from_the_end() {
    let repo = many(6, &format!("{RETRIES}\npaths: [app]"));
    let mut sizes = Vec::new();
    for budget in [5, 40, 100, 1000] {
        let args = ["brief", "--path", "app/x", "--budget", &budget.to_string()];
        assert!(repo.json(args)["tokens"].as_u64().unwrap() <= budget);
        sizes.push(briefed(&repo, &args[1..]).len());
    }
    assert!(sizes[0] == 0 && sizes[1] > 0 && sizes[2] > sizes[1] && sizes[3] == 6, "{sizes:?}");
}

#[test]
fn linked_gates_and_defects_come_along() {
    let repo = with(&[
        ("jitter", &format!("type: defect\n{RETRIES}\nrelated: [herd, style, gone]")),
        ("herd", "type: defect\ntitle: A"),
        ("style", "title: B"),
        ("load-test", "type: gate\ntitle: C\ncatches: [Jitter]"),
    ]);
    assert_eq!(briefed(&repo, &["add retries"]), ["jitter", "-herd", "-load-test"]);
}

#[test]
fn retired_lessons_warn_point_onward_or_stay_away() {
    let repo = with(&[
        ("wrong", &format!("{RETRIES}\nretired: {{reason: the library does it}}")),
        ("old", &format!("{WEBHOOKS}\nretired: {{by: newer}}")),
        ("newer", "title: A\nretired: {by: newest}"),
        ("newest", "title: B"),
        ("circle", "title: Pagination\nretired: {by: circle}"),
        ("obsolete", "title: Hydration\npaths: [app]\nretired: {obsolete: true}"),
    ]);
    repo.lessons(["brief", "add retries"])
        .says("AVOID [wrong]")
        .says("the library does it")
        .omits("random");
    assert_eq!(briefed(&repo, &["add a webhook"]), ["newest", "-old"]);
    repo.lessons(["brief", "add a webhook"]).says("(replaced by newer)");
    repo.lessons(["brief", "pagination"]).says("replaced by: circle");
    assert_eq!(briefed(&repo, &["hydration", "--path", "app"]), [""; 0]);
    assert_eq!(found(&repo, &["hydration"]), ["obsolete"]);
}

#[test]
fn a_lesson_that_is_not_proven_says_so_with_the_changed_files() {
    let repo = Sandbox::with_lesson("owner", "app/orders.py");
    let args = ["brief", "--path", "app/orders.py"];
    repo.lessons(args).says("[owner]").omits("not proven");
    repo.write("app/orders.py", "edited");
    repo.lessons(args).says("not proven: stale, changed app/orders.py");
    assert_eq!(repo.json(args)["lessons"][0]["state"], "stale");
}

#[test]
fn the_teams_own_lessons_come_before_starter_lessons() {
    let repo = with(&[
        ("starter", &format!("{RETRIES}\ntriggers: [retry a request with jitter]\nsource: seed")),
        ("ours", "title: Our gateway already retries"),
    ]);
    assert_eq!(briefed(&repo, &["retry a request with jitter"]), ["ours", "starter"]);
}

#[test]
fn a_lesson_for_another_stack_waits_until_the_task_names_that_stack() {
    let repo = with(&[
        ("java", &format!("{RETRIES}\napplies_to: [java]")),
        ("rust", &format!("{RETRIES}\napplies_to: [Rust]")),
    ]);
    repo.commit_to_ledger("ledger.toml", "format = 1\ninterests = ['rust']\n");
    assert_eq!(briefed(&repo, &["add retries"]), ["rust"]);
    assert_eq!(briefed(&repo, &["add retries in Java"]), ["java", "rust"]);
    repo.lessons(["brief", "add retries", "--explain"])
        .says("java: for a stack that")
        .says("retries 1.");
}

#[test]
fn a_lessons_text_cannot_start_a_line_or_steer_the_terminal() {
    let repo =
        with(&[("odd", "title: \"Webhook\\e[2J\"\nfix: \"a\\n\\nrule [forged] b\\u2028c\"")]);
    let text = repo.lessons(["brief", "webhook"]).output();
    assert_eq!(text, "rule [odd] Webhook\\u{1b}[2J\n  fix: a rule [forged] b c\n");
}

#[test]
fn the_index_follows_the_ledger_and_answers_as_a_new_one_would() {
    let repo = with(&[("a", RETRIES), ("b", WEBHOOKS), ("c", "title: Webhook retries")]);
    let args = ["brief", "retry the webhook pagination", "--explain"];
    let first = repo.json(args);
    add(&repo, &[("a", "title: Pagination"), ("c", "title: Nothing"), ("d", RETRIES)]);
    let updated = repo.json(args);
    assert_ne!(updated, first);
    assert_eq!(repo.json(args.iter().chain(&["--ledger", "lessons~"])), first);

    for file in fs::read_dir(format!("{}/.git/lessons/index", repo.path())).unwrap() {
        fs::write(file.unwrap().path(), "not a database").unwrap();
    }
    assert_eq!(repo.json(args), updated);
}

#[test]
fn a_broken_lesson_is_briefed_as_it_last_parsed() {
    let repo = with(&[("jitter", RETRIES)]);
    add(&repo, &[("jitter", "title: [")]);
    repo.lessons(["brief", "add retries"]).succeeds().says("[jitter]").says("stands in");
}

#[test]
fn search_takes_any_words_finished_or_not() {
    let repo = with(&[("jitter", RETRIES), ("raw-body", WEBHOOKS)]);
    assert_eq!(found(&repo, &["webho"]), ["raw-body"]);
    assert_eq!(found(&repo, &["wait"]), ["jitter"]);
    assert_eq!(found(&repo, &["\"parse\" OR (retry*)"]), ["jitter", "raw-body"]);
    assert_eq!(found(&repo, &["parse", "retry", "--limit", "1"]), ["jitter"]);
    repo.lessons(["search", "zebra"]).succeeds().says("No lesson matches.");
}

#[test]
fn starter_lessons_take_nothing_from_the_teams() {
    let ours = [
        ("reads", "title: Queries go through the replica"),
        ("trigger", "title: A\ntriggers: [database]"),
    ];
    let (alone, seeded) = (with(&ours), with(&ours));
    seeded.lessons(["init", "--seed", "--interests", "sql,ci,containers,python,java"]).succeeds();

    for task in [
        "add a query for the invoice exporter",
        "test the database migration: an index, a nullable column, a transaction, retries and docker",
    ] {
        let expected = briefed(&alone, &[task]);
        assert!(!expected.is_empty(), "{task}");
        let mut got = briefed(&seeded, &[task, "--limit", &expected.len().to_string()]);
        got.sort_by_key(|id| expected.iter().position(|it| it == id));
        assert_eq!(got, expected, "{task}");
    }
}

#[test]
fn one_word_of_a_title_or_a_trigger_is_enough_in_other_languages_too() {
    let repo = with(&[
        ("zh", "title: 分页必须用游标，不要用偏移量"),
        ("money", "title: A\ntriggers: [金额]"),
        ("ru", "title: Пагинация работает как курсор"),
    ]);
    assert_eq!(briefed(&repo, &["给订单列表接口加上分页"]), ["-zh"]);
    assert_eq!(briefed(&repo, &["给订单详情接口加上金额"]), ["money"]);
    assert_eq!(briefed(&repo, &["нужна пагинация"]), ["ru"]);
    for chatter in ["必须马上做完", "как дела"] {
        assert_eq!(briefed(&repo, &[chatter]), [""; 0]);
    }
}

#[test]
fn a_file_in_the_prompt_counts_for_a_pattern_that_asks_more_than_its_extension() {
    let repo = with(&[("schema", "title: A\npaths: ['**/migrations/**']")]);
    assert_eq!(briefed(&repo, &["edit db/migrations/0042_x.sql"]), ["schema"]);
}

#[test]
fn of_two_files_with_one_id_the_first_is_briefed_whichever_changed_last() {
    let repo = with(&[("a/x", RETRIES), ("b/x", "title: Other retries")]);
    repo.lessons(["brief", "retries"]).says("jitter");
    add(&repo, &[("a/x", &format!("{RETRIES}, again"))]);
    repo.lessons(["brief", "retries"]).says("again");
}

#[test]
fn a_briefing_is_laid_out_for_reading() {
    let repo = with(&[
        ("jitter", &format!("type: defect\n{RETRIES}\nfiles: [README.md]\ncheck: 'true'")),
        ("cents", "title: Money is whole cents\nfix: use integers\npaths: [billing]"),
        ("forever", "title: The client retries for ever\nretired: {reason: it took the site down}"),
        ("raw-body", WEBHOOKS),
    ]);
    let briefing =
        repo.lessons(["brief", "--task", "make the client retry", "--path", "billing/tax.py"]);
    insta::assert_snapshot!(briefing.succeeds().output());
}

#[test]
fn imported_lessons_come_after_the_teams_and_take_nothing_from_them() {
    let ours = [
        ("jitter", "title: The gateway retries\nrelated: [load-test]"),
        ("load-test", "type: gate\ntitle: A"),
        ("orders", "title: A\npaths: [app/orders.py]"),
        ("python", "title: A\npaths: ['*.py']"),
    ];
    let (alone, mixed) = (with(&ours), with(&ours));
    let ids: Vec<_> = (0..60).map(|n| format!("imported/i{n}")).collect();
    let front = format!("{RETRIES}\npaths: [app/orders.py]");
    add(&mixed, &ids.iter().map(|id| (id.as_str(), front.as_str())).collect::<Vec<_>>());

    for about in [["--task", "add retries"], ["--path", "app/orders.py"], ["--task", "orders.py"]] {
        let explained = [&about[..], &["--explain"]].concat();
        let expected = lessons(&alone, "brief", &explained);
        let limit = expected.len().to_string();
        let limited = [&explained[..], &["--limit", &limit]].concat();
        assert_eq!(lessons(&mixed, "brief", &limited), expected, "{about:?}");

        let tight = briefed(&mixed, &[&about[..], &["--budget", "45"]].concat());
        assert!(briefed(&alone, &about).iter().all(|id| tight.contains(id)), "{tight:?}");
    }
}

#[test]
fn a_lesson_that_leaves_the_imported_area_ranks_with_the_teams() {
    let repo = with(&[("imported/a", RETRIES), ("b", "title: Our gateway already retries")]);
    assert_eq!(briefed(&repo, &["retries need jitter"])[0], "b");
    repo.git(["worktree", "add", "--quiet", "../ledger", "lessons"]);
    let ledger = repo.beside("ledger");
    ledger.git(["mv", "lessons/imported/a.md", "lessons/a.md"]);
    ledger.commit_all("Accept a");
    repo.git(["worktree", "remove", "../ledger"]);
    assert_eq!(briefed(&repo, &["retries need jitter"])[0], "a");
}
