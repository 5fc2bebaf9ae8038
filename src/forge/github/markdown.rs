//! Markdown for GitHub, in which other people's text stays text and the whole fits a limit.

use crate::text::{inert, one_line};

const MAX_LINE_CHARS: usize = 400;
const MAX_BLOCK_CHARS: usize = 4000;
/// Kept free for the headings and the counts of what did not fit.
const RESERVE: usize = 1024;

/// A page that grows by sections, up to a size in bytes.
pub struct BoundedPage {
    text: String,
    limit: usize,
}

impl BoundedPage {
    pub fn new(limit: usize) -> Self {
        Self { text: String::new(), limit: limit.saturating_sub(RESERVE) }
    }

    pub fn paragraph(&mut self, markdown: &str) {
        self.text.extend([markdown, "\n\n"]);
    }

    /// A heading over a list; nothing if the list is empty.
    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        if items.is_empty() {
            return;
        }
        self.paragraph(&format!("### {heading}"));
        for (index, item) in items.iter().enumerate() {
            let item = format!("- {}\n", item.replace('\n', "\n  "));
            if self.text.len() + item.len() > self.limit {
                let left = items.len() - index;
                self.text.push_str(&format!("- **{left} more did not fit here.**\n"));
                break;
            }
            self.text.push_str(&item);
        }
        self.text.push('\n');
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
    out.replace("://", ":&#8288;//").replace("www.", "www&#8288;.")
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
        let mut page = BoundedPage::new(2000);
        page.section("First", (0..100).map(|_| "x".repeat(97)));
        page.section("Second", ["y".repeat(97)]);
        let text = page.finish();
        assert!(text.len() <= 2000);
        assert!(text.contains("**91 more did not fit") && text.contains("**1 more did not fit"));
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn no_text_adds_to_the_structure_of_a_page(text in MARKUP) {
            let mut page = BoundedPage::new(10_000);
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
