//! Measures whether an agent that edits a line which a real fix wrote is told that fix's lesson
//! first.
//!
//! `cargo bench --bench edits -- REPOSITORY...` takes projects in Python, Rust, JavaScript or Go.
//! After the table it lists every miss.

pub mod common;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use common::{Change, History, Scratch, Table, output};
use serde_json::json;

const COMMITS_READ: usize = 1500;
const FIXES: usize = 60;
const EDITS_PER_FIX: usize = 3;

/// A line of the newest commit that a fix was the last to write.
struct FixedLine<'h> {
    fix: &'h Change,
    path: &'h str,
    /// From 1.
    number: usize,
}

/// What the agent is told after one edit.
struct Answer {
    /// Where the fix's own lesson comes, from 0.
    place: Option<usize>,
    in_full: usize,
    in_all: usize,
}

fn main() {
    let repositories = common::arguments();
    if repositories.is_empty() {
        return println!("skipped: name some repositories, as in `-- ../click ../ripgrep`");
    }
    let table = Table::start(&[
        "Project",
        "At",
        "Edits",
        "Told first",
        "Told at all",
        "In full",
        "Most in full",
        "In all",
    ]);
    let (mut all, mut misses) = (Vec::new(), Vec::new());
    for path in repositories.iter().map(Path::new) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let repo = Scratch::clone_of(&path.canonicalize().expect("the repository is there"));
        let answers = measure(&repo, &mut |miss| misses.push(format!("{name}: {miss}")));
        row(&table, &name, &repo.git(&["rev-parse", "--short=8", "HEAD"]), &answers);
        all.extend(answers);
    }
    row(&table, "all", "", &all);
    println!("\n{}", misses.join("\n"));
}

fn measure(repo: &Scratch, note: &mut dyn FnMut(String)) -> Vec<Answer> {
    output(&mut repo.lessons(&["init", "--no-seed", "--no-hook", "--no-agents"]));
    let history = History::read(repo, COMMITS_READ);
    let is_here = |path: &String| repo.root().join(path).is_file();
    let fixes: Vec<_> =
        history.fixes(0).filter(|fix| fix.sources.iter().any(is_here)).take(FIXES).collect();
    for fix in &fixes {
        output(&mut repo.lessons(&["record", "--from-commit", &fix.commit, "--id", &id(fix)]));
    }
    let paths: BTreeSet<_> =
        fixes.iter().flat_map(|fix| &fix.sources).filter(|path| is_here(path)).collect();
    let lines: Vec<_> = paths.iter().flat_map(|path| fixed_lines(repo, path, &fixes)).collect();

    let mut answers = Vec::new();
    for fix in &fixes {
        let own: Vec<_> = lines.iter().filter(|line| line.fix.commit == fix.commit).collect();
        let edits = own.len().min(EDITS_PER_FIX);
        for line in (0..edits).map(|nth| own[(2 * nth + 1) * own.len() / (2 * edits)]) {
            let answer = edit(repo, line);
            if answer.place != Some(0) {
                let place = answer.place.map_or("untold".into(), |at| format!("place {}", at + 1));
                let FixedLine { path, number, .. } = line;
                note(format!("{place} at {path}:{number}: {} {}", fix.short(), fix.subject));
            }
            answers.push(answer);
        }
    }
    answers
}

/// Blank lines, and those of nothing but punctuation, are left out.
fn fixed_lines<'h>(repo: &Scratch, path: &'h str, fixes: &[&'h Change]) -> Vec<FixedLine<'h>> {
    let fixed = |(at, line): (usize, &str)| {
        let fix = fixes.iter().find(|fix| line.starts_with(&fix.commit))?;
        let (_, text) = line.split_once(") ")?;
        text.contains(char::is_alphanumeric).then_some(FixedLine { fix, path, number: at + 1 })
    };
    let blame = repo.git(&["blame", "-l", "-s", "HEAD", "--", path]);
    blame.lines().enumerate().filter_map(fixed).collect()
}

/// Changes the line, calls the hook as Claude Code does in a new session, and puts the line back.
fn edit(repo: &Scratch, line: &FixedLine<'_>) -> Answer {
    let file = repo.root().join(line.path);
    let before = fs::read_to_string(&file).expect("the source is text");
    let mut lines: Vec<_> = before.split_inclusive('\n').map(String::from).collect();
    let old = lines[line.number - 1].clone();
    let word = old.find(char::is_alphanumeric).expect("the line has a word");
    let end = old[word..].find(|c: char| !c.is_alphanumeric()).map_or(old.len(), |it| word + it);
    let new = format!("{}_edited{}", &old[..end], &old[end..]);
    lines[line.number - 1].clone_from(&new);
    repo.write(line.path, lines.concat());

    let input = json!({"file_path": file, "old_string": old, "new_string": new});
    let session = format!("{}:{}", line.path, line.number);
    let text =
        repo.told_by_hook("post-tool", &session, json!({"tool_name": "Edit", "tool_input": input}));
    repo.write(line.path, before);

    // A guard's finding names its lesson too, and comes before the briefing.
    let told: Vec<_> = text.lines().filter(|it| it.contains(" [fix-")).collect();
    Answer {
        place: told.iter().position(|it| it.contains(&format!("[{}]", id(line.fix)))),
        in_full: told.iter().filter(|it| it.starts_with("| defect [")).count(),
        in_all: told.len(),
    }
}

fn id(fix: &Change) -> String {
    format!("fix-{}", fix.short())
}

fn row(table: &Table, name: &str, commit: &str, answers: &[Answer]) {
    let mean = |figure: fn(&Answer) -> usize| {
        answers.iter().map(figure).sum::<usize>() as f64 / answers.len().max(1) as f64
    };
    table.row(&[
        name,
        commit,
        &answers.len().to_string(),
        &format!("{:.1}%", 100.0 * mean(|it| usize::from(it.place == Some(0)))),
        &format!("{:.1}%", 100.0 * mean(|it| usize::from(it.place.is_some()))),
        &format!("{:.1}", mean(|it| it.in_full)),
        &answers.iter().map(|it| it.in_full).max().unwrap_or_default().to_string(),
        &format!("{:.1}", mean(|it| it.in_all)),
    ]);
}
