//! The programming languages that we have grammars for, and parsing one within limits.

use crate::text::extension;

/// It parses from the names that ast-grep knows it by.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Language {
    #[strum(to_string = "rust", serialize = "rs")]
    Rust,
    #[strum(to_string = "python", serialize = "py")]
    Python,
    #[strum(to_string = "javascript", serialize = "js", serialize = "jsx")]
    JavaScript,
    #[strum(to_string = "typescript", serialize = "ts")]
    TypeScript,
    Tsx,
    #[strum(to_string = "go", serialize = "golang")]
    Go,
    Java,
    C,
    #[strum(to_string = "cpp", serialize = "c++", serialize = "cc", serialize = "cxx")]
    Cpp,
    #[strum(to_string = "csharp", serialize = "c#", serialize = "cs")]
    CSharp,
    #[strum(to_string = "ruby", serialize = "rb")]
    Ruby,
}

impl Language {
    /// The language of the file at `path`, by its extension.
    pub fn of(path: &str) -> Option<Self> {
        Some(match extension(path).as_str() {
            "rs" => Self::Rust,
            "py" | "pyi" | "py3" | "bzl" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "tsx" => Self::Tsx,
            "go" => Self::Go,
            "java" => Self::Java,
            "c" => Self::C,
            "h" | "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "cu" | "ino" => Self::Cpp,
            "cs" => Self::CSharp,
            "rb" | "rake" | "rbw" | "gemspec" => Self::Ruby,
            _ => return None,
        })
    }
}

pub(super) const MAX_SOURCE_BYTES: usize = 8 << 20;

#[cfg(feature = "symbols")]
mod parsing {
    use std::ops::ControlFlow;
    use std::time::{Duration, Instant};

    use tree_sitter::{ParseOptions, ParseState, Tree};

    use super::{Language, MAX_SOURCE_BYTES};
    use crate::error::{Code, Context, Error, Result};
    use crate::syntax::meter;

    /// The tree of several megabytes of usual code takes so much.
    const MAX_TREE_BYTES: usize = 400 << 20;

    impl Language {
        pub fn grammar(self) -> tree_sitter::Language {
            let grammar = match self {
                Self::Rust => tree_sitter_rust::LANGUAGE,
                Self::Python => tree_sitter_python::LANGUAGE,
                Self::JavaScript => tree_sitter_javascript::LANGUAGE,
                Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
                Self::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
                Self::Go => tree_sitter_go::LANGUAGE,
                Self::Java => tree_sitter_java::LANGUAGE,
                Self::C => tree_sitter_c::LANGUAGE,
                Self::Cpp => tree_sitter_cpp::LANGUAGE,
                Self::CSharp => tree_sitter_c_sharp::LANGUAGE,
                Self::Ruby => tree_sitter_ruby::LANGUAGE,
            };
            grammar.into()
        }

        /// The syntax tree of `source`, syntax errors and all. It fails with [`Code::TooLarge`]
        /// if the source is too large, or takes too long.
        pub fn parse(self, source: &[u8]) -> Result<Tree> {
            let tree = self.parse_if_it_fits(source)?;
            tree.ok_or_else(|| Error::new(Code::TooLarge, "it is too large to parse"))
        }

        /// As [`Self::parse`], but `None` if the source or its tree is too large.
        pub fn parse_if_it_fits(self, source: &[u8]) -> Result<Option<Tree>> {
            if source.len() > MAX_SOURCE_BYTES {
                return Ok(None);
            }
            let mut parser = meter::parser();
            parser.set_language(&self.grammar()).context(Code::Unsupported, "no grammar")?;

            // Some twenty times what sound code takes. Recovering from errors can take for ever.
            let patience = Duration::from_secs(3) + Duration::from_micros(5 * source.len() as u64);
            let (started, before) = (Instant::now(), meter::asked());
            let fits = || meter::asked().wrapping_sub(before) < MAX_TREE_BYTES;
            let mut watch = |_: &ParseState| match fits() && started.elapsed() < patience {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            let options = ParseOptions::new().progress_callback(&mut watch);
            let mut from = |offset: usize, _| source.get(offset..).unwrap_or_default();
            match parser.parse_with_options(&mut from, None, Some(options)) {
                None if fits() => Err(Error::new(
                    Code::TooLarge,
                    format!("it could not be parsed in {} seconds", patience.as_secs()),
                )),
                tree => Ok(tree),
            }
        }
    }
}
