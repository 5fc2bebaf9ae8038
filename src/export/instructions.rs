//! Lessons as instruction files, for agents that have no hooks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use super::Exported;
use crate::disk::{leads_outside, write_file};
use crate::error::{Code, Context, Error, Result};
use crate::guard::{Hit, Scanner};
use crate::lesson::{Lesson, Retired};
use crate::text::{clip, inert, one_line};

/// Opens each file that is ours to replace or remove.
pub const GENERATED: &str =
    "<!-- Written by `git lessons export`. Change the lessons, then export again. -->";
/// Enclose the part of AGENTS.md that is ours.
pub const BLOCK_START: &str = "<!-- git-lessons export: start -->";
pub const BLOCK_END: &str = "<!-- git-lessons export: end -->";

const INTRODUCTION: &str = "## Lessons\n\nNotes from this team's past work. \
 `git lessons show ID` has the background of each.\n";
const FILE_PREFIX: &str = "git-lessons";

#[derive(Clone, Copy)]
pub enum InstructionFormat {
    Cursor,
    Copilot,
    AgentsMd,
}

/// Where a tool looks for rules that apply to some files, and how it wants them headed.
struct RuleFiles {
    folder: &'static str,
    extension: &'static str,
    header: fn(globs: &str) -> String,
}

/// Cursor's header only looks like YAML: quotes or a list would stop the globs from matching.
const CURSOR: RuleFiles = RuleFiles {
    folder: ".cursor/rules",
    extension: ".mdc",
    header: |globs| {
        format!(
            "description: Lessons from this team's past work\nglobs: {globs}\nalwaysApply: {}",
            globs.is_empty()
        )
    },
};
const COPILOT: RuleFiles = RuleFiles {
    folder: ".github/instructions",
    extension: ".instructions.md",
    header: |globs| {
        format!("applyTo: {}", serde_json::Value::from(if globs.is_empty() { "**" } else { globs }))
    },
};

/// Writes the lessons that still have something to say where `tool` reads them, below `root`.
pub fn write_instructions(
    root: &Path,
    tool: InstructionFormat,
    lessons: &[Lesson],
) -> Result<Exported> {
    let scanner = Scanner::uncached(lessons)?;
    let lessons: Vec<&Lesson> = lessons
        .iter()
        .filter(|lesson| matches!(lesson.retired, None | Some(Retired::Wrong { .. })))
        .collect();
    match tool {
        InstructionFormat::Cursor => CURSOR.write(root, &lessons, &scanner),
        InstructionFormat::Copilot => COPILOT.write(root, &lessons, &scanner),
        InstructionFormat::AgentsMd => write_agents_md(root, &lessons, &scanner),
    }
}

