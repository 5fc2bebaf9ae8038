//! Whether a decision record still holds, in the many ways that people write it.

use std::sync::LazyLock;

use regex::Regex;

use super::markdown::BlockPage;

static ON_A_LINE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im)^[\s*_|#-]*(?:status|状态)[\s*_]*[:：|][\s*_]*(.+)$")
        .expect("a valid pattern")
});
/// A template's comment lists every status, and one that no longer holds is struck out.
static UNSAID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!--.*?-->|~~.*?~~").expect("a valid pattern"));
/// `by ADR-7`, `by [7. Title]` or `by [Title](0007-title.md)`.
static SUCCESSOR: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"(?:\[[^\]]*\]\((?:[^)]*/)?|[\[(]*)(?:adr|decision)?[\s_#-]*(\d+)";
    Regex::new(&format!(r"(super[sc]eded|replaced)[\s*_]+by[\s*_:]*{number}"))
        .expect("a valid pattern")
});

#[derive(Debug, PartialEq, Eq)]
pub enum AdrStatus {
    Accepted,
    Undecided,
    Rejected,
    Deprecated,
    Superseded { by: Option<u64> },
}

impl AdrStatus {
    /// Tools add to a status as it changes, so what ends a decision wins over what began it.
    pub fn of(text: &str) -> Option<Self> {
        let text = UNSAID.replace_all(text, "").to_lowercase();
        let opens_line = |words: &str| {
            let mut lines =
                text.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
            lines.any(|line| words.split(',').any(|word| line.starts_with(word)))
        };
        let successor = SUCCESSOR.captures(&text);
        let by = successor.as_ref().and_then(|found| found[2].parse().ok());
        let says_so_later = successor.is_some_and(|found| &found[1] != "replaced");
        if opens_line("superseded,superceded,replaced,已取代,被取代")
            || (says_so_later && !text.contains("partial"))
        {
            Some(Self::Superseded { by })
        } else if opens_line("deprecated,obsolete,withdrawn,abandoned,retired,已废弃,已弃用")
        {
            Some(Self::Deprecated)
        } else if opens_line("rejected,declined,已拒绝") {
            Some(Self::Rejected)
        } else if text.contains("accepted")
            || opens_line("approved,adopted,active,decided,done,implemented,已接受,已采纳")
        {
            Some(Self::Accepted)
        } else {
            opens_line("proposed,draft,pending,in review,under review,open,提议,草稿")
                .then_some(Self::Undecided)
        }
    }
}

pub fn status_text(page: &BlockPage<'_>) -> Option<String> {
    let section = page.section(|heading| matches!(heading, "status" | "状态"));
    let below_heading: Vec<&str> = section.iter().map(|block| block.source).collect();
    let on_a_line = || ON_A_LINE.captures(page.content).map(|found| found[1].to_owned());
    page.value("status")
        .or_else(|| (!below_heading.is_empty()).then(|| below_heading.join("\n")))
        .or_else(|| page.blocks.iter().find_map(|block| in_a_column(block.source)))
        .or_else(on_a_line)
}

/// The first cell below the heading of a table's column, unless the table is of keys and values.
fn in_a_column(table: &str) -> Option<String> {
    let mut rows =
        table.lines().map(|row| row.split('|').map(|cell| cell.trim_matches([' ', '*'])));
    let column = rows.next()?.position(|cell| cell.eq_ignore_ascii_case("status"))?;
    rows.nth(1)?.nth(column).filter(|cell| AdrStatus::of(cell).is_some()).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::AdrStatus::*;
    use super::*;

    #[test]
    fn the_status_is_found_in_each_layout_and_not_in_what_stands_near_it() {
        let superseded = |number| Some(Superseded { by: Some(number) });
        for (text, status) in [
            ("## Status\n\nAccepted\n\nSuperceded by [9. Use B](0009-b.md)", superseded(9)),
            ("## Status\n\nSuperseded by [Use S3](../adr/0004-s3.md)", superseded(4)),
            ("---\nstatus: \"superseded by ADR-0012\"\n---\n", superseded(12)),
            ("## Status\n\nAccepted\n\nSupersedes [1. Use A](0001-a.md)", Some(Accepted)),
            ("## Status\n\nAccepted. Local disk is replaced by S3.", Some(Accepted)),
            ("## Status\n<!-- Draft | Superseded by ADR-0000 -->\nAccepted", Some(Accepted)),
            ("## Status\n\n~~Accepted~~ Deprecated", Some(Deprecated)),
            ("## 状态\n\n已废弃", Some(Deprecated)),
            ("# A\n\n* Status: rejected\n* Date: today", Some(Rejected)),
            ("## Status: Rejected", Some(Rejected)),
            ("| Status | Date |\n|---|---|\n| Rejected | today |", Some(Rejected)),
            ("| Status | Rejected |\n|---|---|\n| Date | today |", Some(Rejected)),
            ("# A\n\n**Status:** In review", Some(Undecided)),
            ("Status: parked", None),
        ] {
            let said = status_text(&BlockPage::parse(text).unwrap()).unwrap();
            assert_eq!(AdrStatus::of(&said), status, "{text}");
        }
    }
}
