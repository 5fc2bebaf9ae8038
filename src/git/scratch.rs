//! A throwaway repository around a copy of the work tree. It borrows this one's objects, so git
//! works there, and nothing that git does there reaches this one.

use std::fs;
use std::path::Path;

use bstr::ByteVec;

use super::{PathChange, Repo};
use crate::error::{Code, Context, Result};

impl Repo {
    /// Makes `dir` a repository with this one's HEAD and index.
    pub fn init_scratch(&self, dir: &Path) -> Result<()> {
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
        if let Some(head) = self.resolve("HEAD")? {
            self.git(["update-ref", "--no-deref", "HEAD", &head.to_string()])
                .in_other(dir)
                .run()?;
        }
        let index = self.git(["ls-files", "--stage", "-z"]).in_other(self.root()?).run()?;
        self.stage_in(dir, index)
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
