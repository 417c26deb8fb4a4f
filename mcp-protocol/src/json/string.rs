//! Reads long strings as bytes, since serde_json then looks for their end with SIMD.

use serde::{Deserialize, Deserializer, de};
use std::fmt;

/// A string that may be megabytes long: text, or Base64.
pub(crate) struct LongString(String);

impl From<LongString> for String {
    fn from(long: LongString) -> Self {
        long.0
    }
}

impl<'de> Deserialize<'de> for LongString {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl de::Visitor<'_> for Text {
            type Value = LongString;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<LongString, E> {
                self.visit_str(simdutf8::basic::from_utf8(bytes).map_err(E::custom)?)
            }

            fn visit_str<E>(self, text: &str) -> Result<LongString, E> {
                Ok(LongString(text.to_owned()))
            }
        }

        deserializer.deserialize_bytes(Text)
    }
}
