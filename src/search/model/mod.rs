//! A sentence-embedding model, kept in the user's cache folder in a form that opens at once.

mod encoder;
mod tokenizer;

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Code, Context, Error, Result};
use encoder::{Encoder, Shape};
use tokenizer::TokenizerRules;

/// The files that a model is published as.
pub const CONFIG: &str = "config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";

/// The files that [`Model::prepare`] adds.
const MANIFEST: &str = "manifest-1.json";
const PIECES: &str = "pieces.tsv";

/// English models know about 30,000 pieces, and multilingual ones several times as many.
const MULTILINGUAL_PIECES: usize = 100_000;

/// Models differ in how alike they find texts that have nothing to do with each other.
const UNRELATED: [&str; 6] = [
    "Rotate the signing key before the certificate runs out",
    "The sidebar overlaps the footer on narrow screens",
    "Sum each region's quarterly revenue in a spreadsheet",
    "A shader that draws ripples on water",
    "The linker cannot find a symbol in a static library",
    "Translate the onboarding emails into French",
];

#[derive(Serialize, Deserialize)]
struct Manifest {
    /// Of the weights: vectors made by other weights cannot be compared.
    digest: String,
    /// The mean cosine of unrelated texts.
    baseline: f32,
    shape: Shape,
    rules: TokenizerRules,
}

pub struct Model {
    manifest: Manifest,
    pieces: Mmap,
    weights: Mmap,
}

impl Model {
    /// Where the model from `source`, a hub name or a folder, is kept. Every clone shares it.
    pub fn folder(source: &str) -> Result<PathBuf> {
        let cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|dir| dir.is_absolute());
        let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or_else(|| {
            Error::new(Code::Io, "there is no folder to keep a model in")
                .hint("set XDG_CACHE_HOME.")
        })?;
        let name = Path::new(source).file_name().unwrap_or_default().to_string_lossy();
        let digest = hex::encode(Sha256::digest(source));
        Ok(cache.join("git-lessons/models").join(format!("{name}-{digest:.8}")))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let manifest = read(&folder.join(MANIFEST))?;
        let manifest = serde_json::from_slice(&manifest).context(Code::Damaged, MANIFEST)?;
        Ok(Self {
            manifest,
            pieces: map(&folder.join(PIECES))?,
            weights: map(&folder.join(WEIGHTS))?,
        })
    }

    /// Checks that the published files in `folder` make a model that runs, and adds what
    /// [`Self::open`] needs.
    pub fn prepare(folder: &Path) -> Result<()> {
        let shape: Shape = serde_json::from_slice(&read(&folder.join(CONFIG))?)
            .context(Code::InvalidInput, CONFIG)?;
        if (shape.model_type.as_str(), shape.hidden_act.as_str()) != ("bert", "gelu") {
            let found = format!("it is a {} model with {}", shape.model_type, shape.hidden_act);
            return Err(Error::new(
                Code::Unsupported,
                format!("{found}, and only bert with gelu can be run"),
            ));
        }
        let (rules, pieces) = tokenizer::prepare(&read(&folder.join(TOKENIZER))?)
            .context(Code::InvalidInput, TOKENIZER)?;
        fs::write(folder.join(PIECES), pieces).context(Code::Io, PIECES)?;

        let weights = map(&folder.join(WEIGHTS))?;
        let manifest =
            Manifest { digest: hex::encode(Sha256::digest(&weights)), baseline: 0.0, shape, rules };
        let mut model = Self { manifest, pieces: map(&folder.join(PIECES))?, weights };
        model.manifest.baseline = model.mean_cosine(&UNRELATED)?;
        if !(-1.0..0.99).contains(&model.manifest.baseline) {
            return Err(Error::new(Code::InvalidInput, "it cannot tell unrelated texts apart"));
        }
        let manifest = serde_json::to_vec(&model.manifest).context(Code::Io, MANIFEST)?;
        fs::write(folder.join(MANIFEST), manifest).context(Code::Io, MANIFEST)
    }

    pub fn digest(&self) -> &str {
        &self.manifest.digest
    }

    /// Whether the model's vector for `text` would mean anything.
    pub fn can_read(&self, text: &str) -> bool {
        let letters = || text.chars().filter(|c| c.is_alphabetic());
        let is_latin = 5 * letters().filter(|c| *c > '\u{24f}').count() <= letters().count();
        is_latin || self.manifest.shape.vocab_size > MULTILINGUAL_PIECES
    }

    /// A vector of length 1 for the first `most_tokens` of `text`.
    pub fn embed(&self, text: &str, most_tokens: usize) -> Result<Vec<f32>> {
        let text = &text[..text.floor_char_boundary(16 * most_tokens)];
        let tokens = tokenizer::tokenize(&self.manifest.rules, &self.pieces, text, most_tokens)
            .context(Code::Damaged, "cannot split text for the model")?;
        let vector = Encoder::new(&self.manifest.shape, &self.weights)
            .and_then(|encoder| encoder.encode(&tokens));
        vector.context(Code::Damaged, "cannot run the model")
    }

    /// A cosine on a scale that all models share: 0 for unrelated texts, 1 for the same text.
    pub fn likeness(&self, cosine: f32) -> f32 {
        (cosine - self.manifest.baseline) / (1.0 - self.manifest.baseline)
    }

    fn mean_cosine(&self, texts: &[&str]) -> Result<f32> {
        let vectors: Vec<_> =
            texts.iter().map(|text| self.embed(text, 32)).collect::<Result<_>>()?;
        let mut cosines = Vec::new();
        for (n, one) in vectors.iter().enumerate() {
            let cosine = |other: &Vec<f32>| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
            cosines.extend(vectors[..n].iter().map(cosine));
        }
        Ok(cosines.iter().sum::<f32>() / cosines.len() as f32)
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).context(Code::Io, path.display())
}

