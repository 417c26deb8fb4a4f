//! What a tool is called with.

use crate::{Error, ErrorKind, Result};
use mcp_protocol::{Json, Object};
use serde::Serialize;

/// The text of a JSON object. Unlike a [`Json`] it keeps its spare room, which saves every call a reallocation.
#[derive(Clone)]
pub(crate) struct Arguments(String);

impl Arguments {
    /// `value` as the object that servers insist on. `()` and `null` are the empty one.
    pub(crate) fn new(value: &impl Serialize) -> Result<Self> {
        Self::check(serde_json::to_string(value))
    }

    fn check(text: serde_json::Result<String>) -> Result<Self> {
        let invalid = |why| Error::new(ErrorKind::InvalidArguments, why);
        match text.map_err(|why| invalid(format!("the arguments are no JSON: {why}")))? {
            text if text.starts_with('{') => Ok(Self(text)),
            text if text == "null" => Ok(Self("{}".into())),
            _ => Err(invalid("the arguments must be a JSON object".into())),
        }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn json(&self) -> Json {
        self.0.parse().unwrap_or_default()
    }

    pub(crate) fn members(&self) -> Object {
        self.json().decode().unwrap_or_default()
    }
}
