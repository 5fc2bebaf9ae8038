//! The definitions in a source file, found with tree-sitter.

use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::{Node, Parser};

use super::grammar::{Grammar, Named, Role};
use super::{Lookup, Syntax};
use crate::error::{Code, Context, Error, Result};
use crate::text::nearest;

/// Definitions inside more than this many others are not looked for.
const MAX_NESTING: usize = 32;
/// A longer "name" is a pattern or an expression.
const MAX_NAME_BYTES: usize = 512;
const MOST_SUGGESTED: usize = 3;

struct Definition<'t> {
    /// Its name, after those of the definitions around it.
    path: Vec<String>,
    role: Role,
    node: Node<'t>,
}

#[derive(Clone, Default)]
struct Scope {
    path: Vec<String>,
    in_function: bool,
}

pub(super) fn look_up(syntax: Syntax, source: &[u8], symbol: &str) -> Result<Lookup> {
    let grammar = Grammar::of(syntax);
    let mut parser = Parser::new();
    parser.set_language(&grammar.language).context(Code::Unsupported, "cannot load the grammar")?;
    let tree = parser.parse(source, None);
    let tree = tree.ok_or_else(|| Error::new(Code::InvalidInput, "cannot parse the file"))?;
    let all = definitions(&grammar, tree.root_node(), source);

    let wanted = path_of(symbol);
    let mut found: Vec<_> = all.iter().filter(|each| each.path.ends_with(&wanted)).collect();
    prefer(&mut found, |each| each.path == wanted);
    prefer(&mut found, |each| each.role != Role::Prototype);
    // In Java, `Cart` is the class and not also its constructors.
    found.dedup_by(|inner, outer| inner.node.end_byte() <= outer.node.end_byte());
    if found.is_empty() || wanted.is_empty() {
        return Ok(Lookup::Gone { near: near(&wanted, &all) });
    }
    let extents = found.iter().map(|each| extent(&grammar, each.node, source));
    Ok(Lookup::found(source, extents, grammar.last_wins))
}

/// The names most like `wanted`, to as many parts. Only the last part is compared, or every method
/// of a class would resemble every other.
fn near(wanted: &[String], all: &[Definition<'_>]) -> Vec<String> {
    let names: BTreeSet<&String> = all.iter().filter_map(|each| each.path.last()).collect();
    let alike =
        nearest(wanted.last().map_or("", String::as_str), names.into_iter().map(String::as_str));
    let mut near = Vec::new();
    for name in alike {
        let paths = all
            .iter()
            .map(|each| &each.path)
            .filter(|path| path.last().is_some_and(|last| last == name));
        let tails = paths.map(|path| path[path.len().saturating_sub(wanted.len())..].join("."));
        near.extend(BTreeSet::from_iter(tails));
    }
    near.truncate(MOST_SUGGESTED);
    near
}

/// Keeps only those that pass `test`, if any do.
fn prefer<T>(items: &mut Vec<T>, test: impl Fn(&T) -> bool) {
    if items.iter().any(&test) {
        items.retain(test);
    }
}

/// In the order of the file. The walk has its own stack, as syntax trees can be very deep.
fn definitions<'t>(grammar: &Grammar, root: Node<'t>, source: &[u8]) -> Vec<Definition<'t>> {
    let mut found = Vec::new();
    let mut scopes = vec![Scope::default()];
    let mut todo = vec![(root, 0)];
    let mut cursor = root.walk();
    while let Some((node, mut scope)) = todo.pop() {
        let around = &scopes[scope];
        let is_local = |named: &Named<'_>| {
            around.in_function && matches!(named.role, Role::Value | Role::Prototype)
        };
        if around.path.len() < MAX_NESTING
            && let Some(named) = (grammar.read)(node).filter(|named| !is_local(named))
        {
            let role = named.role;
            let paths = named.names.iter().map(|name| {
                let own = named.owner.iter().chain([name]).flat_map(|name| name_of(*name, source));
                around.path.iter().cloned().chain(own).collect::<Vec<_>>()
            });
            let paths: Vec<_> = paths.filter(|path| path.len() > around.path.len()).collect();
            let path = paths.first().unwrap_or(&around.path).clone();
            let inside = Scope { path, in_function: role == Role::Function };
            if role == Role::Header {
                scopes[scope] = inside;
            } else {
                scope = scopes.len();
                scopes.push(inside);
            }
            if !matches!(role, Role::Scope | Role::Header) {
                found.extend(paths.into_iter().map(|path| Definition { path, role, node }));
            }
        }
        let first_child = todo.len();
        todo.extend(node.named_children(&mut cursor).map(|child| (child, scope)));
        todo[first_child..].reverse();
    }
    found
}

