//! Lessons follow their files, symbols and tests to new names.

use crate::sandbox::Sandbox;
use crate::shop::APP;

fn shop() -> Sandbox {
    Sandbox::proven_shop().0.running_on_push().clone()
}

fn rename<'r>(repo: &'r Sandbox, from: &str, to: &str) -> &'r Sandbox {
    std::fs::create_dir_all(repo.dir.join(to).parent().unwrap()).unwrap();
    repo.git(["mv", from, to]);
    repo.commit_all("Rename")
}

fn govern(repo: &Sandbox, files: &str, check: &str) {
    repo.lessons(["update", "safe", "--files", files, "--run", check]).succeeds();
    repo.lessons(["verify", "safe"]).succeeds();
    repo.push("main").succeeds();
}

#[test]
fn a_renamed_file_stays_governed_under_both_names() {
    let repo = shop();
    repo.git(["branch", "old"]);

    rename(&repo, APP, "new.txt").push("main old").succeeds().says("grep -qx safe new.txt");
    rename(&repo, "new.txt", "newer.txt").push("main").succeeds();

    repo.commit("newer.txt", "all new\n").push("main").exits(1).says("failing");
    repo.switch("old").swap("safe", "unsafe").push("old").exits(1).says("failing");
}

#[test]
fn a_rename_that_was_made_on_the_forge_is_found_in_history() {
    let repo = shop();
    rename(&repo, APP, "new.txt").commit("notes.txt", "x").push("--no-verify main").succeeds();

    repo.lessons(["reverify"]).succeeds().says("follows app.txt to new.txt");
}

#[test]
fn a_file_that_is_moved_but_not_yet_added_is_followed() {
    let repo = shop();
    repo.run("mv", [APP, "new.txt"]).succeeds();

    repo.lessons(["verify", "safe"]).succeeds().says("grep -qx safe new.txt");
    assert_eq!(repo.git(["status", "--porcelain"]), " D app.txt\n?? new.txt");
}

#[test]
fn a_folder_is_followed_whole_and_a_file_out_of_it_alone() {
    let repo = shop();
    repo.commit("lib/a.txt", "first\n").commit("lib/b.txt", "second\n");
    govern(&repo, "lib/*.txt", "! grep -rqs --exclude-dir=.git broken .");

    rename(&repo, "lib", "src/lib").push("main").succeeds();
    rename(&repo, "src/lib/b.txt", "b.md").push("main").succeeds();

    for path in ["src/lib/new.txt", "b.md"] {
        repo.commit(path, "broken").push("main").exits(1).says("failing");
        repo.git(["reset", "-q", "--hard", "origin/main"]);
    }
}

#[test]
fn follow_writes_the_new_names_and_older_branches_keep_the_old() {
    let repo = shop();
    repo.git(["branch", "old"]);
    rename(&repo, APP, "new.txt").lessons(["update", "safe", "--follow"]).succeeds();

    let lesson = &repo.json(["show", "safe"])["lesson"];
    assert_eq!(lesson["files"], serde_json::json!(["new.txt"]));
    assert_eq!(lesson["check"]["run"], "grep -qx safe new.txt");
    assert_eq!(repo.switch("old").state_of("safe"), "proven");
    repo.lessons(["brief", "--path", APP]).says("Stay safe");
    repo.push("main old").succeeds();
    repo.swap("safe", "unsafe").push("old").exits(1).says("failing");
}

#[test]
fn a_doubtful_rename_is_refused_with_the_command_that_settles_it() {
    let repo = shop();
    repo.git(["rm", "-q", APP]);
    repo.commit("new.txt", "safe\none\ntwo\nthree\nand a good deal that is new\n");

    repo.push("main").exits(1).says("renamed").says("`git lessons update safe --follow`");
    repo.lessons(["update", "safe", "--follow"]).succeeds().says("app.txt is now new.txt");
    repo.push("main").succeeds();
}

#[test]
fn a_lesson_that_loses_one_of_its_files_is_not_proven_on_the_rest() {
    let repo = shop();
    govern(repo.commit("extra.txt", "x"), "app.txt,extra.txt", "true");
    repo.govern("other", "README.md").git(["rm", "-q", "extra.txt"]);

    repo.commit_all("Remove").push("main").exits(1).says("nothing matches extra.txt");
    repo.lessons(["verify", "safe"]).exits(2).says("--follow");
    repo.lessons(["reverify"]).succeeds().says("proven  other").says("safe cannot be proven");
    repo.lessons(["update", "safe", "--follow"]).succeeds().says("extra.txt is gone");
    repo.push("main").succeeds().says("files narrowed by extra.txt");
}

#[test]
fn a_lesson_with_no_check_has_its_rename_written_down() {
    let repo = shop();
    repo.lessons(["update", "safe", "--run", ""]).succeeds();

    rename(&repo, APP, "new.txt").push("main").exits(1).says("--follow");
    repo.lessons(["update", "safe", "--follow"]).succeeds();
    repo.push("main").succeeds();
}

#[cfg(feature = "symbols")]
mod symbols {
    use super::*;

    const TOTAL: &str = "def total(cart):\n    return sum(item.price for item in cart.items)\n";
    const TEST: &str = "def test_total():\n    assert total(Cart(items=[apple, pear])) == 7\n";
    const OTHER: &str = "def other():\n    pass\n";

    fn cart() -> Sandbox {
        let repo = shop();
        repo.write("cart.py", [TOTAL, OTHER].concat()).commit("test_cart.py", TEST);
        let check = "grep -qw test_total test_cart.py && ! grep -rqs --include=*.py broken .";
        govern(&repo, "cart.py#total,test_cart.py#test_total", check);
        repo
    }

    #[test]
    fn a_renamed_test_is_renamed_in_the_check() {
        let repo = cart();

        let pushed =
            repo.commit("test_cart.py", TEST.replace("test_total", "test_sum")).push("main");

        pushed.succeeds().says("grep -qw test_sum test_cart.py");
    }

    #[test]
    fn a_symbol_is_followed_into_another_file() {
        let repo = cart();
        repo.write("cart.py", OTHER).commit("sums.py", ["import math\n", OTHER, TOTAL].concat());
        repo.push("main").succeeds();

        repo.commit("sums.py", TOTAL.replace("price", "broken")).push("main").exits(1);
    }

    #[test]
    fn a_symbol_with_two_likely_heirs_is_not_guessed() {
        let repo = cart();
        let heirs = ["net", "gross"].map(|name| TOTAL.replace("total", name)).concat();

        repo.commit("cart.py", heirs).push("main").exits(1).says("--follow");
    }

    #[test]
    fn drift_shows_the_diff_of_a_symbol_alone() {
        let repo = cart();
        repo.commit("cart.py", [&TOTAL.replace("price", "cost"), "def other():\n    1\n"].concat());

        let drift =
            repo.commit("cart.py", TOTAL.replace("price", "net")).lessons(["drift", "--diff"]);

        drift.says("--- a/cart.py#total").says("-    return sum(item.price").says("item.net");
        drift.omits("other");
    }
}
