//! Running chosen tests with pytest.

use super::{Invocation, Naming, Project, TestCase, folders_above, operand};

/// Tools that keep a project's environment, by their lock files.
const MANAGERS: [(&str, &str); 4] =
    [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile.lock", "pipenv")];
/// With none of these, nothing tells pytest where to import the code from.
const SETUPS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "conftest.py"];

pub(super) fn invocation(project: &Project<'_, '_>, test: &TestCase) -> (Invocation, String) {
    let managed = folders_above(&test.path).find_map(|(folder, path)| {
        let (_, manager) =
            MANAGERS.iter().find(|(lock, tool)| project.has(folder, lock) && is_installed(tool))?;
        Some((folder, path, format!("{manager} run pytest")))
    });
    let (folder, path, start) = managed.unwrap_or_else(|| {
        let is_set_up = folders_above(&test.path)
            .any(|(folder, _)| SETUPS.iter().any(|name| project.has(folder, name)));
        ("", &test.path, if is_set_up { "pytest" } else { "PYTHONPATH=. pytest" }.into())
    });
    let name = format!("{}::{}", operand(path), test.parts.join("::"));
    (Invocation { folder: folder.into(), start, naming: Naming::Words }, name)
}

fn is_installed(program: &str) -> bool {
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(&name).is_file())
}
