//! A run of tokens in which the variables may have any names.

use std::ops::Range;

use crate::syntax::{Token, TokenKind, TokenStream};

/// The weight of one name that is not a variable's.
pub const WORD: u32 = 4;

pub struct CodeShape {
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub hash: u64,
    pub freedom: Freedom,
    weight: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    Fixed,
    /// Any variable, as long as it is the same one each time.
    Variable,
    /// This very word, or else something that the code uses as a variable.
    Label,
    /// The name of a function that is being defined.
    Any,
}

/// For each variable of a shape, the index of a token that stands for it.
pub type Bindings = Vec<(u64, usize)>;

impl CodeShape {
    /// The less else there is to know the code by, the more of its names must stay: `yaml.load(f)`
    /// is not `json.load(f)`, and `a < b` is not every comparison.
    pub fn new(tokens: &[Token]) -> Self {
        let is_doubtful = |token: &&Token| {
            matches!(token.kind, TokenKind::Receiver | TokenKind::Label | TokenKind::Defined)
        };
        let sure: u32 = tokens.iter().filter(|token| !is_doubtful(token)).map(weight).sum();
        let all: u32 = tokens.iter().map(weight).sum();
        let slot = |token: &Token| {
            let freedom = match token.kind {
                TokenKind::Variable if all >= WORD => Freedom::Variable,
                TokenKind::Receiver if sure >= 2 * WORD => Freedom::Variable,
                TokenKind::Label if sure >= 2 * WORD => Freedom::Label,
                TokenKind::Defined if sure >= 2 * WORD => Freedom::Any,
                _ => Freedom::Fixed,
            };
            Slot { hash: token.hash, freedom, weight: weight(token) }
        };
        Self { slots: tokens.iter().map(slot).collect() }
    }

    /// How the variables are named, if the code has this shape from the token `start` on.
    pub fn fit(&self, code: &TokenStream<'_>, start: usize) -> Option<Bindings> {
        let tokens = code.list.get(start..start + self.slots.len())?;
        let mut bindings = Bindings::new();
        for (index, (slot, token)) in (start..).zip(self.slots.iter().zip(tokens)) {
            let is_same = slot.hash == token.hash;
            let may_stand_in = match (slot.freedom, token.kind) {
                (Freedom::Fixed | Freedom::Label | Freedom::Any, _) if is_same => continue,
                (Freedom::Any, TokenKind::Defined) => continue,
                (Freedom::Variable, _) if is_same => true,
                (
                    Freedom::Variable,
                    TokenKind::Variable | TokenKind::Receiver | TokenKind::Label,
                ) => true,
                (Freedom::Label, TokenKind::Variable | TokenKind::Label) => {
                    code.has_variable(token.hash)
                        || bindings.iter().any(|(name, _)| *name == slot.hash)
                }
                _ => false,
            };
            let agrees = |(name, at): &(u64, usize)| {
                (*name == slot.hash) == (code.list[*at].hash == token.hash)
            };
            if !may_stand_in || !bindings.iter().all(agrees) {
                return None;
            }
            if bindings.iter().all(|(name, _)| *name != slot.hash) {
                bindings.push((slot.hash, index));
            }
        }
        Some(bindings)
    }

    /// Where in the code it could start, judging by its most telling token.
    pub fn starts_in<'a>(&'a self, code: &'a TokenStream<'_>) -> impl Iterator<Item = usize> + 'a {
        let fixed =
            self.slots.iter().enumerate().filter(|(_, slot)| slot.freedom == Freedom::Fixed);
        let anchor = fixed.max_by_key(|(_, slot)| slot.weight);
        let starts = 0..(code.list.len() + 1).saturating_sub(self.slots.len());
        starts.filter(move |start| {
            anchor.is_none_or(|(offset, slot)| code.list[start + offset].hash == slot.hash)
        })
    }

    /// Every run of the code's tokens that has this shape.
    pub fn fits_in<'a>(
        &'a self,
        code: &'a TokenStream<'_>,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = self.starts_in(code).filter(|start| self.fit(code, *start).is_some());
        starts.map(|start| start..start + self.slots.len())
    }
}

/// How much a token says about which code this is.
pub fn weight(token: &Token) -> u32 {
    match token.kind {
        TokenKind::Punctuation | TokenKind::Variable | TokenKind::Receiver => 0,
        TokenKind::Operator | TokenKind::Keyword | TokenKind::Defined => 1,
        TokenKind::Literal if token.span.len() <= 2 => WORD / 2,
        TokenKind::Literal if token.span.len() >= 16 => 2 * WORD,
        TokenKind::Literal | TokenKind::Global | TokenKind::Label => WORD,
    }
}
