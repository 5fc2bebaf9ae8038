//! Whether a decision record still holds, in the many ways that people write it.

use std::sync::LazyLock;

use regex::Regex;

use super::sections::STATUS;
use crate::import::markdown::{Block, BlockPage};
use crate::import::wording::{folded, pattern};

/// Each status in folded words: those of languages with spaces, and then of those without.
const WORDS: [(AdrStatus, &str, &str); 5] = [
    (
        AdrStatus::Undecided,
        "propos(ed|al|ee?|t[oa])|draft|pending|(in |under |needs )?(review|discussion)|open|wip|\
         in progress|on hold|deferred|postponed|tbd|rfc|not yet \\w+|propuest[oa]|borrador|\
         pendi?ente|rascunho|brouillon|en (cours|attente|discussion|revision)|vorgeschlagen|\
         entwurf|offen|bozza|voorgesteld|предложен[оа]?|черновик",
        "提议|提議|提案|草稿|草案|待定|検討|保留|下書き|承認待ち|未承認|제안|초안",
    ),
    (
        AdrStatus::Rejected,
        "rejected|declined|refused|denied|not (accepted|approved|adopted)|won.?t (do|fix)|\
         re(jet|fus)ee?|rechazad[oa]|re(jeit|cus)ad[oa]|abgelehnt|verworfen|rifiutat[oa]|\
         respint[oa]|afgewezen|odrzucon[aey]|отклонен[оа]?",
        "拒绝|拒絕|否决|否決|却下|否認|不採用|거부|기각",
    ),
    (
        AdrStatus::Superseded,
        "super[sc]e+ded|replaced|remplacee?|re?emplazad[oa]|su(b?stitu|persed)id[oa]|ersetzt|\
         abgelost|sostituit[oa]|superat[oa]|vervangen|заменен[оа]?",
        "[已被]取代|被替代|置き?換え?|대체",
    ),
    (
        AdrStatus::Deprecated,
        "deprecated|obsolet(ed?|[oa])|withdrawn|abandon(ed|nee?|ad[oa])|retired|reverted|revoked|\
         cancell?ed|outdated|inactive|no longer \\w+|depreciee?|depreci?a[dt][oa]|\
         descontinuad[oa]|veraltet|verouderd|устарел[оа]?|отменен[оа]?",
        "废弃|廢棄|弃用|棄用|廃止|非推奨|폐기",
    ),
    (
        AdrStatus::Accepted,
        "accepted|approved|adopted|active|decided|agreed|done|final|implemented|completed?|\
         amended|provisional|(partly|partially) \\w+|(accept|approuv|adopt|valid)ee?|\
         a(cept|prob|prov)ad[oa]|aceit[oa]|vigente|akzeptiert|angenommen|beschlossen|\
         a(ccett|pprov)at[oa]|geaccepteerd|zaakceptowan[aey]|принят[оа]?",
        "接受|采纳|採納|通过|批准|承認|採用|採択|受理|決定|승인|채택",
    ),
];
/// A clause that states a status, and does not merely start with its word, as "Rejected options
/// are below" does.
static STATEMENTS: LazyLock<Vec<(AdrStatus, Regex)>> = LazyLock::new(|| {
    let before = "this|adr|decision|record|it|is|was|has|been|now|later|but|and|then|fully";
    let after = "by|on|in|as|at|since|for|with|because|due|after|until|and|but|see|via|\
                 par|le|pour|por|pel[oa]|el|en|em|durch|von|am|da|dal|il|door";
    let statement = |(status, spaced, unspaced): (AdrStatus, &str, &str)| {
        let opens = format!(r"^\P{{L}}*(({before}) )*({spaced})(\s*($|[^\p{{L}} ])| ({after})\b)");
        let ends = format!(r"({unspaced})(済み?|中|された|됨)?\P{{L}}*$");
        (status, pattern(&format!("{opens}|{ends}")))
    };
    WORDS.into_iter().map(statement).collect()
});
/// A template's comment or check boxes list every status, and one that is past is struck out.
static UNSAID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s:<!--.*?-->|~~.*?~~)|\[ \].*|(?-u:\[[xX]\])"));
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[,;.] | \(| [-–—] |->|[→。，、（]"));
static IN_PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bpart(ly|ial\w*|s)?\b"));
/// A template's "Superseded by:", left empty.
static BY_NOTHING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bby\W*(n/?a|none|nothing)?\W*$"));
/// A line that gives a key and its value, in a list, a table or neither.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ >*_|#-]*([^:：|\n]{1,40})[:：|][ \t*_:|]*([^\s*_:|].*)$"));
static LINKED_FILE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\]\((?:[^)#]*/)?([^)/#]+?)(?:\.[a-z]+)?(?:#[^)]*)?\)"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\b(?:by|par|por|pel[oa]|durch|da|door)\b|adr|decision)\W*([0-9]+)")
});

