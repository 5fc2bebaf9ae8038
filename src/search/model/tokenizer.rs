//! Splits text into a model's tokens without loading its whole vocabulary.
//!
//! Reading `tokenizer.json` takes longer than running the model. So it is split once into its
//! rules and a sorted table of pieces, and each text is tokenized by a model that knows only the
//! pieces which occur in it. That gives the same tokens.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokenizers::models::bpe::Vocab;
use tokenizers::models::unigram::Unigram;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{
    Encoding, Model, ModelWrapper, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType,
    PostProcessor, PostProcessorWrapper, PreTokenizedString, PreTokenizer, PreTokenizerWrapper,
    Result,
};

/// All of `tokenizer.json` that matters here, but for the vocabulary.
#[derive(Serialize, Deserialize)]
pub struct TokenizerRules {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: PreTokenizerWrapper,
    post_processor: PostProcessorWrapper,
    model: Algorithm,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type")]
enum Algorithm {
    WordPiece {
        unk_token: String,
        continuing_subword_prefix: String,
        max_input_chars_per_word: usize,
    },
    Unigram {
        unk_id: u32,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Vocabulary {
    Numbered(BTreeMap<String, u32>),
    Scored(Vec<(String, f64)>),
}

#[derive(Clone, Copy)]
struct Piece {
    id: u32,
    score: f64,
}

/// Splits a `tokenizer.json` into its rules and a table of sorted `piece TAB id TAB score` lines.
pub fn prepare(tokenizer_json: &[u8]) -> Result<(TokenizerRules, String)> {
    let mut json: Value = serde_json::from_slice(tokenizer_json)?;
    let vocabulary = json.pointer_mut("/model/vocab").ok_or("it has no vocabulary")?.take();
    let pieces: BTreeMap<String, Piece> = match serde_json::from_value(vocabulary)? {
        Vocabulary::Numbered(pieces) => {
            pieces.into_iter().map(|(text, id)| (text, Piece { id, score: 0.0 })).collect()
        }
        Vocabulary::Scored(pieces) => {
            (0..).zip(pieces).map(|(id, (text, score))| (text, Piece { id, score })).collect()
        }
    };
    let mut table = String::new();
    for (text, piece) in pieces.iter().filter(|(text, _)| !text.contains(['\t', '\n'])) {
        writeln!(table, "{text}\t{}\t{}", piece.id, piece.score)?;
    }
    Ok((serde_json::from_str(&json.to_string())?, table))
}

/// The ids of the first `most` tokens of `text`, inside the model's opening and closing marks.
pub fn tokenize(rules: &TokenizerRules, table: &[u8], text: &str, most: usize) -> Result<Vec<u32>> {
    let mut text = PreTokenizedString::from(text);
    if let Some(normalizer) = &rules.normalizer {
        text.normalize(|text| normalizer.normalize(text))?;
    }
    rules.pre_tokenizer.pre_tokenize(&mut text)?;
    let splits = text.get_splits(OffsetReferential::Normalized, OffsetType::Byte);
    let words: Vec<&str> = splits.iter().map(|(word, ..)| *word).take(most).collect();

    let mut known = KnownPieces { table, pieces: BTreeMap::new() };
    let (model, unknown) = known.model_for(&rules.model, &words)?;
    let mut tokens = Vec::new();
    for word in words {
        tokens.extend(model.tokenize(word)?);
    }
    tokens.truncate(most);
    for token in &mut tokens {
        token.id = known.pieces.get(token.value.as_str()).map_or(unknown, |piece| piece.id);
    }
    let marked = rules.post_processor.process(Encoding::from_tokens(tokens, 0), None, true)?;
    Ok(marked.get_ids().to_vec())
}

/// The pieces that have been looked up so far.
struct KnownPieces<'a> {
    table: &'a [u8],
    pieces: BTreeMap<&'a str, Piece>,
}

impl<'a> KnownPieces<'a> {
    /// A model that can tokenize just `words`, and the id of the token for what it cannot.
    fn model_for(&mut self, algorithm: &Algorithm, words: &[&str]) -> Result<(ModelWrapper, u32)> {
        match algorithm {
            Algorithm::WordPiece {
                unk_token,
                continuing_subword_prefix,
                max_input_chars_per_word,
            } => {
                self.learn_starts("", unk_token);
                self.learn(words, continuing_subword_prefix);
                let unknown = self.pieces.get(unk_token.as_str()).ok_or("no unknown token")?.id;
                let ids = self.pieces.iter().map(|(text, piece)| (text.to_string(), piece.id));
                let model = WordPiece::builder()
                    .vocab(ids.collect::<Vocab>())
                    .unk_token(unk_token.clone())
                    .continuing_subword_prefix(continuing_subword_prefix.clone())
                    .max_input_chars_per_word(*max_input_chars_per_word);
                Ok((model.build()?.into(), unknown))
            }
            Algorithm::Unigram { unk_id } => {
                self.learn(words, "");
                let mut scores = vec![("<unk>".to_owned(), 0.0)];
                scores.extend(
                    self.pieces.iter().map(|(text, piece)| (text.to_string(), piece.score)),
                );
                Ok((Unigram::from(scores, Some(0), false)?.into(), *unk_id))
            }
        }
    }

