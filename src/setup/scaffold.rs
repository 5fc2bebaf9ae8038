//! Starter files that make lessons part of how a team works. Nothing is ever overwritten.

use std::fs;
use std::path::Path;

use super::Steps;
use crate::disk::{leads_outside, write_file};
use crate::error::Result;
use crate::git::Repo;
use crate::warning::Warning;

pub const REVIEWER_FILE: &str = ".claude/agents/lessons-reviewer.md";

struct ScaffoldFile {
    what: &'static str,
    path: &'static str,
    text: &'static str,
    /// Folders in which a file of the same name already does the job.
    also_in: &'static [&'static str],
}

const TEMPLATES: [ScaffoldFile; 3] = [
    ScaffoldFile {
        what: "instructions for agents",
        path: "AGENTS.md",
        text: include_str!("../../templates/scaffold/AGENTS.md"),
        also_in: &[""],
    },
    ScaffoldFile {
        what: "a checklist for pull requests",
        path: ".github/pull_request_template.md",
        text: include_str!("../../templates/scaffold/pull_request_template.md"),
        // GitHub prefers the one in .github, which would hide the team's own.
        also_in: &[".github", "", "docs"],
    },
    ScaffoldFile {
        what: "a reviewing agent's prompt",
        path: REVIEWER_FILE,
        text: include_str!("../../templates/scaffold/lessons-reviewer.md"),
        also_in: &[".claude/agents"],
    },
];

pub(super) fn install(repo: &Repo, steps: &mut Steps) -> Result<()> {
    let root = repo.root()?;
    for template in &TEMPLATES {
        let path = root.join(template.path);
        match template.existing(root) {
            None if leads_outside(root, template.path) => {
                steps.warnings.push(Warning::LinksOut(template.path));
            }
            None => steps.take(format!("write {}", template.what), Some(&path), || {
                write_file(&path, template.text)
            })?,
            Some(name)
                if fs::read_to_string(root.join(&name))
                    .is_ok_and(|text| text.contains("git lessons")) => {}
            Some(name) => steps.warnings.push(Warning::AlreadyThere(name)),
        }
    }
    Ok(())
}

impl ScaffoldFile {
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
