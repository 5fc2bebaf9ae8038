//! Running chosen tests with `cargo test`.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use toml::{Table, Value};

use super::{Invocation, Naming, Project, TestCase, folders_above, joined, operand, word};

const MANIFEST: &str = "Cargo.toml";

static TEST_ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m-u)^\s*#\[(?:\w+::)*(test|rstest|test_case|quickcheck)\b")
        .expect("a valid pattern")
});

/// A crate of a package: the flags that choose it, and its root file.
struct Target {
    flags: String,
    root: String,
}

/// The attributes that make a test of the function on `lines`, without their crates' names.
pub(super) fn test_attributes(lines: &[&[u8]]) -> Vec<String> {
    let marks = lines.iter().filter_map(|line| TEST_ATTRIBUTE.captures(line));
    marks.map(|mark| mark[1].to_str_lossy().into_owned()).collect()
}

/// Whether the item on `lines` is compiled only for tests.
pub(super) fn is_only_for_tests(lines: &[&[u8]]) -> bool {
    let attributes =
        lines.iter().map(|line| line.trim()).take_while(|line| line.starts_with(b"#["));
    attributes
        .into_iter()
        .any(|line| line.starts_with(b"#[cfg(test)]") || line.starts_with(b"#[cfg(all(test,"))
}

pub(super) fn invocation(
    project: &Project<'_, '_>,
    test: &TestCase,
) -> Option<(Invocation, String)> {
    let (folder, path, manifest) = folders_above(&test.path).find_map(|(folder, path)| {
        let manifest: Table = project.text(folder, MANIFEST)?.parse().ok()?;
        manifest.contains_key("package").then_some((folder, path, manifest))
    })?;
    let name = manifest["package"].get("name")?.as_str()?;
    let mut start = "cargo test".to_owned();
    if !folder.is_empty() {
        start += &format!(" --manifest-path {}", word(&operand(&joined(folder, MANIFEST))));
    } else if manifest.contains_key("workspace") {
        start += &format!(" -p {}", word(name));
    }

    let mut targets = targets(&manifest, name, path);
    targets.sort_by_key(|target| target.root != path);
    let place = targets.iter().find_map(|target| {
        Some((&target.flags, target.modules_to(path, &project.text(folder, &target.root)?)?))
    });
    let mut names = Vec::from_iter(test.parts.iter().map(String::as_str));
    match place {
        Some((flags, modules)) => {
            start += &format!(" {flags} --{}", if test.has_cases { "" } else { " --exact" });
            names.splice(..0, modules);
        }
        // The end of a name selects the test in whichever crate has it.
        None => start += " --",
    }
    Some((Invocation { folder: String::new(), start, naming: Naming::Words }, names.join("::")))
}

/// The crates that could hold the file at `path`: those that the manifest lists, and those that
/// cargo finds by their place.
fn targets(manifest: &Table, package: &str, path: &str) -> Vec<Target> {
    let text = |table: &Value, key: &str| table.get(key)?.as_str().map(String::from);
    let named = |kind: &str, name: &str, root: String| Target {
        flags: format!("--{kind} {}", word(name)),
        root,
    };
    let library = manifest.get("lib").and_then(|lib| text(lib, "path"));
    let mut all =
        vec![Target { flags: "--lib".into(), root: library.unwrap_or("src/lib.rs".into()) }];
    for (kind, home) in [("bin", "src/bin/"), ("test", "tests/"), ("example", "examples/")] {
        let listed = manifest.get(kind).and_then(Value::as_array).into_iter().flatten();
        all.extend(
            listed.filter_map(|it| Some(named(kind, &text(it, "name")?, text(it, "path")?))),
        );
        let is_found = manifest["package"].get(format!("auto{kind}s")) != Some(&false.into());
        if let Some(rest) = path.strip_prefix(home).filter(|_| is_found) {
            all.push(match rest.split_once('/') {
                Some((name, _)) => named(kind, name, format!("{home}{name}/main.rs")),
                None => named(kind, rest.trim_end_matches(".rs"), path.into()),
            });
        }
    }
    all.push(named("bin", package, "src/main.rs".into()));
    all
}

impl Target {
    /// The modules from the root file, whose text is `source`, down to the file at `path`.
    fn modules_to<'p>(&self, path: &'p str, source: &str) -> Option<Vec<&'p str>> {
        if self.root == path {
            return Some(Vec::new());
        }
        let folder = self.root.trim_end_matches(|c| c != '/');
        let below = path.strip_prefix(folder)?.strip_suffix(".rs")?;
        let modules: Vec<_> = below.trim_end_matches("/mod").split('/').collect();
        source.contains(&format!("mod {};", modules[0])).then_some(modules)
    }
}
