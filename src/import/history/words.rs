//! What the words of a change say about whether it fixed a bug.

use std::sync::LazyLock;

use regex::Regex;

use crate::author::from_commit::reverted_subject;
use crate::text::one_line;

/// Words of which one is enough to know that something was badly wrong.
pub static GRAVE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        r"crash\w* | panic\w* | segfault\w* | leak\w* | races? | deadlock\w* | hang(s|ing)?
        | freez\w+ | (over|under)flow\w* | regress\w+ | corrupt\w* | infinite | endless | off-by-one
        | out[\s-]of[\s-](bounds|range) | (nil|null)\s(pointer|deref\w*) | vulnerab\w+ | cve-\d+ | injection
        | pollution | path\straversal | redos | xss | ssrf | csrf | data\sloss",
    )
});
/// Words that tell of something going wrong.
static WRONG: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        r"incorrect\w* | wrong\w* | broken? | breaks | fail(s|ed|ing|ures?)? | spurious\w*
        | unexpected\w* | miss(ing|ed) | lack\sof | lost | los(es|ing|s) | ignore[sd] | duplicated?
        | twice | stale | undefined | false\s(positive|negative)s? | silently | cannot | can't
        | (is|are|was|were|does|did|could|can)(n't|\snot) | not\s(work|\w+ed|\w+ing) | being
        | (?-i:[A-Z]\w+(Error|Exception|Warning))",
    )
});
static FIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?-u:\b((bug|hot)?fix(es|ing)?|bugs?)\b|(^|[:\].,]\s)fixed\b)|修复")
});
/// How a sentence starts that says what the code must do from now on.
pub static PRECAUTION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix-u)^(avoid | prevent | don'?t | do\snot | never | ensure | make\ssure | stop | guard
        | handle | preserve | keep | escape | reject | respect | restore | correctly | properly
        | only | always | skip | check | validate | close | reset)\s",
    )
});
/// What is fixed without anyone learning anything.
static CHORE: LazyLock<Regex> = LazyLock::new(|| {
    any_of(
        r"typos? | spelling | misspell\w* | grammar | wording | \w*lint(s|ers?|ing)? | clippy | \w*fmt
        | prettier | flake8 | ruff | vet | staticcheck | mypy | pyright | typings? | annotations?
        | type\s(hints?|definitions?|errors?|check\w*) | readme | docs? | document(ation)? | jsdoc
        | docstrings? | comments? | changelog | ci | coverage | tests? | testing | benchmarks?
        | examples? | refactor\w* | cleanups? | clean[\s-]ups? | simplif\w+ | renam\w+ | unused | dead\scode
        | deprecat\w+ | bump\w* | upgrad\w+ | deps | dependenc\w+ | merge\sconflicts? | review | nits?
        | code\sstyle | formatting | compil\w+ | builds? | warnings | release | perf | performance
        | optimi[sz]\w+",
    )
});
static FEATURE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix-u)^(add(s|ed|ing)? | implement\w* | introduc\w+ | support\w* | allow\w* | expose\w*
        | new | remove[sd]? | drop\w* | update[sd]? | improve\w* | move[sd]? | merge | version
        | prepare)\b",
    )
});
/// `fix(cart): `, `[PAY-7] `, `net: ` or `PAY-7 `, at the start of a headline.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^\s*(?:\[([^\]]*)\]:?\s*|([\w./,-]+)(?:\(([^)]*)\))?!?:\s+|[A-Z]+-\d+:?\s+)")
});
const OTHER_LABELS: &str = "feat feature doc docs chore test tests ci build style refactor perf deps \
                            lint release changelog types typing typings example examples";
/// A mention of an issue, a pull request or a commit, with the words that lead up to it.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?ix)\s*[(\[]?
        (\b(fix(e[sd]|ing)? | close[sd]? | resolve[sd]? | refs? | see | for
            | (introduced\s)?(in|by) | from)\b:?\s*)?
        (\b(issue|bug|pr)\s*)?
        (([\w.-]+/[\w.-]+)?(\#|\bgh-)\d+ | https?://\S+ | \bintroduced\s(in|by)\s[0-9a-f]{7,40}\b)
        [)\]]?:?",
    )
});
static CLOSES_ISSUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?-u:\b)(fix(e[sd])?|close[sd]?|resolve[sd]?):?\s+(\S*#\d+|\S+/issues/\d+)")
});
/// Regression tests are announced in words that would otherwise count twice, or against the fix.
static ITS_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(,|\s(and|with|&|\+))\s(add(ed|s)?\s)?(a\s)?(\w+\s)?tests?(\scases?)?(?-u:\b)")
});
static CODE_SPAN: LazyLock<Regex> = LazyLock::new(|| regex("`+[^`]*`+"));

