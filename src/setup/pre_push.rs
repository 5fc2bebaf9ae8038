//! Installing the pre-push hook beside whatever hook is already there.
//!
//! A shell script gets our block at its top, and so keeps its name and its folder, by which many
//! hooks find their own files. Any other program is moved aside and called after the block.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::Steps;
use crate::disk;
use crate::error::{Code, Context, Result};
use crate::git::Repo;

const SCRIPT: &str = include_str!("../../hooks/pre-push");
pub(super) const SHEBANG: &str = "#!/bin/sh\n";
const START: &str = "# >>> git lessons";
const END: &str = "# <<< git lessons <<<\n";

const ASIDE: &str = "before-lessons";
const CALL_ASIDE: &str = "[ ! -x \"$0.before-lessons\" ] || exec \"$0.before-lessons\" \"$@\"\n";

const CALL: &str = "printf '%s\\n' \"$lessons_refs\" |";
/// In a hooks folder that other repositories use too, those without lessons are left alone.
const ONLY_WHERE_USED: &str = "[ ! -d \"$(git rev-parse --git-common-dir)/lessons\" ] ||";

pub(super) fn install(repo: &Repo, path: &Path, steps: &mut Steps) -> Result<()> {
    let block = block(repo, path);
    let script = read_script(path);
    let mut write =
        |action, text: String| steps.take(action, Some(path), || write_executable(path, &text));

    if let Some((mut text, ours)) =
        script.clone().and_then(|text| find_block(&text).map(|ours| (text, ours)))
    {
        if text[ours.clone()] == block && is_executable(path) {
            return Ok(());
        }
        text.replace_range(ours, &block);
        return write("update the pre-push hook", text);
    }
    if path.symlink_metadata().is_err() {
        return write("install the pre-push hook", format!("{SHEBANG}{block}"));
    }
    match script
        .as_deref()
        .filter(|_| is_executable(path) && !path.is_symlink())
        .and_then(split_shell_script)
    {
        Some((shebang, rest)) => {
            write("add the gate to the existing pre-push hook", format!("{shebang}\n{block}{rest}"))
        }
        None => steps.take(
            format!(
                "install the pre-push hook, keeping the existing one as {}.{ASIDE}",
                path.file_name().unwrap_or_default().display()
            ),
            Some(path),
            || {
                move_file(path, &path.with_added_extension(ASIDE))?;
                write_executable(path, &format!("{SHEBANG}{block}{CALL_ASIDE}"))
            },
        ),
    }
}

pub(super) fn uninstall(path: &Path, steps: &mut Steps) -> Result<()> {
    let Some((mut text, ours)) =
        read_script(path).and_then(|text| find_block(&text).map(|ours| (text, ours)))
    else {
        return Ok(());
    };
    text.replace_range(ours, "");
    steps.take("remove the gate from the pre-push hook", Some(path), || {
        if text.replace(CALL_ASIDE, "") != SHEBANG {
            return write_executable(path, &text);
        }
        fs::remove_file(path)
            .context(Code::Io, format_args!("cannot remove {}", path.display()))?;
        let aside = path.with_added_extension(ASIDE);
        if aside.symlink_metadata().is_ok() { move_file(&aside, path) } else { Ok(()) }
    })
}

pub(super) fn block(repo: &Repo, hook: &Path) -> String {
    let block = SCRIPT.replace("\r\n", "\n").replacen(SHEBANG, "", 1);
    let state_dir = repo.state_dir();
    let is_own = [state_dir.parent(), repo.root().ok()]
        .into_iter()
        .flatten()
        .any(|folder| hook.starts_with(folder));
    if is_own { block } else { block.replace(CALL, &format!("{ONLY_WHERE_USED}\n\t\t{CALL}")) }
}

/// Whether nothing in `hook` runs before the gate, and so nothing at all if the gate refuses.
pub fn opens_with_gate(hook: &Path) -> bool {
    let script = read_script(hook).unwrap_or_default();
    split_shell_script(&script)
        .and_then(|(_, rest)| find_block(rest))
        .is_some_and(|ours| ours.start == 0)
}

pub(super) fn find_block(text: &str) -> Option<Range<usize>> {
    let start = text.find(START)?;
    Some(start..start + text[start..].find(END)? + END.len())
}

/// The first line and the rest, if the first line names a POSIX shell.
fn split_shell_script(text: &str) -> Option<(&str, &str)> {
    let (shebang, rest) = text.split_once('\n')?;
    let mut words = shebang.strip_prefix("#!")?.split([' ', '/']);
    words
        .any(|word| matches!(word, "sh" | "bash" | "dash" | "ksh" | "zsh"))
        .then_some((shebang, rest))
}

/// `None` if there is no hook, or it is not text.
fn read_script(path: &Path) -> Option<String> {
    fs::read_to_string(path).ok()
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0);
    #[cfg(not(unix))]
    return path.exists();
}

/// Replaces the file in one step, so that no push ever runs half a hook.
fn write_executable(path: &Path, text: &str) -> Result<()> {
    #[cfg(unix)]
    let permissions = Some(std::os::unix::fs::PermissionsExt::from_mode(0o755));
    #[cfg(not(unix))]
    let permissions = None;
    disk::replace(path, text.as_bytes(), permissions)
        .context(Code::Io, format_args!("cannot write {}", path.display()))
}

fn move_file(from: &Path, to: &Path) -> Result<()> {
    let moved = if to.symlink_metadata().is_ok() {
        Err(io::ErrorKind::AlreadyExists.into())
    } else {
        fs::rename(from, to)
    };
    moved
        .context(Code::Io, format_args!("cannot move {} to {}", from.display(), to.display()))
        .map_err(|error| {
            error.hint("keep the hook that you want, remove the other, and try again.")
        })
}
