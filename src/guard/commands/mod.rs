//! Shell commands that an agent must not run: those that a lesson rules out, and those that get
//! around the gate.

mod bypass;

pub use bypass::GateParts;

use super::lines::allowed_on;
use crate::lesson::{Lesson, Severity};
use crate::syntax::shell::{SimpleCommand, program_name, simple_commands};

/// A lesson, and the one of its `commands` that a line runs.
pub struct RuledOut<'a> {
    pub lesson: &'a Lesson,
    pub rule: &'a str,
    pub severity: Severity,
}

/// The lessons that rule out some of `commands`, which are those of `line`.
pub fn ruled_out<'a>(
    lessons: &'a [Lesson],
    branch: &str,
    line: &str,
    commands: &[SimpleCommand],
) -> Vec<RuledOut<'a>> {
    let last = line.trim_end().lines().last().unwrap_or_default();
    let comment = last.rsplit_once('#').map_or("", |(_, comment)| comment);
    let allowed = allowed_on(comment.as_bytes(), &(0..comment.len()));
    let vocabulary = vocabulary(commands);
    let found = |lesson: &'a Lesson| {
        let mut rules = lesson.commands.iter().filter(|rule| could_match(rule, &vocabulary));
        let rule = rules.find(|rule| matches(rule, commands))?;
        Some(RuledOut { lesson, rule, severity: *lesson.severity })
    };
    let binding = lessons.iter().filter(|it| !it.skips(branch) && !allowed.contains(&it.id));
    binding.filter_map(found).collect()
}

fn vocabulary(commands: &[SimpleCommand]) -> String {
    let variables = commands.iter().flat_map(|it| &it.variables).flat_map(|it| [&it.0, &it.1]);
    let files = commands.iter().flat_map(|it| it.replaces.iter().chain(&it.appends_to));
    let words = commands.iter().flat_map(|it| &it.words).chain(variables).chain(files);
    words.flat_map(|word| [word, " "]).collect()
}

/// Spares the parser the rules that have a word which the line lacks: nearly all of them.
fn could_match(rule: &str, vocabulary: &str) -> bool {
    let names = rule.split_whitespace().map(program_name);
    names
        .flat_map(|name| name.split(|c: char| !c.is_alphanumeric()))
        .all(|it| vocabulary.contains(it))
}

/// A rule of several commands, such as `curl | sh`, needs each of them.
fn matches(rule: &str, commands: &[SimpleCommand]) -> bool {
    let wanted = simple_commands(rule).unwrap_or_default();
    !wanted.is_empty() && wanted.iter().all(|rule| commands.iter().any(|it| is_like(it, rule)))
}

/// The same program, with the rule's words among its own, in order.
fn is_like(command: &SimpleCommand, rule: &SimpleCommand) -> bool {
    let has_words = |words: &[String], wanted: &[String]| {
        let mut words = words.iter();
        wanted.iter().all(|wanted| {
            let is_option = wanted.starts_with("--");
            words.any(|it| it == wanted || (is_option && it.split('=').next() == Some(wanted)))
        })
    };
    let has_all = |files: &[String], wanted: &[String]| wanted.iter().all(|it| files.contains(it));
    let runs_it = match (command.git(), rule.git()) {
        // `git stash push` and `git commit -m push` are no pushes.
        (Some(call), Some(wanted)) if wanted.config.is_empty() => {
            call.subcommand == wanted.subcommand && has_words(call.arguments, wanted.arguments)
        }
        _ if rule.words.is_empty() => true,
        _ => {
            command.program() == rule.program() && has_words(command.arguments(), rule.arguments())
        }
    };
    runs_it
        && rule.variables.iter().all(|variable| command.variables.contains(variable))
        && has_all(&command.replaces, &rule.replaces)
        && has_all(&command.appends_to, &rule.appends_to)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_matches_by_program_and_then_by_words_in_order() {
        for (rule, line, expected) in [
            ("git push --force", "git -C app push origin main --force", true),
            ("git push --force", "git push --force-with-lease", false),
            ("git push", "git stash push && git commit -m push", false),
            ("npm install", "cd web && CI=1 sudo /usr/bin/npm --silent 'install' x", true),
            ("npm install", "pnpm install; echo npm install; npm ci", false),
            ("pip install", "uv pip install x", false),
            ("sudo pip install", "sudo -H pip install x", true),
            ("sudo pip install", "pip install x; sudo true", false),
            ("make deploy --env", "make deploy --env=prod", true),
            ("make a b", "make b a", false),
            ("./bin/deploy.sh", "cd bin && ./deploy.sh", true),
            ("curl | sh", "curl -s x | sh", true),
            ("curl | sh", "curl -s x.sh | less", false),
            ("SAFE=0 make", "env SAFE=0 make all", true),
            ("SAFE=0 make", "SAFE=1 make -j0", false),
            ("echo > .env", "echo x > .env", true),
            ("echo > .env", "echo .env", false),
            ("# nothing", "nothing", false),
        ] {
            let commands = simple_commands(line).unwrap();
            let found = could_match(rule, &vocabulary(&commands)) && matches(rule, &commands);
            assert_eq!(found, expected, "{rule} in {line}");
        }
    }
}
