//! The figures as one HTML file that needs no network.

mod markdown;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::Figures;
use crate::error::{Code, Context, Result};

/// Each comes after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("figures.js"),
    include_str!("dom.js"),
    include_str!("address.js"),
    include_str!("guards.js"),
    include_str!("catches.js"),
    include_str!("map.js"),
    include_str!("lesson.js"),
    include_str!("list.js"),
    include_str!("main.js"),
];

#[derive(Serialize)]
struct PageData<'a> {
    #[serde(flatten)]
    figures: &'a Figures,
    /// Each lesson's body as HTML, by its id.
    bodies: BTreeMap<&'a str, String>,
}

/// Lessons' text goes in only as JSON. The script puts it on the page as text, but for the bodies,
/// which are escaped here. Should that ever fail, the page's policy lets no other script run and
/// nothing load.
pub fn page(figures: &Figures) -> Result<String> {
    let bodies = figures.lessons.iter().map(|it| (it.id.as_str(), markdown::to_html(&it.body)));
    let data = PageData { figures, bodies: bodies.collect() };
    let json = serde_json::to_string(&data).context(Code::Io, "cannot write the report")?;
    let script = script();
    Ok(include_str!("page.html")
        .replacen("SCRIPT_HASH", &BASE64_STANDARD.encode(Sha256::digest(&script)), 1)
        .replacen("/* STYLE */", include_str!("page.css"), 1)
        .replacen("/* SCRIPT */", &script, 1)
        .replacen("\"FIGURES\"", &json.replace('<', "\\u003c"), 1))
}

/// The modules as one, in which they share a scope and so need no imports.
fn script() -> String {
    let imports = Regex::new("(?m)^import [^;]*;").expect("the pattern is valid");
    // A browser hashes the script with LF line ends, whatever the checkout gave it.
    imports.replace_all(&MODULES.concat(), "").replace("\r\n", "\n")
}
