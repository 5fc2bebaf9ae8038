//! The source keeps to its layers.

use std::path::Path;

/// From the bottom up. A module uses only those before it.
const LAYERS: &str = "fuzz error text disk path_kind markdown git fingerprint secrets lesson \
    finding warning ledger cache search syntax proof guard verdict author brief sync journal learn repair \
    export import report setup doctor forge agents cli main";

/// Each source file's top-level module, its path, and its text without comments.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(
            text.starts_with("//!") || name.ends_with("tests.rs"),
            "{name} does not open with its job"
        );
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n");
        (name.split(['/', '\\', '.']).next().unwrap().to_owned(), name, code)
    };
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
        .map(read)
        .collect()
}

#[test]
fn a_module_uses_only_those_below_it() {
    let rank = |module: &str| {
        LAYERS
            .split(' ')
            .position(|layer| layer == module)
            .unwrap_or_else(|| panic!("{module} has no layer"))
    };
    let paths = regex::Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let heads = regex::Regex::new(r"(?:^|,)\s*(\w+)").unwrap();
    let mut upward = Vec::new();
    for (module, name, code) in sources() {
        for path in paths.captures_iter(&code) {
            let list = path.get(1).or(path.get(2)).unwrap().as_str();
            let used = heads.captures_iter(list).map(|head| head[1].to_owned());
            upward.extend(
                used.filter(|used| rank(used) > rank(&module))
                    .map(|used| format!("{name} uses {used}")),
            );
        }
    }
    assert_eq!(upward, [""; 0]);
}

#[test]
fn only_git_talks_to_git_and_only_the_front_doors_print() {
    let rules = [
        (r#"\bgix::|Command::new\("git"\)"#, &["git"][..]),
        (r"\be?print(ln)?!|io::stdout\(\)|io::stderr\(\)", &["cli", "agents", "forge"]),
    ]
    .map(|(pattern, owners)| (regex::Regex::new(pattern).unwrap(), owners));
    let mut strays = Vec::new();
    for (module, name, code) in sources() {
        let code = code.split("#[cfg(test)]").next().unwrap();
        let broken = rules.iter().filter(|(_, owners)| {
            !owners.contains(&module.as_str()) && !name.ends_with("tests.rs")
        });
        strays.extend(
            broken.filter_map(|(pattern, _)| {
                Some(format!("{name}: {}", pattern.find(code)?.as_str()))
            }),
        );
    }
    assert_eq!(strays, [""; 0]);
}
