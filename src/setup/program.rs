//! How hooks find this program, which may be on PATH or installed in the project alone.
//!
//! The pre-push hook has the search in it. Everything else says `git lessons`, for which git looks
//! on PATH first, and then runs an alias that has the same search.

use super::Steps;
use crate::error::{Code, Context, Result};
use crate::git::{self, Repo};

/// Where package managers put it, from a work tree's root. The first is npm's way in without node.
const IN_PROJECT: [&str; 5] = [
    "node_modules/git-lessons/bin/git-lessons.sh",
    "node_modules/.bin/git-lessons",
    ".venv/bin/git-lessons",
    ".venv/Scripts/git-lessons.exe",
    "venv/bin/git-lessons",
];

/// PATH comes first, as it does for git. A folder in which git tracks anything is passed over, or a
/// stranger's branch could bring a program of its own. A graphical git client often lacks the two
/// folders under HOME on its PATH.
const SEARCH: &str = r#"lessons_program=$(command -v git-lessons) || :
case $lessons_program in "" | *node_modules/.bin/*)
	lessons_main=$(git rev-parse --git-common-dir)
	for lessons_root in "$PWD" "${lessons_main%/.git}"; do
		for lessons_path in IN_PROJECT; do
			[ -x "$lessons_root/$lessons_path" ] || continue
			lessons_tracked=$(unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE && git -C "$lessons_root" ls-files ":(icase)${lessons_path%%/*}") || continue
			[ -n "$lessons_tracked" ] || { lessons_program=$lessons_root/$lessons_path && break 2; }
		done
	done
	for lessons_path in "${HOME-}/.local/bin/git-lessons" "${HOME-}/.cargo/bin/git-lessons"; do
		[ -n "$lessons_program" ] || [ ! -x "$lessons_path" ] || lessons_program=$lessons_path
	done
	;;
esac
"#;

const ALIAS_SETTING: &str = "alias.lessons";
/// Git runs an alias at the root, and in a linked work tree it sets GIT_DIR, with which any folder
/// would pass for the root. It adds the arguments to the last line.
const RUN_AS_TYPED: &str = r#"[ -n "$lessons_program" ] || { echo "git-lessons is not on PATH, nor installed in this project." >&2; exit 2; }
[ -n "${GIT_WORK_TREE-}" ] || unset GIT_DIR
cd "./$GIT_PREFIX" && exec "$lessons_program""#;

/// How agents' settings start this program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Invocation {
    Direct,
    /// For a project that has its own copy.
    ThroughGit,
}

impl Invocation {
    pub fn of(repo: &Repo) -> Self {
        let state_dir = repo.state_dir();
        let main = state_dir.parent().filter(|it| it.ends_with(".git")).and_then(|it| it.parent());
        let mut roots = repo.root().ok().into_iter().chain(main);
        match roots.any(|root| IN_PROJECT.iter().any(|path| root.join(path).exists())) {
            true => Self::ThroughGit,
            false => Self::Direct,
        }
    }

    /// The program, and the arguments that come before a command's own.
    pub fn words(self) -> &'static [&'static str] {
        match self {
            Self::Direct => &["git-lessons"],
            Self::ThroughGit => &["git", "lessons"],
        }
    }
}

/// Shell code that, at a work tree's root, sets `lessons_program` to this program or to nothing.
pub(super) fn search() -> String {
    SEARCH.replace("IN_PROJECT", &IN_PROJECT.join(" \\\n\t\t\t"))
}

/// Whether the pre-push hook would find this program.
pub fn is_found(repo: &Repo) -> Result<bool> {
    let mut shell = git::shell(&format!("{}[ -n \"$lessons_program\" ]", search()));
    let ended = shell.current_dir(repo.root()?).output();
    Ok(ended.context(Code::Io, "cannot start a shell")?.status.success())
}

/// Makes `git lessons` work where the project has its own copy. Someone's own alias stays.
pub fn add_alias(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let alias = format!("!{}{RUN_AS_TYPED}", search());
    let is_wanted = match repo.config(ALIAS_SETTING) {
        Some(old) => is_ours(&old) && old != alias,
        None => Invocation::of(repo) == Invocation::ThroughGit,
    };
    if !is_wanted {
        return Ok(());
    }
    let action = format!("have `git lessons` find the project's copy, by setting {ALIAS_SETTING}");
    steps.take(action, None, || repo.set_config(ALIAS_SETTING, &alias))
}

pub(super) fn remove_alias(repo: &Repo, steps: &mut Steps) -> Result<()> {
    if !repo.local_config(ALIAS_SETTING)?.is_some_and(|alias| is_ours(&alias)) {
        return Ok(());
    }
    steps.take(format!("unset {ALIAS_SETTING}"), None, || repo.unset_config(ALIAS_SETTING))
}

fn is_ours(alias: &str) -> bool {
    alias.starts_with("!lessons_program=")
}
