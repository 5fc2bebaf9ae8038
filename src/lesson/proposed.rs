//! The key `proposed`: what an imported lesson would govern, and the check that would prove it.
//! Neither binds anyone until a person promotes the lesson.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::guards::Meaning;
use super::{Check, GuardKey, Lesson, Pattern, Patterns, Severity, UnreadGuard, lenient};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Proposed {
    #[serde(skip_serializing_if = "Patterns::is_empty")]
    pub files: Patterns,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "lenient::check")]
    pub check: Option<Check>,
}

/// No gate reads this key, so a value that is nearly right is as harmless as any other.
impl Meaning for Proposed {
    fn read(written: &Value) -> Result<Self, UnreadGuard> {
        let read = Self::deserialize(written).ok();
        read.filter(|proposed| written.is_object() && *proposed != Self::default())
            .ok_or(UnreadGuard::Foreign { expected: "`files` and `check`" })
    }
}

impl Lesson {
    /// Makes what is proposed binding, and lets the guards block. A check that the lesson already
    /// has is one that a person chose, and stays.
    pub fn promote(&mut self) {
        if *self.severity == Severity::Warn {
            self.severity = GuardKey::default();
        }
        if self.proposed.unread().is_some() {
            return;
        }
        let Proposed { files, check } = (*self.proposed).clone();
        self.proposed = GuardKey::default();
        let is_new = |pattern: &&Pattern| !self.files.iter().any(|known| known == *pattern);
        // The last match wins, so the lesson's own exclusions go last.
        self.files = files.iter().filter(is_new).chain(self.files.iter()).cloned().collect();
        self.check = self.check.take().or(check);
    }
}
