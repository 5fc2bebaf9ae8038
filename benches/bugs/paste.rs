//! Copies functions out of a file and renames their variables. It goes by a real grammar, so it
//! shares no guess with the matcher that it tests.

use std::collections::HashMap;
use std::ops::Range;

use tree_sitter::{Language, Node, Parser, Query, QueryCursor, StreamingIterator, Tree};

#[rustfmt::skip]
const FUNCTIONS: [&str; 9] = [
    "function_definition", "function_item", "function_declaration", "method_declaration",
    "function_expression", "arrow_function", "method_definition", "generator_function",
    "generator_function_declaration",
];

const PYTHON: &str = "
    (parameters (identifier) @v) (lambda_parameters (identifier) @v) (typed_parameter . (_) @v)
    (default_parameter name: (_) @v) (typed_default_parameter name: (_) @v)
    (list_splat_pattern) @v (dictionary_splat_pattern) @v (as_pattern_target (identifier) @v)
    (assignment left: (identifier) @v) (pattern_list (identifier) @v) (tuple_pattern (identifier) @v)
    (for_statement left: (_) @v) (for_in_clause left: (_) @v) (named_expression name: (_) @v)";
const RUST: &str = "
    (parameter pattern: (_) @v) (let_declaration pattern: (_) @v) (let_condition pattern: (_) @v)
    (for_expression pattern: (_) @v) (closure_parameters (identifier) @v) (match_pattern . (_) @v)";
const JAVASCRIPT: &str = "
    (formal_parameters (identifier) @v) (assignment_pattern left: (_) @v) (rest_pattern) @v
    (arrow_function parameter: (_) @v) (variable_declarator name: (identifier) @v)
    (array_pattern (identifier) @v) (shorthand_property_identifier_pattern) @v
    (catch_clause parameter: (_) @v) (for_in_statement left: (identifier) @v)";
const GO: &str = "
    (parameter_declaration name: (_) @v) (variadic_parameter_declaration name: (_) @v)
    (short_var_declaration left: (_) @v) (range_clause left: (_) @v) (var_spec name: (_) @v)";

pub struct Grammar {
    language: Language,
    /// Captures the nodes in which variables are declared.
    declarations: Query,
}

impl Grammar {
    pub fn of(extension: &str) -> Self {
        let (language, declarations) = match extension {
            "py" => (tree_sitter_python::LANGUAGE, PYTHON),
            "rs" => (tree_sitter_rust::LANGUAGE, RUST),
            "js" => (tree_sitter_javascript::LANGUAGE, JAVASCRIPT),
            _ => (tree_sitter_go::LANGUAGE, GO),
        };
        let language = language.into();
        Self { declarations: Query::new(&language, declarations).expect("a valid query"), language }
    }

    fn parse(&self, source: &str) -> Tree {
        let mut parser = Parser::new();
        parser.set_language(&self.language).expect("the grammar fits");
        parser.parse(source, None).expect("a tree")
    }

    /// Whether two versions differ in more than comments, docstrings and layout.
    pub fn differ(&self, before: &str, after: &str) -> bool {
        let code = |source: &str| {
            let (tree, mut code) = (self.parse(source), Vec::new());
            visit(tree.root_node(), &mut |node| {
                let is_docstring = node.kind() == "expression_statement"
                    && node.child(0).is_some_and(|child| child.kind() == "string");
                let is_code = !node.is_extra() && !is_docstring;
                let is_leaf = node.child_count() == 0 || node.kind() == "string_content";
                if is_code {
                    let text = if is_leaf { &source[node.byte_range()] } else { "" };
                    code.push((node.kind_id(), node.child_count() > 0, text.to_owned()));
                }
                is_code
            });
            code
        };
        code(before) != code(after)
    }

    /// The innermost functions that have any of these lines, counted from 0, with every parameter
    /// and local variable renamed. A line that is in no function brings its top-level statement.
    pub fn paste(&self, source: &str, lines: &[usize]) -> String {
        let tree = self.parse(source);
        let mut copied: Vec<Node> = lines.iter().filter_map(|line| around(&tree, *line)).collect();
        copied.sort_by_key(|node| (node.start_byte(), usize::MAX - node.end_byte()));
        copied.dedup_by(|inner, outer| inner.end_byte() <= outer.end_byte());
        copied.into_iter().map(|node| self.renamed(source, node) + "\n\n").collect()
    }

