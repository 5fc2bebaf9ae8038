//! What a lesson that is drafted from a fix governs.

use bstr::ByteSlice;

use super::changed_symbols::{ChangedSymbol, ChangedSymbols};
use crate::error::Result;
use crate::git::{Files, Mode, Oid, PathChange, Repo};
use crate::lesson::{Pattern, Patterns, split_list};
use crate::path_kind::{is_lock_file, is_peripheral, is_prose, is_test};
use crate::proof::TestCase;
use crate::syntax::{self, Language, LineKind};

/// A fix that changes more definitions of one file has rewritten it.
const MAX_ANCHORS_IN_FILE: usize = 20;

/// The code that a fix changed and the tests that it brought, as far as they are still here.
pub struct FixScope {
    files: Vec<FixedFile>,
}

struct FixedFile {
    path: String,
    is_new: bool,
    /// `None` if anchors cannot take it apart.
    changed: Option<ChangedSymbols>,
}

impl FixScope {
    pub fn of(repo: &Repo, changes: &[PathChange], here: &Files<'_>) -> Result<Self> {
        let mut files = Vec::new();
        for change in changes.iter().filter(|change| change.new.is_some()) {
            if let Some(present) = here.entry(change.path.as_bstr())? {
                let path = change.path.to_str_lossy().into_owned();
                let changed = still_here(repo, change, here, present)?;
                files.push(FixedFile { path, is_new: change.old.is_none(), changed });
            }
        }
        Ok(Self { files })
    }

    pub fn whole_files(&self) -> Result<Patterns> {
        self.files.iter().map(|file| Pattern::of_file(&file.path)).collect()
    }

    pub fn anchors(&self) -> Result<Patterns> {
        let is_told = |file: &&FixedFile| !is_prose(&file.path) && !is_lock_file(&file.path);
        let told = || self.files.iter().filter(is_told);
        let has_code = told().any(|file| {
            !is_test(&file.path) && !is_peripheral(&file.path) && file.has_more_than_remarks()
        });
        let is_chosen = self.choice_of_tests();
        let has_tests = !self.tests().is_empty();
        let mut patterns = Vec::new();
        for file in told().filter(|file| !has_code || !is_peripheral(&file.path)) {
            let is_support = |is_inline: bool| has_tests && (is_inline || is_test(&file.path));
            let wanted = file.symbols().filter(|symbol| match symbol.test {
                Some(_) => is_chosen(symbol),
                None => !is_support(symbol.is_inline_test),
            });
            let wanted: Vec<_> = wanted.collect();
            let is_whole = match &file.changed {
                None => file.is_new || !is_support(false),
                Some(_) if is_support(false) => false,
                Some(changed) => match changed.elsewhere {
                    LineKind::Code => true,
                    LineKind::Frame => wanted.iter().all(|symbol| symbol.is_inline_test),
                    LineKind::Remark => false,
                },
            };
            let whole = Pattern::of_file(&file.path)?;
            let anchors: Option<Vec<_>> =
                wanted.iter().map(|it| anchor(&whole, &it.name)).collect();
            let anchors = anchors.filter(|all| !is_whole && all.len() <= MAX_ANCHORS_IN_FILE);
            patterns.extend(anchors.unwrap_or_else(|| vec![whole]));
        }
        Ok(patterns.into_iter().collect())
    }

    /// Those that the fix added; if it added none, those that it changed.
    pub fn tests(&self) -> Vec<TestCase> {
        let is_chosen = self.choice_of_tests();
        let symbols = self.files.iter().flat_map(FixedFile::symbols);
        symbols.filter(|symbol| is_chosen(symbol)).filter_map(|it| it.test.clone()).collect()
    }

    fn choice_of_tests(&self) -> impl Fn(&ChangedSymbol) -> bool {
        let mut symbols = self.files.iter().flat_map(FixedFile::symbols);
        let adds_tests = symbols.any(|symbol| symbol.is_new && symbol.test.is_some());
        move |symbol| symbol.is_new || !adds_tests
    }
}

impl FixedFile {
    fn symbols(&self) -> impl Iterator<Item = &ChangedSymbol> {
        self.changed.iter().flat_map(|changed| &changed.symbols)
    }

    fn has_more_than_remarks(&self) -> bool {
        self.changed.as_ref().is_none_or(|changed| {
            !changed.symbols.is_empty() || changed.elsewhere != LineKind::Remark
        })
    }
}

/// The symbols that `change` changed, and that the `present` version of its file still has.
fn still_here(
    repo: &Repo,
    change: &PathChange,
    here: &Files<'_>,
    present: (Mode, Oid),
) -> Result<Option<ChangedSymbols>> {
    let path = change.path.to_str_lossy();
    let mut modes = [change.old, change.new].into_iter().flatten().map(|(mode, _)| mode);
    if !present.0.is_file() || modes.any(|mode| mode != present.0) || Language::of(&path).is_none()
    {
        return Ok(None);
    }
    let read = |side: Option<(Mode, Oid)>| side.map_or(Ok(Vec::new()), |(_, id)| repo.blob(id));
    let mut changed = ChangedSymbols::between(&path, &read(change.old)?, &read(change.new)?)?;
    if let Some(changed) = changed.as_mut().filter(|_| change.new != Some(present)) {
        let source = here.read(change.path.as_bstr(), present.1)?;
        let Some(left) = syntax::definitions(&path, &source)? else { return Ok(None) };
        let is_left = |symbol: &ChangedSymbol| left.iter().any(|it| it.name == symbol.name);
        if !changed.symbols.iter().all(is_left) {
            changed.elsewhere = changed.elsewhere.max(LineKind::Frame);
            changed.symbols.retain(is_left);
        }
    }
    Ok(changed)
}

/// `None` if a list of patterns cannot hold the name.
fn anchor(file: &Pattern, name: &str) -> Option<Pattern> {
    let text = format!("{file}#{name}");
    let pattern: Pattern = text.parse().ok()?;
    (pattern.symbol() == Some(name) && split_list(&text) == [&text]).then_some(pattern)
}
