//! Real code to bench on: the crates that this project builds with, as cargo has unpacked them.

use std::path::PathBuf;
use std::{env, fs};

use serde::Deserialize;
use walkdir::WalkDir;

#[derive(Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
}

pub struct Sources {
    pub registry: PathBuf,
    crates: Vec<String>,
}

impl Sources {
    pub fn find() -> Self {
        let lockfile: Lockfile =
            toml::from_str(include_str!("../../Cargo.lock")).expect("it parses");
        let folder = |package: &Package| format!("{}-{}", package.name, package.version);
        let crates: Vec<String> = lockfile.package.iter().map(folder).collect();
        Self { registry: registry_holding(&crates), crates }
    }

    /// Their paths under `registry`, always in the same order.
    pub fn rust_files(&self) -> impl Iterator<Item = String> {
        let walk = |name| WalkDir::new(self.registry.join(name)).sort_by_file_name();
        (self.crates.iter().flat_map(walk))
            .filter_map(|entry| Some(entry.ok()?.into_path()))
            .filter(|path| path.extension() == Some("rs".as_ref()))
            .filter_map(|path| Some(path.strip_prefix(&self.registry).ok()?.to_str()?.to_owned()))
    }
}

fn registry_holding(crates: &[String]) -> PathBuf {
    let home = || env::home_dir().expect("a home folder").join(".cargo");
    let sources = env::var_os("CARGO_HOME").map_or_else(home, PathBuf::from).join("registry/src");
    let registries = fs::read_dir(sources).expect("cargo has unpacked the dependencies").flatten();
    let held =
        |registry: &PathBuf| crates.iter().filter(|name| registry.join(name).exists()).count();
    registries.map(|entry| entry.path()).max_by_key(held).expect("a registry")
}
