//! Measures how well `bug` guards know real bugs again, and how often they cry wolf.
//!
//! `cargo bench --bench bugs -- REPOSITORY...` takes projects in Python, Rust, JavaScript or Go.
//! After the table it lists every miss and every alarm.

#[path = "../common/mod.rs"]
pub mod common;
mod paste;

use std::ops::AddAssign;
use std::path::Path;
use std::{fmt, fs};

use common::{Change, History, Scratch, Table, output};
use paste::Grammar;
use serde::Deserialize;

const FIXES: usize = 25;
const LATER_CHANGES: usize = 250;
/// No fix is taken from among so many of the newest changes.
const NEWEST_CHANGES: usize = 50;
const COMMITS_READ: usize = 1500;

#[derive(Deserialize)]
struct Gated {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    kind: String,
    lesson: Option<String>,
    path: Option<String>,
    line: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    count: usize,
    of: usize,
}

struct Project {
    repo: Scratch,
    grammar: Grammar,
    history: History,
}

fn main() {
    let repositories = common::arguments();
    if repositories.is_empty() {
        return println!("skipped: name some repositories, as in `-- ../click ../ripgrep`");
    }
    let table = Table::start(&[
        "Project",
        "Taken back",
        "Taken back at the tip",
        "Pasted and renamed",
        "Alarms on later changes",
    ]);
    let row = |name: &str, shares: [Share; 4]| {
        let [back, at_tip, pasted, alarms] = shares.map(|share| share.to_string());
        table.row(&[name, &back, &at_tip, &pasted, &alarms]);
    };
    let (mut all, mut notes) = ([Share::default(); 4], Vec::new());
    for path in repositories.iter().map(Path::new) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let shares = Project::open(path).measure(&mut |note| notes.push(format!("{name}: {note}")));
        row(&name, shares);
        all.iter_mut().zip(shares).for_each(|(all, share)| *all += share);
    }
    row("all", all);
    println!("\n{}", notes.join("\n"));
}

impl Project {
    fn open(path: &Path) -> Self {
        let repo = Scratch::clone_of(&path.canonicalize().expect("the repository is there"));
        output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
        let history = History::read(&repo, COMMITS_READ);
        Self { grammar: Grammar::of(history.extension), history, repo }
    }

    fn measure(&self, note: &mut dyn FnMut(String)) -> [Share; 4] {
        let fixes = self.history.fixes(NEWEST_CHANGES).filter(|fix| self.changes_code(fix));
        let fixes: Vec<&Change> = fixes.take(FIXES).collect();
        let [mut back, mut at_tip, mut pasted, mut alarms] = [Share::default(); 4];
        for fix in &fixes {
            output(&mut self.repo.lessons(&[
                "record",
                "--from-commit",
                &fix.commit,
                "--whole-files",
                "--id",
                &id(fix),
            ]));
            let trials = [
                (&mut back, "taken back", &*fix.commit, Some(format!("{}^{{tree}}", fix.parent))),
                (&mut at_tip, "taken back at the tip", "HEAD", self.reverted_at_tip(fix)),
                (&mut pasted, "pasted", &*fix.commit, Some(self.pasted(fix))),
            ];
            for (share, trial, base, tree) in trials {
                let Some(tree) = tree else { continue };
                let head = self.repo.git(&["commit-tree", "-m", "Try it", "-p", base, &tree]);
                if !share.add(!self.recurrences(base, &head, &[fix]).is_empty()) {
                    note(format!("missed when {trial}: {} {}", fix.short(), fix.subject));
                }
            }
        }
        for (change, earlier) in self.history.later_changes(&self.repo, &fixes, LATER_CHANGES) {
            let found = self.recurrences(&change.parent, &change.commit, &earlier);
            if alarms.add(!found.is_empty()) {
                note(format!(
                    "alarm on {} {}: {}",
                    change.short(),
                    change.subject,
                    found.join(", ")
                ));
            }
        }
        [back, at_tip, pasted, alarms]
    }

