//! A lesson's name.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Code, Error};

/// With `.md`, this fits in a file name on every system.
const MAX_BYTES: usize = 200;
const MAX_MADE_CHARS: usize = 48;

/// `name`, or `pack/name` for a subscribed lesson. Ids that differ only in case are equal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct LessonId(String);

impl LessonId {
    /// The first words of `title`, as far as they fit. A secret ends them, for an id is forever.
    pub fn from_title(title: &str) -> Self {
        let secret = crate::secrets::find(title).ok().and_then(|found| found.into_iter().next());
        let title = &title[..secret.map_or(title.len(), |secret| secret.range.start)];
        let title_in_lowercase = title.to_lowercase().replace(['\'', '’'], "");
        let mut id = String::new();
        for word in
            title_in_lowercase.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
        {
            if id.is_empty() {
                id.extend(word.chars().take(MAX_MADE_CHARS));
            } else if id.chars().count() + word.chars().count() < MAX_MADE_CHARS {
                id = format!("{id}-{word}");
            } else {
                break;
            }
        }
        id.parse().unwrap_or_else(|_| {
            Self(format!("lesson-{}", &hex::encode(Sha256::digest(title))[..8]))
        })
    }

    /// The first of `id-2`, `id-3` and so on that is free.
    pub fn numbered(&self, mut is_free: impl FnMut(&Self) -> bool) -> Self {
        let stem = &self.0[..self.0.floor_char_boundary(MAX_BYTES - 8)];
        let mut number = 2;
        loop {
            let candidate = Self(format!("{stem}-{number}"));
            if is_free(&candidate) {
                return candidate;
            }
            number += 1;
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The form by which ids are compared.
    pub fn key(&self) -> String {
        if self.0.is_ascii() { self.0.to_ascii_lowercase() } else { self.folded().collect() }
    }

    /// The pack that the lesson was copied from.
    pub fn pack(&self) -> Option<&str> {
        self.0.split_once('/').map(|(pack, _)| pack)
    }

    fn folded(&self) -> impl Iterator<Item = char> {
        self.0.chars().flat_map(char::to_lowercase)
    }
}

/// Whether git can store `name` as one part of a path, and every system can check it out.
fn is_valid_part(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let numbered =
        |device| stem.strip_prefix(device).is_some_and(|n| matches!(n.as_bytes(), [b'0'..=b'9']));
    let is_windows_device = matches!(stem.as_str(), "con" | "prn" | "aux" | "nul")
        || numbered("com")
        || numbered("lpt");
    (1..=MAX_BYTES).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        && !is_windows_device
}

impl FromStr for LessonId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.splitn(2, '/').all(is_valid_part) {
            return Ok(Self(text.to_owned()));
        }
        let rule = "letters, digits and `._-`, not starting with `.` or `-`, \
         and not a device name such as `con`";
        Err(Error::new(
            Code::InvalidLesson,
            format!("{text:?} is not a valid id: use up to {MAX_BYTES} {rule}"),
        ))
    }
}

impl TryFrom<String> for LessonId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

/// Stands in while front matter is read: a lesson's id is its file's name.
impl Default for LessonId {
    fn default() -> Self {
        Self("unnamed".to_owned())
    }
}

impl fmt::Display for LessonId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl PartialEq for LessonId {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for LessonId {}

impl Ord for LessonId {
    fn cmp(&self, other: &Self) -> Ordering {
        // Every id of a ledger is compared many times, and Unicode's folding is slow.
        if self.0.is_ascii() && other.0.is_ascii() {
            let lower = |byte: u8| byte.to_ascii_lowercase();
            return self.0.bytes().map(lower).cmp(other.0.bytes().map(lower));
        }
        self.folded().cmp(other.folded())
    }
}

impl PartialOrd for LessonId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for LessonId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_becomes_its_first_words() {
        let id = |title| LessonId::from_title(title).to_string();
        assert_eq!(id("Don't retry a POST!"), "dont-retry-a-post");
        assert_eq!(
            id("Order lookups are scoped to the signed-in customer"),
            "order-lookups-are-scoped-to-the-signed-in"
        );
        assert_eq!(id("订单查询要限定客户"), "订单查询要限定客户");
        let leak = ["Rotate ghp", "_", &"a1B2c3D4e5F6".repeat(3)].concat();
        assert_eq!(LessonId::from_title(&leak).as_str(), "rotate");
        assert!(id("???").starts_with("lesson-"));
    }

    #[test]
    fn names_that_could_leave_the_folder_or_pass_for_a_flag_are_refused() {
        for bad in ["", "..", "../x", "a/b/c", "-rf", ".git", "a b", "a\\b", "a/", "NUL", "com1.x"]
        {
            assert!(bad.parse::<LessonId>().is_err(), "{bad}");
        }
    }

    #[test]
    fn case_does_not_tell_ids_apart() {
        assert_eq!("Owner-Scope".parse::<LessonId>().unwrap(), "owner-scope".parse().unwrap());
    }
}