    /// Looks up every piece inside `words`. Past a word's start, pieces are spelt with `infix`.
    fn learn(&mut self, words: &[&str], infix: &str) {
        for word in words {
            for (at, _) in word.char_indices() {
                self.learn_starts(if at == 0 { "" } else { infix }, &word[at..]);
            }
        }
    }

    fn learn_starts(&mut self, prefix: &str, text: &str) {
        let mut wanted = prefix.to_owned();
        for c in text.chars() {
            wanted.push(c);
            match first_from(self.table, &wanted) {
                Some((found, piece)) if found == wanted => drop(self.pieces.insert(found, piece)),
                Some((found, _)) if found.starts_with(&wanted) => {}
                Some(_) | None => break,
            }
        }
    }
}

/// The first piece that does not sort before `wanted`, by bisecting the table's bytes.
fn first_from<'a>(table: &'a [u8], wanted: &str) -> Option<(&'a str, Piece)> {
    let until = |mark: u8, from: usize| Some(from + memchr::memchr(mark, &table[from..])?);
    let (mut low, mut high) = (0, table.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = memchr::memrchr(b'\n', &table[..middle]).map_or(0, |end| end + 1);
        if &table[start..until(b'\t', start)?] < wanted.as_bytes() {
            low = until(b'\n', start)? + 1;
        } else {
            high = start;
        }
    }
    let mut fields = str::from_utf8(&table[low..until(b'\n', low)?]).ok()?.split('\t');
    let (text, id, score) = (fields.next()?, fields.next()?, fields.next()?);
    Some((text, Piece { id: id.parse().ok()?, score: score.parse().ok()? }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    const PIECES: [&str; 14] = [
        "[UNK]", "[CLS]", "[SEP]", "a", "ab", "abc", "b", "c", "##b", "##bc", "##c", "▁", "▁ab",
        "缓",
    ];

    fn tokenizer_json(pre_tokenizer: Value, model: Value) -> String {
        json!({
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": pre_tokenizer,
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
            "model": model,
        })
        .to_string()
    }

    fn word_piece() -> String {
        let vocab: BTreeMap<_, _> = PIECES.into_iter().zip(0..).collect();
        let model = json!({"type": "WordPiece", "vocab": vocab, "unk_token": "[UNK]",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 100});
        tokenizer_json(json!({"type": "BertPreTokenizer"}), model)
    }

    fn unigram() -> String {
        let vocab: Vec<_> = PIECES.into_iter().zip((1..).map(|n| -f64::from(n).sqrt())).collect();
        let model = json!({"type": "Unigram", "vocab": vocab, "unk_id": 0});
        tokenizer_json(json!({"type": "Metaspace", "replacement": "▁"}), model)
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn tokens_are_those_of_the_whole_tokenizer(text in "[abcAx 缓存,]{0,24}") {
            for json in [word_piece(), unigram()] {
                let whole: tokenizers::Tokenizer = json.parse().unwrap();
                let expected = whole.encode(text.as_str(), true).unwrap();
                let (rules, table) = prepare(json.as_bytes()).unwrap();
                let tokens = tokenize(&rules, table.as_bytes(), &text, 100).unwrap();
                prop_assert_eq!(tokens, expected.get_ids());
            }
        }
    }

    #[test]
    fn a_long_text_is_cut_and_still_closed() {
        let (rules, table) = prepare(word_piece().as_bytes()).unwrap();
        assert_eq!(tokenize(&rules, table.as_bytes(), "a b c a", 2).unwrap(), [1, 3, 6, 2]);
    }
}
