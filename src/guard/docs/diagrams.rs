//! Diagram sources that nobody has rendered.

use super::site::{DocsSite, is_image, split};
use crate::error::Result;
use crate::finding::{Finding, FindingKind};
use crate::text::extension;

const SOURCES: [&str; 9] =
    ["d2", "dot", "drawio", "excalidraw", "gv", "mermaid", "mmd", "plantuml", "puml"];

pub fn is_source(path: &str) -> bool {
    SOURCES.contains(&extension(path).as_str())
}

/// The image is `flow.svg` or `flow.mmd.svg`, anywhere under the folder above the source's own:
/// teams keep `diagrams/src/flow.mmd` apart from `diagrams/img/flow.svg`.
pub fn check(site: &DocsSite<'_, '_>, source: &str) -> Result<Option<Finding>> {
    let (folder, name) = split(source);
    let (near, bare_name) = (split(folder).0, without_extension(name));
    for image in site.namesakes(source).iter().filter(|path| is_image(path)) {
        let is_near = std::path::Path::new(image).starts_with(near);
        let is_of_source = [name, bare_name].contains(&without_extension(split(image).1));
        if is_near && is_of_source && site.exists(image)? {
            return Ok(None);
        }
    }
    let message = format!("this diagram has no rendered image, such as {bare_name}.svg");
    Ok(site
        .exists(source)?
        .then(|| Finding::new(FindingKind::Unrendered, message).at(source, None)))
}

fn without_extension(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(bare, _)| bare)
}
