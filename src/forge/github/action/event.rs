//! What set the workflow off.

use serde_json::Value;

use super::required;
use crate::error::{Code, Context, Error, Result};
use crate::git::Oid;

#[derive(Debug)]
pub struct WorkflowEvent {
    pub trigger: Trigger,
    /// A schedule's payload may not name it.
    pub default_branch: Option<String>,
}

#[derive(Debug)]
pub enum Trigger {
    PullRequest {
        number: u64,
        base_branch: String,
        head_branch: String,
        head: Oid,
        /// GitHub's test merge of the head into the base.
        merge: Oid,
        /// `owner/name`; `None` if that repository has been deleted.
        head_repository: Option<String>,
    },
    Push {
        branch: String,
        /// `None` for a new branch.
        before: Option<Oid>,
        after: Oid,
    },
    MergeGroup {
        base_branch: String,
        base: Oid,
        head: Oid,
    },
    /// A schedule, or a run started by hand.
    WholeTree {
        branch: Option<String>,
    },
    /// A push that deletes a ref, or whose ref is no branch.
    NoChange,
}

/// An event's JSON, in which a field that is missing is an error that names it.
struct Payload(Value);

impl WorkflowEvent {
    pub fn from_env() -> Result<Self> {
        let path = required("GITHUB_EVENT_PATH")?;
        let unreadable = format!("cannot read the event in {path}");
        let bytes = std::fs::read(&path).context(Code::Io, &unreadable)?;
        let payload =
            Payload(serde_json::from_slice(&bytes).context(Code::InvalidInput, &unreadable)?);
        Ok(Self {
            trigger: payload.trigger(&required("GITHUB_EVENT_NAME")?)?,
            default_branch: payload.text("/repository/default_branch").ok(),
        })
    }

    /// The repository that a pull request comes from.
    pub fn fork(&self) -> Option<&str> {
        let Trigger::PullRequest { head_repository, .. } = &self.trigger else { return None };
        head_repository.as_deref()
    }
}

impl Payload {
    fn trigger(&self, event: &str) -> Result<Trigger> {
        Ok(match event {
            "pull_request" => Trigger::PullRequest {
                number: self.field("/pull_request/number", Value::as_u64)?,
                base_branch: self.text("/pull_request/base/ref")?,
                head_branch: self.text("/pull_request/head/ref")?,
                head: self.commit("/pull_request/head/sha")?,
                merge: required("GITHUB_SHA")?.parse().context(Code::InvalidInput, "GITHUB_SHA")?,
                head_repository: self.text("/pull_request/head/repo/full_name").ok(),
            },
            "push" => match (branch_of(&self.text("/ref")?), self.commit("/after")?) {
                (Some(branch), after) if !after.is_null() => {
                    let before = Some(self.commit("/before")?).filter(|id| !id.is_null());
                    Trigger::Push { branch, before, after }
                }
                _ => Trigger::NoChange,
            },
            "merge_group" => {
                let base_ref = self.text("/merge_group/base_ref")?;
                Trigger::MergeGroup {
                    base_branch: branch_of(&base_ref).unwrap_or(base_ref),
                    base: self.commit("/merge_group/base_sha")?,
                    head: self.commit("/merge_group/head_sha")?,
                }
            }
            "schedule" | "workflow_dispatch" => {
                Trigger::WholeTree { branch: branch_of(&required("GITHUB_REF")?) }
            }
            // pull_request_target is among these: it gives a stranger's code a token that writes.
            other => {
                return Err(Error::new(
                    Code::Unsupported,
                    format!("the Action does not run on the event {other}"),
                )
                .hint("use pull_request, push, merge_group, schedule or workflow_dispatch."));
            }
        })
    }

    fn text(&self, pointer: &str) -> Result<String> {
        self.field(pointer, |value| value.as_str().map(String::from))
    }

    fn commit(&self, pointer: &str) -> Result<Oid> {
        self.field(pointer, |value| value.as_str()?.parse().ok())
    }

    fn field<T>(&self, pointer: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T> {
        self.0.pointer(pointer).and_then(read).ok_or_else(|| {
            let name = pointer.trim_start_matches('/').replace('/', ".");
            Error::new(Code::InvalidInput, format!("the event has no usable {name}"))
                .hint("without it there is no telling what changed; run the workflow again.")
        })
    }
}

fn branch_of(name: &str) -> Option<String> {
    name.strip_prefix("refs/heads/").map(String::from)
}
