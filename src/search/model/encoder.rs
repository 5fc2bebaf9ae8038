//! Runs a BERT sentence encoder straight from its weights file.
//!
//! A process usually encodes one prompt, so no model is built first. Each matrix is taken from the
//! mapped file just before its one use, into memory that the last one has freed, and of the word
//! table, which is most of the file, only the prompt's rows are touched.

use candle_core::safetensors::Load;
use candle_core::{D, DType, Device, Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, ops};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

const WORD_TABLE: &str = "embeddings.word_embeddings.weight";

/// The keys of a model's `config.json` that its weights do not reveal.
#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub model_type: String,
    pub hidden_act: String,
    pub vocab_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f64,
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
        let mean = states.mean(0)?;
        mean.broadcast_div(&mean.sqr()?.sum_all()?.sqrt()?)?.to_vec1()
    }

    fn embeddings(&self, tokens: &[u32]) -> Result<Tensor> {
        let words = self.rows(WORD_TABLE, tokens.iter().map(|&token| token as usize))?;
        let positions = self.rows("embeddings.position_embeddings.weight", 0..tokens.len())?;
        let segment = self.rows("embeddings.token_type_embeddings.weight", 0..1)?;
        self.norm("embeddings.LayerNorm", &(words + positions)?.broadcast_add(&segment)?)
    }

    fn layer(&self, layer: &str, input: &Tensor) -> Result<Tensor> {
        let attended = self.attention(&format!("{layer}.attention.self"), input)?;
        let attended = self.add_and_norm(&format!("{layer}.attention.output"), &attended, input)?;
        let wide = self.linear(&format!("{layer}.intermediate.dense"), &attended)?.gelu_erf()?;
        self.add_and_norm(&format!("{layer}.output"), &wide, &attended)
    }

    fn attention(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        let (tokens, width) = input.dims2()?;
        let by_head = |part: &str| {
            let projected = self.linear(&format!("{name}.{part}"), input)?;
            let heads = projected.reshape((tokens, self.shape.num_attention_heads, ()))?;
            heads.transpose(0, 1)?.contiguous()
        };
        let (query, key, value) = (by_head("query")?, by_head("key")?, by_head("value")?);
        let scores = (query.matmul(&key.t()?)? / (key.dim(D::Minus1)? as f64).sqrt())?;
        let mixed = ops::softmax_last_dim(&scores)?.matmul(&value)?;
        mixed.transpose(0, 1)?.reshape((tokens, width))
    }

    fn add_and_norm(&self, name: &str, input: &Tensor, residual: &Tensor) -> Result<Tensor> {
        let output = self.linear(&format!("{name}.dense"), input)?;
        self.norm(&format!("{name}.LayerNorm"), &(output + residual)?)
    }

    fn linear(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        let (weight, bias) = self.weight_and_bias(name)?;
        Linear::new(weight, Some(bias)).forward(input)
    }

    fn norm(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        let (weight, bias) = self.weight_and_bias(name)?;
        LayerNorm::new(weight, bias, self.shape.layer_norm_eps).forward(input)
    }

    fn weight_and_bias(&self, name: &str) -> Result<(Tensor, Tensor)> {
        let load = |part: &str| {
            let stored = self.weights.tensor(&format!("{name}.{part}"))?;
            stored.load(&Device::Cpu)?.to_dtype(DType::F32)
        };
        Ok((load("weight")?, load("bias")?))
    }

    fn rows(&self, name: &str, wanted: impl ExactSizeIterator<Item = usize>) -> Result<Tensor> {
        let table = self.weights.tensor(name)?;
        let &[_, width] = table.shape() else {
            candle_core::bail!("{name} is not a table");
        };
        let dtype = DType::try_from(table.dtype())?;
        let row_bytes = width * dtype.size_in_bytes();
        let shape = [wanted.len(), width];
        let mut bytes = Vec::with_capacity(wanted.len() * row_bytes);
        for row in wanted {
            let Some(data) = table.data().get(row * row_bytes..(row + 1) * row_bytes) else {
                candle_core::bail!("{name} has no row {row}");
            };
            bytes.extend_from_slice(data);
        }
        Tensor::from_raw_buffer(&bytes, dtype, &shape, &Device::Cpu)?.to_dtype(DType::F32)
    }
}
