//! The registries that can be asked about a name: where the user's package manager would look,
//! and what an answer says.

use std::path::{Path, PathBuf};
use std::{env, fs};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
pub enum Registry {
    #[strum(to_string = "npm")]
    Npm,
    #[strum(to_string = "PyPI")]
    PyPi,
    #[strum(to_string = "Cargo")]
    Crates,
}

/// Where to look for a package manager's settings.
struct ConfigFolders<'a> {
    /// The command's folder; those above it count too.
    project: &'a Path,
    home: PathBuf,
}

impl Registry {
    /// The name in `left-pad@1`, `six>=1` or `black[d]`; `None` for an address or a path.
    pub(super) fn name_in(self, given: &str) -> Option<String> {
        let (scope, rest) = match given.split_once('/') {
            Some((scope, rest)) if self == Self::Npm && scope.starts_with('@') => {
                (Some(scope), rest)
            }
            _ => (None, given),
        };
        let is_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let name = rest.split(|c| !is_part(c)).next().filter(|name| !name.is_empty())?;
        let is_plain = !rest.contains([':', '/', '$'])
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && scope.is_none_or(|scope| scope[1..].chars().all(is_part));
        is_plain.then(|| scope.map_or(name.to_owned(), |scope| format!("{scope}/{name}")))
    }

    /// Where the registry that `installer` uses in `folder` lists a package. `None` if that is
    /// not served over HTTP.
    pub(super) fn address_of(self, name: &str, installer: &str, folder: &Path) -> Option<String> {
        let folders = ConfigFolders { project: folder, home: env::home_dir().unwrap_or_default() };
        let (base, path) = match self {
            Self::Npm => (folders.npm(name), name.replace('/', "%2f")),
            Self::PyPi => {
                let parts = name.split(['-', '_', '.']).filter(|part| !part.is_empty());
                (
                    folders.python(installer),
                    parts.collect::<Vec<_>>().join("-").to_lowercase() + "/",
                )
            }
            Self::Crates => {
                let path = match name.len() {
                    short @ (1 | 2) => format!("{short}/{name}"),
                    3 => format!("3/{}/{name}", &name[..1]),
                    _ => format!("{}/{}/{name}", &name[..2], &name[2..4]),
                };
                (folders.cargo()?.strip_prefix("sparse+")?.to_owned(), path.to_lowercase())
            }
        };
        base.starts_with("http").then(|| format!("{}/{path}", base.trim_end_matches('/')))
    }

    /// When the package was first published, if its listing says.
    pub(super) fn first_published(self, listing: &[u8]) -> Option<Timestamp> {
        #[derive(Deserialize)]
        struct NpmListing {
            time: Dated,
        }
        #[derive(Deserialize)]
        struct PyPiListing {
            files: Vec<Dated>,
        }
        #[derive(Deserialize)]
        struct Dated {
            #[serde(alias = "upload-time", alias = "pubtime")]
            created: Timestamp,
        }
        let releases = match self {
            Self::Npm => vec![serde_json::from_slice::<NpmListing>(listing).ok()?.time],
            Self::PyPi => serde_json::from_slice::<PyPiListing>(listing).ok()?.files,
            Self::Crates => {
                let lines = serde_json::Deserializer::from_slice(listing).into_iter();
                lines.collect::<Result<_, _>>().ok()?
            }
        };
        releases.iter().map(|release| release.created).min()
    }
}

impl ConfigFolders<'_> {
    fn npm(&self, name: &str) -> String {
        let user = variable(&["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"]);
        let user = user.map_or(self.home.join(".npmrc"), PathBuf::from);
        let files: Vec<_> = self.in_project(".npmrc").chain([user]).collect();
        let set = |key: &str| files.iter().find_map(|file| ini_value(file, key));
        name.split_once('/')
            .and_then(|(scope, _)| set(&format!("{scope}:registry")))
            .or_else(|| variable(&["npm_config_registry", "NPM_CONFIG_REGISTRY"]))
            .or_else(|| set("registry"))
            .unwrap_or_else(|| "https://registry.npmjs.org".into())
    }

    fn python(&self, installer: &str) -> String {
        let config =
            variable(&["XDG_CONFIG_HOME"]).map_or(self.home.join(".config"), PathBuf::from);
        let for_pip = || {
            let in_environment =
                variable(&["VIRTUAL_ENV"]).map(|it| Path::new(&it).join("pip.conf"));
            let named = variable(&["PIP_CONFIG_FILE"]).map(PathBuf::from);
            let usual = [
                config.join("pip/pip.conf"),
                self.home.join(".pip/pip.conf"),
                "/etc/pip.conf".into(),
            ];
            let mut files = named.into_iter().chain(in_environment).chain(usual);
            variable(&["PIP_INDEX_URL"])
                .or_else(|| files.find_map(|it| ini_value(&it, "index-url")))
        };
        let for_project = || {
            let pointers = [
                "/index/0/url",
                "/index-url",
                "/tool/uv/index/0/url",
                "/tool/uv/index-url",
                "/tool/poetry/source/0/url",
                "/tool/pdm/source/0/url",
            ];
            let files = self.in_project("uv.toml").chain(self.in_project("pyproject.toml"));
            let files: Vec<_> = files.chain([config.join("uv/uv.toml")]).collect();
            variable(&["UV_DEFAULT_INDEX", "UV_INDEX_URL"])
                .or_else(|| pointers.iter().find_map(|pointer| toml_value(&files, pointer)))
        };
        // Someone who has set an index for either tool would not have private names sent to PyPI.
        let set = match installer {
            "pip" | "pipx" => for_pip().or_else(for_project),
            _ => for_project().or_else(for_pip),
        };
        set.unwrap_or_else(|| "https://pypi.org/simple".into())
    }

    fn cargo(&self) -> Option<String> {
        let user = variable(&["CARGO_HOME"]).map_or(self.home.join(".cargo"), PathBuf::from);
        let files: Vec<_> =
            self.in_project(".cargo/config.toml").chain([user.join("config.toml")]).collect();
        let set = |pointer: &str| toml_value(&files, pointer);
        let default = variable(&["CARGO_REGISTRY_DEFAULT"]).or_else(|| set("/registry/default"));
        let other = default.filter(|name| name != "crates-io");
        let Some(name) = other.or_else(|| set("/source/crates-io/replace-with")) else {
            return Some("sparse+https://index.crates.io".into());
        };
        variable(&[&format!("CARGO_REGISTRIES_{}_INDEX", name.to_uppercase().replace('-', "_"))])
            .or_else(|| set(&format!("/registries/{name}/index")))
            .or_else(|| set(&format!("/source/{name}/registry")))
    }

    fn in_project(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.project.ancestors().map(move |folder| folder.join(name))
    }
}

fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| env::var(name).ok().filter(|value| !value.is_empty()))
}

/// The last value of `key` in any section. pip takes `_` for `-`.
fn ini_value(file: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let pairs = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split_once('='));
    let mut values =
        pairs.filter(|(name, _)| name.trim().replace('_', "-") == key.replace('_', "-"));
    values.next_back().map(|(_, value)| value.trim().trim_matches(['"', '\'']).to_owned())
}

/// The text at a JSON pointer in the first of `files` that has any there.
fn toml_value(files: &[PathBuf], pointer: &str) -> Option<String> {
    files.iter().find_map(|file| {
        let settings: serde_json::Value = toml::from_slice(&fs::read(file).ok()?).ok()?;
        settings.pointer(pointer)?.as_str().map(String::from)
    })
}
