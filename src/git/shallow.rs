//! Fetching just enough history into a shallow clone.

use super::objects::parse_oid;
use super::{Oid, Repo};
use crate::error::Result;

/// The depths that are tried before the whole history is.
const DEPTHS: [usize; 3] = [32, 256, 2048];

impl Repo {
    /// Fetches `wants`, each a refspec or a commit's id, with their parents. A shallow clone
    /// stays shallow, and HEAD keeps the history that it has.
    pub fn fetch_tips(&self, remote: &str, wants: &[String]) -> Result<()> {
        self.fetch_at_least(remote, 2, wants)
    }

    /// Fetches history until the merge base of two commits, or that they have none, is certain.
    pub fn deepen_to_merge_base(&self, remote: &str, one: Oid, other: Oid) -> Result<()> {
        let wants = [one.to_string(), other.to_string()];
        for depth in DEPTHS {
            if self.knows_merge_base(one, other)? {
                return Ok(());
            }
            self.fetch_at_least(remote, depth, &wants)?;
        }
        if self.knows_merge_base(one, other)? { Ok(()) } else { self.deepen(remote, &wants) }
    }

    fn fetch_at_least(&self, remote: &str, depth: usize, wants: &[String]) -> Result<()> {
        let mut wants = wants.to_vec();
        let mut options = Vec::new();
        if let Some(head) = self.resolve("HEAD")?.filter(|_| self.is_shallow().unwrap_or(false)) {
            // A depth also cuts history that is here already, unless it is counted from HEAD too.
            options.push(format!("--depth={}", depth.max(self.history(&[head])?.count())));
            wants.push(head.to_string());
        }
        let options: Vec<&str> = options.iter().map(String::as_str).collect();
        self.fetching(remote, &options, &wants).over_network("fetch from", remote)
    }

    /// A common ancestor is not enough: a nearer one may lie behind a cut above it.
    fn knows_merge_base(&self, one: Oid, other: Oid) -> Result<bool> {
        let Some(cuts) = self.gix.shallow_commits()? else { return Ok(true) };
        let base = self.gix.merge_base(one, other)?.map(|base| format!("^{base}"));
        let args = ["rev-list".to_owned(), one.to_string(), other.to_string()];
        for line in self.git(args.into_iter().chain(base).chain(["--".into()])).text()?.lines() {
            let id = parse_oid(line)?;
            if cuts.contains(&id) && !self.commit(id)?.parents.is_empty() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
