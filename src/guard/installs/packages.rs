//! The packages that a command of a package manager names. One that only installs what a manifest
//! lists brings in nothing new.

use super::install::Install;
use super::registry::Registry;
use crate::ledger::InstallKind;
use crate::syntax::shell::{SimpleCommand, operands};

struct PackageManager {
    /// The ways to call it, each as the words before the packages.
    calls: &'static [&'static str],
    /// Those that fetch the one package which follows, and run it.
    launchers: &'static [&'static str],
    options_with_values: &'static str,
    registry: Option<Registry>,
}

const MANAGERS: [PackageManager; 4] = [
    PackageManager {
        calls: &[
            "npm install",
            "npm i",
            "npm add",
            "pnpm add",
            "pnpm install",
            "pnpm i",
            "yarn add",
            "yarn global add",
            "bun add",
            "bun install",
            "bun i",
        ],
        launchers: &["npx", "pnpm dlx", "yarn dlx"],
        options_with_values: "--prefix -C --dir --cwd --filter -F --workspace --registry --tag \
                              --omit --include --loglevel --cache --save-prefix",
        registry: Some(Registry::Npm),
    },
    PackageManager {
        calls: &[
            "pip install",
            "uv pip install",
            "uv add",
            "uv tool install",
            "pipx install",
            "poetry add",
            "pipenv install",
            "pdm add",
        ],
        launchers: &["uvx", "uv tool run", "pipx run"],
        options_with_values: "-r --requirement --requirements -e --editable -c --constraint -i \
                              --index --index-url --default-index --extra-index-url -f \
                              --find-links -t --target --prefix --root -p --python --group -G \
                              --optional --extra -E --source --directory --project --package \
                              --no-binary --only-binary --platform --trusted-host --timeout \
                              --upgrade-strategy --cache-dir --progress-bar --with",
        registry: Some(Registry::PyPi),
    },
    PackageManager {
        calls: &["cargo add", "cargo install", "cargo binstall"],
        launchers: &[],
        options_with_values: "-F --features -p --package --path --git --branch --tag --rev \
                              --version --registry --index --rename --root --target --bin -j \
                              --manifest-path --profile",
        registry: Some(Registry::Crates),
    },
    PackageManager {
        calls: &[
            "go get",
            "go install",
            "gem install",
            "bundle add",
            "composer require",
            "brew install",
            "apt install",
            "apt-get install",
            "dnf install",
            "yum install",
            "apk add",
            "conda install",
            "mamba install",
            "micromamba install",
            "dotnet add package",
        ],
        launchers: &[],
        options_with_values: "-v --version -c --channel -n --name -p --prefix -o --group",
        registry: None,
    },
];

/// With these, the command says where to look, and the configured registry is not the judge.
const OWN_SOURCES: &str = "--registry --index --index-url --default-index --extra-index-url -i -f \
                           --find-links --source --git --path --no-index";

pub(super) fn named_in(command: &SimpleCommand) -> Vec<Install> {
    let words = installer_words(command);
    let has_own_source = words
        .iter()
        .any(|word| OWN_SOURCES.split(' ').any(|option| word.split('=').next() == Some(option)))
        || command.variables.iter().any(|(name, _)| {
            ["INDEX", "REGISTRY"].iter().any(|part| name.to_uppercase().contains(part))
        });
    let found = MANAGERS.iter().find_map(|manager| {
        let (installer, names) = manager.packages_in(&words)?;
        let install = |name: &str| Install {
            kind: InstallKind::Package,
            installer: installer.to_owned(),
            name: name.to_owned(),
            listed: manager
                .registry
                .filter(|_| !has_own_source)
                .and_then(|registry| Some((registry, registry.name_in(name)?))),
        };
        Some(names.into_iter().filter(|name| is_from_outside(name)).map(install).collect())
    });
    found.unwrap_or_default()
}

impl PackageManager {
    /// The installer's name, and the packages.
    fn packages_in<'a>(&self, words: &'a [String]) -> Option<(&'static str, Vec<&'a str>)> {
        let named = operands(words, self.options_with_values);
        let after = |call: &'static str| {
            let start: Vec<_> = call.split(' ').collect();
            let installer = if start.contains(&"pip") { "pip" } else { start[0] };
            named.starts_with(&start).then(|| (installer, named[start.len()..].to_vec()))
        };
        let launched = || {
            let (installer, mut names) = self.launchers.iter().find_map(|call| after(call))?;
            names.truncate(1);
            // Told neither a version nor "yes", npx mostly runs what the project has installed.
            let is_fetched = |name: &&str| {
                name.rfind('@') > Some(0) || words.iter().any(|it| it == "-y" || it == "--yes")
            };
            names.retain(|name| installer != "npx" || is_fetched(name));
            Some((installer, names))
        };
        self.calls.iter().find_map(|call| after(call)).or_else(launched)
    }
}

/// Its words from the installer on, with `python -m pip` and `pip3.12` as `pip`.
fn installer_words(command: &SimpleCommand) -> Vec<String> {
    let mut words = command.words.clone();
    if let Some(first) = words.first_mut() {
        command.program().clone_into(first);
    }
    if matches!(&words[..], [runner, run, ..] if run == "run" && (runner == "uv" || runner == "poetry"))
    {
        words.drain(..2);
    }
    if matches!(&words[..], [python, module, ..] if module == "-m" && python.starts_with("py")) {
        words.drain(..2);
    }
    if let Some(pip) = words.first_mut().filter(|it| it.starts_with("pip3")) {
        pip.truncate("pip".len());
    }
    words
}

fn is_from_outside(name: &str) -> bool {
    let is_file =
        !name.contains("://") && [".whl", ".tgz", ".tar.gz"].iter().any(|it| name.ends_with(it));
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@' || c == '$')
        && !is_file
        && !name.contains("workspace:")
        && !name.starts_with("file:")
}
