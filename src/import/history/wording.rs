//! A lesson's title, symptom and body, chosen from what a fix's authors wrote.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{
    GRAVE, Headline, PRECAUTION, StatedPurpose, inner_subjects, regex, tells_of_harm,
};
use crate::author::from_commit::reverted_subject;
use crate::git::Commit;
use crate::text::{capitalized, clip, one_line};

const MAX_TITLE_CHARS: usize = 110;
const MAX_SYMPTOM_CHARS: usize = 240;
const MAX_BODY_BYTES: usize = 1500;
/// A title with so many telling words needs no more.
const ENOUGH_WORDS: usize = 5;
const IDLE_WORDS: &str = "a an the of in on to for and with when is it this that bug bugs issue \
                          issues problem error errors some minor small various case cases logic \
                          handling behavior behaviour code fix fixed potential possible edge up \
                          went wrong related regression";

/// "Fix a bug where", and its kin.
static FIX_OF: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix)^(\d+\s)?((this|it)\s((commit|change|pr)\s)?)?
        ((bug\s?|hot)?fix(e[sd]|ing)? | resolve[sd] | correct(s|ed) | bug[:;,])([\s:;,/-]+|$)
        (for\s)?((an?|the)\s)?
        (?<statement>([\w-]+\s)?(bug|issue|problem|regression|case)\s(where(by)?|in\swhich)\s
            | bug[:;,]\s)?",
    )
});
/// "Bug in", and its kin, around the name of what had the bug.
static BUG_IN: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)^(bug|issue|problem|mistake)s? (in|with|of|on) (the )?| (bug|issue|problem)s?$")
});
/// Words that are the fault itself, as in "double charge" or "parse error on empty input".
static NAMES_FAULT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix-u)^(bad | double | excessive | extra | flaky | inconsistent | invalid | malformed
            | negative | redundant | slow | truncated | uncaught | unhandled | unnecessary)\s
        | \b(bug | error | issue | problem | exception | mismatch)s?(\s(when|if|on|which|that)\b | $)",
    )
});
static PURPOSE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r" to ((not|be|use|handle|return|work|allow|support|accept|respect|include|match) )")
});
static CONDITION: LazyLock<Regex> =
    LazyLock::new(|| regex(r" (when|whenever|if|unless|while|after) "));
static CIRCUMSTANCE: LazyLock<Regex> =
    LazyLock::new(|| regex(r" (with|without|for|on|under|during|across) "));
/// What stands in a changelog's entry besides its words: references, roles and links' targets.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x)(:\w+:|\{\w+\})(`\#?\d+`|(?<tick>`)~)? | \[(\w+\s)?\#\d+\](\(\S*\))?:?
        | \[(?<link>[^\]]*)\]\(\S*\) | \*\*",
    )
});
static HTML_COMMENT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)<!--.*?-->"));

pub struct Title {
    text: String,
    /// How well it says what goes wrong or what must hold, from about 0 to 10.
    pub clarity: i32,
}

impl Title {
    /// The clearest of the subject, the subjects inside a pull request, and the changelog's entry.
    pub fn of(commit: &Commit, changelog_entry: &str) -> Self {
        if let Some(undone) = reverted_subject(commit.subject()) {
            return Self::rated(format!("Reverted: {}", Headline::new(undone).text), -2);
        }
        let entry = first_sentence_of_entry(changelog_entry);
        let others = inner_subjects(&commit.message).chain(entry.as_deref()).map(Headline::new);
        let others = others.filter(|headline| headline.purpose() >= StatedPurpose::LikeFix);
        // The subject speaks of the whole change, so another must be clearly better.
        let subject = Self::from_headline(&Headline::new(commit.subject()));
        let best = others.map(|it| Self::from_headline(&it)).max_by_key(|title| title.clarity);
        best.filter(|best| best.clarity > subject.clarity + 2).unwrap_or(subject)
    }

    /// "Fix X" tells of the past. A lesson says what went wrong with X, or what X must do.
    fn from_headline(headline: &Headline) -> Self {
        let Some(lead) = FIX_OF.captures(&headline.text) else {
            return Self::rated(headline.text.clone(), 0);
        };
        let text = &headline.text[lead[0].len()..];
        let speaks_for_itself =
            lead.name("statement").is_some() || tells_of_harm(text) || PRECAUTION.is_match(text);
        if speaks_for_itself {
            return Self::rated(text.to_owned(), 0);
        }
        let text = BUG_IN.replace(text, "");
        let went_wrong = |at: usize| format!("{} went wrong{}", &text[..at], &text[at..]);
        if NAMES_FAULT.is_match(&text) {
            Self::rated(text.to_string(), -1)
        } else if PURPOSE.is_match(&text) {
            Self::rated(PURPOSE.replace(&text, " must $1").into_owned(), 1)
        } else if let Some(condition) = CONDITION.find(&text) {
            Self::rated(went_wrong(condition.start()), -2)
        } else if let Some(circumstance) = CIRCUMSTANCE.find(&text) {
            Self::rated(went_wrong(circumstance.start()), -3)
        } else {
            Self::rated(went_wrong(text.len()), -5)
        }
    }

