//! A file of cases: tasks for the agent, and what judges its work on each.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Code, Context, Error, Result};
use crate::git::{Oid, Repo};
use crate::guard::Scan;
use crate::ledger::{DocsSettings, Ledger};
use crate::lesson::{Lesson, LessonId};
use crate::text::{decode_exactly, some_of};
use crate::warning::Warning;

/// What stands for the cases that come with the program.
const STARTER: &str = "starter";
const STARTER_CASES: &str = include_str!("../../../templates/eval/starter.toml");
const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_ID_BYTES: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    #[serde(default)]
    case: Vec<WrittenCase>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenCase {
    pub id: String,
    pub task: String,
    #[serde(default)]
    lessons: Vec<String>,
    /// The commit to start from. By default it is HEAD, or nothing if there are `files`.
    base: Option<String>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// A command that passes once the task is done.
    pub done: Option<String>,
    /// A command that exits 1 if the mistake was made, and 0 if not.
    pub judge: Option<String>,
}

/// A case, with what it names looked up.
pub struct Case {
    pub written: WrittenCase,
    pub lessons: Vec<Lesson>,
    pub base: Option<Oid>,
}

pub struct Cases {
    pub cases: Vec<Case>,
    /// `None` for the starter cases.
    pub file: Option<PathBuf>,
    pub warnings: Vec<Warning>,
}

impl Cases {
    /// Reads the file `name`, or the starter cases, and keeps those in `only` if it names any.
    pub fn load(repo: &Repo, ledger: &Ledger, name: &Path, only: &[String]) -> Result<Self> {
        let is_starter = name == Path::new(STARTER) && !name.is_file();
        let text = if is_starter { Ok(STARTER_CASES.to_owned()) } else { read(name) };
        let mut written = text.and_then(|it| parse(&it)).map_err(|it| it.about(name.display()))?;
        if let Some(unknown) = only.iter().find(|id| written.iter().all(|it| it.id != **id)) {
            let ids: Vec<_> = written.iter().map(|case| &case.id).collect();
            return Err(Error::new(Code::Usage, format!("there is no case {unknown}"))
                .hint(format!("the cases are {}.", some_of(&ids, 50))));
        }
        written.retain(|case| only.is_empty() || only.contains(&case.id));

        let looked_up = written.into_iter().map(|case| {
            let id = format!("case {}", case.id);
            case.look_up(repo, ledger).map_err(|error| error.about(id))
        });
        if !is_starter {
            let file = name.canonicalize().context(Code::Io, name.display())?;
            let cases = looked_up.collect::<Result<_>>()?;
            return Ok(Self { cases, file: Some(file), warnings: Vec::new() });
        }
        // A ledger has only the starter lessons for its own stacks.
        let (cases, lacking): (Vec<_>, Vec<_>) = looked_up.partition(Result::is_ok);
        if let (true, Some(Err(error))) = (cases.is_empty(), lacking.first()) {
            return Err(error.clone().hint(
                "add starter lessons with `git lessons init --interests STACK`, or write cases of \
                 your own.",
            ));
        }
        let warning = (!lacking.is_empty()).then_some(Warning::CasesLeftOut(lacking.len()));
        let cases = cases.into_iter().flatten().collect();
        Ok(Self { cases, file: None, warnings: Vec::from_iter(warning) })
    }

    pub fn lessons(&self) -> Vec<&Lesson> {
        let mut seen = HashSet::new();
        let all = self.cases.iter().flat_map(|case| &case.lessons);
        all.filter(|lesson| seen.insert(&lesson.id)).collect()
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .context(Code::Io, "cannot read it")
        .map_err(|error| error.hint(format!("name a TOML file of cases, or `{STARTER}`.")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let message = format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message).hint("start its cases from a `base`."));
    }
    decode_exactly(&bytes).map(String::from).ok_or_else(|| {
        Error::new(Code::InvalidInput, "it is not UTF-8 text").hint("save it as UTF-8.")
    })
}

fn parse(text: &str) -> Result<Vec<WrittenCase>> {
    let invalid = |why: String| {
        Error::new(Code::InvalidInput, why.trim_end())
            .hint("`git lessons eval -h` shows what a case looks like.")
    };
    let file: CaseFile =
        toml::from_str(&text.replace("\r\n", "\n")).map_err(|cause| invalid(cause.to_string()))?;
    if file.case.is_empty() {
        return Err(invalid("it has no [[case]]".into()));
    }
    let mut ids = HashSet::new();
    for case in &file.case {
        let twice = (!ids.insert(case.id.to_lowercase())).then(|| "another has its id".to_owned());
        if let Some(flaw) = case.flaw().or(twice) {
            return Err(invalid(format!("case `{}`: {flaw}", case.id)));
        }
    }
    Ok(file.case)
}

impl WrittenCase {
    fn flaw(&self) -> Option<String> {
        let is_name = self.id.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let is_inside = |path: &str| {
            let mut parts = path.split('/').map(str::to_lowercase);
            !path.contains(['\\', ':']) && parts.all(|it| !["", ".", "..", ".git"].contains(&&*it))
        };
        if !is_name || !(1..=MAX_ID_BYTES).contains(&self.id.len()) {
            Some(format!("an id is up to {MAX_ID_BYTES} letters, digits, `-` and `_`"))
        } else if self.task.trim().is_empty() {
            Some("its task is empty".into())
        } else if self.done.iter().chain(&self.judge).any(|command| command.trim().is_empty()) {
            Some("it has an empty command".into())
        } else if self.lessons.is_empty() {
            Some("it names no `lessons`".into())
        } else {
            let outside = self.files.keys().find(|path| !is_inside(path))?;
            Some(format!("`{outside}` is not a plain path from the project's root"))
        }
    }

    fn look_up(self, repo: &Repo, ledger: &Ledger) -> Result<Case> {
        let mut lessons = Vec::new();
        for id in &self.lessons {
            let lesson = ledger.document(&id.parse::<LessonId>()?)?.lesson().clone();
            let is_unguarded = Scan::new(repo, [&lesson], &DocsSettings::default())?.is_idle()
                && lesson.together.is_empty();
            if lesson.retired.is_some() {
                return Err(Error::new(Code::InvalidInput, format!("{id} is retired")));
            }
            if is_unguarded && lesson.check.is_none() && self.judge.is_none() {
                let message = format!("{id} has no guard and no check, so nothing would judge it");
                return Err(Error::new(Code::InvalidInput, message)
                    .hint("give the lesson one, or give the case a `judge`."));
            }
            lessons.push(lesson);
        }
        let base = self.base.as_deref().or(self.files.is_empty().then_some("HEAD"));
        let base = base.map(|name| repo.commit_named(name)).transpose()?;
        Ok(Case { written: self, lessons, base })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = "[[case]]\nid = \"a\"\ntask = \"Do it\"\nlessons = [\"b\"]\n\
                          [case.files]\n\"src/a.py\" = \"\"\"\nx = 1\n\"\"\"\n";

    proptest! {
        #![proptest_config(crate::fuzz::config())]

        #[test]
        fn a_mangled_file_is_refused_or_names_no_file_outside(text in crate::fuzz::mutated(&[SAMPLE])) {
            for path in parse(&text).iter().flatten().flat_map(|case| case.files.keys()) {
                let mut parts = Path::new(path).components();
                prop_assert!(parts.all(|part| matches!(part, std::path::Component::Normal(_))));
            }
        }
    }
}
