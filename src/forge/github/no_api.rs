//! What stands in for the API in a build without the `github` feature.

use serde_json::Value;

use super::failure::Failure;
use super::host::Access;
use crate::error::{Code, Error, Result};

pub enum Api {}

impl Api {
    pub fn connect(_: &Access) -> Result<Self> {
        Err(Error::new(Code::Unsupported, "this build of git-lessons cannot talk to GitHub")
            .hint("install one with the `github` feature."))
    }

    pub fn get<T>(&self, _: &str) -> Result<T, Failure> {
        match *self {}
    }

    pub fn list<T>(&self, _: &str) -> Result<Vec<T>, Failure> {
        match *self {}
    }

    pub fn post<T>(&self, _: &str, _: &Value) -> Result<T, Failure> {
        match *self {}
    }

    pub fn patch<T>(&self, _: &str, _: &Value) -> Result<T, Failure> {
        match *self {}
    }
}
