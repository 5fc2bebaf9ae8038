//! `git lessons review`: a change as its reviewer should see it.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};

const CHARGE: &str = "receipt = gateway.charge(order.card, order.total)";
const CHARGE_ONCE: &str = "receipt = gateway.charge(order.card, order.total, key=order.id)";

fn checkout(charge: &str, last: &str) -> String {
    let padding: String = (0..12).map(|n| format!("step_{n}()\n")).collect();
    format!("{charge}\n{padding}{last}\n")
}

fn record(repo: &Sandbox, id: &str, keys: &str) {
    let lesson = format!("---\ntype: rule\n{keys}\n---\n");
    repo.lessons_with_input(["record", "--id", id], lesson).succeeds();
}

/// A shop with a lesson of each kind, on a branch that has yet to change anything.
fn shop() -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.write("api.json", "1\n").write("stock.txt", "good\n").write("tax.txt", "good\n");
    repo.commit("app/checkout.py", checkout(CHARGE, "done()"));
    repo.write("app/checkout.py", checkout(CHARGE_ONCE, "done()")).commit_all("fix: charged twice");
    repo.lessons(["record", "--from-commit", "HEAD", "--id", "once", "--fix", "pass a key"])
        .succeeds();
    record(&repo, "api", "title: Clients read the API\nfiles: [api.json]\nacknowledge: true");
    record(
        &repo,
        "no-cards",
        "title: Card numbers are never logged\nfix: log the last four digits",
    );
    record(
        &repo,
        "no-eval",
        "title: Nothing is evaluated\nforbid: {regex: 'eval\\('}\npaths: [app]",
    );
    repo.govern("stock", "stock.txt").govern("tax", "tax.txt").lessons(["reverify"]).succeeds();
    repo.switch("feature").clone()
}

/// The change has something for every part of a review.
fn eventful() -> Sandbox {
    let repo = shop();
    let charge = CHARGE_ONCE.replace("order.id", "uuid4()");
    repo.write("app/checkout.py", checkout(&charge, "log(order.card)"))
        .write("app/renewals.py", "bill = provider.charge(plan.card, plan.total)\n")
        .write("README.md", "# A shop\n");
    repo.write("api.json", "2\n").write("stock.txt", "better\n").write("tax.txt", "broken\n");
    repo.commit_all("Renew plans\n\nLessons-Ack: api no client reads that field");
    repo.lessons(["retire", "tax", "--obsolete"]).succeeds();
    repo.lessons(["reverify"]).succeeds();
    repo
}

fn undated(ran: &Run) -> String {
    regex::Regex::new(r"\d{4}-\d\d-\d\d").unwrap().replace_all(&ran.stdout, "DATE").into_owned()
}

/// A model that answers so, and keeps its prompts in `../prompts`.
fn model(repo: &Sandbox, answer: &str) -> String {
    let [prompts, file] = ["prompts", "answer"].map(|name| repo.beside(name));
    repo.write(&file.dir, answer);
    format!("cat >> {}; cat {}", prompts.path(), file.path())
}

fn remark(lesson: &str, path: &str, line: Value) -> Value {
    json!({ "lesson": lesson, "path": path, "line": line, "remark": "This goes against it." })
}

#[test]
fn a_review_has_hunks_findings_checks_reasons_and_weakenings_in_each_form() {
    let repo = eventful();
    let answer = json!({ "remarks": [remark("no-cards", "app/checkout.py", json!(14))] });
    let with = model(&repo, &answer.to_string());

    let text = repo.lessons(["review", "--with", &with]);
    let markdown = repo.lessons(["review", "--with", &with, "--format", "markdown"]);

    insta::assert_snapshot!("text", undated(text.exits(1)));
    insta::assert_snapshot!("markdown", undated(markdown.exits(1)));
    let mut review = repo.json(["review", "--with", &with]);
    assert_eq!(review["findings"], repo.json(["gate", "--base", "main"])["findings"]);
    assert_eq!(review["head"].take(), repo.git(["rev-parse", "HEAD"]));
    assert_eq!(review["base"].take(), repo.git(["rev-parse", "main"]));
    for lesson in
        review["governing"].as_array_mut().unwrap().iter_mut().filter(|it| it["id"] == "stock")
    {
        assert!(lesson["run"]["time"].take().is_string() && lesson["reason"].take().is_string());
    }
    insta::assert_snapshot!("json", serde_json::to_string_pretty(&review).unwrap());
}

#[test]
fn the_base_is_the_remotes_default_branch_unless_one_is_named() {
    let repo = shop();
    repo.switch("main").add_remote();
    repo.lessons(["review"]).succeeds().says("HEAD adds no commit to origin/main");

    repo.commit("stock.txt", "more\n");
    repo.lessons(["review"]).exits(1).says("stock.txt:1").says("git lessons reverify");
    repo.commit("other.txt", "1\n").write("stock.txt", "uncommitted\n");
    repo.lessons(["review", "--base", "HEAD~"])
        .succeeds()
        .says("No lesson bears on its only hunk.");
    repo.lessons(["review", "--head", "HEAD~"]).exits(1);
    repo.lessons(["review", "--base", "nowhere"]).exits(2).says("nowhere");
}

#[test]
fn renamed_deleted_binary_and_crlf_files_have_the_hunks_that_git_shows() {
    let repo = shop();
    repo.git(["rm", "-q", "app/checkout.py", "stock.txt"]);
    let moved = checkout(CHARGE_ONCE, "done()").replace("order.id", "now()");
    repo.write("lib/pay.py", moved).write("logo.png", b"\x89PNG\0\0").write("api.json", "1\r\n");
    repo.commit_all("Move things");

    let review = repo.json(["review"]);

    let hunks = review["hunks"].as_array().unwrap().iter();
    let hunks: Value = hunks.map(|it| json!([it["path"], it["lessons"][0]["by"]])).collect();
    assert_eq!(hunks, json!([["lib/pay.py", "fix"], ["stock.txt", "path"]]));
}

