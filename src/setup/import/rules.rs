//! Agents' instruction files: a rule for each list item or paragraph.

use std::sync::LazyLock;

use pulldown_cmark::HeadingLevel;
use regex::Regex;

use super::markdown::{Block, BlockKind, Page, shortened, title_of};
use super::{Batch, Naming};
use crate::error::Result;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::setup::export::{BLOCK_END, BLOCK_START, GENERATED};
use crate::text::count;

/// Files that speak for the folder that they are in.
const FOLDER_FILES: [&str; 5] =
    ["claude.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules"];
const TOOL_FOLDERS: [&str; 3] = [".claude", ".cursor", ".github"];

/// A briefing shows `fix` and not the body, so `fix` says as much of the rule as fits.
const MAX_FIX_CHARS: usize = 400;

/// A heading under which "Use global state" means the opposite.
static FORBIDS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(don['’]?ts?|not|never|avoid|forbidden|prohibited|banned|anti-?patterns?|mistakes|bad)\b|禁止|不要|避免").expect("a valid pattern")
});

struct Rule {
    text: String,
    /// The words of its nested items, steps and examples.
    details: Vec<String>,
    /// The Markdown that it was read from.
    source: String,
    has_more: bool,
    heading: Option<String>,
}

/// Whether an agent reads the file at `path` as instructions.
pub fn is_instructions(path: &str) -> bool {
    let path = format!("/{}", path.to_lowercase());
    FOLDER_FILES.iter().any(|name| path.ends_with(&format!("/{name}")))
        || [".mdc", ".instructions.md", "/copilot-instructions.md"]
            .iter()
            .any(|end| path.ends_with(end))
        || (path.contains("/.claude/rules/") && path.ends_with(".md"))
}

pub fn add(batch: &mut Batch, page: &Page<'_>, name: &str) -> Result<()> {
    if page.content.trim_start().starts_with(GENERATED) {
        batch.note(name, "left out: `git lessons export` wrote it");
        return Ok(());
    }
    batch.rule_files.push(name.to_owned());
    let paths = batch.patterns(name, globs(page, name));
    let (rules, others): (Vec<Rule>, Vec<Rule>) =
        rules(&page.blocks).into_iter().partition(Rule::is_advice);
    if !others.is_empty() {
        batch.note(
            name,
            format!(
                "left out {} that only introduce the file, include another or mention git lessons",
                count(others.len(), "passage")
            ),
        );
    } else if rules.is_empty() {
        batch.note(name, "has no rules");
    }
    for rule in rules {
        let title = title_of(&rule.text);
        let words = format!("{} {}", rule.text, rule.details.join("; "));
        let fix = shortened(words.trim_end(), MAX_FIX_CHARS);
        let is_cut = fix != words.trim_end();
        let lesson = Lesson {
            fix: (fix.trim_end_matches(['.', ':', '。', '：']) != title).then_some(fix),
            triggers: page.value("description").into_iter().chain(rule.heading).collect(),
            paths: paths.clone(),
            source: Some(name.to_owned()),
            body: if rule.has_more || is_cut { rule.source } else { String::new() },
            ..Lesson::new(LessonId::from_title(&title), Kind::Rule, title)
        };
        batch.propose(name, &lesson, Naming::Made)?;
    }
    Ok(())
}

/// The files that the instructions are about, from the repository's root.
fn globs(page: &Page<'_>, name: &str) -> Vec<String> {
    let parts: Vec<&str> = name.split('/').collect();
    let folder = match parts.iter().position(|part| TOOL_FOLDERS.contains(part)) {
        Some(at) => parts[..at].join("/"),
        None if FOLDER_FILES.contains(&parts[parts.len() - 1].to_lowercase().as_str()) => {
            parts[..parts.len() - 1].join("/")
        }
        None => String::new(),
    };
    let mut globs: Vec<&str> =
        ["globs", "applyto", "paths"].iter().flat_map(|key| page.list(key)).collect();
    // A lesson for every file would be briefed on every edit.
    if globs.iter().any(|glob| matches!(*glob, "*" | "**" | "**/*")) {
        globs.clear();
    }
    if folder.is_empty() {
        return globs.into_iter().map(String::from).collect();
    }
    if globs.is_empty() {
        return vec![folder];
    }
    let below_folder = |glob: &str| {
        let (bang, glob) = glob.strip_prefix('!').map_or(("", glob), |rest| ("!", rest));
        let any_depth = if glob.contains('/') { "" } else { "**/" };
        format!("{bang}{folder}/{any_depth}{}", glob.trim_start_matches('/'))
    };
    globs.into_iter().map(below_folder).collect()
}

