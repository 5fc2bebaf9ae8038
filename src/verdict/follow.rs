//! Finding where governed code has gone, when it is no longer where its lesson says.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use bstr::ByteSlice;

use super::lineage::{Lineage, Revision};
use crate::error::Result;
use crate::git::{Difference, Oid};
use crate::lesson::{LessonId, Pattern, Patterns, file_of, split_symbol};
use crate::proof::{Located, Move, Snapshot, Snapshots};
use crate::syntax::{Definition, definitions};
use crate::text::extension;

/// Git's own threshold for a rename, in per cent.
const SAME_FILE: u8 = 50;
/// How much of its text a definition shares with its former self: for sure, for sure if it keeps
/// its name, and perhaps.
const SAME_DEFINITION: f32 = 0.8;
const SAME_NAMESAKE: f32 = 0.5;
const LIKE_DEFINITION: f32 = 0.4;
const MOST_FILES_SEARCHED: usize = 200;
const MAX_SOURCE_BYTES: usize = 8 << 20;

/// What a lesson has lost.
#[derive(Clone, Debug)]
pub struct Loss {
    /// As a clause.
    pub what: String,
    pub patterns: Vec<Pattern>,
    /// Where they may have gone.
    pub leads: Vec<Move>,
    /// Whether nothing else is left.
    pub is_total: bool,
}

impl Loss {
    /// What is missing from `now`. A named file is not, if `before` lacked it too or another has
    /// taken its place: a lesson may name a file for each of two branches.
    pub(super) fn of(files: &Patterns, now: &Snapshot, before: &[&Snapshot]) -> Option<Self> {
        let loss =
            |what, patterns| Self { what, patterns, leads: Vec::new(), is_total: now.is_empty() };
        if let Some(what) = now.lack(files) {
            let is_gone = |pattern: &&Pattern| {
                now.is_empty() || now.gone_anchors().any(|anchor| anchor == pattern.to_string())
            };
            return Some(loss(what, files.includes().filter(is_gone).cloned().collect()));
        }
        let only_in = |one: &Snapshot, other: &Snapshot| -> Vec<Pattern> {
            let named = files.includes().filter(|it| it.is_literal() && it.symbol().is_none());
            named.filter(|it| matches_in(it, one) && !matches_in(it, other)).cloned().collect()
        };
        let mut missing = before.iter().map(|before| (only_in(before, now), only_in(now, before)));
        let (lost, _) = missing.find(|(lost, gained)| lost.len() > gained.len())?;
        Some(loss(format!("nothing matches {}", Patterns::from_iter(lost.clone())), lost))
    }

    /// The one command that settles it.
    pub fn hint(&self, id: &LessonId) -> String {
        let follow = format!("`git lessons update {id} --follow`");
        match self.leads.first() {
            Some(Move { from, to }) => format!("if {from} became {to}, run {follow}."),
            None if self.is_total => format!(
                "run `git lessons retire {id} --obsolete`, \
                 or name its code with `git lessons update {id} --files …`."
            ),
            None => format!("if the lesson holds for the rest, run {follow}; if not, retire it."),
        }
    }
}

fn matches_in(pattern: &Pattern, snapshot: &Snapshot) -> bool {
    snapshot.places().any(|place| pattern.covers(file_of(&place.to_str_lossy()).as_bytes(), true))
}

/// A place's new name, and whether there is no doubt of it.
struct Lead {
    moved: Move,
    is_certain: bool,
}

/// Compares the subject with earlier commits, each once.
#[derive(Default)]
pub(super) struct Tracer {
    differences: RefCell<HashMap<Oid, Rc<Vec<Difference>>>>,
}

impl Tracer {
    /// Has `located` follow what `before` had and `now` lacks, where that is certain. Returns the
    /// guesses that it did not follow.
    pub fn follow(
        &self,
        lineage: &Lineage<'_>,
        located: &mut Located,
        now: &Snapshot,
        before: &[&Snapshot],
    ) -> Result<Vec<Move>> {
        let places = before.iter().flat_map(|before| before.places()).filter(|it| !now.has(it));
        let vanished: BTreeSet<String> = places.map(ToString::to_string).collect();
        let files = located.lesson.files.clone();
        let mut leads = Vec::new();
        for place in vanished.iter().filter(|place| files.matches(file_of(place).as_bytes())) {
            leads.extend(self.trace(lineage, &files, place)?);
        }
        let (certain, doubtful): (Vec<_>, Vec<_>) = leads.into_iter().partition(|it| it.is_certain);
        let certain: Vec<Move> = certain.into_iter().map(|lead| lead.moved).collect();
        for moved in moved_folders(&files, now, &certain).into_iter().chain(certain) {
            if located.is_left_by(&moved) {
                located.follow(moved)?;
            }
        }
        Ok(doubtful.into_iter().map(|lead| lead.moved).collect())
    }

    fn trace(&self, lineage: &Lineage<'_>, files: &Patterns, place: &str) -> Result<Option<Lead>> {
        for base in lineage.bases()? {
            if base.has_place(place)? {
                return self.compare(lineage, base, place);
            }
        }
        // History is searched only for what the lesson names, and not for each file of a folder.
        let (path, symbol) = split_symbol(place);
        let mut roots = files.covering(path.as_bytes(), false).flat_map(Pattern::roots);
        let (Some(head), Some(root)) = (lineage.here.commit, roots.next()) else { return Ok(None) };
        if root != path && (root.is_empty() || lineage.here.has_place(root)?) {
            return Ok(None);
        }
        let word = symbol.and_then(|symbol| symbol.rsplit(['.', ':']).next());
        let Some(commit) = lineage.repo.before_last_change(head, root, word)? else {
            return Ok(None);
        };
        self.compare(lineage, &Revision::at(lineage.repo, commit)?, place)
    }

