//! What the words of a passage make it: a rule, or the description and set-up around the rules.
//!
//! The signs are English. A passage that shows none of them is kept, so a page in another
//! language loses only its links, commands and lists of files.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

/// Words that oblige or forbid.
static OBLIGES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)\\b(must|never|always|should(n['’]t)?|shall|do not|don['’]?ts?|avoid|prefer|forbidden|\
         prohibited|banned|not allowed|mandatory|make sure|be careful|beware|\
         nunca|siempre|sempre|jamais|toujours|niemals|immer|prohibido|evitar|debe|doit|muss)\\b|\
         禁止|不要|避免|必须|必ず|しない|금지|반드시",
    )
});
/// Words that set one way against another.
static CONTRASTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(instead|rather than|only (use|when|if|in)|required for)\b|, not |^no \w")
});
static GIVES_REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(because|otherwise|so that|to (prevent|avoid)|breaks?|fails?|silently)\b")
});
/// A clause that opens with a verb that rules often open with.
static COMMANDS_READER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)(^|[.:;,—–] | - )(add|call|catch|check|commit|declare|define|document|ensure|export|\
         follow|give|handle|import|include|keep|leave|limit|make|mark|mock|move|name|pass|place|\
         preserve|put|raise|regenerate|remove|return|reuse|run|set|store|throw|treat|update|use|\
         validate|verify|wrap|write) [^:]",
    )
});
static CONDITIONAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(if|when|whenever|before|after|unless)\b"));
static SET_UP_STEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)^((first|then|next|now|finally),? )?((navigate|go|browse) to|cd |click|\
         (clone|fork) (the|this|your)|(install|download|activate) |visit http|sign (up|in)|\
         log in to|open (http|your|a terminal)|create (a|your) (\\w+ )?(virtual|account|fork)|\
         (copy|cp) \\S*\\.env|start the (\\w+ )?server|to (install|set ?up|get started))",
    )
});
/// The subject comes first, or is left out, as in "Uses Bun".
static DESCRIBES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)^((this|these|it|there|here|an?|you are|welcome|todo|guidelines for|located|built|\
         written|currently|future)\\b|\
         ([^:`]{1,40}: )?(uses|contains|provides|supports|includes|requires|runs|handles)\\b|\
         the (\\w+ )?(project|repo|repository|app|application|codebase|library|following)\\b)",
    )
});
/// A name and what it stands for, or a task and its command.
static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(`[^`]+`|\S*[/.]\S+|\S+/)( \([^)]*\))?(:| [-–—→]) |^[^`.]{1,50}: `[^`]+`( \(.*\))?\.?$",
    )
});
/// Nothing but code, addresses and includes, or a pointer to them.
static POINTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)^((see|read|refer to)( also)?:? )?((`[^`]+`|@\\S+|https?://\\S+|\\S+\\.mdc?)[\\s,.]*)+$|\
         ^(see|refer to) |^this file provides guidance|`git lessons|^={3}",
    )
});

/// What a heading says that its section holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionTopic {
    Rules,
    /// Setting up, commands to look up, contents and further reading.
    Reference,
    Description,
    /// Steps that make sense only together.
    Procedure,
}

static TOPICS: LazyLock<[(SectionTopic, Regex); 4]> = LazyLock::new(|| {
    [
        (
            SectionTopic::Rules,
            "rules?|conventions?|guidelines?|style|standards?|principles?|practices?|polic(y|ies)|\
             gotchas?|pitfalls?|caveats?|bite|traps?|lessons|constraints?|invariants?",
        ),
        (
            SectionTopic::Reference,
            "set[- ]?up|install(ation|ing)?|getting started|quick ?start|prerequisites?|\
             commands?|scripts|running|contents|toc|references?|resources|links|\
             further reading|see also|licen[sc]e|changelog|environment variables",
        ),
        (
            SectionTopic::Description,
            "overview|about|introduction|purpose|summary|background|context|architecture|\
             structure|layout|stack|technolog(y|ies)|features|concepts|glossary|roadmap|status|\
             (key|core|main|important|configuration) (\\w+ )?(files|components|modules|details|\
             directories|dependencies|patterns)|what (this|it) (is|does)|how it \\w+|^project$",
        ),
        (
            SectionTopic::Procedure,
            "workflow|process|procedure|steps|flow|how to|^(adding|creating|fixing|updating|when)",
        ),
    ]
    .map(|(topic, words)| (topic, pattern(&format!(r"(?i)\b({words})\b"))))
});

impl SectionTopic {
    pub fn of(heading: &str) -> Option<Self> {
        TOPICS.iter().find(|(_, words)| words.is_match(heading)).map(|(topic, _)| *topic)
    }
}

/// Whether a passage tells its reader what to do, in a section on `topic`.
pub fn is_rule(text: &str, topic: Option<SectionTopic>) -> bool {
    if !text.contains(char::is_alphabetic) || POINTS.is_match(text) {
        return false;
    }
    if obliges(text) {
        return true;
    }
    if SET_UP_STEP.is_match(text) {
        return false;
    }
    let directs = COMMANDS_READER.is_match(text);
    let contrasts = CONTRASTS.is_match(text);
    match topic {
        Some(SectionTopic::Reference) => directs && (contrasts || CONDITIONAL.is_match(text)),
        Some(SectionTopic::Description) => directs && !ENTRY.is_match(text),
        Some(SectionTopic::Rules) => directs || contrasts || !DESCRIBES.is_match(text),
        Some(SectionTopic::Procedure) | None => {
            contrasts || !ENTRY.is_match(text) && (directs || !DESCRIBES.is_match(text))
        }
    }
}

pub fn obliges(text: &str) -> bool {
    OBLIGES.is_match(text)
}

pub fn is_conditional(text: &str) -> bool {
    CONDITIONAL.is_match(text)
}

/// A pattern that is written in the source.
pub fn pattern(regex: &str) -> Regex {
    Regex::new(regex).expect("a valid pattern")
}

/// In lower case and without accents, which people often leave out.
pub fn folded(text: &str) -> String {
    text.to_lowercase().nfd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

/// How much a rule is likely to be worth: one that forbids something by name and says why has
/// usually been paid for, and "Write clean code" has not.
pub fn weight(text: &str) -> u8 {
    let signs = [text.contains('`'), GIVES_REASON.is_match(text), CONTRASTS.is_match(text)];
    2 * u8::from(obliges(text)) + signs.into_iter().map(u8::from).sum::<u8>()
}
