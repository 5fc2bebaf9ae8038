//! What becomes of a test when something that it needs from outside is absent.

const MAY_LACK: &str = "LESSONS_TESTS_MAY_LACK";

/// Whether the test can go on. Without `what`, it is skipped, saying so. But where `MAY_LACK` is
/// set, as it is by `.ci/run`, it fails unless that list, split by commas, has `what`.
#[track_caller]
pub fn needs(what: &str, is_here: bool) -> bool {
    if !is_here {
        let is_excused = |list: String| list.split(',').any(|name| name.trim() == what);
        assert!(
            std::env::var(MAY_LACK).ok().is_none_or(is_excused),
            "this test needs {what}; provide it, or add it to {MAY_LACK}"
        );
        eprintln!("skipped: this test needs {what}");
    }
    is_here
}
