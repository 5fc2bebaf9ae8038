//! Telling whoever waits how far a long job has come.

use std::io::{self, Read};
use std::sync::Arc;

use bstr::ByteSlice;

use super::Repo;

/// Is told, in a line, what is being done now.
pub type Watcher = Arc<dyn Fn(&str) + Send + Sync>;

impl Repo {
    /// A handle whose long jobs, such as a fetch, report to `watcher`.
    pub fn watched_by(&self, watcher: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Arc::new(watcher)), ..self.clone() }
    }

    pub fn report_progress(&self, doing: &str) {
        self.watcher.iter().for_each(|watcher| watcher(doing));
    }
}

/// Reads what git says with `--progress`. Its meters go to `watcher`, and the rest is returned.
pub(super) fn without_meters(mut said: impl Read, watcher: &Watcher) -> io::Result<Vec<u8>> {
    let (mut rest, mut line, mut buffer) = (Vec::new(), Vec::new(), [0; 4096]);
    while let length @ 1.. = said.read(&mut buffer)? {
        for &byte in &buffer[..length] {
            line.push(byte);
            if byte == b'\r' || byte == b'\n' {
                let is_meter = ["% (", "Enumerating objects: ", "remote: Total "]
                    .iter()
                    .any(|sign| line.contains_str(sign));
                if is_meter {
                    watcher(line.to_str_lossy().trim());
                } else {
                    rest.extend(&line);
                }
                line.clear();
            }
        }
    }
    rest.extend(line);
    Ok(rest)
}
