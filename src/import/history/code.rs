//! What a change did to the code, and how much of that is still there.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::words::regex;
use crate::error::Result;
use crate::git::{Entry, Mode, Oid, PathChange, Repo};
use crate::guard::bug::FileVersions;
use crate::path_kind::{is_changelog, is_lock_file, is_peripheral, is_prose, is_test, is_vendored};
use crate::syntax::{Dialect, Token, TokenKind, TokenStream};
use crate::text::{decode, extension};

/// A change to more is a feature or a sweep, whatever it calls itself.
const MAX_PATHS: usize = 12;
const MAX_SOURCE_FILES: usize = 4;
const MAX_FILE_BYTES: usize = 1 << 20;
/// A kind of file that is one in so many of a project's is its code, in whatever language.
const OWN_KIND_SHARE: usize = 5;

/// Code that is not the product: samples, tooling, declarations of types, and what is generated.
static ASIDE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x)(^|/)(_?examples?|samples?|demos?|sandbox|bench(es|marks?)?|fuzz|ci|scripts)/
        |(^|/)(setup\.py|build\.rs|noxfile\.py|[Gg](ulp|runt)file\.js)$
        |\.(d\.[cm]?ts|pyi|(min|conf|config)\.[cm]?[jt]s|pb\.go)$",
    )
});
static RUST_TESTS: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
    regex::bytes::Regex::new(r"(?m)^#\[cfg\(test\)\]\s*mod \w+ \{").expect("a valid pattern")
});
/// A type after a name or a signature, as Python and TypeScript write one.
static ANNOTATION: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(:|->)\s*["']?[\w.]+(\[.*\]|<.*>)?(\s*\|\s*[\w.]+)*["']?"#));
static BULLET: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*[-*+]\s+"));

/// The project's files as they are now.
pub struct PresentCode<'r> {
    repo: &'r Repo,
    by_name: HashMap<String, Vec<Entry>>,
    own_extensions: HashSet<String>,
    lines: HashMap<Oid, HashSet<u64>>,
}

/// The files that a change touched, each under the path that it has now.
pub struct TouchedFiles {
    pub sources: Vec<PathChange>,
    pub tests: Vec<PathChange>,
    changelog: Option<PathChange>,
}

/// What a change did to its source files. A line is known by its tokens.
#[derive(Default)]
pub struct CodeEdit {
    pub added: Vec<u64>,
    pub removed: Vec<u64>,
    /// How much of it still stands, from 0 to 1.
    pub standing: f64,
    pub adds_test: bool,
    pub changes_only_text: bool,
    pub changes_only_types: bool,
    /// The entry that it added to the changelog, if it added just one.
    pub changelog_entry: String,
}

/// A line that has code, and is not an import.
struct CodeLine {
    key: u64,
    /// The same whatever its strings say.
    without_text: u64,
    written: String,
}

impl<'r> PresentCode<'r> {
    pub fn of(repo: &'r Repo, tree: Oid) -> Result<Self> {
        let mut by_name: HashMap<String, Vec<Entry>> = HashMap::new();
        let mut extensions: HashMap<String, usize> = HashMap::new();
        for entry in repo.list_tree(tree, &[""])?.into_iter().filter(|it| it.mode.is_file()) {
            let path = entry.path.to_string();
            if is_product(&path) {
                *extensions.entry(extension(&path)).or_insert(0) += 1;
            }
            by_name.entry(file_name(&path).to_owned()).or_default().push(entry);
        }
        let all: usize = extensions.values().sum();
        extensions
            .retain(|extension, files| !extension.is_empty() && *files * OWN_KIND_SHARE >= all);
        let own_extensions = extensions.into_keys().collect();
        Ok(Self { repo, by_name, own_extensions, lines: HashMap::new() })
    }

    /// `None` unless the change is small, and edits source files that are all still here.
    pub fn touched_by(&self, changes: Vec<PathChange>) -> Option<TouchedFiles> {
        if changes.len() > MAX_PATHS {
            return None;
        }
        let mut touched = TouchedFiles { sources: Vec::new(), tests: Vec::new(), changelog: None };
        for change in changes.into_iter().filter(|it| it.new.is_some_and(|new| new.0.is_file())) {
            let path = change.path.to_string();
            if is_changelog(&path) {
                touched.changelog = Some(change);
            } else if is_test(&path) {
                touched
                    .tests
                    .extend(self.followed(change).filter(|it| is_test(&it.path.to_string())));
            } else if self.is_source(&path) {
                touched
                    .sources
                    .push(self.followed(change).filter(|it| is_product(&it.path.to_string()))?);
            }
        }
        let edits_code = touched.sources.iter().any(|change| change.old.is_some());
        (edits_code && touched.sources.len() <= MAX_SOURCE_FILES).then_some(touched)
    }

    fn is_source(&self, path: &str) -> bool {
        is_product(path)
            && (Dialect::of(path).has_variables() || self.own_extensions.contains(&extension(path)))
    }

