//! The flags that set a lesson's keys, shared by `record` and `update`.

use super::args::{one_of, patterns_from_here};
use super::guard_fields::GuardArgs;
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::lesson::{Check, Kind, Lesson, Patterns, Scope, split_list};
use crate::proof::trust::{self, Trusted};

#[derive(clap::Args, Default, PartialEq)]
pub struct FieldArgs {
    /// What kind of lesson it is
    #[arg(long = "type", value_name = "TYPE", value_parser = one_of::<Kind>(), ignore_case = true)]
    pub kind: Option<Kind>,
    /// The lesson in one sentence
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// What you see when the mistake is made
    #[arg(long, allow_hyphen_values = true)]
    pub symptom: Option<String>,
    /// What to do instead
    #[arg(long, allow_hyphen_values = true)]
    pub fix: Option<String>,
    /// The cause and the background, in Markdown
    #[arg(long, allow_hyphen_values = true)]
    body: Option<String>,
    /// The files that it governs: paths, folders or globs, with commas between
    #[arg(long, value_name = "PATTERNS")]
    pub files: Option<Vec<String>>,
    #[command(flatten)]
    pub check: CheckArgs,
    /// Let a proof expire after this many days
    #[arg(long, value_name = "DAYS", value_parser = days)]
    ttl_days: Option<Days>,
    /// Its subjects, with commas between
    #[arg(long, visible_alias = "tag")]
    tags: Option<Vec<String>>,
    /// A wording of a task for which to brief it; repeat for more
    #[arg(long = "trigger", value_name = "TASK")]
    triggers: Option<Vec<String>>,
    /// Files for which to brief it, without governing them
    #[arg(long, value_name = "PATTERNS")]
    paths: Option<Vec<String>>,
    /// An error message for which to brief it; repeat for more
    #[arg(long = "error", value_name = "TEXT", allow_hyphen_values = true)]
    errors: Option<Vec<String>>,
    /// The stacks where it holds, with commas between
    #[arg(long, value_name = "STACKS")]
    applies_to: Option<Vec<String>>,
    /// With `org`, other repositories can subscribe to it
    #[arg(long, value_parser = one_of::<Scope>(), ignore_case = true)]
    scope: Option<Scope>,
    /// A tombstone's retired identifier; repeat for more
    #[arg(long = "name", value_name = "NAME", allow_hyphen_values = true)]
    names: Option<Vec<String>>,
    /// A retraction's withdrawn sentence; repeat for more
    #[arg(long = "quote", value_name = "SENTENCE", allow_hyphen_values = true)]
    quotes: Option<Vec<String>>,
    /// The files where what its guards find may stay
    #[arg(long, value_name = "PATTERNS")]
    allow: Option<Vec<String>>,
    /// Branches, such as release/**, where gates leave it out
    #[arg(long, value_name = "PATTERNS")]
    skip_branches: Option<Vec<String>>,
    #[command(flatten)]
    guards: GuardArgs,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct CheckArgs {
    /// The shell command that proves it, run at the repository's root
    #[arg(long, value_name = "COMMAND")]
    pub run: Option<String>,
    /// Text that the command must print
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    expect: Option<String>,
}

/// A number of days, or none.
#[derive(Clone, Copy, PartialEq)]
struct Days(Option<u32>);

fn days(text: &str) -> Result<Days, std::num::ParseIntError> {
    if text.is_empty() { Ok(Days(None)) } else { text.parse().map(Some).map(Days) }
}

impl FieldArgs {
    /// Sets the keys that were given, and trusts the check as [`CheckArgs::apply`] does.
    pub fn apply(&self, repo: &Repo, lesson: &mut Lesson) -> Result<()> {
        let old = lesson.check.clone();
        self.set_keys(repo, lesson)?;
        self.check.trust(repo, old.as_ref(), lesson)
    }

    /// Changes nothing but `lesson`. An empty value clears its key.
    pub fn set_keys(&self, repo: &Repo, lesson: &mut Lesson) -> Result<()> {
        let text = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let each = |values: &Vec<String>| values.iter().filter_map(text).collect();
        let split = |values: &Vec<String>| {
            values.iter().flat_map(|value| split_list(value)).map(String::from).collect::<Vec<_>>()
        };
        let from_here = |values: &Vec<String>| patterns_from_here(repo, values);
        let branches = |values: &Vec<String>| {
            split(values).iter().map(|typed| typed.parse()).collect::<Result<Patterns>>()
        };

        set(&mut lesson.kind, self.kind);
        set(&mut lesson.title, self.title.as_ref().map(|title| title.trim().to_owned()));
        set(&mut lesson.symptom, self.symptom.as_ref().map(text));
        set(&mut lesson.fix, self.fix.as_ref().map(text));
        set(&mut lesson.body, self.body.clone());
        set(&mut lesson.files, self.files.as_ref().map(from_here).transpose()?);
        set(&mut lesson.ttl_days, self.ttl_days.map(|days| days.0));
        set(&mut lesson.tags, self.tags.as_ref().map(split));
        set(&mut lesson.triggers, self.triggers.as_ref().map(each));
        set(&mut lesson.paths, self.paths.as_ref().map(from_here).transpose()?);
        set(&mut lesson.errors, self.errors.as_ref().map(each));
        set(&mut lesson.applies_to, self.applies_to.as_ref().map(split));
        set(&mut lesson.scope, self.scope);
        set(&mut lesson.names, self.names.as_ref().map(each));
        set(&mut lesson.quotes, self.quotes.as_ref().map(each));
        set(&mut lesson.allow, self.allow.as_ref().map(from_here).transpose()?);
        set(&mut lesson.skip_branches, self.skip_branches.as_ref().map(branches).transpose()?);
        self.guards.apply(repo, lesson)?;
        self.check.set(lesson)
    }
}

impl CheckArgs {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    /// Sets the check, and trusts it if its command was typed here or was trusted already.
    pub fn apply(&self, repo: &Repo, lesson: &mut Lesson) -> Result<()> {
        let old = lesson.check.clone();
        self.set(lesson)?;
        self.trust(repo, old.as_ref(), lesson)
    }

    fn set(&self, lesson: &mut Lesson) -> Result<()> {
        if !self.is_given() {
            return Ok(());
        }
        let old = lesson.check.take();
        let Some(run) = self.run.clone().or_else(|| old.as_ref().map(|old| old.run.clone())) else {
            return Err(Error::new(Code::Usage, "--expect needs a check, and the lesson has none")
                .hint("add --run COMMAND."));
        };
        if run.trim().is_empty() {
            return Ok(());
        }
        let expect = self
            .expect
            .clone()
            .or_else(|| old.as_ref()?.expect.clone())
            .filter(|text| !text.is_empty());
        lesson.check = Some(Check { run, expect });
        Ok(())
    }

    fn trust(&self, repo: &Repo, old: Option<&Check>, lesson: &Lesson) -> Result<()> {
        let Some(check) = lesson.check.as_ref().filter(|_| self.is_given()) else { return Ok(()) };
        let trusted = Trusted::load(repo)?;
        if self.run.is_some() || old.is_some_and(|old| trusted.has(old)) {
            trust::grant(repo, [check])?;
        }
        Ok(())
    }
}

fn set<T>(key: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *key = value;
    }
}
