//! What counts as a definition in each language.
//!
//! The grammars' own tag queries would do for navigation, but they leave out constants and
//! decorators, and C's stop short of the body. Compiling one also takes longer than parsing a file.

use tree_sitter::Node;

use super::Language;

/// Definitions inside more than this many others are not looked for.
pub(super) const MAX_NESTING: usize = 32;
/// A longer "name" is a pattern or an expression.
pub(super) const MAX_NAME_BYTES: usize = 512;

pub struct Grammar {
    /// What a node defines, if anything.
    pub read: for<'t> fn(Node<'t>) -> Option<Named<'t>>,
    /// Kinds of parent that belong to the definition inside them.
    pub wrappers: &'static [&'static str],
    /// Whether, of two definitions with one name, the later replaces the earlier.
    pub last_wins: bool,
}

pub struct Named<'t> {
    pub role: Role,
    /// The type that the node belongs to, though it stands outside it.
    pub owner: Option<Node<'t>>,
    /// `a, b = 1, 2` has two.
    pub names: Vec<Node<'t>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Function,
    /// A class, a module or another type.
    Type,
    /// A constant, variable or field. Inside a function it is no definition.
    Value,
    /// A C declaration, which stands in for a definition that is in another file.
    Prototype,
    /// Only lends its name to what is inside it, as Rust's `impl` does.
    Scope,
    /// Lends its name to the rest of the file.
    Header,
}

impl Grammar {
    pub(super) fn of(language: Language) -> Self {
        const SCRIPT: &[&str] = &[
            "export_statement",
            "lexical_declaration",
            "variable_declaration",
            "ambient_declaration",
        ];
        const C: &[&str] = &["template_declaration", "type_definition", "declaration"];
        const FIELDS: &[&str] =
            &["variable_declaration", "field_declaration", "constant_declaration"];

        let last_wins = matches!(
            language,
            Language::Python
                | Language::JavaScript
                | Language::Ruby
                | Language::Tsx
                | Language::TypeScript
        );
        let grammar = |read, wrappers| Self { read, wrappers, last_wins };
        match language {
            Language::Rust => grammar(rust, &[]),
            Language::Python => grammar(python, &["decorated_definition"]),
            Language::JavaScript | Language::TypeScript | Language::Tsx => grammar(script, SCRIPT),
            Language::Go => grammar(go, &[]),
            Language::Java | Language::CSharp => grammar(java_or_c_sharp, FIELDS),
            Language::C | Language::Cpp => grammar(c, C),
            Language::Ruby => grammar(ruby, &[]),
        }
    }
}

fn named<'t>(node: Node<'t>, role: Role, field: &str) -> Option<Named<'t>> {
    let mut cursor = node.walk();
    let names = node.children_by_field_name(field, &mut cursor).filter(Node::is_named);
    let names: Vec<_> = names.collect();
    (!names.is_empty()).then_some(Named { role, owner: None, names })
}

