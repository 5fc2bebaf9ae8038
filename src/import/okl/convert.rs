//! okl's lessons and links in our terms. What has no key of ours is kept under `okl`.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::{Map, Value};

use super::fields::{self, scalar, take_check, take_days, take_list, take_text};
use super::{Edge, Graph, Node, pathspec};
use crate::error::{Code, Context, Error, Result};
use crate::import::ImportBatch;
use crate::lesson::{Document, Kind, Lesson, LessonId, Retired, Scope, split_list};
use crate::text::{count, one_line, some_of};

/// Fields that okl 0.9 has and we do not.
const OKL_ONLY: [&str; 13] = [
    "id",
    "key",
    "type",
    "scope",
    "repo",
    "status",
    "found_by",
    "owner",
    "created_at",
    "verified",
    "verified_at",
    "verified_by",
    "verified_commit",
];
/// The ids of the lessons that `okl init` puts in every store.
const STARTER_PREFIXES: [&str; 3] = ["seed:dotnet-", "seed:react-", "seed:geospatial-"];

/// A lesson, and what is left of its node.
struct Converted {
    lesson: Lesson,
    rest: Node,
    links: Vec<String>,
    /// It only declares a tag, and has nothing else to say.
    is_bare_tag: bool,
}

struct Converter<'a> {
    batch: &'a mut ImportBatch,
    name: &'a str,
    /// Each node's place, by the name that edges use for it.
    places: HashMap<String, usize>,
    lessons: Vec<Converted>,
    unknown_fields: BTreeSet<String>,
    retyped: BTreeSet<String>,
    stamped: usize,
}

pub fn add(batch: &mut ImportBatch, graph: Graph, name: &str) -> Result<()> {
    let mut converter = Converter {
        batch,
        name,
        places: HashMap::new(),
        lessons: Vec::new(),
        unknown_fields: BTreeSet::new(),
        retyped: BTreeSet::new(),
        stamped: 0,
    };
    let ids = converter.name_nodes(&graph.nodes)?;
    for (at, (node, id)) in graph.nodes.into_iter().zip(ids).enumerate() {
        let about = format!("{name}: lesson {} ({id})", at + 1);
        let converted = converter.convert(node, id).map_err(|error| error.about(about))?;
        converter.lessons.push(converted);
    }
    let edges = graph.edges.unwrap_or_default();
    edges.iter().for_each(|edge| converter.link(edge));
    converter.retire(&edges)?;
    converter.finish()
}

