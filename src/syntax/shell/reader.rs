//! From tree-sitter's syntax tree of a script to its commands and their words.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::command::{Script, SimpleCommand};
use crate::error::{Code, Context, Error, Result};

pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
/// Scripts within scripts and wrappers around wrappers are read again at each level.
const MAX_BYTES_READ: usize = 8 * MAX_LINE_BYTES;
const MAX_SCRIPT_DEPTH: usize = 16;
/// Longer values are not followed, so that `a=$a$a` cannot grow without end.
const MAX_VALUE_BYTES: usize = 256;
/// What starting the parser costs, counted as bytes of input.
const COST_OF_A_SCRIPT: usize = 1024;

/// The grammar takes `&&` after `<<END`, but not `;`. Either way the same commands are there.
static SEMICOLON_AFTER_DOCUMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(<<-? *['"]?[A-Za-z_]+['"]?[^;\n]*);"#).expect("the pattern is valid")
});

struct LineReader {
    commands: Vec<SimpleCommand>,
    /// The variables that the line itself has given a value so far.
    values: HashMap<String, String>,
    bytes_left: usize,
}

/// A script, and the redirections that the grammar hangs on something around their command.
struct ParsedScript<'t> {
    text: &'t str,
    redirects: HashMap<usize, Vec<Node<'t>>>,
}

/// In the order in which they are written. Of a line with a syntax error, those that can be told.
pub fn simple_commands(line: &str) -> Result<Vec<SimpleCommand>> {
    if line.len() > MAX_LINE_BYTES {
        return Err(Error::new(Code::TooLarge, "the command is longer than 1 MiB"));
    }
    let mut reader =
        LineReader { commands: Vec::new(), values: HashMap::new(), bytes_left: MAX_BYTES_READ };
    reader.script(&line.replace("\r\n", "\n"), 0)?;
    Ok(reader.commands)
}