    fn compare(
        &self,
        lineage: &Lineage<'_>,
        before: &Revision<'_>,
        place: &str,
    ) -> Result<Option<Lead>> {
        let (repo, (path, symbol)) = (lineage.repo, split_symbol(place));
        let tree = repo.tree_or_empty(before.commit)?;
        let known = self.differences.borrow().get(&tree).cloned();
        let find = || repo.differences(tree, lineage.subject.source).map(Rc::new);
        let differences = known.map_or_else(find, Ok)?;
        self.differences.borrow_mut().insert(tree, differences.clone());

        let renamed = differences.iter().find(|it| it.from == path && it.to != path);
        let file = renamed.map(|renamed| Lead {
            moved: Move { from: path.into(), to: renamed.to.clone() },
            is_certain: renamed.likeness >= Some(SAME_FILE),
        });
        let Some(symbol) = symbol else { return Ok(file) };
        if let Some(file) = file.filter(|file| file.is_certain)
            && lineage.here.has_place(&format!("{}#{symbol}", file.moved.to))?
        {
            return Ok(Some(file));
        }
        trace_definition(&before.snapshots, &lineage.here.snapshots, &differences, place)
    }
}

/// The folders that patterns start at, all of whose files have moved to one other folder.
fn moved_folders(files: &Patterns, now: &Snapshot, moves: &[Move]) -> Vec<Move> {
    let emptied = files.includes().filter(|pattern| !matches_in(pattern, now));
    let whole = |root: &str| {
        let mut folders = moves.iter().filter_map(|moved| {
            let rest = moved.from.strip_prefix(root).filter(|rest| rest.starts_with('/'))?;
            Some(moved.to.strip_suffix(rest))
        });
        let to = folders.next()??;
        folders.all(|other| other == Some(to)).then(|| Move { from: root.into(), to: to.into() })
    };
    emptied.flat_map(Pattern::roots).filter_map(whole).collect()
}

/// Of the definitions that are new in the changed files, the one most like that at `place`.
fn trace_definition(
    before: &Snapshots<'_>,
    now: &Snapshots<'_>,
    differences: &[Difference],
    place: &str,
) -> Result<Option<Lead>> {
    let (path, symbol) = split_symbol(place);
    let wanted = symbol.unwrap_or_default().replace("::", ".");
    let is_it = |it: &Defined| it.name == wanted || it.name.ends_with(&format!(".{wanted}"));
    let Some(old) = Defined::all_in(before, path)?.into_iter().find(is_it) else { return Ok(None) };

    let mut changed: Vec<_> =
        differences.iter().filter(|it| extension(&it.to) == extension(path)).collect();
    changed.sort_by_key(|difference| difference.from != path);
    let mut scored = Vec::new();
    for difference in changed.into_iter().take(MOST_FILES_SEARCHED) {
        let known = Defined::all_in(before, &difference.from)?;
        let known: BTreeSet<&str> = known.iter().map(|it| it.name.as_str()).collect();
        for new in Defined::all_in(now, &difference.to)? {
            let is_new =
                !known.contains(new.name.as_str()) || (difference.from == path && is_it(&new));
            if is_new && new.definition.kind == old.definition.kind {
                let is_namesake = new.definition.parts.last() == old.definition.parts.last();
                let needed = if is_namesake { SAME_NAMESAKE } else { SAME_DEFINITION };
                let to = format!("{}#{}", difference.to, new.definition.name);
                scored.push((old.likeness(&new), needed, to));
            }
        }
    }
    scored.sort_by(|a, b| (b.0 - b.1).total_cmp(&(a.0 - a.1)));
    let sure = scored.iter().filter(|(likeness, needed, _)| likeness >= needed).count();
    let is_only_twin = scored.iter().filter(|it| it.0 >= 1.0).count() == 1 && scored[0].0 >= 1.0;
    let best = scored.into_iter().find(|(likeness, ..)| *likeness >= LIKE_DEFINITION);
    Ok(best.map(|(_, _, to)| Lead {
        moved: Move { from: place.into(), to },
        is_certain: sure == 1 || is_only_twin,
    }))
}

/// A definition, with how often it uses each word but its own name.
struct Defined {
    name: String,
    definition: Definition,
    words: HashMap<String, usize>,
}

impl Defined {
    fn all_in(code: &Snapshots<'_>, path: &str) -> Result<Vec<Self>> {
        let Some((_, Some(source))) = code.file(path, MAX_SOURCE_BYTES)? else {
            return Ok(Vec::new());
        };
        let lines: Vec<_> = source.lines().map(ByteSlice::to_str_lossy).collect();
        let is_break = |c: char| !c.is_alphanumeric() && c != '_';
        let defined = |definition: Definition| {
            let own = definition.parts.last().map_or("", String::as_str);
            let text = lines.get(definition.lines.clone()).unwrap_or_default().join("\n");
            let mut words = HashMap::new();
            for word in text.replacen(own, "", 1).split(is_break).filter(|it| !it.is_empty()) {
                *words.entry(word.to_owned()).or_default() += 1;
            }
            Self { name: definition.name.replace("::", "."), definition, words }
        };
        Ok(definitions(path, &source)?.into_iter().flatten().map(defined).collect())
    }

    /// The share of their words that the two have in common.
    fn likeness(&self, other: &Self) -> f32 {
        let shared = self.words.iter().filter_map(|(word, n)| Some(other.words.get(word)?.min(n)));
        let all: usize = self.words.values().chain(other.words.values()).sum();
        (2 * shared.sum::<usize>()) as f32 / all.max(1) as f32
    }
}
