//! The id that ties a response to its request.

use crate::{Decode, Json};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use std::fmt;

/// A request's id, or a progress token.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RequestId {
    /// An integer.
    Number(i64),
    /// A string.
    String(String),
}

impl RequestId {
    /// The id with a number in a string read as that number, since some servers answer `7` with `"7"`.
    pub fn canonical(&self) -> Self {
        match self {
            Self::String(text) => text.parse().map_or_else(|_| self.clone(), Self::Number),
            Self::Number(number) => Self::Number(*number),
        }
    }

    /// Reads an id from its JSON text. `7.0` is `7`.
    pub(super) fn parse(json: &[u8]) -> Option<Self> {
        let text = str::from_utf8(json).ok()?;
        if text.starts_with('"') {
            return serde_json::from_str(text).ok().map(Self::String);
        }
        // Beyond 2^53 a float may stand for a neighbouring integer.
        let whole = |number: &f64| number.fract() == 0.0 && number.abs() < 2f64.powi(53);
        text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|number| number as i64)).map(Self::Number)
    }
}

impl Default for RequestId {
    fn default() -> Self {
        Self::Number(0)
    }
}

impl From<i64> for RequestId {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for RequestId {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Json::of(self).fmt(f)
    }
}

impl Serialize for RequestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => serializer.serialize_i64(*number),
            Self::String(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for RequestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Json::deserialize(deserializer)?;
        Self::parse(json.as_str().as_bytes()).ok_or_else(|| D::Error::custom("an id is a string or an integer"))
    }
}

impl Decode for RequestId {}
