//! The integration tests: the real binary, real git, and repositories in temporary folders.

mod export;
mod import;
mod import_okl;
mod sandbox;
