//! Installing the pre-push hook beside whatever hook is already there.
//!
//! A shell script gets our block at its top, and so keeps its name and its folder, by which many
//! hooks find their job and their own files. Any other program, and a link, is called after the
//! block from a twin of the hooks folder, in which it still has that name and those neighbours.

use std::fs;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Steps, program};
use crate::disk::{self, write_file};
use crate::error::{Code, Context, Result};
use crate::git::Repo;
use crate::warning::Warning;

const SCRIPT: &str = include_str!("../../hooks/pre-push");
pub(super) const SHEBANG: &str = "#!/bin/sh\n";
const START: &str = "# >>> git lessons";
const END: &str = "# <<< git lessons <<<\n";

/// The line of the script that stands for the whole search.
const SEARCH: &str = "lessons_program=$(command -v git-lessons)\n";

const ASIDE: &str = "before-lessons";
const CALL_ASIDE: &str = r#"earlier=$(CDPATH='' cd -P "$(dirname "$0")" && pwd).before-lessons/pre-push
[ ! -x "$earlier" ] || exec "$earlier" "$@"
"#;
/// The first release kept the earlier hook in the same folder, under another name.
const CALL_RENAMED: &str = "[ ! -x \"$0.before-lessons\" ] || exec \"$0.before-lessons\" \"$@\"\n";

