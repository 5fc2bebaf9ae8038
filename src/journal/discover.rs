//! Finds transcripts: where each agent keeps them, or under the paths that the user gives.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::readers::database::write_ahead_log;
use super::readers::json::Loose;
use super::readers::{first_time, side_file};
use super::scope::ImportScope;
use crate::disk::children;
use crate::error::{Code, Context, Result};
use crate::fingerprint::digest;

/// A file that may be a transcript.
pub struct TranscriptFile {
    pub path: PathBuf,
    /// Names it in the journal without giving its path away.
    pub id: i64,
    /// Changes when its content does.
    pub stamp: i64,
    pub size: u64,
    pub modified: SystemTime,
    /// The user named this very file, so it is an error if it is not a transcript.
    pub named: bool,
    created: SystemTime,
}

impl TranscriptFile {
    fn new(path: PathBuf, named: bool) -> Option<TranscriptFile> {
        let meta = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
        let modified = meta.modified().unwrap_or(UNIX_EPOCH);
        let is_database =
            path.extension().is_some_and(|extension| extension == "db" || extension == "vscdb");
        let log = is_database.then(|| fs::metadata(write_ahead_log(&path)).ok()).flatten();
        let state = format!(
            "{} {modified:?} {:?} {:?}",
            meta.len(),
            log.map(|log| (log.len(), log.modified().ok())),
            last_part_written(&path)
        );
        Some(TranscriptFile {
            id: digest(&[&path.to_string_lossy()]),
            stamp: digest(&[&state]),
            size: meta.len(),
            created: meta.created().unwrap_or(modified),
            modified,
            named,
            path,
        })
    }

    /// What to import files in the order of, so that events get the same numbers everywhere. A
    /// fork copies its parent's history, which should be filed under the parent: the older file.
    pub fn age(&self) -> (Option<Timestamp>, SystemTime) {
        (first_time(&self.path).or(self.created.try_into().ok()), self.created)
    }

    /// The folder of the session, for agents that tell it only by where they keep the file.
    pub fn implied_cwd(&self, scope: &ImportScope) -> Option<String> {
        let kept_in = |name: &str| {
            self.path.ancestors().skip(1).take(4).find(|folder| folder.ends_with(name))?.parent()
        };
        let root_named = |project: &Path, name: fn(&str) -> String| {
            scope.roots.iter().find(|root| project.ends_with(name(root))).cloned()
        };
        if let Some(project) = kept_in("chats") {
            let recorded = fs::read_to_string(project.join(".project_root"))
                .ok()
                .map(|root| root.trim().to_owned());
            return recorded
                .or_else(|| root_named(project, |root| hex::encode(Sha256::digest(root))));
        }
        if let Some(project) = kept_in("agent-transcripts") {
            let root = root_named(project, |root| slug(root).trim_start_matches('-').to_owned());
            return root.or_else(|| {
                root_named(project, |root| root.trim_start_matches('/').replace('/', "-"))
            });
        }
        let workspace = side_file(&kept_in("chatSessions")?.join("workspace.json"));
        let folder = percent_decode_str(workspace["folder"].str().strip_prefix("file://")?)
            .decode_utf8_lossy();
        Some(
            folder
                .strip_prefix('/')
                .filter(|rest| rest.get(1..2) == Some(":"))
                .unwrap_or(&folder)
                .to_owned(),
        )
    }
}

