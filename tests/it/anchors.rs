//! Lessons that govern one definition, or one section.

use crate::sandbox::Sandbox;

const TOTAL: &str = "    @cached\n    def total(self):\n        return 1\n";
const OTHER: &str = "    def other(self):\n        pass\n";

fn record(repo: &Sandbox, files: &str) -> crate::sandbox::Run {
    repo.lessons([
        "record", "--type", "rule", "--id", "sum", "--title", "Sums", "--files", files, "--run",
        "true",
    ])
}

fn cart(methods: &[&str]) -> String {
    format!("class Cart:\n{}", methods.join("\n"))
}

fn proven_on(files: &str) -> Sandbox {
    let repo = Sandbox::with_ledger();
    repo.commit("cart.py", cart(&[TOTAL, OTHER]));
    record(&repo, files).succeeds();
    repo.lessons(["verify", "sum"]).succeeds();
    repo
}

#[test]
fn only_a_change_to_the_definitions_lines_reopens_the_lesson() {
    let repo = proven_on("cart.py#Cart.total");

    repo.switch("feature")
        .commit("cart.py", format!("import os\n{}", cart(&[&OTHER.replace("pass", "1"), TOTAL])));
    assert_eq!(repo.state_of("sum"), "proven");
    assert_eq!(repo.json(["gate", "--base", "main"])["touched"], serde_json::json!([]));

    repo.commit("cart.py", cart(&[&TOTAL.replace("@cached", "@slow"), OTHER]));
    assert_eq!(repo.state_of("sum"), "stale");
    let finding = &repo.json(["gate", "--base", "main"])["findings"][0];
    assert_eq!(
        (&finding["path"], &finding["changed"][0]),
        (&"cart.py".into(), &"cart.py#Cart.total".into())
    );
}

#[test]
fn the_snapshot_row_is_the_hash_of_the_whole_lines() {
    use sha2::{Digest, Sha256};
    let repo = proven_on("cart.py#Cart.total");

    let row = format!("symbol {} cart.py#Cart.total", hex::encode(Sha256::digest(TOTAL)));
    assert_eq!(
        repo.git(["show", "refs/notes/lessons:snapshots/sum"]),
        format!("lessons-snapshot 1\n{row}")
    );
}

#[test]
fn a_symbol_that_is_gone_is_a_finding_even_while_other_files_remain() {
    let repo = proven_on("cart.py#Cart.total,README.md");
    repo.switch("feature")
        .commit("cart.py", cart(&["    def totals(cls, rows): yield from rows\n", OTHER]));

    assert_eq!(repo.state_of("sum"), "orphaned");
    repo.lessons(["drift", "--gate"]).exits(1).says("did you mean Cart.totals?");
    repo.lessons(["gate", "--base", "main"]).exits(1).says("did you mean Cart.totals?");
    repo.lessons(["verify", "sum"]).exits(2).says("did you mean Cart.totals?");
}

#[test]
fn after_a_rename_the_old_path_may_stay_for_other_branches() {
    let repo = proven_on("cart.py#Cart.total");
    repo.switch("feature").git(["mv", "cart.py", "basket.py"]);
    let both = "cart.py#Cart.total,basket.py#Cart.total";
    repo.commit_all("Rename").lessons(["gate", "--base", "main"]).exits(1).says("stale");

    repo.lessons(["update", "sum", "--files", both]).succeeds();
    repo.lessons(["verify", "sum"]).succeeds();
    assert_eq!(repo.switch("main").state_of("sum"), "proven");
}

#[test]
fn record_refuses_an_unknown_symbol_and_an_unsupported_language() {
    let repo = Sandbox::with_ledger();
    repo.write("cart.py", cart(&[TOTAL])).write("cart.lua", "function total() end");

    record(&repo, "cart.py#Cart.totl").exits(2).says("did you mean Cart.total?");
    record(&repo, "cart.lua#total").exits(2).says("cart.lua: symbols are found only in");
}

#[test]
fn an_unsupported_language_written_by_hand_governs_its_whole_file() {
    let repo = Sandbox::with_ledger();
    let lesson =
        "---\ntype: rule\ntitle: Sums\nfiles: [cart.lua#total]\ncheck: {run: 'true'}\n---\n";
    repo.commit("cart.lua", "function total() end").commit_to_ledger("lessons/sum.md", lesson);
    repo.lessons(["verify", "sum", "--yes"]).succeeds();

    assert_eq!(repo.write("cart.lua", "function total() end -- edited").state_of("sum"), "stale");
}

#[test]
fn a_heading_governs_its_section() {
    let repo = Sandbox::with_ledger();
    repo.commit("api.md", "# API\n## Rate limits\nTen.\n## Errors\n");
    record(&repo, "api.md#Rate limits").succeeds();
    repo.lessons(["verify", "sum"]).succeeds();

    assert_eq!(
        repo.write("api.md", "# API\n## Errors\nNew.\n\n## Rate limits\nTen.").state_of("sum"),
        "proven"
    );
    assert_eq!(
        repo.write("api.md", "# API\n## Rate limits\nTen.\n### Bursts\n").state_of("sum"),
        "stale"
    );
}

#[test]
fn a_version_of_a_file_that_has_been_seen_is_not_read_again() {
    let repo = proven_on("cart.py#Cart.total");
    let blob = repo.git(["rev-parse", "HEAD:cart.py"]);
    std::fs::remove_file(repo.dir.join(".git/objects").join(&blob[..2]).join(&blob[2..])).unwrap();
    repo.lessons(["drift", "--gate", "--rev", "HEAD"]).succeeds();

    std::fs::remove_dir_all(repo.dir.join(".git/lessons/index")).unwrap();
    repo.lessons(["drift", "--gate", "--rev", "HEAD"]).exits(2).says("is not in this clone");
}
