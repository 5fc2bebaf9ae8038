//! A whole lesson given as Markdown or JSON.

use serde_json::{Map, Value};

use crate::error::{Code, Context, Error, Result};
use crate::lesson::{Document, LessonId, NearKey};

/// What `show --json` and `list --json` add to a file's keys.
const DERIVED_KEYS: [&str; 4] = ["state", "changed", "path", "runs"];

/// Reads a lesson. Its id is `id`, or else its own `id` key, or else made from its title.
pub fn from_input(text: &str, id: Option<LessonId>) -> Result<Document> {
    let document = if text.trim_start().starts_with('{') {
        let mut keys: Map<String, Value> = serde_json::from_str(text)
            .context(Code::InvalidInput, "the lesson is not valid JSON")?;
        keys.retain(|key, value| !value.is_null() && !DERIVED_KEYS.contains(&key.as_str()));
        let body = match keys.shift_remove("body") {
            None => String::new(),
            Some(Value::String(body)) => body,
            Some(_) => {
                return Err(Error::new(
                    Code::InvalidLesson,
                    "the lesson's `body` must be a string",
                ));
            }
        };
        // Twice, so that the file gets the keys' usual order and form, whatever they came in.
        let as_given = Document::from_keys(LessonId::default(), &keys, &body)?;
        Document::from_keys(LessonId::default(), &as_given.keys(), &body)?
    } else {
        Document::parse(LessonId::default(), text.as_bytes())
            .map_err(|error| error.at("<stdin>"))?
    };

    if let Some(slip) = document.slip().filter(NearKey::disarms) {
        return Err(slip.fault_in(&document).into());
    }

    let mut keys = document.keys();
    let own =
        keys.shift_remove("id").map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
    let mut lesson = document.lesson().clone();
    lesson.id = match (id, own) {
        (Some(id), _) => id,
        (None, Some(own)) => own.parse()?,
        (None, None) => LessonId::from_title(&lesson.title),
    };
    Ok(document.with_keys(&keys, &lesson.body)?.with(&lesson)?)
}