    /// What the gate finds of these fixes' bugs in a change.
    fn recurrences(&self, base: &str, head: &str, fixes: &[&Change]) -> Vec<String> {
        let mut gate = self.repo.lessons(&["gate", "--json", "--base", base, "--head", head]);
        let printed = gate.output().expect("the gate runs").stdout;
        let gated: Gated = serde_json::from_slice(&printed)
            .unwrap_or_else(|_| panic!("{gate:?}: {}", String::from_utf8_lossy(&printed)));
        let place = |finding: Finding| {
            let lesson =
                finding.lesson.filter(|lesson| fixes.iter().any(|fix| id(fix) == *lesson))?;
            Some(format!("{lesson} at {}:{}", finding.path?, finding.line?))
        };
        gated
            .findings
            .into_iter()
            .filter(|finding| finding.kind == "recurrence")
            .filter_map(place)
            .collect()
    }

    fn changes_code(&self, fix: &Change) -> bool {
        fix.sources.iter().any(|path| {
            match [&fix.parent, &fix.commit].map(|at| self.file(at, path)) {
                [Some(before), Some(after)] => self.grammar.differ(&before, &after),
                _ => false,
            }
        })
    }

    fn file(&self, commit: &str, path: &str) -> Option<String> {
        let shown =
            self.repo.command("git", &["show", &format!("{commit}:{path}")]).output().ok()?;
        shown.status.success().then(|| String::from_utf8_lossy(&shown.stdout).into_owned())
    }

    /// The newest tree without the fix, if git can take it out of the source with no conflict.
    fn reverted_at_tip(&self, fix: &Change) -> Option<String> {
        let merge = ["merge-tree", "--name-only", "--no-messages", "--merge-base", &fix.commit];
        let merged = self.repo.command("git", &merge).args(["HEAD", &fix.parent]).output().ok()?;
        let merged = String::from_utf8_lossy(&merged.stdout);
        let (tree, conflicts) = merged.split_once('\n')?;
        let is_source = |path: &str| fix.sources.iter().any(|source| source == path);
        let changed = self.repo.git(&["diff", "--name-only", "HEAD", tree]);
        (!conflicts.lines().any(is_source) && changed.lines().any(is_source))
            .then(|| tree.to_owned())
    }

    /// The fix's tree, and a new file with the functions that it changed, as they were.
    fn pasted(&self, fix: &Change) -> String {
        let paste = |path: &String| {
            let diff = self.repo.git(&["diff", "-U0", &fix.parent, &fix.commit, "--", path]);
            Some(self.grammar.paste(&self.file(&fix.parent, path)?, &old_lines(&diff)))
        };
        let file = self.repo.home().join("pasted");
        fs::write(&file, fix.sources.iter().filter_map(paste).collect::<String>())
            .expect("it is written");
        let blob = self.repo.git(&["hash-object", "-w", &file.to_string_lossy()]);
        let entry = format!("100644,{blob},elsewhere/pasted.{}", self.history.extension);
        let in_own_index = |args: &[&str]| {
            output(
                self.repo
                    .command("git", args)
                    .env("GIT_INDEX_FILE", self.repo.home().join("index")),
            )
        };
        in_own_index(&["read-tree", &fix.commit]);
        in_own_index(&["update-index", "--add", "--cacheinfo", &entry]);
        in_own_index(&["write-tree"])
    }
}

fn id(fix: &Change) -> String {
    format!("fix-{}", fix.short())
}

/// The lines, from 0, that a diff without context removes, and those on each side of what it adds.
fn old_lines(diff: &str) -> Vec<usize> {
    let lines = |heading: &str| {
        let range = heading.strip_prefix("@@ -")?.split(' ').next()?;
        let (first, count) = range.split_once(',').unwrap_or((range, "1"));
        let (first, count): (usize, usize) = (first.parse().ok()?, count.parse().ok()?);
        Some(first.saturating_sub(1)..if count == 0 { first + 1 } else { first - 1 + count })
    };
    diff.lines().filter_map(lines).flatten().collect()
}

impl Share {
    fn add(&mut self, counts: bool) -> bool {
        *self += Self { count: counts.into(), of: 1 };
        counts
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, of: self.of + other.of };
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.count as f64 / self.of.max(1) as f64;
        write!(f, "{} of {} ({percent:.1}%)", self.count, self.of)
    }
}