    fn followed(&self, change: PathChange) -> Option<PathChange> {
        let path = self.successor(&change.path.to_string())?.path.clone();
        Some(PathChange { path, ..change })
    }

    /// The file at `path`, or else its nearest namesake, to which it may have moved.
    fn successor(&self, path: &str) -> Option<&Entry> {
        let namesakes = self.by_name.get(file_name(path))?;
        let distance = |entry: &&Entry| strsim::levenshtein(path, &entry.path.to_str_lossy());
        namesakes
            .iter()
            .find(|it| it.path == path)
            .or_else(|| namesakes.iter().min_by_key(distance))
    }

    pub fn edit_of(&mut self, touched: &TouchedFiles) -> Result<CodeEdit> {
        let mut edit = CodeEdit::default();
        let (mut added, mut removed) = (Vec::new(), Vec::new());
        let (mut traces, mut standing) = (0, 0);
        for change in &touched.sources {
            let file = versions(self.repo, change)?;
            let [(old, old_tests), (new, new_tests)] =
                [&file.before, &file.after].map(|text| apart_from_tests(text));
            edit.adds_test |= new_tests.len() > old_tests.len();
            let [old, new] = [old, new].map(|code| TokenStream::new(Dialect::of(&file.path), code));
            if without_layout(&old).eq(without_layout(&new)) {
                continue;
            }
            let [old, new] = [&old, &new].map(code_lines);
            let fixed: HashSet<u64> = new.iter().map(|line| line.key).collect();
            let (came, went) = differing(new, old);
            let present = self.lines_of(&file.path)?;
            // A fix that only removes lines stands for as long as they stay away. They are also
            // absent from a file that has nothing in common with this one but its name.
            let still: Vec<bool> = if came.is_empty() {
                let is_same_file = 4 * fixed.intersection(present).count() >= fixed.len();
                let stays_away = |key| fixed.contains(key) || !present.contains(key);
                went.iter().map(|it| is_same_file && stays_away(&it.key)).collect()
            } else {
                came.iter().map(|line| present.contains(&line.key)).collect()
            };
            traces += still.len();
            standing += still.iter().filter(|stands| **stands).count();
            added.extend(came);
            removed.extend(went);
        }
        edit.standing = standing as f64 / traces.max(1) as f64;
        let is_reordered = is_same_by(&added, &removed, |line| line.key);
        edit.changes_only_text =
            !is_reordered && is_same_by(&added, &removed, |line| line.without_text);
        let has_annotations = |change: &PathChange| {
            ["py", "ts", "tsx"].contains(&extension(&change.path.to_str_lossy()).as_str())
        };
        edit.changes_only_types = !is_reordered
            && touched.sources.iter().all(has_annotations)
            && is_same_by(&added, &removed, CodeLine::without_types);
        [edit.added, edit.removed] =
            [added, removed].map(|lines| lines.iter().map(|line| line.key).collect());

        let size = |side: Option<(Mode, Oid)>| {
            side.filter(|it| it.0.is_file()).map_or(Ok(0), |it| self.repo.blob_size(it.1))
        };
        for test in &touched.tests {
            edit.adds_test |= size(test.new)? > size(test.old)?;
        }
        if let Some(changelog) = &touched.changelog {
            edit.changelog_entry = sole_new_entry(&versions(self.repo, changelog)?);
        }
        Ok(edit)
    }

    fn lines_of(&mut self, path: &str) -> Result<&HashSet<u64>> {
        let id = self.successor(path).expect("a touched file has its present path").id;
        if !self.lines.contains_key(&id) {
            let text = text_of(self.repo, id)?;
            let lines = code_lines(&TokenStream::new(Dialect::of(path), apart_from_tests(&text).0));
            self.lines.insert(id, lines.iter().map(|line| line.key).collect());
        }
        Ok(&self.lines[&id])
    }
}

impl TouchedFiles {
    /// The source files before and after, without the tests that stand in them.
    pub fn source_versions(&self, repo: &Repo) -> Result<Vec<FileVersions>> {
        let without_tests = |change| {
            let mut file = versions(repo, change)?;
            for text in [&mut file.before, &mut file.after] {
                text.truncate(apart_from_tests(text).0.len());
            }
            Ok(file)
        };
        self.sources.iter().map(without_tests).collect()
    }
}

impl CodeLine {
    fn without_types(&self) -> String {
        // After a colon in any other line comes a value.
        let line = self.written.trim_start();
        let declares = ["def ", "async def ", "function ", "export function ", ") ->"]
            .iter()
            .any(|start| line.starts_with(start))
            || line.split_once(" = ").is_some_and(|(target, _)| target.contains(": "));
        (if declares { ANNOTATION.replace_all(line, "") } else { line.into() }).replace(' ', "")
    }
}