/// A subject, or another line that sums a change up.
pub struct Headline {
    labels: Vec<String>,
    /// Without labels, references and a full stop.
    pub text: String,
    mentions_fix: bool,
}

/// What a headline says that its change is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StatedPurpose {
    /// Upkeep, docs or a feature.
    Other,
    Unsaid,
    /// It tells of harm or of a precaution, and does not call itself a fix.
    LikeFix,
    Revert,
    Fix,
}

impl Headline {
    pub fn new(line: &str) -> Self {
        let (mut labels, mut rest) = (Vec::new(), line);
        while let Some(found) = LABEL.captures(rest) {
            labels.extend(found.iter().skip(1).flatten().map(|it| it.as_str().to_lowercase()));
            rest = &rest[found[0].len()..];
        }
        let text = one_line(&ITS_TESTS.replace(&REFERENCE.replace_all(rest, ""), ""));
        // "Pop the context last. This fixes #5" has just lost the end of its second sentence.
        let text = text.trim_end_matches('.').trim_end_matches(". This").replace("``", "`");
        let text = text.trim_matches([' ', '.', ',', ';', ':']).to_owned();
        Self { labels, text, mentions_fix: FIX.is_match(line) }
    }

    pub fn purpose(&self) -> StatedPurpose {
        let (is_harm, text) = (tells_of_harm(&self.text), self.text.as_str());
        let is_labelled_other =
            self.labels.iter().any(|label| OTHER_LABELS.split(' ').any(|other| other == label));
        let is_chore = CHORE.is_match(&CODE_SPAN.replace_all(text, "")) && !GRAVE.is_match(text);
        if is_labelled_other || is_chore {
            StatedPurpose::Other
        } else if FEATURE.is_match(text) && !FIX.is_match(text) {
            // Teams that must label each commit call many a small feature a fix.
            match (self.mentions_fix, is_harm) {
                (true, true) => StatedPurpose::Fix,
                (true, false) | (false, true) => StatedPurpose::Unsaid,
                (false, false) => StatedPurpose::Other,
            }
        } else if self.mentions_fix {
            StatedPurpose::Fix
        } else if is_harm || PRECAUTION.is_match(text) {
            StatedPurpose::LikeFix
        } else {
            StatedPurpose::Unsaid
        }
    }
}

pub fn purpose_of(subject: &str) -> StatedPurpose {
    if subject.starts_with("Reapply \"") {
        return StatedPurpose::Other;
    }
    let Some(undone) = reverted_subject(subject) else { return Headline::new(subject).purpose() };
    // Reverting a revert brings a change back, and nothing is known to be wrong with it.
    if reverted_subject(undone).is_some() || CHORE.is_match(undone) {
        StatedPurpose::Other
    } else {
        StatedPurpose::Revert
    }
}

/// The subjects of the commits that a pull request was made of.
pub fn inner_subjects(message: &str) -> impl Iterator<Item = &str> {
    message.lines().skip(1).filter_map(|line| line.strip_prefix("* "))
}

pub fn tells_of_harm(text: &str) -> bool {
    GRAVE.is_match(text) || WRONG.is_match(text)
}

pub fn mentions_fix(text: &str) -> bool {
    FIX.is_match(text)
}

pub fn closes_issue(text: &str) -> bool {
    CLOSES_ISSUE.is_match(text)
}

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

fn any_of(words: &str) -> Regex {
    regex(&format!(r"(?ix-u)\b({words})\b"))
}

#[cfg(test)]
mod tests {
    use super::StatedPurpose::*;
    use super::*;

    #[test]
    fn a_subject_tells_a_fix_from_a_fixture_a_feature_and_a_chore() {
        for (subject, purpose) in [
            ("fix(cart)!: round once", Fix),
            ("[PAY-7] Fix double charge, and add tests", Fix),
            ("net: fix leak in the test client", Fix),
            ("修复金额错误", Fix),
            ("Don't round twice", LikeFix),
            ("Revert \"Cache totals\"", Revert),
            ("Use fixed width", Unsaid),
            ("Fixture for carts", Unsaid),
            ("fixup! Cart", Unsaid),
            ("fix: add a currency option", Unsaid),
            ("Add fixtures", Other),
            ("Fix typo in help", Other),
            ("fix(deps): bump a", Other),
            ("Revert \"Revert \"Cache totals\"\"", Other),
        ] {
            assert_eq!(purpose_of(subject), purpose, "{subject}");
        }
    }
}
