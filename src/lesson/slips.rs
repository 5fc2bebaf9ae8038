//! Keys that are nearly ours. A lesson may have any key, but one that is a slip for ours would
//! quietly switch something off.

use serde_json::{Map, Value};

use super::{Document, KEYS, Kind, ParseError, UnreadGuard};

/// Words that happen to be one letter from a key, and that people use for what they say.
const OTHER_WORDS: [&str; 14] = [
    "acknowledged",
    "batches",
    "caches",
    "filed",
    "fixes",
    "matches",
    "patches",
    "proposer",
    "quota",
    "quotas",
    "quoted",
    "score",
    "superseded",
    "watches",
];
/// The keys without which a gate lets through what the lesson was written to stop.
const ENFORCING: [&str; 10] = [
    "files",
    "check",
    "expect",
    "ttl_days",
    "names",
    "quotes",
    "bug",
    "forbid",
    "together",
    "acknowledge",
];
const NESTED: [(&str, &[&str]); 2] =
    [("check", &["run", "expect"]), ("retired", &["reason", "by", "obsolete"])];

/// An unknown key that is one letter, or one swap of two, from the known key `meant`.
pub struct NearKey {
    pub key: String,
    pub meant: &'static str,
    /// Whether it stands in the place of `meant`, and is not simply another key.
    pub is_slip: bool,
}

impl NearKey {
    /// Whether a gate would hold code to less than the lesson seems to say.
    pub fn disarms(&self) -> bool {
        self.is_slip && ENFORCING.contains(&self.meant)
    }

    pub fn fault_in(&self, document: &Document) -> ParseError {
        let line = document.line_of(&self.key).unwrap_or(1);
        let hint = Some(format!("did you mean `{}`?", self.meant));
        ParseError {
            hint,
            ..ParseError::new(line, format!("the key `{}` has no effect", self.key))
        }
    }
}

impl Document {
    /// The gravest misspelt key, if there is one. That is a fault of the file.
    pub fn slip(&self) -> Option<NearKey> {
        self.near_keys().into_iter().filter(|near| near.is_slip).min_by_key(|near| !near.disarms())
    }

    pub fn near_keys(&self) -> Vec<NearKey> {
        if !self.may_have_near_key() {
            return Vec::new();
        }
        let written = self.written_keys();
        let mut found = near_keys_among(&written, &KEYS);
        for near in &mut found {
            near.is_slip &= self.would_mean_something(near, &written[&near.key]);
        }
        for (parent, known) in NESTED {
            let nested = written.get(parent).and_then(Value::as_object);
            found.extend(nested.into_iter().flat_map(|keys| near_keys_among(keys, known)));
        }
        found
    }

    /// Spares nearly every lesson a second parse.
    fn may_have_near_key(&self) -> bool {
        let known = || KEYS.iter().chain(NESTED.iter().flat_map(|(_, keys)| *keys)).copied();
        self.front_text().split(':').any(|before| {
            let before = before.trim_end_matches([' ', '\t', '"', '\'']);
            let word = before.rsplit(['\n', '{', ',', '"', '\'']).next().unwrap_or_default().trim();
            !known().any(|key| key == word) && known().any(|key| is_near(word, key))
        })
    }

    /// Whether `value` is what the key that it is near takes, in a lesson of this type.
    fn would_mean_something(&self, near: &NearKey, value: &Value) -> bool {
        let lesson = self.lesson();
        let fits = match near.meant {
            "names" => lesson.kind == Kind::Tombstone,
            "quotes" => lesson.kind == Kind::Retraction,
            // One command is as likely to be the one that showed the problem.
            "commands" => value.is_array() || !near.key.eq_ignore_ascii_case("command"),
            _ => true,
        };
        let mut keys = self.keys();
        keys.insert(near.meant.to_owned(), value.clone());
        let is_foreign = |(key, why): (&str, &UnreadGuard)| {
            key == near.meant && matches!(why, UnreadGuard::Foreign { .. })
        };
        fits && Self::from_keys(lesson.id.clone(), &keys, "").is_ok_and(|mended| {
            mended.keys().contains_key(near.meant)
                && !mended.lesson().unread_guards().any(is_foreign)
        })
    }
}

fn near_keys_among(written: &Map<String, Value>, known: &[&'static str]) -> Vec<NearKey> {
    let near = |key: &String| {
        let meant = *known.iter().find(|known| is_near(key, known))?;
        let is_word = OTHER_WORDS.contains(&key.to_lowercase().as_str());
        Some(NearKey { key: key.clone(), meant, is_slip: !is_word && !written.contains_key(meant) })
    };
    written.keys().filter(|key| !known.contains(&key.as_str())).filter_map(near).collect()
}

/// Letter case alone counts too: it is forgiven only in keys that start their line.
fn is_near(key: &str, known: &str) -> bool {
    key.len().abs_diff(known.len()) <= 2
        && strsim::damerau_levenshtein(&key.to_lowercase(), known) <= 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lesson::LessonId;

    fn slip_in(kind: &str, keys: &str) -> Option<(&'static str, bool)> {
        let text = format!("---\ntype: {kind}\ntitle: T\n{keys}\n---\n");
        let slip = Document::parse(LessonId::default(), text.as_bytes()).unwrap().slip()?;
        Some((slip.meant, slip.disarms()))
    }

    #[test]
    fn a_key_in_the_place_of_ours_is_a_slip() {
        for (kind, keys, meant, disarms) in [
            ("rule", "file: a.py", "files", true),
            ("rule", "\"Flies\" : [a.py]\r", "files", true),
            ("rule", "tag: x\nchek: make", "check", true),
            ("rule", "check:\n  run: make\n  expct: ok", "expect", true),
            ("rule", "check: {run: make, expects: ok}", "expect", true),
            ("rule", "ttl-days: 3", "ttl_days", true),
            ("rule", "forbids: [{regex: x}]", "forbid", true),
            ("tombstone", "name: old_api", "names", true),
            ("rule", "command: [npm install]", "commands", false),
            ("rule", "retierd: {obsolete: true}", "retired", false),
            ("rule", "retired: {by: x, reasn: y}", "reason", false),
            ("rule", "severty: warn", "severity", false),
        ] {
            assert_eq!(slip_in(kind, keys), Some((meant, disarms)), "{keys}");
        }
    }

    #[test]
    fn a_key_that_means_something_else_is_not() {
        for keys in [
            "owner: ann\ndate: 2024-01-01\nlink: x\ntime: noon",
            "name: ann\nquote: to err is human",
            "fixes: '#12'\nfiled: 2024-01-01\nscore: 3\nacknowledged: true",
            "bugs: [JIRA-1]\ncommand: npm test\nretried: 3\nchecks: [a, b]",
            "files: a.py\nfile: the main one",
            "symptom: 'the log says, file: missing'\nmeta: {file: x}",
        ] {
            assert_eq!(slip_in("rule", keys), None, "{keys}");
        }
    }
}
