//! What the journal must not hold, and who may read it.

use std::os::unix::fs::PermissionsExt;

use bstr::ByteSlice;
use serde_json::json;

use super::{Claude, ids, import, journal_dir};
use crate::sandbox::Sandbox;

/// Whether any byte of the journal has `text`, in any letter case: the word index is lower-case.
fn holds(repo: &Sandbox, text: &str) -> bool {
    let files = walkdir::WalkDir::new(journal_dir(repo))
        .into_iter()
        .flatten()
        .filter(|entry| entry.path().is_file());
    files.into_iter().any(|file| {
        std::fs::read(file.path()).unwrap().to_ascii_lowercase().contains_str(text.to_lowercase())
    })
}

/// Each secret as it is written, and the part of it that must not be found.
fn secrets() -> Vec<(String, String)> {
    let noise = |seed: usize, length: usize| -> String {
        let alphabet = b"Qw3Zx8Kp1Vn6Bm4Lt9Rd2Hj7Fc5Gs0";
        (0..length)
            .map(|index| {
                char::from(
                    alphabet
                        [(seed * 11 + index * 7 + index * index / 5 * (seed + 1)) % alphabet.len()],
                )
            })
            .collect()
    };
    let kinds = [
        ("gh|p_{}", noise(1, 36)),
        ("AK|IA{}", noise(2, 16).to_uppercase()),
        ("aws_secret_access_key = {}", noise(3, 40)),
        ("sk-|ant-api03-{}", noise(4, 95)),
        ("xox|b-123456789012-1234567890123-{}", noise(5, 24)),
        ("sk_|live_{}", noise(6, 24)),
        ("np|m_{}", noise(7, 36)),
        ("AI|za{}", noise(8, 35)),
        ("Authorization: Bearer {}", noise(9, 30)),
        ("ey|JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}", noise(10, 43)),
        ("-----BEGIN PRIVATE| KEY-----\n{}\n-----END PRIVATE| KEY-----", noise(11, 64)),
        ("{}", noise(12, 40)),
        ("api_key={}", "5f4dcc3b".repeat(4)),
        ("postgres://app:{}@db/shop", "plumtart77".into()),
        ("DB_PASSWORD={}", "figjamjar".into()),
        ("mysql -p{}", "limecurd42".into()),
        ("{}@example.org", "ann.quibble".into()),
        ("https://{}/x", "build.hushcorp.test".into()),
    ];
    kinds
        .into_iter()
        .map(|(form, value)| (form.replace('|', "").replace("{}", &value), value))
        .collect()
}

#[test]
fn no_secret_in_any_text_field_reaches_any_byte_of_the_journal() {
    let repo = Sandbox::new();
    for (number, (secret, _)) in secrets().iter().enumerate() {
        // The padding puts a secret across each place where text is cut.
        let across_cuts: String =
            (0..400).map(|width| format!("{} {secret} ", "x".repeat(width % 7))).collect();
        let mut session = Claude::new(&format!("s{number}"), &format!("/work/a {secret} b"))
            .prompt(&format!("use {secret} please"))
            .prompt(&across_cuts)
            .reply(secret)
            .run(&format!("deploy {secret}"), 0, &across_cuts)
            .run("make", 1, &format!("error: rejected {secret}\n{across_cuts}"))
            .tool("Edit", json!({ "file_path": format!("c {secret} d") }), false, "");
        for record in &mut session.records {
            (record["gitBranch"], record["message"]["model"]) = (json!(secret), json!(secret));
        }
        repo.write(format!("in/{number}.jsonl"), session.text());
    }

    import(&repo, &["in", "--redact-domain", "hushcorp.test"]);

    assert!(holds(&repo, "please") && holds(&repo, "rejected"));
    for (secret, value) in secrets() {
        assert!(
            !holds(&repo, &value[..value.len().min(12)])
                && !holds(&repo, &value[value.len().saturating_sub(12)..]),
            "{secret}"
        );
    }
}

