//! Candidates: like episodes folded into one, with the status that their evidence has earned.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use serde::Serialize;

use super::confidence::{Confidence, Counts};
use super::draft::{self, Wording};
use super::known_error::KnownError;
use super::note::{CandidateDecision, HoldoutGroup, MendedCode};
use super::session::{DatedDecision, Episode, Evidence, HintTrial};
use crate::error::Result;
use crate::git::Repo;
use crate::journal::{self, recall::day};
use crate::lesson::{Check, Kind, Lesson, LessonId};
use crate::text::count;

pub const MOST_ACTIVE: usize = 150;
const DORMANT_AFTER_SECONDS: i64 = 90 * 24 * 60 * 60;
const MOST_EVIDENCE: usize = 5;
const MOST_PATHS: usize = 8;

/// In the order in which candidates are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CandidateStatus {
    /// A person keeps it active, whatever the evidence.
    Pinned,
    Active,
    /// On trial: shown, and said to be unproven.
    Candidate,
    Dormant,
    Retired,
    /// The ledger has it now.
    Accepted,
    Rejected,
}

#[derive(Clone, Debug, Serialize)]
pub struct Candidate {
    pub id: LessonId,
    pub status: CandidateStatus,
    #[serde(flatten)]
    pub confidence: Confidence,
    #[serde(flatten)]
    pub wording: Wording,
    /// Whether a model or a person wrote the wording.
    pub worded: bool,
    pub errors: Vec<String>,
    /// The files that were edited, the most often first.
    pub paths: Vec<String>,
    /// The command that failed, as a suggestion.
    pub check: Option<Check>,
    pub episodes: usize,
    /// The latest episodes, the latest first.
    pub evidence: Vec<Evidence>,
    pub last_used: Timestamp,
    #[serde(skip)]
    pub(super) error: KnownError,
    /// Of the latest episode that has it.
    #[serde(skip)]
    pub(super) code: Option<MendedCode>,
}

/// What the hints of one lesson or candidate came to.
#[derive(Clone, Copy, Default)]
pub struct HintUse {
    pub counts: Counts,
    last: Option<Timestamp>,
}

impl CandidateStatus {
    /// Whether it is shown on a failure.
    pub fn is_live(self) -> bool {
        match self {
            Self::Pinned | Self::Active | Self::Candidate => true,
            Self::Dormant | Self::Retired | Self::Accepted | Self::Rejected => false,
        }
    }
}

/// The same in every clone, so two people who accept one candidate make one lesson.
pub fn id_of(error: &KnownError) -> LessonId {
    let class = error.class.rsplit('.').next().filter(|name| name.ends_with("Exception"));
    let text = format!("{} {}", class.unwrap_or(&error.class), error.message).to_lowercase();
    let mut words: Vec<&str> = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        if words.len() < 4 && !words.contains(&word) {
            words.push(word);
        }
    }
    let name = words.join("-");
    let print = String::from(error.levels.message);
    LessonId::from_title(&format!("{} {}", &name[..name.floor_char_boundary(32)], &print[..8]))
}

/// A withheld hint was not seen, so it is no evidence.
pub fn uses(trials: &[HintTrial]) -> BTreeMap<LessonId, HintUse> {
    let mut uses: BTreeMap<LessonId, HintUse> = BTreeMap::new();
    for trial in trials.iter().filter(|trial| trial.group != HoldoutGroup::Withheld) {
        let known = uses.entry(trial.id.clone()).or_default();
        known.counts = [known.counts, trial.counts].into_iter().sum();
        known.last = known.last.max(Some(trial.time));
    }
    uses
}

/// Every candidate, the best first.
pub fn fold(
    mut episodes: Vec<Episode>,
    decisions: &[DatedDecision],
    uses: &BTreeMap<LessonId, HintUse>,
    is_in_ledger: impl Fn(&LessonId) -> Result<bool>,
    now: Timestamp,
) -> Result<Vec<Candidate>> {
    episodes.sort_by_key(|it| Reverse((it.evidence.time, it.evidence.failed_event)));
    let mut alike: HashMap<LessonId, Vec<Episode>> = HashMap::new();
    let mut owners: HashMap<i64, LessonId> = HashMap::new();
    for episode in episodes {
        let id = id_of(&episode.error);
        owners.insert(episode.evidence.failed_event, id.clone());
        alike.entry(id).or_default().push(episode);
    }
    let mut decided: HashMap<&LessonId, Vec<&DatedDecision>> = HashMap::new();
    for dated in decisions {
        let id = owners.get(&dated.decided.failure).unwrap_or(&dated.decided.id);
        decided.entry(id).or_default().push(dated);
    }

    let mut candidates = Vec::new();
    for (id, episodes) in alike {
        let (used, decisions) = (uses.get(&id).copied(), decided.remove(&id).unwrap_or_default());
        let mut candidate = Candidate::new(id, episodes, used.unwrap_or_default());
        decisions.into_iter().for_each(|dated| candidate.apply(dated));
        candidate.status = if is_in_ledger(&candidate.id)? {
            CandidateStatus::Accepted
        } else {
            candidate.earned(now)
        };
        candidates.push(candidate);
    }
    rank(&mut candidates);
    Ok(candidates)
}