/// Tools add to a status as it changes, so each wins over those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdrStatus {
    Undecided,
    Accepted,
    Rejected,
    Deprecated,
    Superseded,
}

/// How a superseded record names the one that replaces it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Successor {
    /// The linked file's name, folded and without its extension.
    pub stem: Option<String>,
    pub number: Option<u64>,
}

/// What a record says of its status.
pub struct StatusText(String);

impl StatusText {
    pub fn of(page: &BlockPage<'_>) -> Option<Self> {
        // Further down, a status is that of an option or of an example.
        let sections = page.blocks.chunk_by(|_, next| !next.is_heading());
        let top: Vec<&Block<'_>> = sections.take(2).flatten().collect();
        let fields = || {
            let prose = top.iter().copied().chain(page.blocks.last()).filter(|it| !it.is_code());
            let texts = prose.flat_map(|block| [block.source, &block.lead]);
            texts.flat_map(|text| FIELD.captures_iter(text))
        };
        let in_field = || fields().find(|it| STATUS.is(&it[1])).map(|it| it[2].to_owned());
        let in_part = || {
            let part = STATUS.section(page).or_else(|| {
                STATUS.part(page).filter(|part| part.opening.is_empty()).map(|mut part| {
                    part.blocks = part.blocks.get(..1).unwrap_or_default();
                    part
                })
            })?;
            let blocks = part.blocks.iter().take_while(|block| !block.is_heading());
            let lines = [part.opening].into_iter().chain(blocks.map(|block| block.source));
            Some(lines.collect::<Vec<_>>().join("\n\n"))
        };
        let texts = [page.value("status"), top.iter().find_map(|it| in_a_column(it.source))];
        let texts = texts.into_iter().chain([in_field(), in_part()]).flatten();
        let mut texts: Vec<Self> = texts.map(Self).collect();
        let known = texts.iter().position(|text| text.status().is_some());
        let Self(mut text) = (!texts.is_empty()).then(|| texts.swap_remove(known.unwrap_or(0)))?;

        let is_succession =
            |key: &str| folded(key).trim_matches(['*', '_', ' ']) == "superseded by";
        let successor = (page.value("superseded-by").or_else(|| page.value("superseded_by")))
            .or_else(|| fields().find(|it| is_succession(&it[1])).map(|it| it[2].to_owned()));
        if let Some(successor) = successor.filter(|it| it.contains(|c: char| c.is_ascii_digit())) {
            text = format!("{text}\n\nSuperseded by {successor}");
        }
        Some(Self(text))
    }

    /// `None` if it is in words that are not known here.
    pub fn status(&self) -> Option<AdrStatus> {
        self.statements().into_iter().map(|(status, _)| status).max()
    }

