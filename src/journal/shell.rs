//! What a command line does, as far as its words tell: whether it checks, or only looks around.

use crate::syntax::shell::{SimpleCommand, program_name, simple_commands};

/// Words that only launch the program that follows them.
const LAUNCHERS: [&str; 9] = ["npx", "bunx", "uvx", "exec", "run", "-m", "uv", "poetry", "bundle"];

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

const READERS: [&str; 14] = [
    "cd", "ls", "pwd", "cat", "head", "tail", "grep", "rg", "find", "wc", "nl", "which", "echo",
    "tree",
];

/// The commands that do a line's work; none, if it is past the parser's limits.
pub fn parse(line: &str) -> Vec<SimpleCommand> {
    let mut commands = simple_commands(line).unwrap_or_default();
    commands.retain(|command| !command.is_wrapper);
    commands
}

/// Whether it runs tests, a linter, a type checker or a build.
pub fn is_check(command: &SimpleCommand) -> bool {
    let words = command.words.iter().map(|word| program_name(word));
    let mut words = words.skip_while(|word| LAUNCHERS.contains(word) || word.starts_with("python"));
    let program = words.next().unwrap_or_default();
    let names_check = |word: &str| {
        CHECKS.iter().chain(&CHECKERS).any(|check| word.split([':', '-']).next() == Some(check))
    };
    CHECKERS.contains(&program) || (RUNNERS.contains(&program) && words.any(names_check))
}

/// Whether it only looks around, and so cannot be what fixed anything.
pub fn only_reads(line: &str) -> bool {
    let reads = |command: &SimpleCommand| {
        let mut written = command.replaces.iter().chain(&command.appends_to);
        let is_reader = match command.git() {
            Some(call) => ["status", "diff", "log", "show", "blame"].contains(&call.subcommand),
            None if command.program() == "sed" => command.has_argument(&["-n"]),
            None => command.words.is_empty() || READERS.contains(&command.program()),
        };
        (is_reader || command.is_wrapper) && written.all(|file| file == "/dev/null")
    };
    simple_commands(line).is_ok_and(|commands| commands.iter().all(reads))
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
            assert!(parse(line).iter().any(is_check), "{line}");
        }
        for line in [
            "cat test",
            "git checkout test",
            "npm install",
            "echo pytest",
            "git commit -m 'a; pytest'",
        ] {
            assert!(!parse(line).iter().any(is_check), "{line}");
        }
    }

    #[test]
    fn looking_around_is_told_from_writing() {
        for line in ["cd a && grep -r 'a > b; c' . 2>/dev/null | head", "bash -lc 'git -C a log'"] {
            assert!(only_reads(line), "{line}");
        }
        for line in ["cat a > b", "ls; make", r"find . -exec rm {} \;", "echo $(touch a)"] {
            assert!(!only_reads(line), "{line}");
        }
    }
}