    fn renamed(&self, source: &str, copied: Node) -> String {
        let names = self.new_names(source, copied);
        let start = source[..copied.start_byte()].rfind('\n').map_or(0, |at| at + 1);
        let end = source[copied.end_byte()..]
            .find('\n')
            .map_or(source.len(), |at| copied.end_byte() + at);
        let (mut text, mut done) = (String::new(), start);
        let mut replace = |place: Range<usize>, with: String| {
            text += &source[done..place.start];
            text += &with;
            done = place.end;
        };
        // What shares the first and last lines is copied too, and may use the same variables.
        let mut root = copied;
        while let Some(parent) = root.parent() {
            root = parent;
        }
        visit(root, &mut |node| {
            let (place, old) = (node.byte_range(), &source[node.byte_range()]);
            if place.end <= start || end <= place.start {
                return false;
            }
            let is_in_macro = || {
                node.parent().and_then(|it| it.parent()).is_some_and(|it| it.kind() == "token_tree")
            };
            match names.get(old) {
                _ if place.start < start || end < place.end => {}
                Some(new) if node.kind().starts_with("shorthand_") => {
                    replace(place, format!("{old}: {new}"));
                    return false;
                }
                Some(new) if is_variable(node) => replace(place, new.clone()),
                _ if node.kind() == "string_content" && is_in_macro() => {
                    let rename = |text: String, (old, new): (&&str, &String)| {
                        let text = text.replace(&format!("{{{old}}}"), &format!("{{{new}}}"));
                        text.replace(&format!("{{{old}:"), &format!("{{{new}:"))
                    };
                    replace(place, names.iter().fold(old.to_owned(), rename));
                }
                _ => {}
            }
            true
        });
        text + &source[done..end]
    }

    /// A new name for each variable of the functions in `copied`, and of those around it.
    fn new_names<'s>(&self, source: &'s str, copied: Node) -> HashMap<&'s str, String> {
        let outermost = ancestors(copied).filter(is_function).last().unwrap_or(copied);
        let (mut names, mut cursor) = (HashMap::new(), QueryCursor::new());
        let mut matches = cursor.matches(&self.declarations, outermost, source.as_bytes());
        while let Some(found) = matches.next() {
            for declared in found.nodes_for_capture_index(0) {
                if !ancestors(declared).any(|node| is_function(&node)) {
                    continue;
                }
                visit(declared, &mut |node| {
                    let name = &source[node.byte_range()];
                    let is_local =
                        name.starts_with(char::is_lowercase) && !["self", "cls"].contains(&name);
                    if is_local && (is_variable(node) || node.kind().starts_with("shorthand_")) {
                        let new = format!("renamed{}", names.len());
                        names.entry(name).or_insert(new);
                    }
                    true
                });
            }
        }
        names
    }
}

fn around(tree: &Tree, line: usize) -> Option<Node<'_>> {
    let (mut top, mut function) = (None, None);
    visit(tree.root_node(), &mut |node| {
        let has_line = (node.start_position().row..=node.end_position().row).contains(&line);
        if has_line && node.parent().is_some() && !node.is_extra() {
            top = top.or(Some(node));
            let is_one_line = node.start_position().row == node.end_position().row;
            function = Some(node).filter(|node| is_function(node) && !is_one_line).or(function);
        }
        has_line
    });
    function.or(top)
}

fn is_function(node: &Node) -> bool {
    FUNCTIONS.contains(&node.kind())
}

/// An identifier, unless it names a member, a module or a keyword argument.
fn is_variable(node: Node) -> bool {
    let Some(parent) = node.parent().filter(|_| node.kind() == "identifier") else { return false };
    let is_field = |field: &str| parent.child_by_field_name(field) == Some(node);
    let is_after_dot = node.prev_sibling().is_some_and(|it| matches!(it.kind(), "." | "::"));
    let is_key = parent.kind() == "literal_element"
        && parent.next_sibling().is_some_and(|it| it.kind() == ":");
    let is_name = is_field("name") && (parent.kind() == "keyword_argument" || is_function(&parent));
    !(is_after_dot || is_key || is_name || is_field("path") || is_field("macro"))
}

/// The node itself, and then outwards.
fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), Node::parent)
}

/// Calls `enter` on each node in order, and on its children if it says so.
fn visit<'t>(node: Node<'t>, enter: &mut impl FnMut(Node<'t>) -> bool) {
    if enter(node) {
        node.children(&mut node.walk()).for_each(|child| visit(child, enter));
    }
}
