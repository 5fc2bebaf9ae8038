//! Running a command as if we were not there: its input, output, signals and exit status pass
//! through, and a bounded copy of the output is kept.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Child, Command, ExitStatus};

use super::pump::{Pump, Stream};
use crate::journal::CommandOutcome;

/// Where the command's output goes.
pub struct Streams {
    /// `None` sends it with the errors, through one pipe, which keeps their lines in order.
    pub output: Option<Stream>,
    pub errors: Stream,
}

pub struct EndedProcess {
    /// As a shell would report it.
    pub exit: i32,
    pub outcome: CommandOutcome,
    pub(super) output: String,
    /// Why it did not start, or its output was lost, which the command itself could not say.
    pub complaint: Option<String>,
    /// Ctrl-C ended it, and a shell that is looping over us wants to know.
    pub was_interrupted: bool,
}

pub(super) fn run(program: &OsString, arguments: &[OsString], streams: Streams) -> EndedProcess {
    supervise(program, arguments, streams).unwrap_or_else(|cause| {
        let (exit, why) = match cause.kind() {
            ErrorKind::NotFound => (127, "command not found".to_owned()),
            ErrorKind::PermissionDenied => (126, "Permission denied".to_owned()),
            _ => (126, cause.to_string()),
        };
        let output = format!("{}: {why}", program.display());
        let complaint = Some(output.clone());
        EndedProcess {
            exit,
            outcome: CommandOutcome::Failed,
            output,
            complaint,
            was_interrupted: false,
        }
    })
}

fn supervise(
    program: &OsString,
    arguments: &[OsString],
    streams: Streams,
) -> io::Result<EndedProcess> {
    let mut command = Command::new(program);
    let (errors, into_errors) = io::pipe()?;
    let mut pumps = Vec::new();
    match streams.output {
        Some(to) => {
            let (output, into_output) = io::pipe()?;
            command.stdout(into_output);
            pumps.push(Pump::start(output, to));
        }
        None => {
            command.stdout(into_errors.try_clone()?);
        }
    }
    pumps.push(Pump::start(errors, streams.errors));
    let child = command.args(arguments).stderr(into_errors).spawn()?;
    // It holds the pipes' other ends.
    drop(command);

    let (status, was_stopped) = system::wait(child)?;
    let (texts, failures): (Vec<_>, Vec<_>) = pumps.into_iter().map(Pump::finish).unzip();
    let lost = failures.into_iter().flatten().next();
    let complaint = lost.map(|cause| format!("cannot pass the command's output on: {cause}"));
    let (exit, is_verdict) = match system::exit_of(status) {
        // Writing there itself, it would have failed.
        (exit, _) if complaint.is_some() => (exit.max(1), false),
        ended => ended,
    };
    let outcome = CommandOutcome::of_exit((is_verdict && !was_stopped).then_some(exit.into()));
    let was_interrupted = status.code().is_none() && exit == 128 + signal_hook::consts::SIGINT;
    Ok(EndedProcess { exit, outcome, output: texts.join("\n"), complaint, was_interrupted })
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::ExitStatusExt;

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::signal::{SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGQUIT, SIGTERM};

    use super::{Child, ExitStatus, io};

    const STOPS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

    /// Waits, passing on any signal to stop. Also returns whether there was one.
    pub fn wait(mut child: Child) -> io::Result<(ExitStatus, bool)> {
        let mut signals = signal_hook::iterator::Signals::new(STOPS)?;
        let (pid, listening) = (Pid::from_child(&child), signals.handle());
        let has_terminal = std::fs::File::open("/dev/tty").is_ok();
        let relay = std::thread::spawn(move || {
            let mut was_stopped = false;
            for signal in signals.forever() {
                was_stopped = true;
                // A terminal has sent these to the command already.
                let has_it = has_terminal && [SIGINT, SIGQUIT].contains(&signal);
                if let Some(signal) = Signal::from_named_raw(signal).filter(|_| !has_it) {
                    // If it has just ended, so much the better.
                    let _ = kill_process(pid, signal);
                }
            }
            was_stopped
        });
        let status = child.wait();
        listening.close();
        Ok((status?, relay.join().unwrap_or(true)))
    }

    /// The exit status, and whether it is the command's verdict: a crash is, being stopped is not.
    pub fn exit_of(status: ExitStatus) -> (i32, bool) {
        match status.signal() {
            Some(signal) => {
                (128 + signal, !STOPS.contains(&signal) && ![SIGKILL, SIGPIPE].contains(&signal))
            }
            None => (status.code().unwrap_or(1), true),
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Child, ExitStatus, io};

    /// The console sends Ctrl-C to both processes.
    pub fn wait(mut child: Child) -> io::Result<(ExitStatus, bool)> {
        Ok((child.wait()?, false))
    }

    pub fn exit_of(status: ExitStatus) -> (i32, bool) {
        (status.code().unwrap_or(1), true)
    }
}
