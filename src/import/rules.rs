//! Agents' instruction files: a rule for each list item or paragraph.

use super::markdown::{BlockPage, shortened, title_of};
use super::passages::{Rule, rules};
use super::{ImportBatch, Naming};
use crate::error::Result;
use crate::export::GENERATED;
use crate::lesson::{Kind, Lesson, LessonId};
use crate::text::count;

/// Files that speak for the folder that they are in.
const FOLDER_FILES: [&str; 5] =
    ["claude.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules"];
const TOOL_FOLDERS: [&str; 3] = [".claude", ".cursor", ".github"];

/// A briefing shows `fix` and not the body, so `fix` says as much of the rule as fits.
const MAX_FIX_CHARS: usize = 400;

/// Whether an agent reads the file at `path` as instructions.
pub fn is_instructions(path: &str) -> bool {
    let path = format!("/{}", path.to_lowercase());
    FOLDER_FILES.iter().any(|name| path.ends_with(&format!("/{name}")))
        || [".mdc", ".instructions.md", "/copilot-instructions.md"]
            .iter()
            .any(|end| path.ends_with(end))
        || (["/.claude/rules/", "/.cursor/rules/"].iter().any(|folder| path.contains(folder))
            && path.ends_with(".md"))
}

pub fn add(batch: &mut ImportBatch, page: &BlockPage<'_>, name: &str) -> Result<()> {
    if page.content.trim_start().starts_with(GENERATED) {
        batch.note(name, "left out: `git lessons export` wrote it");
        return Ok(());
    }
    batch.rule_files.push(name.to_owned());
    let paths = batch.patterns(name, globs(page, name));
    let (rules, others): (Vec<Rule>, Vec<Rule>) =
        rules(&page.blocks).into_iter().partition(Rule::is_advice);
    if !others.is_empty() {
        batch.note(
            name,
            format!(
                "left out {} that only introduce the file, include another or mention git lessons",
                count(others.len(), "passage")
            ),
        );
    } else if rules.is_empty() {
        batch.note(name, "has no rules");
    }
    for rule in rules {
        let title = title_of(&rule.text);
        let words = format!("{} {}", rule.text, rule.details.join("; "));
        let fix = shortened(words.trim_end(), MAX_FIX_CHARS);
        let is_cut = fix != words.trim_end();
        // As a trigger, "Testing" would bring its whole section to any task that says "tests".
        let (tags, triggers): (Vec<_>, Vec<_>) = rule
            .heading
            .into_iter()
            .partition(|heading| heading.chars().all(|c| c.is_ascii_alphanumeric()));
        let lesson = Lesson {
            tags: tags.iter().map(|tag| tag.to_lowercase()).collect(),
            fix: (fix.trim_end_matches(['.', ':', '。', '：']) != title).then_some(fix),
            triggers: page.value("description").into_iter().chain(triggers).collect(),
            paths: paths.clone(),
            source: Some(name.to_owned()),
            body: if rule.has_more || is_cut { rule.source } else { String::new() },
            ..Lesson::new(LessonId::from_title(&title), Kind::Rule, title)
        };
        batch.propose(name, &lesson, Naming::Made)?;
    }
    Ok(())
}

/// The files that the instructions are about, from the repository's root.
fn globs(page: &BlockPage<'_>, name: &str) -> Vec<String> {
    let parts: Vec<&str> = name.split('/').collect();
    let folder = match parts.iter().position(|part| TOOL_FOLDERS.contains(part)) {
        Some(at) => parts[..at].join("/"),
        None if FOLDER_FILES.contains(&parts[parts.len() - 1].to_lowercase().as_str()) => {
            parts[..parts.len() - 1].join("/")
        }
        None => String::new(),
    };
    let mut globs: Vec<&str> =
        ["globs", "applyto", "paths"].iter().flat_map(|key| page.list(key)).collect();
    // A lesson for every file would be briefed on every edit.
    if globs.iter().any(|glob| matches!(*glob, "*" | "**" | "**/*")) {
        globs.clear();
    }
    if folder.is_empty() {
        return globs.into_iter().map(String::from).collect();
    }
    if globs.is_empty() {
        return vec![folder];
    }
    let below_folder = |glob: &str| {
        let (bang, glob) = glob.strip_prefix('!').map_or(("", glob), |rest| ("!", rest));
        let any_depth = if glob.contains('/') { "" } else { "**/" };
        format!("{bang}{folder}/{any_depth}{}", glob.trim_start_matches('/'))
    };
    globs.into_iter().map(below_folder).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instructions_in_a_subfolder_are_about_that_folder() {
        let of = |text, name| globs(&BlockPage::parse(text).unwrap(), name);
        assert_eq!(of("", "api/AGENTS.md"), ["api"]);
        assert_eq!(
            of("---\nglobs: *.ts,!gen/**\n---\n", "web/.cursor/rules/a.mdc"),
            ["web/**/*.ts", "!web/gen/**"]
        );
        assert!(
            of("---\napplyTo: '**'\n---\n", ".github/instructions/a.instructions.md").is_empty()
        );
        assert!(of("", "docs/style.md").is_empty());
    }
}
