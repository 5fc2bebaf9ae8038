//! The little that must be known of a file's language to split it into tokens.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::text::extension;

/// How a family of languages is written. Code that is pasted within a family still means the same.
pub struct Dialect {
    /// The family's extensions, or its files' whole names.
    names: &'static str,
    pub(super) line_comments: &'static [&'static str],
    pub(super) block_comment: Option<(&'static str, &'static str)>,
    /// The words that are never a variable's name, sorted. Data has none, and no variables either.
    keywords: &'static [&'static str],
    habits: &'static [Habit],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    /// Indentation decides what belongs to what.
    Indentation,
    /// `'a'` is `"a"`.
    EitherQuote,
    OptionalSemicolons,
    /// A string in triple quotes that stands alone is a comment.
    Docstrings,
    /// `'a` opens no string.
    Lifetimes,
    /// `import "net/http"` brings the name `http`.
    QuotedImports,
}

use Habit::*;

const DATA: Dialect =
    Dialect { names: "", line_comments: &[], block_comment: None, keywords: &[], habits: &[] };
const HASHES: Dialect = Dialect { line_comments: &["#"], ..DATA };
const SLASHES: Dialect =
    Dialect { line_comments: &["//"], block_comment: Some(("/*", "*/")), ..DATA };

static DIALECTS: [Dialect; 18] = [
    Dialect {
        names: "py pyi pyx bzl",
        keywords: PYTHON,
        habits: &[Indentation, EitherQuote, OptionalSemicolons, Docstrings],
        ..HASHES
    },
    Dialect {
        names: "js jsx mjs cjs ts tsx mts cts vue svelte",
        keywords: JAVASCRIPT,
        habits: &[EitherQuote, OptionalSemicolons],
        ..SLASHES
    },
    Dialect { names: "rs", keywords: RUST, habits: &[Lifetimes], ..SLASHES },
    Dialect { names: "go", keywords: GO, habits: &[OptionalSemicolons, QuotedImports], ..SLASHES },
    Dialect { names: "c h cc cpp cxx c++ hh hpp hxx m mm", keywords: C, ..SLASHES },
    Dialect { names: "java kt kts scala groovy gradle", keywords: MANAGED, ..SLASHES },
    Dialect { names: "cs", keywords: MANAGED, ..SLASHES },
    Dialect { names: "swift", keywords: MANAGED, ..SLASHES },
    Dialect { names: "dart", keywords: MANAGED, ..SLASHES },
    Dialect { names: "php", keywords: MANAGED, line_comments: &["//", "# "], ..SLASHES },
    Dialect {
        names: "rb rake",
        keywords: RUBY,
        habits: &[EitherQuote, OptionalSemicolons],
        ..HASHES
    },
    // A bare word is a program or its argument, so these are read as data.
    Dialect { names: "sh bash zsh", habits: &[OptionalSemicolons], ..HASHES },
    Dialect { names: "dockerfile containerfile", ..HASHES },
    Dialect { names: "yml yaml", habits: &[Indentation, EitherQuote], ..HASHES },
    Dialect { names: "toml tf hcl ini cfg conf properties makefile mk cmake", ..HASHES },
    Dialect { names: "sql", line_comments: &["--"], ..SLASHES },
    Dialect { names: "css scss less", habits: &[EitherQuote], ..SLASHES },
    Dialect {
        names: "html htm xml",
        block_comment: Some(("<!--", "-->")),
        habits: &[EitherQuote],
        ..DATA
    },
];

