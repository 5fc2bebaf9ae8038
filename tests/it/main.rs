//! The integration tests: the real binary, real git, and repositories in temporary folders.

mod brief;
mod concurrency;
mod export;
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
#[cfg(feature = "semantic")]
mod semantic;
mod seed;
mod writing;
