//! What a file is for, as far as its path tells.

use crate::text::extension;

const TEST_FOLDERS: [&str; 5] = ["specs", "e2e", "fixtures", "testdata", "__snapshots__"];
const TEST_WORDS: [&str; 5] = ["test", "tests", "spec", "conftest", "unittest"];

/// Whether `path` is in a folder of other people's code, or of samples for tests.
pub fn is_vendored(path: &str) -> bool {
    const FOLDERS: [&str; 7] = [
        "node_modules",
        "vendor",
        "third_party",
        "third-party",
        "site-packages",
        "testdata",
        "fixtures",
    ];
    path.split('/').any(|folder| FOLDERS.contains(&folder))
}

pub fn is_test(path: &str) -> bool {
    let is_test_part = |part: &str| {
        let stem = part.split('.').next().unwrap_or_default();
        let lower = part.to_lowercase();
        TEST_FOLDERS.contains(&lower.as_str())
            || lower.split(['.', '_', '-']).any(|word| TEST_WORDS.contains(&word))
            || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
    };
    path.split('/').any(is_test_part)
}

/// Documentation, a changelog, or another file that only people read.
pub fn is_prose(path: &str) -> bool {
    const NAMES: [&str; 4] = ["readme", "license", "authors", "contributors"];
    let lower = path.to_lowercase();
    let top = lower.split_once('/').unwrap_or_default().0;
    let is_named = NAMES.contains(&file_name(&lower).trim_end_matches(".txt"));
    matches!(top, "doc" | "docs")
        || is_changelog(path)
        || ((is_named || is_page(path)) && !is_vendored(path))
}

/// A list of each release's changes, or a note from which one is made.
pub fn is_changelog(path: &str) -> bool {
    const NOTES: [&str; 4] = [".changeset", "changelog.d", "changelogs", "newsfragments"];
    const NAMES: &str = "changelog changes history news release-notes release_notes releasenotes";
    let lower = path.to_lowercase();
    let (top, name) = (lower.split_once('/').unwrap_or_default().0, file_name(&lower));
    let stem = name.rsplit_once('.').filter(|(_, end)| *end == "txt" || is_page(path));
    let is_named = NAMES.split(' ').any(|known| stem.map_or(name, |(stem, _)| stem) == known);
    NOTES.contains(&top) || (is_named && !is_vendored(path))
}

fn is_page(path: &str) -> bool {
    ["md", "mdx", "markdown", "rst", "adoc", "rdoc"].contains(&extension(path).as_str())
}

pub fn is_lock_file(path: &str) -> bool {
    const ENDS: [&str; 8] = [
        ".lock",
        ".lockb",
        ".lockfile",
        "-lock.json",
        ".lock.json",
        "-lock.yaml",
        "npm-shrinkwrap.json",
        ".sum",
    ];
    ENDS.iter().any(|end| path.ends_with(end))
}

/// A manifest, a build or a CI file: it changes with many fixes, and is seldom what was wrong.
pub fn is_peripheral(path: &str) -> bool {
    const MANIFESTS: [&str; 7] = [
        "package.json",
        "Cargo.toml",
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "go.mod",
        "pom.xml",
    ];
    MANIFESTS.contains(&file_name(path))
        || path.starts_with('.')
        || path.split('/').any(|folder| folder == "dist")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_is_told_from_code_that_is_named_like_it() {
        for path in ["CHANGES.rst", "ChangeLog", "pkg/NEWS.txt", "docs/conf.py", ".changeset/a"] {
            assert!(is_prose(path), "{path}");
        }
        for path in ["src/history.rs", "src/docs/mod.rs", "requirements.txt", "testdata/a.md"] {
            assert!(!is_prose(path), "{path}");
        }
    }

    #[test]
    fn tests_are_told_from_code_by_each_languages_habits() {
        let tests = "tests/a.rs app/test_cart.py cart_test.go src/cart.spec.ts src/__tests__/a.js \
                     CartTest.java Shop.Tests/Cart.cs spec/cart_spec.rb conftest.py \
                     src/cart/tests.rs";
        for path in tests.split(' ') {
            assert!(is_test(path), "{path}");
        }
        for path in ["app/latest.py", "src/contest.rs", "Attestation.java", "inspect/special.go"] {
            assert!(!is_test(path), "{path}");
        }
    }
}
