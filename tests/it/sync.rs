//! `sync`, and what `init` and the pre-push hook do of it.

use serde_json::json;

use crate::sandbox::{Sandbox, has_reftable, tool};
use crate::team::{Team, token};

const NOTES: &str = "refs/notes/lessons";

fn team_with_proof() -> Team {
    Team::around(Sandbox::with_lesson("guard", "app.py"))
}

/// Takes the newest commit off the remote's ledger, as a purge or a slip would.
fn rewind(remote: &Sandbox) {
    remote.git(["update-ref", "refs/heads/lessons", "lessons~1"]);
}

#[test]
fn lessons_and_proofs_reach_a_teammate_and_a_second_sync_does_nothing() {
    let Team { ann, bob, .. } = Team::new();
    ann.govern("guard", "README.md").lessons(["verify", "guard"]).succeeds();

    ann.sync().says("Published to origin: guard; proofs.");
    let synced = bob.json(["sync"]);

    assert_eq!(
        (&synced["received"], &synced["proofs_received"]),
        (&json!(["guard"]), &json!(true))
    );
    assert_eq!(bob.state_of("guard"), "proven");
    bob.sync().says("Up to date");
}

#[test]
fn runs_on_one_snapshot_merge_by_union_at_any_fan_out() {
    let Team { ann, bob, remote } = team_with_proof();
    let snapshot = ann.tip(&format!("{NOTES}:snapshots/guard"));
    ann.git(["notes", "--ref=lessons", "append", "-m", "a line from a later version", &snapshot]);
    ann.sync();
    bob.govern("other", "app.py").lessons(["verify", "other"]).succeeds();

    bob.sync();

    let note = remote.git(["notes", "--ref=lessons", "show", &snapshot]);
    for part in ["\"guard\"", "\"other\"", "a later version"] {
        assert_eq!(note.matches(part).count(), 1, "{note}");
    }
    remote.git(["fsck", "--strict"]);
}

#[test]
fn every_kind_of_clone_receives_merges_and_publishes() {
    let Team { ann, remote, .. } = team_with_proof();
    remote.git(["config", "uploadpack.allowFilter", "true"]);
    let kinds: [&[&str]; 6] = [
        &["--depth=1"],
        &["--depth=1", "--no-single-branch"],
        &["--single-branch"],
        &["--filter=blob:none"],
        &["--filter=tree:0"],
        &["--ref-format=reftable"],
    ];
    for (n, options) in kinds.into_iter().enumerate() {
        if !ann.can_clone_with(options) {
            continue;
        }
        let clone = remote.clone_as(&format!("clone-{n}"), options);
        let code = clone.git(["rev-list", "--count", "HEAD"]);
        clone.sync();
        assert_eq!(clone.state_of("guard"), "proven", "{options:?}");

        ann.update("shared", "--fix", &format!("fix {n}")).sync();
        clone.update("shared", "--title", &format!("Title {n}")).sync().omits("warning");
        ann.sync();

        assert_eq!(ann.tip("lessons"), clone.tip("origin/lessons"), "{options:?}");
        assert_eq!(clone.lesson("shared")["fix"], format!("fix {n}"));
        assert_eq!(clone.git(["rev-list", "--count", "HEAD"]), code, "the code is not deepened");
    }
}

impl Sandbox {
    fn can_clone_with(&self, options: &[&str]) -> bool {
        !options.contains(&"--ref-format=reftable") || has_reftable()
    }
}

#[test]
fn a_sha256_repository_syncs() {
    let ann = Sandbox::unborn(&["--object-format=sha256"]);
    ann.commit("app.py", "good\n").init();
    let Team { ann, bob, .. } = Team::around(ann);
    for (clone, id) in [(&ann, "hers"), (&bob, "his")] {
        clone.govern(id, "app.py").lessons(["verify", id]).succeeds();
    }

    for clone in [&ann, &bob, &ann] {
        clone.sync();
    }

    assert_eq!([ann.state_of("his"), bob.state_of("hers")], ["proven"; 2]);
}

#[test]
fn it_touches_no_other_ref_whatever_the_config_says() {
    let Team { ann, bob, remote } = Team::new();
    ann.switch("lessons-page").commit("page.md", "x").git(["push", "-q", "origin", "HEAD"]);
    for key in ["fetch.prune", "fetch.pruneTags", "push.followTags"] {
        bob.git(["config", key, "true"]);
    }
    bob.git(["tag", "-a", "-m", "mine", "mine", "lessons"]);

    bob.advise("his", "x").sync();

    assert!(bob.has_ref("mine") && !remote.has_ref("mine") && !bob.has_ref("origin/lessons-page"));
}