/// In OpenCode's tree of files, the parts of a session's last message can be newer than the session.
fn last_part_written(session: &Path) -> Option<SystemTime> {
    let sessions = session.ancestors().nth(2).filter(|it| it.ends_with("storage/session"))?;
    let storage = sessions.parent()?;
    // Ids sort by time.
    let message = children(&storage.join("message").join(session.file_stem()?)).pop()?;
    let parts = children(&storage.join("part").join(message.file_stem()?));
    parts.iter().chain([&message]).filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

/// The files at or under `paths`.
pub fn given(paths: &[PathBuf]) -> Result<Vec<TranscriptFile>> {
    let mut sources = Vec::new();
    for path in paths {
        let real = fs::canonicalize(path)
            .context(Code::InvalidInput, format_args!("cannot read {}", path.display()));
        let real = real.map_err(|error| error.hint("give a transcript or a folder of them."))?;
        if real.is_dir() {
            sources.extend(under(&real));
        } else {
            // Claude Code keeps a session's subagents in a folder of the same name.
            sources.extend(under(&real.with_extension("").join("subagents")));
            sources.extend(TranscriptFile::new(real, true));
        }
    }
    Ok(in_order(sources))
}

/// The files in the agents' own folders that may belong to this repository.
pub fn found(scope: &ImportScope) -> Vec<TranscriptFile> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let set = |variable: &str| {
        std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
    };
    let or_home =
        |variable: &str, default: &str| set(variable).unwrap_or_else(|| home.join(default));
    // These folders are named for a path, lossily: the name only narrows the search.
    let slugs: Vec<String> = scope
        .roots
        .iter()
        .map(|root| slug(root).trim_matches('-').chars().take(150).collect())
        .collect();
    let projects = |folder: PathBuf| {
        let may_be_ours = |project: &PathBuf| {
            let name = slug(
                &percent_decode_str(&project.file_name().unwrap_or_default().to_string_lossy())
                    .decode_utf8_lossy(),
            );
            scope.has_allowed
                || slugs.iter().any(|root| name.trim_start_matches('-').starts_with(root))
        };
        children(&folder).into_iter().filter(may_be_ours).collect::<Vec<_>>()
    };
    let within = |folders: Vec<PathBuf>, name: &'static str| {
        folders.into_iter().map(move |folder| folder.join(name))
    };

    let mut places = projects(or_home("CLAUDE_CONFIG_DIR", ".claude").join("projects"));
    places.extend(projects(home.join(".config/claude/projects")));
    places.extend(
        ["sessions", "archived_sessions"].map(|name| or_home("CODEX_HOME", ".codex").join(name)),
    );
    places.extend(within(children(&or_home("GEMINI_CLI_HOME", "").join(".gemini/tmp")), "chats"));
    for session in children(&or_home("COPILOT_HOME", ".copilot").join("session-state")) {
        places.push(if session.is_dir() { session.join("events.jsonl") } else { session });
    }
    places.extend(within(
        projects(or_home("CURSOR_CONFIG_DIR", ".cursor").join("projects")),
        "agent-transcripts",
    ));
    places.extend(projects(or_home("PI_CODING_AGENT_DIR", ".pi/agent").join("sessions")));
    places.extend(set("PI_CODING_AGENT_SESSION_DIR"));
    for project in children(&or_home("GROK_HOME", ".grok").join("sessions")) {
        places.extend(within(children(&project), "updates.jsonl"));
    }

    let opencode = or_home("XDG_DATA_HOME", ".local/share").join("opencode");
    places.extend(
        children(&opencode)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|extension| extension == "db")),
    );
    places.extend(set("OPENCODE_DB").map(|database| opencode.join(database)));
    places.push(opencode.join("storage/session"));

    let editors = [or_home("XDG_CONFIG_HOME", ".config"), home.join("Library/Application Support")];
    for settings in editors.into_iter().chain(set("APPDATA")) {
        places.push(settings.join("Cursor/User/globalStorage/state.vscdb"));
        for editor in ["Code", "Code - Insiders", "VSCodium"] {
            places.extend(within(
                children(&settings.join(editor).join("User/workspaceStorage")),
                "chatSessions",
            ));
        }
    }
    in_order(places.iter().flat_map(|place| under(place)).collect())
}

fn under(place: &Path) -> impl Iterator<Item = TranscriptFile> + use<> {
    let is_transcript = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let endings = [".jsonl", ".ndjson", ".json", ".jsonl.zst", ".db", ".vscdb"];
        endings.iter().any(|ending| name.ends_with(ending)) && !name.ends_with(".meta.json")
    };
    let files = WalkDir::new(place).into_iter().flatten().map(walkdir::DirEntry::into_path);
    files.filter(is_transcript).filter_map(|path| TranscriptFile::new(path, false))
}

fn in_order(mut sources: Vec<TranscriptFile>) -> Vec<TranscriptFile> {
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    sources.dedup_by_key(|source| source.id);
    sources
}

fn slug(path: &str) -> String {
    path.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
