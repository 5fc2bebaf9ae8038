//! What a file is for, as far as its path tells.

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

#[cfg(test)]
mod tests {
    use super::*;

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
