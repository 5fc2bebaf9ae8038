//! Turns retrieval by meaning on for a clone: brings the model, and embeds the lessons.

#[cfg(feature = "semantic")]
mod model;

use std::path::Path;

use super::Steps;
use crate::brief::MODEL_SETTING;
use crate::error::{Code, Context, Result};
use crate::git::Repo;

const ENGLISH: &str = "sentence-transformers/all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/// Hears what is being done, and how many of how many bytes or lessons that has come to.
pub type Progress<'a> = &'a dyn Fn(SemanticStage, u64, u64);

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "semantic"), expect(dead_code, reason = "this build takes neither"))]
pub enum SemanticStage {
    Download,
    Embed,
}

/// The model that `choice` names; without one, the model that this clone has, or the default.
pub fn source(repo: &Repo, choice: Option<&str>) -> Result<String> {
    Ok(match choice {
        None => repo
            .config(MODEL_SETTING)
            .filter(|source| !source.is_empty())
            .unwrap_or_else(|| ENGLISH.to_owned()),
        Some("english") => ENGLISH.to_owned(),
        Some("multilingual") => MULTILINGUAL.to_owned(),
        Some(folder) if Path::new(folder).is_dir() => {
            std::fs::canonicalize(folder).context(Code::Io, folder)?.to_string_lossy().into_owned()
        }
        Some(name) => name.to_owned(),
    })
}

#[cfg(feature = "semantic")]
pub fn turn_on(repo: &Repo, source: &str, steps: &mut Steps, progress: Progress<'_>) -> Result<()> {
    let model = model::install(source, steps, progress)?;
    if repo.config(MODEL_SETTING).as_deref() != Some(source) {
        steps.take("match lessons by meaning too", None, || {
            repo.unset_config(MODEL_SETTING)?;
            repo.add_config(MODEL_SETTING, source)
        })?;
    }
    let Some(model) = model else { return Ok(()) };
    let ledger = crate::ledger::Ledger::open(repo)?;
    let report = |done, total| progress(SemanticStage::Embed, done as u64, total as u64);
    match crate::brief::embed_all(&ledger, &model, report)? {
        0 => Ok(()),
        lessons => {
            steps.take(format!("embed {}", crate::text::count(lessons, "lesson")), None, || Ok(()))
        }
    }
}

#[cfg(not(feature = "semantic"))]
pub fn turn_on(_: &Repo, _: &str, _: &mut Steps, _: Progress<'_>) -> Result<()> {
    Err(crate::error::Error::new(Code::Unsupported, "this build has no `semantic` feature")
        .hint("install git-lessons with its default features."))
}

/// The model stays in the user's cache, for other clones.
pub fn turn_off(repo: &Repo, steps: &mut Steps) -> Result<()> {
    if repo.config(MODEL_SETTING).is_none() {
        return Ok(());
    }
    steps.take("match lessons by words alone", None, || repo.unset_config(MODEL_SETTING))
}
