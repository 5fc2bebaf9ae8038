//! Whether two errors of one class say the same kind of thing.

use similar::TextDiff;

use super::runtimes::FAILED_TEST;

/// The share of their words that two messages have in common, when only a name differs.
const ALIKE: f32 = 0.7;
const QUOTED: &str = "''";

/// A compiler's code, or a class made of a message's own words, stands for one kind of message.
/// An exception or a failed test does not: `TypeError` has hundreds.
pub fn is_same_kind(class: &str, message: &str, other: &str) -> bool {
    let name = class.rsplit('.').next().unwrap_or(class);
    let is_exception = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    if !is_exception && !class.starts_with("assertion") && ![FAILED_TEST, "error"].contains(&class)
    {
        return true;
    }
    if class.to_lowercase().contains("assertion") || class == FAILED_TEST {
        // These quote the test itself, in which every word counts.
        return template(message) == template(other);
    }
    let [one, other] = [message, other].map(|message| template(headline(message)));
    // `is not callable` and `is not iterable` differ only at the end.
    one.last() == other.last() && TextDiff::from_slices(&one, &other).ratio() >= ALIKE
}

/// The message without the value that follows it, as in `no such table: orders`.
fn headline(message: &str) -> &str {
    let is_sentence = |words: &&str| words.split(' ').count() >= 3;
    message.split(": ").next().filter(is_sentence).unwrap_or(message)
}

/// The words of a message, with one mark for whatever is in quotes.
fn template(message: &str) -> Vec<&str> {
    let (mut words, mut is_in_quotes) = (Vec::new(), false);
    for word in message.split_whitespace() {
        // The mark in `can't` opens nothing.
        let opens = word.starts_with('\'') || word.contains("('") || word.contains("['");
        if !is_in_quotes {
            words.push(if opens { QUOTED } else { word });
        }
        is_in_quotes ^= (opens || is_in_quotes) && word.matches('\'').count() % 2 == 1;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_of_one_exception_are_alike_if_only_their_names_differ() {
        let kinds: [&[&str]; 9] = [
            &[
                "Object of type date is not JSON serializable",
                "Object of type Decimal is not JSON serializable",
            ],
            &["len() takes exactly one argument (# given)"],
            &["object of type 'int' has no len()"],
            &["'NoneType' object is not subscriptable", "'int' object is not subscriptable"],
            &["'int' object is not callable"],
            &["cart.total is not a function", "render is not a function"],
            &["no such table: orders", "no such table: users"],
            &["no such column: orders"],
            &["'id'", "'first name'"],
        ];
        let numbered = kinds.iter().zip(0..).flat_map(|(all, n)| all.iter().map(move |it| (it, n)));
        for (one, kind) in numbered.clone() {
            for (other, others_kind) in numbered.clone() {
                let is_same = is_same_kind("TypeError", one, other);
                assert_eq!(is_same, kind == others_kind, "{one} / {other}");
            }
        }
    }

    #[test]
    fn a_code_is_one_kind_and_each_test_is_its_own() {
        assert!(is_same_kind("E0425", "cannot find value 'a'", "cannot find function 'b' here"));
        assert!(!is_same_kind(FAILED_TEST, "the cart adds an item", "the cart drops an item"));
        assert!(!is_same_kind("AssertionError", "assert total == #", "assert count == #"));
    }
}
