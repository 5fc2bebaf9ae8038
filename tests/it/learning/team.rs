//! `git lessons learn --share`, between clones of a real remote.

use super::*;

const NOTES: &str = "refs/notes/lessons";

/// Two clones that share the lesson `imports`, and their remote.
fn team() -> (Sandbox, Sandbox, Sandbox) {
    let ana = shop();
    let remote = ana.add_remote();
    record_for_error(&ana, "imports", "Cannot find name");
    ana.lessons(["sync"]).succeeds();
    let ben = remote.clone_as("ben", &[]);
    ben.init();
    (ana, ben, remote)
}

fn alpha_of_imports(repo: &Sandbox) -> Value {
    repo.lessons(["sync"]).succeeds();
    repo.json(["learn", "--stats"])["lessons"][0]["alpha"].clone()
}

#[test]
fn nothing_leaves_the_clone_until_it_is_shared() {
    let (ana, _, remote) = team();
    teach(&ana, MISSING_X);

    ana.lessons(["learn", "--share", "--dry-run"]).says("imports: 1 passed").says("TS2304");
    ana.lessons(["sync"]).succeeds();

    assert_eq!(remote.git(["for-each-ref", NOTES]), "");
}

#[test]
fn counts_from_every_clone_add_up_and_count_once_however_often_shared() {
    let (ana, ben, _) = team();
    for clone in [&ana, &ben, &ana] {
        teach(clone, MISSING_X);
        clone.lessons(["learn", "--share"]).succeeds().says("Published");
    }
    ana.lessons(["learn", "--share"]).succeeds().says("nothing new");

    assert_eq!([alpha_of_imports(&ana), alpha_of_imports(&ben)], [5, 5]);
}

#[test]
fn a_teammate_recalls_the_fix_and_is_told_it_on_the_same_failure() {
    let (ana, ben, _) = team();
    teach(&ana, "KeyError: 'owner'");
    ana.lessons(["learn", "--share"]).succeeds();
    ben.git(["fetch", "-q"]);

    assert_eq!(
        ben.json(["recall", "--error", "KeyError: 'owner'"])["team"][0]["paths"][0],
        "app/cart.ts"
    );
    ben.lessons(["recall", "--path", "app"]).says("A teammate fixed");
    ben.lessons(["recall", "--error", "KeyError: 'other'"]).omits("A teammate fixed");
    fail(&ben, "KeyError: 'owner'").says("by editing app/cart.ts");
}

#[test]
fn no_secret_command_raw_output_or_rejected_candidate_is_published() {
    let (ana, _, remote) = team();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    teach(&ana, &format!("row of Zanzibar\nValueError: bad {token} in /home/ana/a.txt"));
    teach(&ana, "the last row is Timbuktu");
    teach(&ana, "import failed: Jane Roe of Marrakesh");
    let banned = teach(&ana, "KeyError: 'Samarkand'");
    ana.lessons(["learn", "--reject", &banned]).succeeds();

    ana.lessons(["learn", "--share"]).succeeds();

    let published = remote.git(["log", "-p", NOTES]);
    assert!(published.contains("ValueError: bad [secret] in a.txt"), "{published}");
    for private in [&token, "Zanzibar", "Timbuktu", "Marrakesh", "Samarkand", "/home/", "./check"] {
        assert!(!published.contains(private), "{private} in {published}");
    }
}

#[test]
fn shared_lines_live_beside_proofs_and_lines_of_later_versions() {
    let (ana, ben, _) = team();
    teach(&ana, MISSING_X);
    ana.lessons(["learn", "--share"]).succeeds();
    let subject = ana.git(["rev-parse", &format!("{NOTES}:snapshots/.learned")]);
    ana.git(["notes", "--ref", NOTES, "append", "-m", r#"{"kind":"later"}"#, &subject]);
    ana.lessons(["sync"]).succeeds();

    ben.govern("readme", "README.md").lessons(["verify", "readme"]).succeeds();

    assert_eq!(alpha_of_imports(&ben), 3);
    assert_eq!(ben.state_of("readme"), "proven");
    assert!(ben.git(["notes", "--ref", NOTES, "show", &subject]).contains("later"));
}
