//! The files that agents read on every task: too long, or naming paths that are gone.

use std::path::Path;

use super::DocsRemark;
use super::site::{DocsSite, resolve, split};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::ledger::DocsSettings;
use crate::markdown::Page;
use crate::text::extension;

const NAMES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "copilot-instructions.md"];

/// These tell a file's name from `os.path` or `and/or`.
const EXTENSIONS: &str = "c cc cfg cpp cs css go h hpp html ini java js json jsx kt lock md mjs \
                          php py rb rs sh sql swift toml ts tsx txt vue xml yaml yml";

pub fn is_instruction_file(path: &str) -> bool {
    NAMES.contains(&split(path).1)
}

pub fn over_budget(settings: &DocsSettings, path: &str, text: &str) -> Option<Finding> {
    let budget = settings.instruction_max_bytes.filter(|budget| text.len() > *budget)?;
    let message = format!(
        "{} bytes is over the budget of {budget}; move what applies only sometimes into lessons",
        text.len()
    );
    Some(Finding::new(FindingKind::OverBudget, message).at(path, None))
}

pub fn missing_paths(
    site: &DocsSite<'_, '_>,
    path: &str,
    text: &str,
    page: &Page,
) -> Result<Vec<DocsRemark>> {
    let mut mentions = Vec::new();
    for code in &page.code {
        mentions.extend(words(&code.text).map(|(_, word)| (code.offset, word, true)));
    }
    for prose in &page.prose {
        let words = words(&text[prose.clone()]);
        mentions.extend(words.map(|(at, word)| (prose.start + at, word, false)));
    }
    let mut missing = Vec::new();
    for (offset, word, is_code) in mentions {
        if names_a_path(site, path, word, is_code)? && !is_found(site, path, word)? {
            missing.push((offset, word));
        }
    }

    // What git ignores, such as a build's output, is not expected to be there.
    let places = |word: &str| {
        let places = [resolve("", word), resolve(path, word)].into_iter().flatten();
        places.flat_map(|place| [format!("{place}/"), place]).collect::<Vec<_>>()
    };
    let ignored = site.repo.ignored(missing.iter().flat_map(|(_, word)| places(word)).collect())?;
    missing.retain(|(_, word)| !places(word).iter().any(|place| ignored.contains(place)));
    Ok(missing.into_iter().map(|(at, word)| (at, format!("`{word}` does not exist"))).collect())
}

/// The words that could be paths in this repository, with their offsets. `@docs/x.md` is an
/// import, and `src/a.rs:12` a line.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_break = |c: char| c.is_whitespace() || "\"'`,;，。、：（）".contains(c);
    let mut next = 0;
    text.split_inclusive(is_break).filter_map(move |piece| {
        let at = next;
        next += piece.len();
        let word = piece.trim_start_matches(['(', '@']);
        let word = word.trim_end_matches(|c| is_break(c) || ".:!?)".contains(c));
        let word = word.split([':', '#']).next().filter(|_| !word.contains("://"))?;
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
        (is_plain && !word.starts_with(['/', '-']) && !word.contains("...")).then_some((at, word))
    })
}

/// Errs towards no: `origin/main`, `text/html`, `Node.js` and `example.com/a.html` are not paths.
fn names_a_path(site: &DocsSite<'_, '_>, page: &str, word: &str, is_code: bool) -> Result<bool> {
    let is_file = EXTENSIONS.split(' ').any(|known| known == extension(word));
    let Some((first, _)) = word.split_once('/') else {
        let is_product = word.starts_with(char::is_uppercase) && word.ends_with(".js");
        return Ok(is_code && is_file && !is_product && !word.starts_with('.'));
    };
    let is_host = first.trim_start_matches('.').contains('.');
    let is_folder = is_code && (word.ends_with('/') || exists_from(site, page, first)?);
    Ok(!is_host && (is_file || is_folder))
}

fn exists_from(site: &DocsSite<'_, '_>, page: &str, word: &str) -> Result<bool> {
    for place in [resolve("", word), resolve(page, word)].into_iter().flatten() {
        if site.exists(&place)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// People write `main.rs` or `cli/` for `src/cli/main.rs` and its folder. What lies outside the
/// repository cannot be judged.
fn is_found(site: &DocsSite<'_, '_>, page: &str, word: &str) -> Result<bool> {
    if resolve(page, word).is_none() || exists_from(site, page, word)? {
        return Ok(true);
    }
    let ends_so = |path: &&str| Path::new(path).ancestors().any(|above| above.ends_with(word));
    for path in site.paths().filter(|path| path.contains(word)).filter(ends_so) {
        if site.exists(path)? {
            return Ok(true);
        }
    }
    Ok(false)
}
