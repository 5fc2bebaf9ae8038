//! How much each line of a source file matters to what the code does.

use tree_sitter::Node;

use super::grammar::{Grammar, Role};
use super::{Language, LineKind};
use crate::error::Result;

const IMPORTS: [&str; 13] = [
    "export_clause",
    "import_statement",
    "import_from_statement",
    "future_import_statement",
    "import_declaration",
    "use_declaration",
    "extern_crate_declaration",
    "using_directive",
    "using_declaration",
    "preproc_include",
    "package_clause",
    "package_declaration",
    "attribute_item",
];

pub(super) fn all(language: Language, source: &[u8]) -> Result<Option<Vec<LineKind>>> {
    let Some(tree) = language.parse_if_it_fits(source)? else { return Ok(None) };
    let (grammar, root) = (Grammar::of(language), tree.root_node());
    let mut kinds = vec![LineKind::Remark; memchr::memchr_iter(b'\n', source).count() + 1];
    let mut todo = vec![(root, LineKind::Code)];
    let mut cursor = root.walk();
    while let Some((node, mut kind)) = todo.pop() {
        if node.kind().ends_with("comment") || is_docstring(node) {
            continue;
        }
        if IMPORTS.contains(&node.kind()) || !node.is_named() {
            kind = LineKind::Frame;
        }
        if node.child_count() == 0 || node.kind().contains("string") {
            for line in &mut kinds[node.start_position().row..=node.end_position().row] {
                *line = kind.max(*line);
            }
            continue;
        }
        let role = (grammar.read)(node).map(|named| named.role);
        let body = node.child_by_field_name("body");
        let body = body.filter(|_| matches!(role, Some(Role::Type | Role::Scope)));
        todo.extend(node.children(&mut cursor).map(|child| {
            (child, if body.is_some_and(|body| body != child) { LineKind::Frame } else { kind })
        }));
    }
    Ok(Some(kinds))
}

fn is_docstring(node: Node<'_>) -> bool {
    let is_python_string = |string: Node<'_>| {
        string.kind() == "string" && string.child(0).is_some_and(|it| it.kind() == "string_start")
    };
    node.kind() == "expression_statement" && node.named_child(0).is_some_and(is_python_string)
}
