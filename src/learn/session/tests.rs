use proptest::prelude::*;

use super::*;
use crate::journal::Event;
use crate::learn::known_error::tests::{error, failed};

const KEY: &str = "KeyError: 'id'";

/// Reads a session written a letter an event: `F` fails, `G` fails otherwise, `P` passes, `U` ends
/// unknown, `o` is another command's pass, `h` hints at `F`'s error, and a digit edits that file.
fn facts(script: &str) -> SessionFacts {
    let ended = |command, outcome| Body::Command(ShellCommand { outcome, ..failed(command, "") });
    let hint = || Hinted {
        id: "keys".parse().unwrap(),
        command: "make".into(),
        error: error(KEY).anywhere.0,
        group: HoldoutGroup::Outside,
    };
    let body = |step| match step {
        'F' => Body::Command(failed("make", KEY)),
        'G' => Body::Command(failed("make", "NameError: name 'x' is not defined")),
        'P' => ended("make", CommandOutcome::Passed),
        'U' => ended("make", CommandOutcome::Unknown),
        'o' => ended("npm install", CommandOutcome::Passed),
        'h' => Note::Hinted(hint()).body().unwrap(),
        'x' => Body::Edit { paths: vec!["/tmp/scratch.py".into()] },
        file => Body::Edit { paths: vec![file.to_string()] },
    };
    let recorded = |(seq, step)| RecordedEvent { seq, session: 1, event: Event::now(body(step)) };
    let events: Vec<RecordedEvent> = (1..).zip(script.chars()).map(recorded).collect();
    read(&Session::new(Agent::ClaudeCode, "s"), &events)
}

fn episodes(script: &str) -> Vec<String> {
    let told = |it: &Episode| format!("{} {}", it.error.class, it.evidence.edited.concat());
    facts(script).episodes.iter().map(told).collect()
}

fn score(script: &str) -> (u32, u32) {
    let counts: Counts = facts(script).trials.iter().map(|trial| trial.counts).sum();
    (counts.passed, counts.failed)
}

#[test]
fn an_episode_has_the_edits_between_the_failure_and_the_pass() {
    assert_eq!(episodes("1F2F32P4"), ["KeyError 23"]);
}

#[test]
fn each_error_on_the_way_to_a_pass_is_an_episode() {
    assert_eq!(episodes("F1G2P"), ["KeyError 12", "NameError 2"]);
}

#[test]
fn a_flaky_pass_an_unknown_end_or_another_commands_pass_is_no_episode() {
    for script in ["FP", "F1FP", "FP1P", "FxP", "F1U", "U1P", "F1o"] {
        assert!(episodes(script).is_empty(), "{script}");
    }
}

#[test]
fn the_first_telling_rerun_scores_a_hint() {
    for (script, expected) in [
        ("Fh", (0, 0)),
        ("Fh1", (0, 0)),
        ("Fh1U", (0, 0)),
        ("FhP", (0, 0)),
        ("F1Ph", (0, 0)),
        ("Fh1G", (0, 0)),
        ("Fh1P", (1, 0)),
        ("FhoP", (0, 0)),
        ("Fh1G2P", (1, 0)),
        ("Fh1F2P", (0, 1)),
        ("Fh1PFh2P", (1, 0)),
    ] {
        assert_eq!(score(script), expected, "{script}");
    }
}

#[test]
fn the_failure_that_drew_a_hint_is_no_rerun_even_if_it_is_recorded_later() {
    assert_eq!(score("hF"), (0, 0));
    assert_eq!(score("G1hF2P"), (1, 0));
}

proptest! {
    #![proptest_config(crate::fuzz::config())]

    #[test]
    fn a_session_moves_a_lesson_once_at_most_and_unknown_ends_change_nothing(script in "[FGPUoh12]{0,24}") {
        let (passed, failed) = score(&script);
        prop_assert!(passed + failed <= u32::from(script.contains('h')));
        let known = script.replace('U', "");
        prop_assert_eq!((score(&known), episodes(&known)), ((passed, failed), episodes(&script)));
    }
}
