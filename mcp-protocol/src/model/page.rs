//! One page of any list.

use super::{CacheScope, Outcome, ResultType};
use crate::{Decode, Json, Object};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Something that servers list in pages.
pub trait Listed: Decode + Serialize + Default + Clone + Send + Sync + 'static {
    /// The request that lists it.
    const METHOD: &'static str;
    /// The member of the result that holds the items.
    const MEMBER: &'static str;

    /// What tells this item from the others of its server: a name or a URI.
    fn key(&self) -> &str;

    /// Why the item cannot be used, if it cannot. An item with no key never can.
    fn defect(&self) -> Option<&'static str> {
        None
    }
}

open_struct! {
    /// The result of a list request.
    Page<T: Listed> {
        /// The items.
        entries: Vec<Entry<T>> = T::MEMBER,
    } optional {
        /// Where the next page starts. `None` on the last.
        next_cursor: String = "nextCursor",
        /// For how many milliseconds the page stays fresh.
        ttl_ms: u64 = "ttlMs",
        /// Who may be served the page from a cache.
        cache_scope: CacheScope = "cacheScope",
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata.
        meta: Object = "_meta",
    }
}

impl<T: Listed> Outcome for Page<T> {
    fn result_type(&self) -> ResultType {
        self.result_type.clone().unwrap_or_default()
    }
}

/// An item of a [`Page`]. One that cannot be read does not spoil the rest.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry<T> {
    /// The item.
    Read(T),
    /// What stood in its place.
    Unreadable(Json),
}

impl<T: Serialize> Serialize for Entry<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Read(item) => item.serialize(serializer),
            Self::Unreadable(json) => json.serialize(serializer),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::Read)
    }
}

impl<T: Decode> Decode for Entry<T> {
    fn salvage(json: &Json) -> Option<Self> {
        Some(T::salvage(json).map_or_else(|| Self::Unreadable(json.clone()), Self::Read))
    }
}