    pub fn successor(&self) -> Successor {
        let mut statements = self.statements().into_iter();
        let Some((_, line)) = statements.rfind(|(it, _)| *it == AdrStatus::Superseded) else {
            return Successor::default();
        };
        // A file's name may start with a date, which is not the record's number.
        let words = LINKED_FILE.replace_all(&line, "]");
        Successor {
            stem: LINKED_FILE.captures(&line).map(|found| found[1].to_owned()),
            number: NUMBER.captures(&words).and_then(|found| found[1].parse().ok()),
        }
    }

    /// Each status that is stated, with the rest of its line.
    fn statements(&self) -> Vec<(AdrStatus, String)> {
        let mut found = Vec::new();
        for line in unwrapped(&UNSAID.replace_all(&self.0, "")) {
            let line = folded(&line).replace('*', "");
            let mut rest = line.as_str();
            // A status and its changes come first; what follows is prose.
            for _ in 0..8 {
                let end = CLAUSE_END.find(rest).map_or(rest.len()..rest.len(), |it| it.range());
                let clause = rest[..end.start].trim_end();
                let stated = STATEMENTS.iter().find(|(_, words)| words.is_match(clause));
                found.extend(stated.and_then(|(status, _)| match status {
                    AdrStatus::Superseded if BY_NOTHING.is_match(clause) => None,
                    AdrStatus::Superseded if IN_PART.is_match(clause) => {
                        Some((AdrStatus::Accepted, String::new()))
                    }
                    _ => Some((*status, rest.to_owned())),
                }));
                rest = &rest[end.end..];
            }
        }
        found
    }
}

/// The lines of `text`, with those that only go on with a sentence joined to the one before.
fn unwrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for line in text.lines().map(str::trim) {
        let goes_on = line.starts_with(|c: char| c.is_lowercase() || c == '[');
        match lines.last_mut().filter(|last| goes_on && last.contains(' ')) {
            Some(last) => last.extend([" ", line]),
            None => lines.push(line.to_owned()),
        }
    }
    lines
}

/// The first cell below the heading of a table's column, unless the table is of keys and values.
fn in_a_column(table: &str) -> Option<String> {
    let mut rows = table.lines().filter(|row| row.contains('|')).map(|row| row.split('|'));
    let column = rows.next()?.position(|cell| STATUS.is(cell))?;
    rows.nth(1)?.nth(column).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::AdrStatus::*;
    use super::*;

    fn said(text: &str) -> StatusText {
        StatusText::of(&BlockPage::parse(text).unwrap()).unwrap()
    }

    #[test]
    fn the_status_is_found_in_each_layout() {
        for text in [
            "---\nstatus: \"rejected\"\n---\n",
            "# A\n\n* Status: rejected\n* Date: today",
            "# A\n\n## Status: Rejected",
            "# A\n\n**Status:**\nRejected",
            "# A\n\n**Status**\n\nRejected",
            "# A\n\n## 2. Status\n\n- [ ] Superseded\n- [x] Rejected",
            "# A\n\n## Status\n<!-- Draft | Superseded by ADR-0000 -->\n~~Deprecated~~ Rejected",
            "| Status | Date |\n|---|---|\n| Rejected | today |",
            "| Status | Rejected |\n|---|---|\n| Superseded by: | N/A |",
        ] {
            assert_eq!(said(text).status(), Some(Rejected), "{text}");
        }
    }

    #[test]
    fn a_successor_is_named_by_its_number_or_its_file() {
        for (text, stem, number) in [
            ("Accepted\n\nSuperceded by [9. Use B](0009-b.md)", Some("0009-b"), Some(9)),
            ("Superseded by [Use S3](../adr/2021-06-s3.md#why)", Some("2021-06-s3"), None),
            ("Accepted, but later superseded by ADR-0012", None, Some(12)),
            ("reemplazado por `0007`", None, Some(7)),
        ] {
            let successor = Successor { stem: stem.map(String::from), number };
            assert_eq!(said(&format!("## Status\n\n{text}")).successor(), successor, "{text}");
        }
    }
}
