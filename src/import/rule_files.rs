//! Which files agents read as instructions, what else those bring in, and which code each is about.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::markdown::BlockPage;
use super::wording::{SectionTopic, pattern};
use super::{ImportBatch, adr, name_of, read_page};
use crate::error::Result;
use crate::git::{Files, Repo, Source};
use crate::markdown::Page;
use crate::text::{extension, some_of};

/// Files that speak for the folder that they are in.
static FOLDER_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|/)((claude|agents|agents\.override|gemini)\.md|\.(cursor|windsurf|cline|roo)rules)$",
    )
});
static TOOL_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "(?i)(\\.mdc|\\.instructions\\.md|(^|/)copilot-instructions\\.md)$|\
         (^|/)\\.(clinerules|(claude|cursor|windsurf|cline|roo)/rules)/.*\\.(md|txt)$",
    )
});
/// A manual's page about agents, and what Cline runs on request.
static LOOKALIKE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|/)(docs?/(.*/)?(agents|claude|gemini)\.md$|\.clinerules/(workflows|hooks)/)")
});
const TOOL_FOLDERS: [&str; 7] =
    [".claude", ".cursor", ".github", ".windsurf", ".cline", ".clinerules", ".roo"];
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[\s(])@([^\s,;)#]*\w)"));

/// A page of rules.
pub struct RuleFile {
    pub name: String,
    pub text: String,
    /// The code that it is about, from the repository's root. With none, it is about all code.
    pub globs: Vec<String>,
    path: PathBuf,
}

/// The pages of rules that were named or found, and those that they bring in.
pub struct RuleFiles<'r> {
    repo: &'r Repo,
    pub pages: Vec<RuleFile>,
    /// The decision records that they bring in.
    pub records: Vec<PathBuf>,
    places: HashMap<String, usize>,
    /// The pages whose references are yet to be followed, or whose scope has grown since.
    waiting: VecDeque<usize>,
    listed: Option<Files<'r>>,
}

/// Whether an agent reads the file at `path` as instructions.
pub fn is_instructions(path: &str) -> bool {
    (FOLDER_FILE.is_match(path) || TOOL_FILE.is_match(path)) && !LOOKALIKE.is_match(path)
}

