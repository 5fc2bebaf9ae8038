//! Brings transcripts into the journal: threads read and redact, and one writer appends.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use jiff::Timestamp;
use serde::Serialize;

use super::discover::{self, TranscriptFile};
use super::event::{Event, EventKey, Session};
use super::readers::{self, Recognized, Transcript, TranscriptFormat};
use super::redact::Redactor;
use super::scope::{ImportScope, TranscriptOrigin};
use super::settings::JournalSettings;
use super::store::{EventBatch, Journal, PreparedEvent, ReadMark};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::warning::Warning;

pub use super::scope::folders as check_patterns;

// Together these bound the memory of an import, whatever the size of its files.
const MOST_READERS: usize = 4;
const BATCH_BYTES: usize = 256 << 10;
const QUEUED_BATCHES: usize = 32;
/// Small enough that a hook which waits for the write lock soon gets it.
const TRANSACTION_BYTES: usize = 8 << 20;

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    /// Transcripts that were new or had changed.
    pub read: usize,
    pub unchanged: usize,
    /// Transcripts of other repositories, or in denied folders.
    pub left_out: usize,
    pub new_events: usize,
    /// Sessions that gained events.
    pub changed_sessions: usize,
    /// Records that were not JSON, too long, or of a type that no reader knows.
    pub skipped_records: usize,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

/// Imports the files at or under `paths`; with none, this repository's sessions from the agents'
/// folders.
///
/// `progress` is told the bytes dealt with and the bytes in all.
pub fn import(
    repo: &Repo,
    journal: &mut Journal,
    settings: &JournalSettings,
    paths: &[PathBuf],
    progress: &dyn Fn(u64, u64),
) -> Result<Imported> {
    let origin = if paths.is_empty() { TranscriptOrigin::Found } else { TranscriptOrigin::Given };
    import_in(ImportScope::new(repo, settings, origin)?, journal, settings, paths, progress)
}

pub(super) fn import_in(
    scope: ImportScope,
    journal: &mut Journal,
    settings: &JournalSettings,
    paths: &[PathBuf],
    progress: &dyn Fn(u64, u64),
) -> Result<Imported> {
    let sources = if paths.is_empty() { discover::found(&scope) } else { discover::given(paths)? };
    let reader = TranscriptReader {
        scope,
        redactor: Redactor::new(&settings.domains),
        keep_raw: settings.keep_raw,
    };
    let mut marks = journal.marks(sources.iter().map(|source| source.id))?;
    let mut writer = Writer {
        journal,
        keep_raw: settings.keep_raw,
        imported: Imported::default(),
        sessions: HashSet::new(),
        batches: Vec::new(),
        marks: Vec::new(),
        bytes: 0,
    };

    let mut jobs = Vec::new();
    for source in sources {
        let mark = marks
            .remove(&source.id)
            .filter(|mark| mark.filtered_by.is_none_or(|stamp| stamp == reader.scope.stamp));
        match mark {
            _ if reader.scope.denies(&source.path.to_string_lossy()) => {
                writer.imported.left_out += 1
            }
            Some(mark) if reader.is_current(&source, &mark) => writer.count_unchanged(&mark),
            mark => jobs.push(ImportJob { source, mark }),
        }
    }
    jobs.sort_by_cached_key(|job| job.source.age());

    let threads = std::thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_READERS)
        .min(jobs.len());
    let total = jobs.iter().map(|job| job.source.size).sum();
    let mut done = 0;
    // Threads take the files in turn and the writer follows the same turns, so the journal's order
    // does not depend on which thread is faster.
    let written = std::thread::scope(|threads_scope| {
        let spawn = |first: usize| {
            let (send, receive) = sync_channel(QUEUED_BATCHES);
            let (reader, jobs) = (&reader, jobs.iter().skip(first).step_by(threads));
            threads_scope.spawn(move || {
                jobs.into_iter()
                    .try_for_each(|job| send.send(WriterMessage::End(reader.read(job, &send))).ok())
            });
            receive
        };
        let queues: Vec<Receiver<WriterMessage>> = (0..threads).map(spawn).collect();
        jobs.iter().zip(queues.iter().cycle()).try_for_each(|(job, queue)| {
            progress(done, total);
            done += job.source.size;
            writer.follow(&job.source, queue)
        })
    });
    writer.flush()?;
    written.map(|()| Imported { changed_sessions: writer.sessions.len(), ..writer.imported })
}

struct ImportJob {
    source: TranscriptFile,
    mark: Option<ReadMark>,
}

enum WriterMessage {
    Events(EventBatch),
    End(io::Result<FileEnd>),
}

/// The end of one file.
struct FileEnd {
    /// `None` if it has no whole record yet.
    mark: Option<ReadMark>,
    skipped: usize,
    to_archive: bool,
}

struct TranscriptReader {
    scope: ImportScope,
    redactor: Redactor,
    keep_raw: bool,
}

impl TranscriptReader {
    fn is_current(&self, source: &TranscriptFile, mark: &ReadMark) -> bool {
        mark.stamp == source.stamp
            && (mark.archived || !self.keep_raw)
            && (mark.is_transcript || !source.named)
    }

    fn read(&self, job: &ImportJob, queue: &SyncSender<WriterMessage>) -> io::Result<FileEnd> {
        let mark = ReadMark {
            stamp: job.source.stamp,
            filtered_by: None,
            is_transcript: false,
            archived: self.keep_raw,
            resume: None,
        };
        match readers::recognize(&job.source.path)? {
            Recognized::Transcript(format) => self.read_as(format, job, mark, queue),
            Recognized::Unfinished => Ok(FileEnd { mark: None, skipped: 0, to_archive: false }),
            Recognized::Other(why) if job.source.named => Err(io::Error::other(why)),
            Recognized::Other(_) => Ok(FileEnd { mark: Some(mark), skipped: 0, to_archive: false }),
        }
    }

