//! Languages, and symbol anchors: the lines that `cart.py#Cart.total` or `api.md#Errors` governs.

#[cfg(feature = "symbols")]
mod code;
mod definition;
mod dialect;
#[cfg(feature = "symbols")]
mod grammar;
mod language;
#[cfg(feature = "symbols")]
mod line_kind;
mod memo;
mod meter;
mod outline;
pub mod shell;
#[cfg(feature = "symbols")]
mod titles;
mod tokens;

use std::fmt;
use std::ops::Range;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::lesson::{Pattern, Patterns};
use crate::markdown::{self, Page};
use crate::text::{lines_around, nearest};
pub use definition::{Definition, DefinitionKind, LineKind};
pub use dialect::{Dialect, Habit};
pub use language::Language;
use language::MAX_SOURCE_BYTES;
pub use memo::Symbols;
pub use outline::{
    definitions, governed_lines, governed_lines_of_each, has_methods_outside, line_kinds,
};
pub use tokens::{Token, TokenKind, TokenStream};

const LANGUAGES: &str =
    "Rust, Python, JavaScript, TypeScript, Go, Java, C, C++, C#, Ruby and Markdown";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FileFormat {
    Markdown,
    Code(Language),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lookup {
    /// The SHA-256 of the definition's whole lines, in hex.
    Found { digest: String },
    /// The file has no such definition, but these have names like it.
    Gone { near: Vec<String> },
    /// The file cannot be taken apart, so all of it is governed.
    Unsupported { why: String },
}

/// An anchor whose definition is not there.
#[derive(Clone, Debug)]
pub struct Gone {
    /// As the lesson has it.
    pub anchor: String,
    near: Vec<String>,
}

impl Gone {
    /// The anchors in `patterns` that govern nothing, given what was looked up for each in each
    /// file that it matches.
    pub fn among(patterns: &Patterns, lookups: &[(&Pattern, Lookup)]) -> Vec<Self> {
        let gone = |anchor: &Pattern| {
            let mut own: Vec<_> =
                lookups.iter().filter(|(pattern, _)| *pattern == anchor).collect();
            // After a file is renamed, its old path stays in the lesson for other branches.
            if own.is_empty() {
                own.extend(lookups.iter().filter(|(other, _)| other.symbol() == anchor.symbol()));
            }
            let near = own.into_iter().map(|(_, lookup)| match lookup {
                Lookup::Gone { near } => Some(near.clone()),
                Lookup::Found { .. } | Lookup::Unsupported { .. } => None,
            });
            let near = near.collect::<Option<Vec<_>>>()?.into_iter().find(|near| !near.is_empty());
            Some(Self { anchor: anchor.to_string(), near: near.unwrap_or_default() })
        };
        patterns.includes().filter(|pattern| pattern.symbol().is_some()).filter_map(gone).collect()
    }
}

impl fmt::Display for Gone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not defined", self.anchor)?;
        if !self.near.is_empty() {
            write!(f, "; did you mean {}?", self.near.join(" or "))?;
        }
        Ok(())
    }
}

impl FileFormat {
    /// The language of the file at `path`, if it is one of [`LANGUAGES`].
    fn of(path: &str) -> Option<Self> {
        if markdown::is_page(path) {
            Some(Self::Markdown)
        } else {
            Language::of(path).map(Self::Code)
        }
    }

    fn can_read(self, source: &[u8]) -> bool {
        source.len() <= MAX_SOURCE_BYTES && (self != Self::Markdown || markdown::fits(source))
    }

    fn look_up(self, source: &[u8], symbol: &str) -> Result<Lookup> {
        let too_large = || {
            let most = MAX_SOURCE_BYTES >> 20;
            let why =
                format!("symbols are found only in files up to {most} MiB, or less if very dense");
            Lookup::Unsupported { why }
        };
        if !self.can_read(source) {
            return Ok(too_large());
        }
        let source = without_bom(source);
        match self {
            Self::Markdown => Ok(section(&source.to_str_lossy(), symbol)),
            #[cfg(feature = "symbols")]
            Self::Code(language) => {
                Ok(code::look_up(language, source, symbol)?.unwrap_or_else(too_large))
            }
            #[cfg(not(feature = "symbols"))]
            Self::Code(_) => {
                use crate::error::{Code, Error};
                Err(Error::new(Code::Unsupported, "this build cannot find symbols")
                    .hint("install git-lessons with its `symbols` feature."))
            }
        }
    }
}

impl Lookup {
    /// Several definitions count together: in the file's order only if that decides which is used.
    fn found(source: &[u8], extents: impl Iterator<Item = Range<usize>>, ordered: bool) -> Self {
        let lines = |extent: Range<usize>| {
            let end = extent.start + source[extent.clone()].trim_ascii_end().len();
            &source[lines_around(source, &(extent.start..end))]
        };
        let mut texts: Vec<&[u8]> = extents.map(lines).collect();
        if !ordered {
            texts.sort_unstable();
        }
        let mut hash = Sha256::new();
        for text in texts {
            hash.update(text.strip_suffix(b"\r").unwrap_or(text));
            hash.update(b"\n");
        }
        Self::Found { digest: hex::encode(hash.finalize()) }
    }
}

fn without_bom(source: &[u8]) -> &[u8] {
    &source[crate::text::bom_length(source)..]
}

fn section(source: &str, name: &str) -> Lookup {
    let page = Page::parse(source);
    let sections = sections(&page, name);
    if sections.is_empty() {
        let near = nearest(name, page.headings.iter().map(|heading| heading.text.as_str()));
        return Lookup::Gone { near: near.into_iter().map(String::from).collect() };
    }
    Lookup::found(source.as_bytes(), sections.into_iter(), false)
}

/// A heading may be named by its words or by its anchor.
fn sections(page: &Page, name: &str) -> Vec<Range<usize>> {
    let wanted = markdown::slug(name);
    let is_named = |heading: &&markdown::Heading| {
        heading.slug == wanted || markdown::slug(&heading.text) == wanted
    };
    page.headings.iter().filter(is_named).map(|heading| heading.section.clone()).collect()
}

#[cfg(all(test, feature = "symbols"))]
mod tests;
