//! Other tools' Markdown files, as a loose header and a flat list of blocks.

use std::collections::HashMap;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::error::{Code, Error, Result};
use crate::lesson::split_list;
use crate::text::one_line;

/// Agents read a few tens of KiB of instructions at most.
const MAX_PAGE_BYTES: usize = 4 * 1024 * 1024;
const MAX_TITLE_CHARS: usize = 120;

pub struct BlockPage<'a> {
    /// Keys in lower case, each with the text beside it and the list items below it.
    header: HashMap<String, Vec<&'a str>>,
    pub content: &'a str,
    pub blocks: Vec<Block<'a>>,
}

/// A block at the top level, or an item of a list there.
pub struct Block<'a> {
    pub kind: BlockKind,
    /// Its Markdown, as written.
    pub source: &'a str,
    /// Where that starts in the page's content.
    pub start: usize,
    /// The words of its first paragraph, on one line, with code still in backticks.
    pub lead: String,
    /// The words after `lead`, on one line.
    pub rest: String,
    /// Whether it says more than `lead` does: a link's address, a nested list, an example.
    pub has_more: bool,
    /// Whether it opens with a link and has no sentence of its own, as in a table of contents.
    pub is_link: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Heading(HeadingLevel),
    Paragraph,
    Bullet,
    Numbered,
    /// Code or a table.
    Figure,
    Html,
}

impl Block<'_> {
    pub fn is_heading(&self) -> bool {
        matches!(self.kind, BlockKind::Heading(_))
    }

    pub fn is_code(&self) -> bool {
        self.kind == BlockKind::Figure && !self.source.lines().take(2).all(|it| it.contains('|'))
    }
}

impl<'a> BlockPage<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        if text.len() > MAX_PAGE_BYTES {
            let message = format!("a Markdown file may be at most {} MiB", MAX_PAGE_BYTES >> 20);
            return Err(Error::new(Code::TooLarge, message).hint("split it, and import the parts."));
        }
        let (header, content) = split_header(text).unwrap_or(("", text));
        Ok(Self { header: read_header(header), content, blocks: blocks(content) })
    }

    pub fn has(&self, key: &str) -> bool {
        self.header.contains_key(key)
    }

    pub fn value(&self, key: &str) -> Option<String> {
        let words: Vec<&str> = self.header.get(key)?.iter().map(|part| unquoted(part)).collect();
        Some(one_line(&words.join(" "))).filter(|value| !value.is_empty())
    }

    /// A value with commas, a list in brackets, or a list below the key.
    pub fn list(&self, key: &str) -> Vec<&'a str> {
        let items = self.header.get(key).into_iter().flatten().flat_map(|part| {
            let bracketed = part.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
            split_list(bracketed.unwrap_or(part))
        });
        items
            .map(|item| item.trim_matches(['"', '\'', ' ']))
            .filter(|item| !item.is_empty())
            .collect()
    }
}

fn split_header(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    if first.trim_end() != "---" {
        return None;
    }
    let header_len: usize =
        rest.split_inclusive('\n').take_while(|line| line.trim_end() != "---").map(str::len).sum();
    let (header, closing) = rest.split_at(header_len);
    // A page may as well open with a rule line.
    let first = header.lines().find(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let is_key =
        |key: &str| key.trim_end().chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let has_keys = first
        .is_none_or(|line| line.split_once(':').is_some_and(|(key, _)| is_key(key.trim_start())));
    Some((header, closing.strip_prefix("---").filter(|_| has_keys)?))
}

/// Cursor writes `globs: *.ts`, which is not YAML, so no YAML parser can read these headers.
fn read_header(header: &str) -> HashMap<String, Vec<&str>> {
    let mut keys: Vec<(String, Vec<&str>)> = Vec::new();
    for line in header.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let line = line.split(" # ").next().unwrap_or(line);
        match (
            line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '-'])),
            keys.last_mut(),
        ) {
            (Some((key, value)), _) => keys.push((key.trim().to_lowercase(), vec![value.trim()])),
            (None, Some((_, parts))) => parts.push(line.trim().trim_start_matches("- ")),
            (None, None) => {}
        }
    }
    for (_, parts) in &mut keys {
        parts.retain(|part| !matches!(*part, "[" | "]" | "|" | "|-" | ">" | ">-"));
    }
    keys.into_iter().collect()
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .iter()
        .find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote))
        .unwrap_or(text)
}

