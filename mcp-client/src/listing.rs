//! A server's whole list of something.

use crate::ToolSpec;
use foldhash::HashMap;
use mcp_protocol::model::Resource;
use std::sync::{Arc, OnceLock};
use std::{fmt, ops::Deref};

/// Every page of a list. It reads as a slice, and is cheap to clone.
pub struct Listing<T>(Arc<Inner<T>>);

struct Inner<T> {
    items: Vec<T>,
    set_aside: Vec<SetAside>,
    positions: OnceLock<HashMap<String, usize>>,
}

/// A listed item that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SetAside {
    /// Its name or URI, or the start of its JSON.
    pub name: String,
    /// Why.
    pub reason: String,
}

impl SetAside {
    pub(crate) fn new(name: &str, reason: impl Into<String>) -> Self {
        Self { name: mcp_protocol::excerpt(name.as_bytes()), reason: reason.into() }
    }
}

impl fmt::Display for SetAside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} was set aside: {}", self.name, self.reason)
    }
}

impl<T> Listing<T> {
    pub(crate) fn new(items: Vec<T>, set_aside: Vec<SetAside>) -> Self {
        Self(Arc::new(Inner { items, set_aside, positions: OnceLock::new() }))
    }

    /// The items that were left out, each with the reason.
    pub fn set_aside(&self) -> &[SetAside] {
        &self.0.set_aside
    }

    fn find_by(&self, wanted: &str, key: fn(&T) -> &String) -> Option<&T> {
        let index = || self.iter().enumerate().map(|(position, item)| (key(item).clone(), position)).collect();
        self.get(*self.0.positions.get_or_init(index).get(wanted)?)
    }
}

impl Listing<ToolSpec> {
    /// The tool called `name`.
    pub fn find(&self, name: &str) -> Option<&ToolSpec> {
        self.find_by(name, |tool| &tool.name)
    }
}

impl Listing<Resource> {
    /// The resource at `uri`.
    pub fn find(&self, uri: &str) -> Option<&Resource> {
        self.find_by(uri, |resource| &resource.uri)
    }
}

impl<T> Default for Listing<T> {
    fn default() -> Self {
        Self::new(Vec::new(), Vec::new())
    }
}

impl<T> Clone for Listing<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Listing<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.items
    }
}

impl<'a, T> IntoIterator for &'a Listing<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for Listing<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}
