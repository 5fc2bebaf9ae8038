//! Running chosen tests with `go test`.

use super::{Invocation, Naming, Project, TestCase, folders_above, word};

/// Build tags that the toolchain sets itself.
const PLATFORMS: &str =
    "linux darwin windows unix freebsd netbsd openbsd js wasm amd64 arm64 cgo race ignore";

/// The command, with each `go test` made verbose: otherwise a skipped test looks like a pass.
pub fn with_summary(command: &str) -> String {
    let verbose = |part: &str| match part.strip_prefix("go test ") {
        Some(rest) if !rest.starts_with("-C") && !rest.contains("-v") => {
            format!("go test -v {rest}")
        }
        Some(_) | None => part.to_owned(),
    };
    command.split_inclusive("&& ").map(verbose).collect()
}

pub(super) fn is_case(path: &str, name: &str) -> bool {
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|start| name.strip_prefix(start));
    path.ends_with("_test.go")
        && name != "TestMain"
        && rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

pub(super) fn invocation(
    project: &Project<'_, '_>,
    test: &TestCase,
) -> Option<(Invocation, String)> {
    let (module, path) =
        folders_above(&test.path).find(|(folder, _)| project.has(folder, "go.mod"))?;
    let package = path.rsplit_once('/').map_or(".".into(), |(folder, _)| format!("./{folder}"));
    let source = project.text(module, path)?;
    let tag = source.lines().find_map(|line| line.strip_prefix("//go:build ")).filter(|tag| {
        tag.chars().all(|c| c.is_alphanumeric() || c == '_')
            && !PLATFORMS.split(' ').any(|platform| platform == *tag)
    });
    let tags = tag.map(|tag| format!(" -tags {tag}")).unwrap_or_default();
    let start = format!("go test -v{tags} {} -run", word(&package));
    let name = match &test.parts[..] {
        [function] => function.clone(),
        // A suite's method is run by a test whose name is not known.
        _ => ".*".into(),
    };
    Some((Invocation { folder: module.into(), start, naming: Naming::WholeNames }, name))
}
