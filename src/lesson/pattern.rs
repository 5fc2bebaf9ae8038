//! Patterns of paths. A literal is compared; a glob is compiled only when it could match.

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

use bstr::ByteSlice;
use globset::{Candidate, GlobBuilder, GlobSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::braces::{MAX_ALTERNATIVES, expand_braces};
use crate::error::{Code, Error, Result};

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_PATTERNS: usize = 2000;

/// One item of `files`, `paths`, `allow` or `skip_branches`.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    excludes: bool,
    symbol: Option<String>,
    /// What the braces expand to.
    alternatives: Vec<Alternative>,
}

#[derive(Clone, Debug)]
struct Alternative {
    /// The file or folder that every match is at or below.
    root: String,
    wildcard: Option<Wildcard>,
}

#[derive(Clone, Debug)]
struct Wildcard {
    glob: String,
    /// The longest piece of plain text, which every match contains.
    needle: String,
    compiled: OnceLock<Option<GlobSet>>,
}

impl Pattern {
    /// Rewrites a pattern typed in `folder` (as `resolve` maps paths) to one from the root.
    pub fn rebased(typed: &str, resolve: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let (bang, rest) = typed.strip_prefix('!').map_or(("", typed), |rest| ("!", rest));
        let (path, symbol) = split_symbol(rest);
        let mut from_root = resolve(path)?;
        if from_root.is_empty() {
            from_root = "**".into();
        } else if floats(path) && from_root != path {
            from_root = resolve(&format!("**/{path}"))?;
        } else if !floats(path) && floats(&from_root) {
            from_root.insert(0, '/');
        }
        let anchor = symbol.map(|symbol| format!("#{symbol}")).unwrap_or_default();
        format!("{bang}{from_root}{anchor}").parse()
    }

    /// A pattern that matches the file at `path`, whatever characters its name has.
    pub fn of_file(path: &str) -> Result<Self> {
        let is_exact = |pattern: &Self| {
            !pattern.excludes && pattern.symbol.is_none() && pattern.matches(path.as_bytes())
        };
        let exact = path.parse().ok().filter(is_exact);
        exact.map_or_else(|| format!("/{}", path.replace([',', '#'], "?")).parse(), Ok)
    }

    /// As [`Self::of_file`], for one definition in it if there is a `symbol`.
    pub fn of_place(path: &str, symbol: Option<&str>) -> Result<Self> {
        let file = Self::of_file(path)?;
        symbol.map_or(Ok(file.clone()), |symbol| format!("{file}#{symbol}").parse())
    }

    /// Whether it names files or folders, and has no wildcard.
    pub fn is_literal(&self) -> bool {
        self.alternatives.iter().all(|alternative| alternative.wildcard.is_none())
    }

    pub fn everything() -> Self {
        let alternatives = vec![Alternative { root: String::new(), wildcard: None }];
        Self { text: "**".into(), excludes: false, symbol: None, alternatives }
    }

    pub fn excludes(&self) -> bool {
        self.excludes
    }

    /// The definition or heading after `#`.
    pub fn symbol(&self) -> Option<&str> {
        self.symbol.as_deref()
    }

