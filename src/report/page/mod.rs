//! The figures as one HTML file that needs no network.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::Figures;
use crate::error::{Code, Context, Result};

/// Lessons' text goes in only as JSON, and the script puts it on the page only as text. Should
/// that ever fail, the page's policy lets no other script run and nothing load.
pub fn page(figures: &Figures) -> Result<String> {
    // A browser hashes the script with LF line ends, whatever the checkout gave it.
    let script = include_str!("page.js").replace("\r\n", "\n");
    let json = serde_json::to_string(figures).context(Code::Io, "cannot write the report")?;
    Ok(include_str!("page.html")
        .replacen("SCRIPT_HASH", &BASE64_STANDARD.encode(Sha256::digest(&script)), 1)
        .replacen("/* STYLE */", include_str!("page.css"), 1)
        .replacen("/* SCRIPT */", &script, 1)
        .replacen("\"FIGURES\"", &json.replace('<', "\\u003c"), 1))
}
