//! Importing okl's packs, stores and registries.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, shared};

fn pack() -> Value {
    json!({
        "_comment": "A shop",
        "nodes": [
            {"key": "tag-billing", "type": "Vocabulary", "scope": "org", "title": "Billing"},
            {"key": "rounding", "type": "Defect", "scope": "repo:shop", "title": "Tax: rounded twice", "symptom": "a cent off",
             "fix": "round once", "body": "Two\nlines", "aliases": "sum up, then tax; 税额", "files": "tax/*.py, ../up",
             "tags": "billing, security", "ttl_days": 30, "owner": "no", "verified": true, "weight": 3},
            {"key": "tax-test", "type": "Gate", "scope": "org", "title": "Tax is tested", "applies_to": "any"},
            {"key": "flat", "type": "Claim", "scope": "org", "title": "Tax is flat", "status": "retracted"},
            {"key": "old/name", "type": "Tombstone", "scope": "org", "title": "vat_rate"},
        ],
        "edges": [
            {"src": "tax-test", "rel": "CATCHES", "dst": "rounding"},
            {"src": "rounding", "rel": "REFUTES", "dst": "flat"},
            {"src": "rounding", "rel": "RECURS_IN", "dst": "kiosk"},
        ],
    })
}

fn commits(repo: &Sandbox) -> usize {
    repo.git(["rev-list", "--count", "lessons"]).parse().unwrap()
}

#[test]
fn a_pack_arrives_whole_in_one_commit_and_says_what_changed_on_the_way() {
    let repo = Sandbox::with_ledger();
    let before = commits(&repo);
    let run = repo.write("pack.json", pack().to_string()).lessons(["import", "pack.json"]);
    run.succeeds()
        .says("Added 4 lessons.")
        .says("Claim became rule")
        .says("RECURS_IN kiosk")
        .says("`../up`");
    run.says("weight").says("proves nothing").says("old/name is now called old-name");

    let lessons = repo.exported();
    assert_eq!(
        lessons["rounding"],
        json!({
            "id": "rounding", "type": "defect", "title": "Tax: rounded twice", "symptom": "a cent off", "fix": "round once",
            "files": ["tax/**/*.py"], "ttl_days": 30, "tags": ["billing", "security"], "triggers": ["sum up, then tax", "税额"],
            "related": ["flat"], "source": "okl", "body": "Two\nlines",
            "okl": {"scope": "repo:shop", "owner": "no", "verified": true, "weight": 3, "files": "tax/*.py,../up",
                    "links": ["rounding REFUTES flat", "rounding RECURS_IN kiosk"]},
        })
    );
    assert_eq!(lessons["tax-test"]["catches"], json!(["rounding"]));
    assert_eq!(lessons["flat"]["okl"]["type"], "Claim");
    assert!(lessons["flat"]["retired"]["reason"].is_string());
    assert_eq!(lessons["old-name"]["names"], json!(["vat_rate"]));
    assert_eq!(repo.json(["export"])["tags"], json!(["billing", "security"]));
    assert_eq!(commits(&repo), before + 1);
    assert_eq!(repo.git(["for-each-ref", "refs/notes"]), "");

    repo.lessons(["import", "pack.json"]).succeeds().says("Added 0 lessons, 4 unchanged.");
    assert_eq!(commits(&repo), before + 1);
}

#[test]
fn a_changed_pack_updates_only_the_lessons_that_nobody_edited() {
    let repo = Sandbox::with_ledger();
    let mut pack = pack();
    repo.write("pack.json", pack.to_string()).lessons(["import", "pack.json"]).succeeds();
    repo.commit_to_ledger("lessons/rounding.md", "---\ntype: defect\ntitle: Ours\n---\n");
    pack["nodes"][2]["title"] = "Theirs".into();

    repo.write("pack.json", pack.to_string())
        .lessons(["import", "pack.json"])
        .succeeds()
        .says("1 updated")
        .says("1 kept");
    assert_eq!(repo.exported()["rounding"]["title"], "Ours");
    assert_eq!(repo.exported()["tax-test"]["title"], "Theirs");

    repo.lessons(["import", "pack.json", "--overwrite"]).succeeds();
    assert_eq!(repo.exported()["rounding"]["title"], "Tax: rounded twice");
}

