//! What a remote's configured refspecs do to a ref.

use std::fmt::{self, Display};

use super::Repo;

#[derive(PartialEq, Eq)]
pub struct Refspec(String);

impl Repo {
    pub fn fetch_refspecs(&self, remote: &str) -> Vec<Refspec> {
        self.config_all(&format!("remote.{remote}.fetch")).into_iter().map(Refspec).collect()
    }

    /// What a plain `git push` sends, if the config says. A mirror is sent every ref, by force.
    pub fn push_refspecs(&self, remote: &str) -> Vec<Refspec> {
        if self.config_bool(&format!("remote.{remote}.mirror")) == Some(true) {
            return vec![Refspec("+refs/*:refs/*".into())];
        }
        self.config_all(&format!("remote.{remote}.push")).into_iter().map(Refspec).collect()
    }
}

impl Refspec {
    pub fn is_forced(&self) -> bool {
        self.0.starts_with('+')
    }

    /// Whether the ref `name` is among its sources.
    pub fn reads(&self, name: &str) -> bool {
        covers(self.0.trim_start_matches('+').split(':').next().unwrap_or_default(), name)
    }

    /// Whether the ref `name` is among the destinations that it names.
    pub fn writes(&self, name: &str) -> bool {
        self.0.split_once(':').is_some_and(|(_, destination)| covers(destination, name))
    }

    /// Whether it is a negative refspec, which keeps the ref `name` from all the others.
    pub fn excludes(&self, name: &str) -> bool {
        self.0.strip_prefix('^').is_some_and(|pattern| covers(pattern, name))
    }
}

impl Display for Refspec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn covers(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}
