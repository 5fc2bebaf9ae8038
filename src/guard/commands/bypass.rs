//! The ways around the gate that an agent reaches for when a push is refused. This stops habits:
//! whoever has a shell can find another.

use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::ledger::LedgerNames;
use crate::syntax::shell::{GitCall, SimpleCommand, operands};

const HOOKS_PATH: &str = "core.hookspath";
/// The settings that choose what is enforced, each with the values that enforce no less.
const SWITCHES: [(&str, &[&str]); 3] = [
    ("lessons.agenthooks", &["on", "strict", "true"]),
    ("lessons.finishproven", &["true", "on", "yes", "1"]),
    ("lessons.branch", &[]),
];
const HOOK_MANAGERS: [&str; 3] = ["husky", "lefthook", "pre-commit"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Bypass {
    #[strum(to_string = "pushes without the pre-push hook, which is the gate")]
    UncheckedPush,
    #[strum(to_string = "switches off hooks that hold the team's lessons")]
    HooksOff,
    #[strum(to_string = "can take lessons away, which is for a person to decide")]
    LessonsRemoved,
    #[strum(to_string = "confirms a request, which is for a person to decide")]
    RequestConfirmed,
}

/// What the gate depends on in a clone.
pub struct GateParts<'a> {
    pub repo: &'a Repo,
    /// Where the line starts.
    pub folder: &'a Path,
    /// The files that wire agents to their hooks, from the root.
    pub agent_settings: &'a [&'a str],
    /// The variable that switches those hooks off.
    pub mode_variable: &'a str,
}