/// An instruction file's text without what an export wrote: empty, if that was all of it.
pub fn without_exports(text: &str) -> String {
    if text.lines().any(|line| line == GENERATED) {
        return String::new();
    }
    let mut is_inside = false;
    let is_kept = |line: &&str| {
        let is_exported = is_inside || line.trim().ends_with(BLOCK_START);
        is_inside = is_exported && !line.contains(BLOCK_END);
        !is_exported
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

impl RuleFiles {
    fn write(&self, root: &Path, lessons: &[&Lesson], scanner: &Scanner) -> Result<Exported> {
        let files = self.render(lessons);
        let is_ours = |path: &str| {
            Ok::<_, Error>(
                read_if_there(&root.join(path))?
                    .map(|text| text.lines().any(|line| line == GENERATED)),
            )
        };
        refuse_link(root, self.folder)?;
        for path in files.keys() {
            refuse_link(root, path)?;
            if is_ours(path)? == Some(false) {
                return Err(Error::new(
                    Code::Conflict,
                    format!("{path} was not written by an export"),
                )
                .hint("rename it, then export again."));
            }
        }
        let mut exported = Exported { count: lessons.len(), ..Exported::default() };
        for (path, text) in &files {
            write_file(&root.join(path), &excused(text, path, scanner)?)?;
            exported.written.push(path.clone());
        }
        for entry in fs::read_dir(root.join(self.folder)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{}/{name}", self.folder);
            if name.starts_with(FILE_PREFIX)
                && name.ends_with(self.extension)
                && !files.contains_key(&path)
                && is_ours(&path)? == Some(true)
            {
                fs::remove_file(entry.path())
                    .context(Code::Io, format_args!("cannot remove {path}"))?;
                exported.removed.push(path);
            }
        }
        exported.removed.sort();
        Ok(exported)
    }

    /// A file for each set of globs, named after its first lesson.
    fn render(&self, lessons: &[&Lesson]) -> BTreeMap<String, String> {
        let mut groups: BTreeMap<String, Vec<&Lesson>> = BTreeMap::new();
        for lesson in lessons {
            groups.entry(globs(lesson).join(",")).or_default().push(lesson);
        }
        let file = |(globs, lessons): (String, Vec<&Lesson>)| {
            // No id of the team's own has a `+`.
            let suffix = if globs.is_empty() {
                String::new()
            } else {
                format!("-{}", lessons[0].id.as_str().replace('/', "+"))
            };
            let items: String = lessons.iter().map(|lesson| item(lesson, None)).collect();
            let text = format!(
                "---\n{}\n---\n{GENERATED}\n\n{INTRODUCTION}\n{items}",
                (self.header)(&globs)
            );
            (format!("{}/{FILE_PREFIX}{suffix}{}", self.folder, self.extension), text)
        };
        groups.into_iter().map(file).collect()
    }
}

fn write_agents_md(root: &Path, lessons: &[&Lesson], scanner: &Scanner) -> Result<Exported> {
    const NAME: &str = "AGENTS.md";
    refuse_link(root, NAME)?;
    let old = read_if_there(&root.join(NAME))?.unwrap_or_default();
    let newline = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let item = |lesson: &&Lesson| {
        let patterns: Vec<String> = lesson
            .files
            .iter()
            .chain(lesson.paths.iter())
            .map(|pattern| format!("`{pattern}`"))
            .collect();
        item(lesson, Some(patterns.join(", ")).filter(|files| !files.is_empty()).as_deref())
    };
    let items = excused(&lessons.iter().map(item).collect::<String>(), NAME, scanner)?;
    let block =
        format!("{BLOCK_START}\n\n{INTRODUCTION}\n{items}\n{BLOCK_END}").replace('\n', newline);
    let new = match old
        .split_once(BLOCK_START)
        .map(|(before, rest)| (before, rest.split_once(BLOCK_END)))
    {
        Some((before, Some((_, after)))) => format!("{before}{block}{after}"),
        Some((_, None)) => {
            return Err(Error::new(
                Code::InvalidInput,
                format!("{NAME} has the start of an export, but not its end"),
            )
            .hint(format!("put {BLOCK_END} after the exported lessons, or remove them.")));
        }
        None if old.is_empty() => format!("{block}{newline}"),
        None => format!(
            "{old}{}{newline}{block}{newline}",
            if old.ends_with('\n') { "" } else { newline }
        ),
    };
    write_file(&root.join(NAME), &new)?;
    Ok(Exported { count: lessons.len(), written: vec![NAME.into()], removed: Vec::new() })
}

/// Of the body that stands in for a fix, as in a briefing.
const LONGEST_NOTE: usize = 400;

fn item(lesson: &Lesson, files: Option<&str>) -> String {
    let (mark, details) = match &lesson.retired {
        Some(Retired::Wrong { reason }) => {
            ("AVOID, this was wrong: ", vec![("Why", Some(reason.clone()))])
        }
        Some(Retired::Replaced { .. } | Retired::Obsolete) | None => {
            let listed = |items: &[String]| (!items.is_empty()).then(|| items.join("; "));
            let check = lesson.check.as_ref().map(|check| check.run.clone());
            let details = [
                ("Symptom", lesson.symptom.clone()),
                ("Fix", lesson.fix.clone()),
                (
                    "Note",
                    lesson
                        .fix
                        .is_none()
                        .then(|| clip(&lesson.body, LONGEST_NOTE))
                        .filter(|it| !it.is_empty()),
                ),
                ("Do not use", listed(&lesson.names)),
                ("Do not claim", listed(&lesson.quotes)),
                ("Check", check),
            ];
            ("", details.into())
        }
    };
    let details = details.into_iter().chain([("Files", files.map(String::from))]);
    let details: String = details
        .filter_map(|(label, text)| Some(format!("  - {label}: {}\n", as_text(&text?))))
        .collect();
    format!("- {mark}{} (`{}`)\n{details}", as_text(&lesson.title), lesson.id)
}

/// Lessons quote the names and claims that they retire, for which a gate would refuse the file.
fn excused(text: &str, path: &str, scanner: &Scanner) -> Result<String> {
    let mut quoted: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
    for Hit { finding, .. } in scanner.text(path, text.as_bytes())? {
        let lessons = finding.lesson.iter().map(ToString::to_string);
        quoted.entry(finding.line.unwrap_or_default()).or_default().extend(lessons);
    }
    let excuse = |(number, line): (usize, &str)| match quoted.remove(&number) {
        Some(ids) => format!("{line} <!-- lessons:allow {} -->\n", Vec::from_iter(ids).join(", ")),
        None => format!("{line}\n"),
    };
    Ok((1..).zip(text.lines()).map(excuse).collect())
}

/// One line that opens no comment, and has no `@path` for an agent to include.
fn as_text(text: &str) -> String {
    let line = format!(" {}", inert(&one_line(text)));
    line.replace("<!--", "&lt;!--").replace(" @", " \\@")[1..].to_owned()
}

/// Plain globs for every file that the lesson covers. They may cover more: neither tool has
/// exclusions, or a way to quote a comma or a bracket.
fn globs(lesson: &Lesson) -> Vec<String> {
    let globs =
        lesson.files.includes().chain(lesson.paths.includes()).flat_map(|pattern| pattern.globs());
    let with_contents = globs.flat_map(|glob| {
        let glob = glob.replace(|c: char| c.is_control() || ",[]{}()\"\\".contains(c), "?");
        let last = glob.rsplit('/').next().unwrap_or_default();
        let may_be_folder = last != "**" && !last.trim_start_matches('.').contains('.');
        let contents = may_be_folder.then(|| format!("{glob}/**"));
        [glob].into_iter().chain(contents)
    });
    let mut globs: Vec<String> = with_contents.collect();
    globs.sort();
    globs.dedup();
    globs
}

fn refuse_link(root: &Path, name: &str) -> Result<()> {
    if root.exists() && leads_outside(root, name) {
        let message = format!("{name} links out of {}", root.display());
        return Err(Error::new(Code::Conflict, message).hint("remove the link, then export again."));
    }
    Ok(())
}

fn read_if_there(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).context(Code::Io, format_args!("cannot read {}", path.display())),
    }
}
