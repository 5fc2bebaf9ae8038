//! Why a call to GitHub failed, and whether to make it again.

use std::time::Duration;

use crate::error::{Code, Error};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// A limit that lifts later than this is reported, not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug)]
#[cfg_attr(not(feature = "github"), expect(dead_code, reason = "only the client makes one"))]
pub enum ApiFailure {
    /// The token may not do this.
    Forbidden(String),
    /// The request itself is wrong.
    Refused(String),
    RateLimited {
        wait: Duration,
    },
    /// The server or the network failed, perhaps after the request took effect.
    Passing(String),
}

/// Repeats `look_then_write` while its failure may pass. It starts from its look each time, so
/// a write that landed though its answer was lost is found, and not made again.
pub fn persist<T>(look_then_write: impl Fn() -> Result<T, ApiFailure>) -> Result<T, ApiFailure> {
    for attempt in 1..ATTEMPTS {
        std::thread::sleep(match look_then_write() {
            Err(ApiFailure::Passing(_)) => FIRST_PAUSE * attempt,
            // GitHub asks for a longer wait each time that the limit is met again.
            Err(ApiFailure::RateLimited { wait }) if wait <= LONGEST_WAIT / attempt => {
                wait * attempt
            }
            settled => return settled,
        });
    }
    look_then_write()
}

impl From<ApiFailure> for Error {
    fn from(failure: ApiFailure) -> Self {
        let (message, hint) = match failure {
            ApiFailure::Forbidden(said) => (
                format!("GitHub refused the token: {said}"),
                "use one that may write pull requests in this repository.".to_owned(),
            ),
            ApiFailure::Refused(said) => {
                return Self::new(Code::Remote, format!("GitHub refused the request: {said}"));
            }
            ApiFailure::RateLimited { wait } => (
                "the token is over GitHub's rate limit".to_owned(),
                format!("try again in {} min.", wait.as_secs().div_ceil(60).max(1)),
            ),
            ApiFailure::Passing(said) => {
                (format!("cannot reach GitHub: {said}"), "try again later.".to_owned())
            }
        };
        Self::new(Code::Remote, message).hint(hint)
    }
}