#[test]
fn a_large_change_makes_a_short_page_with_the_closest_lesson_first() {
    let repo = shop();
    for n in 0..300 {
        repo.write(format!("app/a{n}.py"), format!("eval(text_{n})\n"));
    }
    repo.commit("app/checkout.py", checkout("receipt = None", "done()"));

    let page = repo.lessons(["review", "--format", "markdown"]).exits(1).stdout.clone();

    assert!(page.len() < 3000 && page.contains("292 more"), "{page}");
    assert!(page.contains("this changes the lines that its fix wrote"), "{page}");
    repo.lessons(["review"]).says("app/a299.py:1");
}

#[test]
fn no_path_lesson_reason_or_remark_becomes_markup() {
    let repo = shop();
    let evil = "<img src=x> @acme/all [go](https://a.example) #12 GH-12";
    record(&repo, "evil", &format!("title: '{evil}'\nfix: '{evil}'\npaths: ['docs/**']"));
    let path = "docs/`<b>`@all.md";
    repo.write(path, format!("`` {evil}\n")).write("api.json", "2\n");
    repo.commit_all(&format!("Write\n\nLessons-Ack: api {evil}"));
    let said =
        json!({ "lesson": "evil", "path": path, "line": 1, "remark": format!("\n# {evil}") });
    let with = model(&repo, &json!({ "remarks": [said] }).to_string());

    let page =
        repo.lessons(["review", "--format", "markdown", "--with", &with]).succeeds().stdout.clone();

    assert!(page.contains("**advice**"), "{page}");
    let events = pulldown_cmark::Parser::new_ext(&page, pulldown_cmark::Options::all());
    for event in pulldown_cmark::TextMergeStream::new(events) {
        use pulldown_cmark::{Event, Tag};
        let is_live = match &event {
            Event::Text(text) => ["@a", "#1", "GH-1", "://"].iter().any(|it| text.contains(it)),
            Event::Html(html) | Event::InlineHtml(html) => &**html != "<br>",
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => true,
            _ => false,
        };
        assert!(!is_live, "{event:?} in {page}");
    }
}

#[test]
fn a_remark_must_cite_a_lesson_that_was_shown_and_a_changed_line() {
    let repo = shop();
    let secret = format!("token = 'ghp_{}'", "a1B2c3D4e5F6".repeat(3));
    repo.commit("app/checkout.py", checkout("receipt = pay(order)", &secret));
    let file = "app/checkout.py";
    let remarks = [
        remark("once", file, json!(-1)),
        remark("No-Cards", file, json!("+14")),
        remark("no-cards", file, json!(14)),
        remark("made-up", file, json!(14)),
        remark("no-eval", file, json!(14)),
        remark("no-cards", file, json!(13)),
        remark("no-cards", "README.md", json!(1)),
        json!("Looks good to me"),
    ];
    let with = model(&repo, &format!("Sure:\n```json\n{}\n```", json!({ "remarks": remarks })));

    let advice =
        repo.lessons(["review", "--json", "--with", &with]).succeeds().json()["advice"].take();

    let kept = advice["remarks"].as_array().unwrap().iter();
    let kept: Value = kept.map(|it| json!([it["lesson"], it["line"], it["removed"]])).collect();
    assert_eq!(kept, json!([["once", 1, true], ["no-cards", 14, false]]));
    assert_eq!(advice["dropped"], 5);
    let prompt = repo.read("../prompts");
    assert!(prompt.contains("| +1 receipt = pay(order)"), "{prompt}");
    assert!(!prompt.contains("no-eval") && !prompt.contains("a1B2c3D4"), "{prompt}");
}

#[test]
fn a_model_that_fails_changes_no_exit_status_and_is_not_taken_to_approve() {
    let repo = shop();
    repo.commit("app/new.py", "log(card)\n");
    for (with, why) in [("exit 3", "exited with 3"), ("echo fine", "no JSON object")] {
        let ran = repo.lessons(["review", "--with", with]);
        ran.succeeds().says(why).says("It did not read 1 hunk.").omits("no remark");
    }
    repo.commit("stock.txt", "more\n").lessons(["review", "--with", "exit 3"]).exits(1);
}

#[test]
fn a_model_is_asked_a_bounded_number_of_times_and_not_for_nothing() {
    let repo = shop();
    let with = model(&repo, r#"{"remarks": []}"#);
    repo.write("notes.txt", "note\n".repeat(5000)).commit("tax.txt", "still good\n");

    repo.lessons(["review", "--with", &with]).says("read 1 hunk, and").says("did not read 1 hunk");
    assert_eq!(repo.read("../prompts").matches("\nHunks:").count(), 8);

    repo.lessons(["retire", "no-cards", "--obsolete"]).succeeds();
    repo.commit("notes.txt", "1\n");
    repo.lessons(["review", "--base", "HEAD~", "--with", "exit 3"]).says("no model was asked");
}

#[test]
fn a_change_to_the_ledger_is_reviewed_as_one() {
    let repo = shop();
    repo.git(["switch", "-q", "-c", "proposal", "lessons"]);
    let laxer =
        "---\ntype: rule\ntitle: Keep tax whole\nfiles: [tax.txt]\ncheck: {run: 'true'}\n---\n";
    repo.commit("lessons/tax.md", laxer);

    insta::assert_snapshot!(repo.lessons(["review", "--base", "lessons"]).succeeds().output());
}
