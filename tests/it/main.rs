//! The integration tests: the real binary, real git, and repositories in temporary folders.

#[cfg(feature = "symbols")]
mod anchors;
mod brief;
mod concurrency;
mod doctor;
mod export;
mod fails_at;
mod import;
mod import_okl;
mod init;
mod journal;
mod layering;
mod manual;
mod proving;
mod pushing;
mod reading;
mod report;
mod repositories;
mod sandbox;
mod scan;
mod scan_docs;
mod seed;
#[cfg(feature = "semantic")]
mod semantic;
mod writing;