fn blocks(content: &str) -> Vec<Block<'_>> {
    let mut events = Parser::new_ext(content, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS)
        .into_offset_iter();
    let (mut blocks, mut item) = (Vec::new(), BlockKind::Bullet);
    while let Some((event, range)) = events.next() {
        let kind = match event {
            Event::Start(Tag::List(first_number)) => {
                item = if first_number.is_some() { BlockKind::Numbered } else { BlockKind::Bullet };
                continue;
            }
            Event::Start(Tag::Item) => item,
            Event::Start(Tag::Heading { level, .. }) => BlockKind::Heading(level),
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_)) => BlockKind::Figure,
            Event::Start(Tag::HtmlBlock) => BlockKind::Html,
            Event::Start(_) => BlockKind::Paragraph,
            _ => continue,
        };
        blocks.push(read_block(
            kind,
            range.start,
            content[range].trim_end(),
            events.by_ref().map(|(event, _)| event),
        ));
    }
    blocks
}

/// Consumes the events up to the end of the block that has just started.
fn read_block<'a>(
    kind: BlockKind,
    start: usize,
    source: &'a str,
    events: impl Iterator<Item = Event<'a>>,
) -> Block<'a> {
    let (mut lead, mut rest, mut has_link) = (String::new(), String::new(), false);
    let (mut depth, mut in_lead) = (0_usize, kind != BlockKind::Figure);
    let mut opening_link = None;
    for event in events {
        let words = if in_lead { &mut lead } else { &mut rest };
        match event {
            Event::End(_) if depth == 0 => break,
            Event::End(tag) => {
                depth -= 1;
                if tag == TagEnd::Link && opening_link == Some(0) {
                    opening_link = Some(words.len());
                }
                if matches!(tag, TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell) {
                    in_lead = false;
                    rest.push('\n');
                }
            }
            Event::Start(tag) => {
                depth += 1;
                if matches!(tag, Tag::Link { .. })
                    && in_lead
                    && !words.contains(char::is_alphabetic)
                {
                    opening_link = Some(0);
                }
                has_link |= matches!(tag, Tag::Link { .. });
                if matches!(tag, Tag::List(_) | Tag::CodeBlock(_) | Tag::Table(_)) {
                    in_lead = false;
                    rest.push('\n');
                }
            }
            Event::Text(text) | Event::InlineHtml(text) if !text.starts_with("<!--") => {
                words.push_str(&text)
            }
            Event::Code(code) => words.extend(["`", &code, "`"]),
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            _ => {}
        }
    }
    let rest: Vec<String> = rest.lines().map(one_line).filter(|line| !line.is_empty()).collect();
    let after_link = opening_link.and_then(|end| lead.get(end..)).map(str::trim);
    Block {
        kind,
        source,
        start,
        is_link: after_link.is_some_and(|words| !words.starts_with(char::is_alphanumeric)),
        lead: one_line(&lead),
        has_more: has_link || !rest.is_empty(),
        rest: rest.join("; "),
    }
}

/// `text`, cut between words if it is longer than `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((limit, _)) => format!(
            "{}…",
            text[..limit].rsplit_once(' ').map_or(&text[..limit], |(words, _)| words)
        ),
        None => text.to_owned(),
    }
}

/// The first sentence of `text`, cut to the length of a title.
pub fn title_of(text: &str) -> String {
    let sentence = &text[..sentence_end(text)];
    let sentence = sentence.trim_end_matches(['.', ':', '。', '：', ' ']);
    shortened(if sentence.is_empty() { text } else { sentence }, MAX_TITLE_CHARS)
}

pub fn sentence_end(text: &str) -> usize {
    let mut in_code = false;
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_abbreviation =
            || ["e.g", "i.e", "etc", " vs"].iter().any(|short| before.ends_with(short));
        match c {
            '`' => in_code = !in_code,
            _ if in_code => {}
            '。' => return at,
            '.' | '!' | '?'
                if after.starts_with(' ') && before.contains(' ') && !is_abbreviation() =>
            {
                return at + 1;
            }
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_are_read_in_every_form_that_editors_and_people_write() {
        for header in [
            "globs: *.ts,src/**/*.{js,jsx}",
            "Globs: \"*.ts, src/**/*.{js,jsx}\"",
            "globs: ['*.ts', \"src/**/*.{js,jsx}\"] # both",
            "globs:\n  - \"*.ts\"\n- src/**/*.{js,jsx}\nalwaysApply: false",
            "globs: [\n  \"*.ts\",\n  \"src/**/*.{js,jsx}\",\n]",
        ] {
            let text = format!("---\n{header}\n---\nText");
            assert_eq!(
                BlockPage::parse(&text).unwrap().list("globs"),
                ["*.ts", "src/**/*.{js,jsx}"],
                "{header}"
            );
        }
    }

    #[test]
    fn a_title_ends_with_its_sentence_and_not_inside_code_or_an_abbreviation() {
        assert_eq!(
            title_of("Run `a. b` first, e.g. daily. Then rest."),
            "Run `a. b` first, e.g. daily"
        );
        assert_eq!(title_of("金额用整数。不要用浮点数。"), "金额用整数");
        assert_eq!(title_of(&"é".repeat(500)).chars().count(), MAX_TITLE_CHARS + 1);
    }
}