impl LineReader {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_deep)?;
        Ok(())
    }

    /// Adds a command, and then whatever it starts. `input` is its here-document.
    fn add(&mut self, command: SimpleCommand, input: Option<String>, depth: usize) -> Result<()> {
        for mut command in std::iter::successors(Some(command), SimpleCommand::wrapped) {
            let variables = command.variables.iter().flat_map(|(name, value)| [name, value]);
            self.spend(command.words.iter().chain(variables).map(|it| it.len() + 8).sum())?;
            let script = command.shell_script(input.as_deref());
            command.is_wrapper = script.is_some() || command.wrapped().is_some();
            let (variables, first) = (command.variables.clone(), self.commands.len() + 1);
            self.commands.push(command);
            if let Some(script) = script {
                self.script(&script, depth + 1)?;
                let inherited: usize = variables.iter().map(|it| it.0.len() + it.1.len()).sum();
                self.spend(inherited.saturating_mul(self.commands.len() - first))?;
                for inner in &mut self.commands[first..] {
                    inner.variables.splice(..0, variables.iter().cloned());
                }
            }
        }
        Ok(())
    }

    fn script(&mut self, text: &str, depth: usize) -> Result<()> {
        if depth > MAX_SCRIPT_DEPTH {
            return Err(too_deep());
        }
        self.spend(text.len() + COST_OF_A_SCRIPT)?;
        let mut parser = crate::syntax::meter::parser();
        let bash = tree_sitter_bash::LANGUAGE.into();
        parser.set_language(&bash).context(Code::Unsupported, "cannot load the shell's grammar")?;
        let tree = parser.parse(text, None);
        let tree = tree.ok_or_else(|| Error::new(Code::Unsupported, "cannot parse the command"))?;
        if tree.root_node().has_error()
            && let Cow::Owned(mended) = SEMICOLON_AFTER_DOCUMENT.replace_all(text, "$1 &&")
        {
            return self.script(&mended, depth + 1);
        }
        let mut script = ParsedScript { text, redirects: HashMap::new() };

        // Each node with whether its output is interpreted. A long list is a deep tree.
        let mut open = vec![(tree.root_node(), false)];
        while let Some((node, is_interpreted)) = open.pop() {
            let mut inner: Vec<_> = children(node).map(|child| (child, is_interpreted)).collect();
            match node.kind() {
                "redirected_statement" => {
                    if let Some(command) = node.child_by_field_name("body").and_then(last_command) {
                        let redirects = children(node).skip(1);
                        script.redirects.entry(command.id()).or_default().extend(redirects);
                        let reads_script = self.reads_script(command, &script)?;
                        inner[1..].iter_mut().for_each(|redirect| redirect.1 = reads_script);
                    }
                }
                "pipeline" => {
                    let mut is_interpreted = is_interpreted;
                    for stage in inner.iter_mut().rev() {
                        stage.1 = is_interpreted;
                        if let Some(command) = last_command(stage.0) {
                            is_interpreted |= self.reads_script(command, &script)?;
                        }
                    }
                }
                "command" | "declaration_command" | "variable_assignment" => {
                    let (command, input) = self.command(node, &script)?;
                    let runs = command.innermost();
                    for (child, is_interpreted) in &mut inner {
                        *is_interpreted = match runs.script() {
                            Some(Script::Input) => child.kind().ends_with("redirect"),
                            Some(Script::Inline(word) | Script::File(word)) => {
                                word == self.word(*child, text).0
                            }
                            None => false,
                        };
                    }
                    // An assignment that belongs to this command is no command of its own.
                    inner =
                        inner.into_iter().flat_map(|(child, it)| values_of(child, it)).collect();
                    if node.kind() != "command" {
                        self.remember(&command);
                    }
                    self.add(SimpleCommand { is_interpreted, ..command }, input, depth)?;
                }
                _ => {}
            }
            open.extend(inner.into_iter().rev());
        }
        Ok(())
    }

    fn reads_script(&mut self, node: Node<'_>, script: &ParsedScript<'_>) -> Result<bool> {
        let (command, input) = self.command(node, script)?;
        Ok(input.is_none() && command.innermost().script() == Some(Script::Input))
    }

    fn remember(&mut self, command: &SimpleCommand) {
        for (name, value) in &command.variables {
            if command.is_dynamic || value.len() > MAX_VALUE_BYTES {
                self.values.remove(name);
            } else {
                self.values.insert(name.clone(), value.clone());
            }
        }
    }

    /// The command, and its here-document or here-string.
    fn command(
        &mut self,
        node: Node<'_>,
        script: &ParsedScript<'_>,
    ) -> Result<(SimpleCommand, Option<String>)> {
        self.spend(node.byte_range().len())?;
        let (mut command, mut input, text) = (SimpleCommand::default(), None, script.text);
        let mut parts: Vec<_> = match node.kind() {
            "variable_assignment" => vec![node],
            "declaration_command" => node.child(0).into_iter().chain(children(node)).collect(),
            _ => children(node).collect(),
        };
        parts.extend(script.redirects.get(&node.id()).into_iter().flatten());
        parts.reverse();
        while let Some(part) = parts.pop() {
            let field = |name| Vec::from_iter(part.children_by_field_name(name, &mut part.walk()));
            match part.kind() {
                "variable_assignment" => {
                    let [name, value] = ["name", "value"].map(|name| {
                        field(name).pop().map(|it| self.word(it, text)).unwrap_or_default()
                    });
                    command.is_dynamic |= value.1;
                    command.variables.push((name.0, value.0));
                }
                // The grammar takes the arguments that follow a file's name for more files.
                "file_redirect" => {
                    let mut files = field("destination").into_iter();
                    let file = files.next().map(|file| self.word(file, text).0);
                    let mut tokens = (0..2).filter_map(|at| part.child(at));
                    match tokens.find(|token| !token.is_named()).map(|token| token.kind()) {
                        Some(">" | ">|" | "&>") => command.replaces.extend(file),
                        Some(">>" | "&>>") => command.appends_to.extend(file),
                        _ => {}
                    }
                    parts.extend(files.rev());
                }
                "heredoc_redirect" => {
                    let body = children(part).find(|child| child.kind() == "heredoc_body");
                    input = body.map(|body| text[body.byte_range()].to_owned());
                    parts.extend([field("argument"), field("redirect")].concat().into_iter().rev());
                }
                "herestring_redirect" => {
                    input = children(part).last().map(|word| self.word(word, text).0);
                }
                "comment" | "subshell" => {}
                _ => {
                    let (word, is_dynamic) = self.word(part, text);
                    command.is_dynamic |= is_dynamic;
                    let is_bare = text[part.byte_range()].starts_with('$');
                    if is_bare && !is_dynamic && !text[part.byte_range()].contains(['\'', '"']) {
                        command.words.extend(word.split_whitespace().map(String::from));
                    } else {
                        command.words.push(word);
                    }
                }
            }
        }
        Ok((command, input))
    }

    /// A word without its quotes, and whether any of it is left for the shell to expand.
    fn word(&self, node: Node<'_>, text: &str) -> (String, bool) {
        let written = &text[node.byte_range()];
        match node.kind() {
            "command_name" | "concatenation" | "translated_string" => {
                let mut cursor = node.walk();
                let pieces: Vec<_> =
                    node.children(&mut cursor).map(|it| self.word(it, text)).collect();
                (pieces.iter().map(|it| it.0.as_str()).collect(), pieces.iter().any(|it| it.1))
            }
            "string" => {
                let (mut word, mut is_dynamic) = (String::new(), false);
                let mut from = node.start_byte();
                for expansion in children(node).filter(|it| it.kind() != "string_content") {
                    // The grammar counts the space before an expansion as part of it.
                    let start =
                        expansion.end_byte() - text[expansion.byte_range()].trim_start().len();
                    let (value, is_unknown) = self.word(expansion, text);
                    word.extend([
                        &text[from..start],
                        &value.replace('\\', r"\\").replace('"', "\\\""),
                    ]);
                    (from, is_dynamic) = (expansion.end_byte(), is_dynamic | is_unknown);
                }
                (unquoted(&(word + &text[from..node.end_byte()])), is_dynamic)
            }
            "simple_expansion" | "expansion" => {
                match self.values.get(written.trim_start().trim_matches(['$', '{', '}'])) {
                    Some(value) => (value.clone(), false),
                    None => (written.trim_start().to_owned(), true),
                }
            }
            "ansi_c_string" => (unquoted(&written[1..]), false),
            "word" | "raw_string" => (unquoted(written), false),
            kind => {
                let is_dynamic = kind.ends_with("substitution") || kind.ends_with("expansion");
                (written.trim_start().to_owned(), is_dynamic)
            }
        }
    }
}

fn too_deep() -> Error {
    Error::new(Code::TooLarge, "the command is nested too deeply")
}

fn unquoted(word: &str) -> String {
    let split = shell_words::split(word).ok().filter(|words| words.len() == 1);
    split.and_then(|mut words| words.pop()).unwrap_or_else(|| word.to_owned())
}

fn children(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    Vec::from_iter(node.named_children(&mut node.walk())).into_iter()
}

fn values_of(node: Node<'_>, is_interpreted: bool) -> Vec<(Node<'_>, bool)> {
    match node.kind() {
        "variable_assignment" => children(node).map(|value| (value, false)).collect(),
        _ => vec![(node, is_interpreted)],
    }
}

/// The command that takes a statement's redirections.
fn last_command(statement: Node<'_>) -> Option<Node<'_>> {
    let mut node = statement;
    while node.kind() != "command" {
        node = node.child_by_field_name("body").or_else(|| children(node).last())?;
    }
    Some(node)
}
