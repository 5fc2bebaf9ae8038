//! Changes that left the ledger unpublished. Each is kept on a ref of its own, in this clone.

use serde::{Serialize, Serializer};

use super::LedgerNames;
use crate::error::Result;
use crate::git::{Oid, Repo, WriteLock};
use crate::warning::Warning;

/// A draft that lost a clash, or a proposal that was not merged.
#[derive(Serialize)]
pub struct DroppedDraft {
    /// The lessons by id, and other files by path.
    pub lessons: Vec<String>,
    /// The ledger's commit that still has them.
    #[serde(serialize_with = "as_hex")]
    pub commit: Oid,
}

impl DroppedDraft {
    /// `None` if nothing was lost.
    pub(super) fn of(lessons: Vec<String>, commit: Oid) -> Option<Self> {
        (!lessons.is_empty()).then_some(Self { lessons, commit })
    }

    pub(super) fn keep(&self, repo: &Repo, lock: &WriteLock) -> Result<()> {
        repo.set_ref(
            lock,
            &format!("{}{}", LedgerNames::DROPPED, self.commit),
            self.commit,
            "dropped",
        )
    }

    pub fn warning(&self) -> Warning {
        Warning::DraftKept { lessons: self.lessons.clone(), commit: self.commit }
    }
}

fn as_hex<S: Serializer>(commit: &Oid, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(commit)
}