    fn read_as(
        &self,
        format: TranscriptFormat,
        job: &ImportJob,
        mark: ReadMark,
        queue: &SyncSender<WriterMessage>,
    ) -> io::Result<FileEnd> {
        let source = &job.source;
        let mut batcher = Batcher { redactor: &self.redactor, queue, open: None };
        let mut emit = |session: &Arc<Session>, key, event| batcher.add(session, key, event);
        let time = Timestamp::try_from(source.modified).unwrap_or_default();
        let mut out = Transcript::new(
            format.agent(),
            source.path.to_string_lossy().into_owned(),
            time,
            &self.scope,
            &mut emit,
        );
        // A file that is to be archived is read whole, to learn which sessions are in it.
        let earlier = job.mark.as_ref().filter(|_| !self.keep_raw);
        let resume = format.read(
            &source.path,
            source.implied_cwd(&self.scope).as_deref(),
            earlier.and_then(|mark| mark.resume.as_ref()),
            &mut out,
        )?;
        out.finish();
        let (skipped, filtered) =
            (out.skipped, out.filtered || earlier.is_some_and(|mark| mark.filtered_by.is_some()));
        batcher.send();
        Ok(FileEnd {
            mark: Some(ReadMark {
                filtered_by: filtered.then_some(self.scope.stamp),
                is_transcript: true,
                resume,
                ..mark
            }),
            skipped,
            to_archive: self.keep_raw && !filtered && format.can_be_archived(),
        })
    }
}

/// Gathers a session's events, and sends them to the writer a few at a time.
struct Batcher<'a> {
    redactor: &'a Redactor,
    queue: &'a SyncSender<WriterMessage>,
    open: Option<(Arc<Session>, EventBatch)>,
}

impl Batcher<'_> {
    fn add(&mut self, session: &Arc<Session>, key: EventKey, mut event: Event) {
        if self
            .open
            .as_ref()
            .is_some_and(|(open, batch)| open != session || batch.bytes > BATCH_BYTES)
        {
            self.send();
        }
        let (_, batch) = self
            .open
            .get_or_insert_with(|| (session.clone(), EventBatch::new(session, self.redactor)));
        batch.push(PreparedEvent::new(key, &mut event, self.redactor));
    }

    fn send(&mut self) {
        if let Some((_, batch)) = self.open.take() {
            // If the writer has gone, it has an error to report, and this file is the last.
            let _ = self.queue.send(WriterMessage::Events(batch));
        }
    }
}

struct Writer<'a> {
    journal: &'a mut Journal,
    keep_raw: bool,
    imported: Imported,
    sessions: HashSet<i64>,
    batches: Vec<EventBatch>,
    marks: Vec<(i64, ReadMark)>,
    bytes: usize,
}

impl Writer<'_> {
    fn count_unchanged(&mut self, mark: &ReadMark) {
        match (mark.is_transcript, mark.filtered_by) {
            (true, None) => self.imported.unchanged += 1,
            (true, Some(_)) => self.imported.left_out += 1,
            (false, _) => {}
        }
    }

    /// Takes one file's events from its reader.
    fn follow(&mut self, source: &TranscriptFile, queue: &Receiver<WriterMessage>) -> Result<()> {
        let (mut keys, mut has_events) = (Vec::new(), false);
        for message in queue {
            match message {
                WriterMessage::Events(batch) => {
                    has_events = true;
                    keys.extend(batch.keys().filter(|_| self.keep_raw));
                    self.bytes += batch.bytes;
                    self.batches.push(batch);
                    if self.bytes > TRANSACTION_BYTES {
                        self.flush()?;
                    }
                }
                WriterMessage::End(Ok(read)) => return self.end(source, has_events, &keys, read),
                WriterMessage::End(Err(cause)) => {
                    let what = format!("cannot import {}", source.path.display());
                    let error = Error::caused(Code::InvalidInput, what, cause);
                    if source.named {
                        return Err(
                            error.hint("`git lessons sessions import --help` lists the formats.")
                        );
                    }
                    self.imported.warnings.push(Warning::Skipped(error));
                    break;
                }
            }
        }
        Ok(())
    }

    fn end(
        &mut self,
        source: &TranscriptFile,
        has_events: bool,
        keys: &[EventKey],
        read: FileEnd,
    ) -> Result<()> {
        let Some(mark) = read.mark else {
            if source.named {
                self.imported.warnings.push(Warning::EmptyTranscript(source.path.clone()));
            }
            return Ok(());
        };
        if read.to_archive {
            self.flush()?;
            self.journal.archive(source, keys)?;
        }
        if mark.filtered_by.is_some() && !has_events {
            self.imported.left_out += 1;
        } else if mark.is_transcript {
            self.imported.read += 1;
            self.imported.skipped_records += read.skipped;
        }
        self.marks.push((source.id, mark));
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let (batches, marks) = (std::mem::take(&mut self.batches), std::mem::take(&mut self.marks));
        self.bytes = 0;
        if !batches.is_empty() || !marks.is_empty() {
            let added = self.journal.write(&batches, &marks)?;
            self.imported.new_events += added.events;
            self.sessions.extend(added.sessions);
        }
        Ok(())
    }
}
