//! Brings a model into the user's cache, from the Hugging Face hub or from a folder.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::{Progress, SemanticStage};
use crate::error::{Code, Context, Error, Result};
use crate::http::Download;
use crate::search::model::{CONFIG, Model, TOKENIZER, WEIGHTS};
use crate::setup::Steps;

const HUB: &str = "https://huggingface.co";

/// Far larger than any model that could answer within a hook's time.
const LARGEST_FILE: u64 = 4 << 30;
/// How long the hub may be silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says.
const PATIENCE_SECONDS: u64 = 60;

/// The model, unless this is a dry run. One from the hub is downloaded once; a folder is read
/// again each time, in case it has changed.
pub fn install(source: &str, steps: &mut Steps, progress: Progress<'_>) -> Result<Option<Model>> {
    let folder = Model::folder(source)?;
    let is_local = Path::new(source).is_dir();
    if is_local || Model::open(&folder).and_then(|model| model.embed("", 1)).is_err() {
        let action = format!("{} the model {source}", if is_local { "copy" } else { "download" });
        steps.take(action, Some(&folder), || bring(source, is_local, &folder, progress))?;
    }
    (!steps.dry_run).then(|| Model::open(&folder)).transpose()
}

fn bring(source: &str, is_local: bool, folder: &Path, progress: Progress<'_>) -> Result<()> {
    // Made beside its place and moved there whole, so that a hook never maps half a model.
    let parent = folder.parent().unwrap_or(folder);
    let staging = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
    let staging = staging.context(Code::Io, parent.display())?;
    if is_local {
        copy(Path::new(source), staging.path())?;
    } else {
        download(source, staging.path(), progress)?;
    }
    Model::prepare(staging.path()).map_err(|error| {
        error.about(format_args!("cannot use the model {source}")).hint(format!(
            "choose a sentence-transformers model of the BERT kind, such as {}.",
            super::ENGLISH
        ))
    })?;
    if folder.exists() {
        fs::remove_dir_all(folder).context(Code::Io, folder.display())?;
    }
    fs::rename(staging.path(), folder).context(Code::Io, folder.display())
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in [CONFIG, TOKENIZER, WEIGHTS] {
        let copied = fs::copy(from.join(file), to.join(file))
            .context(Code::InvalidInput, from.join(file).display());
        copied.map_err(|error| {
            error.hint(format!("a model's folder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}."))
        })?;
    }
    Ok(())
}

fn download(name: &str, to: &Path, progress: Progress<'_>) -> Result<()> {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if !name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model)) {
        return Err(Error::new(
            Code::Usage,
            format!("{name} is neither a folder nor a model's name"),
        )
        .hint(
            "give --model english, multilingual, a folder, or OWNER/NAME on the Hugging Face hub.",
        ));
    }
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| HUB.to_owned());
    for file in [CONFIG, TOKENIZER, WEIGHTS] {
        let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
        let saved = save(&url, &to.join(file), progress)
            .context(Code::Io, format_args!("cannot download {url}"));
        let hint = "check the name and the network, or give --model a folder that has the model.";
        saved.map_err(|error| error.hint(hint))?;
    }
    Ok(())
}

fn save(url: &str, path: &Path, progress: Progress<'_>) -> io::Result<()> {
    let seconds = env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|it| it.trim().parse().ok());
    let patience = Duration::from_secs(seconds.unwrap_or(PATIENCE_SECONDS));
    let (mut file, mut done) = (File::create(path)?, 0);
    Download::start(url, "*/*", patience)?.read(LARGEST_FILE, |piece, length| {
        done += piece.len() as u64;
        progress(SemanticStage::Download, done, length.unwrap_or_default());
        file.write_all(piece)
    })
}
