//! Reads strings as bytes, since serde_json then looks for their end with SIMD.

use serde::{Deserialize, Deserializer, de};
use std::{borrow::Cow, fmt};

/// An unescaped string that is not checked to be UTF-8. It is borrowed from the input where possible.
pub(crate) struct StringBytes<'de>(pub(crate) Cow<'de, [u8]>);

impl<'de> Deserialize<'de> for StringBytes<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> de::Visitor<'de> for Bytes {
            type Value = StringBytes<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(StringBytes(bytes.into()))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(StringBytes(bytes.to_vec().into()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                self.visit_bytes(text.as_bytes())
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}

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