impl<'r> RuleFiles<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self {
            repo,
            pages: Vec::new(),
            records: Vec::new(),
            places: HashMap::new(),
            waiting: VecDeque::new(),
            listed: None,
        }
    }

    /// Adds a page. Unless it has a scope of its own, it has that of what brought it in.
    pub fn add(&mut self, path: &Path, text: String, inherited: &[String]) -> Result<()> {
        let name = name_of(self.repo, path);
        let own = globs(&BlockPage::parse(&text).map_err(|error| error.about(&name))?, &name);
        let globs = if own.is_empty() && !is_instructions(&name) { inherited.into() } else { own };
        let known = self.places.get(&name).copied().filter(|at| self.pages[*at].text == text);
        let Some(at) = known else {
            self.places.insert(name.clone(), self.pages.len());
            self.waiting.push_back(self.pages.len());
            self.pages.push(RuleFile { name, text, globs, path: path.to_owned() });
            return Ok(());
        };
        let scope = &mut self.pages[at].globs;
        let before = scope.len();
        if globs.is_empty() || scope.is_empty() {
            scope.clear();
        } else {
            let new: Vec<String> = globs.into_iter().filter(|it| !scope.contains(it)).collect();
            scope.extend(new);
        }
        if scope.len() != before {
            self.waiting.push_back(at);
        }
        Ok(())
    }

    /// Adds what a symbolic link leads to, if it stands in the place of rules or of their folder.
    pub fn add_link(&mut self, batch: &mut ImportBatch, link: &Path, name: &str) -> Result<()> {
        let inside = format!("{name}/rules.md");
        if !is_instructions(if link.is_dir() { &inside } else { name }) {
            return Ok(());
        }
        let pages = self.pages_at(link)?;
        if pages.is_empty() {
            batch.note(name, "left out: it is a link to something that git does not track here");
        }
        let scope = Vec::from_iter(folder_of(name));
        pages.iter().try_for_each(|page| self.bring_in(page, &scope))
    }

    /// Adds the pages that these include with `@`, and those that they link to as further rules.
    pub fn follow_references(&mut self, batch: &mut ImportBatch) -> Result<()> {
        let mut unread = Vec::new();
        while let Some(at) = self.waiting.pop_front() {
            let RuleFile { name, text, globs, path } = &self.pages[at];
            let (name, scope, references) = (name.clone(), globs.clone(), references(text));
            let folder = path.parent().unwrap_or(path).to_owned();
            for Reference { target, is_include } in references {
                // Cursor's references start from the root, and the others' from the page.
                let mut found = self.pages_at(&folder.join(&target))?;
                if found.is_empty() && self.repo.has_work_tree() {
                    found = self.pages_at(&self.repo.root()?.join(&target))?;
                }
                let Some(page) = found.first() else {
                    if is_include {
                        batch.note_once(&name, format!("left out @{target}: git has no such file"));
                    }
                    continue;
                };
                let words = target.replace('_', " ");
                if is_include
                    || is_instructions(&target)
                    || SectionTopic::of(&words) == Some(SectionTopic::Rules)
                {
                    self.bring_in(page, &scope)?;
                } else {
                    unread.push(name_of(self.repo, page));
                }
            }
        }
        unread.retain(|name| !self.places.contains_key(name) && !adr::is_record_path(name));
        unread.sort();
        unread.dedup();
        if !unread.is_empty() {
            let note = "only linked to, so not read; name a page to import it";
            batch.note(some_of(&unread, 3), note);
        }
        Ok(())
    }

    fn bring_in(&mut self, path: &Path, scope: &[String]) -> Result<()> {
        let name = name_of(self.repo, path);
        let text = read_page(path, &name)?;
        let page = BlockPage::parse(&text).map_err(|error| error.about(&name))?;
        if !is_instructions(&name) && (adr::is_record_path(&name) || adr::looks_like_one(&page)) {
            self.records.push(path.to_owned());
            return Ok(());
        }
        self.add(path, text, scope)
    }

    /// The pages at or below `path`, through any links. Only those that git tracks or would add
    /// count: another could be private, and its text would be published.
    fn pages_at(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        let real = std::fs::canonicalize(path).ok().filter(|_| self.repo.has_work_tree());
        let Some(Ok(name)) = real.map(|real| self.repo.path_from_root(&real.to_string_lossy()))
        else {
            return Ok(Vec::new());
        };
        let root = self.repo.root()?;
        let listed = match &mut self.listed {
            Some(listed) => listed,
            none => none.insert(self.repo.files(Source::WorkTree, &[""])?),
        };
        let names = listed.under(&name).map(|file| file.path.to_str_lossy());
        let paths = names.filter(|name| is_page(name)).map(|name| root.join(&*name));
        Ok(paths.filter(|path| path.is_file() && !path.is_symlink()).collect())
    }
}

struct Reference {
    target: String,
    is_include: bool,
}

/// The pages that `text` includes or links to, outside its code.
fn references(text: &str) -> Vec<Reference> {
    let page = Page::parse(text);
    let blocks = BlockPage::parse(text).map(|page| page.blocks).unwrap_or_default();
    let prose = blocks.iter().filter(|block| !block.is_code());
    let prose = prose.flat_map(|block| [&block.lead, &block.rest]);
    let includes = prose
        .flat_map(|words| words.split('`').step_by(2))
        .flat_map(|words| INCLUDE.captures_iter(words))
        .map(|found| Reference { target: found[1].to_owned(), is_include: true });
    let links = page.links.iter().map(|link| {
        let path = link.text.trim_start_matches("mdc:").trim_start_matches('/');
        Reference { target: path.split('#').next().unwrap_or(path).to_owned(), is_include: false }
    });
    includes.chain(links).filter(|it| is_page(&it.target) && !it.target.contains("://")).collect()
}

fn is_page(path: &str) -> bool {
    ["md", "markdown"].contains(&extension(path).as_str()) || is_instructions(path)
}

/// The folder that a file speaks for by where it is, unless that is the root.
fn folder_of(name: &str) -> Option<String> {
    let parts: Vec<&str> = name.split('/').collect();
    let tool = parts.iter().position(|part| TOOL_FOLDERS.contains(part));
    let end = tool.or(FOLDER_FILE.is_match(name).then_some(parts.len() - 1))?;
    (end > 0).then(|| parts[..end].join("/"))
}

/// The files that a page says, or its place says, that it is about.
fn globs(page: &BlockPage<'_>, name: &str) -> Vec<String> {
    let mut globs: Vec<&str> =
        ["globs", "applyto", "paths"].iter().flat_map(|key| page.list(key)).collect();
    // A lesson for every file would be briefed on every edit.
    if globs.iter().any(|glob| matches!(*glob, "*" | "**" | "**/*")) {
        globs.clear();
    }
    let Some(folder) = folder_of(name) else {
        return globs.into_iter().map(String::from).collect();
    };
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
