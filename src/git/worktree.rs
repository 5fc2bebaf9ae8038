//! The work tree as `git add -A` would stage it. Neither the index nor any object is written.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use bstr::{BStr, BString, ByteSlice};
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::{Flags, Stage, Stat, stat};
use gix::index::fs::Metadata;

use super::objects::parse_oid;
use super::tree::folders_above;
use super::{Entry, ListedPath, Mode, Oid, Repo};
use crate::error::{Code, Context, Error, Result};

/// A walk matches each path against each of its folders, so many folders take several walks.
const FOLDERS_IN_A_WALK: usize = 32;
/// Each walk starts by going through the index, so more cost as much as one walk of everything.
const MOST_WALKS: usize = 32;
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub(super) struct WorkTree<'r> {
    repo: &'r Repo,
    root: &'r Path,
    index: gix::worktree::Index,
    stat_options: stat::Options,
    has_executable_bit: bool,
    has_symlinks: bool,
    /// Built for the first file that has to be hashed.
    filters: RefCell<Option<gix::filter::Pipeline<'r>>>,
}

impl<'r> WorkTree<'r> {
    pub fn open(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            repo,
            root: repo.root()?,
            index: repo.gix.index_or_empty()?,
            stat_options: repo.gix.stat_options()?,
            has_executable_bit: repo.config_bool("core.fileMode").unwrap_or(true),
            has_symlinks: repo.config_bool("core.symlinks").unwrap_or(true),
            filters: RefCell::default(),
        })
    }

    /// The tracked files under `roots` and the new ones that are not ignored, sorted by path.
    pub fn list(&self, roots: &[&str]) -> Result<Vec<ListedPath>> {
        let mut roots = if roots.contains(&"") { vec![""] } else { roots.to_vec() };
        roots.sort_unstable();
        roots.dedup();
        let mut candidates = Vec::new();
        for entry in roots.iter().flat_map(|root| self.tracked_near(root)) {
            let path = entry.path(&self.index);
            if entry.mode.is_sparse() {
                let inside = self.repo.list_tree(entry.id, &[""])?.into_iter();
                let from_root = |inner: Entry| Entry {
                    path: [path.as_bytes(), &inner.path].concat().into(),
                    ..inner
                };
                candidates.extend(inside.map(from_root).map(ListedPath::known));
            } else {
                candidates.push(ListedPath::unknown(path.into(), entry.mode.is_submodule()));
            }
        }
        roots.retain(|root| {
            self.index.entry_by_path((*root).into()).is_none()
                && self.root.join(root).symlink_metadata().is_ok()
        });
        if roots.len() > FOLDERS_IN_A_WALK * MOST_WALKS {
            roots = vec![""];
        }
        for roots in roots.chunks(FOLDERS_IN_A_WALK) {
            candidates.extend(self.untracked(roots)?);
        }
        candidates.sort_by(|a, b| a.path.cmp(&b.path));
        candidates.dedup_by(|a, b| a.path == b.path);
        Ok(candidates)
    }

    /// The index entries at and below `root`, and a submodule or sparse folder above it.
    fn tracked_near(&self, root: &str) -> Vec<&gix::index::Entry> {
        if root.is_empty() {
            return self.index.entries().iter().collect();
        }
        let at = |path: &BStr| self.index.entry_by_path(path);
        let above = folders_above(root.into())
            .filter_map(|folder| at(folder).or_else(|| at(format!("{folder}/").as_str().into())));
        let below =
            self.index.prefixed_entries(format!("{root}/").as_str().into()).unwrap_or_default();
        above.chain(at(root.into())).chain(below).collect()
    }

    fn untracked(&self, roots: &[&str]) -> Result<Vec<ListedPath>> {
        use gix::dir::entry::{Kind, Status};
        use gix::dir::walk::{EmissionMode, delegate::Collect};

        let pathspecs = roots
            .iter()
            .filter(|root| !root.is_empty())
            .map(|root| BString::from(format!(":(top,literal){root}")));
        let options = self
            .repo
            .gix
            .dirwalk_options()?
            .emit_untracked(EmissionMode::Matching)
            .empty_patterns_match_prefix(false);
        let mut found = Collect::default();
        self.repo.gix.dirwalk(
            &self.index,
            pathspecs,
            &AtomicBool::new(false),
            options,
            &mut found,
        )?;
        let new = found
            .unorded_entries
            .into_iter()
            .map(|(entry, _)| entry)
            .filter(|entry| entry.status == Status::Untracked);
        Ok(new
            .map(|entry| {
                ListedPath::unknown(entry.rela_path, entry.disk_kind == Some(Kind::Repository))
            })
            .collect())
    }

    pub fn identify(&self, path: &BStr) -> Result<Option<(Mode, Oid)>> {
        let tracked = self.index.entry_by_path(path);
        let staged =
            tracked.and_then(|entry| Some((Mode::of(entry.mode.to_tree_entry_mode()?)?, entry.id)));
        if tracked.is_some_and(|entry| entry.flags.contains(Flags::SKIP_WORKTREE)) {
            return Ok(staged);
        }
        let file = self.on_disk(path)?;
        let metadata = match Metadata::from_path_no_follow(&file) {
            Ok(metadata) => metadata,
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            Err(cause) => return Err(cannot_read(path, cause)),
        };
        let staged_mode = staged.map(|(mode, _)| mode);
        let Some(mode) = self.mode_of(&metadata, staged_mode) else {
            return Ok(None);
        };
        if mode == Mode::Submodule {
            let checked_out = self.submodule_head(&file)?.map(|head| (mode, head));
            return Ok(checked_out.or(staged.filter(|_| staged_mode == Some(mode))));
        }
        if staged_mode == Some(mode)
            && tracked.is_some_and(|entry| self.is_unchanged(entry, &metadata))
        {
            return Ok(staged);
        }
        Ok(Some((mode, self.hash(path, &metadata)?)))
    }

    fn mode_of(&self, metadata: &Metadata, staged: Option<Mode>) -> Option<Mode> {
        if metadata.is_dir() {
            return Some(Mode::Submodule);
        }
        if metadata.is_symlink() || (!self.has_symlinks && staged == Some(Mode::Symlink)) {
            return Some(Mode::Symlink);
        }
        let executable = if self.has_executable_bit {
            metadata.is_executable()
        } else {
            staged == Some(Mode::Executable)
        };
        metadata.is_file().then_some(if executable { Mode::Executable } else { Mode::File })
    }

    /// Whether the index's id can be believed. "Assume unchanged" is not evidence.
    fn is_unchanged(&self, entry: &gix::index::Entry, metadata: &Metadata) -> bool {
        // Git zeroes the size of an entry that it knows to be racily dirty.
        entry.stat.size != 0
            && entry.stage() == Stage::Unconflicted
            && !entry.flags.intersects(Flags::ASSUME_VALID | Flags::INTENT_TO_ADD)
            && !entry.stat.is_racy(self.index.timestamp(), self.stat_options)
            && Stat::from_fs(metadata).is_ok_and(|now| {
                // `matches` compares only whole seconds.
                let stat::Options { trust_ctime, check_stat, .. } = self.stat_options;
                now.matches(&entry.stat, self.stat_options)
                    && now.mtime == entry.stat.mtime
                    && (now.ctime == entry.stat.ctime || !(trust_ctime && check_stat))
            })
    }

    fn hash(&self, path: &BStr, metadata: &Metadata) -> Result<Oid> {
        if metadata.is_symlink() {
            return self.repo.hash_blob(&self.read(path)?);
        }
        self.filtered(path, |content| match content {
            // Streamed, so that a large file that needs no filter takes no memory.
            ToGitOutcome::Unchanged(mut file) => Ok(gix::objs::compute_stream_hash(
                self.repo.gix.object_hash(),
                gix::objs::Kind::Blob,
                &mut file,
                metadata.len(),
                &mut gix::progress::Discard,
                &AtomicBool::new(false),
            )?),
            converted => self.repo.hash_blob(&read_all(path, converted)?),
        })
    }

    /// A file's content after git's clean filters, or the text of a link.
    pub fn read(&self, path: &BStr) -> Result<Vec<u8>> {
        if let Ok(target) = fs::read_link(self.on_disk(path)?) {
            return Ok(gix::path::into_bstr(target)?.to_vec());
        }
        self.filtered(path, |content| read_all(path, content))
    }

    fn filtered<T>(
        &self,
        path: &BStr,
        consume: impl FnOnce(ToGitOutcome<'_, File>) -> Result<T>,
    ) -> Result<T> {
        use gix::worktree::stack::state::attributes::Source;

        let mut slot = self.filters.borrow_mut();
        let filters = match &mut *slot {
            Some(filters) => filters,
            none => {
                let attributes =
                    self.repo.gix.attributes_only(&self.index, Source::WorktreeThenIdMapping)?;
                none.insert(gix::filter::Pipeline::new(&self.repo.gix, attributes.detach())?)
            }
        };
        let file = File::open(self.on_disk(path)?).map_err(|cause| cannot_read(path, cause))?;
        let content = filters.convert_to_git(file, &gix::path::from_bstr(path)?, &self.index);
        consume(content.map_err(|cause| {
            Error::from(cause)
                .about(path)
                .hint("`git add` would fail on this file too; mend its filter.")
        })?)
    }

    pub fn why_untestable(&self, path: &BStr) -> Result<Option<&'static str>> {
        let sparse = |entry: &gix::index::Entry| entry.flags.contains(Flags::SKIP_WORKTREE);
        let folders =
            folders_above(path).map(|folder| BString::from([folder.as_bytes(), b"/"].concat()));
        if folders
            .chain([path.into()])
            .any(|path| self.index.entry_by_path(path.as_bstr()).is_some_and(sparse))
        {
            return Ok(Some("is outside the sparse checkout, or marked skip-worktree"));
        }
        let folder = self.on_disk(path)?;
        if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let why = "is a Git LFS pointer, whose content `git lfs pull` would fetch";
            return Ok(self.is_lfs_pointer(path)?.then_some(why));
        }
        if self.submodule_head(&folder)?.is_none() {
            return Ok(Some("is a submodule that is not checked out"));
        }
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ];
        let changes = self.repo.git(status).in_other(&folder).run()?;
        Ok((!changes.is_empty()).then_some("is a submodule with uncommitted changes"))
    }

    fn is_lfs_pointer(&self, path: &BStr) -> Result<bool> {
        let mut start = [0; LFS_POINTER.len()];
        let read = File::open(self.on_disk(path)?).and_then(|mut it| it.read_exact(&mut start));
        if read.is_err() || start != LFS_POINTER {
            return Ok(false);
        }
        let ask = self.repo.git(["check-attr", "--stdin", "-z", "filter"]).in_other(self.root);
        Ok(ask.input(path.to_vec()).run()?.ends_with(b"\0lfs\0"))
    }

    fn submodule_head(&self, folder: &Path) -> Result<Option<Oid>> {
        if !folder.join(".git").exists() {
            return Ok(None);
        }
        let head = self
            .repo
            .git(["rev-parse", "--verify", "--quiet", "HEAD"])
            .in_other(folder)
            .answer()?;
        head.as_deref().map(parse_oid).transpose()
    }

    fn on_disk(&self, path: &BStr) -> Result<PathBuf> {
        Ok(self.root.join(path.to_path().context(Code::Io, path)?))
    }
}

fn read_all(path: &BStr, mut content: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.read_to_end(&mut bytes).map_err(|cause| cannot_read(path, cause))?;
    Ok(bytes)
}

pub fn cannot_read(path: &BStr, cause: std::io::Error) -> Error {
    Error::caused(Code::Io, format_args!("cannot read {path}"), cause)
        .hint("make it readable, or have git ignore it.")
}
