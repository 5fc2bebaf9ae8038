//! Tests that are calls, and so have a title where other definitions have a name.

use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::grammar::{MAX_NAME_BYTES, MAX_NESTING};
use super::{DefinitionKind, Language};
use crate::text::one_line;

const TESTS: [&str; 6] = ["it", "test", "specify", "fit", "xit", "xtest"];
const SUITES: [&str; 6] = ["describe", "suite", "context", "fdescribe", "xdescribe", "xcontext"];

/// A call such as `it("adds tax", …)` or `describe.each(carts)("Cart", …)`.
pub(super) struct Titled {
    /// Its title, after those of the suites around it.
    pub titles: Vec<String>,
    pub kind: DefinitionKind,
    pub extent: Range<usize>,
    /// Where each suite around it starts: a `.skip` there switches it off.
    pub suites: Vec<usize>,
}

impl Titled {
    /// Whether `name` is its title, after those of any number of its suites.
    pub fn answers_to(&self, name: &str) -> bool {
        let wanted = parts(name);
        !wanted.is_empty() && parts(&self.titles.join(">")).ends_with(&wanted)
    }

    pub fn name(&self) -> String {
        Vec::from_iter(self.titles.iter().map(|title| listable(title))).join(" > ")
    }
}

/// In the order of the file.
pub(super) fn all(language: Language, root: Node<'_>, source: &[u8]) -> Vec<Titled> {
    match language {
        Language::JavaScript | Language::TypeScript | Language::Tsx => in_script(root, source),
        Language::Rust => in_rust(root, source),
        _ => Vec::new(),
    }
}

/// Macros such as `check!(adds_tax, …)`, in a module of tests or with `test` in their names.
fn in_rust(root: Node<'_>, source: &[u8]) -> Vec<Titled> {
    let text = |node: Node<'_>| source[node.byte_range()].to_str_lossy().into_owned();
    let test = |call: Node<'_>, modules: &[String]| {
        let name = text(call.child_by_field_name("macro")?);
        let arguments = call.named_child(1)?;
        let title = arguments.child(1).filter(|title| title.kind() == "identifier")?;
        let is_test = modules.iter().chain([&name]).any(|name| name.contains("test"));
        (is_test && arguments.child(2)?.kind() == ",").then(|| Titled {
            titles: [modules, &[text(title)]].concat(),
            kind: DefinitionKind::Test,
            extent: call.byte_range(),
            suites: Vec::new(),
        })
    };
    let (mut found, mut todo) = (Vec::new(), vec![(root, Vec::new())]);
    while let Some((list, modules)) = todo.pop() {
        for item in list.named_children(&mut list.walk()) {
            let field = |name| item.child_by_field_name(name);
            match (item.kind(), field("name").zip(field("body"))) {
                ("mod_item", Some((name, body))) if modules.len() < MAX_NESTING => {
                    todo.push((body, [&modules[..], &[text(name)]].concat()));
                }
                ("expression_statement", _) => {
                    found.extend(item.named_child(0).and_then(|call| test(call, &modules)));
                }
                _ => found.extend(test(item, &modules)),
            }
        }
    }
    found.sort_by_key(|test| test.extent.start);
    found
}

fn in_script(root: Node<'_>, source: &[u8]) -> Vec<Titled> {
    let mut found: Vec<Titled> = Vec::new();
    let mut todo = vec![(root, None::<usize>)];
    let mut cursor = root.walk();
    while let Some((node, mut suite)) = todo.pop() {
        if let Some((kind, title)) = read(node, source) {
            let (mut titles, suites) = suite.map_or_else(Default::default, |index| {
                let around = &found[index];
                (around.titles.clone(), [&around.suites[..], &[around.extent.start]].concat())
            });
            titles.push(title);
            let is_leaf = kind == DefinitionKind::Test || titles.len() == MAX_NESTING;
            suite = Some(found.len());
            found.push(Titled { titles, kind, extent: node.byte_range(), suites });
            if is_leaf {
                continue;
            }
        }
        let first_child = todo.len();
        todo.extend(node.named_children(&mut cursor).map(|child| (child, suite)));
        todo[first_child..].reverse();
    }
    found
}

fn read(call: Node<'_>, source: &[u8]) -> Option<(DefinitionKind, String)> {
    let arguments =
        call.child_by_field_name("arguments").filter(|all| all.kind() == "arguments")?;
    let title = arguments.named_child(0).filter(|_| arguments.named_child_count() > 1)?;
    let callee = &source[call.child_by_field_name("function")?.byte_range()];
    let end = callee.iter().position(|byte| !byte.is_ascii_alphanumeric() && *byte != b'.');
    let words: Vec<&str> =
        callee[..end.unwrap_or(callee.len())].to_str().ok()?.split('.').collect();
    let kind = match words[..] {
        [.., "each" | "for"] if end.is_none() => return None,
        ["test", "describe", ..] => DefinitionKind::Suite,
        [first, ..] if SUITES.contains(&first) => DefinitionKind::Suite,
        [first, ..] if TESTS.contains(&first) => DefinitionKind::Test,
        _ => return None,
    };
    (title.byte_range().len() <= MAX_NAME_BYTES).then(|| (kind, text_of(title, source)))
}

/// What is only known when the test runs is written `${…}`.
fn text_of(title: Node<'_>, source: &[u8]) -> String {
    let written = |node: Node<'_>| source[node.byte_range()].to_str_lossy().into_owned();
    if !matches!(title.kind(), "string" | "template_string") {
        return format!("${{{}}}", written(title));
    }
    let piece = |node: Node<'_>| match (node.kind(), written(node)) {
        ("escape_sequence", text) if text.ends_with(char::is_alphanumeric) => {
            format!("${{{text}}}")
        }
        ("escape_sequence", text) => text[1..].to_owned(),
        (_, text) => text,
    };
    title.named_children(&mut title.walk()).map(piece).collect()
}

/// Commas and braces would split a list of patterns, so a name may leave them out.
fn listable(title: &str) -> String {
    one_line(&title.replace([',', '{', '}'], ""))
}

fn parts(name: &str) -> Vec<String> {
    name.split('>').map(listable).filter(|part| !part.is_empty()).collect()
}
