//! A lesson file: front matter between `---` lines, then Markdown.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::MessageFormatter;

use super::{KEYS, Lesson, LessonId, front_matter, yaml};
use crate::error::{Code, Error};

pub const MAX_LESSON_BYTES: usize = 256 * 1024;

const NESTED_KEYS: [&str; 5] = ["run", "expect", "reason", "by", "obsolete"];

/// A lesson together with the exact text that it was read from.
#[derive(Clone, Debug)]
pub struct Document {
    lesson: Lesson,
    text: String,
    /// Where in `text` the front matter is, without its `---` lines.
    front: Range<usize>,
    body_start: usize,
}

/// Why a file is not a lesson.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParseError {
    pub line: usize,
    pub message: String,
    pub hint: Option<String>,
}

impl Document {
    pub fn parse(id: LessonId, bytes: &[u8]) -> Result<Self, ParseError> {
        if bytes.len() > MAX_LESSON_BYTES {
            return Err(ParseError::too_large());
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            ParseError::new(line, "this is not UTF-8 text").hint("save the file as UTF-8.")
        })?;
        let (front, body_start) = find_front_matter(text)?;
        let first_line = 1 + text[..front.start].matches('\n').count();
        let keys = normalized(&text[front.clone()]);
        let mut lesson: Lesson =
            yaml::parse(&keys).map_err(|error| explain(&error, &keys, first_line))?;
        if lesson.title.trim().is_empty() {
            return Err(ParseError::new(first_line, "`title` is empty"));
        }
        lesson.id = id;
        lesson.body = tidy_body(&text[body_start..]);
        Ok(Self { lesson, text: text.to_owned(), front, body_start })
    }

    /// The file for a new lesson.
    pub fn new(lesson: &Lesson) -> Result<Self, ParseError> {
        Self::from_keys(lesson.id.clone(), &keys_of(lesson), &lesson.body)
    }

    /// The file with this front matter, which may have keys that we do not know.
    pub fn from_keys(
        id: LessonId,
        keys: &Map<String, Value>,
        body: &str,
    ) -> Result<Self, ParseError> {
        let front = front_matter::patch("", &Map::new(), keys);
        Self::parse(id, format!("---\n{front}---\n{}", body_lines(body)).as_bytes())
    }

    pub fn lesson(&self) -> &Lesson {
        &self.lesson
    }

    pub fn into_lesson(self) -> Lesson {
        self.lesson
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The front matter: the known keys in their plain form, then the others as YAML reads them.
    pub fn keys(&self) -> Map<String, Value> {
        let mut keys = keys_of(&self.lesson);
        keys.extend(
            self.written_keys().into_iter().filter(|(key, _)| !KEYS.contains(&key.as_str())),
        );
        keys
    }

    /// The front matter as YAML reads it.
    pub(super) fn written_keys(&self) -> Map<String, Value> {
        yaml::parse(&normalized(self.front_text())).unwrap_or_default()
    }

    pub(super) fn front_text(&self) -> &str {
        &self.text[self.front.clone()]
    }

    /// The line of the file on which `key` stands: at the top level, or else below another.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        let find = |indent: &[char]| {
            self.text[..self.front.end].lines().position(|line| {
                let found = line.trim_start_matches(indent).split_once(':');
                found.is_some_and(|(found, _)| found.trim_end().eq_ignore_ascii_case(key))
            })
        };
        find(&[]).or_else(|| find(&[' '])).map(|at| at + 1)
    }

    /// This file, changed only in the lines that it takes to say `lesson`.
    pub fn with(&self, lesson: &Lesson) -> Result<Self, ParseError> {
        let mut changed = self.patched(&keys_of(&self.lesson), &keys_of(lesson), &lesson.body)?;
        changed.lesson.id = lesson.id.clone();
        Ok(changed)
    }

    /// As [`Self::with`], for front matter in the form that [`Self::keys`] gives.
    pub fn with_keys(&self, keys: &Map<String, Value>, body: &str) -> Result<Self, ParseError> {
        self.patched(&self.keys(), keys, body)
    }

    fn patched(
        &self,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
        body: &str,
    ) -> Result<Self, ParseError> {
        let wanted = Self::from_keys(self.lesson.id.clone(), new, body)?;
        let (opening, closing) =
            (&self.text[..self.front.start], &self.text[self.front.end..self.body_start]);
        let newline = if opening.ends_with("\r\n") { "\r\n" } else { "\n" };

        let before = self.front_text();
        let front = front_matter::patch(&before.replace("\r\n", "\n"), old, new);
        let front = with_line_ends_of(before, &front, newline);
        let rest = if wanted.lesson.body == self.lesson.body {
            self.text[self.front.end..].to_owned()
        } else {
            format!("{}\n{}", closing.trim_end(), body_lines(body)).replace('\n', newline)
        };
        let keeps_the_rest = |patched: &Self| {
            let after = patched.keys();
            self.keys().keys().all(|key| old.contains_key(key) || after.contains_key(key))
        };
        match Self::parse(self.lesson.id.clone(), format!("{opening}{front}{rest}").as_bytes()) {
            Ok(patched) if patched.lesson == wanted.lesson && keeps_the_rest(&patched) => {
                Ok(patched)
            }
            _ => Err(ParseError::new(
                1,
                "the front matter is written in a form that cannot be changed safely",
            )
            .hint(format!("change it by hand: `git lessons edit {}`.", self.lesson.id))),
        }
    }
}

