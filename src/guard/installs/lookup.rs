//! Asking a registry whether a package exists and how old it is. Models invent names, and others
//! then publish under them. Asking and reading the answer are apart, so that nobody has to wait.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::install::Install;
use super::registry::Registry;
use crate::disk;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;
use crate::git::Repo;
use crate::text::count;

const HOURS_A_DAY: i64 = 24;
const NEW_FOR: SignedDuration = SignedDuration::from_hours(30 * HOURS_A_DAY);

/// One question to a registry, and the file that keeps its answer.
#[derive(Serialize, Deserialize)]
pub struct PackageLookup {
    pub name: String,
    registry: Registry,
    address: String,
    file: PathBuf,
}

/// What there is to say about a package.
pub enum PackageDoubt {
    Suspect(String),
    /// The registry gave no answer, for this reason.
    Unknown(String),
}

#[derive(Serialize, Deserialize)]
struct KeptAnswer {
    time: Timestamp,
    answer: RegistryAnswer,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RegistryAnswer {
    Awaited,
    Failed(String),
    Missing,
    /// When it was first published, if the registry says.
    Listed(Option<Timestamp>),
}

impl PackageLookup {
    /// `None` for what no registry can be asked about. `folder` is where the command runs.
    pub fn of(repo: &Repo, install: &Install, folder: &Path) -> Option<Self> {
        let (registry, name) = install.listed.clone()?;
        let address = registry.address_of(&name, &install.installer, folder)?;
        let file = repo.state_dir().join(format!("registries/{:016x}.json", digest(&[&address])));
        Some(Self { name, registry, address, file })
    }

    /// Whether it is the caller's turn to [`Self::ask`]: no answer is kept, and none is on its way.
    pub fn claim(&self) -> Result<bool> {
        if self.kept().is_some() {
            return Ok(false);
        }
        self.keep(RegistryAnswer::Awaited).map(|()| true)
    }

    /// Asks the registry, however long that takes, and keeps what it says.
    pub fn ask(&self) -> Result<()> {
        self.keep(match download(&self.address) {
            Ok(Some(listing)) => RegistryAnswer::Listed(self.registry.first_published(&listing)),
            Ok(None) => RegistryAnswer::Missing,
            Err(cause) => RegistryAnswer::Failed(cause),
        })
    }

    pub fn is_awaited(&self) -> bool {
        self.kept() == Some(RegistryAnswer::Awaited)
    }

    pub fn doubt(&self) -> Option<PackageDoubt> {
        let Self { name, registry, .. } = self;
        match self.kept()? {
            RegistryAnswer::Awaited => None,
            RegistryAnswer::Failed(cause) => Some(PackageDoubt::Unknown(format!(
                "the {registry} registry gave no answer: {cause}"
            ))),
            RegistryAnswer::Missing => Some(PackageDoubt::Suspect(format!(
                "{name} does not exist in the {registry} registry, or is private"
            ))),
            RegistryAnswer::Listed(first) => {
                let age = Timestamp::now().duration_since(first?);
                let days = count((age.as_hours() / HOURS_A_DAY).try_into().unwrap_or(0), "day");
                let news = format!("{name} is new: the {registry} registry has had it for {days}");
                (age < NEW_FOR).then_some(PackageDoubt::Suspect(news))
            }
        }
    }

    fn kept(&self) -> Option<RegistryAnswer> {
        let KeptAnswer { time, answer } =
            serde_json::from_slice(&fs::read(&self.file).ok()?).ok()?;
        let holds_for = match answer {
            RegistryAnswer::Awaited | RegistryAnswer::Failed(_) => SignedDuration::from_mins(10),
            RegistryAnswer::Missing => SignedDuration::from_hours(1),
            RegistryAnswer::Listed(_) => SignedDuration::from_hours(7 * HOURS_A_DAY),
        };
        (Timestamp::now().duration_since(time).abs() < holds_for).then_some(answer)
    }

    fn keep(&self, answer: RegistryAnswer) -> Result<()> {
        let kept = serde_json::to_vec(&KeptAnswer { time: Timestamp::now(), answer });
        kept.map_err(Into::into)
            .and_then(|bytes| disk::write_private(&self.file, &bytes))
            .context(Code::Io, "cannot keep a registry's answer in .git")
    }
}

/// `None` if there is nothing at the address. The cause of a failure never quotes the address,
/// which may hold a password.
#[cfg(feature = "http")]
fn download(address: &str) -> Result<Option<Vec<u8>>, String> {
    use std::io;
    use std::time::{Duration, Instant};

    /// The longest listings on npm have some 40 MB.
    const MAX_LISTING_BYTES: u64 = 128 << 20;
    const PATIENCE: Duration = Duration::from_secs(30);

    let accepted = "application/vnd.pypi.simple.v1+json, application/json;q=0.9, */*;q=0.1";
    let (started, mut listing) = (Instant::now(), Vec::new());
    let read = crate::http::Download::start(address, accepted, PATIENCE).and_then(|download| {
        download.read(MAX_LISTING_BYTES, |piece, _| {
            listing.extend_from_slice(piece);
            if started.elapsed() < PATIENCE { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
        })
    });
    match read {
        Ok(()) => Ok(Some(listing)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause.to_string()),
    }
}

#[cfg(not(feature = "http"))]
fn download(_: &str) -> Result<Option<Vec<u8>>, String> {
    Err("this build of git-lessons lacks the `http` feature".into())
}
