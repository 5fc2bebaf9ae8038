//! The decision on a change that touches a lesson's code, as a pure function of the facts.

use crate::proof::RunResult::{self, Fail, Pass};

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// How the check in force does on the base; `None` if that is not known.
    pub base: Option<RunResult>,
    pub head: Option<RunResult>,
    pub code: LessonsCode,
}

/// Where the code is that the lesson was proven with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LessonsCode {
    Elsewhere,
    BroughtByChange,
    InBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Passes,
    Warns,
    Blocks,
}

impl Facts {
    pub fn decision(self) -> Decision {
        use LessonsCode::{BroughtByChange, Elsewhere, InBase};
        match (self.base, self.head, self.code) {
            (_, Some(Pass), _) => Decision::Passes,
            (Some(Pass), _, _) | (_, _, BroughtByChange) => Decision::Blocks,
            (_, _, Elsewhere) | (Some(Fail), Some(Fail), InBase) => Decision::Warns,
            (None, _, InBase) | (_, None, InBase) => Decision::Blocks,
        }
    }

    /// Whether the base's result, which is not known, could change the decision.
    pub fn turns_on_base(self) -> bool {
        let with = |base| Self { base: Some(base), ..self }.decision();
        self.base.is_none() && self.head.is_some() && with(Pass) != with(Fail)
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::LessonsCode::*;
    use super::*;

    #[test]
    fn every_case_has_its_decision() {
        let (pass, fail, unknown) = (Some(Pass), Some(Fail), None);
        for (base, head, in_base, brought, elsewhere) in [
            (pass, pass, Passes, Passes, Passes),
            (fail, pass, Passes, Passes, Passes),
            (unknown, pass, Passes, Passes, Passes),
            (pass, fail, Blocks, Blocks, Blocks),
            (fail, fail, Warns, Blocks, Warns),
            (unknown, fail, Blocks, Blocks, Warns),
            (pass, unknown, Blocks, Blocks, Blocks),
            (fail, unknown, Blocks, Blocks, Warns),
            (unknown, unknown, Blocks, Blocks, Warns),
        ] {
            let decide = |code| Facts { base, head, code }.decision();
            let decided = [InBase, BroughtByChange, Elsewhere].map(decide);
            assert_eq!(decided, [in_base, brought, elsewhere], "{base:?} to {head:?}");
        }
    }

    #[test]
    fn the_base_is_tried_only_after_a_failure_that_it_could_excuse_or_expose() {
        let turns = |head, code| Facts { base: None, head, code }.turns_on_base();
        assert!(turns(Some(Fail), InBase) && turns(Some(Fail), Elsewhere));
        assert!(!turns(Some(Fail), BroughtByChange));
        assert!(!turns(Some(Pass), InBase) && !turns(None, InBase));
    }
}
