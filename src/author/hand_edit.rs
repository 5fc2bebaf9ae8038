//! Editing a lesson's file in git's editor. An edit that cannot be saved is kept, to be mended.

use std::fs;
use std::path::Path;

use super::{Written, revise};
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::ledger::merge::merge_documents;
use crate::ledger::{File, Ledger, LedgerEdit};
use crate::lesson::{Document, LessonId};

pub fn edit_by_hand(repo: &Repo, id: &LessonId) -> Result<Written> {
    let ledger = Ledger::open(repo)?;
    let file = ledger.require(id)?;
    let id = file.id()?;
    // Named for the version that it started from, so that it never overwrites a later one.
    let folder = repo.state_dir().join("edits").join(file.blob.to_hex_with_len(12).to_string());
    let draft = folder.join(format!("{}.md", id.as_str().replace('/', "-")));
    if !draft.exists() {
        let text = ledger.repo().blob(file.blob)?;
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&draft, text))
            .context(Code::Io, format_args!("cannot write {}", draft.display()))?;
    }

    let written =
        repo.edit_file(&draft).and_then(|()| save(repo, file, &draft)).map_err(|error| {
            let next = if error.code == Code::Conflict {
                "copy it over after"
            } else {
                "it opens again with"
            };
            let kept = format!(
                "your edit is kept in {}; {next} `git lessons edit {id}`.",
                draft.display()
            );
            error.also_hint(kept)
        })?;
    // The lesson is saved; a draft left behind is only clutter.
    let _ = fs::remove_file(&draft).and_then(|()| fs::remove_dir(&folder));
    Ok(written)
}

fn save(repo: &Repo, file: &File, draft: &Path) -> Result<Written> {
    let id = file.id()?;
    let text =
        fs::read(draft).context(Code::Io, format_args!("cannot read {}", draft.display()))?;
    let mut after = Document::parse(id.clone(), &text).map_err(|error| error.at(&file.path))?;
    if let Some(slip) = after.slip() {
        return Err(slip.fault_in(&after).at(&file.path));
    }
    let mut edit = LedgerEdit::begin(repo)?;
    let now = edit.ledger().require(&id)?.clone();
    let before = edit.ledger().read(&now)?.document;
    if now.blob != file.blob {
        let (base, mut clashes) = (edit.ledger().read(file)?.document, Vec::new());
        let merged =
            before.as_ref().map(|it| merge_documents(base.as_ref(), &after, it, &mut clashes));
        after = merged.filter(|_| clashes.is_empty()).ok_or_else(|| {
            Error::new(Code::Conflict, format!("{id} was changed while you were editing it"))
        })?;
    }
    edit.put(&now.path, after.text());
    revise(repo, edit, before.as_ref(), &after)
}
