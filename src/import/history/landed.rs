//! A history as the changes that landed: a small pull request is one change, however it was merged.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::git::{Commit, Oid};

/// A branch with more commits is a project or a release, and each of its commits speaks for itself.
const MAX_PULL_REQUEST_COMMITS: usize = 10;

/// Where each forge writes a pull request's title in the message of its merge.
static PULL_REQUEST: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        // GitHub, Bitbucket and GitLab: below the subject.
        r"\A(?:Merge pull request #|Merged in |Merge branch '.*' into ').*\n\s*(?<title>.+)",
        // Azure DevOps.
        r"\AMerged PR \d+: (?<title>.+)",
        // Gitea and Forgejo.
        r"\AMerge pull request '(?<title>.+)' \(#\d+\).*",
        // GitHub, when it is set to use the title.
        r"\A(?<title>.+ \(#\d+\))",
    ]
    .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

pub struct LandedChange {
    /// The change is its difference from its first parent. A pull request has the message that a
    /// squash would have given it: its title, then `* ` and the message of each commit.
    pub commit: Commit,
    /// Every commit that is a part of it.
    pub parts: Vec<Oid>,
}

/// The changes in `commits`, which the first of them reaches. Each comes before those it builds on.
pub fn landed_changes(commits: &[Commit]) -> Vec<LandedChange> {
    let order = parents_first(commits);
    let (mut changes, mut end) = (Vec::new(), order.len());
    while let Some((commit, branch_start)) = end.checked_sub(1).map(|last| order[last]) {
        end -= 1;
        if commit.parents.len() == 1 {
            changes.push(LandedChange { commit: commit.clone(), parts: vec![commit.id] });
        } else if end - branch_start <= MAX_PULL_REQUEST_COMMITS {
            let branch: Vec<&Commit> = order[branch_start..end].iter().map(|it| it.0).collect();
            if let Some(change) = as_pull_request(commit, &branch) {
                changes.push(change);
                end = branch_start;
            }
        }
    }
    changes
}

/// Each commit after its parents. What a merge brought in stands right before it, from the index
/// that it comes with.
fn parents_first(commits: &[Commit]) -> Vec<(&Commit, usize)> {
    enum Step<'c> {
        Enter(Oid),
        EnterBranch(&'c Commit),
        Leave(&'c Commit, usize),
    }
    let mut unvisited: HashMap<Oid, &Commit> = commits.iter().map(|it| (it.id, it)).collect();
    let mut steps = Vec::from_iter(commits.first().map(|tip| Step::Enter(tip.id)));
    let mut order = Vec::new();
    while let Some(step) = steps.pop() {
        match step {
            Step::Enter(id) => {
                if let Some(commit) = unvisited.remove(&id) {
                    steps.push(Step::EnterBranch(commit));
                    steps.extend(commit.parents.first().copied().map(Step::Enter));
                }
            }
            Step::EnterBranch(commit) => {
                steps.push(Step::Leave(commit, order.len()));
                steps.extend(commit.parents.iter().skip(1).copied().map(Step::Enter));
            }
            Step::Leave(commit, branch_start) => order.push((commit, branch_start)),
        }
    }
    order
}

fn as_pull_request(merge: &Commit, branch: &[&Commit]) -> Option<LandedChange> {
    let (title, description) = pull_request_words(merge)?;
    let (own, merges): (Vec<&Commit>, Vec<_>) =
        branch.iter().copied().partition(|commit| commit.parents.len() == 1);
    if own.is_empty() || merges.iter().any(|merge| pull_request_words(merge).is_some()) {
        return None;
    }
    let mut said = HashSet::new();
    let messages = own.iter().map(|commit| commit.message.trim()).filter(|it| said.insert(*it));
    let messages: String = messages.map(|message| format!("\n\n* {message}")).collect();
    // `git show` has more to say of a plain commit than of its merge.
    let shown = if let [only] = own[..] { only } else { merge };
    Some(LandedChange {
        commit: Commit { message: format!("{title}\n{description}{messages}"), ..shown.clone() },
        parts: own.iter().map(|commit| commit.id).chain([merge.id]).collect(),
    })
}

/// Its title and its description, unless it only carries one branch's work to another.
fn pull_request_words(merge: &Commit) -> Option<(&str, &str)> {
    let found = PULL_REQUEST.iter().find_map(|form| form.captures(&merge.message))?;
    let title = found.name("title")?.as_str().trim();
    let first_word = title.split([' ', ':', '/']).next()?.to_lowercase();
    let is_carrier = ["merge", "release", "sync", "develop", "dev"].contains(&first_word.as_str());
    (!is_carrier)
        .then(|| (title, merge.message[found.get(0).map_or(0, |it| it.end())..].trim_end()))
}
