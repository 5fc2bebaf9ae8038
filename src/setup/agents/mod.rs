//! Wiring coding agents to the hooks and the MCP server, through their settings in the repository.

mod agent;
mod part;
mod wiring;

use std::fs;
use std::path::{Path, PathBuf};

use strum::IntoEnumIterator;

pub use agent::{MODE_VARIABLE, WiredAgent, hook_files};
pub use wiring::{claude_misses_hooks, wiring};

use super::Steps;
use super::program::Invocation;
use crate::disk::{leads_outside, write_file};
use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::warning::Warning;
use part::{Kept, WiringPart};

const MAX_SETTINGS_BYTES: u64 = 4 << 20;
/// Holds `<file>#<pointer>` for each of a file's [`Kept`].
const KEPT_SETTING: &str = "lessons.keepEmpty";

/// A file that is about to change. All are worked out before any is written.
struct Rewrite {
    name: &'static str,
    path: PathBuf,
    bom: String,
    text: String,
    kept: Kept,
    /// What was added or removed, such as "the hooks of Codex".
    changes: Vec<String>,
}

/// Wires `agents`; if none is named, those that seem to be in use.
pub fn install(repo: &Repo, agents: &[WiredAgent], steps: &mut Steps) -> Result<()> {
    if agents.is_empty() && !repo.has_work_tree() {
        return Ok(());
    }
    let root = repo.root()?;
    let mut agents = agents.to_vec();
    if agents.is_empty() {
        agents = WiredAgent::in_use(root, std::env::home_dir().as_deref());
        agents.retain(|agent| *agent != WiredAgent::Claude || !wiring::has_team_plugin(root));
    }
    let rewrites = plan(repo, &agents, steps, WiringPart::added_to).map_err(|error| {
        error.hint("mend the file, or run `git lessons init --no-agents`; no agent was wired.")
    })?;
    for rewrite in rewrites {
        steps.take(
            format!("add {}", rewrite.changes.join(" and ")),
            Some(&rewrite.path),
            || {
                rewrite.save(root)?;
                let new = &rewrite.kept - &kept_in(repo, rewrite.name);
                new.iter().try_for_each(|it| repo.add_config(KEPT_SETTING, &rewrite.place(it)))
            },
        )?;
        if rewrite.name == ".codex/hooks.json" && !steps.dry_run {
            steps.warnings.push(Warning::CodexNeedsApproval);
        }
    }
    Ok(())
}

/// Takes out what [`install`] put in for `agents`; if none is named, for all.
pub fn uninstall(repo: &Repo, agents: &[WiredAgent], steps: &mut Steps) -> Result<()> {
    let Ok(root) = repo.root() else {
        return Ok(());
    };
    let agents = if agents.is_empty() { WiredAgent::iter().collect() } else { agents.to_vec() };
    let rewrites = plan(repo, &agents, steps, |part, text, kept| part.removed_from(text, kept))
        .map_err(|error| error.hint("mend the file, then run this again."))?;
    for rewrite in rewrites {
        let action = format!("remove {}", rewrite.changes.join(" and "));
        steps.take(action, Some(&rewrite.path), || {
            rewrite.save(root)?;
            let mut kept = rewrite.kept.iter();
            kept.try_for_each(|it| repo.remove_config(KEPT_SETTING, &rewrite.place(it)))
        })?;
    }
    Ok(())
}

fn plan(
    repo: &Repo,
    agents: &[WiredAgent],
    steps: &mut Steps,
    change: impl Fn(&WiringPart, &str, &mut Kept) -> Result<String>,
) -> Result<Vec<Rewrite>> {
    let (root, how) = (repo.root()?, Invocation::of(repo));
    let mut rewrites: Vec<Rewrite> = Vec::new();
    for agent in agents {
        for (name, part) in agent.parts(root, how) {
            if leads_outside(root, name) {
                steps.warnings.push(Warning::LinksOut(name));
                continue;
            }
            let mut rewrite = match rewrites.iter().position(|rewrite| rewrite.name == name) {
                Some(at) => rewrites.remove(at),
                None => Rewrite::open(repo, name)?,
            };
            match change(&part, &rewrite.text, &mut rewrite.kept) {
                Ok(text) if text == rewrite.text => {}
                Ok(text) => {
                    rewrite.text = text;
                    rewrite.changes.push(format!("the {} for {}", part.name(), agent.title()));
                }
                Err(error) if error.code == Code::Conflict => {
                    steps.warnings.push(Warning::LeftAlone(error.about(name)));
                }
                Err(error) => return Err(error.about(name)),
            }
            rewrites.push(rewrite);
        }
    }
    rewrites.retain(|rewrite| !rewrite.changes.is_empty());
    Ok(rewrites)
}

impl Rewrite {
    fn open(repo: &Repo, name: &'static str) -> Result<Self> {
        let path = repo.root()?.join(name);
        let (bom, text) = read_settings(&path).map_err(|error| error.about(name))?;
        Ok(Self { name, path, bom, text, kept: kept_in(repo, name), changes: Vec::new() })
    }

    fn place(&self, pointer: &str) -> String {
        format!("{}#{pointer}", self.name)
    }

    /// Writes the file; if nothing is left in it, removes it and the folders that it alone filled.
    fn save(&self, root: &Path) -> Result<()> {
        let failed = format!("cannot write {}", self.path.display());
        if self.text.is_empty() {
            fs::remove_file(&self.path).context(Code::Io, failed)?;
            let mut folders = self.path.ancestors().skip(1).take_while(|folder| *folder != root);
            // This stops at the first that is not empty.
            let _ = folders.try_for_each(fs::remove_dir);
            return Ok(());
        }
        write_file(&self.path, &format!("{}{}", self.bom, self.text))
    }
}

/// A file's byte order mark, and the rest. Both are empty if there is no such file.
fn read_settings(path: &Path) -> Result<(String, String)> {
    let Ok(file) = fs::metadata(path) else { return Ok(Default::default()) };
    if file.len() > MAX_SETTINGS_BYTES {
        return Err(Error::new(Code::TooLarge, "it is larger than 4 MiB"));
    }
    let mut text =
        fs::read_to_string(path).context(Code::InvalidInput, "cannot read it as UTF-8 text")?;
    Ok((text.drain(..crate::text::bom_length(&text)).collect(), text))
}

fn kept_in(repo: &Repo, name: &str) -> Kept {
    let pointer = |place: &String| Some(place.strip_prefix(name)?.strip_prefix('#')?.to_owned());
    repo.config_all(KEPT_SETTING).iter().filter_map(pointer).collect()
}
