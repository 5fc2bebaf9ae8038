//! Each lesson's vector, kept by the id of its blob so that it is worked out once.

use std::collections::HashSet;

use rusqlite::{Connection, params};

use crate::cache::{Cache, CachePart, Version};
use crate::error::{Code, Context, Result};
use crate::git::Repo;

const PART: CachePart = CachePart {
    name: "vectors-1",
    schema: "CREATE TABLE vectors (version BLOB UNIQUE, step REAL, steps BLOB);",
};

/// A vector at a byte for each dimension: a quarter of the reading, and cosines within 0.01.
#[derive(Default)]
pub struct Vector {
    step: f32,
    steps: Vec<u8>,
}

pub struct Vectors {
    cache: Cache,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let step = values.iter().fold(0.0, |most: f32, value| most.max(value.abs())) / 127.0;
        let steps = values.iter().map(|value| ((value / step).round() as i8).cast_unsigned());
        Self { step, steps: steps.collect() }
    }

    /// `None` if `other` is empty.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        self.dot(other.step, &other.steps)
    }

    fn dot(&self, step: f32, steps: &[u8]) -> Option<f32> {
        let widen = |byte: &u8| i32::from(byte.cast_signed());
        let sum: i32 = self.steps.iter().zip(steps).map(|(a, b)| widen(a) * widen(b)).sum();
        (!steps.is_empty()).then_some(sum as f32 * self.step * step)
    }
}

impl Vectors {
    /// Opens the vectors that the model with this digest made. Those of any other are dropped.
    pub fn open(repo: &Repo, model: &str) -> Result<Self> {
        let forget = |db: &Connection| Ok(db.execute_batch("DELETE FROM vectors")?);
        Ok(Self { cache: Cache::open(repo, &PART, model, forget)? })
    }

    /// Visits each stored version with its cosine to `query`, or `None` if its vector is empty.
    pub fn compare(&self, query: &Vector, mut visit: impl FnMut(&[u8], Option<f32>)) -> Result<()> {
        self.cache.read(|db| {
            let mut select = db.prepare("SELECT version, step, steps FROM vectors")?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let bytes = |column| {
                    row.get_ref(column)?.as_blob().context(Code::Damaged, "unreadable row")
                };
                let (step, steps) = (row.get(1)?, bytes(2)?);
                visit(bytes(0)?, query.dot(step, steps));
            }
            Ok(())
        })
    }

    pub fn add(&self, vectors: &[(Version, Vector)]) -> Result<()> {
        self.cache.write(|db| {
            let mut insert = db.prepare("REPLACE INTO vectors VALUES (?, ?, ?)")?;
            for (version, vector) in vectors {
                insert.execute(params![version, vector.step, vector.steps])?;
            }
            Ok(())
        })
    }

    pub fn remove(&self, versions: &HashSet<Version>) -> Result<()> {
        self.cache.write(|db| {
            let mut delete = db.prepare("DELETE FROM vectors WHERE version = ?")?;
            versions.iter().try_for_each(|version| Ok(delete.execute([version]).map(drop)?))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn unit_vector() -> impl Strategy<Value = Vec<f32>> {
        prop::collection::vec(-1.0f32..1.0, 384).prop_map(|values| {
            let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
            values.iter().map(|value| value / length).collect()
        })
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_byte_a_dimension_keeps_the_cosine(one in unit_vector(), other in unit_vector()) {
            let exact: f32 = one.iter().zip(&other).map(|(a, b)| a * b).sum();
            let rounded = Vector::new(&one).cosine(&Vector::new(&other)).unwrap();
            prop_assert!((rounded - exact).abs() < 0.01);
        }
    }
}