#[test]
fn a_lost_race_is_merged_and_pushed_again() {
    let Team { ann, bob, remote } = Team::new();
    ann.advise("hers", "x").git([
        "push",
        "-q",
        "--no-verify",
        "origin",
        "lessons:refs/heads/waiting",
    ]);
    // Ann's push lands between Bob's fetch and his own.
    let race = "git -C \"$1\" update-ref refs/heads/lessons refs/heads/waiting; \
                git -C \"$1\" update-ref -d refs/heads/waiting";
    bob.write_script(
        "../receive",
        &format!("{{ {race}; }} 2>/dev/null; exec git receive-pack \"$1\""),
    );
    bob.git(["config", "remote.origin.receivepack", bob.beside("receive").path()]);

    bob.advise("his", "x")
        .sync()
        .says("Received from origin: hers")
        .says("Published to origin: his");

    assert!(remote.knows("hers") && remote.knows("his"));
}

#[test]
fn offline_it_says_why_and_loses_nothing() {
    let Team { bob, remote, .. } = Team::new();
    bob.advise("his", "x").git(["remote", "set-url", "origin", bob.beside("nowhere").path()]);

    bob.lessons(["sync"]).exits(2).says("cannot fetch from origin").says("nothing is lost");

    bob.git(["remote", "set-url", "origin", &remote.url()]);
    bob.sync().says("his");
}

#[test]
fn without_a_remote_it_says_how_to_name_one() {
    Sandbox::with_ledger().lessons(["sync"]).exits(2).says("lessons.remote");
}

#[test]
fn a_branch_that_is_no_ledger_or_a_newer_one_is_never_written() {
    let ann = Sandbox::with_ledger();
    let remote = ann.add_remote();
    remote.git(["branch", "-f", "lessons", "main"]);
    ann.lessons(["sync"]).exits(2).says("is not a ledger");
    assert_eq!(remote.tip("lessons"), remote.tip("main"));

    let Team { ann, bob, remote } = Team::new();
    ann.commit_to_ledger("ledger.toml", "format = 2\n").git(["push", "-q", "origin", "lessons"]);
    bob.advise("his", "x").lessons(["sync"]).exits(2).says("format 2");
    assert_eq!(remote.tip("lessons"), ann.tip("lessons"));
}

#[test]
fn a_checked_out_ledger_moves_with_its_work_tree() {
    let Team { ann, bob, .. } = Team::new();
    ann.advise("hers", "x").sync();
    bob.advise("his", "x").on_ledger(|files| {
        bob.sync();
        assert!(files.read("lessons/hers.md").contains("About hers"));
        assert_eq!(files.git(["status", "--porcelain"]), "");
    });
}

#[test]
fn a_rewrite_stops_sync_even_after_a_plain_fetch_and_a_write() {
    let Team { ann, bob, remote } = Team::new();
    ann.advise("purged", "an internal name").sync();
    bob.sync();
    bob.update("purged", "--title", "Edited").update("shared", "--fix", "new");
    rewind(&remote);
    bob.git(["fetch", "-q"]);
    bob.advise("his", "x").lessons(["list"]).says("was rewritten");

    bob.lessons(["sync"]).exits(2).says("--adopt").says("--restore");
    bob.lessons(["sync", "--adopt"]).succeeds().says("your edit is left out");

    assert!(!remote.whole_history().contains("an internal name"));
    assert!(remote.knows("his") && !bob.knows("purged"));
    assert_eq!(remote.lesson("shared")["fix"], "new");
    bob.sync().says("Up to date");
}

#[test]
fn a_rewrite_of_what_plain_git_pushed_is_noticed() {
    let Team { bob, remote, .. } = Team::new();
    bob.advise("purged", "x").git(["push", "-q", "--no-verify", "origin", "lessons"]);
    rewind(&remote);
    bob.git(["fetch", "-q"]);

    assert_eq!(bob.json(["sync"])["error"]["code"], "rewritten");
}

