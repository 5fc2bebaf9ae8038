//! Fetching and pushing, through the user's own git, so that credentials and proxies just work.

use std::collections::HashMap;
use std::path::Path;

use super::command::Git;
use super::objects::parse_oid;
use super::{Oid, Repo};
use crate::error::{Code, Error, Result};

/// Whatever the user's config says, a fetch of ours changes only the refs that it names.
const FETCH: [&str; 9] = [
    "fetch",
    "--quiet",
    "--refmap=",
    "--no-tags",
    "--no-prune-tags",
    "--no-filter",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-maintenance",
];

/// One more would mean `--unshallow`, which deepens every branch and not just those named.
const WHOLE_HISTORY: &str = "--depth=2147483646";

/// A remote's answer to a push.
pub enum PushAnswer {
    Accepted,
    Refused {
        /// Git's reason, and what the remote said.
        reason: String,
        /// Whether someone else was moving the ref at that instant.
        was_busy: bool,
    },
}

impl Repo {
    /// Fetches `refspecs`, and returns the exact names among them that the remote does not have.
    pub fn fetch(&self, remote: &str, refspecs: &[String]) -> Result<Vec<String>> {
        let (mut wanted, mut absent) = (refspecs.to_vec(), Vec::new());
        while !wanted.is_empty() {
            let mut git = self.fetching(remote, &["--prune"], &wanted);
            let output = git.output()?;
            if output.status.success() {
                break;
            }
            // Asking first what the remote has would cost every fetch a second connection.
            let said = String::from_utf8_lossy(&output.stderr);
            let missing =
                said.lines().find_map(|line| line.split_once("couldn't find remote ref "));
            let name = missing.map_or("", |(_, name)| name.trim());
            let Some(at) = wanted.iter().position(|spec| spec.starts_with(&format!("+{name}:")))
            else {
                return Err(unreachable_remote("fetch from", remote, &said));
            };
            wanted.remove(at);
            absent.push(name.to_owned());
        }
        Ok(absent)
    }

    /// Where those of `names` that the remote has stand. Nothing is fetched.
    pub fn remote_refs(&self, remote: &str, names: &[&str]) -> Result<HashMap<String, Oid>> {
        let listing = self.list_remote(remote, names)?;
        let rows = listing.lines().filter_map(|line| line.split_once('\t'));
        Ok(rows.filter_map(|(id, name)| Some((name.to_owned(), id.parse().ok()?))).collect())
    }

