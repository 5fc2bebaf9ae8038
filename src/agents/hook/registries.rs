//! Having registries asked about packages, by a process that the command does not wait for.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::commands::CommandRemark;
use super::turn::Turn;
use crate::error::{Code, Context, Result};
use crate::guard::installs::{Install, PackageDoubt, PackageLookup};

/// What follows `git lessons hook` for the process that asks.
pub const ASK_REGISTRIES: &str = "ask-registries";
const SETTING: &str = "lessons.askRegistry";
/// An answer that takes longer is passed on after the command.
const WAIT: Duration = Duration::from_millis(500);
const MOST_PACKAGES: usize = 20;

/// Asks all the questions in `input` at once, and keeps the answers.
pub fn ask_registries(input: &[u8]) -> Result<()> {
    let lookups: Vec<PackageLookup> =
        serde_json::from_slice(input).context(Code::InvalidInput, "cannot read the packages")?;
    thread::scope(|scope| {
        // If an answer cannot be kept, the question is asked again later.
        lookups.iter().for_each(|lookup| drop(scope.spawn(|| lookup.ask())));
    });
    Ok(())
}

impl Turn<'_> {
    pub(super) fn ask_registries(&mut self, installs: &[Install]) {
        if let Err(error) = ask_in_background(self.lookups(installs)) {
            self.report_unasked(&error.message);
        }
    }

    pub(super) fn doubts_about(&mut self, installs: &[Install]) -> Vec<CommandRemark> {
        let mut remarks = Vec::new();
        for doubt in self.lookups(installs).iter().filter_map(PackageLookup::doubt) {
            match doubt {
                PackageDoubt::Unknown(cause) => self.report_unasked(&cause),
                PackageDoubt::Suspect(fact) => remarks.push(CommandRemark {
                    for_model: format!(
                        "{fact}. Names that models invent get taken by others, so check this one \
                         against the project's own documentation."
                    ),
                    for_person: format!("a package: {fact}"),
                    denies: false,
                }),
            }
        }
        remarks
    }

    fn lookups(&self, installs: &[Install]) -> Vec<PackageLookup> {
        let is_wanted = self.repo.config_bool(SETTING) == Some(true);
        let lookup = |install| PackageLookup::of(self.repo, install, self.event.folder());
        installs.iter().filter(|_| is_wanted).filter_map(lookup).take(MOST_PACKAGES).collect()
    }

    fn report_unasked(&mut self, cause: &str) {
        if self.session.memory.is_news(&["registry"]) {
            self.reply.tell_person(&format!("a package's name was not checked: {cause}"));
        }
    }
}

fn ask_in_background(lookups: Vec<PackageLookup>) -> Result<()> {
    let mut unasked = Vec::new();
    for lookup in lookups {
        if lookup.claim()? {
            unasked.push(lookup);
        }
    }
    if unasked.is_empty() {
        return Ok(());
    }
    let deadline = Instant::now() + WAIT;
    start_asking(&unasked).context(Code::Io, "cannot start the process that asks")?;
    while unasked.iter().any(PackageLookup::is_awaited) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// The process holds none of the hook's streams, for whose end the agent waits. An address may
/// have a password in it, so the questions go through standard input.
fn start_asking(lookups: &[PackageLookup]) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["hook", ASK_REGISTRIES]);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let questions = serde_json::to_vec(lookups)?;
    command.spawn()?.stdin.map_or(Ok(()), |mut input| input.write_all(&questions))
}