#[test]
fn restore_publishes_what_was_lost_and_keeps_what_came_since() {
    let Team { ann, bob, remote } = Team::new();
    ann.advise("lost", "x").sync();
    rewind(&remote);
    bob.advise("since", "x").sync();

    ann.lessons(["sync", "--restore"]).succeeds();

    assert!(remote.knows("lost") && remote.knows("since"));
    bob.sync().says("lost");
}

#[test]
fn a_deleted_ledger_is_restored_or_started_again_only_on_request() {
    let Team { ann, bob, remote } = Team::new();
    let reader = remote.clone_as("reader", &[]);
    remote.git(["branch", "-D", "lessons"]);
    bob.advise("his", "x").git(["fetch", "-q", "--prune"]);
    for clone in [&ann, &bob, &reader] {
        clone.lessons(["sync"]).exits(2).says("was deleted");
    }

    reader.lessons(["sync", "--restore"]).succeeds();
    assert!(remote.knows("shared"));

    remote.git(["branch", "-D", "lessons"]);
    bob.lessons(["sync", "--adopt"]).succeeds();
    assert!(remote.knows("his") && !remote.knows("shared"));
}

#[test]
fn deleted_proofs_are_published_again() {
    let Team { bob, remote, .. } = team_with_proof();
    remote.git(["update-ref", "-d", NOTES]);

    bob.sync().says("Published to origin: proofs");

    assert_eq!(remote.tip(NOTES), bob.tip(NOTES));
}

#[test]
fn a_protected_ledger_holds_back_neither_code_nor_proofs() {
    let Team { ann, remote, .. } = team_with_proof();
    remote.protect_ledger();
    ann.advise("new", "x").commit("app.py", "better\n").lessons(["verify", "guard"]).succeeds();

    ann.run("git", ["push"]).succeeds().says("git lessons propose");

    assert_eq!((remote.tip("main"), remote.tip(NOTES)), (ann.tip("main"), ann.tip(NOTES)));
    ann.lessons(["sync"]).exits(2).says("changes need a pull request").says("git lessons propose");
}

#[test]
fn the_ledgers_commits_ask_builders_to_pass_them_by() {
    let Team { ann, bob, remote } = Team::new();
    ann.advise("hers", "x").sync();
    bob.advise("his", "x").sync();

    assert_eq!(remote.git(["rev-list", "--invert-grep", "-F", "--grep=[skip ci]", "lessons"]), "");
    let vercel: serde_json::Value = remote.git(["show", "lessons:vercel.json"]).parse().unwrap();
    assert_eq!(vercel["git"]["deploymentEnabled"], false);
}

#[test]
fn every_commit_is_signed_when_git_is_told_to_sign() {
    let ann = Sandbox::new();
    let key = ann.beside("key");
    let Some(_) = tool("ssh-keygen") else { return };
    ann.run("ssh-keygen", ["-qt", "ed25519", "-N", "", "-f", key.path()]).succeeds();
    ann.write("../signers", format!("dev@example.com {}", ann.read("../key.pub")));
    for (name, value) in [
        ("commit.gpgsign", "true"),
        ("gpg.format", "ssh"),
        ("user.signingKey", key.path()),
        ("gpg.ssh.allowedSignersFile", ann.beside("signers").path()),
    ] {
        ann.git(["config", "--global", name, value]);
    }
    ann.init();
    let Team { ann, bob, remote } = Team::around(ann);
    for (clone, id) in [(&ann, "hers"), (&bob, "his")] {
        clone.govern(id, "README.md").lessons(["verify", id]).succeeds();
        clone.sync();
    }

    assert_eq!(remote.git(["rev-list", "--merges", "--count", "lessons", NOTES]), "2");
    let verdicts = remote.git(["log", "--format=%G?", "lessons", NOTES]);
    assert!(verdicts.lines().all(|verdict| verdict == "G"), "{verdicts}");
}

#[test]
fn init_finds_the_remotes_ledger_and_its_proofs_in_a_single_branch_clone() {
    let Team { remote, .. } = team_with_proof();
    let clone = remote.clone_as("new", &["--depth=1"]);

    clone.init().lessons(["drift", "--gate"]).succeeds();

    assert_eq!(clone.state_of("guard"), "proven");
}

