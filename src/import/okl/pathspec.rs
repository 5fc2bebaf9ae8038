//! Git's pathspecs, in which `*` crosses `/`, as patterns that cover the same files.

use crate::lesson::Pattern;

/// `None` for a path outside the repository, or magic that patterns lack.
pub fn to_pattern(spec: &str) -> Option<Pattern> {
    let (magic, path) = split_magic(spec)?;
    let path = path.trim_start_matches("./");
    if path.starts_with('/') || magic.iter().any(|word| !["exclude", "glob", "top"].contains(word))
    {
        return None;
    }
    let is_glob = magic.contains(&"glob");
    let pattern = match path {
        "." | "" => "**".to_owned(),
        _ if !path.contains(['*', '?']) => path.to_owned(),
        _ if !is_glob && path.starts_with('*') && !path[1..].contains(['*', '/']) => {
            path.to_owned()
        }
        _ => {
            let last = path.matches('/').count();
            let parts = path.split('/').enumerate().map(|(at, part)| {
                if is_glob { part.to_owned() } else { crossing(part, at == last) }
            });
            let pattern = parts.collect::<Vec<_>>().join("/").replace("**/**/", "**/");
            // Without a slash, a pattern would match at any depth.
            if path.contains('/') || pattern.starts_with("**") {
                pattern
            } else {
                format!("/{pattern}")
            }
        }
    };
    let bang = if magic.contains(&"exclude") { "!" } else { "" };
    format!("{bang}{pattern}").parse().ok()
}

fn split_magic(spec: &str) -> Option<(Vec<&str>, &str)> {
    if let Some(rest) = spec.strip_prefix(":(") {
        return rest
            .split_once(')')
            .map(|(words, path)| (words.split(',').map(str::trim).collect(), path));
    }
    let Some(rest) = spec.strip_prefix(':') else {
        return Some((Vec::new(), spec));
    };
    let path = rest.trim_start_matches(['/', '!', '^']);
    let excludes = rest[..rest.len() - path.len()].contains(['!', '^']);
    Some((if excludes { vec!["exclude"] } else { Vec::new() }, path))
}

/// One part of a path, with each star free to stand for folders too.
fn crossing(part: &str, is_last: bool) -> String {
    // People write `**` meaning what it means in a pattern.
    let Some((before, after)) = part.split_once('*').filter(|_| !part.contains("**")) else {
        return part.to_owned();
    };
    match (before, after) {
        // A folder covers its contents.
        (_, "") if is_last => part.to_owned(),
        (_, "") => format!("{part}/**"),
        _ => {
            let tail =
                if after.contains('*') { crossing(after, is_last) } else { after.to_owned() };
            if before.is_empty() {
                format!("**/*{tail}")
            } else {
                format!("{{{before}*,{before}*/**/*}}{tail}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn common_pathspecs_stay_readable() {
        for (spec, pattern) in [
            ("./app/[id].tsx", "app/[id].tsx"),
            ("*.py", "*.py"),
            ("src/*.rs", "src/**/*.rs"),
            ("src/**/*.rs", "src/**/*.rs"),
            ("src/*", "src/*"),
            ("Dockerfile*", "/Dockerfile*"),
            (":(glob)src/*.rs", "src/*.rs"),
            (":!src/gen", "!src/gen"),
        ] {
            assert_eq!(to_pattern(spec).unwrap().to_string(), pattern);
        }
        assert!(
            ["/etc/hosts", "../x", ":(icase)x", ":(top"]
                .iter()
                .all(|spec| to_pattern(spec).is_none())
        );
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_star_still_matches_whatever_it_stood_for(spec in "(a/)?[ab]?\\*[ab]?(/b)?", filler in "c(/c){0,2}") {
            let path = spec.replace('*', &filler);
            prop_assert!(to_pattern(&spec).unwrap().matches(path.as_bytes()));
        }
    }
}