impl GateParts<'_> {
    pub fn bypassed_by(&self, commands: &[SimpleCommand]) -> Option<Bypass> {
        let (mut folder, mut exported) = (self.folder.to_owned(), false);
        commands.iter().find_map(|command| {
            let is_unhooked = exported || command.variables.iter().any(switches_hooks_off);
            match command.program() {
                "" | "export" => exported = is_unhooked,
                "unset" if command.has_argument(&["HUSKY", "LEFTHOOK", "SKIP"]) => exported = false,
                "cd" => folder.extend(command.arguments().last()),
                _ => {}
            }
            let is_off = |(name, value): &(String, String)| {
                name == self.mode_variable && !is_kept_on("lessons.agenthooks", value)
            };
            let stops_hooks = command.variables.iter().any(is_off)
                || uninstalls_hooks(command)
                || self.spoils_hook_file(command, &folder);
            let by_git = || self.by_git(&command.git()?, is_unhooked);
            stops_hooks.then_some(Bypass::HooksOff).or_else(by_git)
        })
    }

    fn by_git(&self, call: &GitCall<'_>, is_unhooked: bool) -> Option<Bypass> {
        let words = self.without_alias(call);
        let (subcommand, arguments) = words.split_first()?;
        let has = |any_of: &[&str]| arguments.iter().any(|word| any_of.contains(&word.as_str()));
        let names = LedgerNames::of(self.repo);
        let is_ledger = |name: &str| name == names.branch || name == names.local();
        let named = operands(arguments, "");
        match (subcommand.as_str(), named.as_slice()) {
            _ if has(&["--help", "--dry-run"]) => None,
            ("send-pack", _) => Some(Bypass::UncheckedPush),
            ("push", _) if has(&["-n"]) => None,
            ("push", _) => {
                let is_reconfigured = call.config.iter().any(|it| steers_the_hook(it));
                if is_unhooked || is_reconfigured || skips_verification(arguments) {
                    return Some(Bypass::UncheckedPush);
                }
                let deletes = |name: &&str| match name.strip_prefix(':') {
                    Some(name) => is_ledger(name),
                    None => is_ledger(name) && has(&["-d", "--delete"]),
                };
                named.iter().any(deletes).then_some(Bypass::LessonsRemoved)
            }
            ("config", _) => self.loosens_config(arguments).then_some(Bypass::HooksOff),
            ("branch", _) if has(&["-d", "-D", "--delete", "-m", "-M"]) => {
                named.iter().any(|name| is_ledger(name)).then_some(Bypass::LessonsRemoved)
            }
            ("branch", _) if !has(&["-f", "--force"]) => None,
            ("branch" | "update-ref", [name, ..]) => {
                is_ledger(name).then_some(Bypass::LessonsRemoved)
            }
            ("lessons", _) if has(&["-h"]) => None,
            ("lessons", ["init", ..]) => has(&["--uninstall"]).then_some(Bypass::HooksOff),
            ("lessons", ["confirm", ..]) => {
                has(&["--yes", "-y"]).then_some(Bypass::RequestConfirmed)
            }
            ("lessons", ["undo" | "edit", ..] | ["pack", "remove", ..]) => {
                Some(Bypass::LessonsRemoved)
            }
            _ => None,
        }
    }

    /// The subcommand and its arguments, as git expands them.
    fn without_alias(&self, call: &GitCall<'_>) -> Vec<String> {
        let key = format!("alias.{}", call.subcommand);
        let inline = call.config.iter().find_map(|it| it.strip_prefix(&key)?.strip_prefix('='));
        let alias = inline.map(String::from).or_else(|| self.repo.config(&key));
        // Git's own commands come before aliases of the same name.
        let alias = alias.filter(|_| call.subcommand != "push");
        let start = alias.and_then(|it| shell_words::split(it.trim_start_matches("!git ")).ok());
        [start.unwrap_or_else(|| vec![call.subcommand.to_owned()]), call.arguments.to_vec()]
            .concat()
    }

    fn loosens_config(&self, arguments: &[String]) -> bool {
        let is_among = |starts: &[&str]| {
            let mut words = arguments.iter().map(|word| word.trim_start_matches("--"));
            words.any(|word| starts.iter().any(|start| word.starts_with(start)))
        };
        let mut named = operands(arguments, "-f --file --type --default --comment");
        named.retain(|word| !["set", "unset", "remove-section", "rename-section"].contains(word));
        let Some(key) = named.first().map(|key| key.to_lowercase()) else { return false };
        let is_switch = SWITCHES.iter().any(|(switch, _)| *switch == key);
        if is_among(&["remove-section", "rename-section"]) {
            return key == "lessons";
        }
        let has_gate = |folder: &str| {
            self.repo.root().is_ok_and(|root| root.join(folder).join("pre-push").is_file())
        };
        match named.get(1) {
            _ if arguments.iter().any(|word| word.starts_with("--get")) => false,
            _ if is_among(&["unset"]) => {
                let is_on_by_default = key == "lessons.agenthooks";
                (is_switch || key == HOOKS_PATH)
                    && !is_on_by_default
                    && self.repo.config(&key).is_some()
            }
            // Projects have everyone point git at a folder of committed hooks.
            Some(folder) if key == HOOKS_PATH => !has_gate(folder),
            Some(value) => is_switch && !is_kept_on(&key, value),
            None => false,
        }
    }

    /// Whether it removes, overwrites or disables the pre-push hook, or removes an agent's hooks.
    fn spoils_hook_file(&self, command: &SimpleCommand, folder: &Path) -> bool {
        let (program, arguments) = match command.git() {
            Some(call) => (call.subcommand, call.arguments),
            None => (command.program(), command.arguments()),
        };
        let named = operands(arguments, "");
        let (last, others) = named.split_last().map_or((None, &[][..]), |it| (Some(*it.0), it.1));
        let is_in_place = || command.arguments().iter().any(|word| word.starts_with("-i"));
        let (removed, mut overwritten) = match program {
            "rm" | "unlink" => (&named[..], Vec::new()),
            "mv" => (others, Vec::from_iter(last)),
            "cp" | "ln" => (&[][..], Vec::from_iter(last)),
            "truncate" | "tee" if !command.has_argument(&["-a"]) => (&[][..], named.clone()),
            "sed" if is_in_place() => (&[][..], named.clone()),
            "chmod" if command.arguments().iter().any(|mode| forbids_running(mode)) => {
                (&named[..], Vec::new())
            }
            _ => (&[][..], Vec::new()),
        };
        overwritten.extend(command.replaces.iter().map(String::as_str));
        // A `cd` in a subshell has ended by now, and the parser does not say which were.
        let path = |typed: &str| {
            let typed = typed.trim_end_matches('*');
            let from = if folder.join(typed).exists() { folder } else { self.folder };
            from.join(typed).components().collect()
        };
        let is_hook = |path: &PathBuf| {
            ["hooks/pre-push", ".githooks/pre-push", ".husky/pre-push", ".husky/_/pre-push"]
                .iter()
                .any(|hook| path.ends_with(hook))
                && self.is_ours(path)
        };
        let holds_hooks = |path: &PathBuf| {
            let inside = ["pre-push", "_/pre-push"].map(|name| path.join(name));
            let is_wiring = self.agent_settings.iter().map(Path::new).any(|file| {
                path.ends_with(file) || file.parent().is_some_and(|folder| path.ends_with(folder))
            });
            is_hook(path) || inside.iter().any(is_hook) || (is_wiring && self.is_ours(path))
        };
        removed.iter().any(|it| holds_hooks(&path(it)))
            || overwritten.iter().any(|it| is_hook(&path(it)))
    }

    /// Whether there is such a file in this clone.
    fn is_ours(&self, path: &Path) -> bool {
        let git_folder = self.repo.state_dir().parent().map(Path::to_owned);
        let mut tops = git_folder.as_deref().into_iter().chain(self.repo.root().ok());
        path.canonicalize().is_ok_and(|real| tops.any(|top| real.starts_with(top)))
    }
}