fn map(path: &Path) -> Result<Mmap> {
    let file = File::open(path).context(Code::Io, path.display())?;
    // SAFETY: a model's folder is our own copy, which is replaced whole and never written in place.
    unsafe { Mmap::map(&file) }.context(Code::Io, path.display())
}

#[cfg(test)]
#[path = "../../../tests/it/needs.rs"]
mod needs;

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are from ONNX Runtime 1.32 on the model's ONNX export, mean-pooled and scaled.
    #[test]
    fn minilm_gives_the_tokens_and_the_vector_of_the_reference_implementation() {
        const TOKENS: [u32; 14] =
            [101, 20410, 1996, 7668, 1005, 1055, 18247, 8545, 23706, 14659, 100, 1795, 999, 102];
        const EVERY_32ND: [f32; 12] = [
            -0.06536, 0.02685, -0.01473, -0.02853, -0.00611, 0.00369, -0.02548, 0.02393, -0.05525,
            0.09536, -0.06497, 0.00961,
        ];
        let folder = PathBuf::from(env::var_os("MINILM_FOLDER").unwrap_or_default());
        if !needs::needs("all-MiniLM-L6-v2 in MINILM_FOLDER", folder.is_dir()) {
            return;
        }
        let file = |name| read(&folder.join(name)).unwrap();

        let (rules, pieces) = tokenizer::prepare(&file(TOKENIZER)).unwrap();
        let text = "Verify the café's stripeWebhook 签名!";
        assert_eq!(tokenizer::tokenize(&rules, pieces.as_bytes(), text, 64).unwrap(), TOKENS);

        let shape = serde_json::from_slice(&file(CONFIG)).unwrap();
        let vector = Encoder::new(&shape, &file(WEIGHTS)).unwrap().encode(&TOKENS).unwrap();
        assert_eq!(vector.len(), 384);
        for (ours, reference) in vector.iter().step_by(32).zip(EVERY_32ND) {
            assert!((ours - reference).abs() < 1e-4, "{ours} is not {reference}");
        }
    }
}