/// Sorts by status, specificity, confidence and age. Active ones beyond the limit go back on trial.
fn rank(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| {
        (a.status.cmp(&b.status))
            .then(b.error.specificity().cmp(&a.error.specificity()))
            .then(b.confidence.mean.total_cmp(&a.confidence.mean))
            .then(b.last_used.cmp(&a.last_used))
            .then_with(|| a.id.cmp(&b.id))
    });
    for beyond in
        candidates.iter_mut().skip(MOST_ACTIVE).filter(|it| it.status == CandidateStatus::Active)
    {
        beyond.status = CandidateStatus::Candidate;
    }
}

impl Candidate {
    /// Its words are redacted again, for domains that were chosen since they were journaled.
    pub(super) fn to_lesson(&self, repo: &Repo) -> Lesson {
        let clean = |text: &String| journal::redact(repo, text);
        // A name that would read as a pattern is left out rather than made to match other files.
        let literal = self.paths.iter().filter(|path| !path.contains(['*', '?', '{', '!', '#']));
        let record = self.confidence.record().map(|it| format!(" After it was shown, {it}."));
        Lesson {
            symptom: Some(clean(&self.wording.symptom)).filter(|text| !text.is_empty()),
            fix: Some(clean(&self.wording.fix)),
            errors: self.errors.iter().map(clean).collect(),
            paths: literal
                .filter(|path| clean(path) == **path)
                .filter_map(|path| path.parse().ok())
                .collect(),
            check: self.check.as_ref().and_then(|it| draft::check(&clean(&it.run))),
            source: Some("learn".to_owned()),
            body: format!(
                "Learned from {} of this failure, the latest on {}.{}\n",
                count(self.episodes, "episode"),
                day(self.latest().time),
                record.unwrap_or_default()
            ),
            ..Lesson::new(self.id.clone(), Kind::Defect, clean(&self.wording.title))
        }
    }

    /// From at least one episode, the latest first.
    fn new(id: LessonId, episodes: Vec<Episode>, used: HintUse) -> Self {
        let Episode { error, evidence: latest, .. } = &episodes[0];
        let paths = most_edited(&episodes, error);
        let diff = episodes.iter().find_map(|it| it.evidence.diff.as_deref());
        Self {
            id,
            status: CandidateStatus::Candidate,
            confidence: Confidence::of(used.counts),
            wording: Wording::plain(error, (&latest.command, latest.is_tool), &paths, diff),
            worded: false,
            errors: error.signature.iter().cloned().collect(),
            paths,
            check: draft::check(&latest.command).filter(|_| !latest.is_tool),
            episodes: episodes.len(),
            last_used: latest.time.max(used.last.unwrap_or(latest.time)),
            error: error.clone(),
            code: episodes.iter().find_map(|it| it.code.clone()),
            evidence: episodes.into_iter().take(MOST_EVIDENCE).map(|it| it.evidence).collect(),
        }
    }

    pub(super) fn latest(&self) -> &Evidence {
        &self.evidence[0]
    }

    /// What fixed it, in the latest episode that tells.
    pub fn diff(&self) -> Option<&str> {
        self.evidence.iter().find_map(|evidence| evidence.diff.as_deref())
    }

    fn apply(&mut self, dated: &DatedDecision) {
        match &dated.decided.decision {
            CandidateDecision::Worded(wording) => {
                (self.wording, self.worded) = (wording.clone(), true)
            }
            CandidateDecision::Pinned | CandidateDecision::Unpinned
                if self.status == CandidateStatus::Rejected => {}
            CandidateDecision::Rejected => self.status = CandidateStatus::Rejected,
            CandidateDecision::Pinned => self.status = CandidateStatus::Pinned,
            CandidateDecision::Unpinned => {
                self.status = CandidateStatus::Candidate;
                self.last_used = self.last_used.max(dated.time);
            }
        }
    }

