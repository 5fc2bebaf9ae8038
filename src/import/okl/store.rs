//! okl's SQLite store, read without changing it or leaving a file beside it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::fields::{CHECK, RETIRED_BECAUSE, RETIRED_BY};
use super::{Graph, Node, convert, registry};
use crate::error::{Code, Context, Error, Result};
use crate::import::ImportBatch;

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
