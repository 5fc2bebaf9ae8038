//! The ledger's own lessons, whole, as a folder or as JSON.

use std::path::Path;

use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Exported, require_unused};
use crate::disk::write_file;
use crate::error::{Code, Context, Error, Result};
use crate::ledger::{Ledger, SETTINGS_FILE};
use crate::lesson::{Document, LessonId};
use crate::warning::Warning;

/// The version of the JSON, and of the folder's `ledger.toml`.
const FORMAT: u64 = 1;
/// Keys that the JSON uses for itself. Front matter that has one is carried by `original`.
const RESERVED: [&str; 4] = ["id", "area", "body", "original"];

#[derive(Serialize)]
pub struct Bundle {
    format: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    pub lessons: Vec<BundleEntry>,
}

pub struct BundleEntry {
    pub document: Document,
    pub area: Option<String>,
}

#[derive(Deserialize)]
struct BundleJson {
    tags: Option<Vec<String>>,
    lessons: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
struct EntryJson {
    id: LessonId,
    #[serde(skip_serializing_if = "Option::is_none")]
    area: Option<String>,
    #[serde(flatten)]
    keys: Map<String, Value>,
    #[serde(default)]
    body: String,
    /// The file, if it has comments or a layout that the keys would not bring back.
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<String>,
}

impl Bundle {
    /// Every lesson, retired ones too, and a warning for each thing that is left out.
    pub fn of(ledger: &Ledger) -> Result<(Self, Vec<Warning>)> {
        let (mut lessons, mut warnings, mut subscribed) = (Vec::new(), Vec::new(), 0);
        for file in ledger.files()? {
            let Some(path) = file.path.strip_prefix("lessons/") else {
                subscribed += 1;
                continue;
            };
            let reading = ledger.read(file)?;
            match (reading.document, reading.problem) {
                (None, Some(problem)) => return Err(file.broken(problem)),
                (document, problem) => {
                    let warning = if reading.has_stand_in {
                        Warning::LastGoodExported
                    } else {
                        Warning::Skipped
                    };
                    warnings.extend(problem.map(|it| warning(it.at(&file.path))));
                    let area = path.rsplit_once('/').map(|(area, _)| area.to_owned());
                    lessons.extend(document.map(|document| BundleEntry { document, area }));
                }
            }
        }
        if subscribed > 0 {
            warnings.push(Warning::PacksNotExported(subscribed));
        }
        Ok((Self { format: FORMAT, tags: ledger.settings().tags.clone(), lessons }, warnings))
    }

    pub fn from_json(json: Value) -> Result<Self> {
        if let Some(format) = json["format"].as_u64().filter(|format| *format > FORMAT) {
            let message =
                format!("the export has format {format}, and this git-lessons knows only {FORMAT}");
            return Err(Error::new(Code::NewerFormat, message).hint("install a newer git-lessons."));
        }
        let BundleJson { tags, lessons } =
            serde_json::from_value(json).context(Code::InvalidInput, "not an export")?;
        let entry = |(at, json)| {
            BundleEntry::from_json(json).map_err(|error| error.about(format!("lesson {}", at + 1)))
        };
        Ok(Self {
            format: FORMAT,
            tags,
            lessons: lessons.into_iter().enumerate().map(entry).collect::<Result<_>>()?,
        })
    }

    pub fn write_json(&self, path: &Path) -> Result<Exported> {
        let json = serde_json::to_string_pretty(self).context(Code::Io, "cannot write JSON")?;
        write_file(path, &(json + "\n"))?;
        Ok(self.exported_to(path))
    }

    /// Lays the lessons out as on the ledger's branch, in a folder that is new or empty.
    pub fn write_folder(&self, folder: &Path) -> Result<Exported> {
        require_unused(folder)?;
        let tags = self.tags.clone().map(|tags| format!("tags = {}\n", toml::Value::from(tags)));
        write_file(
            &folder.join(SETTINGS_FILE),
            &format!("format = {FORMAT}\n{}", tags.unwrap_or_default()),
        )?;
        for BundleEntry { document, area } in &self.lessons {
            let mut path = folder.join("lessons");
            // A tree from someone else can have a folder called `..`.
            path.extend(
                area.iter()
                    .flat_map(|area| area.split('/'))
                    .filter(|part| !part.starts_with('.') && !part.contains(['\\', ':'])),
            );
            write_file(&path.join(format!("{}.md", document.lesson().id)), document.text())?;
        }
        Ok(self.exported_to(folder))
    }

    fn exported_to(&self, path: &Path) -> Exported {
        Exported {
            count: self.lessons.len(),
            written: vec![path.display().to_string()],
            removed: Vec::new(),
        }
    }
}

impl BundleEntry {
    /// The keys decide what the lesson says, so that a script can edit an export.
    fn from_json(json: Value) -> Result<Self> {
        let EntryJson { id, area, mut keys, body, original } =
            serde_json::from_value(json).context(Code::InvalidInput, "not a lesson")?;
        let document = match original {
            None => Document::from_keys(id, &keys, &body)?,
            Some(text) => {
                let original = Document::parse(id, text.as_bytes())?;
                keys.extend(
                    original.keys().into_iter().filter(|(key, _)| RESERVED.contains(&key.as_str())),
                );
                original.with_keys(&keys, &body)?
            }
        };
        Ok(Self { document, area })
    }
}

impl Serialize for BundleEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (id, body) = (self.document.lesson().id.clone(), self.document.lesson().body.clone());
        let mut keys = self.document.keys();
        keys.retain(|key, _| !RESERVED.contains(&key.as_str()));
        let rebuilt = Document::from_keys(id.clone(), &keys, &body)
            .map_err(|problem| S::Error::custom(problem.at(&id)))?;
        let original =
            (rebuilt.text() != self.document.text()).then(|| self.document.text().to_owned());
        EntryJson { id, area: self.area.clone(), keys, body, original }.serialize(serializer)
    }
}
