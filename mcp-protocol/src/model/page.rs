//! One page of any list.

use super::{CacheScope, ResultType, result::outcome};
use crate::json::open::Key;
use crate::jsonrpc::{Response, ResponseError};
use crate::{Decode, Json, Object};
use serde::de::{self, DeserializeSeed, Deserializer};
use std::fmt;

/// Something that servers list in pages.
pub trait Listed: Decode + serde::Serialize + Clone + Send + Sync + 'static {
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
    /// The result of a list request. [`read`](Self::read) takes the items out; otherwise they are in `extra`.
    Page {} optional {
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

outcome!(Page);

impl Page {
    /// Reads the page in `response`, and what `keep` makes of each item. One that cannot be read comes as its JSON,
    /// and does not spoil the rest.
    ///
    /// Each item is handed over as soon as it is read, so a long list is never held twice.
    ///
    /// ```
    /// use mcp_protocol::{jsonrpc::Response, model::{Page, Tool}};
    ///
    /// let response = Response::success(1.into(), &serde_json::json!({ "tools": [{ "name": "add" }, 7] }))?;
    /// let (page, names) = Page::read(&response, &|item: Result<Tool, _>| item.ok().map(|tool| tool.name))?;
    /// assert_eq!((page.next_cursor, names), (None, vec![Some("add".to_owned()), None]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read<T: Listed, U>(
        response: &Response,
        keep: &dyn Fn(Result<T, Json>) -> U,
    ) -> Result<(Self, Vec<U>), ResponseError> {
        let in_one_pass = |text: &str| {
            let mut deserializer = serde_json::Deserializer::from_str(text);
            let (rest, items) = deserializer.deserialize_map(Members(Items(keep))).ok()?;
            deserializer.end().ok()?;
            Some((Json::of(&rest).decode().ok()?, items))
        };
        if let Some(page) = response.likely_result().and_then(|text| in_one_pass(&text)) {
            return Ok(page);
        }
        let mut page: Self = response.result()?;
        let items = page.extra.remove(T::MEMBER).unwrap_or_default().items();
        Ok((page, items.into_iter().map(|json| keep(json.decode().map_err(|_| json))).collect()))
    }
}

/// Reads a page as its other members and its items.
struct Members<'a, T, U>(Items<'a, T, U>);

impl<'de, T: Listed, U> de::Visitor<'de> for Members<'_, T, U> {
    type Value = (Object, Vec<U>);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut rest, mut items) = Self::Value::default();
        while let Some(Key(key)) = map.next_key()? {
            if key == T::MEMBER {
                items = map.next_value_seed(&self.0)?;
            } else {
                rest.push(key.into_owned(), map.next_value()?);
            }
        }
        Ok((rest, items))
    }
}

struct Items<'a, T, U>(&'a dyn Fn(Result<T, Json>) -> U);

impl<'de, T: Listed, U> DeserializeSeed<'de> for &Items<'_, T, U> {
    type Value = Vec<U>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<U>, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Listed, U> de::Visitor<'de> for &Items<'_, T, U> {
    type Value = Vec<U>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Vec<U>, A::Error> {
        let mut kept = Vec::new();
        while let Some(item) = list.next_element()? {
            kept.push(self.0(Ok(item)));
        }
        Ok(kept)
    }
}
