//! Lenient reading: one strict pass, and a second, forgiving one only for what fails it.

use super::{Json, Object};
use serde::de::DeserializeOwned;

/// A type that can be read from a server that bends the protocol.
///
/// Reading tries plain serde first. Only if that fails does [`salvage`](Self::salvage) look for what the value
/// plainly means, so a well-behaved server pays nothing. To read a type of your own strictly, implement the trait
/// with no methods.
pub trait Decode: DeserializeOwned {
    /// The strict pass. The types of this crate repeat it, so that it is compiled here once, and not in every user.
    #[doc(hidden)]
    fn from_json(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// Reads a value that serde refused, such as `"5"` for a number or `[]` for an empty object.
    fn salvage(_json: &Json) -> Option<Self> {
        None
    }
}

/// Reads `text` as `T`. The error is that of the strict pass, which says where the value went wrong.
pub(crate) fn decode<T: Decode>(text: &str) -> serde_json::Result<T> {
    let strict = T::from_json(text);
    // Reading it as `Json` also repairs lone surrogates.
    if strict.is_err()
        && let Ok(json) = Json::from_json(text)
        && let Some(value) = T::from_json(json.as_str()).ok().or_else(|| T::salvage(&json))
    {
        return Ok(value);
    }
    strict
}

impl Json {
    /// Reads the value as `T`, [leniently](Decode).
    pub fn decode<T: Decode>(&self) -> serde_json::Result<T> {
        decode(self.as_str())
    }

    /// The value as a list. A lone item reads as a list of one, and `null` items are skipped.
    pub(crate) fn items(&self) -> Vec<Self> {
        if self.is_empty_collection() {
            return Vec::new();
        }
        let mut items = self.to().unwrap_or_else(|_| vec![self.clone()]);
        items.retain(|item: &Self| !item.is_null());
        items
    }

    fn unquoted(&self) -> &str {
        self.as_str().trim_matches('"').trim()
    }

    /// PHP and Lua cannot tell an empty object from an empty array.
    fn is_empty_collection(&self) -> bool {
        let inside = self.as_str().strip_prefix(['[', '{']).and_then(|rest| rest.strip_suffix([']', '}']));
        inside.is_some_and(|inside| inside.trim().is_empty())
    }
}

impl Object {
    /// The value of `key`, if it can be [decoded](Decode) as `T`.
    pub fn read<T: Decode>(&self, key: &str) -> Option<T> {
        decode(self.get(key)?.as_str()).ok()
    }
}

impl Decode for Json {
    compiled_here!();
}

impl Decode for serde_json::Value {}

impl Decode for String {
    compiled_here!();

    fn salvage(json: &Json) -> Option<Self> {
        json.as_str().parse::<f64>().ok().map(|_| json.to_string())
    }
}

impl Decode for bool {
    fn salvage(json: &Json) -> Option<Self> {
        match json.unquoted() {
            "true" | "True" | "1" => Some(true),
            "false" | "False" | "0" => Some(false),
            _ => None,
        }
    }
}

impl Decode for f64 {
    fn salvage(json: &Json) -> Option<Self> {
        json.unquoted().parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl Decode for i64 {
    fn salvage(json: &Json) -> Option<Self> {
        f64::salvage(json).map(|number| number as i64)
    }
}

impl Decode for u64 {
    /// A negative count or duration reads as zero.
    fn salvage(json: &Json) -> Option<Self> {
        f64::salvage(json).map(|number| number as u64)
    }
}

impl Decode for Object {
    compiled_here!();

    fn salvage(json: &Json) -> Option<Self> {
        (json.is_null() || json.is_empty_collection()).then(Self::new)
    }
}

impl<T: Decode> Decode for Option<T> {
    fn salvage(json: &Json) -> Option<Self> {
        T::salvage(json).map(Some)
    }
}

impl<T: Decode> Decode for Box<T> {
    fn from_json(text: &str) -> serde_json::Result<Self> {
        T::from_json(text).map(Box::new)
    }

    fn salvage(json: &Json) -> Option<Self> {
        T::salvage(json).map(Box::new)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn salvage(json: &Json) -> Option<Self> {
        json.items().iter().map(|item| item.decode().ok()).collect()
    }
}
