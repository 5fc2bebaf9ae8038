//! How a tree or the work tree differs from an earlier tree, with git's guesses at renames.

use std::fs::{self, File};
use std::path::PathBuf;

use bstr::ByteSlice;
use tempfile::TempDir;

use super::objects::parse_oid;
use super::{Oid, Repo, Source};
use crate::error::{Code, Context, Result};

/// A file that was changed, added, removed or renamed.
#[derive(Debug)]
pub struct Difference {
    pub from: String,
    /// The same as `from`, unless it was renamed.
    pub to: String,
    /// How much of a renamed file is the same, in per cent.
    pub likeness: Option<u8>,
}

impl Repo {
    /// What became of the files of `old`. Even a faint likeness is reported as a rename.
    pub fn differences(&self, old: Oid, new: Source) -> Result<Vec<Difference>> {
        let options = ["diff", "--name-status", "-z", "--no-relative", "-M20%", "-l5000"];
        let args = options.map(String::from).into_iter().chain([old.to_string()]);
        let listing = match new {
            Source::Tree(tree) => self.git(args.chain([tree.to_string(), "--".into()])).run()?,
            Source::WorkTree => {
                // Git compares only what its index names, so new files go into a copy of that.
                let (_folder, index) = self.copy_index()?;
                // Where the repository is read-only, only tracked files are compared.
                self.git(["add", "--all", "--intent-to-add"]).with_index(&index).output()?;
                self.git(args.chain(["--".into()])).with_index(&index).run()?
            }
        };
        let mut fields = listing.split_str("\0").map(|field| field.to_str_lossy().into_owned());
        let next = || {
            let (status, from) = (fields.next()?, fields.next()?);
            let likeness = status.strip_prefix('R').and_then(|score| score.parse().ok());
            let to = if likeness.is_some() { fields.next()? } else { from.clone() };
            Some(Difference { from, to, likeness })
        };
        Ok(std::iter::from_fn(next).collect())
    }

    /// Writes all that is in the work tree and not ignored. The index stays as it is.
    pub fn work_tree_as_tree(&self) -> Result<Oid> {
        let (_folder, index) = self.copy_index()?;
        // A file that cannot be added, such as a repository with no commits, is not pushed either.
        let add = ["-c", "core.safecrlf=false", "add", "--all", "--ignore-errors"];
        self.git(add).with_index(&index).answer()?;
        parse_oid(&self.git(["write-tree"]).with_index(&index).text()?)
    }

    /// A commit of `tree` on top of HEAD, to which no ref points. Nobody is asked to sign it.
    pub fn commit_work_tree(&self, tree: Oid) -> Result<Oid> {
        let unsigned = self.with_config(vec![("commit.gpgsign".into(), "false".into())])?;
        unsigned.write_commit(tree, self.resolve("HEAD")?.as_slice(), "The work tree")
    }

    fn copy_index(&self) -> Result<(TempDir, PathBuf)> {
        let failed = "cannot copy the index";
        let folder = tempfile::tempdir().context(Code::Io, failed)?;
        let index = folder.path().join("index");
        if let Ok(original) = self.gix.index_path().metadata() {
            // Git tells by this time which files were edited too soon to show it.
            fs::copy(self.gix.index_path(), &index)
                .and_then(|_| File::options().write(true).open(&index))
                .and_then(|copy| copy.set_modified(original.modified()?))
                .context(Code::Io, failed)?;
        }
        Ok((folder, index))
    }

    /// Whether the work tree's tracked files are just those of `commit`.
    pub fn has_checked_out(&self, commit: Oid) -> Result<bool> {
        let options = ["diff", "--quiet", "--no-relative", "--no-ext-diff", "--no-textconv"];
        let args = options.map(String::from).into_iter().chain([commit.to_string(), "--".into()]);
        Ok(self.has_work_tree() && self.git(args).answer()?.is_some())
    }

    /// The files that git neither tracks nor ignores.
    pub fn untracked_files(&self) -> Result<Vec<String>> {
        let listing = self.git(["ls-files", "--others", "--exclude-standard", "-z", "--", ":/"]);
        Ok(listing.text()?.split_terminator('\0').map(String::from).collect())
    }

    /// The commit before the last one under `head` that changed `path`, or `word` in it.
    pub fn before_last_change(
        &self,
        head: Oid,
        path: &str,
        word: Option<&str>,
    ) -> Result<Option<Oid>> {
        let options = ["log", "-1", "-s", "--format=%P", "--no-follow", "--no-show-signature"];
        let args = (options.map(String::from).into_iter())
            .chain(word.map(|word| format!("-S{word}")))
            .chain([head.to_string(), "--".into(), format!(":(top,literal){path}")]);
        self.git(args).text()?.split_whitespace().next().map(parse_oid).transpose()
    }
}
