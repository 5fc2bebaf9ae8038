//! The stacks that have a pack of starter lessons, and telling which a repository uses.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::error::Result;
use crate::git::{Repo, Source};
use crate::path_kind::is_vendored;

/// A language with no manifest counts once it has this share of the source files: one helper
/// script does not make a Python project.
const MIN_PERCENT_OF_SOURCES: usize = 10;
const MAX_MANIFESTS: usize = 200;

/// Parts of the names of libraries that give a stack away.
const LIBRARIES: [(Stack, &[&str]); 3] = [
    (Stack::React, &["react"]),
    (
        Stack::Llm,
        &[
            "anthropic",
            "openai",
            "langchain",
            "langchain4j",
            "langgraph",
            "litellm",
            "llamaindex",
            "ollama",
            "genai",
            "semantickernel",
        ],
    ),
    (
        Stack::Sql,
        &[
            "sqlx",
            "diesel",
            "rusqlite",
            "sqlalchemy",
            "psycopg",
            "psycopg2",
            "asyncpg",
            "django",
            "prisma",
            "knex",
            "sequelize",
            "typeorm",
            "drizzle",
            "pg",
            "pgx",
            "gorm",
            "hibernate",
            "jpa",
            "jdbc",
            "entityframeworkcore",
            "dapper",
            "npgsql",
            "postgres",
            "postgresql",
            "mysql",
            "mysql2",
            "sqlite3",
        ],
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Stack {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(aliases = ["js", "typescript", "ts", "node"])]
    Javascript,
    React,
    #[value(alias = "golang")]
    Go,
    Java,
    #[value(aliases = [".net", "csharp", "c#"])]
    Dotnet,
    Sql,
    #[value(aliases = ["docker", "kubernetes", "k8s"])]
    Containers,
    Ci,
    #[value(aliases = ["ai", "rag"])]
    Llm,
}

impl Stack {
    /// The names that `applies_to` and `interests` use, sorted, each once.
    pub fn names(stacks: &[Self]) -> Vec<String> {
        let names: BTreeSet<String> = stacks.iter().map(ToString::to_string).collect();
        names.into_iter().collect()
    }

    /// The language whose dependencies a file of this name lists.
    fn of_manifest(name: &str) -> Option<Self> {
        match (name, extension(name)) {
            ("cargo.toml", _) => Some(Self::Rust),
            ("pyproject.toml" | "setup.py" | "pipfile" | "requirements.txt", _) => {
                Some(Self::Python)
            }
            ("package.json" | "deno.json", _) => Some(Self::Javascript),
            ("go.mod", _) => Some(Self::Go),
            ("pom.xml" | "build.gradle" | "build.gradle.kts", _) => Some(Self::Java),
            (_, "csproj" | "fsproj") => Some(Self::Dotnet),
            _ => None,
        }
    }

    fn of_source(name: &str) -> Option<Self> {
        match extension(name) {
            "rs" => Some(Self::Rust),
            "py" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "ts" | "jsx" | "tsx" => Some(Self::Javascript),
            "go" => Some(Self::Go),
            "java" => Some(Self::Java),
            "cs" => Some(Self::Dotnet),
            _ => None,
        }
    }

    /// A stack for which one file is evidence enough.
    fn of_tooling(path: &str, name: &str) -> Option<Self> {
        let is_compose = name.contains("compose") && matches!(extension(name), "yml" | "yaml");
        let is_ci = [
            ".github/workflows/",
            ".circleci/",
            ".gitlab-ci.yml",
            "jenkinsfile",
            "azure-pipelines",
        ]
        .iter()
        .any(|start| path.starts_with(start));
        if is_ci {
            Some(Self::Ci)
        } else if is_compose
            || name.contains("dockerfile")
            || matches!(name, "containerfile" | "chart.yaml" | "kustomization.yaml")
        {
            Some(Self::Containers)
        } else {
            (extension(name) == "sql").then_some(Self::Sql)
        }
    }
}

/// The stacks of the work tree, from its files' names and its manifests' dependencies.
pub fn detect(repo: &Repo) -> Result<Vec<Stack>> {
    if !repo.has_work_tree() {
        return Ok(Vec::new());
    }
    let mut found = BTreeSet::new();
    let mut sources: BTreeMap<Stack, usize> = BTreeMap::new();
    let mut manifests = 0;
    for candidate in repo.files(Source::WorkTree, &[""])?.under("") {
        let original = candidate.path.to_str_lossy();
        let path = original.to_lowercase();
        let name = path.rsplit('/').next().unwrap_or_default();
        if is_vendored(&path) {
            continue;
        }
        found.extend(Stack::of_tooling(&path, name));
        if let Some(language) = Stack::of_source(name) {
            *sources.entry(language).or_default() += 1;
        }
        if let Some(language) = Stack::of_manifest(name).filter(|_| !path.starts_with("docs/")) {
            found.insert(language);
            manifests += 1;
            let file = repo.root()?.join(&*original);
            // One that is sparse, deleted or unreadable has still told its language.
            if manifests <= MAX_MANIFESTS
                && file.is_file()
                && let Ok(text) = std::fs::read(file)
            {
                found.extend(libraries_in(&text.to_str_lossy()));
            }
        }
    }
    let total: usize = sources.values().sum();
    found.extend(
        sources
            .into_iter()
            .filter(|(_, files)| files * 100 >= total * MIN_PERCENT_OF_SOURCES)
            .map(|(stack, _)| stack),
    );
    Ok(found.into_iter().collect())
}

fn libraries_in(manifest: &str) -> Vec<Stack> {
    let manifest = manifest.to_lowercase();
    let words: BTreeSet<&str> = manifest.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    LIBRARIES
        .iter()
        .filter(|(_, names)| names.iter().any(|name| words.contains(name)))
        .map(|(stack, _)| *stack)
        .collect()
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}
