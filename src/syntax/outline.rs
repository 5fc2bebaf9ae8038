//! All that a file defines, and on which lines.

use std::ops::Range;

use bstr::ByteSlice;

#[cfg(feature = "symbols")]
use super::code;
use super::definition::{Definition, DefinitionKind, LineKind, LineStarts};
use super::{FileFormat, Language, sections, without_bom};
use crate::error::Result;
use crate::markdown::Page;

/// The kind of each line of the file at `path`. `None` if it is not code that can be parsed.
pub fn line_kinds(path: &str, source: &[u8]) -> Result<Option<Vec<LineKind>>> {
    match readable(path, source) {
        #[cfg(feature = "symbols")]
        Some(FileFormat::Code(language)) => super::line_kind::all(language, without_bom(source)),
        _ => Ok(None),
    }
}

/// The definitions of the file at `path`, outer before inner. `None` if anchors cannot take it
/// apart.
pub fn definitions(path: &str, source: &[u8]) -> Result<Option<Vec<Definition>>> {
    let Some(format) = readable(path, source) else { return Ok(None) };
    let source = without_bom(source);
    match format {
        FileFormat::Markdown => {
            let text = source.to_str_lossy();
            let lines = LineStarts::of(text.as_bytes());
            let headings = Page::parse(&text).headings.into_iter().map(|heading| Definition {
                name: heading.slug,
                parts: vec![heading.text],
                kind: DefinitionKind::Section,
                lines: lines.around(&heading.section),
            });
            Ok(Some(headings.collect()))
        }
        #[cfg(feature = "symbols")]
        FileFormat::Code(language) => code::outline(language, source),
        #[cfg(not(feature = "symbols"))]
        FileFormat::Code(_) => Ok(None),
    }
}

/// The lines, counted from 0, that the anchor `path#symbol` governs: none if the symbol is gone.
/// `None` if anchors cannot take the file apart.
pub fn governed_lines(
    path: &str,
    source: &[u8],
    symbol: &str,
) -> Result<Option<Vec<Range<usize>>>> {
    Ok(governed_lines_of_each(path, source, &[symbol])?.and_then(|mut all| all.pop()))
}

/// As [`governed_lines`], for several symbols at the cost of one.
pub fn governed_lines_of_each(
    path: &str,
    source: &[u8],
    symbols: &[&str],
) -> Result<Option<Vec<Vec<Range<usize>>>>> {
    let Some(format) = readable(path, source) else { return Ok(None) };
    let source = without_bom(source);
    let in_lines = |text: &[u8], all: Vec<Vec<Range<usize>>>| {
        let lines = LineStarts::of(text);
        let of_one = |extents: &Vec<_>| extents.iter().map(|it| lines.around(it)).collect();
        Some(all.iter().map(of_one).collect())
    };
    match format {
        FileFormat::Markdown => {
            let text = source.to_str_lossy();
            let page = Page::parse(&text);
            Ok(in_lines(text.as_bytes(), symbols.iter().map(|it| sections(&page, it)).collect()))
        }
        #[cfg(feature = "symbols")]
        FileFormat::Code(language) => {
            Ok(code::extents(language, source, symbols)?.and_then(|all| in_lines(source, all)))
        }
        #[cfg(not(feature = "symbols"))]
        FileFormat::Code(_) => Ok(None),
    }
}

/// Whether `symbol` is a type whose methods stand outside it, in this file.
pub fn has_methods_outside(path: &str, source: &[u8], symbol: &str) -> Result<bool> {
    if !matches!(Language::of(path), Some(Language::Rust | Language::Go | Language::Cpp)) {
        return Ok(false);
    }
    let own = governed_lines(path, source, symbol)?.unwrap_or_default();
    let all = governed_lines(path, source, &format!("{symbol}.*"))?.unwrap_or_default();
    Ok(!own.is_empty() && all.len() > own.len())
}

fn readable(path: &str, source: &[u8]) -> Option<FileFormat> {
    FileFormat::of(path).filter(|format| format.can_read(source))
}
