//! Whether some output holds the error that a lesson's `errors` describes.

use super::words::{Commonness, each_word, term};

/// How many words, such as a name or a path, may stand between two words of a signature.
const WIDEST_GAP: usize = 12;

/// The words of an error in order, without letter case, punctuation, counts or `<placeholders>`.
pub struct Signature {
    words: Vec<String>,
}

impl Signature {
    pub fn new(text: &str) -> Self {
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
        let (mut words, mut may_be_placeholder) = (Vec::new(), false);
        for piece in text.split('<') {
            let placeholder =
                piece.split_once('>').filter(|(name, _)| may_be_placeholder && is_name(name));
            // `Vec<u8>` is a type.
            may_be_placeholder = !piece.ends_with(char::is_alphanumeric);
            each_word(placeholder.map_or(piece, |(_, rest)| rest), |word| {
                // From three digits on, a number is usually the error's code.
                if word.len() >= 3 || !word.bytes().all(|byte| byte.is_ascii_digit()) {
                    words.push(word.to_lowercase());
                }
            });
        }
        Self { words }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    /// A word that every match has, and little else; `None` for one as vague as "error".
    pub fn landmark(&self) -> Option<&str> {
        let says_something = |word: &&str| {
            self.words.len() > 2
                || term(word).is_some_and(|term| Commonness::of(&term) != Commonness::Talk)
        };
        self.words().filter(says_something).max_by_key(|word| word.len())
    }

    /// Whether `output` has all of these words, in order and close together.
    pub fn occurs_in(&self, output: &Self) -> bool {
        // Where in the output each start of the signature was last seen to end.
        let mut ends: Vec<Option<usize>> = vec![None; self.words.len()];
        for (at, word) in output.words.iter().enumerate() {
            for n in (0..self.words.len()).rev().filter(|&n| self.words[n] == *word) {
                if n == 0 || ends[n - 1].is_some_and(|end| at - end <= WIDEST_GAP + 1) {
                    ends[n] = Some(at);
                }
            }
        }
        self.landmark().is_some() && ends.last().is_some_and(Option::is_some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occurs(signature: &str, output: &str) -> bool {
        Signature::new(signature).occurs_in(&Signature::new(output))
    }

    #[test]
    fn case_punctuation_counts_and_names_between_the_words_do_not_matter() {
        assert!(occurs(
            "byte index 5 is not a char boundary",
            "panic: Byte index 12 is not a char boundary;"
        ));
        assert!(occurs(
            "relation <name> does not exist",
            "ERROR:  relation \"shop.orders\" does not exist"
        ));
        assert!(occurs("no column <Table_1>.<column name> here", "no column a.b here"));
        assert!(occurs("连接被拒绝", "错误：数据库连接被拒绝"));
    }

    #[test]
    fn codes_order_and_nearness_do_matter() {
        assert!(!occurs("exit code 137", "exit code 143"));
        assert!(!occurs("error[E0502]", "error[E0499]"));
        assert!(!occurs("expected Vec<usize>", "expected Vec<bool>"));
        assert!(!occurs("lock timeout", "timeout on the lock"));
        assert!(!occurs("lock timeout", &format!("lock {} timeout", "and more ".repeat(10))));
    }

    #[test]
    fn a_signature_that_says_nothing_matches_nothing() {
        for vague in ["", "!!", "error", "build failed"] {
            assert!(!occurs(vague, "error: build failed !!"), "{vague}");
        }
    }
}