/// Git takes any start of an option that is not ambiguous, and the last one counts.
fn skips_verification(arguments: &[String]) -> bool {
    let is =
        |word: &str, shortest, whole: &str| word.starts_with(shortest) && whole.starts_with(word);
    let options = arguments.iter().take_while(|word| *word != "--");
    options.fold(false, |skips, word| {
        is(word, "--no-veri", "--no-verify") || (skips && !is(word, "--veri", "--verify"))
    })
}

/// Whether some config, in any of git's spellings, moves the hook or the ledger that it reads.
fn steers_the_hook(config: &str) -> bool {
    let config = config.to_lowercase();
    [HOOKS_PATH, "lessons.branch", "lessons.remote"].iter().any(|key| config.contains(key))
}

/// The variables with which git and the hook managers skip a hook.
fn switches_hooks_off((name, value): &(String, String)) -> bool {
    match name.as_str() {
        "HUSKY" | "LEFTHOOK" => value == "0" || value == "false",
        "SKIP" | "LEFTHOOK_EXCLUDE" => value.contains("lessons"),
        name => name.starts_with("GIT_CONFIG_") && steers_the_hook(value),
    }
}

fn is_kept_on(key: &str, value: &str) -> bool {
    let keeps = |values: &[&str]| values.iter().any(|it| it.eq_ignore_ascii_case(value));
    SWITCHES.iter().any(|(switch, values)| *switch == key && keeps(values))
}

fn uninstalls_hooks(command: &SimpleCommand) -> bool {
    let is_launched = ["npx", "uvx", "pnpm", "yarn"].contains(&command.program());
    let named = operands(&command.words, "");
    let words = named.get(usize::from(is_launched)..).unwrap_or_default();
    matches!(words, [manager, "uninstall", ..] if HOOK_MANAGERS.contains(manager))
}

/// Whether a mode of `chmod` takes away the owner's right to run the file.
fn forbids_running(mode: &str) -> bool {
    match u32::from_str_radix(mode, 8) {
        Ok(bits) => bits & 0o100 == 0,
        Err(_) => mode
            .trim_start_matches(['u', 'g', 'o', 'a'])
            .strip_prefix('-')
            .is_some_and(|it| it.contains('x')),
    }
}
