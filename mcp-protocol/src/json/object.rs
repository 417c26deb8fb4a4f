//! A JSON object whose members stay raw.

use super::Json;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::fmt;
use std::mem::{self, ManuallyDrop};

/// A JSON object in its original order, with each value kept as [`Json`]. Look-ups are linear.
///
/// ```
/// use mcp_protocol::Object;
///
/// let object = Object::new().with("city", "Oslo").with("days", &3);
/// assert_eq!(object.read::<u64>("days"), Some(3));
/// assert_eq!(serde_json::to_string(&object)?, r#"{"city":"Oslo","days":3}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Default, PartialEq, Eq)]
pub struct Object(ManuallyDrop<Vec<(String, Json)>>);

// Every protocol type holds several objects, mostly empty. Left to the compiler, the loops that clone and drop them
// are repeated in each user, which slows the build.
impl Clone for Object {
    #[inline(never)]
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Drop for Object {
    #[inline]
    fn drop(&mut self) {
        #[inline(never)]
        fn release(members: &mut Vec<(String, Json)>) {
            *members = Vec::new();
        }

        if self.0.capacity() > 0 {
            release(&mut self.0);
        }
    }
}

impl Object {
    /// The empty object.
    pub const fn new() -> Self {
        Self(ManuallyDrop::new(Vec::new()))
    }

    /// The object with `key` set to `value`, serialized by [`Json::of`].
    #[must_use]
    pub fn with<T: Serialize + ?Sized>(mut self, key: &str, value: &T) -> Self {
        self.insert(key, Json::of(value));
        self
    }

    /// Sets `key`, replacing its value if it has one.
    pub fn insert(&mut self, key: &str, value: Json) {
        self.remove(key);
        self.push(key.to_owned(), value);
    }

    pub(crate) fn push(&mut self, key: String, value: Json) {
        self.0.push((key, value));
    }

    /// Takes `key` out.
    pub fn remove(&mut self, key: &str) -> Option<Json> {
        self.0.extract_if(.., |(name, _)| name == key).last().map(|(_, value)| value)
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The members, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Json)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl FromIterator<(String, Json)> for Object {
    fn from_iter<I: IntoIterator<Item = (String, Json)>>(members: I) -> Self {
        Self(ManuallyDrop::new(members.into_iter().collect()))
    }
}

impl IntoIterator for Object {
    type Item = (String, Json);
    type IntoIter = std::vec::IntoIter<(String, Json)>;

    fn into_iter(mut self) -> Self::IntoIter {
        mem::take(&mut *self.0).into_iter()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;

        impl<'de> de::Visitor<'de> for Members {
            type Value = Object;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Object, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }

        deserializer.deserialize_map(Members)
    }
}
