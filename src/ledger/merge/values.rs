//! Three-way merges of single values and of lists.

use std::collections::{HashMap, HashSet};
use std::fmt;

/// One thing as it was, and as each side has it now.
#[derive(Clone, Copy, Debug)]
pub struct Sides<T> {
    pub base: T,
    pub local: T,
    pub remote: T,
}

/// A change of ours that gave way to the other side's.
#[derive(Debug, PartialEq, Eq)]
pub enum Clash {
    Value { key: String, local: Option<String>, remote: Option<String> },
    Whole,
}

impl<T> Sides<T> {
    pub fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides { base: change(&self.base), local: change(&self.local), remote: change(&self.remote) }
    }

    /// The outcome, unless both sides changed it in different ways.
    pub fn uncontested(&self) -> Option<&T>
    where
        T: PartialEq,
    {
        if self.local == self.base || self.local == self.remote {
            Some(&self.remote)
        } else {
            (self.remote == self.base).then_some(&self.local)
        }
    }
}

impl<T> Sides<Option<T>> {
    /// All three, or nothing.
    pub(super) fn all(self) -> Option<Sides<T>> {
        Some(Sides { base: self.base?, local: self.local?, remote: self.remote? })
    }
}

/// The remote's list without what we removed, and with what we added. An addition stays ahead of
/// the item that followed it, because among patterns the last match wins.
pub(super) fn merge_lists<T: Clone + ToString>(lists: Sides<&[T]>) -> Vec<T> {
    let has = lists.map(|list| list.iter().map(T::to_string).collect::<HashSet<_>>());
    let mut added = Vec::new();
    let mut ahead_of: HashMap<String, Vec<T>> = HashMap::new();
    for item in lists.local {
        let name = item.to_string();
        if has.remote.contains(&name) {
            ahead_of.entry(name).or_default().append(&mut added);
        } else if !has.base.contains(&name) {
            added.push(item.clone());
        }
    }
    let mut merged = Vec::new();
    for item in lists.remote {
        let name = item.to_string();
        merged.extend(ahead_of.remove(&name).unwrap_or_default());
        if has.local.contains(&name) || !has.base.contains(&name) {
            merged.push(item.clone());
        }
    }
    merged.append(&mut added);
    merged
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value { key, local, remote } => {
                let [local, remote] = [local, remote].map(|it| it.as_deref().unwrap_or("nothing"));
                write!(f, "both sides changed {key}; theirs stands, and yours stays in history")?;
                write!(f, "\n  theirs: {remote}\n  yours:  {local}")
            }
            Self::Whole => {
                write!(f, "both sides changed it; theirs stands, and yours stays in history")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_added_pattern_stays_on_its_side_of_an_exclusion() {
        let lists = Sides::<&[&str]> {
            base: &["src", "!gen"],
            local: &["src", "lib", "!gen", "gen/keep"],
            remote: &["app", "!gen"],
        };
        assert_eq!(merge_lists(lists), ["app", "lib", "!gen", "gen/keep"]);
    }

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn lists_merge_as_three_way_sets(
            sets in prop::array::uniform3(prop::collection::btree_set(0..8u8, 0..8)),
        ) {
            let [base, local, remote] = sets.map(Vec::from_iter);
            let lists = Sides { base: &base[..], local: &local[..], remote: &remote[..] };
            let mut merged = merge_lists(lists);
            merged.sort_unstable();
            let is_kept = |n: &u8| lists.map(|list| list.contains(n)).uncontested() == Some(&true);
            prop_assert_eq!(merged, (0..8).filter(is_kept).collect::<Vec<_>>());
        }
    }
}
