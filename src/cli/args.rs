//! Reading what several commands take: a name from a fixed set, and standard input.

use std::io::Read;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::error::{Code, Context, Error, Result};
use crate::git::Repo;
use crate::lesson::{Pattern, Patterns, split_list};
use crate::text::{decode, decode_exactly};

const MOST_PIPED_BYTES: u64 = 16 << 20;

/// Parses one of an enum's names, and lists them in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + strum::VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// All of standard input, which must be UTF-8 and at most `limit` bytes.
pub fn read_stdin(limit: usize) -> Result<String> {
    decode_exactly(&read_stdin_bytes(limit)?).map(String::from).ok_or_else(|| {
        Error::new(Code::InvalidInput, "standard input is not UTF-8 text").hint("save it as UTF-8.")
    })
}

/// An argument's text; for `-`, the start of standard input, which may be any command's output.
pub fn or_stdin(text: String) -> Result<String> {
    if text == "-" { Ok(decode(&start_of_stdin(MOST_PIPED_BYTES)?).into()) } else { Ok(text) }
}

fn start_of_stdin(most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(most).read_to_end(&mut bytes);
    read.map(|_| bytes).context(Code::Io, "cannot read standard input")
}

pub fn read_stdin_bytes(limit: usize) -> Result<Vec<u8>> {
    let bytes = start_of_stdin(limit as u64 + 1)?;
    if bytes.len() > limit {
        return Err(Error::new(
            Code::TooLarge,
            format!("standard input is longer than {} KiB", limit / 1024),
        )
        .hint("give it less."));
    }
    Ok(bytes)
}

/// Lists of patterns, typed in the current folder, as one list from the root.
pub fn patterns_from_here(repo: &Repo, lists: &[String]) -> Result<Patterns> {
    let typed = lists.iter().flat_map(|list| split_list(list));
    typed.map(|typed| Pattern::rebased(typed, |path| repo.path_from_root(path))).collect()
}
