//! Cutting a page of instructions into rules, each of which says the same when read alone.

use std::sync::LazyLock;

use pulldown_cmark::HeadingLevel;
use regex::Regex;

use super::markdown::{Block, BlockKind, sentence_end};
use super::wording::{SectionTopic, is_conditional, is_rule, obliges, pattern};
use crate::export::{BLOCK_END, BLOCK_START};

/// Words of a heading or a lead-in under which "Use global state" means the opposite.
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "don['’]?ts?|not|never|avoid|forbidden|prohibited|banned|anti-?patterns?|mistakes|bad";
    pattern(&format!(r"(?i)\b({words})\b|禁止|不要|避免"))
});
/// A heading that is itself a rule.
static ORDERS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(always|prefer|only|use)\s+\S|\smust\s|必须"));
static OUTER_TAGS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\s*<[^>]*>)+|(</[^>]*>\s*)+$"));
/// A lead-in to items that hold only together.
static JOINS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b((all|any|one|each|both) of|in (this |that )?order|either)\b")
});

/// After a longer lead-in, the titles of its items would all read alike.
const MAX_LEAD_IN_CHARS: usize = 60;

pub struct Rule {
    pub text: String,
    /// The words of its nested items, steps and examples.
    pub details: Vec<String>,
    /// The Markdown that it was read from.
    pub source: String,
    pub has_more: bool,
    pub heading: Option<String>,
    /// What the nearest heading that tells says of its section.
    topic: Option<SectionTopic>,
    /// Whether it is only a link, or an example with no word on what to do.
    is_bare: bool,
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
    let names_section = SectionTopic::of(&block.lead).is_some()
        && !obliges(&block.lead)
        && !ORDERS.is_match(&block.lead);
    (is_sentence && !names_section)
        .then(|| Rule::new(in_context(above, None, &block.lead), block, above))
}

/// The rules in the blocks below the last of `headings`.
fn section(blocks: &[&Block<'_>], headings: &[(HeadingLevel, &str)]) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    // The paragraph that introduces the list at hand, such as "Never:".
    let mut lead_in: Option<&str> = None;
    // Whether that list is part of the last rule.
    let mut is_joined = false;
    for (at, block) in blocks.iter().enumerate() {
        let new =
            |lead_in, text: &str| Rule::new(in_context(headings, lead_in, text), block, headings);
        let named_by_heading = || {
            let text =
                headings.split_last().map(|((_, name), above)| in_context(above, None, name));
            Rule { has_more: true, ..Rule::new(text.unwrap_or_default(), block, headings) }
        };
        match block.kind {
            BlockKind::Heading(_) => {}
            BlockKind::Html => {
                rules.extend(prose_in_tags(block.source).map(|text| new(None, &text)))
            }
            BlockKind::Paragraph => {
                let list = blocks.get(at + 1).map(|next| next.kind).filter(|_| is_label(block));
                let role = list.and_then(|list| LeadIn::of(&block.lead, list));
                lead_in = (role == Some(LeadIn::OfEach)).then_some(&block.lead);
                is_joined = role == Some(LeadIn::OfAll);
                if role.is_none() || is_joined {
                    rules.push(new(None, &block.lead));
                }
            }
            BlockKind::Bullet | BlockKind::Numbered if is_joined => {
                rules.last_mut().into_iter().for_each(|rule| rule.append(block))
            }
            BlockKind::Numbered if at == 1 && is_procedure(blocks[0]) => {
                let mut rule = named_by_heading();
                rule.text.push(':');
                rule.details.insert(0, block.lead.clone());
                rules.push(rule);
                is_joined = true;
            }
            BlockKind::Figure => match rules.last_mut() {
                Some(rule) => rule.append(block),
                None => {
                    let rule = named_by_heading();
                    let is_bare = rule.topic != Some(SectionTopic::Rules) && !obliges(&rule.text);
                    rules.push(Rule { is_bare, ..rule });
                }
            },
            BlockKind::Bullet | BlockKind::Numbered => {
                let rule = new(lead_in, &block.lead);
                rules.push(Rule {
                    topic: lead_in.and_then(SectionTopic::of).or(rule.topic),
                    ..rule
                });
            }
        }
    }
    rules
}

/// What a paragraph is to the list that it introduces.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LeadIn {
    /// The start of each item, as "Never:" is.
    OfEach,
    /// The start of one rule, whose steps or conditions follow.
    OfAll,
    /// It only says that rules follow.
    Announcement,
}

impl LeadIn {
    fn of(text: &str, next: BlockKind) -> Option<Self> {
        let is_one_sentence = sentence_end(text) == text.len();
        let is_short = is_one_sentence && text.chars().count() <= MAX_LEAD_IN_CHARS;
        let announces = is_one_sentence
            && SectionTopic::of(text) == Some(SectionTopic::Rules)
            && !FORBIDS.is_match(text)
            && !is_conditional(text);
        match next {
            BlockKind::Bullet if is_short && !JOINS.is_match(text) => Some(Self::OfEach),
            BlockKind::Bullet | BlockKind::Numbered if announces => Some(Self::Announcement),
            BlockKind::Bullet | BlockKind::Numbered => Some(Self::OfAll),
            BlockKind::Heading(_) | BlockKind::Paragraph | BlockKind::Figure | BlockKind::Html => {
                None
            }
        }
    }
}

fn is_procedure(heading: &Block<'_>) -> bool {
    heading.is_heading() && SectionTopic::of(&heading.lead) == Some(SectionTopic::Procedure)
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
        // A page's title, such as "Guidelines", says nothing of any one section.
        let tells = |(at, (level, _)): &(usize, &(HeadingLevel, &str))| {
            *at > 0 || *level != HeadingLevel::H1 || headings.len() == 1
        };
        let mut above = headings.iter().enumerate().filter(tells).rev();
        Self {
            topic: above.find_map(|(_, (_, heading))| SectionTopic::of(heading)),
            is_bare: block.is_link && !obliges(&text),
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
        let is_in_details = || {
            self.topic != Some(SectionTopic::Reference)
                && self.details.iter().any(|words| obliges(words))
        };
        !self.is_bare
            && !self.text.is_empty()
            && (is_rule(&self.text, self.topic) || is_in_details())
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
