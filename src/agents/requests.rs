//! Changes that an agent asked for and that could loosen the gate. Each waits in a file of this
//! clone, named by its content, until a person confirms or drops it.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::author::{self, Written};
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::lesson::{Document, Lesson, LessonId, Retired};
use crate::text::unified_diff;
use crate::warning::Warning;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentRequest {
    format: u32,
    pub id: String,
    pub lesson: LessonId,
    pub agent: String,
    pub time: Timestamp,
    #[serde(flatten)]
    pub change: RequestedChange,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestedChange {
    Retire(Retired),
    Update(Keys),
    /// As `update --promote`, with these keys set too.
    Promote(Keys),
}

/// New values for keys of a lesson, `body` among them. A null clears its key.
pub type Keys = Map<String, Value>;

impl AgentRequest {
    /// Checks a change and leaves it waiting. Asking twice makes one request.
    pub fn submit(
        repo: &Repo,
        lesson: &LessonId,
        agent: &str,
        change: RequestedChange,
    ) -> Result<Self> {
        let ledger = Ledger::open(repo)?;
        let before = ledger.document(lesson)?;
        let (lesson, after) = (before.lesson().id.clone(), change.applied_to(&before)?);
        author::require_matches(repo, after.lesson(), &before.lesson().files)?;
        if let RequestedChange::Retire(Retired::Replaced { by }) = &change {
            author::other(&ledger, &lesson, by)?;
        }
        let digest = crate::fingerprint::digest(&[&lesson.key(), &format!("{change:?}")]);
        let id = format!("{:012x}", digest & 0xffff_ffff_ffff);
        let request = Self {
            format: FORMAT,
            id,
            lesson,
            agent: agent.into(),
            time: Timestamp::now(),
            change,
        };
        request.save(repo).context(Code::Io, "cannot keep the request in .git")?;
        Ok(request)
    }

    fn save(&self, repo: &Repo) -> std::io::Result<()> {
        crate::disk::write_private(&self.path(repo), &serde_json::to_vec(self)?)
    }

    /// What the agent is told of it. `what` names the change.
    pub fn notice(&self, what: &str) -> String {
        format!(
            "Not done yet: {what} waits for a person, and the gate stands as it was. Tell the user \
             that `git lessons confirm {}` shows the change; the decision is theirs, not yours.",
            self.id
        )
    }

    /// What confirming it would do to the lesson as it stands now.
    pub fn diff(&self, ledger: &Ledger) -> Result<String> {
        let before = ledger.document(&self.lesson)?;
        let after = self.change.applied_to(&before)?;
        let [before, after] = [&before, &after].map(|side| Some(side.text().as_bytes()));
        Ok(unified_diff(&ledger.require(&self.lesson)?.path, before, after))
    }

    pub fn confirm(&self, repo: &Repo) -> Result<Written> {
        let for_agent = repo.for_agent(&self.agent);
        let written = match &self.change {
            RequestedChange::Retire(why) => author::retire(&for_agent, &self.lesson, why.clone()),
            RequestedChange::Update(keys) => update(&for_agent, &self.lesson, keys),
            RequestedChange::Promote(keys) => {
                author::promote(&for_agent, &self.lesson, |lesson| set_keys(lesson, keys))
            }
        }?;
        self.discard(repo).map(|()| written)
    }

    pub fn discard(&self, repo: &Repo) -> Result<()> {
        fs::remove_file(self.path(repo)).context(Code::Io, "cannot remove the request")
    }

    fn path(&self, repo: &Repo) -> PathBuf {
        folder(repo).join(format!("{}.json", self.id))
    }
}

impl RequestedChange {
    /// The change that makes `before` say what `after` does.
    pub fn between(before: &Document, after: &Lesson) -> Result<Self> {
        if let Some(why) = after.retired.clone().filter(|_| before.lesson().retired.is_none()) {
            return Ok(Self::Retire(why));
        }
        let (old, mut keys) = (before.keys(), before.with(after)?.keys());
        for key in old.keys() {
            keys.entry(key).or_insert(Value::Null);
        }
        keys.retain(|key, value| old.get(key) != Some(value));
        if before.lesson().body != after.body {
            keys.insert("body".into(), after.body.clone().into());
        }
        Ok(Self::Update(keys))
    }

    fn applied_to(&self, document: &Document) -> Result<Document> {
        match self {
            Self::Update(keys) => with_keys(document, keys),
            Self::Promote(keys) => {
                let mut lesson = document.lesson().clone();
                lesson.promote();
                with_keys(&document.with(&lesson)?, keys)
            }
            Self::Retire(why) => {
                let mut lesson = document.lesson().clone();
                lesson.retired = Some(why.clone());
                Ok(document.with(&lesson)?)
            }
        }
    }
}

/// Every waiting request, oldest first, and a warning for each that cannot be read.
pub fn waiting(repo: &Repo) -> (Vec<AgentRequest>, Vec<Warning>) {
    let (mut requests, mut warnings) = (Vec::new(), Vec::new());
    for path in files(repo) {
        let read = fs::read(&path).context(Code::Io, "it cannot be read").and_then(|bytes| {
            match serde_json::from_slice::<AgentRequest>(&bytes)
                .context(Code::Damaged, "it is damaged")?
            {
                request if request.format <= FORMAT => Ok(request),
                _ => Err(Error::new(Code::NewerFormat, "a newer git-lessons wrote it")),
            }
        });
        match read {
            Ok(request) => requests.push(request),
            Err(error) => warnings.push(Warning::Skipped(error.about(path.display()))),
        }
    }
    requests.sort_by_key(|request| request.time);
    (requests, warnings)
}

pub fn count(repo: &Repo) -> usize {
    files(repo).count()
}

/// Sets keys of a lesson, at once.
pub fn update(repo: &Repo, id: &LessonId, keys: &Keys) -> Result<Written> {
    author::update(repo, id, |lesson| set_keys(lesson, keys))
}

fn set_keys(lesson: &mut Lesson, keys: &Keys) -> Result<()> {
    *lesson = with_keys(&Document::new(lesson)?, keys)?.into_lesson();
    Ok(())
}

pub fn with_keys(document: &Document, changes: &Keys) -> Result<Document> {
    let (mut keys, mut body) = (document.keys(), document.lesson().body.as_str());
    for (key, value) in changes {
        match (key.as_str(), value) {
            ("body", text) => body = text.as_str().unwrap_or_default(),
            (_, Value::Null) => drop(keys.shift_remove(key)),
            _ => drop(keys.insert(key.clone(), value.clone())),
        }
    }
    Ok(document.with_keys(&keys, body)?)
}

fn files(repo: &Repo) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder(repo)).into_iter().flatten().flatten().map(|file| file.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("requests")
}
