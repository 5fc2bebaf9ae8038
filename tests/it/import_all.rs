//! `import --all`: every source at once, with a person to ask and without.

use serde_json::json;

use crate::sandbox::{Run, Sandbox, tool};

const BUG: &str = "\
def total(cart, coupon):
    prices = [item.price * item.count for item in cart.items]
    amount = round(sum(prices)) - coupon.value
    return Money(amount, cart.currency)
";

/// A project with a fixed bug whose copy still stands, two rules and a decision.
fn shop() -> Sandbox {
    let repo = Sandbox::with_ledger();
    let repo = repo.with_env("GIT_AUTHOR_DATE", "2024-01-01T00:00Z").with_env("NO_COLOR", "1");
    repo.write("cart.py", BUG).write("quote.py", BUG).commit_all("Add the cart");
    repo.write(
        "cart.py",
        BUG.replace("round(sum(prices)) - coupon.value", "max(0, sum(prices) - coupon.value)"),
    )
    .write("test_cart.py", "def test_large_coupon():\n    assert total(EMPTY, TEN).amount == 0\n")
    .commit_all("Fix negative total when a coupon exceeds the cart");
    repo.write("AGENTS.md", "- Write clean code\n- Never use `float` for money\n").write(
        "docs/adr/0001-sql.md",
        "# 1. Use SQL\n\n## Status\n\nAccepted\n\n## Decision\n\nOrders live in Postgres.\n",
    );
    repo
}

/// Runs the command on a terminal, where each letter of `answers` is typed on a line.
fn answering(repo: &Sandbox, flags: &str, answers: &str) -> Run {
    let typed: String = answers.chars().flat_map(|answer| [answer, '\n']).collect();
    let command = format!("git lessons import --all {flags}");
    Run::of(repo.command("script").args(["-qec", &command, "/dev/null"]), typed.as_bytes())
}

fn files(repo: &Sandbox) -> Vec<String> {
    let listed = repo.git(["ls-tree", "-r", "--name-only", "lessons:"]);
    listed.lines().filter_map(|path| path.strip_prefix("lessons/")).map(String::from).collect()
}

#[test]
fn the_best_of_each_source_come_first_and_it_ends_with_the_bugs_that_still_stand() {
    let Some(_) = tool("script") else { return };
    let repo = shop();

    let run = answering(&repo, "", "aasq");

    let shown = run.succeeds().stdout.replace("\r\n", "\n");
    let from_first_card = &shown[shown.find("Found ").unwrap()..];
    let commit = regex::Regex::new("[0-9a-f]{12,}").unwrap();
    insta::assert_snapshot!(commit.replace_all(from_first_card, "COMMIT"));
}

#[test]
fn quitting_keeps_the_answers_and_only_what_is_undecided_is_offered_again() {
    let Some(_) = tool("script") else { return };
    let repo = shop();

    answering(&repo, "", "?saq")
        .succeeds()
        .says("Accepted 1 lesson, and skipped 1.")
        .omits("quote.py");
    assert_eq!(files(&repo), ["never-use-float-for-money.md"]);

    answering(&repo, "", "ss").succeeds().says("1/2  Use SQL").says("2/2  Write clean code");
    answering(&repo, "", "").succeeds().says("nothing new").says("3 lessons that you skipped");
    answering(&repo, "--skipped", "q").succeeds().says("1/3");
}

#[test]
fn an_edit_is_accepted_and_one_that_does_not_parse_opens_again() {
    let Some(_) = tool("script") else { return };
    let repo = Sandbox::with_ledger();
    let script = "if grep -q wish \"$1\"; then sed -i s/wish/rule/ \"$1\"; \
                  else sed -i 's/type: rule/type: wish/; s/Round once/Round last/' \"$1\"; fi";
    repo.write("AGENTS.md", "- Round once\n").write_script("../editor", script);
    let repo = repo.with_env("GIT_EDITOR", repo.beside("editor").path());

    answering(&repo, "", "ee").succeeds().says("error:").says("Accepted 1 lesson");

    assert_eq!(repo.exported()["round-once"]["title"], "Round last");
    answering(&repo, "", "").succeeds().says("nothing new");
    repo.lessons(["import"]).succeeds().says("1 kept");
}

#[test]
fn with_nobody_to_ask_the_lessons_wait_to_be_accepted() {
    let repo = shop();
    let dry = repo.json(["import", "--all", "--dry-run"]);
    assert_eq!([&dry["findings"][0]["path"], &dry["commit"]], [&json!("quote.py"), &json!(null)]);
    assert!(files(&repo).is_empty());

    repo.lessons(["import", "--all"])
        .succeeds()
        .says("Added 4 lessons.")
        .says("nobody was asked")
        .says("quote.py:");
    assert!(files(&repo).iter().all(|path| path.starts_with("imported/")));

    let Some(_) = tool("script") else { return };
    answering(&repo, "", "saq").succeeds().says("imported earlier");
    let (waiting, accepted): (Vec<_>, Vec<_>) =
        files(&repo).into_iter().partition(|it| it.contains('/'));
    assert_eq!((waiting.len(), accepted), (3, vec!["never-use-float-for-money.md".to_owned()]));
}

#[test]
fn accepting_does_not_undo_what_was_changed_while_the_question_was_open() {
    let Some(_) = tool("script") else { return };
    let repo = shop();
    repo.lessons(["import", "--all"]).succeeds();
    let meanwhile = "git lessons update never-use-float-for-money --title Cents >/dev/null; :";

    answering(&repo.with_env("GIT_EDITOR", meanwhile), "", "seq").says("was changed meanwhile");

    assert_eq!(repo.json(["show", "never-use-float-for-money"])["lesson"]["title"], "Cents");
}

#[test]
#[cfg(feature = "symbols")]
fn an_accepted_pattern_only_warns_until_it_is_promoted() {
    let Some(_) = tool("script") else { return };
    let repo = Sandbox::with_ledger();
    repo.write("sgconfig.yml", "ruleDirs: [rules]\n")
        .write(
            "rules/a.yml",
            "id: no-eval\nlanguage: python\nseverity: error\nrule:\n  pattern: eval($A)\n",
        )
        .commit("app.py", "eval(text)\n");

    answering(&repo, "", "a").succeeds();

    repo.lessons(["scan"]).succeeds().says("app.py:1");
    repo.lessons(["update", "no-eval", "--promote"]).succeeds();
    repo.lessons(["scan"]).exits(1);
}

#[test]
fn a_source_that_cannot_be_read_is_a_note() {
    let repo = shop();
    repo.write("AGENTS.md", b"- Visit the caf\xe9")
        .lessons(["import", "--all"])
        .succeeds()
        .says("AGENTS.md is not UTF-8")
        .says("Added 2 lessons.");
    Sandbox::with_ledger().lessons(["import", "--all"]).succeeds().says("Added 0 lessons.");
}

#[test]
fn init_offers_it() {
    Sandbox::new().lessons(["init", "--no-agents"]).succeeds().says("git lessons import --all");
}
