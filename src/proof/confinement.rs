//! Keeping a check that runs on a copy from testing the work tree after all, or from changing it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::text::extension;

const SITE_CUSTOMIZE: &str = include_str!("sitecustomize.py");
/// Copies that exist at one time each need a build folder of their own.
const BUILD_FOLDERS: usize = 3;

/// The ways by which a check could leave `copy` for `original`, each turned back.
pub struct Confinement {
    original: String,
    copy: String,
    /// Outside the copy, for what is no part of the project.
    aside: PathBuf,
    /// Where earlier copies left cargo's builds of the dependencies, and our claim on it.
    builds: Option<(PathBuf, File)>,
}

impl Confinement {
    /// Call it before the copy's files are written, so that they are newer than any build.
    pub fn new(original: &Path, copy: &Path, aside: PathBuf) -> io::Result<Self> {
        fs::create_dir(&aside)?;
        fs::write(aside.join("sitecustomize.py"), SITE_CUSTOMIZE)?;
        let [original_text, copy] = [original, copy].map(|it| it.to_string_lossy().into_owned());
        Ok(Self { original: original_text, copy, aside, builds: claim_builds(original) })
    }

    /// What the copy's `target` should be a link to.
    pub fn builds(&self) -> Option<&Path> {
        self.builds.as_ref().map(|(folder, _)| folder.as_path())
    }

    /// Cargo goes by file times, and takes all copies of a package for the same one.
    pub fn must_look_new(file: &Path) -> bool {
        extension(&file.to_string_lossy()) == "rs"
    }

    /// `text`, with each path into the work tree led into the copy.
    pub fn redirected(&self, text: &str) -> String {
        let is_in_name = |c: char| c.is_alphanumeric() || "_-.+@~".contains(c);
        let (mut redirected, mut done) = (String::new(), 0);
        for (at, root) in text.match_indices(&self.original) {
            let (before, after) = (&text[..at], &text[at + root.len()..]);
            if !before.ends_with(is_in_name)
                && !after.starts_with(is_in_name)
                && !after.starts_with("/.git/")
            {
                redirected.extend([&text[done..at], &self.copy]);
                done = at + root.len();
            }
        }
        redirected + &text[done..]
    }

    pub fn variables(&self) -> Vec<(String, OsString)> {
        let mut variables = Vec::new();
        for (name, value) in std::env::vars_os() {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
                && value.contains(&self.original)
            {
                variables.push((name.to_owned(), self.redirected(value).into()));
            }
        }
        let mut set = |name: &str, value: OsString| variables.push((name.into(), value));

        let own = std::env::var("PYTHONPATH").ok().filter(|paths| !paths.is_empty());
        let own = own
            .iter()
            .flat_map(|paths| Vec::from_iter(std::env::split_paths(&self.redirected(paths))));
        if let Ok(paths) = std::env::join_paths([self.aside.clone()].into_iter().chain(own)) {
            set("PYTHONPATH", paths);
        }
        set("GIT_LESSONS_ORIGINAL", self.original.clone().into());
        set("GIT_LESSONS_COPY", self.copy.clone().into());
        // It would point the work tree's own environment at the copy, for good.
        if Path::new(&self.copy).join(".venv").is_symlink() {
            set("UV_NO_SYNC", "1".into());
        }

        // These are cargo's defaults, which a setting may have replaced by a shared folder.
        set("CARGO_BUILD_BUILD_DIR", "{workspace-root}/target".into());
        let is_redirected = std::env::var_os("CARGO_TARGET_DIR").is_some();
        if is_redirected || Path::new(&self.copy).join("Cargo.toml").exists() {
            set("CARGO_TARGET_DIR", Path::new(&self.copy).join("target").into());
        }
        variables
    }
}

/// A folder inside the work tree's own target folder, where `cargo clean` removes it. Without one,
/// each copy builds everything.
fn claim_builds(root: &Path) -> Option<(PathBuf, File)> {
    let target = root.join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    if !root.join("Cargo.toml").exists() || !target.join("CACHEDIR.TAG").exists() {
        return None;
    }
    (0..BUILD_FOLDERS).find_map(|number| {
        let folder = target.join(format!("git-lessons/{number}"));
        fs::create_dir_all(&folder).ok()?;
        let lock = File::create(folder.with_extension("lock")).ok()?;
        lock.try_lock().ok().map(|()| (folder, lock))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_into_the_work_tree_are_redirected() {
        let (original, copy) = ("/w/shop".into(), "/t/shop".into());
        let confinement = Confinement { original, copy, aside: PathBuf::new(), builds: None };
        assert_eq!(
            confinement.redirected("/w/shop/src:/w/shop2:/x/w/shop:/w/shop/.git/a:/w/shop"),
            "/t/shop/src:/w/shop2:/x/w/shop:/w/shop/.git/a:/t/shop"
        );
    }
}