#[test]
fn a_clone_that_never_asked_for_proofs_cannot_judge_until_it_has_even_if_there_are_none() {
    let Team { ann, remote, .. } = Team::new();
    ann.govern("guard", "README.md").sync();
    let clone = remote.clone_as("new", &[]);
    clone.lessons(["drift", "--gate"]).exits(2).says("git lessons sync");

    clone.sync();

    clone.lessons(["drift", "--gate"]).exits(1).says("unverified");
}

#[test]
fn init_offline_does_not_pass_for_having_asked() {
    let Team { remote, .. } = team_with_proof();
    let clone = remote.clone_as("new", &[]);
    clone.git(["remote", "set-url", "origin", clone.beside("nowhere").path()]);

    clone.init().lessons(["drift", "--gate"]).exits(2).says("git lessons sync");
}

#[test]
fn a_push_publishes_what_auto_sync_allows() {
    for (setting, lessons, proofs) in
        [("all", true, true), ("Proofs", false, true), ("off", false, false)]
    {
        let Team { ann, remote, .. } = team_with_proof();
        ann.git(["config", "lessons.autoSync", setting]);
        ann.advise("new", "x").commit("app.py", "better\n").lessons(["verify", "guard"]).succeeds();

        let pushed = ann.run("git", ["push"]);

        assert_eq!(pushed.succeeds().stderr.contains("published"), proofs, "{}", pushed.stderr);
        assert_eq!((remote.knows("new"), remote.tip(NOTES) == ann.tip(NOTES)), (lessons, proofs));
    }
}

#[test]
fn an_ordinary_push_makes_no_other_connection() {
    let Team { ann, .. } = team_with_proof();
    for service in ["upload", "receive"] {
        ann.write_script(
            format!("../{service}"),
            &format!("echo {service} >>\"$HOME/calls\"; exec git {service}-pack \"$@\""),
        );
        ann.git(["config", &format!("remote.origin.{service}pack"), ann.beside(service).path()]);
    }

    ann.commit("other.py", "x").run("git", ["push", "-q"]).succeeds().omits("lessons");

    assert_eq!(ann.read(ann.home().join("calls")), "receive\n");
}

#[test]
fn the_hook_looks_for_a_teammates_proof_before_it_blocks() {
    let Team { ann, bob, .. } = team_with_proof();
    bob.commit("app.py", "better\n").run("git", ["push"]).exits(1);
    ann.write("app.py", "better\n").lessons(["verify", "guard"]).succeeds();
    ann.sync();

    bob.run("git", ["push"]).succeeds();
}

#[test]
fn a_push_elsewhere_publishes_nothing_and_one_that_carries_the_ledger_goes_through() {
    let Team { ann, remote, .. } = Team::new();
    let fork = ann.beside("fork.git");
    ann.git(["init", "-q", "--bare", fork.path()]);
    ann.git(["remote", "add", "fork", &fork.url()]);

    ann.advise("new", "x").commit("other.py", "x").git(["push", "fork", "main"]);
    assert!(!fork.has_ref("lessons") && !remote.knows("new"));

    ann.run("git", ["push", "origin", "main", "lessons"]).succeeds().omits("published");
    assert!(remote.knows("new"));
}

#[test]
fn after_a_rewrite_code_is_held_to_both_ledgers_and_nothing_is_published() {
    let Team { ann, bob, remote } = Team::new();
    bob.commit("his.txt", "fine\n").govern("only-here", "his.txt").git([
        "push",
        "-q",
        "--no-verify",
    ]);
    bob.lessons(["verify", "only-here"]).succeeds();
    ann.govern("only-there", "README.md").sync();
    let purged = remote.git(["commit-tree", "-m", "Purge", "lessons^{tree}"]);
    remote.git(["update-ref", "refs/heads/lessons", &purged]);
    bob.git(["fetch", "-q"]);
    let published = || remote.git(["for-each-ref", "refs/heads/lessons", "refs/notes"]);
    let before = published();

    for (path, id) in [("README.md", "only-there"), ("his.txt", "only-here")] {
        bob.commit(path, "broken\n").lessons(["gate", "--base", "origin/main"]).exits(1).says(id);
        bob.run("git", ["push"]).exits(1).says(id).says("held to both");
        bob.git(["reset", "-q", "--hard", "HEAD^"]);
    }
    bob.commit("notes.txt", "x").run("git", ["push"]).succeeds().says("was rewritten");
    bob.commit("README.md", "fine\n").lessons(["reverify", "--yes"]).succeeds();
    bob.run("git", ["push"]).succeeds();

    assert_eq!(published(), before);
}