    /// The files and folders that every match is at or below; `""` is the top.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.alternatives.iter().map(|alternative| alternative.root.as_str())
    }

    /// The pattern as globs from the root, with its braces expanded.
    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.alternatives.iter().map(|alternative| match &alternative.wildcard {
            Some(wildcard) => wildcard.glob.as_str(),
            None if alternative.root.is_empty() => "**",
            None => alternative.root.as_str(),
        })
    }

    /// Whether `path`, or a folder above it, matches.
    pub fn matches(&self, path: &[u8]) -> bool {
        self.alternatives.iter().any(|alternative| {
            is_within(path, alternative.root.as_bytes())
                && alternative.wildcard.as_ref().is_none_or(|wildcard| wildcard.matches(path))
        })
    }

    /// As [`Self::matches`], but a pattern that points inside a submodule takes in all of it.
    pub fn covers(&self, path: &[u8], is_submodule: bool) -> bool {
        self.matches(path)
            || (is_submodule
                && !self.excludes
                && self.roots().any(|root| is_within(root.as_bytes(), path)))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let invalid =
            |why: &str| Error::new(Code::InvalidLesson, format!("the pattern `{text:.80}` {why}"));
        if text.len() > MAX_PATTERN_BYTES {
            return Err(invalid(&format!("is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let (path, symbol) = split_symbol(text.strip_prefix('!').unwrap_or(text));
        if path.is_empty() {
            return Err(invalid("names no path"));
        }
        let paths = expand_braces(path)
            .ok_or_else(|| invalid(&format!("has more than {MAX_ALTERNATIVES} alternatives")))?;
        if paths.iter().any(|path| path.split('/').any(|part| part == "..")) {
            return Err(invalid("has `..` in it; patterns start at the repository's root"));
        }
        Ok(Self {
            text: text.to_owned(),
            excludes: text.starts_with('!'),
            symbol: symbol.map(String::from),
            alternatives: paths.iter().map(|path| Alternative::new(path)).collect(),
        })
    }
}

impl Alternative {
    fn new(path: &str) -> Self {
        let mut parts: Vec<&str> =
            path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if floats(path) {
            parts.insert(0, "**");
        }
        let plain = parts.iter().take_while(|part| !is_wild(part)).count();
        let wildcard = (plain < parts.len()).then(|| {
            let pieces = parts[plain..].iter().flat_map(|part| part.split(['*', '?']));
            Wildcard {
                glob: parts.join("/"),
                needle: pieces.max_by_key(|piece| piece.len()).unwrap_or_default().to_owned(),
                compiled: OnceLock::new(),
            }
        });
        Self { root: parts[..plain].join("/"), wildcard }
    }
}

impl Wildcard {
    fn matches(&self, path: &[u8]) -> bool {
        path.contains_str(&self.needle)
            // A glob too large to compile matches everything, so that it never hides a change.
            && self.compiled.get_or_init(|| self.compile()).as_ref().is_none_or(|set| set.is_match_candidate(&Candidate::from_bytes(path)))
    }

    fn compile(&self) -> Option<GlobSet> {
        let mut escaped = String::new();
        for c in self.glob.chars() {
            if "[]{}\\".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        let mut set = GlobSet::builder();
        for glob in [format!("{escaped}/**"), escaped] {
            set.add(
                GlobBuilder::new(&glob)
                    .literal_separator(true)
                    .backslash_escape(true)
                    .build()
                    .ok()?,
            );
        }
        set.build().ok()
    }
}

fn is_wild(text: &str) -> bool {
    text.contains('*') || text.contains('?')
}

/// Whether the pattern matches at any depth.
fn floats(path: &str) -> bool {
    is_wild(path) && !path.trim_end_matches('/').contains('/')
}

fn is_within(path: &[u8], root: &[u8]) -> bool {
    root.is_empty() || matches!(path.strip_prefix(root), Some([] | [b'/', ..]))
}

/// The file that a path, or a path with a symbol, is in.
pub fn file_of(name: &str) -> &str {
    split_symbol(name).0
}

/// Splits `cart.py#Cart.total`. A `#` that follows no file extension, as in `C#/`, is plain text.
pub fn split_symbol(text: &str) -> (&str, Option<&str>) {
    let has_extension = |path: &str| {
        path.rsplit_once('.').is_some_and(|(_, end)| {
            !end.is_empty() && end.chars().all(|c| c.is_ascii_alphanumeric() || c == '+')
        })
    };
    text.match_indices('#')
        .map(|(at, _)| (&text[..at], text[at + 1..].trim()))
        .find(|(path, symbol)| has_extension(path) && !symbol.is_empty())
        .map_or((text, None), |(path, symbol)| (path, Some(symbol)))
}

/// An ordered list of patterns, in which the last match wins.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Patterns(Vec<Pattern>);

impl Patterns {
    fn parse(texts: &[String]) -> Result<Self> {
        let invalid = |message: String| Err(Error::new(Code::InvalidLesson, message));
        let (mut patterns, mut expanded) = (Vec::new(), 0);
        for text in texts {
            let pattern: Pattern = text.parse()?;
            expanded += pattern.alternatives.len();
            if expanded > MAX_PATTERNS {
                return invalid(format!("a list may expand to at most {MAX_PATTERNS} patterns"));
            }
            if pattern.excludes && pattern.symbol.is_some() {
                return invalid(format!(
                    "`{pattern}` excludes a symbol; only files can be excluded"
                ));
            }
            patterns.push(pattern);
        }
        Ok(Self(patterns))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pattern> {
        self.0.iter()
    }

    /// The patterns that take files in.
    pub fn includes(&self) -> impl Iterator<Item = &Pattern> {
        self.iter().filter(|pattern| !pattern.excludes)
    }

    /// The files and folders that every match is at or below; `""` is the top.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.includes().flat_map(Pattern::roots)
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.covers(path, false)
    }

    /// As [`Self::matches`], but a pattern that points inside a submodule takes in all of it.
    pub fn covers(&self, path: &[u8], is_submodule: bool) -> bool {
        self.covering(path, is_submodule).next().is_some()
    }

    /// Whether `path` matches, or is a folder that some pattern points into.
    pub fn touches(&self, path: &str) -> bool {
        self.matches(path.as_bytes())
            || self.roots().any(|root| root != path && is_within(root.as_bytes(), path.as_bytes()))
            || (path.is_empty() && !self.is_empty())
    }

    /// The patterns that take `path` in, and that no later one overrules.
    pub fn covering(&self, path: &[u8], is_submodule: bool) -> impl Iterator<Item = &Pattern> {
        let last_first =
            self.0.iter().rev().filter(move |pattern| pattern.covers(path, is_submodule));
        last_first.take_while(|pattern| !pattern.excludes)
    }
}

impl FromIterator<Pattern> for Patterns {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        Self(patterns.into_iter().collect())
    }
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let texts: Vec<String> = super::lenient::words(input)?;
        Self::parse(&texts).map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Patterns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::text::some_of(&self.0, usize::MAX))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.text)
    }
}

#[cfg(test)]
mod tests;
