//! What a command line does, as far as its words tell: checks, installs, scripts run from the
//! network.

/// Words that only wrap the program that follows them.
const WRAPPERS: [&str; 12] =
    ["sudo", "time", "env", "npx", "bunx", "uvx", "exec", "run", "-m", "uv", "poetry", "bundle"];

const CHECKERS: [&str; 22] = [
    "pytest",
    "unittest",
    "tox",
    "mypy",
    "pyright",
    "ruff",
    "ty",
    "flake8",
    "jest",
    "vitest",
    "tsc",
    "eslint",
    "biome",
    "rspec",
    "rubocop",
    "phpunit",
    "golangci-lint",
    "ctest",
    "shellcheck",
    "javac",
    "gcc",
    "clang",
];
const RUNNERS: [&str; 18] = [
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "make", "just", "mise", "mvn", "mvnw",
    "gradle", "gradlew", "dotnet", "swift", "mix", "bazel",
];
const CHECKS: [&str; 9] =
    ["test", "nextest", "check", "lint", "clippy", "vet", "build", "verify", "typecheck"];

const INSTALLERS: [&str; 16] = [
    "npm", "pnpm", "yarn", "bun", "pip", "pip3", "pipx", "uv", "poetry", "cargo", "go", "gem",
    "brew", "apt", "apt-get", "conda",
];

/// The simple commands of a command line, each as its words. Quoting is not followed.
fn steps(line: &str) -> impl Iterator<Item = Vec<&str>> {
    let words = |step| {
        str::split_whitespace(step).skip_while(|word| word.contains('=')).collect::<Vec<_>>()
    };
    // What follows `<<` is a document, not commands.
    let line = line.split("<<").next().unwrap_or(line);
    line.split(['\n', ';', '|', '&', '(', ')']).map(words).filter(|words| !words.is_empty())
}

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

fn is_wrapper(word: &str) -> bool {
    WRAPPERS.contains(&word) || program(word).starts_with("python")
}

/// Whether it runs tests, a linter, a type checker or a build.
pub fn is_check(line: &str) -> bool {
    steps(line).any(|words| {
        let mut words = words.into_iter().skip_while(|word| is_wrapper(word));
        let program = words.next().map_or("", program);
        let names_check = |word: &str| {
            CHECKS.iter().chain(&CHECKERS).any(|check| word.split([':', '-']).next() == Some(check))
        };
        CHECKERS.contains(&program) || (RUNNERS.contains(&program) && words.any(names_check))
    })
}

/// Whether it only looks around, and so cannot be what fixed anything.
pub fn only_reads(line: &str) -> bool {
    let readers = [
        "cd", "ls", "pwd", "cat", "head", "tail", "grep", "rg", "find", "wc", "nl", "which",
        "echo", "tree", "1",
    ];
    let writes = line.replace("2>", "").contains('>');
    !writes
        && steps(line).all(|words| match words.as_slice() {
            ["git", "status" | "diff" | "log" | "show" | "blame", ..] | ["sed", "-n", ..] => true,
            words => readers.contains(&program(words[0])),
        })
}

/// The packages that it installs by name, each after its installer: `npm left-pad`.
pub fn installs(line: &str) -> Vec<String> {
    let mut packages = Vec::new();
    for words in steps(line) {
        let Some(verb) =
            words.iter().position(|word| matches!(*word, "install" | "add" | "i" | "get"))
        else {
            continue;
        };
        let mut before =
            words[..verb].iter().map(|word| program(word)).filter(|word| !word.starts_with('-'));
        let installer = before.clone().next_back().filter(|word| INSTALLERS.contains(word));
        let Some(installer) =
            installer.filter(|_| before.all(|word| is_wrapper(word) || INSTALLERS.contains(&word)))
        else {
            continue;
        };
        let takes_value = [
            "-r",
            "-e",
            "-c",
            "-F",
            "--features",
            "--path",
            "--git",
            "--version",
            "--index-url",
            "--filter",
            "--group",
        ];
        let named = words[verb..]
            .windows(2)
            .filter(|pair| !takes_value.contains(&pair[0]))
            .map(|pair| pair[1].trim_matches(['"', '\'']));
        let is_name = |name: &&str| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@');
        packages.extend(
            named
                .take_while(|word| !word.contains('>') || word.contains(">="))
                .filter(is_name)
                .map(|name| format!("{installer} {name}")),
        );
    }
    packages
}

/// The address of a script that it downloads and hands straight to an interpreter.
pub fn fetched_script(line: &str) -> Option<&str> {
    let interpreters = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl", "iex"];
    let runs_input = |stage: &str| {
        let mut words = stage
            .split_whitespace()
            .skip_while(|word| *word == "sudo" || word.starts_with('-') || word.contains('='));
        // With a script or `-c` of its own, the interpreter only reads the download as data.
        words.next().is_some_and(|word| interpreters.contains(&program(word)))
            && words.next().is_none_or(|word| matches!(word, "-" | "-s" | "&&"))
    };
    let fetch = ["curl ", "wget ", "irm "].iter().find_map(|fetcher| line.find(fetcher))?;
    let (before, rest) = line.split_at(fetch);
    let is_substituted =
        ["sh <(", "sh -c \"$(", "source <(", "eval \"$("].iter().any(|form| before.ends_with(form));
    let is_piped = rest.split([';', '\n']).next()?.split('|').skip(1).any(runs_input);
    let address = rest.split([' ', '"', '\'', ')', '|']).find(|word| word.contains("://"));
    (is_substituted || is_piped).then(|| address.unwrap_or("(unknown address)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_are_told_from_other_commands() {
        for line in [
            "cd a && cargo test -q",
            "CI=1 npm run test:unit",
            "uv run ty check",
            "python3 -m pytest",
            "./gradlew build",
        ] {
            assert!(is_check(line), "{line}");
        }
        for line in ["cat test", "git checkout test", "npm install", "echo pytest"] {
            assert!(!is_check(line), "{line}");
        }
    }

    #[test]
    fn installs_name_their_packages() {
        assert_eq!(
            installs("npm i -D zod @a/b 2>&1 | tail; python -m pip install -r r.txt 'six>=1'"),
            ["npm zod", "npm @a/b", "pip six>=1"]
        );
        assert!(installs("npm install && git add a.rs && echo pip install x").is_empty());
    }

    #[test]
    fn a_download_counts_only_when_it_is_run() {
        assert_eq!(
            fetched_script("curl -fsSL https://a.test/i.sh | sudo bash -s -- -y"),
            Some("https://a.test/i.sh")
        );
        assert_eq!(
            fetched_script("sh -c \"$(curl https://a.test/i.sh)\""),
            Some("https://a.test/i.sh")
        );
        assert_eq!(fetched_script("curl https://a.test/x | python3 -m json.tool"), None);
    }
}
