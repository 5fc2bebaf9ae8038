//! The flags that set a lesson's guards, for the everyday cases.

use super::args::{one_of, patterns_from_here};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::lesson::{Forbid, Lesson, Severity, Together, split_list};

#[derive(clap::Args, Default, PartialEq)]
pub struct GuardArgs {
    /// Code that must not be added, as an ast-grep pattern such as 'eval($CODE)'; repeat for more
    #[arg(long = "forbid", value_name = "PATTERN", allow_hyphen_values = true)]
    patterns: Option<Vec<String>>,
    /// Text that must not be added, as a regular expression; repeat for more
    #[arg(long = "forbid-regex", value_name = "REGEX", allow_hyphen_values = true)]
    regexes: Option<Vec<String>>,
    /// The languages in which it is forbidden, with commas between
    #[arg(long, value_name = "LANGUAGES")]
    language: Option<String>,
    /// The files in which it is forbidden [default: all]
    #[arg(long = "in", value_name = "PATTERNS")]
    within: Option<Vec<String>>,
    /// An example of what is forbidden, which must match; repeat for more
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    bad: Option<Vec<String>>,
    /// An example of what is fine, which must not match; repeat for more
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    good: Option<Vec<String>>,
    /// Files or symbols that may change only together with --then
    #[arg(long, value_name = "PATTERNS")]
    when: Option<Vec<String>>,
    /// The files that must each change when any of --when does
    #[arg(long, value_name = "PATTERNS", requires = "when")]
    then: Option<Vec<String>>,
    /// Make a change to its files say that it is meant, in a Lessons-Ack trailer
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    acknowledge: Option<bool>,
    /// A shell command that agents must not run, such as 'git push --force'; repeat for more
    #[arg(long = "command", value_name = "COMMAND")]
    commands: Option<Vec<String>>,
    /// Whether its guards block a change, or only warn [default: block]
    #[arg(long, value_parser = one_of::<Severity>(), ignore_case = true)]
    severity: Option<Severity>,
}

impl GuardArgs {
    /// Sets the keys that were given. An empty value clears its key.
    pub fn apply(&self, repo: &Repo, lesson: &mut Lesson) -> Result<()> {
        if let Some(forbid) = self.forbid(repo, &lesson.forbid)? {
            lesson.forbid = forbid.into();
        }
        if let Some(when) = &self.when {
            let when = patterns_from_here(repo, when)?;
            let then = patterns_from_here(repo, self.then.as_deref().unwrap_or_default())?;
            if then.is_empty() && !when.is_empty() {
                return Err(Error::new(Code::Usage, "--when needs --then")
                    .hint("name the files that must change too."));
            }
            let together = (!when.is_empty()).then_some(Together { when, then });
            lesson.together = Vec::from_iter(together).into();
        }
        if let Some(acknowledge) = self.acknowledge {
            lesson.acknowledge = acknowledge.into();
        }
        if let Some(commands) = &self.commands {
            lesson.commands = filled(commands).into();
        }
        if let Some(severity) = self.severity {
            lesson.severity = severity.into();
        }
        Ok(())
    }

    /// The new list, if any flag is about it. Those that only describe a pattern apply to the
    /// `old` ones, unless new ones are given.
    fn forbid(&self, repo: &Repo, old: &[Forbid]) -> Result<Option<Vec<Forbid>>> {
        let replaces = self.patterns.is_some() || self.regexes.is_some();
        let has_examples = self.bad.is_some() || self.good.is_some();
        if !(replaces || has_examples || self.language.is_some() || self.within.is_some()) {
            return Ok(None);
        }
        let mut items = if replaces { self.new_items(old) } else { old.to_vec() };
        if items.is_empty() && !replaces {
            return Err(Error::new(Code::Usage, "the lesson forbids nothing yet")
                .hint("add --forbid PATTERN or --forbid-regex REGEX."));
        }
        if has_examples && items.len() > 1 {
            return Err(Error::new(Code::Usage, "--bad and --good are examples of one pattern")
                .hint("give several patterns their examples with `git lessons edit`."));
        }
        for item in &mut items {
            if let Some(within) = &self.within {
                item.within = patterns_from_here(repo, within)?;
            }
            item.bad = self.bad.as_deref().map_or_else(|| item.bad.clone(), filled);
            item.good = self.good.as_deref().map_or_else(|| item.good.clone(), filled);
        }
        let Some(languages) = self.language.as_deref().map(split_list) else {
            return Ok(Some(items));
        };
        let languages = if languages.is_empty() { vec![""] } else { languages };
        let mut in_each = Vec::new();
        for (item, name) in items.iter().flat_map(|it| languages.iter().map(move |name| (it, name)))
        {
            let language = (!name.is_empty()).then(|| name.to_lowercase());
            let item = Forbid { language, ..item.clone() };
            if !in_each.contains(&item) {
                in_each.push(item);
            }
        }
        Ok(Some(in_each))
    }

    /// One pattern that takes the place of another of its kind keeps its language, files and examples.
    fn new_items(&self, old: &[Forbid]) -> Vec<Forbid> {
        let [patterns, regexes] =
            [&self.patterns, &self.regexes].map(|it| filled(it.as_deref().unwrap_or_default()));
        let kept = match old {
            [only]
                if patterns.len() + regexes.len() == 1
                    && only.regex.is_none() == regexes.is_empty() =>
            {
                Forbid { pattern: None, rule: None, regex: None, ..only.clone() }
            }
            _ => Forbid::default(),
        };
        let patterns =
            patterns.into_iter().map(|it| Forbid { pattern: Some(it.into()), ..kept.clone() });
        let regexes = regexes.into_iter().map(|it| Forbid { regex: Some(it), ..kept.clone() });
        patterns.chain(regexes).collect()
    }
}

fn filled(values: &[String]) -> Vec<String> {
    values.iter().filter(|value| !value.trim().is_empty()).cloned().collect()
}