#[test]
fn after_the_ledger_was_deleted_a_push_is_held_to_this_clones() {
    let Team { bob, remote, .. } = Team::new();
    bob.govern("guard", "README.md").sync();
    remote.git(["update-ref", "-d", "refs/heads/lessons"]);
    bob.git(["fetch", "-q", "--prune"]);

    bob.commit("notes.txt", "x").run("git", ["push"]).succeeds().says("rewritten or deleted");
    bob.commit("README.md", "broken\n").run("git", ["push"]).exits(1).says("guard");
    assert_eq!(remote.git(["branch", "--list", "lessons"]), "");
}

#[test]
fn moving_a_checked_out_ledger_runs_no_hook_under_the_lock() {
    let repo = Sandbox::with_ledger();
    let checkout = repo.beside("checkout");
    repo.git(["worktree", "add", "-q", checkout.path(), "lessons"]);
    let trace = repo.home().join("hook-ran");
    for hook in ["post-merge", "reference-transaction", "post-index-change"] {
        repo.write_script(format!(".git/hooks/{hook}"), &format!("touch '{}'", trace.display()));
    }

    repo.advise("new", "x");

    assert!(checkout.read("lessons/new.md").contains("About new"));
    assert!(!trace.exists());
}

#[test]
fn lessons_are_screened_under_whatever_name_they_are_pushed() {
    let Team { bob, remote, .. } = Team::new();
    bob.git(["push", "-q", "origin", "lessons:refs/heads/lessons-review/clean"]);
    bob.advise("leak", &token()).git(["tag", "-a", "-m", "Backup", "backup", "lessons"]);

    for refspec in ["lessons:refs/heads/lessons-review/mine", "lessons:refs/heads/copy", "backup"] {
        bob.run("git", ["push", "origin", refspec]).exits(1).says("lessons/leak.md");
    }
    assert!(!remote.whole_history().contains(&token()));

    bob.write("sample.txt", token()).commit("ledger.toml", "format = 1\n");
    bob.git(["push", "-q"]);
}

#[test]
fn a_clone_whose_remote_is_not_origin_reads_and_joins_the_teams_ledger() {
    let Team { remote, .. } = Team::new();
    let clone = remote.clone_as("clone", &["-o", "upstream"]);
    assert!(clone.knows("shared"));

    let narrow = remote.clone_as("narrow", &["-o", "upstream", "--single-branch"]);
    for clone in [&clone, &narrow] {
        let init = clone.lessons(["init", "--no-agents"]);
        init.succeeds().says("lessons.remote").omits("start the ledger");
        assert_eq!(clone.git(["config", "lessons.remote"]), "upstream");
        assert!(clone.knows("shared"));
    }
}

#[test]
fn init_does_not_guess_between_remotes() {
    let repo = Sandbox::new();
    for name in ["one", "two"] {
        repo.git(["remote", "add", name, &repo.beside(name).url()]);
    }

    repo.lessons(["init"]).exits(2).says("one or two").says("git config lessons.remote");

    assert!(!repo.has_ref("refs/heads/lessons"));
}

#[test]
fn a_partial_clone_fetches_only_the_files_of_the_change_that_it_judges() {
    let Team { ann, remote, .. } = Team::new();
    ann.switch("other").commit("other.py", "unrelated\n").switch("main");
    ann.switch("b").commit("app.py", "old_fn()\n").git(["push", "-q", "origin", "b", "other"]);
    ann.lessons(["record", "--type", "tombstone", "--title", "Gone", "--name", "old_fn"])
        .succeeds();
    ann.sync();
    remote.git(["config", "uploadpack.allowFilter", "true"]);
    remote.git(["config", "uploadpack.allowAnySHA1InWant", "true"]);
    let [gating, pushing] =
        ["gating", "pushing"].map(|name| remote.clone_as(name, &["--filter=blob:none"]));

    let gate = ["gate", "--base", "main", "--head", "origin/b"];
    gating.init().lessons(gate).exits(1).says("old_fn");
    let push = ["push", "origin", "origin/b:refs/heads/main"];
    pushing.init().run("git", push).exits(1).says("old_fn");

    let objects = gating.git(["rev-list", "--objects", "--missing=print", "origin/other"]);
    assert!(objects.contains(&format!("?{}", ann.tip("other:other.py"))), "{objects}");
}
