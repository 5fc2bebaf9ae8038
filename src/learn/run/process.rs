//! Running a command as if we were not there: its input, output, signals and exit status pass
//! through, and a bounded copy of the output is kept.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use bstr::ByteSlice;

use crate::journal::Outcome;

/// How much of each end of a stream is kept.
const KEPT_BYTES: usize = 256 * 1024;
/// How long output is waited for after the command has ended. A daemon that it started may hold
/// the pipe open for ever.
const GRACE: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(1);

/// Where the command's streams go.
pub struct Streams {
    /// `None` sends it with the errors, through one pipe, which keeps their lines in order.
    pub output: Option<Box<dyn Write + Send>>,
    pub errors: Box<dyn Write + Send>,
}

pub struct Ended {
    /// As a shell would report it.
    pub exit: i32,
    pub outcome: Outcome,
    pub(super) output: String,
    /// Why it did not start, which the command itself could not say.
    pub complaint: Option<String>,
    /// Ctrl-C ended it, and a shell that is looping over us wants to know.
    pub was_interrupted: bool,
}

pub(super) fn run(program: &OsString, arguments: &[OsString], streams: Streams) -> Ended {
    supervise(program, arguments, streams).unwrap_or_else(|cause| {
        let (exit, why) = match cause.kind() {
            ErrorKind::NotFound => (127, "command not found".to_owned()),
            ErrorKind::PermissionDenied => (126, "Permission denied".to_owned()),
            _ => (126, cause.to_string()),
        };
        let output = format!("{}: {why}", program.display());
        let complaint = Some(output.clone());
        Ended { exit, outcome: Outcome::Failed, output, complaint, was_interrupted: false }
    })
}

fn supervise(program: &OsString, arguments: &[OsString], streams: Streams) -> io::Result<Ended> {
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
    let output = pumps.into_iter().map(Pump::finish).collect::<Vec<_>>().join("\n");
    let (exit, is_verdict) = system::exit_of(status);
    let outcome = Outcome::of_exit((is_verdict && !was_stopped).then_some(exit.into()));
    let was_interrupted = status.code().is_none() && exit == 128 + signal_hook::consts::SIGINT;
    Ok(Ended { exit, outcome, output, complaint: None, was_interrupted })
}

/// A thread that copies one stream.
struct Pump {
    thread: JoinHandle<()>,
    copy: Arc<Mutex<Ends>>,
    is_writing: Arc<AtomicBool>,
}

impl Pump {
    fn start(mut from: PipeReader, mut to: impl Write + Send + 'static) -> Self {
        let (copy, is_writing) = (Arc::<Mutex<Ends>>::default(), Arc::<AtomicBool>::default());
        let (kept, busy) = (copy.clone(), is_writing.clone());
        let thread = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                let chunk = match from.read(&mut buffer) {
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return,
                    Ok(length) => &buffer[..length],
                };
                busy.store(true, Ordering::SeqCst);
                kept.lock().into_iter().for_each(|mut kept| kept.push(chunk));
                // If our reader has gone, closing the pipe tells the command so.
                if to.write_all(chunk).and_then(|()| to.flush()).is_err() {
                    return;
                }
                busy.store(false, Ordering::SeqCst);
            }
        });
        Self { thread, copy, is_writing }
    }

    /// Time spent waiting for a slow reader, such as a pager, does not count against the grace.
    fn finish(self) -> String {
        let mut idle = Duration::ZERO;
        while !self.thread.is_finished() && idle < GRACE {
            std::thread::sleep(POLL);
            if !self.is_writing.load(Ordering::SeqCst) {
                idle += POLL;
            }
        }
        self.copy.lock().map(|mut copy| copy.text()).unwrap_or_default()
    }
}

/// The start and the end of a stream.
#[derive(Default)]
struct Ends {
    start: Vec<u8>,
    end: VecDeque<u8>,
    is_cut: bool,
}

impl Ends {
    fn push(&mut self, chunk: &[u8]) {
        let (first, rest) = chunk.split_at(chunk.len().min(KEPT_BYTES - self.start.len()));
        self.start.extend(first);
        self.end.extend(rest);
        self.is_cut |= self.end.len() > KEPT_BYTES;
        self.end.drain(..self.end.len().saturating_sub(KEPT_BYTES));
    }

    fn text(&mut self) -> String {
        let (mut start, mut end) = (&self.start[..], &*self.end.make_contiguous());
        // Half a line may hold half a secret, which redaction would not know.
        if self.is_cut {
            start = &start[..start.rfind_byte(b'\n').map_or(0, |at| at + 1)];
            end = &end[end.find_byte(b'\n').unwrap_or(end.len())..];
        }
        String::from_utf8_lossy(&[start, end].concat()).into_owned()
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stream_keeps_whole_lines_from_both_ends() {
        let mut ends = Ends::default();
        (0..200_000).for_each(|n| ends.push(format!("line {n:06}\n").as_bytes()));
        let text = ends.text();
        assert!(text.starts_with("line 000000\n") && text.ends_with("line 199999\n"));
        assert!(text.len() <= 2 * KEPT_BYTES);
        assert!(text.lines().all(|line| line.is_empty() || line.len() == 11));
    }
}
