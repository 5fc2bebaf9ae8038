//! Links to files and anchors that are not there.

use percent_encoding::percent_decode_str;

use super::DocsRemark;
use super::site::{DocsSite, resolve};
use crate::error::Result;
use crate::markdown::Page;
use crate::text::nearest;

/// Where a link leads within the repository.
pub struct LinkTarget {
    pub path: String,
    anchor: String,
}

impl LinkTarget {
    /// `None` for a link to elsewhere: a URL, a template's blank, or a page of the forge, such as
    /// `../../issues`.
    pub fn of(page: &str, link: &str) -> Option<Self> {
        let has_scheme = link.split_once(':').is_some_and(|(scheme, _)| {
            scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
        });
        if has_scheme || link.starts_with("//") || link.contains('{') {
            return None;
        }
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
        let path = match path.split_once('?').map_or(path, |(path, _)| path) {
            "" => page.to_owned(),
            path => resolve(page, &decoded(path))?,
        };
        Some(Self { path, anchor: decoded(anchor).to_lowercase() })
    }
}

pub fn broken(site: &DocsSite<'_, '_>, path: &str, page: &Page) -> Result<Vec<DocsRemark>> {
    let mut remarks = Vec::new();
    for link in &page.links {
        if let Some(target) = LinkTarget::of(path, &link.text)
            && let Some(fault) = fault(site, &target)?
        {
            remarks.push((link.offset, format!("the link to `{}` is broken: {fault}", link.text)));
        }
    }
    Ok(remarks)
}

fn fault(
    site: &DocsSite<'_, '_>,
    LinkTarget { path, anchor }: &LinkTarget,
) -> Result<Option<String>> {
    if !site.exists(path)? {
        return Ok(Some(format!("there is no {path}")));
    }
    let anchor = anchor.strip_prefix("user-content-").unwrap_or(anchor);
    let is_line =
        anchor.strip_prefix('l').is_some_and(|n| n.starts_with(|c: char| c.is_ascii_digit()));
    if is_line || matches!(anchor, "" | "top" | "readme") {
        return Ok(None);
    }
    let page = site.readme_of(path).unwrap_or(path);
    let Some(anchors) = site.anchors(page)?.filter(|anchors| !anchors.contains(anchor)) else {
        return Ok(None);
    };
    Ok(Some(match nearest(anchor, anchors.iter().map(String::as_str)).first() {
        Some(near) => format!("{page} has no such heading; did you mean #{near}?"),
        None => format!("{page} has no such heading"),
    }))
}
