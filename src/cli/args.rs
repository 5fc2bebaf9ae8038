//! Reading what several commands take: a name from a fixed set, and standard input.

use std::io::Read;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::error::{Code, Context, Error, Result};

/// Parses one of an enum's names, and lists them in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = strum::ParseError> + strum::VariantNames + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

/// All of standard input, which must be UTF-8 and at most `limit` bytes.
pub fn read_stdin(limit: usize) -> Result<String> {
    String::from_utf8(read_stdin_bytes(limit)?)
        .context(Code::InvalidInput, "standard input is not UTF-8 text")
        .map_err(|error| error.hint("save it as UTF-8."))
}

pub fn read_stdin_bytes(limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .context(Code::Io, "cannot read standard input")?;
    if bytes.len() > limit {
        return Err(Error::new(
            Code::TooLarge,
            format!("standard input is longer than {} KiB", limit / 1024),
        )
        .hint("give it less."));
    }
    Ok(bytes)
}
