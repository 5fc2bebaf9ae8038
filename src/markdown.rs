//! What a Markdown page holds, as GitHub reads it: headings, anchors, links and mentions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

const MOST_MARKS: usize = 2_500_000;

#[derive(Default)]
pub struct Page {
    pub headings: Vec<Heading>,
    /// The anchors that are not made from a heading's words.
    pub ids: Vec<String>,
    /// The targets of links and images.
    pub links: Vec<TextSpan>,
    /// The `code` within lines.
    pub code: Vec<TextSpan>,
    /// All other text outside links, code blocks included.
    pub prose: Vec<Range<usize>>,
}

pub struct Heading {
    pub text: String,
    /// Its anchor, numbered if an earlier heading has the same.
    pub slug: String,
    /// The bytes from the heading to the next one that is not below it.
    pub section: Range<usize>,
    level: HeadingLevel,
}

pub struct TextSpan {
    pub text: String,
    pub offset: usize,
}

pub fn is_page(path: &str) -> bool {
    matches!(crate::text::extension(path).as_str(), "md" | "markdown" | "mdx")
}

/// Whether a page can be parsed in a few hundred megabytes. Any mark or line may become a node.
pub fn fits(source: &[u8]) -> bool {
    source.iter().filter(|byte| b"\n\r#*_-+>[]<!`~|&\\.)".contains(byte)).nth(MOST_MARKS).is_none()
}

impl Page {
    pub fn parse(source: &str) -> Self {
        let mut options =
            Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
        options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, source.starts_with("---"));

        let mut page = Self::default();
        let mut heading: Option<String> = None;
        let mut in_link = false;
        for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
            if let (Some(heading), Event::Text(text) | Event::Code(text)) = (&mut heading, &event) {
                heading.push_str(text);
            }
            let span = |text: &str| TextSpan { text: text.to_owned(), offset: range.start };
            match event {
                Event::Start(Tag::Heading { .. }) => heading = Some(String::new()),
                Event::End(TagEnd::Heading(level)) => {
                    let text = heading.take().unwrap_or_default();
                    page.add_heading(&text, level, range.start..source.len());
                }
                Event::Start(Tag::Link { link_type: LinkType::Email, .. }) => {}
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    in_link = true;
                    page.links.push(span(&dest_url));
                }
                Event::End(TagEnd::Link | TagEnd::Image) => in_link = false,
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    page.add_html(&source[range.clone()], range.start);
                }
                Event::Code(code) if !in_link => page.code.push(span(&code)),
                Event::Text(_) if !in_link => match page.prose.last_mut() {
                    // The parser cuts text at every character that might have been markup.
                    Some(last) if last.end == range.start => last.end = range.end,
                    Some(_) | None => page.prose.push(range),
                },
                _ => {}
            }
        }
        page.finish_headings();
        page
    }

    /// Everything that may follow `#` in a link to this page.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        self.headings.iter().map(|heading| &heading.slug).chain(&self.ids).map(String::as_str)
    }

    fn add_heading(&mut self, text: &str, level: HeadingLevel, section: Range<usize>) {
        // Site generators take `## Title {#id}`.
        let id = text.strip_suffix('}').and_then(|text| text.rsplit_once("{#"));
        self.ids.extend(id.map(|(_, id)| id.to_owned()));
        self.headings.push(Heading { text: text.trim().into(), slug: slug(text), section, level });
    }

    fn finish_headings(&mut self) {
        let mut uses: HashMap<String, usize> = HashMap::new();
        let mut open: Vec<&mut Heading> = Vec::new();
        for heading in &mut self.headings {
            while let Some(ended) = open.pop_if(|earlier| earlier.level >= heading.level) {
                ended.section.end = heading.section.start;
            }
            let earlier = uses.entry(heading.slug.clone()).and_modify(|n| *n += 1).or_default();
            if *earlier > 0 {
                heading.slug = format!("{}-{earlier}", heading.slug);
            }
            open.push(heading);
        }
    }

    fn add_html(&mut self, html: &str, offset: usize) {
        static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#"(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))"#;
            Regex::new(&format!(r"(?s)<!--.*?-->|\s(?i-u:(href|src|srcset|id|name))={value}"))
                .expect("the pattern is valid")
        });
        for found in ATTRIBUTE.captures_iter(html) {
            let mut groups = found.iter().skip(1).flatten();
            let (Some(name), Some(value)) = (groups.next(), groups.next()) else { continue };
            let span =
                |text: &str| TextSpan { text: text.to_owned(), offset: offset + value.start() };
            match name.as_str().to_ascii_lowercase().as_str() {
                "id" | "name" => self.ids.push(value.as_str().to_owned()),
                "srcset" => {
                    let choices = value.as_str().split(", ");
                    let targets = choices.filter_map(|choice| choice.split_whitespace().next());
                    self.links.extend(targets.map(span));
                }
                _ => self.links.push(span(value.as_str())),
            }
        }
    }
}

/// The anchor that GitHub gives a heading.
pub fn slug(heading: &str) -> String {
    let is_kept = |c: &char| {
        c.is_alphanumeric()
            || " -_".contains(*c)
            || unicode_normalization::char::is_combining_mark(*c)
    };
    heading.to_lowercase().chars().filter(is_kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchors_are_those_that_github_makes() {
        let page = Page::parse(
            "---\ntitle: x\n---\n# The `--json` flag & *more*!\n## 安装 指南\nUse\n---\n# Use\n\
             ```\n# comment\n```\n<a name=\"Old\"></a>",
        );
        let expected = ["the---json-flag--more", "安装-指南", "use", "use-1", "Old"];
        assert_eq!(Vec::from_iter(page.anchors()), expected);
    }

    #[test]
    fn links_in_code_and_comments_are_not_links() {
        let page = Page::parse(
            "[a](a.md) `[b](b.md)` ![c][ref] <me@example.com> <!-- <img src=d.png> -->\n\n\
             \x20   [e](e.md)\n\n<p>\n<img\n src='f.png' srcset=\"g.png 2x\">\n\n[ref]: <c c.png>",
        );
        let targets = Vec::from_iter(page.links.iter().map(|link| link.text.as_str()));
        assert_eq!(targets, ["a.md", "c c.png", "f.png", "g.png"]);
    }
}
