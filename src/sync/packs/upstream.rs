//! Reading another repository's ledger. It is cloned into a temporary folder, so that its other
//! lessons and its proofs never enter this repository.

use std::collections::{BTreeMap, BTreeSet};

use tempfile::TempDir;

use crate::error::{Code, Context, Error, Result};
use crate::git::{Oid, Repo};
use crate::ledger::{Ledger, LedgerNames, Pack};
use crate::lesson::{Document, LessonId, Scope};
use crate::warning::Warning;

/// Lessons as they are copied: ids and links have the pack's name in front.
pub(super) type Lessons = BTreeMap<LessonId, Document>;

/// What a pack's upstream has to give.
pub(super) struct PackContents {
    pub name: String,
    /// With the commit that `lessons` come from.
    pub pack: Pack,
    pub lessons: Lessons,
    /// What it gave at the commit that was pinned, if its history still has that.
    pub pinned: Option<Lessons>,
    pub warnings: Vec<Warning>,
}

struct Upstream {
    repo: Repo,
    name: String,
    /// Only the lessons below this path are taken.
    folder: String,
    commit: Oid,
    _clone: TempDir,
}

impl PackContents {
    pub fn fetch(here: &Repo, name: &str, pack: Pack) -> Result<Self> {
        if !name.parse::<LessonId>().is_ok_and(|id| id.pack().is_none()) {
            return Err(Error::new(Code::Usage, format!("{name:?} cannot name a pack"))
                .hint("give it a --name of letters, digits and `._-`."));
        }
        let upstream = Upstream::fetch(here, name, &pack)?;
        let (lessons, warnings) = upstream.lessons()?;
        let pinned = upstream.lessons_at(&pack.commit)?;
        let pack = Pack { commit: upstream.commit.to_string(), ..pack };
        Ok(Self { name: name.to_owned(), pack, lessons, pinned, warnings })
    }
}

impl Upstream {
    fn fetch(here: &Repo, name: &str, pack: &Pack) -> Result<Self> {
        let clone = TempDir::new().context(Code::Io, "cannot make a temporary folder")?;
        let wanted = pack.revision.as_deref().unwrap_or(LedgerNames::DEFAULT_BRANCH);
        let is_commit = wanted.len() >= 7 && wanted.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (branch, revision) =
            if is_commit { (LedgerNames::DEFAULT_BRANCH, wanted) } else { (wanted, "HEAD") };
        let repo = here.clone_apart(&pack.url, branch, clone.path()).map_err(|error| {
            error.hint("check the address and your access, or name the ledger's branch with --ref.")
        })?;
        let commit = repo.commit_apart(revision)?.ok_or_else(|| {
            Error::new(
                Code::UnknownRevision,
                format!("the ledger of {} has no commit {wanted}", pack.url),
            )
            .hint("give --ref a branch, a tag, or a commit of its ledger.")
        })?;
        let area = pack.area.iter().map(|area| format!("{}/", area.trim_matches('/')));
        let folder = format!("lessons/{}", area.collect::<String>());
        Ok(Self { repo, name: name.to_owned(), folder, commit, _clone: clone })
    }

    /// What the pack offers now, and what is wrong with it.
    fn lessons(&self) -> Result<(Lessons, Vec<Warning>)> {
        let (lessons, mut warnings) = self.read(self.commit).map_err(|error| {
            error
                .about(format_args!("pack {}", self.name))
                .hint("a pack is a ledger's branch; name it with --ref.")
        })?;
        if lessons.is_empty() {
            warnings
                .push(Warning::EmptyPack { pack: self.name.clone(), folder: self.folder.clone() });
        }
        Ok((lessons, warnings))
    }

    fn lessons_at(&self, commit: &str) -> Result<Option<Lessons>> {
        let commit = commit.parse::<Oid>().ok().filter(|it| it.kind() == self.commit.kind());
        let commit = commit.filter(|commit| self.repo.has_object(*commit));
        commit.map(|commit| Ok(self.read(commit)?.0)).transpose()
    }

    fn read(&self, commit: Oid) -> Result<(Lessons, Vec<Warning>)> {
        let ledger = Ledger::at(&self.repo, commit)?;
        let (mut shared, mut warnings) = (Vec::new(), Vec::new());
        let folder = self.folder.to_lowercase();
        for file in
            ledger.files()?.iter().filter(|file| file.path.to_lowercase().starts_with(&folder))
        {
            let reading = ledger.read(file)?;
            let path = format!("{}: {}", self.name, file.path);
            warnings.extend(reading.problem.map(|problem| Warning::Skipped(problem.at(path))));
            shared.extend(reading.document.filter(|it| it.lesson().scope == Scope::Org));
        }

        let ids: BTreeSet<&LessonId> =
            shared.iter().map(|document| &document.lesson().id).collect();
        let mut lessons = Lessons::new();
        for document in &shared {
            let mut lesson = document.lesson().clone();
            lesson.id = self.known_as(&lesson.id)?;
            lesson.relink(|id| self.known_as(ids.get(id)?).ok());
            let copy = document.with(&lesson).or_else(|_| Document::new(&lesson))?;
            lessons.insert(lesson.id, copy);
        }
        Ok((lessons, warnings))
    }

    fn known_as(&self, id: &LessonId) -> Result<LessonId> {
        format!("{}/{id}", self.name).parse()
    }
}
