//! What a review comment says: a point, a question, or nothing to learn from.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use regex::Regex;

use crate::search::words::{Commonness, terms};
use crate::text::{capitalized, clip, one_line};

const LONGEST_TITLE: usize = 110;
/// A longer comment, in bytes, is a discussion, and has most cues by chance.
const LONGEST_POINT: usize = 400;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("a valid pattern")
}

/// What a sentence may open with, and says as much without: a label, a commit, a name, a hedge.
static PREAMBLE: LazyLock<Regex> = LazyLock::new(|| {
    let label = r"((micro|style|tiny|small|minor|optional|non-blocking)[- ]?)?(nit(pick)?s?|minor|optional|suggestion|issue|note|bug|todo)( ?\([^)]*\))?";
    let commit = r#"(in )?(commit )?(https?://\S+/)?[0-9a-f]{7,40}( "[^"]*")?"#;
    let place = r#"(in )?(https?://\S+|[0-9a-f]{12,40})( "[^"]*")?:?\s+"#;
    let filler = "also|and|but|so|oh|ah|hm+|ok(ay)?|yes|yeah|actually|btw|fwiw|imh?o|please|maybe|perhaps|again|i (think|guess|believe|suggest|feel)( that)?";
    pattern(&format!(
        r"^(({label}|{commit})\s*([:.,]|\s-|$)\s*|{place}|@[\w-]+[:,]?\s+|({filler})[,:.]*\s+)*"
    ))
});
static PRAISE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(nice(ly)?|great|awesome|excellent|elegant|beautiful|brilliant|clever|neat|cool|perfect|love|lgtm|thanks?|thx|kudos|praise|well done|i (really )?like|(looks?|very|so) good|good (catch|call|idea|job|work|point|find|one)|much (better|cleaner|clearer|nicer))\b|👍|🎉|不错|谢谢|いいね",
    )
});
static TURN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(but|however)\b,?\s+"));
static QUESTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[?？][\W]*$|^(question:|why|what('s| is| does| happens)|how (do|does|is|come)|(is|are|does|did|do|should) (this|that|it|there|these|we|you)|any reason|(just )?curious|i('m| am)? (wonder|not sure|don't (understand|get|see|follow)))",
    )
});
/// Reviewers ask politely for most of what they want.
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    let verbs = "add|avoid|call|catch|change|check|close|drop|escape|extract|guard|handle|keep|log|make|move|pass|raise|remove|replace|return|set|switch|throw|use|validate|wrap";
    pattern(&format!(
        r"^(can|could|would) (you|we) ((please|also|just|maybe) )*(?<wish>({verbs})\b.*?)\W?[?？]$"
    ))
});
static ECHO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(the )?(same|ditto|dito|idem|likewise|similarly|as (above|below|before)|see (above|below|my))\b|^here( too| as well| again)?\W*$",
    )
});
/// It says what to do.
static DIRECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(should(n't)?|must|needs?|ha(s|ve) to|instead|rather than|never|always|avoid|prefer|better to|make sure|let's|missing)\b|^(use|don't|do not|add|remove|drop|check|pass|call|close|wrap|keep|return)\b",
    )
});
/// It says what goes wrong otherwise.
static REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(because|otherwise|or else|so that|leaks?|races?|crash(es)?|panics?|throws?|hangs?|deadlocks?|(over|under)flows?|injection|undefined|unsafe|insecure|wrong|incorrect|bug|breaks?|fails?|for ?ever)\b",
    )
});
/// It is about looks.
static TRIFLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(nit(pick)?s?|typos?|spelling|white ?spaces?|indent\w*|(re)?nam(e|ing)|readab\w+|style|wording|comments?|docs?|documentation)\b|^s/",
    )
});

#[derive(Debug, PartialEq, Eq)]
pub enum CommentSense {
    Point {
        /// The sentence that makes it.
        title: String,
        /// Higher for one that says what to do and why, lower for a matter of taste.
        weight: i8,
    },
    /// It asks for a change and gives no reason of its own, as "same here" does.
    Echo,
    Question,
    /// Praise, or other talk.
    Chat,
}

