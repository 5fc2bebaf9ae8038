//! Running a check's command: in a process group of its own, for a limited time, in bounded memory.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use signal_hook::consts::signal;

use super::runner::Tally;
use crate::error::{Code, Context, Error, Result};
use crate::git::{shell, without_repository};
use crate::lesson::Check;

/// How much of the end of a check's output is kept, to show when it fails.
const TAIL_BYTES: usize = 16 * 1024;
const POLL: Duration = Duration::from_millis(10);
/// How long a check gets to clean up when told to stop, and its output to drain after it ends.
const GRACE: Duration = Duration::from_millis(500);

/// A command that has ended, one way or another.
pub struct Execution {
    /// Its exit status, or why it has none that counts.
    pub exit: Result<i32>,
    pub tail: String,
    pub took: Duration,
    /// Those of the expected texts that it printed.
    pub printed: Vec<String>,
    pub(super) tally: Tally,
}

/// While one lives, Ctrl-C and its kin raise a flag instead of ending the process, so that
/// there is time to stop the check, which a terminal's signal does not reach.
pub struct Interrupts {
    were_fatal: bool,
}

struct Flags {
    fatal: Arc<AtomicBool>,
    raised: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { fatal: Arc::new(true.into()), raised: Arc::default() };
    for signal in [
        signal::SIGINT,
        signal::SIGTERM,
        #[cfg(unix)]
        signal::SIGHUP,
    ] {
        // Without a handler the signal just ends us, as it would have anyway.
        let _ = signal_hook::flag::register_conditional_default(signal, flags.fatal.clone());
        let _ = signal_hook::flag::register(signal, flags.raised.clone());
    }
    flags
});

/// That of a command which there was no point in starting.
impl Default for Execution {
    fn default() -> Self {
        Self {
            exit: Ok(0),
            tail: String::new(),
            took: Duration::ZERO,
            printed: Vec::new(),
            tally: Tally::default(),
        }
    }
}

impl Execution {
    pub fn ms(&self) -> u64 {
        u64::try_from(self.took.as_millis()).unwrap_or(u64::MAX)
    }

    /// How `check` failed, if it did; an error if it reached no verdict.
    pub fn failure(&self, check: &Check) -> Result<Option<String>> {
        let unprinted = check.expect.as_ref().filter(|expect| !self.printed.contains(expect));
        Ok(match self.exit.clone()? {
            0 if self.tally.ran_none() => {
                return Err(Error::new(
                    Code::NoProof,
                    "its check ran no test, or skipped them all",
                )
                .hint("if its test has a new name, give it the new command with --run."));
            }
            0 => unprinted.map(|expect| format!("exit 0, but it did not print {expect:?}")),
            exit => Some(format!("exit {exit}")),
        })
    }
}

impl Interrupts {
    pub fn defer() -> Self {
        Self { were_fatal: FLAGS.fatal.swap(false, Ordering::SeqCst) }
    }

    pub fn check(&self) -> Result<()> {
        if FLAGS.raised.load(Ordering::SeqCst) {
            return Err(Error::new(
                Code::NoProof,
                "interrupted; the check was stopped, and proves nothing",
            ));
        }
        Ok(())
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        FLAGS.fatal.store(self.were_fatal, Ordering::SeqCst);
    }
}

/// Runs `script` in `dir`, watching its output for the `expected` texts.
pub fn execute(
    script: &str,
    dir: &Path,
    expected: &[&str],
    timeout: Duration,
) -> Result<Execution> {
    execute_with(script, dir, &[], expected, timeout)
}

