//! A lesson's body as HTML, in which all that its author wrote stays text.

use pulldown_cmark::{
    CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html,
};

const LINKED_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];
/// Below the page's own headings.
const HEADING: HeadingLevel = HeadingLevel::H4;

/// HTML is shown as it is written. An image becomes a link, since the page loads nothing. Any
/// address that is not of the web or of mail is shown after its text, in brackets.
pub fn to_html(markdown: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut link_ends = Vec::new();
    let events = Parser::new_ext(markdown, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::CodeBlock)),
        Event::Start(Tag::Heading { id, classes, attrs, .. }) => {
            Some(Event::Start(Tag::Heading { level: HEADING, id, classes, attrs }))
        }
        Event::End(TagEnd::Heading(_)) => Some(Event::End(TagEnd::Heading(HEADING))),
        Event::Start(
            Tag::Link { link_type, dest_url, title, id }
            | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let address = dest_url.to_ascii_lowercase();
            let is_linked = link_type == LinkType::Email
                || LINKED_SCHEMES.iter().any(|scheme| address.starts_with(scheme));
            link_ends.push(match (is_linked, link_type) {
                (true, _) => Some(Event::End(TagEnd::Link)),
                (false, LinkType::Autolink) => None,
                (false, _) => Some(Event::Text(format!(" ({dest_url})").into())),
            });
            is_linked.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => link_ends.pop().flatten(),
        other => Some(other),
    });
    let mut written = String::new();
    html::push_html(&mut written, events);
    written
}
