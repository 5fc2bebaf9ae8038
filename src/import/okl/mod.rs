//! okl's packs, stores and registries.

mod convert;
mod fields;
mod pathspec;
mod registry;
mod store;

use serde::Deserialize;
use serde_json::{Map, Value};

pub use registry::{add as add_registry, is_registry};
pub use store::{add as add_store, store_in};

use super::ImportBatch;
use crate::error::{Code, Context, Error, Result};

/// A lesson as okl has it. Later releases add fields, so none is assumed.
type Node = Map<String, Value>;

#[derive(Default, Deserialize)]
struct Graph {
    /// `okl-drift.json` calls them rules.
    #[serde(alias = "rules")]
    nodes: Vec<Node>,
    #[serde(default)]
    edges: Option<Vec<Edge>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
struct Edge {
    src: String,
    rel: String,
    dst: String,
}

pub fn is_pack(json: &Value) -> bool {
    json.get("nodes").is_some() || is_drift_snapshot(json)
}

fn is_drift_snapshot(json: &Value) -> bool {
    json["format"].as_str().is_some_and(|format| format.starts_with("okl-drift-snapshot/"))
}

pub fn add_pack(batch: &mut ImportBatch, json: Value, name: &str) -> Result<()> {
    let is_snapshot = is_drift_snapshot(&json);
    let graph = Graph::deserialize(json)
        .context(Code::InvalidInput, format_args!("{name} is not an okl pack"));
    let graph = graph.map_err(|error: Error| {
        error.hint("`nodes` is a list of lessons, and `edges` a list of {src, rel, dst}.")
    })?;
    if is_snapshot {
        batch.note(name, "has only titles, files and checks; .okl/okl.db has the lessons' text");
    } else {
        for key in graph.others.keys().filter(|key| !key.starts_with('_')) {
            batch.note(name, format!("left out `{key}`, which is not part of a pack"));
        }
    }
    convert::add(batch, graph, name)
}
