//! A throwaway repository around a copy of the work tree. It borrows this one's objects, so git
//! works there, and nothing that git does there reaches this one.

use std::fs;
use std::path::Path;

use bstr::ByteVec;

use super::{Oid, PathChange, Repo};
use crate::error::{Code, Context, Result};

impl Repo {
    /// Makes `dir` a repository with this one's HEAD and index.
    pub fn init_scratch(&self, dir: &Path) -> Result<()> {
        self.start_scratch(dir, self.resolve("HEAD")?)?;
        let index = self.git(["ls-files", "--stage", "-z"]).in_other(self.root()?).run()?;
        self.stage_in(dir, index)
    }

    /// Makes `dir` a repository in which `commit` is checked out, over whatever is there.
    pub fn check_out_scratch(&self, dir: &Path, commit: Oid) -> Result<()> {
        if let Some(remote) = self.promisor() {
            self.fill_in(&remote, &[self.tree_of(commit)?])?;
        }
        self.start_scratch(dir, Some(commit))?;
        self.git(["read-tree", "HEAD"]).in_other(dir).run()?;
        self.git(["checkout-index", "--all", "--force", "--index"]).in_other(dir).run().map(drop)
    }

    /// Has the scratch repository `dir` ignore what `pattern` matches.
    pub fn ignore_in_scratch(dir: &Path, pattern: &str) -> Result<()> {
        let info = dir.join(".git/info");
        let written =
            fs::create_dir_all(&info).and_then(|()| fs::write(info.join("exclude"), pattern));
        written.context(Code::Io, info.display())
    }

    /// Opens a scratch repository, whatever git's variables say.
    pub fn open_scratch(dir: &Path) -> Result<Self> {
        Ok(Self { is_scratch: true, ..Self::opened(gix::open(dir)?, dir.to_owned())? })
    }

    fn start_scratch(&self, dir: &Path, head: Option<Oid>) -> Result<()> {
        let format = format!("--object-format={}", self.gix.object_hash());
        self.git(["init", "--quiet", "--template=", &format]).in_other(dir).run()?;
        let objects = gix::path::into_bstr(self.common_dir.join("objects"))?;
        let git_dir = dir.join(".git");
        fs::write(git_dir.join("objects/info/alternates"), &*objects)
            .context(Code::Io, git_dir.display())?;
        if self.is_shallow()? {
            fs::copy(self.common_dir.join("shallow"), git_dir.join("shallow"))
                .context(Code::Io, git_dir.display())?;
        }
        // Files must come out as they do here, those of Git LFS included.
        let filters =
            ["config", "--local", "-z", "--get-regexp", r"^(filter\.|core\.(autocrlf|eol)$)"];
        let filters = self.git(filters).answer()?.unwrap_or_default();
        let storage = self.common_dir.join("lfs");
        let storage = storage.is_dir().then(|| storage.to_string_lossy());
        let settings = filters.split('\0').filter_map(|setting| setting.split_once('\n'));
        for (key, value) in settings.chain(storage.as_deref().map(|path| ("lfs.storage", path))) {
            self.git(["config", "--", key, value]).in_other(dir).run()?;
        }
        if let Some(head) = head {
            self.git(["update-ref", "--no-deref", "HEAD", &head.to_string()])
                .in_other(dir)
                .run()?;
        }
        Ok(())
    }

    /// Gives each path of the scratch repository `dir` the old side of its change.
    pub fn undo_in_scratch(&self, dir: &Path, changes: &[PathChange]) -> Result<()> {
        let (mut index, mut restored) = (Vec::new(), Vec::new());
        for PathChange { path, old, .. } in changes {
            let (mode, id) =
                old.map_or(("0", self.gix.object_hash().null()), |(mode, id)| (mode.octal(), id));
            index.push_str(format!("{mode} {id}\t"));
            index.extend(path.iter().chain(b"\0"));
            if old.is_some() {
                restored.extend(path.iter().chain(b"\0"));
            } else {
                let file = dir.join(gix::path::from_bstr(path)?);
                fs::remove_file(&file).context(Code::Io, file.display())?;
            }
        }
        self.stage_in(dir, index)?;
        // Git applies the attributes, and never writes through a symbolic link.
        self.git(["checkout-index", "--force", "-z", "--stdin"])
            .in_other(dir)
            .input(restored)
            .run()
            .map(drop)
    }

    fn stage_in(&self, dir: &Path, entries: Vec<u8>) -> Result<()> {
        self.git(["update-index", "-z", "--index-info"])
            .in_other(dir)
            .input(entries)
            .run()
            .map(drop)
    }
}
