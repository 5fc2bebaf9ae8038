//! The parts of a decision record, under the names that templates and languages give them.

use std::sync::LazyLock;

use regex::Regex;

use crate::import::markdown::{Block, BlockKind, BlockPage, shortened};
use crate::import::wording::{folded, pattern};

const MAX_SUMMARY_CHARS: usize = 600;

/// A heading or a label, whole and folded.
pub struct PartName(LazyLock<Regex>);

pub static STATUS: PartName = PartName(LazyLock::new(|| {
    pattern(
        "^((current|decision|adr) )?(status|state|statut|etat|estado|estatus|stato|situacao|\
         статус|状态|狀態|状態|ステータス|상태)$",
    )
}));
pub static CONTEXT: PartName = PartName(LazyLock::new(|| {
    pattern(
        "^(context[eo]?( (and|&|et|y|e) .*)?|kontext( und .*)?|contesto|background|problem( statement)?|\
         контекст|背景|上下文|コンテキスト|文脈|배경|맥락)$",
    )
}));
pub static DECISION: PartName = PartName(LazyLock::new(|| {
    pattern(
        "^((the|our|final) )?(decisions?( (outcome|made|taken|summary|and .*))?|decision(es|e|i)|\
         decisao|decisoes|entscheidung(en)?|beslissing|besluit|beslut|decyzja|решение|\
         决策|决定|決策|決定(事項|内容)?|결정( ?사항)?)$",
    )
}));
/// Where a record that has no decision section says what it wants, the likeliest first.
static IN_PLACE_OF_DECISION: [PartName; 3] = [
    PartName(LazyLock::new(|| {
        pattern(
            "^((proposed|chosen|selected) (solution|option|approach|design|changes?)|proposal|\
             solution|resolution|outcome|conclusion|recommendation|propuesta|proposition|提案|方案)$",
        )
    })),
    PartName(LazyLock::new(|| pattern("^(what|summary|abstract|tl;dr)$"))),
    PartName(LazyLock::new(|| pattern("^(design|overview)$"))),
];

/// What stands under a heading, or after a label such as `**Decision:**`.
pub struct RecordPart<'p> {
    /// The words after the colon of the heading or the label.
    pub opening: &'p str,
    pub blocks: &'p [Block<'p>],
}

impl PartName {
    /// Numbers and marks do not count, and `決定 (Decision)` goes by either name.
    pub fn is(&self, name: &str) -> bool {
        let mut names = name.split(['(', '（', '/']);
        names.any(|name| self.0.is_match(folded(name).trim_matches(|c: char| !c.is_alphabetic())))
    }

    /// The section with this heading, and its subsections.
    pub fn section<'p>(&self, page: &'p BlockPage<'p>) -> Option<RecordPart<'p>> {
        let mut blocks = page.blocks.iter().enumerate();
        blocks.find_map(|(at, block)| {
            let BlockKind::Heading(level) = block.kind else { return None };
            let opening = self.after_label(block)?;
            // "# Decision: Use SQL" is the record's title.
            if at == 0 && !opening.is_empty() {
                return None;
            }
            let below = &page.blocks[at + 1..];
            let ends = |it: &Block<'_>| matches!(it.kind, BlockKind::Heading(it) if it <= level);
            let end = below.iter().position(ends).unwrap_or(below.len());
            Some(RecordPart { opening, blocks: &below[..end] })
        })
    }

    /// That section or, in a record that has labels for headings, what follows this label.
    pub fn part<'p>(&self, page: &'p BlockPage<'p>) -> Option<RecordPart<'p>> {
        self.section(page).or_else(|| {
            let mut blocks = page.blocks.iter().enumerate().filter(|(_, it)| !it.is_heading());
            blocks.find_map(|(at, block)| {
                let opening = [self.after_label(block)?, &block.rest];
                Some(match opening.into_iter().find(|words| !words.is_empty()) {
                    Some(opening) => RecordPart { opening, blocks: &[] },
                    None => RecordPart { opening: "", blocks: &page.blocks[at + 1..] },
                })
            })
        })
    }

    fn after_label<'p>(&self, block: &'p Block<'p>) -> Option<&'p str> {
        let (label, rest) = block.lead.split_once([':', '：']).unwrap_or((&block.lead, ""));
        (label.len() <= 80 && self.is(label)).then_some(rest.trim())
    }
}

/// What was decided, in the record's own first words on it.
pub fn summary(page: &BlockPage<'_>) -> Option<String> {
    let names = || [&DECISION].into_iter().chain(&IN_PLACE_OF_DECISION);
    // In a record that has sections, a label "Decision:" is about one detail or option.
    let under_heading = names().find_map(|name| name.section(page)?.summary());
    under_heading.or_else(|| names().find_map(|name| name.part(page)?.summary()))
}

impl RecordPart<'_> {
    /// The first paragraph, with the list, quotation or code that it introduces.
    fn summary(&self) -> Option<String> {
        let (mut text, mut in_list) = (self.opening.to_owned(), false);
        for block in self.blocks.iter().filter(|block| block.kind != BlockKind::Html) {
            let is_item = matches!(block.kind, BlockKind::Bullet | BlockKind::Numbered);
            let is_open = text.is_empty() || text.ends_with([':', '：']);
            if !is_open && !is_item || text.len() > 4 * MAX_SUMMARY_CHARS {
                break;
            }
            let words = match block.kind {
                BlockKind::Heading(_) => format!("{}:", block.lead.trim_end_matches(':')),
                BlockKind::Figure if text.is_empty() => continue,
                BlockKind::Figure => block.rest.clone(),
                _ if block.lead.ends_with([':', '：']) => format!("{} {}", block.lead, block.rest),
                _ => block.lead.clone(),
            };
            let is_next_item = in_list && is_item && !text.ends_with(['.', ';', ',', '。']);
            text.extend([if is_next_item { "; " } else { " " }, &words]);
            (text, in_list) = (text.trim().to_owned(), is_item);
        }
        (!text.is_empty()).then(|| shortened(&text, MAX_SUMMARY_CHARS))
    }
}
