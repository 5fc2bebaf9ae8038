//! The definitions in a source file, found with tree-sitter.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteSlice;
use tree_sitter::Node;

use super::definition::LineStarts;
use super::grammar::{Grammar, MAX_NAME_BYTES, MAX_NESTING, Named, Role};
use super::titles::{self, Titled};
use super::{Definition, DefinitionKind, Language, Lookup};
use crate::error::Result;
use crate::text::nearest;

const MOST_SUGGESTED: usize = 3;
/// Each definition has its own copy of the names around it. This is the memory for them all.
const MAX_PATH_BYTES: usize = 200 << 20;

/// The bytes that one symbol stands for.
type Extents = Vec<Range<usize>>;

struct Declared<'t> {
    /// Its name, after those of the definitions around it.
    path: Vec<String>,
    role: Role,
    node: Node<'t>,
}

#[derive(Clone, Default)]
struct EnclosingScope {
    path: Vec<String>,
    in_function: bool,
}

/// A parsed file.
struct Module<'t> {
    grammar: &'t Grammar,
    source: &'t [u8],
    declared: Vec<Declared<'t>>,
    tests: Vec<Titled>,
}

pub(super) fn look_up(language: Language, source: &[u8], symbol: &str) -> Result<Option<Lookup>> {
    with_module(language, source, |module| match module.extents(symbol) {
        extents if extents.is_empty() => Lookup::Gone { near: module.near(symbol) },
        extents => Lookup::found(source, extents.into_iter(), module.grammar.last_wins),
    })
}

pub(super) fn extents(
    language: Language,
    source: &[u8],
    symbols: &[&str],
) -> Result<Option<Vec<Extents>>> {
    with_module(language, source, |module| symbols.iter().map(|it| module.extents(it)).collect())
}

pub(super) fn outline(language: Language, source: &[u8]) -> Result<Option<Vec<Definition>>> {
    let lines = LineStarts::of(source);
    let separator = if matches!(language, Language::Rust | Language::Cpp) { "::" } else { "." };
    with_module(language, source, |module| {
        let declared = module.declared.iter().filter_map(|each| {
            let kind = match each.role {
                Role::Function | Role::Prototype => DefinitionKind::Function,
                Role::Type => DefinitionKind::Type,
                Role::Value => DefinitionKind::Value,
                Role::Scope | Role::Header => return None,
            };
            let lines = lines.around(&extent(module.grammar, each.node, source));
            Some(Definition {
                name: each.path.join(separator),
                parts: each.path.clone(),
                kind,
                lines,
            })
        });
        let taken: BTreeSet<_> =
            module.declared.iter().filter_map(|each| each.path.last()).collect();
        let tests = module.tests.iter().map(|test| {
            let name = test.name();
            let is_taken = path_of(&name).last().is_some_and(|last| taken.contains(last));
            Definition {
                name: if is_taken { format!("> {name}") } else { name },
                parts: test.titles.clone(),
                kind: test.kind,
                lines: lines.around(&test.extent),
            }
        });
        let mut all: Vec<_> = declared.chain(tests).collect();
        all.sort_by_key(|each| (each.lines.start, Reverse(each.lines.end)));
        all
    })
}

/// `None` if the file is too large to take apart.
fn with_module<T>(
    language: Language,
    source: &[u8],
    read: impl Fn(&Module<'_>) -> T,
) -> Result<Option<T>> {
    let grammar = Grammar::of(language);
    let Some(tree) = language.parse_if_it_fits(source)? else { return Ok(None) };
    let module = |declared| {
        let tests = titles::all(language, tree.root_node(), source);
        read(&Module { grammar: &grammar, source, declared, tests })
    };
    Ok(declarations(&grammar, tree.root_node(), source).map(module))
}

impl Module<'_> {
    /// A name means a declaration if there is one; Ruby has a method `*`.
    fn extents(&self, symbol: &str) -> Vec<Range<usize>> {
        let wanted = path_of(symbol);
        let mut found = self.named(&wanted);
        if let Some((_, owner)) = wanted.split_last().filter(|(last, _)| *last == "*")
            && found.is_empty()
        {
            found = self.with_members(owner);
        }
        if found.is_empty() || symbol.starts_with('>') {
            return self.titled(symbol);
        }
        // In Java, `Cart` is the class and not also its constructors.
        found.dedup_by(|inner, outer| inner.node.end_byte() <= outer.node.end_byte());
        found.iter().map(|each| extent(self.grammar, each.node, self.source)).collect()
    }

    fn named(&self, wanted: &[String]) -> Vec<&Declared<'_>> {
        let is_named = |each: &&Declared<'_>| {
            each.role != Role::Scope && !wanted.is_empty() && each.path.ends_with(wanted)
        };
        let mut found: Vec<_> = self.declared.iter().filter(is_named).collect();
        prefer(&mut found, |each| each.path == wanted);
        prefer(&mut found, |each| each.role != Role::Prototype);
        found
    }

    /// A type, its `impl` blocks, and the methods that stand outside it.
    fn with_members(&self, owner: &[String]) -> Vec<&Declared<'_>> {
        let belongs = |each: &&Declared<'_>| {
            !owner.is_empty() && each.path.windows(owner.len()).any(|names| names == owner)
        };
        let mut found: Vec<_> = self.declared.iter().filter(belongs).collect();
        prefer(&mut found, |each| each.path.starts_with(owner));
        found
    }

    fn titled(&self, name: &str) -> Vec<Range<usize>> {
        let tests = self.tests.iter().filter(|test| test.answers_to(name));
        let extents = tests.flat_map(|test| {
            test.suites.iter().map(|start| *start..start + 1).chain([test.extent.clone()])
        });
        extents.collect()
    }

    fn near(&self, symbol: &str) -> Vec<String> {
        let mut names = near(&path_of(symbol), &self.declared);
        if names.is_empty() {
            let tests: Vec<_> = self.tests.iter().map(Titled::name).collect();
            let alike = nearest(symbol, tests.iter().map(String::as_str));
            names.extend(alike.into_iter().map(String::from));
        }
        names
    }
}

/// The names most like `wanted`, to as many parts. Only the last part is compared, or every method
/// of a class would resemble every other.
fn near(wanted: &[String], all: &[Declared<'_>]) -> Vec<String> {
    let all = || all.iter().filter(|each| each.role != Role::Scope);
    let names: BTreeSet<&String> = all().filter_map(|each| each.path.last()).collect();
    let alike =
        nearest(wanted.last().map_or("", String::as_str), names.into_iter().map(String::as_str));
    let mut near = Vec::new();
    for name in alike {
        let paths = all()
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
fn declarations<'t>(grammar: &Grammar, root: Node<'t>, source: &[u8]) -> Option<Vec<Declared<'t>>> {
    let (mut found, mut room) = (Vec::new(), MAX_PATH_BYTES);
    let mut scopes = vec![EnclosingScope::default()];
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
            let names = paths.iter().chain([&path]).flatten();
            room = room.checked_sub(names.map(|name| name.len() + 200).sum())?;
            let inside = EnclosingScope { path, in_function: role == Role::Function };
            if role == Role::Header {
                scopes[scope] = inside;
            } else {
                scope = scopes.len();
                scopes.push(inside);
            }
            if role != Role::Header {
                found.extend(paths.into_iter().map(|path| Declared { path, role, node }));
            }
        }
        let first_child = todo.len();
        todo.extend(node.named_children(&mut cursor).map(|child| (child, scope)));
        todo[first_child..].reverse();
    }
    Some(found)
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
