//! Which definitions a fix added or changed in one file.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use crate::error::Result;
use crate::proof::{TestCase, inline_tests};
use crate::syntax::{self, Definition, DefinitionKind, LineKind};

pub struct ChangedSymbols {
    pub symbols: Vec<ChangedSymbol>,
    /// The weightiest kind of line that changed outside all definitions.
    pub elsewhere: LineKind,
}

pub struct ChangedSymbol {
    pub name: String,
    pub is_new: bool,
    /// Whether it is a test, or stands with the tests in a file of code.
    pub is_inline_test: bool,
    pub test: Option<TestCase>,
}

/// A file cut into the parts that are worth an anchor, without its comments.
#[derive(Default)]
struct Pieces<'s> {
    symbols: Vec<ChangedSymbol>,
    /// By name. Overloads count together.
    texts: BTreeMap<String, Vec<&'s [u8]>>,
    rest: Vec<(LineKind, &'s [u8])>,
}

impl ChangedSymbols {
    /// `None` if anchors cannot take the file apart.
    pub fn between(path: &str, old: &[u8], new: &[u8]) -> Result<Option<Self>> {
        let (Some(old), Some(new)) = (Pieces::of(path, old)?, Pieces::of(path, new)?) else {
            return Ok(None);
        };
        let differs = |kind: &LineKind| !old.rest_of(*kind).eq(new.rest_of(*kind));
        let mut elsewhere = [LineKind::Code, LineKind::Frame].into_iter().find(differs);
        if old.texts.keys().any(|name| !new.texts.contains_key(name)) {
            elsewhere.get_or_insert(LineKind::Frame);
        }
        let mut symbols = new.symbols;
        symbols.retain_mut(|symbol| {
            symbol.is_new = !old.texts.contains_key(&symbol.name);
            old.texts.get(&symbol.name) != new.texts.get(&symbol.name)
        });
        Ok(Some(Self { symbols, elsewhere: elsewhere.unwrap_or(LineKind::Remark) }))
    }
}

impl<'s> Pieces<'s> {
    fn of(path: &str, source: &'s [u8]) -> Result<Option<Self>> {
        let (Some(all), Some(kinds)) =
            (syntax::definitions(path, source)?, syntax::line_kinds(path, source)?)
        else {
            return Ok(None);
        };
        let lines: Vec<&[u8]> = source.lines().collect();
        let is_test = inline_tests(path, &lines, &all);
        let (mut pieces, mut is_rest) = (Self::default(), vec![true; lines.len()]);
        let mut end = 0;
        for (index, definition) in all.iter().enumerate() {
            let own = definition.lines.clone();
            if own.end <= end || is_container(definition, &all[index + 1..]) {
                continue;
            }
            end = own.end;
            is_rest[own.clone()].fill(false);
            let text = pieces.texts.entry(definition.name.clone()).or_insert_with(|| {
                pieces.symbols.push(ChangedSymbol {
                    name: definition.name.clone(),
                    is_new: true,
                    is_inline_test: is_test[own.start],
                    test: TestCase::of(path, &lines, definition),
                });
                Vec::new()
            });
            text.extend(own.filter(|at| kinds[*at] != LineKind::Remark).map(|at| lines[at]));
        }
        let rest = (0..lines.len()).filter(|at| is_rest[*at] && !is_test[*at]);
        pieces.rest = rest.map(|at| (kinds[at], lines[at])).collect();
        Ok(Some(pieces))
    }

    fn rest_of(&self, kind: LineKind) -> impl Iterator<Item = &[u8]> {
        self.rest.iter().filter(move |(its, _)| *its == kind).map(|(_, line)| *line)
    }
}

/// A class or a suite is named by its members, and a function as a whole.
fn is_container(definition: &Definition, later: &[Definition]) -> bool {
    let runs = |it: &Definition| matches!(it.kind, DefinitionKind::Function | DefinitionKind::Test);
    let mut inside = later.iter().take_while(|inner| inner.lines.end <= definition.lines.end);
    !runs(definition) && inside.any(runs)
}
