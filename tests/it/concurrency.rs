//! Many writers at once, and writers that are killed.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::sandbox::Sandbox;

const WRITERS: usize = 16;

fn all_at_once(count: usize, write: impl Fn(usize) + Sync) {
    std::thread::scope(|scope| {
        for writer in 0..count {
            let write = &write;
            scope.spawn(move || write(writer));
        }
    });
}

fn lesson_count(repo: &Sandbox) -> usize {
    repo.lessons(["list", "--json"]).succeeds().json()["lessons"].as_array().unwrap().len()
}

#[test]
fn writers_of_different_lessons_lose_nothing_while_git_packs_refs() {
    let repo = Sandbox::with_ledger();
    let done = AtomicBool::new(false);
    let results = std::sync::Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                let _ = repo.run("git", ["pack-refs", "--all"]);
            }
        });
        all_at_once(WRITERS, |writer| {
            let recorded =
                repo.lessons(["record", "--type", "rule", "--title", &format!("w{writer}")]);
            results.lock().unwrap().push(recorded);
        });
        done.store(true, Ordering::Relaxed);
    });

    for recorded in results.into_inner().unwrap() {
        recorded.succeeds();
    }
    assert_eq!(lesson_count(&repo), WRITERS);
}

#[test]
fn writers_of_different_keys_of_one_lesson_lose_nothing() {
    let repo = Sandbox::with_ledger();
    repo.lessons(["record", "--type", "rule", "--title", "x"]).succeeds();
    let flags = "title symptom fix body files run ttl-days tags trigger paths error applies-to name quote allow skip-branches";
    let flags: Vec<&str> = flags.split(' ').collect();
    let value = |writer: usize| {
        if flags[writer] == "files" { "README.md".into() } else { format!("{}", 7000 + writer) }
    };

    all_at_once(WRITERS, |writer| {
        repo.lessons(["update", "x", &format!("--{}", flags[writer]), &value(writer)]).succeeds();
    });

    let file = repo.git(["show", "lessons:lessons/x.md"]);
    assert!((0..WRITERS).all(|writer| file.contains(&value(writer))), "{file}");
}

#[test]
fn runs_appended_to_one_note_at_once_are_all_kept() {
    let repo = Sandbox::with_lesson("scope", "a.py");

    all_at_once(WRITERS, |_| {
        repo.lessons(["verify", "scope"]).succeeds();
    });

    let shown = repo.json(["show", "scope"]);
    let mut seqs: Vec<u64> =
        shown["runs"].as_array().unwrap().iter().map(|run| run["seq"].as_u64().unwrap()).collect();
    seqs.sort_unstable();
    assert_eq!(seqs, (1..=WRITERS as u64 + 1).collect::<Vec<_>>());
}

#[test]
fn a_kill_at_any_moment_leaves_a_ledger_that_reads_and_writes() {
    const KILLS: u32 = 24;
    let repo = Sandbox::with_lesson("scope", "a.py");
    let started = Instant::now();
    repo.lessons(["verify", "scope"]).succeeds();
    let lifetime = started.elapsed();

    let mut known = 1;
    for kill in 0..KILLS {
        let title = format!("k{kill}");
        let args = if kill % 2 == 0 {
            vec!["record", "--type", "rule", "--title", &title]
        } else {
            vec!["verify", "scope"]
        };
        let mut writer = repo
            .command("git-lessons")
            .args(args)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(lifetime * kill / KILLS);
        writer.kill().unwrap();
        writer.wait().unwrap();

        let now = lesson_count(&repo);
        assert!(now >= known);
        known = now;
    }

    repo.lessons(["update", "scope", "--fix", "still writable"]).succeeds();
    repo.lessons(["verify", "scope"]).succeeds();
    repo.git(["fsck", "--strict"]);
}

#[test]
fn a_ref_lock_is_cleared_only_if_a_killed_writer_of_ours_left_it() {
    let repo = Sandbox::with_lesson("scope", "a.py");
    repo.write(".git/refs/heads/lessons.lock", "");
    repo.lessons(["update", "scope", "--fix", "f"]).exits(2).says("remove").says("lessons.lock");

    repo.write(".git/lessons/moving", "refs/heads/lessons");

    repo.lessons(["update", "scope", "--fix", "f"]).succeeds();
}
