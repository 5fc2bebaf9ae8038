//! Answering an agent's hook. Whatever goes wrong, the agent carries on, and is told so once.
//!
//! `payload` reads any agent's input as a [`HookEvent`], [`Turn`] acts on it with what the
//! `session` remembers, and `reply` writes the answer in that agent's terms.

mod briefing;
mod commands;
mod edits;
mod event;
mod finish;
mod headless;
mod learning;
mod payload;
mod registries;
mod reply;
mod session;
mod stop;
mod tool;
mod transcript;
mod turn;

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

pub use registries::{ASK_REGISTRIES, ask_registries};
pub use reply::PrintedReply;
pub use session::forget_session;

use crate::brief::frame;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::setup::agents::MODE_VARIABLE;
use event::{HookEvent, HookMoment};
use reply::Reply;
use session::HookSession;
use turn::{LessonPreview, Turn};

const MODE_SETTING: &str = "lessons.agentHooks";

/// How a hook was called.
pub struct HookCall<'a> {
    /// The event on the command line.
    pub event: &'a str,
    /// Say nothing in a repository that has no lessons, as a hook for all repositories must.
    pub if_set_up: bool,
    pub preview: LessonPreview,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HookMode {
    On,
    Off,
    /// A prompt is refused while lessons cannot be read.
    Strict,
}

/// The repository that an event is about, as far as it opens.
struct EventRepo {
    repo: Option<Repo>,
    ledger: Result<Ledger>,
}

pub fn answer(call: &HookCall<'_>, input: Result<Vec<u8>>) -> PrintedReply {
    if HookMode::of(None) == HookMode::Off {
        return PrintedReply::default();
    }
    let (event, unreadable) = match input.and_then(|input| payload::parse(call.event, &input)) {
        Ok(event) if event.moment == HookMoment::Other => return PrintedReply::default(),
        Ok(event) => (event, None),
        Err(error) => (payload::guess(call.event), Some(error)),
    };
    let Some(EventRepo { repo, ledger }) = EventRepo::of(&event).map(|it| it.for_file_of(&event))
    else {
        return PrintedReply::default();
    };
    let mode = HookMode::of(repo.as_ref());
    let has_none = ledger.as_ref().is_err_and(|error| error.code == Code::NoLedger);
    if mode == HookMode::Off || (has_none && call.if_set_up) {
        return PrintedReply::default();
    }

    // A repository without a ledger gets no folder of ours.
    let mut session =
        HookSession::open(repo.as_ref().filter(|_| !has_none), event.session.as_deref());
    let mut reply = Reply::default();
    let acted = unreadable.map_or(ledger, Err).and_then(|ledger| {
        let repo = repo.as_ref().unwrap_or(ledger.repo());
        let mut turn = Turn {
            repo,
            ledger: &ledger,
            event: &event,
            session: &mut session,
            reply: &mut reply,
            preview: call.preview,
            journal: None,
        };
        panic::catch_unwind(AssertUnwindSafe(|| turn.take()))
            .unwrap_or_else(|_| Err(Error::new(Code::Damaged, "git-lessons crashed")))
    });
    if let Err(error) = acted {
        let error = crate::disk::blame_if_full(error, || repo.as_ref().map(Repo::state_dir));
        report_hook_failure(&error, mode, &event, &mut session, &mut reply);
    }
    session.save();
    reply.written_for(&event)
}

/// Silence would look like "no lesson applies".
fn report_hook_failure(
    error: &Error,
    mode: HookMode,
    event: &HookEvent,
    session: &mut HookSession,
    reply: &mut Reply,
) {
    let cause = format!(
        "{error}. {}",
        error.hint.as_deref().unwrap_or("`git lessons doctor` may tell more.")
    );
    if mode == HookMode::Strict && matches!(event.moment, HookMoment::Prompt { .. }) {
        reply.object(&format!(
            "git-lessons: lessons could not be read, and {MODE_SETTING} is strict: {cause}"
        ));
    }
    let is_heard = event.reaches_model();
    if session.memory.is_news(&["unreadable", if is_heard { "to both" } else { "to the person" }]) {
        session.memory.is_news(&["unreadable", "to the person"]);
        reply.tell_person(&format!("lessons could not be read: {cause}"));
        reply.tell_model(&frame::quote(
            "This team's lessons (git lessons) could not be read, so the lack of a briefing does \
             not mean that none applies. The cause:",
            &cause,
        ));
    }
}

impl HookMode {
    fn of(repo: Option<&Repo>) -> Self {
        let variable = env::var(MODE_VARIABLE).ok().filter(|value| !value.is_empty());
        let value = variable.or_else(|| repo?.config(MODE_SETTING)).unwrap_or_default();
        match value.to_lowercase().as_str() {
            "off" | "false" | "no" | "0" => Self::Off,
            "strict" => Self::Strict,
            _ => Self::On,
        }
    }
}

impl EventRepo {
    /// Where the agent is, or else where it started: it may have gone into a submodule or out of
    /// the project. `None` if neither is in a repository.
    fn of(event: &HookEvent) -> Option<Self> {
        let folders =
            [Some(event.folder().to_owned()), env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from)];
        let mut places = folders.into_iter().flatten().filter_map(|folder| Self::at(&folder));
        let first = places.next()?;
        match &first.ledger {
            Err(error) if error.code == Code::NoLedger => {
                places.find(|place| place.ledger.is_ok()).or(Some(first))
            }
            _ => Some(first),
        }
    }

    /// The work tree that holds the event's file, if that is another one of the same repository.
    fn for_file_of(self, event: &HookEvent) -> Self {
        let other = || {
            let repo = self.repo.as_ref()?;
            let top = event.file()?.ancestors().find(|folder| folder.join(".git").exists())?;
            let other = Self::at(Some(top).filter(|top| repo.root().ok() != Some(top))?)?;
            (other.repo.as_ref()?.state_dir() == repo.state_dir()).then_some(other)
        };
        other().unwrap_or(self)
    }

    fn at(folder: &Path) -> Option<Self> {
        match Repo::discover(folder) {
            Ok(repo) => Some(Self { ledger: Ledger::open(&repo), repo: Some(repo) }),
            Err(error) => {
                let is_damaged = folder.ancestors().any(|folder| folder.join(".git").exists());
                is_damaged.then_some(Self { repo: None, ledger: Err(error) })
            }
        }
    }
}
