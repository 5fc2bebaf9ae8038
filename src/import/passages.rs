//! Cutting a page of instructions into rules, each of which says the same when read alone.

use std::sync::LazyLock;

use pulldown_cmark::HeadingLevel;
use regex::Regex;

use super::markdown::{Block, BlockKind};
use crate::export::{BLOCK_END, BLOCK_START};

/// Words of a heading or a lead-in under which "Use global state" means the opposite.
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "don['’]?ts?|not|never|avoid|forbidden|prohibited|banned|anti-?patterns?|mistakes|bad";
    Regex::new(&format!(r"(?i)\b({words})\b|禁止|不要|避免")).expect("a valid pattern")
});
/// A heading that is itself a rule.
static ORDERS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(always|prefer|only|use)\s+\S|\smust\s|必须").expect("a valid pattern")
});
static OUTER_TAGS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(\s*<[^>]*>)+|(</[^>]*>\s*)+$").expect("a valid pattern"));

pub struct Rule {
    pub text: String,
    /// The words of its nested items, steps and examples.
    pub details: Vec<String>,
    /// The Markdown that it was read from.
    pub source: String,
    pub has_more: bool,
    pub heading: Option<String>,
}

pub fn rules(blocks: &[Block<'_>]) -> Vec<Rule> {
    let mut is_exported = false;
    let written: Vec<&Block<'_>> = blocks
        .iter()
        .filter(|block| {
            is_exported = (is_exported || block.source.contains(BLOCK_START))
                && !block.source.contains(BLOCK_END);
            !is_exported
        })
        .collect();
    let mut sections = written.chunk_by(|_, next| !next.is_heading()).peekable();
    let (mut rules, mut headings) = (Vec::new(), Vec::<(HeadingLevel, &str)>::new());
    while let Some(blocks) = sections.next() {
        if let BlockKind::Heading(level) = blocks[0].kind {
            headings.retain(|(above, _)| *above < level);
            headings.push((level, &blocks[0].lead));
            let has_parts =
                |next: &&[&Block<'_>]| matches!(next[0].kind, BlockKind::Heading(it) if it > level);
            if blocks.len() == 1 && !sections.peek().is_some_and(has_parts) {
                rules.extend(bare_heading(blocks[0], &headings));
            }
        }
        rules.extend(section(blocks, &headings));
    }
    rules
}

/// `text`, after the headings and the lead-in without which it would say something else.
fn in_context(headings: &[(HeadingLevel, &str)], lead_in: Option<&str>, text: &str) -> String {
    let is_needed = |heading: &str| FORBIDS.is_match(heading) || ORDERS.is_match(heading);
    let needed = headings.iter().map(|(_, text)| *text).skip_while(|text| !is_needed(text));
    let labels = needed.chain(lead_in).map(|label| label.trim_end_matches([':', '：', '.']));
    labels.chain([text]).collect::<Vec<_>>().join(": ")
}

/// A heading with nothing below it is a rule, if it is a sentence.
fn bare_heading(block: &Block<'_>, headings: &[(HeadingLevel, &str)]) -> Option<Rule> {
    let (_, above) = headings.split_last()?;
    let is_sentence = block.lead.split(' ').count() >= 3 || FORBIDS.is_match(&block.lead);
    is_sentence.then(|| Rule::new(in_context(above, None, &block.lead), block, above))
}

/// The rules in the blocks below the last of `headings`.
fn section(blocks: &[&Block<'_>], headings: &[(HeadingLevel, &str)]) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    // The paragraph that introduces the list at hand, such as "Never:".
    let mut lead_in: Option<&str> = None;
    for (at, block) in blocks.iter().enumerate() {
        let new =
            |lead_in, text: &str| Rule::new(in_context(headings, lead_in, text), block, headings);
        match block.kind {
            BlockKind::Heading(_) => {}
            BlockKind::Html => {
                rules.extend(prose_in_tags(block.source).map(|text| new(None, &text)))
            }
            BlockKind::Paragraph => {
                let next = blocks.get(at + 1).map(|next| next.kind);
                let has_list = matches!(next, Some(BlockKind::Bullet | BlockKind::Numbered));
                lead_in = (has_list && is_label(block)).then_some(&block.lead);
                if lead_in.is_none() || next == Some(BlockKind::Numbered) {
                    rules.push(new(None, &block.lead));
                }
            }
            // Steps and examples make sense only together with what introduces them.
            BlockKind::Numbered if lead_in.is_some() => {
                rules.last_mut().into_iter().for_each(|rule| rule.append(block))
            }
            BlockKind::Figure => match (rules.last_mut(), headings.split_last()) {
                (Some(rule), _) => rule.append(block),
                (None, named) => {
                    let text = named.map_or("Example".to_owned(), |((_, name), above)| {
                        in_context(above, None, name)
                    });
                    rules.push(Rule { has_more: true, ..Rule::new(text, block, headings) });
                }
            },
            BlockKind::Bullet | BlockKind::Numbered => rules.push(new(lead_in, &block.lead)),
        }
    }
    rules
}

fn is_label(paragraph: &Block<'_>) -> bool {
    let Block { lead, source, .. } = paragraph;
    let is_fragment = lead.split(' ').count() <= 3 && !lead.ends_with(['.', '。', '!']);
    lead.ends_with([':', '：'])
        || (source.starts_with("**") && source.ends_with("**"))
        || (is_fragment && FORBIDS.is_match(lead))
}

/// The lines between tags such as `<rules>`, which Markdown takes for HTML. Comments are not rules.
fn prose_in_tags(html: &str) -> impl Iterator<Item = String> {
    let is_comment = |text: &str| text.trim_start().starts_with("<!--");
    let lines = html.lines().filter(move |line| !is_comment(html) && !is_comment(line));
    let prose = |line| {
        OUTER_TAGS.replace_all(line, "").trim().trim_start_matches(['-', '*', ' ']).to_owned()
    };
    lines.map(prose).filter(|text| !text.is_empty())
}

impl Rule {
    fn new(text: String, block: &Block<'_>, headings: &[(HeadingLevel, &str)]) -> Self {
        let heading =
            headings.last().filter(|(level, text)| *level != HeadingLevel::H1 && !text.is_empty());
        Self {
            text,
            details: Vec::from_iter((!block.rest.is_empty()).then(|| block.rest.clone())),
            source: block.source.to_owned(),
            has_more: block.has_more,
            heading: heading.map(|(_, text)| (*text).to_owned()),
        }
    }

    fn append(&mut self, block: &Block<'_>) {
        self.source.extend(["\n\n", block.source]);
        self.details.extend(
            [&block.lead, &block.rest].into_iter().filter(|words| !words.is_empty()).cloned(),
        );
        self.has_more = true;
    }

    pub fn is_advice(&self) -> bool {
        let only_includes = self.text.split(' ').all(|word| word.starts_with('@'));
        let is_preamble = self.text.starts_with("This file provides guidance");
        self.text.contains(char::is_alphanumeric)
            && !only_includes
            && !is_preamble
            && !self.text.contains("`git lessons")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::markdown::BlockPage;

    fn texts(markdown: &str) -> Vec<String> {
        rules(&BlockPage::parse(markdown).unwrap().blocks)
            .into_iter()
            .filter(Rule::is_advice)
            .map(|rule| rule.text)
            .collect()
    }

    #[test]
    fn an_item_keeps_the_heading_or_lead_in_that_reverses_it() {
        let markdown = "## Don't\n- Use globals\n\n## Git\n- Rebase\n\nNever:\n- force push\n\n**Avoid**\n- merges";
        assert_eq!(
            texts(markdown),
            ["Don't: Use globals", "Rebase", "Never: force push", "Avoid: merges"]
        );
    }

    #[test]
    fn no_prohibition_is_turned_into_an_order() {
        for (markdown, rule) in [
            ("## Don'ts\n### Database\n- Concatenate SQL", "Don'ts: Database: Concatenate SQL"),
            ("## Never do this\nDeploy from a laptop.", "Never do this: Deploy from a laptop."),
            ("## Avoid\nThese bit us:\n- Use floats", "Avoid: These bit us: Use floats"),
            ("Avoid\n- Default exports", "Avoid: Default exports"),
            ("## Avoid\n### Types\n## Style\n- Be brief", "Be brief"),
        ] {
            assert_eq!(texts(markdown), [rule]);
        }
    }

    #[test]
    fn a_rule_may_be_a_heading_stand_in_tags_or_follow_a_rule_line() {
        for (markdown, rule) in [
            ("# Rules of this house\n### Never commit secrets\n### Notes", "Never commit secrets"),
            ("### Always run make\nIt is quick.", "Always run make: It is quick."),
            ("<critical>\n<rule>Return a Vec<T></rule>\n</critical>", "Return a Vec<T>"),
            ("---\n- Be brief\n\n---\n", "Be brief"),
        ] {
            assert_eq!(texts(markdown), [rule]);
        }
    }

    #[test]
    fn steps_examples_and_nested_items_stay_with_their_rule() {
        let page = BlockPage::parse(
            "To release:\n\n1. Tag\n2. Push\n\n```sh\n- not a rule\n```\n# Next\n- Test\n  - twice",
        )
        .unwrap();
        let found = rules(&page.blocks);
        assert_eq!(found.len(), 2);
        assert!(
            found[0].has_more
                && found[0].source.contains("2. Push")
                && found[0].source.contains("- not a rule")
        );
        assert_eq!(found[0].details, ["Tag", "Push", "- not a rule"]);
        assert!(found[1].has_more && found[1].text == "Test" && found[1].details == ["twice"]);
    }

    #[test]
    fn comments_includes_and_our_own_export_are_not_rules() {
        let markdown = format!(
            "@AGENTS.md\n\n<!--\nhidden\n-->\n\n{BLOCK_START}\n\n## Lessons\n- Old\n\n{BLOCK_END}\n\n<rules>\n- Be brief\n</rules>"
        );
        assert_eq!(texts(&markdown), ["Be brief"]);
    }
}
