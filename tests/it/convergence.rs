//! Three clones edit, prove, fetch and sync in any order. They converge, and lose nothing.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::sandbox::Sandbox;
use crate::team::Team;

#[derive(Clone, Copy, Debug)]
enum Step {
    /// Under one of two ids, so that clones collide.
    Record(bool),
    SetFix,
    AddTag,
    Prove,
    Fetch,
    Sync,
}

/// What commands reported as done.
#[derive(Default)]
struct Acknowledged {
    titles: Vec<String>,
    fixes: Vec<String>,
    tags: Vec<String>,
    proven: Vec<String>,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        2 => any::<bool>().prop_map(Step::Record),
        2 => Just(Step::SetFix),
        2 => Just(Step::AddTag),
        2 => Just(Step::Prove),
        2 => Just(Step::Fetch),
        3 => Just(Step::Sync),
    ]
}

/// Takes a step, writing the word `mark`, which no other step writes.
fn take(step: Step, clone: &Sandbox, mark: String, done: &mut Acknowledged) {
    match step {
        Step::Record(first) => {
            let id = if first { "one" } else { "two" };
            let run = clone.lessons(["record", "--type", "rule", "--id", id, "--title", &mark]);
            if run.code == Some(0) {
                done.titles.push(mark);
            } else {
                run.says("there is already a lesson");
            }
        }
        Step::SetFix => {
            clone.update("shared", "--fix", &mark);
            done.fixes.push(mark);
        }
        Step::AddTag => {
            let known = clone.lesson("shared")["tags"].as_array().cloned().unwrap_or_default();
            let tags: Vec<&str> =
                known.iter().filter_map(|tag| tag.as_str()).chain([&*mark]).collect();
            clone.update("shared", "--tags", &tags.join(","));
            done.tags.push(mark);
        }
        Step::Prove => {
            clone.write("app.py", &mark).lessons(["verify", "guard", "--yes"]).succeeds();
            done.proven.push(mark);
        }
        Step::Fetch => drop(clone.git(["fetch", "-q", "--prune"])),
        Step::Sync => drop(clone.sync()),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        max_shrink_iters: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_interleaving_converges_and_loses_no_acknowledged_change(
        steps in prop::collection::vec((0..3usize, step()), 15..35),
    ) {
        let Team { ann, bob, remote } = Team::around(Sandbox::with_lesson("guard", "app.py"));
        let clones = [ann, bob, remote.clone_as("cat", &["--depth=1"]).init().clone()];
        let mut done = Acknowledged::default();
        for (n, (who, step)) in steps.into_iter().enumerate() {
            take(step, &clones[who], format!("mark{n}x"), &mut done);
        }
        for clone in clones.iter().chain(&clones[..2]) {
            clone.sync();
        }

        let tips = |repo: &Sandbox| repo.git(["rev-parse", "lessons", "refs/notes/lessons"]);
        for clone in &clones {
            prop_assert_eq!(tips(clone), tips(&remote));
        }
        let [ann, ..] = &clones;
        let (listed, shared) = (ann.json(["list"])["lessons"].clone(), ann.lesson("shared"));
        for title in &done.titles {
            let titled = listed.as_array().unwrap().iter().filter(|it| it["title"] == **title);
            prop_assert_eq!(titled.count(), 1, "{} in {}", title, listed);
        }
        for tag in &done.tags {
            prop_assert!(shared["tags"].to_string().contains(tag), "{} in {}", tag, shared);
        }
        let history = remote.whole_history();
        for fix in &done.fixes {
            let line = format!("+fix: {fix}");
            prop_assert!(history.contains(&line), "{} is lost", fix);
        }
        prop_assert!(done.fixes.is_empty() || done.fixes.iter().any(|fix| shared["fix"] == **fix));
        for content in &done.proven {
            prop_assert_eq!(ann.write("app.py", content).state_of("guard"), "proven");
        }
    }
}

#[test]
fn clones_that_sync_at_the_same_instant_all_get_through() {
    let Team { remote, .. } = Team::new();
    let ids = ["a", "b", "c", "d"];
    let clones = ids.map(|id| remote.clone_as(id, &[]).advise(id, "x").clone());

    std::thread::scope(|scope| {
        for clone in &clones {
            scope.spawn(|| clone.sync());
        }
    });

    assert!(ids.iter().all(|id| remote.knows(id)));
}