fn rules(blocks: &[Block<'_>]) -> Vec<Rule> {
    let mut is_exported = false;
    let written: Vec<&Block<'_>> = blocks
        .iter()
        .filter(|block| {
            is_exported = (is_exported || block.source.contains(BLOCK_START))
                && !block.source.contains(BLOCK_END);
            !is_exported
        })
        .collect();
    let sections = written.chunk_by(|_, next| !matches!(next.kind, BlockKind::Heading(_)));
    sections.flat_map(section).collect()
}

/// The rules in a heading and the blocks below it.
fn section(blocks: &[&Block<'_>]) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    let (mut heading, mut topic) = ("", None);
    // The paragraph that introduces the list at hand, such as "Never:".
    let mut lead_in: Option<&Block<'_>> = None;
    for (at, block) in blocks.iter().enumerate() {
        let context = lead_in
            .map(|lead_in| lead_in.lead.as_str())
            .or(Some(heading).filter(|heading| FORBIDS.is_match(heading)));
        let new = |text: String| Rule {
            text,
            details: Vec::from_iter((!block.rest.is_empty()).then(|| block.rest.clone())),
            source: block.source.to_owned(),
            has_more: block.has_more,
            heading: topic.clone(),
        };
        match block.kind {
            BlockKind::Heading(level) => {
                heading = &block.lead;
                topic =
                    (level != HeadingLevel::H1 && !heading.is_empty()).then(|| heading.to_owned());
            }
            BlockKind::Html => {
                rules.extend(prose_in_tags(block.source).map(|text| new(text.to_owned())))
            }
            BlockKind::Paragraph => {
                let next = blocks.get(at + 1).map(|next| next.kind);
                let is_label = block.lead.ends_with([':', '：'])
                    || (block.source.starts_with("**") && block.source.ends_with("**"));
                lead_in = (is_label
                    && matches!(next, Some(BlockKind::Bullet | BlockKind::Numbered)))
                .then_some(*block);
                if lead_in.is_none() || next == Some(BlockKind::Numbered) {
                    rules.push(new(block.lead.clone()));
                }
            }
            // Steps and examples make sense only together with what introduces them.
            BlockKind::Numbered if lead_in.is_some() => {
                rules.last_mut().into_iter().for_each(|rule| rule.append(block))
            }
            BlockKind::Figure => match rules.last_mut() {
                Some(rule) => rule.append(block),
                None => rules.push(Rule {
                    has_more: true,
                    ..new(if heading.is_empty() { "Example" } else { heading }.to_owned())
                }),
            },
            BlockKind::Bullet | BlockKind::Numbered => rules.push(new(match context {
                Some(context) => {
                    format!("{}: {}", context.trim_end_matches([':', '：']), block.lead)
                }
                None => block.lead.clone(),
            })),
        }
    }
    rules
}

/// The lines between tags such as `<rules>`, which Markdown takes for HTML. Comments are not rules.
fn prose_in_tags(html: &str) -> impl Iterator<Item = &str> {
    let lines = html.lines().filter(|_| !html.trim_start().starts_with("<!--")).map(str::trim);
    lines.filter(|line| !line.starts_with('<')).map(|line| line.trim_start_matches(['-', '*', ' ']))
}

impl Rule {
    fn append(&mut self, block: &Block<'_>) {
        self.source.extend(["\n\n", block.source]);
        self.details.extend(
            [&block.lead, &block.rest].into_iter().filter(|words| !words.is_empty()).cloned(),
        );
        self.has_more = true;
    }

    fn is_advice(&self) -> bool {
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

    fn texts(markdown: &str) -> Vec<String> {
        rules(&Page::parse(markdown).unwrap().blocks)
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
    fn steps_examples_and_nested_items_stay_with_their_rule() {
        let page = Page::parse(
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

    #[test]
    fn instructions_in_a_subfolder_are_about_that_folder() {
        let of = |text, name| globs(&Page::parse(text).unwrap(), name);
        assert_eq!(of("", "api/AGENTS.md"), ["api"]);
        assert_eq!(
            of("---\nglobs: *.ts,!gen/**\n---\n", "web/.cursor/rules/a.mdc"),
            ["web/**/*.ts", "!web/gen/**"]
        );
        assert!(
            of("---\napplyTo: '**'\n---\n", ".github/instructions/a.instructions.md").is_empty()
        );
        assert!(of("", "docs/style.md").is_empty());
    }
}
