//! The address from which a workflow gets git-lessons.

use std::str::FromStr;

use crate::error::{Code, Error, Result};

/// What stands in a workflow while the address of git-lessons is not known.
pub const PLACEHOLDER: &str = "OWNER/REPO";
const OWN_TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Where on GitHub git-lessons itself is: `OWNER/REPO[@REF]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionRepo {
    pub(super) repository: String,
    pub(super) reference: String,
}

impl ActionRepo {
    /// Cargo's `repository`, at this version's tag.
    pub(super) fn of_this_build() -> Self {
        env!("CARGO_PKG_REPOSITORY")
            .parse()
            .unwrap_or_else(|_| Self { repository: PLACEHOLDER.into(), reference: OWN_TAG.into() })
    }
}

impl FromStr for ActionRepo {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let address = text.trim().trim_start_matches("https://github.com/");
        let (repository, reference) = address.split_once('@').unwrap_or((address, OWN_TAG));
        let repository = repository.trim_end_matches('/').trim_end_matches(".git");
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        match repository.split('/').collect::<Vec<_>>()[..] {
            [owner, name] | [owner, name, "action"]
                if is_name(owner) && is_name(name) && reference.split('/').all(is_name) =>
            {
                Ok(Self { repository: format!("{owner}/{name}"), reference: reference.into() })
            }
            _ => Err(Error::new(Code::Usage, "expected OWNER/REPO or OWNER/REPO@REF")),
        }
    }
}