    fn earned(&self, now: Timestamp) -> CandidateStatus {
        if self.status != CandidateStatus::Candidate {
            self.status
        } else if self.confidence.is_refuted() {
            CandidateStatus::Retired
        } else if now.as_second() - self.last_used.as_second() >= DORMANT_AFTER_SECONDS {
            CandidateStatus::Dormant
        } else if self.confidence.is_trusted() {
            CandidateStatus::Active
        } else {
            CandidateStatus::Candidate
        }
    }
}

/// Among those edited as often, the file that the error names comes first.
fn most_edited(episodes: &[Episode], error: &KnownError) -> Vec<String> {
    let mut times: BTreeMap<&str, usize> = BTreeMap::new();
    for path in episodes.iter().flat_map(|episode| &episode.evidence.edited) {
        *times.entry(path).or_default() += 1;
    }
    let mut paths: Vec<&str> = times.keys().copied().collect();
    paths.sort_by_key(|path| Reverse((times[path], error.is_in(path))));
    paths.into_iter().take(MOST_PATHS).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::known_error::tests::error;
    use crate::learn::note::Decided;

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 24 * 60 * 60).unwrap()
    }

    fn episode(output: &str, on_day: i64) -> Episode {
        let evidence = Evidence {
            session: "s".into(),
            failed_event: on_day,
            passed_event: on_day + 1,
            time: day(on_day),
            command: "make".into(),
            is_tool: false,
            edited: vec!["a.py".into()],
            diff: None,
        };
        Episode { error: error(output), evidence, code: None }
    }

    fn used(episode: &Episode, passed: u32, failed: u32) -> (LessonId, HintUse) {
        (id_of(&episode.error), HintUse { counts: Counts { passed, failed }, last: None })
    }

    fn status(
        passed: u32,
        failed: u32,
        decisions: &[CandidateDecision],
        on_day: i64,
    ) -> CandidateStatus {
        let only = episode("KeyError: 'id'", 0);
        // The id is one that an earlier way of fingerprinting might have given.
        let dated = |decision: &CandidateDecision| DatedDecision {
            time: day(0),
            decided: Decided { id: "old".parse().unwrap(), failure: 0, decision: decision.clone() },
        };
        let decisions: Vec<DatedDecision> = decisions.iter().map(dated).collect();
        let uses = [used(&only, passed, failed)].into();
        fold(vec![only], &decisions, &uses, |_| Ok(false), day(on_day)).unwrap()[0].status
    }

    #[test]
    fn evidence_and_time_decide_a_status() {
        assert_eq!(status(2, 0, &[], 1), CandidateStatus::Candidate);
        assert_eq!(status(3, 0, &[], 89), CandidateStatus::Active);
        assert_eq!(status(3, 0, &[], 90), CandidateStatus::Dormant);
        assert_eq!(status(0, 7, &[], 90), CandidateStatus::Retired);
    }

    #[test]
    fn a_pin_outlasts_evidence_and_time_and_a_ban_outlasts_a_pin() {
        assert_eq!(status(0, 7, &[CandidateDecision::Pinned], 400), CandidateStatus::Pinned);
        assert_eq!(
            status(0, 7, &[CandidateDecision::Pinned, CandidateDecision::Unpinned], 1),
            CandidateStatus::Retired
        );
        assert_eq!(
            status(9, 0, &[CandidateDecision::Rejected, CandidateDecision::Pinned], 1),
            CandidateStatus::Rejected
        );
    }

    #[test]
    fn the_least_specific_then_least_sure_then_oldest_lose_their_places() {
        let located = |n: usize| episode(&format!("f{n}.go:1:1: undefined: x"), 5);
        let mut episodes: Vec<Episode> = (0..MOST_ACTIVE).map(located).collect();
        let mut uses: BTreeMap<_, _> = episodes.iter().map(|it| used(it, 5, 0)).collect();
        let losers = [
            (episode("old.go:1:1: undefined: x", 1), 5),
            (episode("unsure.go:1:1: undefined: x", 9), 4),
            (episode("KeyError: 'nowhere'", 9), 50),
        ];
        uses.extend(losers.iter().map(|(it, passed)| used(it, *passed, 0)));
        episodes.extend(losers.iter().map(|(it, _)| it.clone()));

        let all = fold(episodes, &[], &uses, |_| Ok(false), day(10)).unwrap();

        let on_trial =
            all.iter().filter(|it| it.status != CandidateStatus::Active).map(|it| it.id.clone());
        assert_eq!(on_trial.collect::<Vec<_>>(), losers.map(|(it, _)| id_of(&it.error)));
    }
}