const CALL_LFS: &str = r#"# Git LFS installs its own hook only where there is none, so this one uploads its files too.
if [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; then
	! command -v git-lfs >/dev/null 2>&1 || printf '%s\n' "$lessons_refs" | git lfs pre-push "$@" || exit
fi
"#;
/// LFS knows a hook with just this line for an old one of its own, and brings it up to date.
const LFS_OWN_CALL: &str = "git lfs pre-push \"$@\"\n";

const CALL: &str = "printf '%s\\n' \"$lessons_refs\" |";
/// In a hook that other repositories use too, those without lessons are left alone, and those
/// that have uninstalled.
const ONLY_WHERE_USED: &str = r#"lessons_dir=$(git rev-parse --git-common-dir)/lessons
	[ ! -d "$lessons_dir" ] || [ -e "$lessons_dir/ungated" ] ||"#;
const UNGATED: &str = "ungated";

pub(super) fn install(repo: &Repo, path: &Path, steps: &mut Steps) -> Result<()> {
    let ungated = repo.state_dir().join(UNGATED);
    if ungated.exists() {
        steps.take("have the shared pre-push hook gate this repository", None, || {
            remove_file(&ungated)
        })?;
    }
    if let Some(gated) = GatedScript::at(path) {
        return gated.update(repo, steps);
    }
    let block = block(repo, path);
    let mut write =
        |action, text: String| steps.take(action, Some(path), || write_executable(path, &text));
    if path.symlink_metadata().is_err() {
        return write("install the pre-push hook", format!("{SHEBANG}{block}{CALL_LFS}"));
    }
    let script = read_script(path).filter(|_| is_executable(path) && !path.is_symlink());
    if let Some((shebang, rest)) = script.as_deref().and_then(split_shell_script) {
        let text = format!("{shebang}\n{block}{rest}");
        return write("add the gate to the existing pre-push hook", text);
    }
    let action = "install the pre-push hook, which calls the existing one in its new place";
    steps.take(action, Some(&aside(path)), || {
        move_aside(path, path)?;
        write_executable(path, &format!("{SHEBANG}{block}{CALL_ASIDE}"))
    })
}

/// Other repositories may depend on a shared hook, so that is only told to pass this one by.
pub(super) fn uninstall(repo: &Repo, path: &Path, steps: &mut Steps) -> Result<()> {
    let Some(gated) = GatedScript::at(path) else { return Ok(()) };
    if is_own(repo, &gated.path) {
        return gated.remove(repo, steps);
    }
    let ungated = repo.state_dir().join(UNGATED);
    if ungated.exists() {
        return Ok(());
    }
    steps.warnings.push(Warning::SharedHookStays(gated.path.clone()));
    gated.update(repo, steps)?;
    steps.take("have the shared pre-push hook pass this repository by", None, || {
        write_file(&ungated, "")
    })
}

/// A hook that has our block.
struct GatedScript {
    /// Past any link, which is left as it is.
    path: PathBuf,
    text: String,
    block: Range<usize>,
}

impl GatedScript {
    fn at(path: &Path) -> Option<Self> {
        let path = if path.is_symlink() { path.canonicalize().ok()? } else { path.to_owned() };
        let text = read_script(&path)?;
        Some(Self { block: find_block(&text)?, path, text })
    }

    /// Makes it what this release would have written.
    fn update(&self, repo: &Repo, steps: &mut Steps) -> Result<()> {
        let Self { path, text, block: ours } = self;
        let rest = match (&text[..ours.start], &text[ours.end..]) {
            (SHEBANG, "") => CALL_LFS.to_owned(),
            (_, rest) => rest.replace(CALL_RENAMED, CALL_ASIDE),
        };
        let new = format!("{}{}{rest}", &text[..ours.start], block(repo, path));
        let lacks_neighbours = new.contains(CALL_ASIDE) && !unlinked_neighbours(path).is_empty();
        if new == *text && is_executable(path) && !lacks_neighbours {
            return Ok(());
        }
        steps.take("update the pre-push hook", Some(path), || {
            let renamed = path.with_added_extension(ASIDE);
            if renamed.symlink_metadata().is_ok() {
                move_aside(&renamed, path)?;
            }
            link_neighbours(path)?;
            write_executable(path, &new)
        })
    }

    fn remove(mut self, repo: &Repo, steps: &mut Steps) -> Result<()> {
        let path = &self.path;
        self.text.replace_range(self.block, "");
        let text = self.text.replace(CALL_LFS, if repo.uses_lfs() { LFS_OWN_CALL } else { "" });
        steps.take("remove the gate from the pre-push hook", Some(path), || {
            let earlier = match text.strip_prefix(SHEBANG) {
                Some("") => return remove_file(path),
                Some(CALL_ASIDE) => aside(path),
                Some(CALL_RENAMED) => path.with_added_extension(ASIDE),
                _ => return write_executable(path, &text),
            };
            remove_file(path)?;
            if earlier.symlink_metadata().is_ok() {
                move_file(&earlier, path)?;
            }
            let twin = twin_folder(path);
            let mut links = disk::children(&twin).into_iter().filter(|entry| entry.is_symlink());
            links.try_for_each(|link| remove_file(&link))?;
            // Whatever else has been put there stays.
            let _ = fs::remove_dir(twin);
            Ok(())
        })
    }
}

pub(super) fn block(repo: &Repo, hook: &Path) -> String {
    let block = SCRIPT.replace("\r\n", "\n").replacen(SHEBANG, "", 1);
    let block = block.replacen(SEARCH, &program::search(), 1);
    if is_own(repo, hook) {
        return block;
    }
    block.replace(CALL, &format!("{ONLY_WHERE_USED}\n\t\t{CALL}"))
}

/// Whether `hook` is in this repository, and so is run by no other.
fn is_own(repo: &Repo, hook: &Path) -> bool {
    let state_dir = repo.state_dir();
    [state_dir.parent(), repo.root().ok()].into_iter().flatten().any(|it| hook.starts_with(it))
}

/// It is as deep as the hooks folder, so that relative links and paths lead where they did.
fn twin_folder(hook: &Path) -> PathBuf {
    hook.parent().unwrap_or(hook).with_added_extension(ASIDE)
}

/// Where the hook is that was there before ours.
pub fn aside(hook: &Path) -> PathBuf {
    twin_folder(hook).join("pre-push")
}

fn move_aside(earlier: &Path, hook: &Path) -> Result<()> {
    let twin = twin_folder(hook);
    fs::create_dir_all(&twin).context(Code::Io, format_args!("cannot make {}", twin.display()))?;
    move_file(earlier, &aside(hook))?;
    link_neighbours(hook)
}

/// Each file beside `hook` that the twin folder lacks, and its place there.
fn unlinked_neighbours(hook: &Path) -> Vec<(PathBuf, PathBuf)> {
    let (folder, twin) = (hook.parent().unwrap_or(hook), twin_folder(hook));
    let unlinked = |file: PathBuf| {
        let link = twin.join(file.file_name()?);
        let target = Path::new("..").join(folder.file_name()?).join(file.file_name()?);
        let is_wanted = file != hook && file.extension().is_none_or(|it| it != "sample");
        (is_wanted && link.symlink_metadata().is_err()).then_some((target, link))
    };
    let files = if cfg!(unix) && twin.is_dir() { disk::children(folder) } else { Vec::new() };
    files.into_iter().filter_map(unlinked).collect()
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn link_neighbours(hook: &Path) -> Result<()> {
    #[cfg(unix)]
    for (target, link) in unlinked_neighbours(hook) {
        std::os::unix::fs::symlink(target, &link)
            .context(Code::Io, format_args!("cannot write {}", link.display()))?;
    }
    Ok(())
}

pub(super) fn remove_file(path: &Path) -> Result<()> {
    fs::remove_file(path).context(Code::Io, format_args!("cannot remove {}", path.display()))
}

/// Whether nothing in `hook` runs before the gate, and so nothing at all if the gate refuses.
pub fn opens_with_gate(hook: &Path) -> bool {
    let script = read_script(hook).unwrap_or_default();
    split_shell_script(&script)
        .and_then(|(_, rest)| find_block(rest))
        .is_some_and(|ours| ours.start == 0)
}

/// Whether `script` has the gate, as any release wrote it.
pub fn has_gate(script: &Path) -> bool {
    GatedScript::at(script).is_some()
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
    disk::write_bytes(path, text.as_bytes(), permissions)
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
