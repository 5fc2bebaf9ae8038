//! ast-grep's `files` and `ignores` as our patterns. Its globs start at the project's root, their
//! `*` also matches `/`, and they have classes such as `[a-c]`.

use serde::Deserialize;

use crate::error::Result;
use crate::lesson::Patterns;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum FileGlob {
    Plain(String),
    #[serde(rename_all = "camelCase")]
    Detailed {
        glob: String,
        #[serde(default)]
        case_insensitive: bool,
    },
}

pub fn patterns(
    project: &str,
    files: &Option<Vec<FileGlob>>,
    ignores: &Option<Vec<FileGlob>>,
    note: &mut impl FnMut(String),
) -> Result<Patterns> {
    let mut texts =
        Vec::from_iter((files.is_none() && !project.is_empty()).then(|| project.to_owned()));
    for (sign, globs) in [("", files), ("!", ignores)] {
        for glob in globs.iter().flatten() {
            let (FileGlob::Plain(text) | FileGlob::Detailed { glob: text, .. }) = glob;
            if matches!(glob, FileGlob::Detailed { case_insensitive: true, .. }) {
                note(format!("`{text}` now matches only in this letter case"));
            }
            let path = format!("{project}/{}", translated(text, note));
            // Only a leading slash keeps a bare `a?.py` at the root.
            let bare = path.strip_prefix('/').filter(|rest| rest.contains('/') || rest == &"**");
            texts.push(format!("{sign}{}", bare.unwrap_or(&path)));
        }
    }
    texts.iter().map(|text| text.parse()).collect()
}

fn translated(glob: &str, note: &mut impl FnMut(String)) -> String {
    let glob = without_classes(glob.trim_start_matches("./"), note);
    let mut parts: Vec<String> = Vec::new();
    for part in glob.split('/') {
        let (lead, rest) = part.strip_prefix('*').map_or(("", part), |rest| ("*", rest));
        if part != "**" && !lead.is_empty() && parts.last().is_none_or(|last| last != "**") {
            parts.push("**".into());
        }
        let rest = if part == "**" { rest.into() } else { rest.replace('*', "{*,*/**/*}") };
        parts.push(format!("{lead}{rest}"));
    }
    parts.join("/")
}

fn without_classes(glob: &str, note: &mut impl FnMut(String)) -> String {
    let (mut plain, mut rest) = (String::new(), glob);
    while let Some((before, after)) = rest.split_once('[')
        && let Some((class, after)) = after.split_once(']')
    {
        plain.push_str(before);
        match members(class) {
            Some(members) => plain.push_str(&format!("{{{}}}", members.join(","))),
            None => {
                note(format!("in `{glob}`, `[{class}]` now matches any character"));
                plain.push('?');
            }
        }
        rest = after;
    }
    plain + rest
}

/// `None` for a class that is negated, or is not of a few letters and digits.
fn members(class: &str) -> Option<Vec<String>> {
    let (mut members, mut rest) = (Vec::new(), class.as_bytes());
    while !rest.is_empty() {
        let (range, after) = match rest {
            [from, b'-', to, after @ ..] => (*from..=*to, after),
            _ => (rest[0]..=rest[0], &rest[1..]),
        };
        members.extend(range.map(char::from));
        rest = after;
    }
    let is_plain = members.len() > 1
        && members.iter().all(|c| c.is_ascii_alphanumeric() || "._-".contains(*c));
    is_plain.then(|| members.iter().map(char::to_string).collect())
}