    fn rated(text: String, bonus: i32) -> Self {
        let words = telling_words(&text);
        let marks = [
            (tells_of_harm(&text), 2),
            (PRECAUTION.is_match(&text), 1),
            (CONDITION.is_match(&text), 1),
            // What it spoke of was an issue's number.
            (text.starts_with("which ") || text.starts_with("that "), -5),
            (text.chars().count() > MAX_TITLE_CHARS, -4),
        ];
        let marks: i32 = marks.iter().filter(|(has, _)| *has).map(|(_, points)| points).sum();
        let clarity = if words == 0 { -5 } else { words.min(ENOUGH_WORDS) as i32 + marks + bonus };
        Self { text, clarity }
    }

    pub fn is_grave(&self) -> bool {
        GRAVE.is_match(&self.text)
    }

    /// The title. If it says little, it also names the `place` that was fixed.
    pub fn naming(&self, place: &str) -> String {
        let text = clip(&self.text, MAX_TITLE_CHARS);
        let first_word = text.split(' ').next().unwrap_or_default();
        let is_word = first_word.chars().all(|c| c.is_lowercase() || "'-,".contains(c));
        let text = if is_word { capitalized(&text) } else { text };
        let own_name = place.rsplit(['.', ':']).next().unwrap_or(place).to_lowercase();
        match telling_words(&text) {
            0 if !tells_of_harm(&text) || text.ends_with("went wrong") => {
                format!("A bug in `{place}`")
            }
            ..4 if text.is_ascii() && !text.to_lowercase().contains(&own_name) => {
                format!("{text}, in `{place}`")
            }
            _ => text,
        }
    }
}

fn telling_words(text: &str) -> usize {
    let is_idle = |word: &&str| IDLE_WORDS.split(' ').any(|idle| idle.eq_ignore_ascii_case(word));
    text.split_whitespace().filter(|word| !is_idle(word)).count()
}

/// The first sentence of `body`, or else of the changelog's entry, that tells what went wrong and
/// is not the `title` again.
pub fn symptom(title: &str, body: &str, changelog_entry: &str) -> Option<String> {
    let is_prose = |paragraph: &&str| paragraph.starts_with(char::is_alphabetic);
    let paragraphs: Vec<String> = body.split("\n\n").filter(is_prose).map(one_line).collect();
    let entry = first_sentence_of_entry(changelog_entry);
    let sentences = paragraphs.iter().flat_map(|it| it.split(". ")).chain(entry.as_deref());
    let tells = |sentence: &Headline| {
        sentence.purpose() != StatedPurpose::Other
            && tells_of_harm(&sentence.text)
            && telling_words(&sentence.text) >= ENOUGH_WORDS
            && sentence.text.chars().count() <= MAX_SYMPTOM_CHARS
    };
    let told = sentences.map(Headline::new).filter(tells);
    told.map(|sentence| FIX_OF.replace(&sentence.text, "").into_owned())
        .find(|sentence| !title.to_lowercase().starts_with(&sentence.to_lowercase()))
}

/// The first paragraphs of `body`, without a template's comments and what only repeats `subject`.
pub fn tidy_body(subject: &str, body: &str) -> String {
    let (subject, body) = (Headline::new(subject).text, HTML_COMMENT.replace_all(body, ""));
    let says_more = |paragraph: &&str| {
        let text = Headline::new(paragraph.trim_start_matches("* ")).text;
        paragraph.contains(char::is_alphanumeric) && !text.eq_ignore_ascii_case(&subject)
    };
    let mut bytes = 0;
    let paragraphs = body.split("\n\n").map(|it| it.trim_matches('\n')).filter(says_more);
    let fitting = paragraphs.take_while(|paragraph| {
        bytes += paragraph.len();
        bytes <= MAX_BODY_BYTES
    });
    fitting.collect::<Vec<_>>().join("\n\n")
}

fn first_sentence_of_entry(entry: &str) -> Option<String> {
    let plain = one_line(&MARKUP.replace_all(entry, "$tick$link"));
    plain.split(". ").next().filter(|it| !it.is_empty()).map(String::from)
}
