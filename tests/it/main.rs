//! The integration tests: the real binary, real git, and repositories in temporary folders.

#[cfg(feature = "github")]
mod action;
#[cfg(feature = "symbols")]
mod anchors;
mod arrival;
mod ast_grep;
mod brief;
mod brief_lines;
mod bugs;
mod ci;
mod compatibility;
mod concurrency;
mod convergence;
mod doctor;
mod eval;
mod export;
mod fails_at;
mod files;
mod fix;
mod following;
mod forbid;
#[cfg(feature = "symbols")]
mod from_commit;
mod gitlab;
mod hardening;
mod histories;
mod hook_checks;
mod hook_managers;
mod hooks;
#[cfg(feature = "github")]
mod hub;
mod import;
mod import_adr;
mod import_advice;
mod import_all;
#[cfg(feature = "symbols")]
mod import_history;
mod import_okl;
#[cfg(feature = "github")]
mod import_reviews;
mod import_rules;
mod init;
mod journal;
mod layering;
mod learning;
mod manual;
#[cfg(feature = "mcp")]
mod mcp;
mod merging;
mod needs;
#[cfg(all(feature = "github", feature = "semantic"))]
mod network;
mod obligations;
mod packs;
mod project_copy;
mod promoting;
mod proving;
#[cfg(feature = "github")]
mod pull_request;
mod pushing;
mod reading;
#[cfg(feature = "mcp")]
mod real_agents;
mod remotes;
mod repeats;
mod report;
mod repositories;
mod review;
mod reviewer;
#[cfg(feature = "symbols")]
mod runners;
mod sandbox;
mod scale;
mod scan;
mod scan_docs;
mod secrets;
mod seed;
#[cfg(feature = "semantic")]
mod semantic;
mod shop;
mod sync;
mod team;
mod teeth;
mod terminal;
mod wiring;
mod writing;
