//! A lesson, followed to where its code now is.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::fingerprint::digest;
use crate::lesson::{Lesson, Pattern, Patterns, split_symbol};

/// A file, a folder or a `path#Symbol` that has a new name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Move {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug)]
pub struct Located {
    /// Its `files` name the new places. Its check stays as it is written, and as it is trusted.
    pub lesson: Lesson,
    pub moves: Vec<Move>,
    /// Tells the `files` and `check` that are written from those of the lesson's other versions.
    pub version: String,
    written_files: Patterns,
}

/// A word of a command, and what it has become.
struct Renaming<'a> {
    old: &'a str,
    new: &'a str,
    is_path: bool,
}

impl Located {
    pub fn as_written(lesson: &Lesson) -> Self {
        let claim = lesson.check.as_ref().map(|check| check.claim()).unwrap_or_default();
        let version = format!("{:016x}", digest(&[&claim, &lesson.files.to_string()]));
        Self {
            lesson: lesson.clone(),
            moves: Vec::new(),
            version,
            written_files: lesson.files.clone(),
        }
    }

    pub fn written(&self) -> Lesson {
        Lesson { files: self.written_files.clone(), ..self.lesson.clone() }
    }

    /// Whether `moved` takes something that the lesson governs to where the lesson does not name it.
    pub fn is_left_by(&self, moved: &Move) -> bool {
        let (files, (path, symbol)) = (&self.lesson.files, split_symbol(&moved.from));
        let is_named = |pattern| moved.rewrite(pattern).is_ok_and(|new| new != *pattern);
        files.includes().any(is_named)
            || (symbol.is_none()
                && files.matches(path.as_bytes())
                && !files.matches(moved.to.as_bytes()))
    }

    pub fn follow(&mut self, moved: Move) -> Result<()> {
        let mut files: Vec<Pattern> = Vec::new();
        for pattern in self.lesson.files.iter() {
            files.push(moved.rewrite(pattern)?);
        }
        // A glob stays as it is, and the file that has left it is named.
        if split_symbol(&moved.from).1.is_none() {
            let rewritten = Patterns::from_iter(files.clone());
            for pattern in rewritten.covering(moved.from.as_bytes(), false) {
                files.push(Pattern::of_place(&moved.to, pattern.symbol())?);
            }
        }
        let distinct = files.iter().enumerate().filter(|(at, it)| !files[at + 1..].contains(it));
        self.lesson.files = distinct.map(|(_, pattern)| pattern.clone()).collect();
        self.moves.push(moved);
        Ok(())
    }

    /// The check's command, with the new names of the files and tests that it names.
    pub fn command(&self) -> Option<String> {
        let written = self.lesson.check.as_ref()?.run.clone();
        Some(self.moves.iter().flat_map(Move::renamed_words).fold(written, replace_word))
    }
}

impl Move {
    fn rewrite(&self, pattern: &Pattern) -> Result<Pattern> {
        let text = pattern.to_string();
        let (bang, place) = text.split_at(usize::from(pattern.excludes()));
        match place.trim_start_matches("./").trim_start_matches('/').strip_prefix(&self.from) {
            Some("") if !pattern.excludes() => {
                let (path, symbol) = split_symbol(&self.to);
                Pattern::of_place(path, symbol)
            }
            Some(rest) if rest.is_empty() || rest.starts_with(['/', '#']) => {
                format!("{bang}{}{rest}", self.to).parse()
            }
            Some(_) | None => Ok(pattern.clone()),
        }
    }

    /// The old and the new path, and the old and the new last part of the symbol's name.
    fn renamed_words(&self) -> impl Iterator<Item = Renaming<'_>> {
        let ((old_path, old), (new_path, new)) = (split_symbol(&self.from), split_symbol(&self.to));
        let names = old.and_then(last_part).zip(new.and_then(last_part));
        let path = Renaming { old: old_path, new: new_path, is_path: true };
        let name = names.map(|(old, new)| Renaming { old, new, is_path: false });
        std::iter::once(path).chain(name).filter(|it| it.old != it.new)
    }
}

fn last_part(symbol: &str) -> Option<&str> {
    symbol.rsplit(['.', ':']).next().filter(|part| !part.is_empty())
}

/// New names come from other people's commits, so only one that no shell acts on is put in.
fn replace_word(command: String, Renaming { old, new, is_path }: Renaming<'_>) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./".contains(c);
    if new.starts_with('-') || !new.chars().all(is_plain) {
        return command;
    }
    let replace = |piece: &str| {
        let (prefix, word) = piece.split_at(if piece.starts_with("./") { 2 } else { 0 });
        // The folder `test` is not the word in `make test`.
        let may_be_verb = is_path && prefix.is_empty() && !old.contains(['/', '.']);
        match word.strip_prefix(old) {
            Some(rest) if may_be_verb && !rest.starts_with('/') => piece.to_owned(),
            Some(rest) if rest.starts_with('/') || !rest.starts_with(is_plain) => {
                format!("{prefix}{new}{rest}")
            }
            Some(_) | None => piece.to_owned(),
        }
    };
    command.split_inclusive(|c| !is_plain(c)).map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lesson::Document;

    fn followed(files: &str, run: &str, from: &str, to: &str) -> (String, String) {
        let text = format!("---\ntype: rule\ntitle: T\nfiles: {files}\ncheck: {run:?}\n---\n");
        let document = Document::parse("id".parse().unwrap(), text.as_bytes()).unwrap();
        let mut located = Located::as_written(document.lesson());
        located.follow(Move { from: from.into(), to: to.into() }).unwrap();
        (located.lesson.files.to_string(), located.command().unwrap())
    }

    #[test]
    fn files_and_the_command_take_the_new_names() {
        for (files, run, from, to, expected) in [
            ("[a.py, b.py]", "t a.py aa.py", "a.py", "c.py", ("c.py, b.py", "t c.py aa.py")),
            ("['a.py#f']", "t ./a.py::f", "a.py", "x/a.py", ("x/a.py#f", "t ./x/a.py::f")),
            (
                "['a.py#T.f']",
                "t a.py::T::f ff",
                "a.py#T.f",
                "b.py#T.g",
                ("b.py#T.g", "t b.py::T::g ff"),
            ),
            (
                "[app, '!app/x']",
                "t app/t.sh",
                "app",
                "src/app",
                ("src/app, !src/app/x", "t src/app/t.sh"),
            ),
            ("[test]", "make test test/a", "test", "tests", ("tests", "make test tests/a")),
            ("['app/*.py']", "t", "app/a.py", "lib/a.py", ("app/*.py, lib/a.py", "t")),
        ] {
            let (files, command) = followed(files, run, from, to);
            assert_eq!((files.as_str(), command.as_str()), expected);
        }
    }

    #[test]
    fn a_name_that_a_shell_would_act_on_stays_out_of_the_command() {
        for name in ["$(id).py", "a b.py", "-rf.py", "a;b.py"] {
            assert_eq!(followed("[a.py]", "t a.py", "a.py", name).1, "t a.py");
        }
    }
}
