//! Runs a BERT sentence encoder straight from its weights file.
//!
//! A process usually encodes one prompt, so no model is built first. Each matrix is read where it
//! lies in the mapped file, and of the word table, which is most of the file, only the prompt's rows
//! are touched.

use std::borrow::Cow;
use std::f32::consts::FRAC_1_SQRT_2;

use bytemuck::pod_collect_to_vec;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use special::Error as _;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A row for each token.
type States = Array2<f32>;

/// The keys of a model's `config.json` that its weights do not reveal.
#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub model_type: String,
    pub hidden_act: String,
    pub vocab_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

pub struct Encoder<'a> {
    shape: &'a Shape,
    weights: SafeTensors<'a>,
}

impl<'a> Encoder<'a> {
    pub fn new(shape: &'a Shape, safetensors: &'a [u8]) -> Result<Self> {
        Ok(Self { shape, weights: SafeTensors::deserialize(safetensors)? })
    }

    /// The mean of the tokens' final states, scaled to length 1.
    pub fn encode(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let mut states = self.embeddings(tokens)?;
        for layer in 0..self.shape.num_hidden_layers {
            states = self.layer(&format!("encoder.layer.{layer}"), &states)?;
        }
        let sum = states.sum_axis(Axis(0));
        Ok((&sum / sum.dot(&sum).sqrt()).to_vec())
    }

    fn embeddings(&self, tokens: &[u32]) -> Result<States> {
        let words = self.rows("word_embeddings", tokens.iter().map(|&token| token as usize))?;
        let positions = self.rows("position_embeddings", 0..tokens.len())?;
        let segments = self.rows("token_type_embeddings", tokens.iter().map(|_| 0))?;
        self.norm("embeddings.LayerNorm", add(add(words, &positions)?, &segments)?)
    }

    fn layer(&self, layer: &str, input: &States) -> Result<States> {
        let attended = self.attention(&format!("{layer}.attention.self"), input)?;
        let attended = self.add_and_norm(&format!("{layer}.attention.output"), &attended, input)?;
        let wide = self.linear(&format!("{layer}.intermediate.dense"), &attended)?;
        self.add_and_norm(&format!("{layer}.output"), &wide.mapv_into(gelu), &attended)
    }

    fn attention(&self, name: &str, input: &States) -> Result<States> {
        let project = |part: &str| self.linear(&format!("{name}.{part}"), input);
        let (query, key, mut value) = (project("query")?, project("key")?, project("value")?);
        let (heads, width) = (self.shape.num_attention_heads, value.ncols());
        if !width.is_multiple_of(heads) || query.dim() != value.dim() || key.dim() != value.dim() {
            return Err(format!("{name} does not split into {heads} heads").into());
        }
        for head in 0..heads {
            let columns = s![.., head * width / heads..(head + 1) * width / heads];
            let scale = ((width / heads) as f32).sqrt();
            let scores = query.slice(columns).dot(&key.slice(columns).t()) / scale;
            let mixed = softmax(scores).dot(&value.slice(columns));
            value.slice_mut(columns).assign(&mixed);
        }
        Ok(value)
    }

    fn add_and_norm(&self, name: &str, input: &States, residual: &States) -> Result<States> {
        let output = self.linear(&format!("{name}.dense"), input)?;
        self.norm(&format!("{name}.LayerNorm"), add(output, residual)?)
    }

    fn linear(&self, name: &str, input: &States) -> Result<States> {
        let bias = Array1::from(self.numbers(&format!("{name}.bias"))?.into_owned());
        let weight = self.numbers(&format!("{name}.weight"))?;
        let weight = ArrayView2::from_shape((bias.len(), input.ncols()), &weight)?;
        Ok(input.dot(&weight.t()) + bias)
    }

    fn norm(&self, name: &str, mut states: States) -> Result<States> {
        let width = states.ncols();
        for mut row in states.rows_mut() {
            row -= row.sum() / width as f32;
            row /= (row.dot(&row) / width as f32 + self.shape.layer_norm_eps).sqrt();
        }
        let row = |part: &str| -> Result<States> {
            let numbers = self.numbers(&format!("{name}.{part}"))?;
            Ok(States::from_shape_vec((1, width), numbers.into_owned())?)
        };
        Ok(states * row("weight")? + row("bias")?)
    }

    fn numbers(&self, name: &str) -> Result<Cow<'a, [f32]>> {
        let tensor = self.weights.tensor(name)?;
        floats(tensor.dtype(), tensor.data())
    }

    fn rows(&self, table: &str, wanted: impl ExactSizeIterator<Item = usize>) -> Result<States> {
        let tensor = self.weights.tensor(&format!("embeddings.{table}.weight"))?;
        let &[_, width] = tensor.shape() else {
            return Err(format!("{table} is not a table").into());
        };
        let row_bytes = width * tensor.dtype().bitsize() / 8;
        let (count, mut numbers) = (wanted.len(), Vec::new());
        for row in wanted {
            let bytes = tensor.data().get(row * row_bytes..(row + 1) * row_bytes);
            let bytes = bytes.ok_or_else(|| format!("{table} has no row {row}"))?;
            numbers.extend_from_slice(&floats(tensor.dtype(), bytes)?);
        }
        Ok(States::from_shape_vec((count, width), numbers)?)
    }
}

fn floats(dtype: Dtype, bytes: &[u8]) -> Result<Cow<'_, [f32]>> {
    Ok(match dtype {
        // The format allows a tensor at any offset, though its writers align them.
        Dtype::F32 => bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| pod_collect_to_vec(bytes).into(), Cow::Borrowed),
        Dtype::F16 => pod_collect_to_vec::<u8, f16>(bytes).to_f32_vec().into(),
        Dtype::BF16 => pod_collect_to_vec::<u8, bf16>(bytes).to_f32_vec().into(),
        other => return Err(format!("weights of the type {other} cannot be read").into()),
    })
}

fn add(states: States, other: &States) -> Result<States> {
    if states.dim() != other.dim() {
        return Err("its layers differ in width".into());
    }
    Ok(states + other)
}

fn softmax(mut scores: Array2<f32>) -> Array2<f32> {
    for mut row in scores.rows_mut() {
        let highest = row.fold(f32::MIN, |highest, score| highest.max(*score));
        row.mapv_inplace(|score| (score - highest).exp());
        row /= row.sum();
    }
    scores
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (x * FRAC_1_SQRT_2).error())
}
