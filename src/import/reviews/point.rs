//! Which threads of a pull request teach something: those whose lines then changed.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use super::sense::{CommentSense, prose};
use super::source::{MergedPull, ReviewSource, ReviewThread};
use crate::error::Result;
use crate::git::Repo;
use crate::guard::bug::{FileVersions, Omission, hunks_of_files, may_have_bugs};
use crate::journal::redact;
use crate::lesson::BugHunk;
use crate::secrets;
use crate::text::{clip, decode};

const LONGEST_COMMENT: usize = 600;
/// When more lines than this came or went, the code was rewritten, for whatever reason.
const MAX_CHANGED_LINES: usize = 24;

/// What the reviews of one pull request came to. It holds nothing that a lesson may not.
#[derive(Default, Serialize, Deserialize)]
pub struct PullReview {
    pub points: Vec<ReviewPoint>,
    pub left_out: BTreeMap<NoPoint, usize>,
}

/// A comment, and the change that followed it.
#[derive(Serialize, Deserialize)]
pub struct ReviewPoint {
    pub url: String,
    pub pull: u64,
    pub merged_at: Timestamp,
    pub reviewer: Option<String>,
    pub text: String,
    /// `None` if it gives no reason of its own.
    pub title: Option<String>,
    pub weight: i8,
    pub path: String,
    pub hunks: Vec<BugHunk>,
}

/// Why a thread teaches nothing. It displays as the end of "3 comments …".
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
pub enum NoPoint {
    #[strum(to_string = "by bots")]
    Bot,
    #[strum(to_string = "by the author")]
    Author,
    #[strum(to_string = "of praise or chat")]
    Chat,
    #[strum(to_string = "that only ask")]
    Question,
    #[strum(to_string = "on no line of code")]
    NoCode,
    #[strum(to_string = "whose code stayed")]
    Unchanged,
    #[strum(to_string = "whose code was rewritten or is gone")]
    Rewritten,
}

struct PullReader<'a> {
    repo: &'a Repo,
    source: &'a dyn ReviewSource,
    pull: &'a MergedPull,
    /// By commit and path.
    files: HashMap<(String, String), Option<String>>,
}

impl PullReview {
    pub fn read(repo: &Repo, source: &dyn ReviewSource, pull: &MergedPull) -> Result<Self> {
        let mut reader = PullReader { repo, source, pull, files: HashMap::new() };
        let mut review = Self::default();
        for thread in source.threads(pull)? {
            match reader.point(thread)? {
                Ok(point) => review.points.push(point),
                Err(why) => *review.left_out.entry(why).or_default() += 1,
            }
        }
        Ok(review)
    }
}

impl PullReader<'_> {
    /// What costs a request is tried last.
    fn point(&mut self, thread: ReviewThread) -> Result<Result<ReviewPoint, NoPoint>> {
        let ReviewThread { url, reviewer, is_by_bot, text, commit, path, lines } = thread;
        let lines = match lines {
            _ if is_by_bot => return Ok(Err(NoPoint::Bot)),
            _ if reviewer.is_some() && reviewer == self.pull.author => {
                return Ok(Err(NoPoint::Author));
            }
            Some(lines) if may_have_bugs(&path) => lines,
            _ => return Ok(Err(NoPoint::NoCode)),
        };
        // Markdown can split a secret that is there, and its entities can spell one that is not.
        let text = self.fit_to_share(&prose(&self.fit_to_share(&text)?))?;
        let (title, weight) = match CommentSense::of(&text) {
            CommentSense::Point { title, weight } => (Some(title), weight),
            CommentSense::Echo => (None, i8::MIN),
            CommentSense::Question => return Ok(Err(NoPoint::Question)),
            CommentSense::Chat => return Ok(Err(NoPoint::Chat)),
        };
        let MergedPull { number: pull, merged_at, .. } = *self.pull;
        Ok(self.change(&commit, &path, lines)?.map(|hunks| {
            let text = clip(&text, LONGEST_COMMENT);
            ReviewPoint { url, pull, merged_at, reviewer, text, title, weight, path, hunks }
        }))
    }

    fn fit_to_share(&self, text: &str) -> Result<String> {
        let hazards = secrets::as_written(text)?.into_iter().filter(|hazard| !hazard.is_secret());
        let unseen: String = hazards.map(|hazard| hazard.found).collect();
        let unseen = BTreeSet::from_iter(unseen.chars());
        Ok(redact(self.repo, &text.replace(|letter: char| unseen.contains(&letter), "")))
    }

    /// What became of `lines` by the merge. GitHub's "outdated" is no guide to that: a rebase can
    /// set it, and a line added beside them does not.
    fn change(
        &mut self,
        commit: &str,
        path: &str,
        lines: RangeInclusive<usize>,
    ) -> Result<Result<Vec<BugHunk>, NoPoint>> {
        let head = &self.pull.head;
        if commit == head {
            return Ok(Err(NoPoint::Unchanged));
        }
        let (Some(reviewed), Some(merged)) = (self.file(commit, path)?, self.file(head, path)?)
        else {
            return Ok(Err(NoPoint::Rewritten));
        };
        let before = match with_lines_put_back(&reviewed, &merged, lines) {
            Ok(before) => before.into_bytes(),
            Err(why) => return Ok(Err(why)),
        };
        let hunks =
            hunks_of_files(&[FileVersions { path: path.into(), before, after: merged.into() }])?;
        let is_idle = |why| matches!(why, Omission::SameCode | Omission::Supporting);
        let is_same_code = hunks.kept.is_empty() && hunks.left_out.iter().all(|it| is_idle(it.why));
        Ok(if is_same_code { Err(NoPoint::Unchanged) } else { Ok(hunks.kept) })
    }

    fn file(&mut self, commit: &str, path: &str) -> Result<Option<String>> {
        Ok(match self.files.entry((commit.into(), path.into())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let bytes = self.source.file(commit, path)?;
                place.insert(bytes.map(|bytes| decode(&bytes).replace("\r\n", "\n"))).clone()
            }
        })
    }
}

/// The `merged` file, but for `lines`, which are as they were `reviewed`. So the two differ in the
/// answer to one comment, and not in all else that the author or a rebase did.
fn with_lines_put_back(
    reviewed: &str,
    merged: &str,
    lines: RangeInclusive<usize>,
) -> Result<String, NoPoint> {
    let (start, end) = (lines.start().saturating_sub(1), *lines.end());
    let [old, new] = [reviewed, merged].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_slices(&old, &new);
    let (mut text, mut changed) = (String::new(), 0);
    for (tag, was, now) in diff.ops().iter().map(similar::DiffOp::as_tag_tuple) {
        let is_the_answer = match tag {
            DiffTag::Equal => false,
            DiffTag::Insert => (start..=end).contains(&was.start),
            DiffTag::Delete | DiffTag::Replace => was.start < end && start < was.end,
        };
        if is_the_answer {
            changed += was.len() + now.len();
            text.extend(old[was].iter().copied());
        } else {
            text.extend(new[now].iter().copied());
        }
    }
    match changed {
        0 => Err(NoPoint::Unchanged),
        1..=MAX_CHANGED_LINES => Ok(text),
        _ => Err(NoPoint::Rewritten),
    }
}
