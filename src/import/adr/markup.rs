//! reStructuredText and AsciiDoc as Markdown, as far as a decision record needs: its headings,
//! fields, lists, links and code.

use std::sync::LazyLock;

use regex::Regex;

use crate::import::wording::pattern;
use crate::text::extension;

/// Each pattern is replaced in a line of prose, in order.
type Rewrites = LazyLock<Vec<(Regex, &'static str)>>;

static RST: Rewrites = LazyLock::new(|| {
    vec![
        (pattern(r"^\s*\.\. (?:note|warning|important|tip|caution|attention)::\s*"), ""),
        (pattern(r"^\s*\.\.(?: .*)?$"), ""),
        (pattern(r"^:([\w -]+):\s+"), "- $1: "),
        (pattern(r"^(\s*)#\. "), "${1}1. "),
        (pattern(r"(?::\w+:)?`([^`<]+?)\s*<([^`>]+)>`_{0,2}"), "[$1]($2)"),
        (pattern(r":(?:doc|ref):`([^`]+)`"), "[$1]($1)"),
        (pattern(r":\w+:(`[^`]+`)"), "$1"),
        (pattern(r"`([^`]+)`__?\b"), "$1"),
        (pattern(r"::$"), ":"),
    ]
});
/// A key and its value, as a row of a `list-table`.
static RST_ROW: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^ +\* - (.+)\n +- "));
static ASCIIDOC: Rewrites = LazyLock::new(|| {
    vec![
        (pattern(r"^(?://.*|\[.*\]|\|?={3,}|\*{4,}|_{4,}|\+|:[\w!-]+:|\w+::\S*\[.*\])$"), ""),
        (pattern(r"^:([\w-]+):\s+"), "- $1: "),
        (pattern(r"^(\w[\w ]*)::$"), "###### $1"),
        (pattern(r"^(\w[\w ]*)::\s+"), "- $1: "),
        (pattern(r"^\*{2,} "), "  - "),
        (pattern(r"^\.+ "), "1. "),
        (pattern(r"(?:link:|xref:|(https?:))([^\s\[]+)\[([^\]]*)\]"), "[$3]($1$2)"),
        (pattern(r"<<([^,>]+),\s*([^>]+)>>"), "[$2]($1)"),
    ]
});

/// Whether the file is in one of the two languages.
pub fn is_other_markup(path: &str) -> bool {
    converter(path).is_some()
}

/// `None` if the file is in neither language.
pub fn to_markdown(path: &str, text: &str) -> Option<String> {
    converter(path).map(|convert| convert(text))
}

fn converter(path: &str) -> Option<fn(&str) -> String> {
    match extension(path).as_str() {
        "rst" => Some(from_rst),
        "adoc" | "asciidoc" => Some(from_asciidoc),
        _ => None,
    }
}

fn from_rst(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let text = RST_ROW.replace_all(text, "- $1: ");
    let mut lines = text.lines().map(str::trim_end).peekable();
    let (mut out, mut styles) = (Vec::new(), Vec::new());
    let mut has_overline = false;
    while let Some(line) = lines.next() {
        let underline = lines.peek().and_then(|next| adornment(next)).filter(|_| !line.is_empty());
        if adornment(line).is_some() {
            has_overline = true;
            continue;
        }
        if let Some(mark) = underline {
            // A style's level is the order in which it first appears.
            let style = (mark, has_overline);
            let level = styles.iter().position(|it| *it == style).unwrap_or_else(|| {
                styles.push(style);
                styles.len() - 1
            });
            out.push(format!("{} {}", "#".repeat(level.min(5) + 1), rewritten(line.trim(), &RST)));
            lines.next();
        } else {
            let prose = rewritten(line, &RST);
            let is_directive = line.trim_start().starts_with("..");
            let is_code = if is_directive { line.contains(" code") } else { line.ends_with("::") };
            let is_hidden = is_directive && !line.contains("::");
            out.push(prose);
            let is_inside = |next: &&str| next.is_empty() || indent(next) > indent(line);
            if is_code || is_hidden {
                let inside: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_inside)).collect();
                let code = crate::text::dedent(&inside.join("\n"));
                out.push(if is_code {
                    format!("```\n{}\n```", code.trim())
                } else {
                    String::new()
                });
            }
        }
        has_overline = false;
    }
    out.join("\n")
}

/// The mark that a line such as `=====` repeats.
fn adornment(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line.len() >= 3 && line.chars().all(|c| c == mark)).then_some(mark)
}

fn from_asciidoc(text: &str) -> String {
    let mut lines = text.lines().map(str::trim_end);
    let mut out = Vec::new();
    while let Some(line) = lines.next() {
        let title = line.trim_start_matches('=');
        if line.len() >= 4 && matches!(adornment(line), Some('-' | '.' | '/')) {
            let inside: Vec<&str> = lines.by_ref().take_while(|next| *next != line).collect();
            if !line.starts_with('/') {
                out.push(format!("```\n{}\n```", inside.join("\n")));
            }
        } else if title.len() < line.len() && title.starts_with(' ') {
            out.push("#".repeat(line.len() - title.len()) + title);
        } else {
            out.push(rewritten(line, &ASCIIDOC));
        }
    }
    out.join("\n")
}

fn rewritten(line: &str, rewrites: &Rewrites) -> String {
    rewrites.iter().fold(line.to_owned(), |line, (from, to)| from.replace_all(&line, *to).into())
}
