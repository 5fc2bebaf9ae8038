//! ast-grep's rules, on our own grammars.

use std::borrow::Cow;
use std::ops::Range;
use std::time::{Duration, Instant};

use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRuleCore};
use ast_grep_core::matcher::{MatcherExt, PatternBuilder, PatternNode};
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc, TSLanguage};
use ast_grep_core::{AstGrep, Matcher, PatternError};
use serde_json::{Map, Value, json};
use tree_sitter::Node;

use crate::error::{Code, Error, Result};
use crate::guard::needs::Needs;
use crate::syntax::Language;

/// ast-grep compares subtrees by recursion, so a deeper tree could overflow the stack.
const MAX_DEPTH: u32 = 1000;
/// A rule that looks up and down from each node can take quadratic time.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct SyntaxRule {
    language: Language,
    keys: Map<String, Value>,
    matcher: RuleCore,
    /// The kinds of node that it can match.
    kinds: Vec<usize>,
}

impl SyntaxRule {
    pub fn compile(language: Language, keys: Map<String, Value>) -> Result<Self> {
        let core: SerializableRuleCore =
            serde_json::from_value(keys.clone().into()).map_err(|cause| invalid(&cause))?;
        let matcher =
            core.get_matcher(DeserializeEnv::new(language)).map_err(|cause| invalid(&cause))?;
        let kinds = matcher.potential_kinds().ok_or_else(|| {
            Error::new(Code::InvalidLesson, "it does not say what kind of code to match").hint(
                format!(
                    "write the pattern as whole, valid {language} code, or give `rule` a `kind`."
                ),
            )
        })?;
        Ok(Self { language, keys, kinds: kinds.iter().collect(), matcher })
    }

    /// Whether it matches an example, which may be a statement out of its function.
    pub fn matches_example(&self, example: &str) -> Result<bool> {
        let matches =
            |code: &str| find_all(&[self], code.as_bytes()).map(|found| !found.is_empty());
        let in_function = in_function(self.language, example).map(|(code, _)| code);
        Ok(matches(example)? || in_function.map_or(Ok(false), |code| matches(&code))?)
    }

    pub fn require_parses(&self, pattern: &str) -> Result<()> {
        let is_error = |node: &&PatternNode| match node {
            PatternNode::Terminal { kind_id, .. } | PatternNode::Internal { kind_id, .. } => {
                *kind_id == u16::MAX
            }
            PatternNode::MetaVar { .. } => false,
        };
        let compiled = compile_pattern(self.language, &json!(pattern));
        if is_call(self.language, pattern)
            || compiled.is_some_and(|it| !nodes_of(&it.node).iter().any(is_error))
        {
            return Ok(());
        }
        let message = format!("the pattern `{pattern}` is not valid {}", self.language);
        Err(Error::new(Code::InvalidLesson, message)
            .hint("mend it, or show that it works with a `bad` example."))
    }

    pub fn needs(&self) -> Needs {
        self.needs_of(&self.keys["rule"], self.keys.get("utils"))
    }

    /// Every key of a rule must match, and those of a relation match within the same file.
    fn needs_of(&self, rule: &Value, utils: Option<&Value>) -> Needs {
        let of_key = |(key, value): (&String, &Value)| {
            let each = value.as_array().into_iter().flatten().map(|it| self.needs_of(it, utils));
            match (key.as_str(), value) {
                ("pattern", _) => self.needs_of_pattern(value).unwrap_or_default(),
                ("regex", Value::String(regex)) => Needs::of_regex(regex),
                ("all", _) => Needs::all(each),
                ("any", _) => Needs::any(each),
                ("has" | "inside" | "follows" | "precedes", _) => self.needs_of(value, utils),
                // Only one step, as utilities may refer to each other.
                ("matches", Value::String(id)) => {
                    utils.map(|utils| self.needs_of(&utils[id], None)).unwrap_or_default()
                }
                _ => Needs::default(),
            }
        };
        Needs::all(rule.as_object().into_iter().flatten().map(of_key))
    }

    fn needs_of_pattern(&self, pattern: &Value) -> Option<Needs> {
        let source = pattern.as_str().or(pattern["context"].as_str())?;
        let strictness = pattern["strictness"].as_str().unwrap_or("smart");
        let compiled = compile_pattern(self.language, pattern)?;
        let tokens = nodes_of(&compiled.node).into_iter().filter_map(|node| match node {
            PatternNode::Terminal { text, is_named, .. } => {
                let is_compared = match strictness {
                    "smart" | "cst" => true,
                    "ast" | "relaxed" => *is_named,
                    _ => false,
                };
                is_compared.then_some(text.as_str())
            }
            PatternNode::Internal { .. } | PatternNode::MetaVar { .. } => None,
        });
        Some(Needs::of_tokens(tokens, source))
    }
}

/// Each match in `text`, with the index of its rule. The text is parsed once for each language.
pub fn find_all(rules: &[&SyntaxRule], text: &[u8]) -> Result<Vec<(usize, Range<usize>)>> {
    let mut languages: Vec<Language> = rules.iter().map(|rule| rule.language).collect();
    languages.sort_unstable();
    languages.dedup();
    let mut found = Vec::new();
    for lang in languages {
        let mut by_kind = vec![Vec::new(); lang.grammar().node_kind_count()];
        let mut on_errors = Vec::new();
        for (index, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.language == lang) {
            for kind in &rule.kinds {
                by_kind.get_mut(*kind).unwrap_or(&mut on_errors).push(index);
            }
        }
        let rules_for =
            |node: &Node<'_>| by_kind.get(usize::from(node.kind_id())).unwrap_or(&on_errors);

        let src = as_utf8(text);
        let tree = lang.parse(src.as_bytes())?;
        let file = AstGrep::doc(StrDoc { src, lang, tree });
        let started = Instant::now();
        for node in nodes_where(file.root().get_inner_node(), |node| !rules_for(node).is_empty())? {
            let matches =
                |index: &&usize| rules[**index].matcher.match_node(file.adopt(node)).is_some();
            found.extend(
                rules_for(&node).iter().filter(matches).map(|index| (*index, node.byte_range())),
            );
            if started.elapsed() > PATIENCE {
                let why = format!("it could not be matched in {} seconds", PATIENCE.as_secs());
                return Err(Error::new(Code::TooLarge, why));
            }
        }
    }
    Ok(found)
}