fn name_of(name: Node<'_>, source: &[u8]) -> Vec<String> {
    let text = Some(&source[name.byte_range()]).filter(|text| text.len() <= MAX_NAME_BYTES);
    path_of(&text.unwrap_or_default().to_str_lossy())
}

/// The parts of `Cart.total`, `Cart<T>::total`, `Cart#total` or `Cart.prototype.total`.
fn path_of(name: &str) -> Vec<String> {
    let mut plain = String::new();
    let mut depth = 0_usize;
    for c in name.trim_end_matches("()").chars() {
        let after_type = plain.ends_with(char::is_alphanumeric) && !plain.ends_with("operator");
        match c {
            '<' if after_type => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth > 0 || c.is_whitespace() || matches!(c, '"' | '\'') => {}
            _ => plain.push(c),
        }
    }
    let parts = plain.split(['.', ':', '#']);
    parts.filter(|part| !matches!(*part, "" | "prototype")).map(String::from).collect()
}

/// The bytes of a definition, with all that decides what it means.
fn extent(grammar: &Grammar, mut node: Node<'_>, source: &[u8]) -> Range<usize> {
    // In Go, a constant's value may be its place in the group.
    let counts = |group: &Node<'_>| {
        group.kind() == "const_declaration" && source[group.byte_range()].contains_str("iota")
    };
    while let Some(parent) =
        node.parent().filter(|parent| grammar.wrappers.contains(&parent.kind()) || counts(parent))
    {
        node = parent;
    }
    start_of_attributes(node, source)..end_of_doubt(grammar, node)
}

/// Rust's attributes, TypeScript's decorators and Go's directives stand before their item.
fn start_of_attributes(node: Node<'_>, source: &[u8]) -> usize {
    let is_attribute = |node: &Node<'_>| {
        matches!(node.kind(), "attribute_item" | "decorator")
            || source[node.byte_range()].starts_with(b"//go:")
    };
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    let leading = before.take_while(|node| is_attribute(node) || node.is_extra());
    leading.filter(is_attribute).last().unwrap_or(node).start_byte()
}

/// After a syntax error, or a macro that looks like one, the parser may end a definition too soon.
/// Then everything up to the next function or type counts, so that no change to it is missed.
fn end_of_doubt(grammar: &Grammar, node: Node<'_>) -> usize {
    let starts_afresh = |node: &Node<'_>| {
        let role = (grammar.read)(*node).map(|named| named.role);
        grammar.wrappers.contains(&node.kind()) && node.kind() != "declaration"
            || matches!(role, Some(Role::Function | Role::Type | Role::Scope))
    };
    let is_in_doubt = node.has_error() || node.next_sibling().is_some_and(|next| next.is_error());
    let after = std::iter::successors(node.next_named_sibling(), Node::next_named_sibling);
    let doubtful = after.take_while(|next| is_in_doubt && !starts_afresh(next));
    // Ruby's here-documents follow the statement that they belong to.
    let heredoc = node.next_named_sibling().filter(|next| next.kind() == "heredoc_body");
    doubtful.last().or(heredoc).unwrap_or(node).end_byte()
}
