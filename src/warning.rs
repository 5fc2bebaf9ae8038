//! What is worth saying, but does not stop a command. In JSON a warning is its text.

use std::path::PathBuf;

use serde::{Serialize, Serializer};

use crate::error::Error;
use crate::git::Oid;
use crate::lesson::LessonId;
use crate::secrets::Hazard;
use crate::text::{count, shell_word, some_of};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Warning {
    /// A step failed, and the rest went on without it.
    #[error(transparent)]
    Skipped(Error),

    // Reading the ledger
    #[error("{0}; its last good version stands in")]
    StandsIn(Error),
    #[error("{0}; it is left out")]
    LeftOut(Error),
    #[error(
        "the remote's ledger was rewritten or deleted, so only this clone's is read; \
         run `git lessons sync`"
    )]
    Rewritten,
    #[error(
        "the remote's ledger was rewritten, so code is held to both versions and a push publishes \
         neither; run `git lessons sync`"
    )]
    HeldToBoth,
    #[error("this clone has not fetched the team's proofs; run `git lessons sync`")]
    ProofsUnfetched,
    #[error(
        "the team's proofs have a long history, which makes a new clone slow; \
         `git lessons sync --compact` drops that history and keeps every run"
    )]
    LongProofHistory,
    #[error(
        "ledger.toml: installs.{0} does nothing; the keys are packages, scripts, mcp_servers and \
         skills"
    )]
    UnknownInstallKey(String),

    // Learning
    #[error("the lesson has no `bug`, since {0}")]
    NoBugLearned(&'static str),

    // Proving
    #[error(
        "the newest files and check of {0} belong to work that has not arrived here, \
             so the earlier ones are in force"
    )]
    EarlierVersion(LessonId),
    #[error(
        "{id} follows {from} to {to}; `git lessons update {id} --follow` writes that in the lesson"
    )]
    Follows { id: LessonId, from: String, to: String },
    #[error("{id} cannot be proven, as {lost}: {hint}")]
    Orphan { id: LessonId, lost: String, hint: String },
    #[error("{id}: {hint}")]
    NeverPassed { id: LessonId, hint: String },

    // Proving
    #[error("the check of {id} was not seen to fail with these tests: {why}")]
    NotSeenToFail { id: LessonId, why: String },

    // Briefing
    #[error("this clone has not fetched proofs yet; `git lessons sync` does")]
    BriefedWithoutProofs,
    #[error("cannot tell which lessons are proven: {}", with_hint(.0, &.0.hint))]
    StatesUnknown(Error),
    #[error("matching by words alone, as the model {model} cannot be used: {}",
        with_hint(.cause, &.cause.hint))]
    ModelUnusable { model: String, cause: Error },
    #[cfg(feature = "semantic")]
    #[error("{} are matched by words alone until `git lessons init --semantic` embeds them",
        count(*.0, "lesson"))]
    NotEmbedded(usize),

    // Writing a lesson
    #[error("{}", with_hint(.message, .hint))]
    Lint { message: String, hint: Option<String> },
    #[error(
        "this is much like {id} (\"{title}\"); if they are one lesson, \
         `git lessons undo` and update that one"
    )]
    NearDuplicate { id: LessonId, title: String },
    #[error("the check names {}, which the lesson does not govern; add it with `{command}`",
        .paths.join(", "))]
    UngovernedInCheck { paths: Vec<String>, command: String },
    #[error("an anchor on a type leaves out its methods: {}; `{}.*` would govern them too",
        some_of(.0, 5), .0[0])]
    MethodsLeftOut(Vec<String>),
    #[error("the commit changed no code that is still here, so the lesson governs nothing")]
    GovernsNothing,
    #[error("`{key}` no longer has {}; to add to a list, give its old items too", some_of(.gone, 5))]
    ListReplaced { key: String, gone: Vec<serde_json::Value> },
    #[error("{path}:{} has {hazard}; no lesson is published until that is taken out", .hazard.line)]
    Unpublishable { path: String, hazard: Hazard },
    #[error("{id}, from {origin}, has {hazard}; with it in the ledger, no lesson can be published")]
    WouldBeUnpublishable { id: LessonId, origin: String, hazard: Hazard },

    // Reviewing
    #[error(
        "{head} adds no commit to {base}; commit your work first, or add --base {head}~ to review the last commit"
    )]
    NothingToReview { head: String, base: String },
    #[error("{}", with_hint(.0, &.0.hint))]
    NoAdvice(Error),

    // Evaluating
    #[error("left out {}, whose lessons this ledger does not have with a guard",
        count(*.0, "starter case"))]
    CasesLeftOut(usize),
    #[error("{path} quotes {id}, so the arm without lessons can read it there")]
    LessonInProject { path: String, id: LessonId },

    // Merging and sharing
    #[error("the remote has another lesson {old}; yours is now {new}")]
    Renumbered { old: LessonId, new: LessonId },
    #[error("{0}: the remote no longer has it, so your edit is left out")]
    EditLeftOut(String),
    #[error("{0}: one side deleted it and the other edited it, so it stays")]
    DeletionLeftOut(String),
    #[error("{file}: {clash}")]
    Overruled { file: String, clash: String },
    #[error("your version of {} is kept: see `git lessons show ID --ledger {}`",
        some_of(.lessons, 10), .commit.to_hex_with_len(12))]
    DraftKept { lessons: Vec<String>, commit: Oid },
    #[error("your proposal {branch} is no longer open; {kept}")]
    ProposalEnded { branch: String, kept: Box<Self> },
    #[error("your unpublished commits were squashed: one held a secret or an invisible character")]
    Squashed,
    #[error(
        "the lessons are not published yet, or a forge would make theirs the default branch of \
         {0}; the next push or `git lessons sync` publishes them"
    )]
    HeldBack(String),
    #[error(
        "the ledger is the first branch on {0}, so a forge may make it the default one; \
         change that in its settings once the code is pushed"
    )]
    FirstBranch(String),
    #[error("{pack} has no lesson with `scope: org` under {folder}")]
    EmptyPack { pack: String, folder: String },
    #[error("{0} keeps this repository's `files` or `check`, which differ from the pack's")]
    KeepsOwnCheck(LessonId),
    #[error("{0}; its last good version is exported")]
    LastGoodExported(Error),
    #[error("left out {} from packs; `git lessons pack list` shows where to subscribe",
        count(*.0, "lesson"))]
    PacksNotExported(usize),
    #[error("left out the regexes of {}: ast-grep matches only syntax", some_of(.0, 5))]
    RegexesLeftOut(Vec<LessonId>),

    // The journal and learning
    #[error("this clone has no journal yet: `git lessons sessions import` starts one.")]
    NoJournal,
    #[error("{0} has no whole record yet")]
    EmptyTranscript(PathBuf),
    #[error("stopped after {0} candidates; run it again for more")]
    WordingStopped(usize),

    // Setting up
    #[error("{0}; run `git lessons sync` when it can be reached")]
    Unreachable(Error),
    #[error(
        "upstream has a ledger too, but this clone follows origin's; if upstream's is the team's, \
         run `git config lessons.remote upstream` and `git lessons init`, or else set that to origin"
    )]
    UpstreamHasLedger,
    #[error(
        "`jj git push` runs no git hook, so it skips the gate; run `git lessons gate` before it, \
         or rely on CI"
    )]
    JujutsuSkipsGate,
    #[error(
        "other repositories may use {0}, so the gate stays in it; to be rid of it everywhere, \
         delete the lines from `>>> git lessons` to `<<< git lessons`"
    )]
    SharedHookStays(PathBuf),
    #[error(
        "simple-git-hooks will drop the gate unless {config} has `preserveUnused: ['pre-push']`, \
         or a `pre-push` command that starts with `{prefix}`; then run `git lessons init` again"
    )]
    SimpleGitHooksLacks { config: PathBuf, prefix: &'static str },
    #[error("there are no starter lessons for {name}, only for {}", .packs.join(", "))]
    NoStarters { name: String, packs: Vec<String> },
    #[error("{0} links out of the repository; left alone")]
    LinksOut(&'static str),
    #[error("{0}; left alone")]
    LeftAlone(Error),
    #[error("{0} is already there, and was left as it is")]
    AlreadyThere(String),
    #[error("{0} has edits, so it was left as it is")]
    HasEdits(String),
    #[error("man does not find {0}, so use `git lessons help`, or end MANPATH with a colon")]
    ManIgnores(PathBuf),
    #[error("Codex skips new hooks until you approve them in /hooks")]
    CodexNeedsApproval,
    #[error(
        "{0} is tracked by git and shared: committing this change unwires your teammates too; \
         `git restore {word}` at the root takes it back", word = shell_word(.0)
    )]
    UnwiresTeam(String),
    #[error(
        "CI will not run yet: this build does not know where git-lessons is on GitHub, so {0} \
         stands in for it. Fill it in with `git lessons init --ci --action {0}`, naming the \
         repository that you install git-lessons from"
    )]
    ActionUnknown(&'static str),
    #[error("to run it, add `include: {0}` to .gitlab-ci.yml")]
    NotIncluded(&'static str),
    #[error(
        "lefthook will drop the gate unless you add this to {config}, under `pre-push` and \
         `scripts`: {entry}"
    )]
    LefthookLacks { config: PathBuf, entry: String },
    #[error("remove {script} from {config}, then run this again")]
    LefthookKeeps { config: PathBuf, script: &'static str },
}

fn with_hint(message: impl ToString, hint: &Option<String>) -> String {
    hint.iter().fold(message.to_string(), |message, hint| format!("{message}; {hint}"))
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