#[test]
fn only_its_owner_can_read_the_journal() {
    let repo = Sandbox::new();
    Claude::fixing_a_typo("s", repo.path()).save(&repo);
    import(&repo, &["--keep-raw"]);
    for entry in walkdir::WalkDir::new(journal_dir(&repo)).into_iter().flatten() {
        assert_eq!(entry.path().metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn a_forgotten_session_leaves_no_byte_and_does_not_return() {
    let repo = Sandbox::new();
    Claude::fixing_a_typo("kept", repo.path()).save(&repo);
    let session = Claude::new("regretted", repo.path())
        .prompt("zanzibar")
        .run("make", 1, "error: quokka")
        .edit("wombat.rs");
    session.save(&repo);
    import(&repo, &["--keep-raw"]);

    repo.lessons(["sessions", "forget", "regr"]).succeeds();
    session.prompt("zanzibar again").save(&repo);
    import(&repo, &[]);

    assert_eq!(ids(&repo), ["kept"]);
    for word in ["regretted", "anzibar", "uokka", "ombat"] {
        assert!(!holds(&repo, word), "{word}");
    }
    assert_eq!(std::fs::read_dir(journal_dir(&repo).join("raw")).unwrap().count(), 1);
    repo.lessons(["sessions", "verify"]).succeeds();
}

#[test]
fn verify_finds_a_changed_a_removed_and_a_last_removed_event() {
    for damage in [
        "UPDATE events SET body = replace(body, 'checkout', 'checkers')",
        "DELETE FROM events WHERE seq = 3",
        "DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)",
    ] {
        let repo = Sandbox::new();
        Claude::fixing_a_typo("s1", repo.path()).save(&repo);
        import(&repo, &[]);
        rusqlite::Connection::open(journal_dir(&repo).join("journal.db"))
            .unwrap()
            .execute(damage, [])
            .unwrap();
        repo.lessons(["sessions", "verify"]).exits(1).says("session s1");
    }
}

#[test]
fn the_archive_keeps_the_latest_original_and_is_verified() {
    let repo = Sandbox::new();
    let session = Claude::fixing_a_typo("s", repo.path());
    session.save(&repo);
    import(&repo, &[]);
    import(&repo, &["--keep-raw"]);
    let session = session.prompt("more");
    session.save(&repo);
    import(&repo, &[]);

    let shown = repo.json(["sessions", "show", "s"]);
    let [archive] = &shown["archives"].as_array().unwrap()[..] else { panic!("{shown}") };
    let archive = archive.as_str().unwrap();
    assert_eq!(repo.run("gzip", ["-dc", archive]).stdout, session.text());
    repo.write(archive, "changed");
    repo.lessons(["sessions", "verify"]).exits(1).says("archive");
}

#[test]
fn a_fork_neither_brings_a_forgotten_session_back_nor_keeps_its_copy() {
    let repo = Sandbox::new();
    let parent = Claude::new("parent", "/work").prompt("zanzibar").text();
    let fork = |id: &str| {
        let copied = parent.replace("\"sessionId\":\"parent\"", &format!("\"sessionId\":\"{id}\""));
        repo.write(
            format!("{id}.jsonl"),
            copied + &Claude::new(id, "/work").prompt("go on").text(),
        );
        import(&repo, &[&format!("{id}.jsonl")]);
    };
    import(repo.write("parent.jsonl", &parent), &["parent.jsonl", "--keep-raw"]);
    fork("earlier");
    repo.write(journal_dir(&repo).join("raw/.tmpKilled"), "zanzibar");

    repo.lessons(["sessions", "forget", "parent"]).succeeds();
    repo.lessons(["sessions", "rebuild"]).succeeds();
    fork("later");

    assert_eq!(ids(&repo), ["earlier", "later"]);
    assert!(!holds(&repo, "anzibar"));
    assert_eq!(std::fs::read_dir(journal_dir(&repo).join("raw")).unwrap().count(), 0);
}

#[test]
fn a_session_that_started_in_a_denied_folder_stays_out_wherever_it_goes() {
    let repo = Sandbox::new();
    let client = repo.beside("[client] app");
    client.write("file", "");
    std::os::unix::fs::symlink(&client.dir, repo.home().join("link")).unwrap();
    let moved = Claude { cwd: "/elsewhere".into(), ..Claude::new("s", client.path()).prompt("a") };
    let transcript = moved.prompt("b").save(&repo);

    import(&repo, &[&transcript, "--deny", repo.home().join("link").to_str().unwrap()]);

    assert_eq!(ids(&repo), [""; 0]);
}
