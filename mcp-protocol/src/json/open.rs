//! Declares protocol types that keep what they do not know.
//!
//! `#[serde(flatten)]` and tagged enums would do the same, but they buffer every value and cannot hold raw JSON.

use super::{Decode, Json, Object};
use serde::{Deserialize, Deserializer, de};
use std::{borrow::Cow, fmt};

/// A string that is borrowed from the input where possible.
pub(crate) struct Key<'de>(pub(crate) Cow<'de, str>);

impl<'de> Deserialize<'de> for Key<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl<'de> de::Visitor<'de> for Text {
            type Value = Key<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Key<'de>, E> {
                Ok(Key(text.into()))
            }

            fn visit_str<E>(self, text: &str) -> Result<Key<'de>, E> {
                Ok(Key(text.to_owned().into()))
            }
        }

        deserializer.deserialize_str(Text)
    }
}

/// Takes the member `key` out of `members`, unless it is there and cannot be read.
pub(crate) fn salvage_member<T: Decode>(members: &mut Object, key: &str) -> serde_json::Result<Option<T>> {
    let value = members.get(key).filter(|json| !json.is_null()).map(Json::decode).transpose()?;
    members.remove(key);
    Ok(value)
}

/// Implements [`Decode::from_json`].
macro_rules! compiled_here {
    () => {
        #[inline(never)]
        fn from_json(text: &str) -> serde_json::Result<Self> {
            serde_json::from_str(text)
        }
    };
}

/// Declares a struct whose unknown members are kept in `extra`. Each field is `name: Type = "wireName"`; those inside
/// `optional { }` become `Option`s, and a string among them can be read `=> LongString`.
///
/// A required member that is missing or `null` takes its default. An optional one that cannot be read stays in `extra`.
macro_rules! open_struct {
    (
        $(#[$doc:meta])*
        $name:ident {
            $( $(#[$required_doc:meta])* $required:ident: $required_type:ty = $required_key:literal, )*
        }
        $( optional { $( $(#[$optional_doc:meta])* $optional:ident: $optional_type:ty = $optional_key:literal $(=> $via:ty)?, )* } )?
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $( $(#[$required_doc])* pub $required: $required_type, )*
            $($( $(#[$optional_doc])* pub $optional: Option<$optional_type>, )*)?
            /// The members that have no field here, as they were sent.
            pub extra: $crate::Object,
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut map = serializer.serialize_map(None)?;
                $( map.serialize_entry($required_key, &self.$required)?; )*
                $($( if let Some(value) = &self.$optional {
                    map.serialize_entry($optional_key, value)?;
                } )*)?
                for (key, value) in self.extra.iter() {
                    let written = [$( key == $required_key, )* $($( key == $optional_key && self.$optional.is_some(), )*)?];
                    if !written.contains(&true) {
                        map.serialize_entry(key, value)?;
                    }
                }
                map.end()
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Members;

                impl<'de> serde::de::Visitor<'de> for Members {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str(concat!("an object (", stringify!($name), ")"))
                    }

                    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                        let mut value = Self::Value::default();
                        while let Some($crate::json::open::Key(key)) = map.next_key()? {
                            match &*key {
                                $( $required_key => value.$required = map.next_value()?, )*
                                $($( $optional_key => {
                                    value.$optional = map.next_value $(::<Option<$via>>)? ()? $(.map(<String as From<$via>>::from))?;
                                } )*)?
                                _ => value.extra.push(key.into_owned(), map.next_value()?),
                            }
                        }
                        Ok(value)
                    }
                }

                deserializer.deserialize_map(Members)
            }
        }

        impl $crate::Decode for $name {
            compiled_here!();

            #[cold]
            fn salvage(json: &$crate::Json) -> Option<Self> {
                use $crate::json::open::salvage_member;
                let mut extra = json.decode().ok()?;
                Some(Self {
                    $( $required: salvage_member(&mut extra, $required_key).ok()?.unwrap_or_default(), )*
                    $($( $optional: salvage_member(&mut extra, $optional_key).unwrap_or_default(), )*)?
                    extra,
                })
            }
        }
    };
}

/// Declares an enum of strings whose unknown values are kept in `Other`.
macro_rules! open_enum {
    ( $(#[$doc:meta])* $name:ident { $( $(#[$variant_doc:meta])* $variant:ident = $text:literal, )* } ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $( $(#[$variant_doc])* $variant, )*
            /// A value that this version of Weft does not know.
            Other(String),
        }

        impl $name {
            /// The value as it is written on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $( Self::$variant => $text, )*
                    Self::Other(text) => text,
                }
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $( $text => Self::$variant, )*
                    other => Self::Other(other.to_owned()),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::json::open::Key::deserialize(deserializer).map(|key| Self::from(&*key.0))
            }
        }

        impl $crate::Decode for $name {}
    };
}