/// As [`execute`], with each of `variables` set, or unset if it has no value.
pub fn execute_with(
    script: &str,
    dir: &Path,
    variables: &[(&str, Option<OsString>)],
    expected: &[&str],
    timeout: Duration,
) -> Result<Execution> {
    let interrupts = Interrupts::defer();
    let started = Instant::now();
    let (mut child, output) =
        spawn(script, dir, variables).context(Code::Io, "cannot start the check")?;
    let chunks = read_in_background(output);
    let mut watcher = Watcher::new(expected);

    let exit = loop {
        match chunks.recv_timeout(POLL) {
            Ok(chunk) => watcher.take(&chunk),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
            Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(POLL / 10),
        }
        if let Some(status) = child.try_wait().context(Code::Io, "cannot wait for the check")? {
            break exit_code(status);
        }
        if interrupts.check().is_err() || started.elapsed() > timeout {
            stop(&mut child);
            let message = format!("its check was stopped after {} s", timeout.as_secs_f64());
            break Err(
                Error::new(Code::NoProof, message).hint("allow it more with --timeout SECONDS.")
            );
        }
    };
    interrupts.check()?;
    let took = started.elapsed();

    // A daemon that the check started may hold the pipe open for ever.
    let deadline = Instant::now() + GRACE;
    while let Some(chunk) = deadline
        .checked_duration_since(Instant::now())
        .and_then(|left| chunks.recv_timeout(left).ok())
    {
        watcher.take(&chunk);
    }
    watcher.tally.end_line();
    Ok(Execution {
        exit,
        tail: watcher.tail(),
        took,
        printed: watcher.printed,
        tally: watcher.tally,
    })
}

fn spawn(
    script: &str,
    dir: &Path,
    variables: &[(&str, Option<OsString>)],
) -> io::Result<(Child, PipeReader)> {
    let (reader, writer) = io::pipe()?;
    let mut command: Command = shell(script);
    for (name, value) in variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    without_repository(&mut command)
        .current_dir(dir)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok((command.spawn()?, reader))
}

fn read_in_background(mut output: PipeReader) -> mpsc::Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(4);
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            match output.read(&mut buffer) {
                Ok(length) if length > 0 && sender.send(buffer[..length].to_vec()).is_ok() => {}
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Ok(_) | Err(_) => return,
            }
        }
    });
    receiver
}

/// The shell's 126 and 127, and a signal, say nothing about the code under test.
fn exit_code(status: ExitStatus) -> Result<i32> {
    let no_verdict = |why: String| {
        Err(Error::new(Code::NoProof, why)
            .hint("nothing was recorded; check that the command runs from the repository's root."))
    };
    match status.code() {
        Some(126) => no_verdict("its check could not be executed (exit 126)".into()),
        Some(127) => no_verdict("its check's command was not found (exit 127)".into()),
        // How a shell reports that its child was hung up on, interrupted, killed or terminated.
        Some(code @ (129 | 130 | 137 | 143)) => {
            no_verdict(format!("its check was ended by signal {} (exit {code})", code - 128))
        }
        Some(code) => Ok(code),
        None => no_verdict(format!("its check was ended by {status}")),
    }
}

/// Ends the check and everything that it started. Whatever has already gone is no error.
fn stop(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(child);
        let _ = kill_process_group(group, Signal::TERM);
        std::thread::sleep(GRACE);
        let _ = kill_process_group(group, Signal::KILL);
    }
    #[cfg(windows)]
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    let _ = child.wait();
}

/// Looks for texts in a stream, keeping only its end.
struct Watcher<'a> {
    awaited: Vec<&'a str>,
    printed: Vec<String>,
    tally: Tally,
    window: Vec<u8>,
    /// Enough that no awaited text can straddle what was dropped.
    keep: usize,
}

impl<'a> Watcher<'a> {
    fn new(expected: &[&'a str]) -> Self {
        let keep = expected.iter().map(|text| text.len()).fold(TAIL_BYTES, usize::max);
        Self {
            awaited: expected.to_vec(),
            printed: Vec::new(),
            tally: Tally::default(),
            window: Vec::new(),
            keep,
        }
    }

    fn take(&mut self, chunk: &[u8]) {
        self.tally.take(chunk);
        self.window.extend_from_slice(chunk);
        let found = self.awaited.extract_if(.., |text| self.window.contains_str(*text));
        self.printed.extend(found.map(String::from));
        self.window.drain(..self.window.len().saturating_sub(self.keep));
    }

    fn tail(&self) -> String {
        anstream::adapter::strip_str(&self.window.to_str_lossy()).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expected_text_is_found_across_chunks_and_long_before_the_end() {
        let mut watcher = Watcher::new(&["12 passed", "never"]);
        for chunk in [&b"... 12 pa"[..], b"ssed", &[b'x'; 100_000]] {
            watcher.take(chunk);
        }
        assert_eq!(watcher.printed, ["12 passed"]);
        assert_eq!(watcher.tail().len(), TAIL_BYTES);
    }
}
