//! A lesson and its file format. Nothing here does I/O.

mod braces;
mod document;
mod front_matter;
mod guards;
mod hazards;
mod id;
mod lenient;
mod pattern;
mod proposed;
mod slips;
mod yaml;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use braces::split_list;
pub use document::{Document, MAX_LESSON_BYTES, ParseError};
pub use guards::{BugHunk, Forbid, GuardKey, Severity, Together, UnreadGuard};
pub use hazards::hazards;
pub use id::LessonId;
pub use pattern::{Pattern, Patterns, file_of, split_symbol};
pub use proposed::Proposed;
pub use slips::NearKey;
pub use yaml::{item as yaml_item, to_yaml};

/// The front matter's keys, in the order in which they are written.
pub const KEYS: [&str; 29] = [
    "type",
    "title",
    "symptom",
    "fix",
    "files",
    "check",
    "proposed",
    "ttl_days",
    "tags",
    "triggers",
    "paths",
    "errors",
    "applies_to",
    "scope",
    "names",
    "quotes",
    "bug",
    "forbid",
    "together",
    "acknowledge",
    "commands",
    "severity",
    "allow",
    "skip_branches",
    "catches",
    "supersedes",
    "related",
    "source",
    "retired",
];

/// The `source` of a starter lesson.
pub const SEED_SOURCE: &str = "seed";