    /// The remote's default branch, if it has one.
    pub fn remote_head(&self, remote: &str) -> Result<Option<String>> {
        let listing = self.list_remote(remote, &["HEAD"])?;
        let branch = |line: &str| {
            Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned())
        };
        Ok(listing.lines().find_map(branch))
    }

    fn list_remote(&self, remote: &str, names: &[&str]) -> Result<String> {
        let output =
            self.git(["ls-remote", "--symref", "--", remote].iter().chain(names)).output()?;
        if !output.status.success() {
            return Err(unreachable_remote(
                "reach",
                remote,
                &String::from_utf8_lossy(&output.stderr),
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Notes the remote's HEAD, as a clone does, unless that is `except` or has not been fetched.
    pub fn learn_default_branch(&self, remote: &str, except: &str) -> Result<()> {
        let set_head = |how| self.git(["remote", "set-head", how, "--", remote]).output();
        if set_head("--auto")?.status.success()
            && self.default_branch(remote)?.as_deref() == Some(except)
        {
            set_head("--delete")?;
        }
        Ok(())
    }

    /// In a shallow clone, fetches the rest of the history of these refs alone.
    pub fn deepen(&self, remote: &str, refspecs: &[String]) -> Result<()> {
        self.fetching(remote, &[WHOLE_HISTORY], refspecs).over_network("fetch from", remote)
    }

    /// The remote that has what this clone left out, if it is a partial one.
    pub fn promisor(&self) -> Option<String> {
        let promises =
            |remote: &String| self.config_bool(&format!("remote.{remote}.promisor")) == Some(true);
        self.config("extensions.partialClone").or_else(|| self.remotes().into_iter().find(promises))
    }

    /// In a partial clone, fetches the trees and blobs of `tips` that were left out.
    pub fn fill_in(&self, remote: &str, tips: &[Oid]) -> Result<()> {
        if tips.is_empty() || self.promisor().is_none() {
            return Ok(());
        }
        let listing = self
            .git(["rev-list", "--objects", "--missing=print", "--quiet", "--stdin"])
            .input(one_a_line(tips))
            .text()?;
        let missing = listing.lines().filter_map(|line| line.strip_prefix('?')).map(parse_oid);
        self.fetch_objects(remote, &missing.collect::<Result<Vec<_>>>()?)
    }

    /// Fetches blobs, and trees with all that is in them, which a partial clone left out.
    pub fn fetch_objects(&self, remote: &str, missing: &[Oid]) -> Result<()> {
        if missing.is_empty() {
            return Ok(());
        }
        // Told which commits are here, the remote would take their content to be here too.
        let args = ["-c", "fetch.negotiationAlgorithm=noop"].into_iter().chain(FETCH);
        let git = self.git(args.chain(["--stdin", "--", remote])).input(one_a_line(missing));
        git.over_network("fetch from", remote)
    }

    /// Moves the remote's ref `name` to `commit`: forwards, or else from just the commit that it is
    /// `replacing`. No hook runs, and nothing else is sent.
    pub fn push(
        &self,
        remote: &str,
        commit: Oid,
        name: &str,
        replacing: Option<Oid>,
    ) -> Result<PushAnswer> {
        let options = ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        let refspec = format!("{commit}:{name}");
        let lease = replacing.map(|old| format!("--force-with-lease={name}:{old}"));
        let options = options.into_iter().chain(lease.as_deref());
        let args = ["push"].into_iter().chain(options).chain(["--", remote, &refspec]);
        // Git sends a mirror all refs or none.
        let plain = self.with_config(vec![(format!("remote.{remote}.mirror"), "false".into())])?;
        let output = plain.git(args).output()?;
        if output.status.success() {
            return Ok(PushAnswer::Accepted);
        }
        let [listing, said] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let Some(refusal) = listing.lines().find(|line| line.starts_with("!\t")) else {
            return Err(unreachable_remote("push to", remote, &said));
        };
        let explanation = said.lines().filter_map(|line| line.strip_prefix("remote:"));
        let reason = refusal.rsplit('\t').take(1).chain(explanation).collect::<Vec<_>>().join(" ");
        // Git has no code for this: it only passes on what the remote printed.
        let was_busy = reason.contains("cannot lock ref");
        Ok(PushAnswer::Refused { reason: crate::text::one_line(&reason), was_busy })
    }

    /// A remote's address as it is configured, before any `insteadOf`.
    pub fn remote_url(&self, remote: &str) -> Option<String> {
        self.config_all(&format!("remote.{remote}.url")).into_iter().next()
    }

    /// Clones one branch or tag of another repository into the empty folder `dir`.
    pub fn clone_apart(&self, url: &str, branch: &str, dir: &Path) -> Result<Self> {
        let branch = format!("--branch={branch}");
        let options = ["--quiet", "--bare", "--template=", "--single-branch", "--no-tags"];
        let args = ["clone"].into_iter().chain(options).chain([&branch, "--", url, "."]);
        self.git(args).in_other(dir).over_network("fetch from", url)?;
        Self::opened(gix::open(dir)?, dir.to_owned())
    }

    /// The commit that a revision names in a repository from [`Self::clone_apart`].
    pub fn commit_apart(&self, revision: &str) -> Result<Option<Oid>> {
        let revision = format!("{revision}^{{commit}}");
        let args = ["--git-dir=.", "rev-parse", "--verify", "-q", "--end-of-options", &revision];
        self.git(args).in_other(&self.cwd).answer()?.as_deref().map(parse_oid).transpose()
    }

    pub(super) fn fetching(&self, remote: &str, options: &[&str], refspecs: &[String]) -> Git {
        let meters = self.watcher.iter().flat_map(|_| ["--no-quiet", "--progress"]);
        let args = FETCH.iter().chain(options).copied().chain(meters).chain(["--", remote]);
        let git = self.git(args.chain(refspecs.iter().map(String::as_str)));
        git.in_english().watched_by(self.watcher.clone())
    }
}

impl Git {
    pub(super) fn over_network(mut self, verb: &str, remote: &str) -> Result<()> {
        let output = self.output()?;
        if output.status.success() {
            return Ok(());
        }
        Err(unreachable_remote(verb, remote, &String::from_utf8_lossy(&output.stderr)))
    }
}

fn one_a_line(ids: &[Oid]) -> String {
    ids.iter().map(|id| format!("{id}\n")).collect()
}

/// Git's first paragraph has the cause; the rest is general advice.
fn unreachable_remote(verb: &str, remote: &str, said: &str) -> Error {
    let cause = said.trim().split("\n\n").next().unwrap_or_default().replace("fatal: ", "");
    Error::new(Code::Remote, format!("cannot {verb} {remote}: {}", crate::text::one_line(&cause)))
        .hint("check the address, the connection and your access, then try again; nothing is lost.")
}

/// The host of a remote's URL, with its port if that is a web server's and not 443, and its path.
pub fn host_and_path(url: &str) -> Option<(String, String)> {
    use gix::url::Scheme::{Http, Https};
    let url = gix::url::parse(url).ok()?;
    let port = url.port.filter(|port| matches!(url.scheme, Http | Https) && *port != 443);
    let port = port.map(|port| format!(":{port}")).unwrap_or_default();
    Some((url.host()?.to_lowercase() + &port, url.path.to_string()))
}
