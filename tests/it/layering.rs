//! The source keeps to its layers, has no cycles within them, and gives a name one meaning.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// From the bottom up. A module uses only those before it.
const LAYERS: &str = "fuzz error estimate text disk http path_kind markdown git fingerprint \
    secrets lesson finding warning ledger cache search syntax proof guard verdict author brief \
    sync journal learn export setup repair review import report doctor forge agents cli main";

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
    let paths = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let heads = Regex::new(r"(?:^|,)\s*(\w+)").unwrap();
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
    .map(|(pattern, owners)| (Regex::new(pattern).unwrap(), owners));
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

/// A module, or an item in one, from the crate's root.
type ItemPath = Vec<String>;

/// Every path that a `use` tree, such as `a::{b, c::{self, d}}`, names.
fn paths_in(tree: &str) -> Vec<ItemPath> {
    let (mut paths, mut path, mut open) = (Vec::new(), Vec::new(), Vec::new());
    let mut word = String::new();
    for letter in tree.chars().chain([',']) {
        if letter.is_alphanumeric() || letter == '_' {
            word.push(letter);
            continue;
        }
        path.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
        let shared = open.last().copied().unwrap_or(0);
        if matches!(letter, ',' | '}') {
            paths.extend((path.len() > shared).then(|| path.clone()));
            open.truncate(open.len().saturating_sub(usize::from(letter == '}')));
            path.truncate(open.last().copied().unwrap_or(0));
        } else if letter == '{' {
            open.push(path.len());
        }
    }
    paths
}

/// What each file's module imports, or names from `crate` or `super`. Tests are left out.
fn references() -> BTreeMap<ItemPath, Vec<ItemPath>> {
    let named = Regex::new(r"(?m)^(?:pub\S* )?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let files = sources().into_iter().filter(|(_, name, _)| !name.ends_with("tests.rs"));
    let of_file = |(_, name, code): (String, String, String)| {
        let parts = name.split(['/', '\\', '.']).filter(|part| !["mod", "rs"].contains(part));
        let module: ItemPath = parts.map(str::to_owned).collect();
        let from_root = |path: ItemPath| {
            let mut whole = module.clone();
            for part in path {
                match part.as_str() {
                    "crate" => whole.clear(),
                    "super" => drop(whole.pop()),
                    "self" => {}
                    _ => whole.push(part),
                }
            }
            whole
        };
        let trees = named.captures_iter(code.split("\nmod tests {").next().unwrap());
        let paths = trees.flat_map(|tree| paths_in(tree.get(1).or(tree.get(2)).unwrap().as_str()));
        let paths = paths.map(from_root).collect();
        (module, paths)
    };
    files.map(of_file).collect()
}

/// The module that defines what `path` names, through any re-exports.
fn home<'a>(path: &'a [String], all: &'a BTreeMap<ItemPath, Vec<ItemPath>>) -> &'a [String] {
    let depth = (1..=path.len()).take_while(|depth| all.contains_key(&path[..*depth])).count();
    let (module, item) = path.split_at(depth);
    let passes_on = |import: &&ItemPath| {
        import.last() == item.first() && import.get(..=depth).is_some_and(|it| all.contains_key(it))
    };
    let mut imports = all.get(module).into_iter().flatten().filter(|it| it.starts_with(module));
    imports.find(passes_on).map_or(module, |import| home(import, all))
}

/// Siblings may not use each other, directly or in a ring. A folder counts as one sibling. A file
/// may use its parent's items and the parent its children's: together they are one module.
#[test]
fn the_files_of_a_module_do_not_use_each_other_in_a_ring() {
    let all = references();
    let mut uses = BTreeSet::new();
    for (module, paths) in &all {
        for used in paths.iter().map(|path| home(path, &all)) {
            let fork = module.iter().zip(used).position(|(ours, theirs)| ours != theirs);
            uses.extend(fork.map(|at| (module[..=at].join("/"), used[..=at].join("/"))));
        }
    }
    assert!(
        uses.contains(&("ledger/edit".into(), "ledger/names".into())),
        "re-exports are followed"
    );

    // Once all that starts or ends a chain is taken away, only rings are left.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        if users == used {
            break;
        }
        uses.retain(|(from, to)| used.contains(from) && users.contains(to));
    }
    assert_eq!(uses, BTreeSet::new());
}

#[test]
fn no_public_type_has_the_name_of_another() {
    let definition = Regex::new(r"(?m)^\s*pub\S* (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = BTreeMap::<String, BTreeSet<String>>::new();
    // A file such as `no_api.rs` is compiled in the place of `api.rs`.
    for (_, file, code) in sources().into_iter().filter(|it| !it.1.contains("/no_")) {
        for found in definition.captures_iter(&code) {
            homes.entry(found[1].to_owned()).or_default().insert(file.clone());
        }
    }
    // Each command has its `Args`.
    homes.retain(|name, files| files.len() > 1 && name != "Args");
    assert_eq!(homes, BTreeMap::new());
}
