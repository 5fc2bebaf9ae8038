//! Markdown for GitHub, in which other people's text stays text and the whole fits a limit.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{inert, one_line};

const MAX_LINE_CHARS: usize = 400;
const MAX_BLOCK_CHARS: usize = 4000;
/// Kept free for the headings and the counts of what did not fit.
const RESERVE: usize = 2048;
/// As many items as a person reads of one list.
const SHORT_LIST: usize = 8;

/// How the addresses and references start that GitHub makes links of, unasked.
static AUTOLINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i):/|www|gh-").expect("a valid pattern"));

/// A page that grows by sections, up to a size in bytes.
pub struct BoundedPage {
    text: String,
    limit: usize,
    surplus: Surplus,
}

/// What becomes of the items that a short list has no room for.
#[derive(Clone, Copy)]
pub enum Surplus {
    /// `see` says where they are.
    Counted { see: &'static str },
    /// They are one click away.
    Folded,
}

impl BoundedPage {
    pub fn new(limit: usize, surplus: Surplus) -> Self {
        Self { text: String::new(), limit: limit.saturating_sub(RESERVE), surplus }
    }

    pub fn paragraph(&mut self, markdown: &str) {
        self.text.extend([markdown, "\n\n"]);
    }

    /// A heading over a list; nothing if the list is empty.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items = self.head(heading, items);
        self.list(&items);
    }

    /// As [`Self::section`], with a [`Self::short_list`].
    pub fn short_section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items = self.head(heading, items);
        self.short_list(items);
    }

    /// A list that shows only its first few items.
    pub fn short_list(&mut self, items: impl IntoIterator<Item = String>) {
        let items = Vec::from_iter(items);
        let (shown, rest) = items.split_at(items.len().min(SHORT_LIST));
        self.list(shown);
        match self.surplus {
            _ if rest.is_empty() => {}
            Surplus::Counted { see } => self.paragraph(&format!("And {} more; {see}.", rest.len())),
            Surplus::Folded => {
                self.paragraph(&format!("<details><summary>{} more</summary>", rest.len()));
                self.list(rest);
                self.paragraph("</details>");
            }
        }
    }

    fn head(&mut self, heading: &str, items: impl IntoIterator<Item = String>) -> Vec<String> {
        let items = Vec::from_iter(items);
        if !items.is_empty() {
            self.paragraph(&format!("### {heading}"));
        }
        items
    }

    fn list(&mut self, items: &[String]) {
        for (index, item) in items.iter().enumerate() {
            let item = format!("- {}\n", item.replace('\n', "\n  "));
            if self.text.len() + item.len() > self.limit {
                let left = items.len() - index;
                self.text.push_str(&format!("- **{left} more did not fit here.**\n"));
                break;
            }
            self.text.push_str(&item);
        }
        self.text.extend(items.first().map(|_| '\n'));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Prose on one line that formats nothing, links nowhere and notifies nobody. It must not
/// start a line.
pub fn plain(text: &str) -> String {
    let mut out = String::new();
    for c in clipped(&one_line(text), MAX_LINE_CHARS).chars() {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '|' | '~' | '$' => {
                out.extend(['\\', c]);
            }
            // Mentions and references are found after escapes are undone.
            '@' | '#' => out.push_str(&format!("{c}&#8288;")),
            _ => out.push(c),
        }
    }
    AUTOLINK.replace_all(&out, "$0&#8288;").into_owned()
}

/// A code span.
pub fn code(text: &str) -> String {
    let text = clipped(&one_line(text), MAX_LINE_CHARS);
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A fenced block, for a command whose line breaks matter.
pub fn block(text: &str) -> String {
    let shown = clipped(text, MAX_BLOCK_CHARS);
    let fence = "`".repeat(longest_ticks(&shown).max(2) + 1);
    let is_cut = text.chars().count() > MAX_BLOCK_CHARS;
    let warning = if is_cut { "\n**This is only its start: read the file.**" } else { "" };
    format!("{fence}sh\n{shown}\n{fence}{warning}")
}

fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", inert(&text[..end])),
        None => inert(text).into_owned(),
    }
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const MARKUP: &str = r"[a-c`*_~<>!&#|$=:\[\]()\\ \t\r\n-]{0,40}";

    #[test]
    fn prose_mentions_nobody_and_links_nowhere() {
        let text = plain("ask @team about #12 at https://a.example or www.b.example");
        for live in ["@team", "#12", "://", "www."] {
            assert!(!text.contains(live), "{text}");
        }
    }

    #[test]
    fn a_page_stays_within_its_limit_and_counts_what_it_leaves_out() {
        let mut page = BoundedPage::new(3024, Surplus::Folded);
        page.section("First", (0..100).map(|_| "x".repeat(97)));
        page.section("Second", ["y".repeat(97)]);
        let text = page.finish();
        assert!(text.len() <= 3024);
        assert!(text.contains("**91 more did not fit") && text.contains("**1 more did not fit"));
    }

    #[test]
    fn a_short_list_folds_or_counts_the_rest() {
        let page = |surplus| {
            let mut page = BoundedPage::new(10_000, surplus);
            page.short_list((1..=9).map(|n| n.to_string()));
            page.finish()
        };
        assert!(
            page(Surplus::Counted { see: "see there" })
                .ends_with("8\n\nAnd 1 more; see there.\n\n")
        );
        assert!(page(Surplus::Folded).ends_with("1 more</summary>\n\n- 9\n\n</details>\n\n"));
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn no_text_adds_to_the_structure_of_a_page(text in MARKUP) {
            let mut page = BoundedPage::new(10_000, Surplus::Folded);
            let item = format!("{} a {}\n{}", code(&text), plain(&text), block(&text));
            page.section("Heading", [item]);
            let page = page.finish();
            let structure: Vec<&str> = Parser::new_ext(&page, Options::all())
                .filter_map(|event| match event {
                    Event::Text(_) | Event::End(_) => None,
                    Event::Start(Tag::Heading { .. }) => Some("heading"),
                    Event::Start(Tag::List(_) | Tag::Item) => Some("list"),
                    Event::Start(Tag::CodeBlock(_)) => Some("block"),
                    Event::Code(_) => Some("code"),
                    _ => Some("other"),
                })
                .collect();
            prop_assert_eq!(structure, ["heading", "list", "list", "code", "block"], "{}", page);
        }
    }
}
