//! Changing values in front matter while leaving every other line, and every comment, alone.
//!
//! This finds entries by their indentation; what they mean is always the YAML parser's word.
//! The caller parses the result again before it is stored.

use serde_json::{Map, Value};

use super::{KEYS, yaml};

const MAX_COMMENT_MARKS: usize = 200;

/// A key or list item with all its lines, and the comments and blank lines above it.
#[derive(Default)]
struct YamlEntry {
    above: String,
    text: String,
}

/// Rewrites `text`, which means `old`, to mean `new`. Keys that are in neither stay as they are.
pub fn patch(text: &str, old: &Map<String, Value>, new: &Map<String, Value>) -> String {
    let (mut entries, below) = split(text, false);
    let position = |entries: &[YamlEntry], key: &str| {
        let find =
            |is_it: &dyn Fn(&str) -> bool| entries.iter().position(|entry| is_it(entry.key()));
        find(&|found| found == key).or_else(|| find(&|found| found.eq_ignore_ascii_case(key)))
    };
    for key in old.keys().filter(|key| !new.contains_key(*key)) {
        if let Some(at) = position(&entries, key) {
            entries[at].clear();
        }
    }
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        match position(&entries, key) {
            Some(at) => entries[at].set(key, old.get(key), value),
            None => entries.insert(
                place_for(key, &entries),
                YamlEntry { text: yaml::entry(key, value), ..YamlEntry::default() },
            ),
        }
    }
    join(&entries) + &below
}

/// After the last key that the format lists before `key`, or else at the end.
fn place_for(key: &str, entries: &[YamlEntry]) -> usize {
    let earlier = KEYS.iter().position(|known| *known == key).map_or(&[][..], |rank| &KEYS[..rank]);
    let last_earlier = entries
        .iter()
        .rposition(|entry| earlier.contains(&entry.key().to_ascii_lowercase().as_str()));
    last_earlier.map_or(entries.len(), |at| at + 1)
}

impl YamlEntry {
    fn key(&self) -> &str {
        let end = self
            .text
            .find(": ")
            .into_iter()
            .chain(self.text.find(":\n"))
            .chain(self.text.find(":\t"))
            .min();
        let key = self.text[..end.unwrap_or(0)].trim_ascii();
        let unquoted = |quote| key.strip_prefix(quote)?.strip_suffix(quote);
        unquoted('"').or_else(|| unquoted('\'')).unwrap_or(key)
    }

    /// Removes the entry, but not its comments.
    fn clear(&mut self) {
        self.above.extend(
            comments(&self.text).iter().map(|comment| format!("{}\n", comment.trim_ascii_start())),
        );
        self.text.clear();
    }

    fn set(&mut self, key: &str, old: Option<&Value>, new: &Value) {
        let text = match (self.nested(), old, new) {
            (Some((head, indent, nested)), Some(Value::Object(old)), Value::Object(new)) => {
                format!("{head}{}", yaml::indented(&patch(&nested, old, new), indent))
            }
            (Some((head, indent, nested)), Some(Value::Array(_)), Value::Array(new))
                if nested.lines().any(is_item) =>
            {
                format!("{head}{}", yaml::indented(&patch_list(&nested, new), indent))
            }
            _ => {
                let mut comments = comments(&self.text).into_iter();
                let beside = comments
                    .next()
                    .map(|comment| format!(" {}", comment.trim_ascii_start()))
                    .unwrap_or_default();
                self.above
                    .extend(comments.map(|comment| format!("{}\n", comment.trim_ascii_start())));
                yaml::entry(key, new).replacen('\n', &format!("{beside}\n"), 1)
            }
        };
        self.text = text;
    }

    /// For a value in block style: the key's line, the block's indent, and the block without it.
    fn nested(&self) -> Option<(&str, &str, String)> {
        let (head, rest) = self.text.split_at(self.text.find('\n')? + 1);
        let beside_key = head.split_once(':')?.1.trim_ascii();
        let first = rest.lines().find(|line| !is_blank_or_comment(line))?;
        if !is_blank_or_comment(beside_key) || first.trim_ascii_start().starts_with(['[', '{']) {
            return None;
        }
        let indent = &first[..first.len() - first.trim_ascii_start().len()];
        let block = rest
            .split_inclusive('\n')
            .map(|line| line.strip_prefix(indent).unwrap_or(line))
            .collect();
        Some((head, indent, block))
    }
}

/// Rewrites a block list, keeping the lines of the items that stay.
fn patch_list(text: &str, new: &[Value]) -> String {
    let (old, below) = split(text, true);
    // As text if it can be, so that `- 1.10` stays what it says.
    let meaning = |entry: &YamlEntry| match yaml::parse::<Vec<String>>(&entry.text) {
        Ok(mut texts) => texts.pop().map(Value::from),
        Err(_) => yaml::parse::<Vec<Value>>(&entry.text).ok()?.pop(),
    };
    let mut old: Vec<(Option<Value>, YamlEntry)> =
        old.into_iter().map(|entry| (meaning(&entry), entry)).collect();
    let mut entries = Vec::new();
    for value in new {
        entries.push(match old.iter().position(|(meaning, _)| meaning.as_ref() == Some(value)) {
            Some(at) => old.remove(at).1,
            None => YamlEntry { text: yaml::item(value), ..YamlEntry::default() },
        });
    }
    for (_, mut gone) in old {
        gone.clear();
        entries.push(gone);
    }
    join(&entries) + &below
}

/// The entries of a mapping or a list, and the comments below the last.
fn split(text: &str, is_list: bool) -> (Vec<YamlEntry>, String) {
    let mut entries: Vec<YamlEntry> = Vec::new();
    let mut loose = String::new();
    for line in text.split_inclusive('\n') {
        if line.trim_ascii().is_empty() || line.starts_with('#') {
            loose.push_str(line);
            continue;
        }
        let continues = line.starts_with([' ', '\t', ']', '}']) || (!is_list && is_item(line));
        let above = std::mem::take(&mut loose);
        match entries.last_mut() {
            Some(entry) if continues => entry.text.extend([above.as_str(), line]),
            _ => entries.push(YamlEntry { above, text: line.to_owned() }),
        }
    }
    (entries, loose)
}

fn join(entries: &[YamlEntry]) -> String {
    entries.iter().flat_map(|entry| [entry.above.as_str(), entry.text.as_str()]).collect()
}

/// The comments in an entry: each `#…` that can be cut off without changing what it means.
fn comments(text: &str) -> Vec<String> {
    let meaning = |text: &str| yaml::parse::<Value>(text).ok();
    // Each candidate costs a parse. No person writes so many in one value.
    if text.matches('#').count() > MAX_COMMENT_MARKS {
        return Vec::new();
    }
    let whole = meaning(text);
    let mut found = Vec::new();
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let line_end = line_start + line.trim_end_matches('\n').len();
        let marks = line
            .match_indices('#')
            .map(|(at, _)| at)
            .filter(|at| *at == 0 || line[..*at].ends_with([' ', '\t']));
        let is_comment = |at: &usize| meaning(&[&text[..*at], &text[line_end..]].concat()) == whole;
        found.extend(
            marks
                .map(|at| line_start + at)
                .find(is_comment)
                .map(|at| text[at..line_end].to_owned()),
        );
        line_start += line.len();
    }
    found
}

fn is_item(line: &str) -> bool {
    line.starts_with("- ") || line.trim_ascii_end() == "-"
}

fn is_blank_or_comment(line: &str) -> bool {
    line.trim_ascii().is_empty() || line.trim_ascii_start().starts_with('#')
}