fn is_product(path: &str) -> bool {
    let kinds = [is_test, is_prose, is_lock_file, is_peripheral, is_vendored];
    !kinds.iter().any(|is_kind| is_kind(path)) && !ASIDE.is_match(path)
}

fn versions(repo: &Repo, change: &PathChange) -> Result<FileVersions> {
    let read = |side: Option<(Mode, Oid)>| match side {
        Some((mode, id)) if mode.is_file() => text_of(repo, id),
        _ => Ok(Vec::new()),
    };
    Ok(FileVersions {
        path: change.path.to_string(),
        before: read(change.old)?,
        after: read(change.new)?,
    })
}

/// Empty for a file that is binary, or too large to be written by hand.
fn text_of(repo: &Repo, id: Oid) -> Result<Vec<u8>> {
    Ok(repo.blob_within(id, MAX_FILE_BYTES)?.filter(|it| !it.contains(&0)).unwrap_or_default())
}

/// A file's code, and the module of tests with which a Rust file ends.
fn apart_from_tests(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(RUST_TESTS.find(text).map_or(text.len(), |tests| tests.start()))
}

/// The tokens that a formatter leaves as they are.
fn without_layout(code: &TokenStream<'_>) -> impl Iterator<Item = u64> {
    let kept = code.list.iter().filter(|token| code.text[token.span.clone()] != *b",");
    kept.map(|token| token.hash)
}

fn code_lines(code: &TokenStream<'_>) -> Vec<CodeLine> {
    let text = code.text;
    let digest = |tokens: &[Token], counts: &dyn Fn(&Token) -> bool| {
        let mut hasher = DefaultHasher::new();
        tokens.iter().filter(|it| counts(it)).for_each(|token| token.hash.hash(&mut hasher));
        hasher.finish()
    };
    let is_word = |token: &Token| token.kind != TokenKind::Punctuation;
    let is_text = |token: &Token| {
        token.kind == TokenKind::Literal && !text[token.span.clone()].iter().all(u8::is_ascii_digit)
    };
    let lines = code.lines().into_iter().map(|line| &code.list[line]);
    let lines = lines.filter(|line| line.iter().any(|it| is_word(it) && !it.is_in_import));
    let line = |tokens: &[Token]| CodeLine {
        key: digest(tokens, &|token| text[token.span.clone()] != *b","),
        without_text: digest(tokens, &|token| is_word(token) && !is_text(token)),
        written: text[tokens[0].span.start..tokens[tokens.len() - 1].span.end]
            .to_str_lossy()
            .into(),
    };
    lines.map(line).collect()
}

/// The lines that only `new` has, and those that only `old` has. Lines that changed places count
/// on both sides if nothing else changed, since their order was then the bug.
fn differing(new: Vec<CodeLine>, old: Vec<CodeLine>) -> (Vec<CodeLine>, Vec<CodeLine>) {
    let [new_keys, old_keys] = [&new, &old].map(|it| Vec::from_iter(it.iter().map(|it| it.key)));
    let is_reordered = is_same_by(&new, &old, |line| line.key);
    let lacking_in = |others: &[u64], lines: Vec<CodeLine>| -> Vec<CodeLine> {
        if is_reordered {
            let moved = lines.into_iter().zip(others).filter(|(line, other)| line.key != **other);
            return moved.map(|(line, _)| line).collect();
        }
        let mut unpaired: HashMap<u64, isize> = HashMap::new();
        others.iter().for_each(|key| *unpaired.entry(*key).or_default() += 1);
        let is_unpaired = |line: &CodeLine| {
            let left = unpaired.entry(line.key).or_default();
            *left -= 1;
            *left < 0
        };
        lines.into_iter().filter(is_unpaired).collect()
    };
    (lacking_in(&old_keys, new), lacking_in(&new_keys, old))
}

/// Whether two lists have the same lines, in any order, as far as `key` tells lines apart.
fn is_same_by<K: Ord>(one: &[CodeLine], other: &[CodeLine], key: fn(&CodeLine) -> K) -> bool {
    let sorted = |lines: &[CodeLine]| {
        let mut keys: Vec<K> = lines.iter().map(key).collect();
        keys.sort_unstable();
        keys
    };
    one.len() == other.len() && sorted(one) == sorted(other)
}

/// Of several entries, some are for other changes, and nothing says which.
fn sole_new_entry(changelog: &FileVersions) -> String {
    let (before, after) = (decode(&changelog.before), decode(&changelog.after));
    let old: HashSet<&str> = before.lines().collect();
    let starts_new_entry = |line: &&str| !old.contains(line) && BULLET.is_match(line);
    if after.lines().filter(starts_new_entry).count() != 1 {
        return String::new();
    }
    let mut lines = after.lines().skip_while(|line| !starts_new_entry(line));
    let first = BULLET.replace(lines.next().unwrap_or_default(), "");
    let rest = lines.take_while(|line| line.starts_with(' ') && !BULLET.is_match(line));
    [&*first].into_iter().chain(rest).collect::<Vec<_>>().join("\n")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
