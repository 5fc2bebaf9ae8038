//! The keys that a lesson is filed under, and how much each of its fields counts.

use std::collections::HashMap;

use super::Signature;
use super::words::{each_word, term, terms};
use crate::lesson::{Lesson, LessonId, Pattern, Patterns};

/// The count of one word in a lesson's fix or body. Other fields count for more.
pub const PLAIN_COUNT: u16 = 2;
/// Fields that say when the lesson applies.
const OCCASION_COUNT: u16 = 3;
pub const TITLE_COUNT: u16 = 6;

/// Who stands behind a lesson. A later provenance never costs an earlier one a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    /// A person wrote it, or accepted it.
    Team,
    Imported,
    Starter,
}

impl Provenance {
    pub const ALL: [Self; 3] = [Self::Team, Self::Imported, Self::Starter];
}

/// Something to look lessons up by. Terms hold no colon, so no two kinds of key meet.
pub struct IndexKey(String);

impl IndexKey {
    pub fn term(term: &str) -> Self {
        Self(term.to_owned())
    }

    /// Patterns at or below `root`, other than those of [`Self::root_and_extension`].
    pub fn root(root: &str) -> Self {
        Self(format!("root:{}", root.escape_debug()))
    }

    /// Patterns such as `root/**/*.extension`, which most files under `root` need not load.
    pub fn root_and_extension(root: &str, extension: &str) -> Self {
        Self(format!("root:{}/*.{extension}", root.escape_debug()))
    }

    /// Patterns that name one file or folder, by the last part of its path.
    pub fn file_name(path: &str) -> Self {
        Self(format!("name:{}", file_name(path).escape_debug()))
    }

    /// Error signatures, by the word that [`Signature::landmark`] picks.
    pub fn error(landmark: &str) -> Self {
        Self(format!("error:{landmark}"))
    }

    /// Triggers, by their longest term.
    pub fn trigger(term: &str) -> Self {
        Self(format!("trigger:{term}"))
    }

    /// Lessons whose `bug` was fixed in the file.
    pub fn fixed_in(path: &str) -> Self {
        Self(format!("fixed:{}", path.escape_debug()))
    }

    /// The team's own lessons, which are most, are not listed.
    pub fn provenance(provenance: Provenance) -> Self {
        Self(format!("provenance:{provenance:?}"))
    }

    pub fn link_to(id: &LessonId) -> Self {
        Self(format!("link:{}", id.key()))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

/// Numbers the keys of the lessons that it is shown, and stems each distinct word only once.
#[derive(Default)]
pub(super) struct Filing {
    keys: Vec<String>,
    numbers: HashMap<String, usize>,
    words: HashMap<String, Option<usize>>,
}

impl Filing {
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    pub fn number(&mut self, key: &str) -> usize {
        *self.numbers.entry(key.to_owned()).or_insert_with(|| {
            self.keys.push(key.to_owned());
            self.keys.len() - 1
        })
    }

    /// The number of each of the lesson's keys, with its weighted count.
    pub fn count(&mut self, lesson: &Lesson, is_imported: bool) -> Vec<(usize, u16)> {
        let mut counts = Vec::new();
        for (text, count) in fields(lesson) {
            each_word(text, |word| counts.extend(self.word(word).map(|key| (key, count))));
        }
        counts.extend(other_keys(lesson, is_imported).iter().map(|key| (self.number(&key.0), 0)));
        counts.sort_unstable();
        counts.dedup_by(|(key, count), (kept, sum)| {
            if key == kept {
                *sum = sum.saturating_add(*count);
            }
            key == kept
        });
        counts
    }

    fn word(&mut self, word: &str) -> Option<usize> {
        if let Some(&number) = self.words.get(word) {
            return number;
        }
        let number = term(word).map(|term| self.number(&term));
        self.words.insert(word.to_owned(), number);
        number
    }
}

fn fields(lesson: &Lesson) -> impl Iterator<Item = (&str, u16)> {
    let subject = [&lesson.title].into_iter().chain(&lesson.names);
    let occasion =
        lesson.symptom.iter().chain(&lesson.triggers).chain(&lesson.errors).chain(&lesson.quotes);
    let plain =
        lesson.fix.iter().chain([&lesson.body]).chain(&lesson.tags).chain(&lesson.applies_to);
    let names = [&lesson.files, &lesson.proposed.files].into_iter().flat_map(|files| {
        files.roots().map(file_name).chain(files.iter().filter_map(Pattern::symbol))
    });
    let plain = plain.map(String::as_str).chain(names).chain([lesson.id.as_str()]);
    (subject.map(|text| (text.as_str(), TITLE_COUNT)))
        .chain(occasion.map(|text| (text.as_str(), OCCASION_COUNT)))
        .chain(plain.map(|text| (text, PLAIN_COUNT)))
}

fn other_keys(lesson: &Lesson, is_imported: bool) -> Vec<IndexKey> {
    let mut keys = Vec::new();
    for pattern in lesson.briefed_for().flat_map(Patterns::includes) {
        let text = pattern.to_string();
        let extension = text.rsplit_once("*.").map(|(_, end)| end);
        let extension =
            extension.filter(|end| end.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        for root in pattern.roots() {
            match extension.filter(|_| pattern.symbol().is_none()) {
                Some(extension) => keys.push(IndexKey::root_and_extension(root, extension)),
                None => keys.extend([IndexKey::root(root), IndexKey::file_name(root)]),
            }
        }
    }
    let signatures = lesson.errors.iter().map(|text| Signature::new(text));
    keys.extend(signatures.filter_map(|signature| signature.landmark().map(IndexKey::error)));
    let longest = |trigger: &String| terms(trigger).into_iter().max_by_key(String::len);
    keys.extend(lesson.triggers.iter().filter_map(longest).map(|term| IndexKey::trigger(&term)));
    keys.extend(lesson.bug.iter().map(|hunk| IndexKey::fixed_in(&hunk.path)));
    if lesson.is_seed() {
        keys.push(IndexKey::provenance(Provenance::Starter));
    } else if is_imported {
        keys.push(IndexKey::provenance(Provenance::Imported));
    }
    keys.extend(lesson.catches.iter().chain(&lesson.related).map(IndexKey::link_to));
    keys
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