fn nodes_where(root: Node<'_>, is_wanted: impl Fn(&Node<'_>) -> bool) -> Result<Vec<Node<'_>>> {
    let (mut cursor, mut depth, mut nodes) = (root.walk(), 0, Vec::new());
    while depth <= MAX_DEPTH {
        nodes.extend(Some(cursor.node()).filter(&is_wanted));
        if cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Ok(nodes);
            }
            depth -= 1;
        }
    }
    Err(Error::new(Code::TooLarge, format!("it is nested over {MAX_DEPTH} levels deep")))
}

/// The text with `?` for each byte that is not UTF-8, so that every offset stays.
fn as_utf8(text: &[u8]) -> String {
    let mut valid = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        valid.push_str(chunk.valid());
        valid.extend(chunk.invalid().iter().map(|_| '?'));
    }
    valid
}

/// The rule that a bare `pattern` stands for. Outside a function, Go reads `fmt.Println($A)` as a
/// conversion and C reads `free($A)` as a type, so there a call is given a function to stand in.
pub fn rule_for(language: Language, pattern: &Value) -> Value {
    let call = pattern.as_str().filter(|pattern| is_call(language, pattern));
    match call.and_then(|call| in_function(language, call)) {
        Some((context, _)) => {
            json!({ "pattern": { "context": context, "selector": "call_expression" } })
        }
        None => json!({ "pattern": pattern }),
    }
}

fn is_call(language: Language, pattern: &str) -> bool {
    let pattern = ast_grep_core::Language::pre_process_pattern(&language, pattern);
    in_function(language, &pattern).is_some_and(|(code, place)| {
        language.parse(code.as_bytes()).is_ok_and(|tree| {
            let node = tree.root_node().descendant_for_byte_range(place.start, place.end);
            node.is_some_and(|node| node.kind() == "call_expression" && !node.has_error())
        })
    })
}

/// A statement inside a function, and its place there, for the languages in which that matters.
fn in_function(language: Language, statement: &str) -> Option<(String, Range<usize>)> {
    let (before, after) = match language {
        Language::Go => ("func f() { ", " }"),
        Language::C | Language::Cpp => ("void f() { ", "; }"),
        _ => return None,
    };
    let statement = statement.trim();
    Some((format!("{before}{statement}{after}"), before.len()..before.len() + statement.len()))
}

fn compile_pattern(language: Language, pattern: &Value) -> Option<ast_grep_core::Pattern> {
    let source = pattern.as_str().or(pattern["context"].as_str())?;
    match pattern["selector"].as_str() {
        Some(selector) => ast_grep_core::Pattern::contextual(source, selector, language).ok(),
        None => ast_grep_core::Pattern::try_new(source, language).ok(),
    }
}

fn nodes_of(root: &PatternNode) -> Vec<&PatternNode> {
    let mut nodes = vec![root];
    let mut next = 0;
    while let Some(node) = nodes.get(next).copied() {
        if let PatternNode::Internal { children, .. } = node {
            nodes.extend(children);
        }
        next += 1;
    }
    nodes
}

/// ast-grep names the part that is wrong, and then, in the error's sources, why.
fn invalid(error: &dyn std::error::Error) -> Error {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let causes: Vec<_> = causes.map(|it| it.to_string().trim_end_matches('.').to_owned()).collect();
    Error::new(Code::InvalidLesson, causes.join(": "))
}

impl ast_grep_core::Language for Language {
    /// What stands for `$` where that cannot begin a name.
    fn expando_char(&self) -> char {
        match self {
            Self::Java | Self::JavaScript | Self::TypeScript | Self::Tsx => '$',
            _ => 'µ',
        }
    }

    /// Only the `$` of `$NAME`, `$$NAME` and `$$$` is a metavariable's.
    fn pre_process_pattern<'q>(&self, pattern: &'q str) -> Cow<'q, str> {
        let (mut processed, mut rest) = (String::new(), pattern);
        while let Some(start) = rest.find('$') {
            let after = rest[start..].trim_start_matches('$');
            let dollars = rest.len() - start - after.len();
            let is_meta =
                dollars == 3 || after.starts_with(|c: char| c == '_' || c.is_ascii_uppercase());
            processed.push_str(&rest[..start]);
            processed.extend(std::iter::repeat_n(
                if is_meta { self.expando_char() } else { '$' },
                dollars,
            ));
            rest = after;
        }
        (processed + rest).into()
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.grammar().id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.grammar().field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(
        &self,
        builder: &PatternBuilder<'_>,
    ) -> Result<ast_grep_core::Pattern, PatternError> {
        builder.build(|source| {
            let tree = self.parse(source.as_bytes()).map_err(|error| error.message)?;
            nodes_where(tree.root_node(), |_| false).map_err(|error| error.message)?;
            Ok(StrDoc { src: source.to_owned(), lang: *self, tree })
        })
    }
}

impl LanguageExt for Language {
    fn get_ts_language(&self) -> TSLanguage {
        self.grammar()
    }
}