/// A comment's own words, a paragraph to a line: without what it quotes, its blocks of code, its
/// pictures, and the HTML that a reader of the page would not see.
pub fn prose(markdown: &str) -> String {
    let (mut prose, mut skipping) = (String::new(), 0);
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::Image { .. }) => {
                skipping += 1
            }
            Event::End(TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Image) => skipping -= 1,
            _ if skipping > 0 => {}
            Event::Text(text) => prose += &text,
            Event::Code(code) => prose += &format!("`{code}`"),
            // A type's parameter, as in Vec<u8>, reads as a tag.
            Event::InlineHtml(tag)
                if tag.chars().all(|c| c.is_alphanumeric() || "<>_".contains(c)) =>
            {
                prose += &tag;
            }
            Event::SoftBreak | Event::HardBreak => prose.push(' '),
            Event::Start(Tag::Item)
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) => {
                prose.push('\n');
            }
            _ => {}
        }
    }
    prose
}

impl CommentSense {
    pub fn of(prose: &str) -> Self {
        let (mut statements, mut asks, mut praises) = (Vec::new(), false, false);
        let mut echoes = false;
        for sentence in prose.lines().flat_map(sentences).filter(|it| !it.starts_with('(')) {
            let mut sentence = &sentence[PREAMBLE.find(sentence).map_or(0, |it| it.end())..];
            if PRAISE.is_match(sentence) {
                if let Some(turn) = TURN.find(sentence) {
                    sentence = &sentence[turn.end()..];
                } else if !DIRECTION.is_match(sentence) && !REQUEST.is_match(sentence) {
                    praises = true;
                    continue;
                }
            }
            match REQUEST.captures(sentence) {
                Some(request) => statements.push((true, one_line(&request["wish"]))),
                None if QUESTION.is_match(sentence) => asks = true,
                None if ECHO.is_match(sentence) && !is_telling(sentence) => echoes = true,
                None => statements.push((is_telling(sentence), one_line(sentence))),
            }
        }
        // Beside a question or praise, a sentence that tells nothing only goes on with it.
        statements.retain(|(tells, text)| {
            has_subject(text) && (*tells || (!asks && !praises && terms(text).len() > 1))
        });
        // A reason makes no sense without what came before it, but a direction does.
        match statements.into_iter().min_by_key(|(_, text)| !DIRECTION.is_match(text)) {
            Some((_, sentence)) => {
                let has = |cue: &Regex| i8::from(cue.is_match(prose) || cue.is_match(&sentence));
                let rambles = i8::from(prose.len() > LONGEST_POINT);
                let weight = has(&DIRECTION) + 2 * (has(&REASON) - has(&TRIFLE) - rambles);
                Self::Point { title: title(&sentence), weight }
            }
            None if asks => Self::Question,
            None if echoes || prose.trim().is_empty() => Self::Echo,
            None => Self::Chat,
        }
    }
}

fn is_telling(sentence: &str) -> bool {
    DIRECTION.is_match(sentence) || REASON.is_match(sentence)
}

fn has_subject(sentence: &str) -> bool {
    terms(sentence).iter().any(|term| Commonness::of(term) != Commonness::Talk)
}

/// A stop in a piece of code, or after an abbreviation, ends no sentence.
fn sentences(paragraph: &str) -> impl Iterator<Item = &str> {
    let (mut start, mut is_in_code) = (0, false);
    let ended = paragraph.char_indices().filter_map(move |(at, letter)| {
        is_in_code ^= letter == '`';
        let (sentence, rest) = paragraph[start..].split_at(at + letter.len_utf8() - start);
        let is_closed = sentence.trim_end_matches(')').ends_with(['.', '!', '?']);
        let is_stop = "。！？".contains(letter) || (is_closed && rest.starts_with(' '));
        let is_abbreviation =
            || ["e.g.", "i.e.", "etc.", "vs."].iter().any(|it| sentence.ends_with(it));
        (rest.is_empty() || (is_stop && !is_in_code && !is_abbreviation())).then(|| {
            start += sentence.len();
            sentence.trim()
        })
    });
    ended.filter(|sentence| !sentence.is_empty())
}

fn title(sentence: &str) -> String {
    let sentence = sentence.trim_end_matches(['.', ':', '!', '。', ' ']);
    let first_word = sentence.split([' ', ',']).next().unwrap_or_default();
    let is_a_name = !first_word.chars().all(|c| c.is_lowercase() || c == '\'');
    clip(&if is_a_name { sentence.to_owned() } else { capitalized(sentence) }, LONGEST_TITLE)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn any_comment_gives_a_title_of_one_short_line(text in "([a-z]{1,8} |[`>*<!.?。\n]|\\PC){0,80}") {
            if let CommentSense::Point { title, .. } = CommentSense::of(&prose(&text)) {
                prop_assert!(!title.is_empty() && !title.contains('\n'));
                prop_assert!(title.chars().count() <= LONGEST_TITLE + 1);
            }
        }
    }
}