#[rustfmt::skip]
const PYTHON: &[&str] = &[
    "and", "as", "assert", "async", "await", "bool", "break", "bytes", "class", "cls", "continue",
    "def", "del", "dict", "elif", "else", "except", "finally", "float", "for", "from", "global",
    "if", "import", "in", "int", "is", "lambda", "list", "nonlocal", "not", "or", "pass", "raise",
    "return", "self", "set", "str", "try", "tuple", "while", "with", "yield",
];
#[rustfmt::skip]
const JAVASCRIPT: &[&str] = &[
    "any", "as", "async", "await", "boolean", "break", "case", "catch", "class", "console", "const",
    "continue", "default", "delete", "do", "document", "else", "enum", "export", "extends", "false",
    "finally", "for", "from", "function", "globalThis", "if", "import", "in", "instanceof",
    "interface", "let", "module", "never", "new", "null", "number", "of", "private", "process",
    "public", "readonly", "return", "static", "string", "super", "switch", "this", "throw", "true",
    "try", "typeof", "undefined", "unknown", "var", "void", "while", "window", "yield",
];
#[rustfmt::skip]
const RUST: &[&str] = &[
    "as", "async", "await", "bool", "break", "char", "const", "continue", "crate", "dyn", "else",
    "enum", "f32", "f64", "false", "fn", "for", "i128", "i16", "i32", "i64", "i8", "if", "impl",
    "in", "isize", "let", "loop", "match", "mod", "move", "mut", "pub", "ref", "return", "self",
    "static", "str", "struct", "super", "trait", "true", "type", "u128", "u16", "u32", "u64", "u8",
    "unsafe", "use", "usize", "where", "while",
];
#[rustfmt::skip]
const GO: &[&str] = &[
    "any", "bool", "break", "byte", "case", "chan", "const", "continue", "default", "defer", "else",
    "error", "fallthrough", "false", "float32", "float64", "for", "func", "go", "goto", "if",
    "import", "int", "int16", "int32", "int64", "int8", "interface", "map", "nil", "package",
    "range", "return", "rune", "select", "string", "struct", "switch", "true", "type", "uint",
    "uint16", "uint32", "uint64", "uint8", "uintptr", "var",
];
#[rustfmt::skip]
const C: &[&str] = &[
    "auto", "bool", "break", "case", "catch", "char", "class", "const", "constexpr", "continue",
    "default", "delete", "do", "double", "else", "enum", "extern", "false", "float", "for", "goto",
    "if", "inline", "int", "long", "namespace", "new", "nullptr", "return", "short", "signed",
    "size_t", "sizeof", "static", "struct", "switch", "template", "this", "throw", "true", "try",
    "typedef", "typename", "union", "unsigned", "using", "virtual", "void", "volatile", "while",
];
#[rustfmt::skip]
const RUBY: &[&str] = &[
    "and", "begin", "break", "case", "class", "def", "do", "else", "elsif", "end", "ensure",
    "false", "for", "if", "in", "module", "next", "nil", "not", "or", "puts", "raise", "redo",
    "require", "rescue", "retry", "return", "self", "super", "then", "true", "unless", "until",
    "when", "while", "yield",
];
/// The languages that descend from Java share most of their words.
#[rustfmt::skip]
const MANAGED: &[&str] = &[
    "as", "async", "await", "bool", "boolean", "break", "byte", "case", "catch", "char", "class",
    "const", "continue", "decimal", "def", "default", "do", "double", "else", "enum", "false",
    "final", "finally", "float", "for", "foreach", "fun", "func", "function", "guard", "if",
    "import", "in", "instanceof", "int", "interface", "is", "let", "lock", "long", "new", "nil",
    "null", "object", "out", "override", "private", "protected", "public", "readonly", "ref",
    "return", "self", "short", "static", "string", "super", "switch", "synchronized", "this",
    "throw", "throws", "true", "try", "using", "val", "var", "void", "when", "while", "yield",
];

/// A hook asks about the path of every hunk in the ledger.
static BY_NAME: LazyLock<HashMap<&str, &Dialect>> = LazyLock::new(|| {
    let names =
        |dialect: &'static Dialect| dialect.names.split(' ').zip(std::iter::repeat(dialect));
    DIALECTS.iter().flat_map(names).collect()
});

impl Dialect {
    /// Any other file is data, with no comments.
    pub fn of(path: &str) -> &'static Self {
        BY_NAME.get(suffix(path).as_str()).copied().unwrap_or(&DATA)
    }

    /// Whether two files are of one family. An unknown extension is a family of its own.
    pub fn are_kin(one: &str, other: &str) -> bool {
        let names = Self::of(one).names;
        suffix(one) == suffix(other) || (!names.is_empty() && names == Self::of(other).names)
    }

    pub fn has(&self, habit: Habit) -> bool {
        self.habits.contains(&habit)
    }

    pub fn has_variables(&self) -> bool {
        !self.keywords.is_empty()
    }

    pub(super) fn is_keyword(&self, word: &[u8]) -> bool {
        self.keywords.binary_search_by(|keyword| keyword.as_bytes().cmp(word)).is_ok()
    }
}

/// A file's extension, or its name if it has none, as `Dockerfile` has not.
fn suffix(path: &str) -> String {
    let extension = extension(path);
    let name = path.rsplit('/').next().unwrap_or_default();
    if extension.is_empty() { name.to_lowercase() } else { extension }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_are_sorted() {
        assert!(DIALECTS.iter().all(|dialect| dialect.keywords.is_sorted()));
    }

    #[test]
    fn an_unknown_extension_is_a_family_of_its_own() {
        assert!(Dialect::are_kin("a.tsx", "lib/b.MJS") && Dialect::are_kin("a.ex", "b.ex"));
        assert!(!Dialect::are_kin("a.ex", "b.zig") && !Dialect::are_kin("Justfile", "Procfile"));
    }
}
