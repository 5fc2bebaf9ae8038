//! Copying one of a command's streams to ours, and keeping both of its ends.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use bstr::ByteSlice;

/// How much of each end of a stream is kept.
const KEPT_BYTES: usize = 256 * 1024;
/// How long output is waited for after the command has ended. A daemon that it started may hold
/// the pipe open for ever.
const GRACE: Duration = Duration::from_millis(300);
const POLL: Duration = Duration::from_millis(1);

/// One of our own streams.
pub struct Stream {
    writer: Box<dyn Write + Send>,
    /// The same, for a process that outlives us.
    heir: Stdio,
}

pub struct Pump {
    thread: JoinHandle<io::Result<()>>,
    /// The thread alone owns the pipe: if our reader has gone, closing it tells the command so.
    from: Weak<PipeReader>,
    heir: Stdio,
    copy: Arc<Mutex<StreamEnds>>,
    is_writing: Arc<AtomicBool>,
}

impl Stream {
    pub fn new<S: Write + Send + Into<Stdio> + 'static>(open: fn() -> S) -> Self {
        Self { writer: Box::new(open()), heir: open().into() }
    }
}

impl Pump {
    pub fn start(from: PipeReader, to: Stream) -> Self {
        let Stream { mut writer, heir } = to;
        let (copy, is_writing) =
            (Arc::<Mutex<StreamEnds>>::default(), Arc::<AtomicBool>::default());
        let (pipe, kept, busy) = (Arc::new(from), copy.clone(), is_writing.clone());
        let from = Arc::downgrade(&pipe);
        let thread = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                let chunk = match (&*pipe).read(&mut buffer) {
                    Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => return Ok(()),
                    Ok(length) => &buffer[..length],
                };
                busy.store(true, Ordering::SeqCst);
                kept.lock().into_iter().for_each(|mut kept| kept.push(chunk));
                writer.write_all(chunk).and_then(|()| writer.flush())?;
                busy.store(false, Ordering::SeqCst);
            }
        });
        Self { thread, from, heir, copy, is_writing }
    }

    /// What was kept, and why not all of it could be passed on, unless its reader had left.
    pub fn finish(self) -> (String, Option<io::Error>) {
        let mut idle = Duration::ZERO;
        while !self.thread.is_finished() && idle < GRACE {
            std::thread::sleep(POLL);
            // Waiting for a slow reader, such as a pager, does not count against the grace.
            if !self.is_writing.load(Ordering::SeqCst) {
                idle += POLL;
            }
        }
        let text = self.copy.lock().map(|mut copy| copy.text()).unwrap_or_default();
        if !self.thread.is_finished() {
            self.hand_over();
            return (text, None);
        }
        let failure = self.thread.join().ok().and_then(Result::err);
        (text, failure.filter(|cause| cause.kind() != ErrorKind::BrokenPipe))
    }

    /// Leaves `cat` to go on copying, or the daemon would die at its first write after we exit.
    fn hand_over(self) {
        if let Some(Ok(pipe)) = self.from.upgrade().map(|pipe| pipe.try_clone()) {
            // Where there is no `cat`, there is nothing more to try.
            let _ = Command::new("cat").stdin(pipe).stdout(self.heir).stderr(Stdio::null()).spawn();
        }
    }
}

/// The start and the end of a stream.
#[derive(Default)]
struct StreamEnds {
    start: Vec<u8>,
    end: VecDeque<u8>,
    is_cut: bool,
}

impl StreamEnds {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_stream_keeps_whole_lines_from_both_ends() {
        let mut ends = StreamEnds::default();
        (0..200_000).for_each(|n| ends.push(format!("line {n:06}\n").as_bytes()));
        let text = ends.text();
        assert!(text.starts_with("line 000000\n") && text.ends_with("line 199999\n"));
        assert!(text.len() <= 2 * KEPT_BYTES);
        assert!(text.lines().all(|line| line.is_empty() || line.len() == 11));
    }
}
