//! okl's SQLite store, read without changing it or leaving a file beside it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::{Graph, Node, convert, registry};
use crate::error::{Code, Context, Error, Result};
use crate::import::ImportBatch;
use crate::lesson::Check;

/// Fields that a node gains from the store's other tables.
pub const CHECK: &str = "check";
pub const RETIRED_BECAUSE: &str = "retired_because";
pub const RETIRED_BY: &str = "retired_by";

/// The store of the repository at `folder`, or the one in `folder` itself.
pub fn store_in(folder: &Path) -> Option<PathBuf> {
    [".okl/okl.db", "okl.db"].iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

pub fn add(batch: &mut ImportBatch, path: &Path, name: &str) -> Result<()> {
    // Even a reader makes `-wal` and `-shm` files, and recent writes may be in the `-wal` alone.
    let scratch = tempfile::tempdir().context(Code::Io, "cannot make a temporary folder")?;
    let copy = scratch.path().join("okl.db");
    for suffix in ["", "-wal"] {
        let [from, to] =
            [path, &copy].map(|path| PathBuf::from(format!("{}{suffix}", path.display())));
        if from.exists() {
            fs::copy(&from, to)
                .context(Code::Io, format_args!("cannot read {}", from.display()))?;
        }
    }
    let graph = read(&copy)
        .context(Code::InvalidInput, format_args!("cannot read {name} as an okl store"))?;
    let graph = graph.ok_or_else(|| {
        Error::new(
            Code::InvalidInput,
            format!("{name} is not an okl store: it has no `node` table"),
        )
        .hint("okl keeps its store in .okl/okl.db.")
    })?;
    convert::add(batch, graph, name)?;
    batch.note(name, "left out the logs of check runs and briefings");

    let folder = std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned()));
    match folder
        .as_deref()
        .filter(|folder| folder.file_name() == Some(".okl".as_ref()))
        .and_then(Path::parent)
    {
        Some(root) => registry::add_all(batch, root),
        None => Ok(()),
    }
}

fn read(path: &Path) -> rusqlite::Result<Option<Graph>> {
    let db = Connection::open(path)?;
    if !db.table_exists(None, "node")? {
        return Ok(None);
    }
    let mut nodes = rows(&db, "node", "rowid")?;
    let retirements = newest_by_node(rows(&db, "retirement", "at, rowid")?);
    let passes = newest_by_node(
        rows(&db, "check_run", "at, rowid")?
            .into_iter()
            .filter(|run| run.get("passed") == Some(&json!(1))),
    );
    for node in &mut nodes {
        let id = node.get("id").map(Value::to_string).unwrap_or_default();
        if let Some(retirement) = retirements.get(&id) {
            node.insert(RETIRED_BECAUSE.into(), retirement["reason"].clone());
            node.insert(RETIRED_BY.into(), retirement["by_id"].clone());
        }
        if let Some(run) = passes.get(&id) {
            node.insert(CHECK.into(), json!({ "run": run["command"], "expect": run["expect"].as_str().filter(|text| !text.is_empty()) }));
        }
    }
    let edges = rows(&db, "edge", "rowid")?
        .into_iter()
        .filter_map(|edge| serde_json::from_value(edge.into()).ok());
    Ok(Some(Graph { nodes, edges: Some(edges.collect()), ..Graph::default() }))
}

/// Every row, by column name. Older stores lack some tables.
fn rows(db: &Connection, table: &'static str, order: &'static str) -> rusqlite::Result<Vec<Node>> {
    if !db.table_exists(None, table)? {
        return Ok(Vec::new());
    }
    let mut query = db.prepare(&format!("SELECT * FROM {table} ORDER BY {order}"))?;
    let columns: Vec<String> = query.column_names().map(String::from).collect();
    let cell = |value: ValueRef<'_>| match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => hex::encode(bytes).into(),
    };
    let rows = query.query_map([], |row| {
        columns
            .iter()
            .enumerate()
            .map(|(at, column)| Ok((column.clone(), cell(row.get_ref(at)?))))
            .collect()
    })?;
    rows.collect()
}

fn newest_by_node(oldest_first: impl IntoIterator<Item = Node>) -> HashMap<String, Value> {
    oldest_first.into_iter().map(Value::from).map(|row| (row["node_id"].to_string(), row)).collect()
}

/// Reads `` `<command>` exit 0[, matched <Python string>] … ``. The command is not escaped.
pub fn check_in_evidence(evidence: &str) -> Option<Check> {
    let (run, rest) = evidence.strip_prefix('`')?.rsplit_once("` exit 0")?;
    let expect = match rest.strip_prefix(", matched ") {
        Some(literal) => Some(python_string(literal)?),
        None => None,
    };
    Some(Check { run: run.to_owned(), expect })
}

/// The string whose `repr` starts `text`.
fn python_string(text: &str) -> Option<String> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|quote| matches!(quote, '\'' | '"'))?;
    let mut string = String::new();
    loop {
        string.push(match chars.next()? {
            c if c == quote => return Some(string),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => code_point(&mut chars, 2)?,
                'u' => code_point(&mut chars, 4)?,
                'U' => code_point(&mut chars, 8)?,
                other => other,
            },
            c => c,
        });
    }
}

fn code_point(chars: &mut std::str::Chars<'_>, digits: usize) -> Option<char> {
    char::from_u32(u32::from_str_radix(&chars.take(digits).collect::<String>(), 16).ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_gives_the_command_with_its_backticks_and_the_expected_text_unescaped() {
        let check = check_in_evidence(r#"`echo `date` exit 0` exit 0, matched 'a\'b"\n\x1b' on commit abc @ 2026-01-01T00:00Z"#).unwrap();
        assert_eq!(
            (check.run.as_str(), check.expect.as_deref()),
            ("echo `date` exit 0", Some("a'b\"\n\x1b"))
        );
        assert_eq!(check_in_evidence("`true` exit 0 @ 2026-01-01T00:00Z").unwrap().expect, None);
        assert_eq!(check_in_evidence("seen by the team"), None);
    }
}
