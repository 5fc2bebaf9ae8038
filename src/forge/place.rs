//! Putting findings about whole lessons on a line. A forge shows a finding in a diff only there.

use bstr::ByteSlice;

use crate::error::Result;
use crate::finding::Finding;
use crate::git::{Oid, Repo};
use crate::lesson::Lesson;

/// A larger file is marked at its top.
const MAX_COMPARED_BYTES: u64 = 8 << 20;

/// Gives each finding that lacks them a file that its lesson governs in the tree `head`, and the
/// first line in which that differs from `base`.
pub fn placed(
    repo: &Repo,
    lessons: &[Lesson],
    base: Option<Oid>,
    head: Oid,
    mut findings: Vec<Finding>,
) -> Result<Vec<Finding>> {
    for finding in findings.iter_mut().filter(|finding| finding.line.is_none()) {
        if finding.path.is_none()
            && let Some(lesson) = lessons.iter().find(|it| Some(&it.id) == finding.lesson.as_ref())
        {
            finding.path = first_governed(repo, head, lesson)?;
        }
        let Some(path) = &finding.path else { continue };
        let Some(new) = repo.file_in(head, path)? else { continue };
        let old = base.map(|base| repo.file_in(base, path)).transpose()?.flatten();
        finding.line = Some(match old {
            Some(old) if old != new => first_changed_line(repo, old, new)?,
            Some(_) | None => 1,
        });
    }
    Ok(findings)
}

fn first_governed(repo: &Repo, tree: Oid, lesson: &Lesson) -> Result<Option<String>> {
    let entries = repo.list_tree(tree, &lesson.files.roots().collect::<Vec<_>>())?;
    let first = entries.into_iter().find(|entry| lesson.files.matches(&entry.path));
    Ok(first.map(|entry| entry.path.to_string()))
}

fn first_changed_line(repo: &Repo, old: Oid, new: Oid) -> Result<usize> {
    if repo.blob_size(old)?.max(repo.blob_size(new)?) > MAX_COMPARED_BYTES {
        return Ok(1);
    }
    let (old, new) = (repo.blob(old)?, repo.blob(new)?);
    let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
    // Lines that were only removed from the end have no place of their own.
    Ok((same + 1).min(new.lines().count()).max(1))
}
