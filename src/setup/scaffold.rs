//! Starter files that make lessons part of how a team works. Nothing is ever overwritten.

use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::error::Result;
use crate::git::Repo;

struct Template {
    path: &'static str,
    text: &'static str,
    /// Folders in which a file of the same name already does the job.
    also_in: &'static [&'static str],
}

const TEMPLATES: [Template; 3] = [
    Template {
        path: "AGENTS.md",
        text: include_str!("../../templates/scaffold/AGENTS.md"),
        also_in: &[""],
    },
    Template {
        path: ".github/pull_request_template.md",
        text: include_str!("../../templates/scaffold/pull_request_template.md"),
        // GitHub prefers the one in .github, which would hide the team's own.
        also_in: &[".github", "", "docs"],
    },
    Template {
        path: ".claude/agents/lessons-reviewer.md",
        text: include_str!("../../templates/scaffold/lessons-reviewer.md"),
        also_in: &[".claude/agents"],
    },
];

#[derive(Serialize)]
pub struct Scaffolded {
    pub path: String,
    /// False if the repository already had the file.
    pub written: bool,
}

pub fn scaffold(repo: &Repo, dry_run: bool) -> Result<Vec<Scaffolded>> {
    let root = repo.root()?;
    let mut files = Vec::new();
    for template in &TEMPLATES {
        let existing = template.existing(root);
        if existing.is_none() && !dry_run {
            super::write_file(&root.join(template.path), template.text)?;
        }
        files.push(Scaffolded {
            written: existing.is_none(),
            path: existing.unwrap_or_else(|| template.path.to_owned()),
        });
    }
    Ok(files)
}

impl Template {
    /// A file with this template's name, in any letter case.
    fn existing(&self, root: &Path) -> Option<String> {
        let wanted = Path::new(self.path).file_name()?;
        self.also_in.iter().find_map(|folder| {
            let mut names =
                fs::read_dir(root.join(folder)).ok()?.flatten().map(|entry| entry.file_name());
            let name = names.find(|name| name.eq_ignore_ascii_case(wanted))?;
            Some(Path::new(folder).join(name).display().to_string())
        })
    }
}
