//! The user's choices about the journal. They are kept in git's config, where they can be read and
//! changed, and where a domain that is to be hidden stays out of the journal's own bytes.

use crate::error::Result;
use crate::git::Repo;

const ON: &str = "lessons.journal";
const KEEP_RAW: &str = "lessons.journalKeepRaw";
const ALLOW: &str = "lessons.journalAllow";
const DENY: &str = "lessons.journalDeny";
const DOMAIN: &str = "lessons.redactDomain";

#[derive(Clone, Debug, Default)]
pub struct JournalSettings {
    /// Folders whose sessions count as this repository's.
    pub allow: Vec<String>,
    /// Folders whose sessions and transcripts are never imported.
    pub deny: Vec<String>,
    pub domains: Vec<String>,
    pub keep_raw: bool,
}

/// Whether hooks may read transcripts.
pub fn is_on(repo: &Repo) -> bool {
    repo.config_bool(ON) == Some(true)
}

pub fn switch(repo: &Repo, on: bool) -> Result<()> {
    repo.set_config(ON, &on.to_string())
}

/// Switches the journal on, unless the user has already chosen. Returns whether it did.
pub fn switch_on_by_default(repo: &Repo) -> Result<bool> {
    let undecided = repo.config_bool(ON).is_none();
    if undecided {
        // Importers that start together would race for git's lock on its config.
        let _lock = repo.lock()?;
        switch(repo, true)?;
    }
    Ok(undecided)
}

impl JournalSettings {
    pub fn of(repo: &Repo) -> JournalSettings {
        JournalSettings {
            allow: repo.config_all(ALLOW),
            deny: repo.config_all(DENY),
            domains: repo.config_all(DOMAIN),
            keep_raw: repo.config_bool(KEEP_RAW) == Some(true),
        }
    }

    /// Adds `chosen` to what is remembered, and returns the whole. Allowing a folder that was
    /// denied, or the reverse, replaces the earlier choice.
    pub fn remember(repo: &Repo, chosen: JournalSettings) -> Result<JournalSettings> {
        let mut all = JournalSettings::of(repo);
        for folder in chosen.allow {
            forget(repo, DENY, &mut all.deny, &folder)?;
            add(repo, ALLOW, &mut all.allow, folder)?;
        }
        for folder in chosen.deny {
            forget(repo, ALLOW, &mut all.allow, &folder)?;
            add(repo, DENY, &mut all.deny, folder)?;
        }
        for domain in chosen.domains {
            add(repo, DOMAIN, &mut all.domains, domain)?;
        }
        if chosen.keep_raw && !all.keep_raw {
            repo.set_config(KEEP_RAW, "true")?;
            all.keep_raw = true;
        }
        Ok(all)
    }
}

fn add(repo: &Repo, key: &str, values: &mut Vec<String>, value: String) -> Result<()> {
    if !values.contains(&value) {
        repo.add_config(key, &value)?;
        values.push(value);
    }
    Ok(())
}

fn forget(repo: &Repo, key: &str, values: &mut Vec<String>, value: &str) -> Result<()> {
    if values.iter().any(|known| known == value) {
        repo.remove_config(key, value)?;
        values.retain(|known| known != value);
    }
    Ok(())
}