/// `text` with each line that `before` has ended as it was there, and the others by `newline`.
fn with_line_ends_of(before: &str, text: &str, newline: &str) -> String {
    let mut ended: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for (line, with_end) in before.lines().zip(before.split_inclusive('\n')) {
        ended.entry(line).or_default().push_back(with_end);
    }
    let end = |line: &str| match ended.get_mut(line).and_then(VecDeque::pop_front) {
        Some(as_before) => as_before.to_owned(),
        None => format!("{line}{newline}"),
    };
    text.split_terminator('\n').map(end).collect()
}

fn keys_of(lesson: &Lesson) -> Map<String, Value> {
    match serde_json::to_value(lesson) {
        Ok(Value::Object(keys)) => keys,
        _ => unreachable!("a lesson is a struct of strings, numbers and lists"),
    }
}

fn tidy_body(body: &str) -> String {
    body.replace("\r\n", "\n").trim_start_matches('\n').trim_end().to_owned()
}

fn body_lines(body: &str) -> String {
    let body = tidy_body(body);
    if body.is_empty() { body } else { body + "\n" }
}

/// The front matter's range, and where the body starts.
fn find_front_matter(text: &str) -> Result<(Range<usize>, usize), ParseError> {
    let mut end = crate::text::bom_length(text);
    let mut lines = text[end..].split_inclusive('\n').map(|line| {
        end += line.len();
        (line.trim_end(), end - line.len()..end)
    });
    let Some(("---", opening)) = lines.find(|(line, _)| !line.is_empty()) else {
        return Err(ParseError::new(1, "there is no front matter")
            .hint("start with `---`, then `type:` and `title:` lines, then `---`."));
    };
    let Some((_, closing)) = lines.find(|(line, _)| *line == "---") else {
        return Err(ParseError::new(1, "the front matter never ends")
            .hint("put a line of `---` after its last key."));
    };
    Ok((opening.end..closing.start, closing.end))
}

/// The front matter with LF line ends, and with our own keys in lower case, so that `Files:`
/// does not quietly govern nothing.
fn normalized(front: &str) -> String {
    let mut out = String::with_capacity(front.len());
    let (mut parent, mut child_indent) = (String::new(), None);
    for line in front.lines() {
        let key = line.split_once(':').map_or("", |(key, _)| key);
        let name = key.trim().to_ascii_lowercase();
        let indent = key.len() - key.trim_start().len();
        let is_ours = if key.is_empty() || name.starts_with('#') {
            false
        } else if indent == 0 {
            let has_block = line[key.len() + 1..].trim().chars().next().is_none_or(|c| c == '#');
            (parent, child_indent) = (if has_block { name.clone() } else { String::new() }, None);
            KEYS.contains(&name.as_str())
        } else {
            matches!(parent.as_str(), "check" | "retired")
                && *child_indent.get_or_insert(indent) == indent
                && NESTED_KEYS.contains(&name.as_str())
        };
        if is_ours {
            out.extend([&key.to_ascii_lowercase(), &line[key.len()..], "\n"]);
        } else {
            out.extend([line, "\n"]);
        }
    }
    out
}

fn explain(error: &serde_saphyr::Error, front: &str, first_line: usize) -> ParseError {
    let offset =
        error.location().map_or(0, |at| usize::try_from(at.line()).unwrap_or(1).saturating_sub(1));
    let message = serde_saphyr::UserMessageFormatter.format_message(error.without_snippet());
    if error.budget_breach().is_some() || message.ends_with("limit exceeded") {
        let message =
            "the front matter is too large, or nested too deep, once aliases are expanded";
        let limits = "it may have 20,000 values, 32 levels and 100 aliases.";
        return ParseError::new(first_line + offset, message).hint(limits);
    }
    ParseError {
        line: first_line + offset,
        message: message.into_owned(),
        hint: front.lines().nth(offset).and_then(mending_hint),
    }
}

/// How to mend the line, for the slips that hand-written YAML is prone to.
fn mending_hint(line: &str) -> Option<String> {
    if line.contains('\u{a0}') {
        return Some(
            "this line has a no-break space, \
             as text copied from a web page does; type a plain one."
                .into(),
        );
    }
    let (lead, value) = match line.trim().strip_prefix("- ") {
        Some(item) => ("-".to_owned(), item.trim()),
        None => {
            line.trim().split_once(": ").map(|(key, value)| (format!("{key}:"), value.trim()))?
        }
    };
    let is_special = |value: &str| {
        !value.starts_with(['"', '\''])
            && (value.starts_with(['*', '!', '&', '`', '@', '%', '{']) || value.contains(": "))
    };
    let quoted = |value: &str| {
        if is_special(value) { Value::from(value).to_string() } else { value.to_owned() }
    };
    let mended = match value.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
        Some(list) => format!(
            "[{}]",
            super::split_list(list).into_iter().map(quoted).collect::<Vec<_>>().join(", ")
        ),
        None => quoted(value),
    };
    (mended.contains('"') && mended != value)
        .then(|| format!("YAML needs quotes here; write  {lead} {mended}"))
}

impl ParseError {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), hint: None }
    }

    pub fn too_large() -> Self {
        Self::new(1, format!("a lesson may be at most {} KiB", MAX_LESSON_BYTES / 1024))
            .hint("link to the long material instead.")
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// The error as found in `file`.
    pub fn at(self, file: impl fmt::Display) -> Error {
        let message = format!("{file}:{}: {}", self.line, self.message);
        Self { message, ..self }.into()
    }
}

/// For a lesson that was never a file, and so has no lines to name.
impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        let unhinted = Self::new(Code::InvalidLesson, error.message);
        error.hint.into_iter().fold(unhinted, Self::hint)
    }
}

#[cfg(test)]
mod tests;
