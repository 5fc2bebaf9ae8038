//! Scanning many files, on all cores.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::{BStr, ByteSlice};
use rayon::prelude::*;

use super::scanner::WINDOW;
use super::{Hit, Scanner};
use crate::error::Result;
use crate::git::{Entry, Files, Repo, Source, cannot_read};

/// Fewer files than this are not worth another thread.
const BATCH: usize = 32;

impl Scanner<'_> {
    /// The hits in all of `files`, which were listed from `source`.
    pub(super) fn all(&self, repo: &Repo, source: Source, files: &Files<'_>) -> Result<Vec<Hit>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let mut hits = Vec::new();
        let mut stored: Vec<_> = files.under("").collect();
        if source == Source::WorkTree {
            let paths: Vec<&BStr> = stored.iter().map(|file| file.path.as_bstr()).collect();
            let mut on_disk = self.checked_out(repo.root()?, &paths)?.into_iter();
            // What is not on disk was deleted, or lies outside a sparse checkout.
            stored.retain(|_| on_disk.next().flatten().map(|found| hits.extend(found)).is_none());
        }
        let mut entries = Vec::new();
        for file in stored {
            if let Some((mode, id)) = files.identify(file)? {
                entries.push(Entry { path: file.path.clone(), mode, id });
            }
        }
        hits.extend(self.blobs(repo, &entries)?);
        Ok(hits)
    }

    pub(super) fn blobs(&self, repo: &Repo, entries: &[Entry]) -> Result<Vec<Hit>> {
        let scan = |(repo, window): &mut (Repo, Vec<u8>), Entry { path, mode, id }: &Entry| {
            if !mode.is_file() {
                return Ok(self.in_path(path.as_bstr()));
            }
            let content = repo.blob(*id).map_err(|error| error.about(path))?;
            self.file(path.as_bstr(), content.as_slice(), window)
        };
        // One file that is parsed is worth a thread.
        let batch = if self.has_detectors() { 1 } else { BATCH };
        let hits: Result<Vec<Vec<Hit>>> = (entries.par_iter().with_min_len(batch))
            .map_with((repo.clone(), vec![0; WINDOW]), scan)
            .collect();
        Ok(hits?.into_iter().flatten().collect())
    }

    /// The hits in each file; `None` for one that is not there.
    fn checked_out(&self, root: &Path, paths: &[&BStr]) -> Result<Vec<Option<Vec<Hit>>>> {
        let scan = |window: &mut Vec<u8>, path: &&BStr| match open_if_plain(root, path) {
            Ok(Some(file)) => self.file(path, file, window).map(Some),
            Ok(None) => Ok(Some(self.in_path(path))),
            Err(gone) if matches!(gone.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(None)
            }
            Err(cause) => Err(cannot_read(path, cause)),
        };
        paths.par_iter().with_max_len(BATCH).map_init(|| vec![0; WINDOW], scan).collect()
    }
}

/// A link may lead out of the repository, and a pipe may never end.
fn open_if_plain(root: &Path, path: &BStr) -> io::Result<Option<File>> {
    let file = root.join(path.to_path().map_err(io::Error::other)?);
    file.symlink_metadata()?.is_file().then(|| File::open(file)).transpose()
}