#[test]
fn a_new_vocabulary_admits_the_tags_already_in_use() {
    let repo = Sandbox::with_ledger();
    repo.commit_to_ledger("lessons/ours.md", "---\ntype: rule\ntitle: Ours\ntags: [ops]\n---\n");
    repo.write("pack.json", pack().to_string()).lessons(["import", "pack.json"]).succeeds();
    assert_eq!(repo.json(["export"])["tags"], json!(["billing", "ops", "security"]));
}

#[test]
fn a_faulty_pack_is_named_and_nothing_of_it_is_imported() {
    let repo = Sandbox::with_ledger();
    let with = |node: Value| json!({"nodes": [pack()["nodes"][2], node]}).to_string();
    for (text, cause) in [
        (with(json!({"key": "b", "title": "B"})), "lesson 2 (b): `type` is missing"),
        (
            with(json!({"key": "b", "type": "Rule", "title": "B", "ttl_days": -1})),
            "`ttl_days` must be a whole number",
        ),
        (
            with(json!({"key": "tax-test", "type": "Rule", "title": "B"})),
            "two lessons have the key tax-test",
        ),
        ("{\"nodes\": [".into(), "line 1"),
        ("{\"nodes\": 3}".into(), "not an okl pack"),
        ("{}".into(), "neither"),
    ] {
        repo.write("pack.json", text).lessons(["import", "pack.json"]).exits(2).says(cause);
    }
    assert_eq!(repo.exported(), json!({}));
}

#[test]
fn an_old_store_in_use_is_read_with_its_log_and_its_registries() {
    let repo = Sandbox::with_ledger();
    repo.write(".okl/config.json", "{}").write(
        "registries/tombstones.txt",
        "# names\r\nvat_rate\tsplit up\t2026-01-01\r\nold_total\r\n",
    );
    repo.write("registries/RETRACTIONS.md", "<!--\n### R0 \"only an example claim\"\n-->\n### R1 \"Shipping is always free\"\nNot \"abroad\".\n");
    let db = rusqlite::Connection::open(repo.dir.join(".okl/okl.db")).unwrap();
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE node (title, id, type, scope, verified_by);
         INSERT INTO node VALUES ('vat_rate', 'vat', 'Tombstone', 'org', '`touch ran` exit 0, matched ''ok'' @ 2026-01-01T00:00Z');",
    )
    .unwrap();

    repo.lessons(["import"]).succeeds().says("Added 3 lessons.");

    let lessons = repo.exported();
    assert_eq!(lessons["vat"]["check"], json!({"run": "touch ran", "expect": "ok"}));
    assert_eq!(lessons["vat"]["allow"], json!(["registries/tombstones.txt"]));
    assert_eq!(lessons["old-total"]["names"], json!(["old_total"]));
    assert_eq!(lessons["shipping-is-always-free"]["quotes"], json!(["Shipping is always free"]));
    assert!(!repo.dir.join("ran").exists());
}

#[test]
fn a_store_written_by_okl_keeps_its_links_checks_and_retirements() {
    let Some(samples) = shared("samples/okl") else { return };
    let repo = Sandbox::with_ledger();
    repo.lessons(["import", samples.join("okl.db").to_str().unwrap()])
        .succeeds()
        .says("Added 8 lessons.");
    assert!(!samples.join("okl.db-wal").exists());

    let lessons = repo.exported();
    assert_eq!(lessons["no-float-money"]["catches"], json!(["float-fines"]));
    assert_eq!(lessons["no-float-money"]["check"]["expect"], "it's all cents");
    assert_eq!(lessons["loan-21"]["retired"], json!({"by": "loan-14"}));
    assert_eq!(lessons["loan-14"]["supersedes"], json!(["loan-21"]));
    assert_eq!(lessons["closed-days"]["okl"]["id"], "seed:house:closed-days");

    repo.lessons(["import", samples.join("lending-pack.json").to_str().unwrap()])
        .succeeds()
        .says("Added 6 lessons.");
    repo.lessons(["import", samples.join("okl-drift.json").to_str().unwrap()])
        .succeeds()
        .says("Added 0 lessons, 3 kept.");
}
