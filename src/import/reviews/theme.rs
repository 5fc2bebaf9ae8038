//! One point, with every comment that made it, and the lesson that it becomes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::gist::Gist;
use super::point::ReviewPoint;
use crate::import::fixed_bug::FixedBug;
use crate::lesson::{BugHunk, Kind, Lesson, LessonId, Pattern};

/// How the `source` of such a lesson starts. The address of its first comment follows.
const SOURCE: &str = "review ";
const MAX_HUNKS: usize = 6;
const MAX_PATHS: usize = 12;
const QUOTE_LANGUAGE: &str = "text";

#[derive(Default)]
pub struct Theme<'a> {
    /// The ledger's lesson about it, if there is one.
    pub recorded: Option<&'a Lesson>,
    /// Oldest first.
    points: Vec<&'a ReviewPoint>,
    gists: Vec<Gist>,
}

pub fn is_from_a_review(lesson: &Lesson) -> bool {
    lesson.source.as_ref().is_some_and(|it| it.starts_with(SOURCE))
}

/// Sorts `points` into themes, best first. Those of the ledger's `lessons` that came from reviews
/// are themes already, whichever clone imported them.
pub fn themes<'a>(lessons: &'a [Lesson], mut points: Vec<&'a ReviewPoint>) -> Vec<Theme<'a>> {
    let from_reviews = lessons.iter().filter(|it| is_from_a_review(it) && it.id.pack().is_none());
    let mut themes: Vec<Theme<'_>> = from_reviews.map(Theme::recorded_in).collect();
    let mut linked = HashMap::new();
    for (at, theme) in themes.iter().enumerate() {
        linked.extend(theme.recorded.into_iter().flat_map(links).map(|link| (link, at)));
    }
    // A comment with no words of its own can only join another.
    points.sort_by_key(|point| (point.title.is_none(), point.merged_at));
    for point in points {
        let gist = Gist::of(&point.text, &point.hunks);
        let is_like = if point.title.is_some() { Gist::is_like } else { Gist::has_a_change_of };
        let alike = || themes.iter().position(|it| it.gists.iter().any(|it| is_like(it, &gist)));
        let at = match linked.get(point.url.as_str()).copied().or_else(alike) {
            Some(at) => at,
            None if point.title.is_none() => continue,
            None => {
                themes.push(Theme::default());
                themes.len() - 1
            }
        };
        themes[at].points.push(point);
        themes[at].gists.extend(point.title.is_some().then_some(gist));
    }
    themes.retain(|theme| !theme.points.is_empty());
    themes.sort_by_cached_key(|theme| Reverse(theme.rank()));
    themes
}

impl<'a> Theme<'a> {
    fn recorded_in(lesson: &'a Lesson) -> Self {
        let lines = lesson.body.lines();
        let opens =
            |line: &str| line.strip_prefix("```").is_some_and(|it| it.ends_with(QUOTE_LANGUAGE));
        let quotes = lines.clone().zip(lines.skip(1)).filter(|(before, _)| opens(before));
        let gists = quotes.map(|(_, quote)| Gist::of(quote, &lesson.bug)).collect();
        Self { recorded: Some(lesson), points: Vec::new(), gists }
    }

    /// Made in most pull requests; then best reasoned, with a guard, made most often, and newest.
    fn rank(&self) -> impl Ord + use<> {
        let points = || self.points.iter();
        (
            BTreeSet::from_iter(points().map(|point| point.pull)).len(),
            points().map(|point| point.weight).max(),
            points().any(|point| !point.hunks.is_empty()),
            self.points.len(),
            points().map(|point| point.merged_at).max(),
        )
    }

    /// The lesson for a theme that is not recorded, in the words of its weightiest comment.
    pub fn draft(&self) -> Option<FixedBug> {
        let best = self.points.iter().min_by_key(|point| Reverse(point.weight))?;
        let title = best.title.as_ref()?;
        let mut hunks: Vec<BugHunk> = Vec::new();
        for hunk in self.points.iter().flat_map(|point| &point.hunks) {
            if hunks.len() < MAX_HUNKS && hunks.iter().all(|known| known.was != hunk.was) {
                hunks.push(hunk.clone());
            }
        }
        let paths = BTreeSet::from_iter(self.points.iter().map(|point| point.path.as_str()));
        let lesson = Lesson {
            fix: Some(best.text.clone()),
            paths: paths.into_iter().flat_map(Pattern::of_file).take(MAX_PATHS).collect(),
            source: Some(format!("{SOURCE}{}", self.points.first()?.url)),
            body: self.points.iter().map(|point| quoted(point)).collect::<Vec<_>>().join("\n\n"),
            ..Lesson::new(LessonId::from_title(title), Kind::Defect, title)
        };
        let fixed_at = self.points.iter().map(|point| point.merged_at).max()?;
        Some(FixedBug { lesson, hunks, fixed_at })
    }

    /// The recorded lesson with the comments that it lacks, if it lacks any. Nothing else changes:
    /// a person may have reworded it, or let its guards block.
    pub fn amended(&self) -> Option<Lesson> {
        let lesson = self.recorded.filter(|lesson| lesson.retired.is_none())?;
        let known = BTreeSet::from_iter(links(lesson));
        let news = self.points.iter().filter(|point| !known.contains(point.url.as_str()));
        let news: String = news.map(|point| format!("\n\n{}", quoted(point))).collect();
        (!news.is_empty()).then(|| Lesson { body: lesson.body.clone() + &news, ..lesson.clone() })
    }
}

/// The addresses of the comments that a lesson came from.
fn links(lesson: &Lesson) -> impl Iterator<Item = &str> {
    let in_body = lesson.body.lines().filter_map(|line| line.strip_prefix('<')?.split('>').next());
    in_body.chain(lesson.source.as_ref().and_then(|source| source.strip_prefix(SOURCE)))
}

/// In a block of code, so that no page renders it, and no name in it is notified.
fn quoted(point: &ReviewPoint) -> String {
    let ReviewPoint { url, text, reviewer, .. } = point;
    let link = format!("<{url}>, by {}", reviewer.as_deref().unwrap_or("a deleted account"));
    if point.title.is_none() {
        return link;
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    // The indent keeps a comment that starts with a link from passing for one of ours.
    format!("{link}:\n\n{fence}{QUOTE_LANGUAGE}\n  {text}\n{fence}")
}
