//! Which sessions belong to this repository, and how the paths in them are named here.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::settings::JournalSettings;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;
use crate::git::Repo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Wanted,
    /// It started outside this repository.
    Foreign,
    Denied,
}

/// How the transcripts were come by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TranscriptOrigin {
    /// In the agents' folders, among those of other repositories.
    Found,
    /// Named by the user.
    Given,
    /// Named by a hook that runs here, though the session may have started elsewhere.
    Hooked,
}

pub struct ImportScope {
    /// The work trees, innermost first.
    pub roots: Vec<String>,
    pub has_allowed: bool,
    origin: TranscriptOrigin,
    allow: GlobSet,
    deny: GlobSet,
    /// Changes whenever a session might be judged differently.
    pub stamp: i64,
}

impl ImportScope {
    pub fn new(
        repo: &Repo,
        settings: &JournalSettings,
        origin: TranscriptOrigin,
    ) -> Result<ImportScope> {
        let mut roots: Vec<String> =
            repo.work_trees()?.iter().map(|root| slashed(&root.to_string_lossy())).collect();
        roots.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        roots.dedup();
        Ok(ImportScope {
            stamp: digest(&[&format!(
                "{origin:?} {roots:?} {:?} {:?}",
                settings.allow, settings.deny
            )]),
            roots,
            has_allowed: !settings.allow.is_empty(),
            origin,
            allow: folders(&settings.allow)?,
            deny: folders(&settings.deny)?,
        })
    }

    /// Judges a session by the folder in which it started.
    pub fn admission(&self, cwd: Option<&str>) -> Admission {
        match cwd {
            Some(cwd) if self.denies(cwd) => Admission::Denied,
            _ if self.origin == TranscriptOrigin::Given => Admission::Wanted,
            Some(cwd) if self.allow.is_match(slashed(cwd)) || self.contains(cwd) => {
                Admission::Wanted
            }
            None if self.origin == TranscriptOrigin::Hooked => Admission::Wanted,
            Some(_) | None => Admission::Foreign,
        }
    }

    pub fn denies(&self, path: &str) -> bool {
        !self.deny.is_empty()
            && (self.deny.is_match(slashed(path)) || self.deny.is_match(resolved(path)))
    }

    /// Whether `cwd` is in a work tree, and not in another repository nested inside it.
    fn contains(&self, cwd: &str) -> bool {
        let cwd = resolved(cwd);
        let Some(root) = self.roots.iter().find(|root| cwd.starts_with(root)) else { return false };
        !cwd.ancestors()
            .take_while(|folder| *folder != Path::new(root))
            .any(|folder| folder.join(".git").exists())
    }

    /// An edited path, relative to its work tree or else to where the session started.
    pub fn place(&self, path: &str, cwd: Option<&str>, first_cwd: Option<&str>) -> String {
        let path = slashed(path);
        let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
        let whole = match cwd {
            Some(cwd) if !is_absolute => {
                tidy(&format!("{}/{path}", slashed(cwd).trim_end_matches('/')))
            }
            Some(_) | None => tidy(&path),
        };
        let first_cwd = first_cwd.map(slashed);
        let mut bases = self.roots.iter().chain(&first_cwd);
        bases.find_map(|base| below(&whole, base)).unwrap_or(&whole).to_owned()
    }
}

/// A pattern covers the folders that it matches and all below them. A relative one matches at any
/// depth.
pub fn folders(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let anywhere = if Path::new(pattern).is_absolute() { "" } else { "**/" };
        let folder = format!("{anywhere}{}", slashed(pattern).trim_end_matches('/'));
        for glob in [format!("{folder}/**"), folder] {
            let glob = GlobBuilder::new(&glob).literal_separator(true).build();
            set.add(
                glob.context(Code::Usage, format_args!("{pattern} is not a folder or a pattern"))?,
            );
        }
    }
    set.build().context(Code::Usage, "cannot use the journal's patterns")
}

fn resolved(path: &str) -> PathBuf {
    // On Windows, a canonical path has a prefix that git's paths lack.
    std::fs::canonicalize(path).ok().filter(|_| cfg!(unix)).unwrap_or_else(|| slashed(path).into())
}

fn slashed(path: &str) -> String {
    path.replace('\\', "/")
}

/// macOS reports `/tmp` and `/var` both with and without `/private`.
fn below<'a>(path: &'a str, base: &str) -> Option<&'a str> {
    let base = base.trim_start_matches("/private").trim_end_matches('/');
    path.trim_start_matches("/private").strip_prefix(base)?.strip_prefix('/')
}

/// A path without `.` and `..`.
fn tidy(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            (".", _) => {}
            ("..", Some(&last)) if !matches!(last, "" | "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