impl Converter<'_> {
    /// A pack's `key` is the id. Names that cannot be ids are made into ones, after those that can.
    fn name_nodes(&mut self, nodes: &[Node]) -> Result<Vec<LessonId>> {
        let names: Vec<Option<String>> =
            nodes.iter().map(|node| scalar(node, "key").or_else(|| scalar(node, "id"))).collect();
        let as_id = |name: &str| name.parse::<LessonId>().ok().filter(|id| id.pack().is_none());
        let mut taken = HashSet::new();
        let mut ids = Vec::new();
        for (at, name) in names.iter().enumerate() {
            if let Some(name) = name
                && self.places.insert(name.clone(), at).is_some()
            {
                let message = format!("{}: two lessons have the key {name}", self.name);
                return Err(Error::new(Code::DuplicateLesson, message)
                    .hint("rename one of them; nothing was imported."));
            }
            ids.push(name.as_deref().and_then(as_id).filter(|id| taken.insert(id.clone())));
        }
        let mut repeats: HashMap<LessonId, usize> = HashMap::new();
        for ((id, name), node) in
            ids.iter_mut().zip(&names).zip(nodes).filter(|((id, _), _)| id.is_none())
        {
            // A store calls a pack's lesson `seed:<pack>:<key>`.
            let key = name.as_deref().map(|name| {
                name.strip_prefix("seed:")
                    .and_then(|rest| rest.split_once(':'))
                    .map_or(name, |(_, key)| key)
            });
            let wording =
                key.map(String::from).or_else(|| scalar(node, "title")).unwrap_or_default();
            let base = key.and_then(as_id).unwrap_or_else(|| LessonId::from_title(&wording));
            let mut made = base.clone();
            while !taken.insert(made.clone()) {
                let repeat = repeats.entry(base.clone()).and_modify(|n| *n += 1).or_insert(2);
                made = format!("{base}-{repeat}").parse()?;
            }
            if let Some(name) = name {
                self.batch.note(self.name, format!("{name} is now called {made}"));
            }
            *id = Some(made);
        }
        Ok(ids.into_iter().flatten().collect())
    }

    fn convert(&mut self, mut node: Node, id: LessonId) -> Result<Converted> {
        node.retain(|_, value| !value.is_null());
        let required = |key| {
            Error::new(Code::InvalidInput, format!("`{key}` is missing"))
                .hint("mend the file; nothing was imported.")
        };
        let okl_type = scalar(&node, "type").ok_or_else(|| required("type"))?;
        if !node.contains_key("title") {
            return Err(required("title"));
        }
        let title =
            take_text(&mut node, "title")?.map_or_else(|| id.to_string(), |title| one_line(&title));
        let mut lesson = Lesson::new(id, self.kind(&okl_type, &mut node), title);
        lesson.body = take_text(&mut node, "body")?.unwrap_or_default();
        lesson.symptom = take_text(&mut node, "symptom")?;
        lesson.fix = take_text(&mut node, "fix")?;
        lesson.triggers = take_list(&mut node, "aliases", |text| text.split("; ").collect())?;
        lesson.tags = take_list(&mut node, "tags", split_list)?
            .iter()
            .map(|tag| tag.to_lowercase())
            .collect();
        lesson.applies_to = take_list(&mut node, "applies_to", split_list)?;
        if lesson.applies_to.iter().any(|stack| stack.eq_ignore_ascii_case("any")) {
            lesson.applies_to.clear();
        }
        lesson.ttl_days = take_days(&mut node)?;
        lesson.check = take_check(&mut node)?;
        if scalar(&node, "scope").is_some_and(|scope| scope.eq_ignore_ascii_case("org")) {
            lesson.scope = Scope::Org;
        }
        let is_starter = scalar(&node, "id")
            .is_some_and(|id| STARTER_PREFIXES.iter().any(|prefix| id.starts_with(prefix)));
        lesson.source = Some(if is_starter { crate::lesson::SEED_SOURCE } else { "okl" }.into());
        self.govern(&mut lesson, &mut node)?;
        self.enforce_title(&mut lesson);

        let is_tag = okl_type.eq_ignore_ascii_case("vocabulary");
        if is_tag {
            self.batch.vocabulary.push(lesson.title.to_lowercase());
        }
        let is_bare_tag =
            is_tag && lesson.body.is_empty() && lesson.symptom.is_none() && lesson.fix.is_none();
        self.tidy(&mut node, &lesson);
        Ok(Converted { lesson, rest: node, links: Vec::new(), is_bare_tag })
    }

    fn kind(&mut self, okl_type: &str, node: &mut Node) -> Kind {
        if let Ok(kind) = okl_type.parse() {
            node.shift_remove("type");
            return kind;
        }
        let is_background =
            ["entity", "priorart", "vocabulary"].contains(&okl_type.to_lowercase().as_str());
        let kind = if is_background { Kind::Decision } else { Kind::Rule };
        self.retyped.insert(format!("{okl_type} became {kind}"));
        kind
    }

    fn govern(&mut self, lesson: &mut Lesson, node: &mut Node) -> Result<()> {
        let specs = take_list(node, "files", split_list)?;
        let mut patterns = Vec::new();
        for spec in &specs {
            match pathspec::to_pattern(spec) {
                Some(pattern) => patterns.push(pattern),
                None => self.batch.note(
                    &lesson.id,
                    format!("does not govern `{spec}`, which no pattern can say"),
                ),
            }
        }
        // Git applies exclusions last, wherever they stand.
        patterns.sort_by_key(crate::lesson::Pattern::excludes);
        if !patterns.iter().map(ToString::to_string).eq(specs.iter().cloned()) {
            node.insert("files".into(), specs.join(",").into());
        }
        lesson.files = patterns.into_iter().collect();
        Ok(())
    }

    /// In okl, the title of a tombstone is the name, and that of a retraction the false claim.
    fn enforce_title(&mut self, lesson: &mut Lesson) {
        match lesson.kind {
            Kind::Tombstone if lesson.title.contains(' ') => {
                self.batch.note(
                    &lesson.id,
                    format!(
                        "its title is not a name; \
                         give it one with `git lessons update {} --name NAME`",
                        lesson.id
                    ),
                );
            }
            Kind::Tombstone => lesson.names = vec![lesson.title.clone()],
            Kind::Retraction => lesson.quotes = vec![lesson.title.clone()],
            Kind::Defect | Kind::Rule | Kind::Gate | Kind::Decision => {}
        }
    }

    /// Leaves in `node` only what the lesson does not already say.
    fn tidy(&mut self, node: &mut Node, lesson: &Lesson) {
        self.stamped += usize::from(
            node.contains_key("verified_at") || node.get("verified") == Some(&Value::Bool(true)),
        );
        node.retain(|key, value| match key.as_str() {
            "key" | "id" => value != lesson.id.as_str(),
            "scope" => value != "org" && value != "repo",
            _ => true,
        });
        for key in ["created_at", "verified_at"] {
            if let Some(time) = node
                .get(key)
                .and_then(Value::as_i64)
                .and_then(|ms| jiff::Timestamp::from_second(ms / 1000).ok())
            {
                node.insert(key.into(), time.to_string().into());
            }
        }
        let is_known = |key: &str| {
            OKL_ONLY.contains(&key)
                || [fields::RETIRED_BECAUSE, fields::RETIRED_BY, "files"].contains(&key)
        };
        self.unknown_fields.extend(node.keys().filter(|key| !is_known(key)).cloned());
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied().filter(|at| !self.lessons[*at].is_bare_tag)
    }

    fn link(&mut self, Edge { src, rel, dst }: &Edge) {
        let edge = format!("{src} {rel} {dst}");
        match (self.place(src), self.place(dst)) {
            (Some(from), Some(to)) if from != to => {
                let target = self.lessons[to].lesson.id.clone();
                let Converted { lesson, links, .. } = &mut self.lessons[from];
                let list = match rel.to_uppercase().as_str() {
                    "CATCHES" => &mut lesson.catches,
                    "SUPERSEDES" => &mut lesson.supersedes,
                    _ => {
                        links.push(edge);
                        &mut lesson.related
                    }
                };
                if !list.contains(&target) {
                    list.push(target);
                }
            }
            (Some(only), _) | (None, Some(only)) => {
                self.batch.note(
                    self.name,
                    format!(
                        "`{edge}` does not join two lessons; it is kept as text under `okl.links`"
                    ),
                );
                self.lessons[only].links.push(edge);
            }
            (None, None) => {
                self.batch.note(self.name, format!("left out `{edge}`, which names no lesson here"))
            }
        }
    }

    fn retire(&mut self, edges: &[Edge]) -> Result<()> {
        let supersessions = edges.iter().filter(|edge| edge.rel.eq_ignore_ascii_case("supersedes"));
        let successors: HashMap<usize, usize> = supersessions
            .filter_map(|edge| self.place(&edge.dst).zip(self.place(&edge.src)))
            .collect();
        for at in 0..self.lessons.len() {
            let named = take_text(&mut self.lessons[at].rest, fields::RETIRED_BY)?
                .and_then(|by| self.place(&by));
            let successor = named
                .or(successors.get(&at).copied())
                .map(|next| self.lessons[next].lesson.id.clone());
            let Converted { lesson, rest, .. } = &mut self.lessons[at];
            lesson.retired =
                match scalar(rest, "status").unwrap_or_default().to_lowercase().as_str() {
                    "retracted" => match take_text(rest, fields::RETIRED_BECAUSE)? {
                        Some(reason) => Some(Retired::Wrong { reason }),
                        // It is the claim that is retracted, and the lesson that says so stands.
                        None if lesson.kind == Kind::Retraction => None,
                        None => Some(Retired::Wrong { reason: "it was retracted".into() }),
                    },
                    "superseded" => {
                        Some(successor.map_or(Retired::Obsolete, |by| Retired::Replaced { by }))
                    }
                    "obsolete" => Some(Retired::Obsolete),
                    _ => None,
                };
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let Self { batch, name, lessons, .. } = self;
        if lessons.is_empty() {
            batch.note(name, "has no lessons");
        }
        for Converted { lesson, mut rest, links, .. } in
            lessons.into_iter().filter(|converted| !converted.is_bare_tag)
        {
            if !links.is_empty() {
                rest.insert("links".into(), links.into());
            }
            let document = with_rest(&lesson, rest)
                .map_err(|error| error.about(format!("{name}: {}", lesson.id)))?;
            batch.add(name, document, None);
        }
        if !self.retyped.is_empty() {
            batch.note(
                name,
                format!(
                    "{}; `okl.type` has the original",
                    some_of(&Vec::from_iter(self.retyped), 10)
                ),
            );
        }
        if !self.unknown_fields.is_empty() {
            batch.note(
                name,
                format!(
                    "kept unknown fields under `okl`: {}",
                    some_of(&Vec::from_iter(self.unknown_fields), 10)
                ),
            );
        }
        if self.stamped > 0 {
            batch.note(
                name,
                format!(
                    "okl calls {} verified, which proves nothing here",
                    count(self.stamped, "lesson")
                ),
            );
        }
        Ok(())
    }
}

fn with_rest(lesson: &Lesson, rest: Map<String, Value>) -> Result<Document> {
    let mut keys: Map<String, Value> = serde_json::to_value(lesson)
        .and_then(serde_json::from_value)
        .context(Code::InvalidLesson, "cannot write the lesson")?;
    if !rest.is_empty() {
        keys.insert("okl".into(), rest.into());
    }
    Ok(Document::from_keys(lesson.id.clone(), &keys, &lesson.body)?)
}
