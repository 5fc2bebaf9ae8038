//! What stands in for the API in a build without the `github` feature.

use serde_json::Value;

use super::failure::ApiFailure;
use super::host::ApiAccess;
use crate::error::{Code, Error, Result};

pub enum Api {}

impl Api {
    pub fn connect(_: &ApiAccess) -> Result<Self> {
        Err(Error::new(Code::Unsupported, "this build of git-lessons cannot talk to GitHub")
            .hint("install one with the `github` feature."))
    }

    pub fn get<T>(&self, _: &str) -> Result<T, ApiFailure> {
        match *self {}
    }

    pub fn find<T>(&self, _: &str) -> Result<Option<T>, ApiFailure> {
        match *self {}
    }

    pub fn page<T>(&self, _: &str) -> Result<(Vec<T>, Option<String>), ApiFailure> {
        match *self {}
    }

    pub fn list<T>(&self, _: &str) -> Result<Vec<T>, ApiFailure> {
        match *self {}
    }

    pub fn post<T>(&self, _: &str, _: &Value) -> Result<T, ApiFailure> {
        match *self {}
    }

    pub fn patch<T>(&self, _: &str, _: &Value) -> Result<T, ApiFailure> {
        match *self {}
    }
}
