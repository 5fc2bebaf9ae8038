//! Pages and images that no chain of links from the README reaches.

use std::collections::HashSet;

use super::instructions::is_instruction_file;
use super::links::LinkTarget;
use super::site::{DocsSite, is_image, stem};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::markdown::is_page;

/// Where GitHub looks for the README, in its order.
const README_FOLDERS: [&str; 3] = [".github", "", "docs"];

/// Pages that people and forges find by their name.
const WELL_KNOWN: [&str; 8] = [
    "CHANGELOG",
    "CODE_OF_CONDUCT",
    "CONTRIBUTING",
    "COPYING",
    "LICENSE",
    "NOTICE",
    "SECURITY",
    "SUPPORT",
];

pub fn find(site: &DocsSite<'_, '_>) -> Result<Vec<Finding>> {
    let reached = reached(site)?;
    let message = if reached.is_empty() {
        "there is no README.md to link to it"
    } else {
        "nothing that the README leads to links here; link to it, or delete it"
    };
    let mut flaws = Vec::new();
    for path in site.paths().filter(|path| needs_a_link(path) && site.settings.covers(path)) {
        if !reached.contains(path) && site.exists(path)? {
            flaws.push(Finding::new(FindingKind::Unlinked, message).at(path, None));
        }
    }
    Ok(flaws)
}

fn needs_a_link(path: &str) -> bool {
    let is_hidden = path.starts_with('.') || path.contains("/.");
    let is_well_known = WELL_KNOWN.iter().any(|name| stem(path).starts_with(name));
    (is_page(path) || is_image(path)) && !is_hidden && !is_well_known && !is_instruction_file(path)
}

fn reached(site: &DocsSite<'_, '_>) -> Result<HashSet<String>> {
    let [hidden, top, docs] = README_FOLDERS.map(|folder| site.readme_of(folder));
    let mut todo: Vec<String> = hidden.into_iter().chain(top.or(docs)).map(String::from).collect();
    let mut reached: HashSet<String> = todo.iter().cloned().collect();
    while let Some(path) = todo.pop() {
        let Some((_, page)) = site.page(&path)? else { continue };
        for target in page.links.iter().filter_map(|link| LinkTarget::of(&path, &link.text)) {
            let shown = site.readme_of(&target.path).map_or(target.path, String::from);
            if reached.insert(shown.clone()) {
                todo.push(shown);
            }
        }
    }
    Ok(reached)
}
