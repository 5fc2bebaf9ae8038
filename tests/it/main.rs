//! The integration tests: the real binary, real git, and repositories in temporary folders.

mod sandbox;
