//! Real and constructed transcripts of every agent, against figures that another parser gave.

use serde_json::Value;

use super::{import, sessions};
use crate::sandbox::{Sandbox, shared};

fn samples() -> Vec<(String, Value)> {
    let Some(folder) = shared("samples/transcripts") else { return Vec::new() };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let whole = |name: &String| folder.join(name).to_str().unwrap().to_owned();
    expected
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, figures)| (whole(name), figures.clone()))
        .collect()
}

#[test]
fn each_sample_gives_its_expected_figures() {
    for (path, expected) in samples() {
        let repo = Sandbox::unborn(&[]);
        import(&repo, &[&path]);
        let [session] = &sessions(&repo)[..] else { panic!("{path}: {:?}", sessions(&repo)) };

        assert_eq!(
            (&session["id"], &session["agent"]),
            (&expected["session_id"], &expected["format"]),
            "{path}"
        );
        for key in [
            "cwd",
            "user_prompts",
            "shell_commands",
            "failed_commands",
            "unknown_outcome_commands",
            "edited_paths",
        ] {
            assert_eq!(session[key], expected[key], "{key} of {path}");
        }
        if let Some(error) = expected["error_string"].as_str() {
            let recalled = repo.json(["recall", "--error", error]);
            let mut matches = recalled["matches"].as_array().unwrap().iter();
            let found =
                matches.find(|found| found["command"] == expected["error_command"]).expect(&path);
            let was_fixed =
                expected["fixed_commands"].as_array().unwrap().contains(&found["command"]);
            assert_eq!(found["fix"]["edited"][0].is_string(), was_fixed, "{path}");
        }
    }
}

#[test]
fn a_sample_read_as_it_grows_gives_the_same_session() {
    for (path, _) in
        samples().into_iter().filter(|(path, _)| path.ends_with(".jsonl") && !path.contains("otlp"))
    {
        let text = std::fs::read(&path).unwrap();
        let [whole, in_pieces] = [1, 7].map(|pieces| {
            let repo = Sandbox::unborn(&[]);
            for piece in 1..=pieces {
                repo.write("t.jsonl", &text[..text.len() * piece / pieces]);
                // A start with nothing but bookkeeping cannot be told from any other file.
                let _ = repo.lessons(["sessions", "import", "t.jsonl"]);
            }
            let session = &sessions(&repo)[0];
            let keys = [
                "user_prompts",
                "shell_commands",
                "failed_commands",
                "unknown_outcome_commands",
                "edited_paths",
            ];
            (
                keys.map(|key| session[key].clone()),
                repo.json(["sessions", "stats"])["groups"][0]["tokens"].clone(),
            )
        });
        assert_eq!(whole, in_pieces, "{path}");
    }
}
