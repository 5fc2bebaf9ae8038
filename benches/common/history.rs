//! Real fixes and real changes, picked from a repository's history by rule.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::Scratch;

/// The languages that a project may be in.
const EXTENSIONS: [&str; 4] = ["py", "rs", "js", "go"];

/// A larger commit is a feature or a rewrite, whatever it calls itself.
const MAX_FIX_FILES: usize = 5;
const MAX_FIX_LINES: usize = 100;

static FIX: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(bug|hot)?fix(e[sd])?\b"));
static CHORE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix)\b(typos?|spelling|grammar|\w*lint\w*|clippy|\w*fmt|format(ting)?|style|docs?
        |documentation|docstrings?|comments?|readme|changelog|tests?|ci|build|deps|warnings?
        |mypy|pyright|typing|types|merge|revert|chore)\b",
    )
});
static NOT_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x)(^|/)(tests?|__tests__|specs?|testdata|docs?|examples?|bench\w*|dist|vendor)/
        |(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$|[._](test|spec|min)\.\w+$",
    )
});

/// The commits of a repository that change its source, newest first. Merges are left out.
pub struct History {
    /// That of the language in which most of the source is.
    pub extension: &'static str,
    pub changes: Vec<Change>,
}

pub struct Change {
    pub commit: String,
    pub parent: String,
    pub subject: String,
    /// The source files that it changes: not tests, docs, examples or bundles.
    pub sources: Vec<String>,
    /// How many of their lines it adds and removes.
    pub lines: usize,
}

impl History {
    /// Reads the newest `commits` that HEAD reaches.
    pub fn read(repo: &Scratch, commits: usize) -> Self {
        let extension = main_extension(repo);
        let most = format!("--max-count={commits}");
        let format = "--format=%x00%H %P %s";
        let (log, files) =
            (["log", "--no-merges", "--min-parents=1", "--no-renames"], format!("*.{extension}"));
        let log = repo.git(
            &[&log[..], &["--full-history", "--numstat", format, &most, "--", &files]].concat(),
        );
        let changes = log.split('\0').filter_map(Change::parse);
        Self { extension, changes: changes.filter(|change| !change.sources.is_empty()).collect() }
    }

    /// The small commits whose subjects say that they fix something other than a chore. The
    /// `newest` changes are passed over, so that every fix has changes after it.
    pub fn fixes(&self, newest: usize) -> impl Iterator<Item = &Change> {
        let mut subjects = HashSet::new();
        self.changes.iter().skip(newest).filter(move |change| {
            FIX.is_match(&change.subject)
                && !CHORE.is_match(&change.subject)
                && change.sources.len() <= MAX_FIX_FILES
                && change.lines <= MAX_FIX_LINES
                && subjects.insert(&change.subject)
        })
    }

    /// At most `most` changes, evenly spread, each with those of the `fixes` that it was made on
    /// top of, of which there is at least one.
    pub fn later_changes<'h>(
        &'h self,
        repo: &Scratch,
        fixes: &[&'h Change],
        most: usize,
    ) -> Vec<(&'h Change, Vec<&'h Change>)> {
        let mut earlier: HashMap<String, Vec<&Change>> = HashMap::new();
        for fix in fixes {
            let since = format!("{}..HEAD", fix.commit);
            for commit in repo.git(&["rev-list", "--ancestry-path", &since]).lines() {
                earlier.entry(commit.to_owned()).or_default().push(fix);
            }
        }
        let later = self
            .changes
            .iter()
            .filter_map(|change| Some((change, earlier.remove(&change.commit)?)));
        let later: Vec<_> = later.collect();
        let kept = most.min(later.len());
        (0..kept).map(|nth| later[nth * later.len() / kept].clone()).collect()
    }
}

impl Change {
    fn parse(entry: &str) -> Option<Self> {
        let (heading, files) = entry.split_once('\n')?;
        let [commit, parent, subject] =
            heading.splitn(3, ' ').collect::<Vec<_>>().try_into().ok()?;
        let (mut sources, mut lines) = (Vec::new(), 0);
        for file in files.lines() {
            if let [added, removed, path] = file.split('\t').collect::<Vec<_>>()[..]
                && !NOT_SOURCE.is_match(path)
            {
                sources.push(path.to_owned());
                lines +=
                    [added, removed].iter().flat_map(|count| count.parse::<usize>()).sum::<usize>();
            }
        }
        Some(Self {
            commit: commit.into(),
            parent: parent.into(),
            subject: subject.into(),
            sources,
            lines,
        })
    }

    pub fn short(&self) -> &str {
        &self.commit[..10]
    }
}

fn main_extension(repo: &Scratch) -> &'static str {
    let files = repo.git(&["ls-tree", "-r", "--name-only", "HEAD"]);
    let sources = || files.lines().filter(|path| !NOT_SOURCE.is_match(path));
    let count = |extension: &&str| {
        sources().filter(|path| path.ends_with(&format!(".{extension}"))).count()
    };
    EXTENSIONS.into_iter().max_by_key(count).expect("there are languages")
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}