/// `Cart`, in `&mut shop::Cart<T>` or `(c *Cart[T])`.
fn type_name(node: Node<'_>) -> Option<Node<'_>> {
    let mut cursor = node.walk();
    (0..node.descendant_count()).find_map(|index| {
        cursor.goto_descendant(index);
        Some(cursor.node())
            .filter(|node| matches!(node.kind(), "type_identifier" | "primitive_type"))
    })
}

fn rust(node: Node<'_>) -> Option<Named<'_>> {
    let role = match node.kind() {
        "function_item" | "function_signature_item" | "macro_definition" => Role::Function,
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "mod_item"
        | "associated_type" => Role::Type,
        "const_item" | "static_item" | "field_declaration" => Role::Value,
        "impl_item" => {
            let name = type_name(node.child_by_field_name("type")?)?;
            return Some(Named { role: Role::Scope, owner: None, names: vec![name] });
        }
        _ => return None,
    };
    named(node, role, "name")
}

fn python(node: Node<'_>) -> Option<Named<'_>> {
    match node.kind() {
        "function_definition" => named(node, Role::Function, "name"),
        "class_definition" => named(node, Role::Type, "name"),
        "assignment" | "augmented_assignment" | "type_alias_statement" => {
            named(node, Role::Value, "left")
        }
        _ => None,
    }
}

/// JavaScript and TypeScript.
fn script(node: Node<'_>) -> Option<Named<'_>> {
    let holding = |field| {
        let value = node.child_by_field_name(field).map(|value| value.kind());
        let is_function = matches!(value, Some("arrow_function" | "function_expression"));
        if is_function { Role::Function } else { Role::Value }
    };
    match node.kind() {
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "method_definition"
        | "method_signature"
        | "abstract_method_signature" => named(node, Role::Function, "name"),
        "class"
        | "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "type_alias_declaration"
        | "enum_declaration"
        | "internal_module"
        | "module" => named(node, Role::Type, "name"),
        "variable_declarator" | "public_field_definition" => named(node, holding("value"), "name"),
        // It has no name, but its variables are local all the same.
        "arrow_function" | "function_expression" => {
            Some(Named { role: Role::Function, owner: None, names: Vec::new() })
        }
        "field_definition" => named(node, holding("value"), "property"),
        "pair" => named(node, holding("value"), "key"),
        "assignment_expression" => named(node, holding("right"), "left"),
        _ => None,
    }
}

fn go(node: Node<'_>) -> Option<Named<'_>> {
    match node.kind() {
        "function_declaration" | "method_elem" => named(node, Role::Function, "name"),
        "method_declaration" => {
            let owner = type_name(node.child_by_field_name("receiver")?);
            Some(Named { owner, ..named(node, Role::Function, "name")? })
        }
        "type_spec" | "type_alias" => named(node, Role::Type, "name"),
        "const_spec" | "var_spec" | "field_declaration" => named(node, Role::Value, "name"),
        _ => None,
    }
}

fn java_or_c_sharp(node: Node<'_>) -> Option<Named<'_>> {
    let role = match node.kind() {
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "local_function_statement"
        | "property_declaration"
        | "event_declaration" => Role::Function,
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "delegate_declaration"
        | "annotation_type_declaration" => Role::Type,
        "variable_declarator" => Role::Value,
        "namespace_declaration" => Role::Scope,
        "file_scoped_namespace_declaration" => Role::Header,
        _ => return None,
    };
    named(node, role, "name")
}

/// C and C++.
fn c(node: Node<'_>) -> Option<Named<'_>> {
    let declaring = |role| {
        let outer = named(node, role, "declarator")?;
        let inner = |outer| declarators(outer).last();
        Some(Named { names: outer.names.into_iter().filter_map(inner).collect(), ..outer })
    };
    match node.kind() {
        "function_definition" => declaring(Role::Function),
        "type_definition" => declaring(Role::Type),
        "declaration" | "field_declaration" => {
            let is_function = declarators(node.child_by_field_name("declarator")?)
                .any(|declarator| declarator.kind() == "function_declarator");
            declaring(if is_function { Role::Prototype } else { Role::Value })
        }
        "struct_specifier" | "union_specifier" | "enum_specifier" | "class_specifier" => {
            node.child_by_field_name("body").and_then(|_| named(node, Role::Type, "name"))
        }
        "alias_declaration" | "concept_definition" => named(node, Role::Type, "name"),
        "preproc_def" | "preproc_function_def" => named(node, Role::Function, "name"),
        "namespace_definition" => named(node, Role::Scope, "name"),
        _ => None,
    }
}

/// From `*(*table[4])(int)` inwards to `table`.
fn declarators(outer: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(outer), |node| {
        let mut cursor = node.walk();
        match node.kind() {
            "reference_declarator" | "parenthesized_declarator" => {
                node.named_children(&mut cursor).last()
            }
            "attributed_declarator" => node.named_child(0),
            _ => node.child_by_field_name("declarator"),
        }
    })
}

fn ruby(node: Node<'_>) -> Option<Named<'_>> {
    match node.kind() {
        "method" | "singleton_method" => named(node, Role::Function, "name"),
        "class" | "module" => named(node, Role::Type, "name"),
        "assignment" => named(node, Role::Value, "left"),
        _ => None,
    }
}