/// What a lesson file says. It serializes as its front matter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lesson {
    #[serde(skip)]
    pub id: LessonId,
    #[serde(rename = "type", deserialize_with = "lenient::parsed")]
    pub kind: Kind,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symptom: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// What the lesson governs.
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub files: Patterns,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "lenient::check")]
    pub check: Option<Check>,
    /// The `files` and `check` that it would have, if a person promoted it.
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub proposed: GuardKey<Proposed>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "lenient::days")]
    pub ttl_days: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub tags: Vec<String>,
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "lenient::sentences"
    )]
    pub triggers: Vec<String>,
    /// Files for which the lesson is briefed, though it does not govern them.
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub paths: Patterns,
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "lenient::sentences"
    )]
    pub errors: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub applies_to: Vec<String>,
    #[serde(default, skip_serializing_if = "Scope::is_repo", deserialize_with = "lenient::parsed")]
    pub scope: Scope,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub names: Vec<String>,
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        deserialize_with = "lenient::sentences"
    )]
    pub quotes: Vec<String>,
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub bug: GuardKey<Vec<BugHunk>>,
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub forbid: GuardKey<Vec<Forbid>>,
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub together: GuardKey<Vec<Together>>,
    /// Whether a change to `files` must say that it is meant.
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub acknowledge: GuardKey<bool>,
    /// Shell commands that an agent must not run.
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub commands: GuardKey<Vec<String>>,
    #[serde(default, skip_serializing_if = "GuardKey::is_unset")]
    pub severity: GuardKey<Severity>,
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub allow: Patterns,
    #[serde(default, skip_serializing_if = "Patterns::is_empty")]
    pub skip_branches: Patterns,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub catches: Vec<LessonId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub supersedes: Vec<LessonId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::words")]
    pub related: Vec<LessonId>,
    /// Where the lesson came from, if the team did not write it here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retired: Option<Retired>,
    #[serde(skip)]
    pub body: String,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Kind {
    Defect,
    Rule,
    Gate,
    Decision,
    Tombstone,
    Retraction,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Scope {
    #[default]
    Repo,
    Org,
}

/// The command that proves a lesson.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    pub run: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "lenient::RetiredKeys", into = "lenient::RetiredKeys")]
pub enum Retired {
    /// It was wrong, and is briefed as something to avoid.
    Wrong {
        reason: String,
    },
    Replaced {
        by: LessonId,
    },
    Obsolete,
}

impl Lesson {
    pub fn new(id: LessonId, kind: Kind, title: impl Into<String>) -> Self {
        Self {
            id,
            kind,
            title: title.into(),
            symptom: None,
            fix: None,
            files: Patterns::default(),
            check: None,
            proposed: GuardKey::default(),
            ttl_days: None,
            tags: Vec::new(),
            triggers: Vec::new(),
            paths: Patterns::default(),
            errors: Vec::new(),
            applies_to: Vec::new(),
            scope: Scope::Repo,
            names: Vec::new(),
            quotes: Vec::new(),
            bug: GuardKey::default(),
            forbid: GuardKey::default(),
            together: GuardKey::default(),
            acknowledge: GuardKey::default(),
            commands: GuardKey::default(),
            severity: GuardKey::default(),
            allow: Patterns::default(),
            skip_branches: Patterns::default(),
            catches: Vec::new(),
            supersedes: Vec::new(),
            related: Vec::new(),
            source: None,
            retired: None,
            body: String::new(),
        }
    }

    /// Whether it came with the tool, rather than from this team's experience.
    pub fn is_seed(&self) -> bool {
        self.source.as_deref() == Some(SEED_SOURCE)
    }

    /// The lists of paths for which it is briefed.
    pub fn briefed_for(&self) -> impl Iterator<Item = &Patterns> {
        [&self.files, &self.proposed.files, &self.paths].into_iter()
    }

    /// The id of the commit that it was drafted from.
    pub fn source_commit(&self) -> Option<&str> {
        self.source.as_deref()?.strip_prefix("commit ")
    }

    /// Whether there is nothing to prove.
    pub fn is_advice(&self) -> bool {
        self.files.is_empty() && self.check.is_none()
    }

    /// Whether it has a guard that looks at the text of files, or a broken one that may.
    pub fn has_text_guards(&self) -> bool {
        let has_terms = !(self.names.is_empty() && self.quotes.is_empty());
        has_terms
            || !(self.bug.is_empty() && self.forbid.is_empty())
            || self.unread_guards().any(|(_, why)| matches!(why, UnreadGuard::Broken(_)))
    }

    /// Whether a change to some files has to change others too, or to say that it is meant.
    pub fn has_obligations(&self) -> bool {
        !self.together.is_empty() || (*self.acknowledge && !self.files.is_empty())
    }

    pub fn has_guards(&self) -> bool {
        self.has_text_guards() || self.has_obligations() || !self.commands.is_empty()
    }

    /// Whether a gate looks at it.
    pub fn is_enforced(&self) -> bool {
        self.retired.is_none()
            && (!self.is_advice() || self.has_text_guards() || self.has_obligations())
    }

    /// The guards' keys, and `proposed`, whose values could not be read.
    pub fn unread_guards(&self) -> impl Iterator<Item = (&'static str, &UnreadGuard)> {
        let keys = [
            ("bug", self.bug.unread()),
            ("forbid", self.forbid.unread()),
            ("together", self.together.unread()),
            ("acknowledge", self.acknowledge.unread()),
            ("commands", self.commands.unread()),
            ("severity", self.severity.unread()),
            ("proposed", self.proposed.unread()),
        ];
        keys.into_iter().filter_map(|(key, why)| Some((key, why?)))
    }

    /// Whether gates leave the lesson out on `branch`.
    pub fn skips(&self, branch: &str) -> bool {
        self.skip_branches.matches(branch.as_bytes())
    }

    /// Every lesson that this one names, with the key that names it.
    pub fn links(&self) -> impl Iterator<Item = (&'static str, &LessonId)> {
        let lists = [
            ("catches", &self.catches),
            ("supersedes", &self.supersedes),
            ("related", &self.related),
        ];
        let successor = match &self.retired {
            Some(Retired::Replaced { by }) => Some(("retired.by", by)),
            Some(Retired::Wrong { .. } | Retired::Obsolete) | None => None,
        };
        lists
            .into_iter()
            .flat_map(|(key, ids)| ids.iter().map(move |id| (key, id)))
            .chain(successor)
    }

    /// Points every link at `target(link)`, or drops it. Without its successor, a lesson that was
    /// replaced is obsolete.
    pub fn relink(&mut self, target: impl Fn(&LessonId) -> Option<LessonId>) {
        for ids in [&mut self.catches, &mut self.supersedes, &mut self.related] {
            *ids = ids.iter().filter_map(&target).collect();
        }
        if let Some(Retired::Replaced { by }) = &self.retired {
            self.retired =
                Some(target(by).map_or(Retired::Obsolete, |by| Retired::Replaced { by }));
        }
    }
}

impl Scope {
    fn is_repo(&self) -> bool {
        *self == Self::Repo
    }
}

impl Check {
    /// SHA-256 over `run`, a NUL byte and `expect`, in hex.
    pub fn digest(&self) -> String {
        let expect = self.expect.as_deref().unwrap_or_default();
        hex::encode(
            Sha256::new().chain_update(&self.run).chain_update([0]).chain_update(expect).finalize(),
        )
    }

    /// What a run vouches for: editing the check changes it, editing prose does not.
    pub fn claim(&self) -> String {
        self.digest()[..16].to_owned()
    }
}
