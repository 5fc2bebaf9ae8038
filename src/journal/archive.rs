//! `--keep-raw`: compressed copies of the original transcripts, each named for the hash of its
//! content.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use rusqlite::{OptionalExtension, params};
use sha2::{Digest, Sha256};

use super::discover::TranscriptFile;
use super::event::EventKey;
use super::store::{IntegrityReport, Journal, private_folder};
use crate::disk::children;
use crate::error::{Code, Context, Result};

impl Journal {
    fn archive_path(&self, file: &str) -> PathBuf {
        self.dir.join("raw").join(Path::new(file).file_name().unwrap_or_default())
    }

    /// Keeps a copy of `source`, which holds the events with these keys, in place of any copy that
    /// it merely extends. A fork's copy is its parent's too, and is forgotten with either.
    pub(super) fn archive(&self, source: &TranscriptFile, keys: &[EventKey]) -> Result<()> {
        let mut owner = self
            .db
            .prepare("SELECT session FROM keys JOIN events USING (seq) WHERE keys.key = ?")?;
        let mut numbers: BTreeSet<i64> = BTreeSet::new();
        for key in keys {
            match owner.query_row([key.0], |row| row.get(0)).optional()? {
                Some(number) => numbers.insert(number),
                // It was forgotten, and must not come back in a copy.
                None => return Ok(()),
            };
        }
        if numbers.is_empty() {
            return Ok(());
        }
        let failed = format!("cannot archive {}", source.path.display());
        let (file, size) =
            compress(&source.path, &self.dir.join("raw")).context(Code::Io, &failed)?;
        for number in numbers {
            self.db.execute(
                "INSERT OR IGNORE INTO archives VALUES (?, ?, ?, ?)",
                params![file, number, source.id, size],
            )?;
        }
        let mut earlier = self.db.prepare_cached(
            "SELECT DISTINCT file, size FROM archives WHERE source = ? AND size < ?",
        )?;
        let earlier: Vec<(String, i64)> = earlier
            .query_map([source.id, size], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        for (old, size) in earlier {
            let start = File::open(self.archive_path(&file)).and_then(|copy| {
                name_of(GzDecoder::new(copy).take(size.unsigned_abs()), io::sink())
            });
            if start.context(Code::Io, &failed)?.0 == old {
                self.remove_archive(&old)?;
            }
        }
        Ok(())
    }

    /// The copies that hold a session.
    pub fn archives_of(&self, session: i64) -> Result<Vec<PathBuf>> {
        let mut files =
            self.db.prepare("SELECT file FROM archives WHERE session = ? ORDER BY rowid")?;
        Ok(files
            .query_map([session], |row| Ok(self.archive_path(&row.get::<_, String>(0)?)))?
            .collect::<Result<_, _>>()?)
    }

    pub(super) fn remove_archives_of(&self, session: i64) -> Result<()> {
        let paths = self.archives_of(session)?;
        paths
            .iter()
            .filter_map(|path| path.file_name())
            .try_for_each(|file| self.remove_archive(&file.to_string_lossy()))
    }

    /// Removes what an importer left when it was killed halfway through a copy.
    pub(super) fn remove_stray_archives(&self) -> Result<()> {
        let mut listed = self.db.prepare("SELECT 1 FROM archives WHERE file = ?")?;
        for path in children(&self.dir.join("raw")) {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            if !listed.exists([&file])? {
                self.remove_archive(&file)?;
            }
        }
        Ok(())
    }

    fn remove_archive(&self, file: &str) -> Result<()> {
        let path = self.archive_path(file);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            removed => {
                removed.context(Code::Io, format_args!("cannot remove {}", path.display()))?
            }
        }
        self.db.execute("DELETE FROM archives WHERE file = ?", [file])?;
        Ok(())
    }

    pub(super) fn verify_archive(&self, verified: &mut IntegrityReport) -> Result<()> {
        let mut files = self.db.prepare("SELECT DISTINCT file FROM archives")?;
        for file in files.query_map([], |row| row.get::<_, String>(0))? {
            let file = file?;
            let path = self.archive_path(&file);
            verified.archives += 1;
            match File::open(&path).and_then(|copy| name_of(GzDecoder::new(copy), io::sink())) {
                Ok((name, _)) if name == file => {}
                Ok(_) => verified.problems.push(format!("archive {} was changed", path.display())),
                Err(cause) => verified
                    .problems
                    .push(format!("archive {} cannot be read: {cause}", path.display())),
            }
        }
        Ok(())
    }
}

fn compress(original: &Path, folder: &Path) -> io::Result<(String, i64)> {
    private_folder(folder)?;
    let mut copy = GzEncoder::new(tempfile::NamedTempFile::new_in(folder)?, Compression::fast());
    let (file, size) = name_of(File::open(original)?, &mut copy)?;
    let copy = copy.finish()?;
    copy.as_file().sync_all()?;
    copy.persist(folder.join(&file))?;
    Ok((file, size))
}

/// Copies `content` to `copy`, and returns its name in the archive and its size.
fn name_of(mut content: impl Read, mut copy: impl Write) -> io::Result<(String, i64)> {
    let (mut hasher, mut size) = (Sha256::new(), 0);
    let mut buffer = vec![0; 64 << 10];
    loop {
        let length = content.read(&mut buffer)?;
        if length == 0 {
            return Ok((format!("{}.gz", hex::encode(hasher.finalize())), size));
        }
        hasher.update(&buffer[..length]);
        copy.write_all(&buffer[..length])?;
        size += length as i64;
    }
}
