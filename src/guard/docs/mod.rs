//! The docs scanners, each switched on under `[docs]` in `ledger.toml`.

mod diagrams;
mod instructions;
mod links;
mod orphans;
mod site;

use std::collections::HashSet;

use bstr::ByteSlice;

pub use instructions::is_instruction_file;

use super::Base;
use super::lines::{Cursor, allowed_on};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::git::{Entry, Files, Oid, Repo, Source};
use crate::ledger::DocsSettings;
use crate::markdown::is_page;
use crate::text::lines_around;
use site::DocsSite;

/// `lessons:allow docs` exempts a line from all of these scanners.
const ALLOW_ID: &str = "docs";

/// What is wrong at a byte offset of a page.
type DocsRemark = (usize, String);

/// Every flaw in `files`.
pub(super) fn all(repo: &Repo, files: &Files<'_>, settings: &DocsSettings) -> Result<Vec<Finding>> {
    let site = DocsSite::new(repo, files, settings);
    let mut flaws = Vec::new();
    if settings.is_on() {
        for path in site.paths().filter(|path| settings.covers(path)) {
            flaws.extend(in_file(&site, path)?);
        }
    }
    if settings.orphans {
        flaws.extend(orphans::find(&site)?);
    }
    Ok(flaws)
}

/// The flaws in the `changed` files of the tree `head`, other than those that they have at a base.
pub(super) fn added(
    repo: &Repo,
    settings: &DocsSettings,
    head: Oid,
    changed: &[Entry],
    bases: &[Base<'_>],
) -> Result<Vec<Finding>> {
    let is_judged = |path: &&str| {
        settings.is_on() && settings.covers(path) && (is_page(path) || diagrams::is_source(path))
    };
    let paths: Vec<&str> =
        changed.iter().filter_map(|entry| entry.path.to_str().ok()).filter(is_judged).collect();
    let flaws_in = |tree| -> Result<Vec<Finding>> {
        let files = repo.files(Source::Tree(tree), &[""])?;
        let site = DocsSite::new(repo, &files, settings);
        let flaws: Result<Vec<_>> = paths.iter().map(|path| in_file(&site, path)).collect();
        Ok(flaws?.into_iter().flatten().collect())
    };
    let mut flaws = if paths.is_empty() { Vec::new() } else { flaws_in(head)? };
    for base in bases {
        if !flaws.is_empty() {
            let old: HashSet<_> =
                flaws_in(base.tree)?.into_iter().map(|flaw| (flaw.path, flaw.message)).collect();
            flaws.retain(|flaw| !old.contains(&(flaw.path.clone(), flaw.message.clone())));
        }
    }
    Ok(flaws)
}

fn in_file(site: &DocsSite<'_, '_>, path: &str) -> Result<Vec<Finding>> {
    let settings = site.settings;
    let mut flaws = Vec::new();
    if settings.diagrams && diagrams::is_source(path) {
        flaws.extend(diagrams::check(site, path)?);
    }
    let instructs = instructions::is_instruction_file(path);
    let checks_paths = instructs && settings.instruction_paths;
    let checks_links = checks_paths || (settings.links && is_page(path));
    if (instructs || checks_links)
        && let Some((text, page)) = site.page(path)?
    {
        if instructs {
            flaws.extend(instructions::over_budget(settings, path, &text));
        }
        if checks_links {
            flaws.extend(placed(
                FindingKind::BrokenLink,
                path,
                &text,
                links::broken(site, path, &page)?,
            ));
        }
        if checks_paths {
            let missing = instructions::missing_paths(site, path, &text, &page)?;
            flaws.extend(placed(FindingKind::MissingPath, path, &text, missing));
        }
    }
    Ok(flaws)
}

/// Gives each remark its line and column, and drops those that a comment exempts.
fn placed(kind: FindingKind, path: &str, text: &str, mut remarks: Vec<DocsRemark>) -> Vec<Finding> {
    let text = text.as_bytes();
    let mut cursor = Cursor::START;
    let mut flaws = Vec::new();
    remarks.sort();
    for (offset, message) in remarks {
        let allowed = allowed_on(text, &lines_around(text, &(offset..offset)));
        if !allowed.iter().any(|id| id.key() == ALLOW_ID) {
            cursor.advance(text, offset);
            let flaw = Finding::new(kind, message).at(path, Some(cursor.line));
            flaws.push(Finding { column: Some(cursor.column), ..flaw });
        }
    }
    flaws
}
