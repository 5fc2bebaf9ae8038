//! Writing lessons: what is refused, what is warned of, and the commit that each change makes.

mod advice;
mod changed_symbols;
mod fix_scope;
mod follow;
pub mod from_commit;
mod hand_edit;
mod input;
mod likeness;
pub mod lint;
mod refusal;

use serde::Serialize;

pub use advice::ungoverned_in_check;
pub use follow::follow;
pub use hand_edit::edit_by_hand;
pub use input::from_input;
pub use likeness::ComparedText;
pub use refusal::{require_matches, require_sound_guards};

use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, LedgerEdit};
use crate::lesson::{Document, Lesson, LessonId, Patterns, Retired};
use crate::text::one_line;
use crate::warning::Warning;

/// A lesson after a change.
#[derive(Debug, Serialize)]
pub struct Written {
    pub id: LessonId,
    /// The ledger's new commit; `None` if the lesson already said this.
    pub commit: Option<String>,
    /// Whether the change waits for the team's review.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draft: bool,
    #[serde(skip)]
    pub lesson: Lesson,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Relation {
    Catches,
    Supersedes,
    Related,
}

/// Adds a new lesson.
pub fn record(repo: &Repo, document: &Document, area: Option<&str>) -> Result<Written> {
    let lesson = document.lesson();
    let mut edit = LedgerEdit::begin(repo)?;
    edit.add(document, area)?;
    require_sound_guards(lesson)?;
    require_matches(repo, lesson, &Patterns::default())?;
    let mut warnings = advice::near_duplicates(edit.ledger(), lesson)?;
    warnings.extend(advice::on(edit.ledger(), document)?);
    warnings.extend(advice::guards_watching_nothing(repo, lesson, None));
    warnings.extend(advice::methods_left_out(repo, lesson, &Patterns::default())?);
    finish(
        edit,
        lesson.clone(),
        &format!("Record {}: {}", lesson.id, one_line(&lesson.title)),
        warnings,
    )
}

/// Changes a lesson as it stands at that moment, so that concurrent changes to other keys stay.
pub fn update(
    repo: &Repo,
    id: &LessonId,
    change: impl FnOnce(&mut Lesson) -> Result<()>,
) -> Result<Written> {
    let mut edit = LedgerEdit::begin(repo)?;
    let (before, after) = edit.update(id, change)?;
    revise(repo, edit, Some(&before), &after)
}

/// Makes an imported lesson binding, and the team's own. `change` then has the last word.
pub fn promote(
    repo: &Repo,
    id: &LessonId,
    change: impl FnOnce(&mut Lesson) -> Result<()>,
) -> Result<Written> {
    let mut edit = LedgerEdit::begin(repo)?;
    let (before, after) = edit.update(id, |lesson| {
        lesson.promote();
        change(lesson)
    })?;
    require_matches(repo, after.lesson(), &before.lesson().files).map_err(|error| {
        error.also_hint("`--promote --files PATTERNS` gives it other files than those proposed.")
    })?;
    edit.accept(id)?;
    revise(repo, edit, Some(&before), &after)
}

/// Commits `edit`, in which `before` became `after`.
fn revise(
    repo: &Repo,
    edit: LedgerEdit,
    before: Option<&Document>,
    after: &Document,
) -> Result<Written> {
    let lesson = after.lesson();
    require_sound_guards(lesson)?;
    let governed = before.map(|before| before.lesson().files.clone()).unwrap_or_default();
    require_matches(repo, lesson, &governed)?;
    let (old, new) = (before.map(Document::keys).unwrap_or_default(), after.keys());
    let gone = old.keys().filter(|key| !new.contains_key(*key));
    let mut changed: Vec<&str> = new
        .keys()
        .filter(|key| old.get(*key) != new.get(*key))
        .chain(gone)
        .map(String::as_str)
        .collect();
    if before.is_some_and(|before| before.lesson().body != lesson.body) {
        changed.push("body");
    }
    let what = if changed.is_empty() { "layout".into() } else { changed.join(", ") };
    let mut warnings = advice::on(edit.ledger(), after)?;
    warnings.extend(advice::methods_left_out(repo, lesson, &governed)?);
    warnings.extend(advice::guards_watching_nothing(repo, lesson, before.map(Document::lesson)));
    warnings.extend(advice::replaced_lists(&old, &new));
    finish(edit, lesson.clone(), &format!("Update {}: {what}", lesson.id), warnings)
}

/// Adds or removes a link from one lesson to another.
pub fn link(
    repo: &Repo,
    from: &LessonId,
    relation: Relation,
    to: &LessonId,
    remove: bool,
) -> Result<Written> {
    let mut edit = LedgerEdit::begin(repo)?;
    // A link may be removed after its target has gone.
    let to = if remove { to.clone() } else { other(edit.ledger(), from, to)? };
    let (_, linked) = edit.update(from, |lesson| {
        let links = match relation {
            Relation::Catches => &mut lesson.catches,
            Relation::Supersedes => &mut lesson.supersedes,
            Relation::Related => &mut lesson.related,
        };
        set_member(links, &to, !remove);
        Ok(())
    })?;
    let lesson = linked.into_lesson();
    let message =
        format!("{} {} {relation} {to}", if remove { "Unlink" } else { "Link" }, lesson.id);
    finish(edit, lesson, &message, Vec::new())
}

/// Retires a lesson. A successor gains the link back to it.
pub fn retire(repo: &Repo, id: &LessonId, mut why: Retired) -> Result<Written> {
    let mut edit = LedgerEdit::begin(repo)?;
    let id = edit.ledger().require(id)?.id()?;
    let reason = match &mut why {
        Retired::Wrong { reason } => one_line(reason),
        Retired::Obsolete => "obsolete".into(),
        Retired::Replaced { by } => {
            *by = other(edit.ledger(), &id, by)?;
            edit.update(by, |successor| {
                if successor.retired.is_some() {
                    return Err(Error::new(Code::Usage, format!("{by} is itself retired"))
                        .hint("name the lesson that holds now."));
                }
                set_member(&mut successor.supersedes, &id, true);
                Ok(())
            })?;
            format!("replaced by {by}")
        }
    };
    let (_, retired) = edit.update(&id, |lesson| {
        lesson.retired = Some(why);
        Ok(())
    })?;
    finish(edit, retired.into_lesson(), &format!("Retire {id}: {reason}"), Vec::new())
}

fn finish(
    edit: LedgerEdit,
    lesson: Lesson,
    message: &str,
    mut warnings: Vec<Warning>,
) -> Result<Written> {
    warnings.extend(edit.warnings()?);
    let draft = edit.ledger().takes_drafts();
    let commit = edit.commit(message)?.map(|commit| commit.to_string());
    Ok(Written { id: lesson.id.clone(), commit, draft, lesson, warnings })
}

/// The id of the lesson `to`, as its file spells it, which must not be `from`.
pub fn other(ledger: &Ledger, from: &LessonId, to: &LessonId) -> Result<LessonId> {
    if from == to {
        return Err(Error::new(Code::Usage, format!("{from} cannot point at itself"))
            .hint("name another lesson."));
    }
    ledger.require(to)?.id()
}

fn set_member(list: &mut Vec<LessonId>, id: &LessonId, is_member: bool) {
    if !is_member {
        list.retain(|other| other != id);
    } else if !list.contains(id) {
        list.push(id.clone());
    }
}
