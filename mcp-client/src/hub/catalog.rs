//! The tools of all servers, at one moment.

use crate::ToolSpec;
use foldhash::HashMap;
use std::{fmt, ops::Deref, sync::Arc};

/// A server's tool, prompt or resource, under the name that a hub gives it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Exposed<T> {
    /// What to call it by. For a resource or a template, this is a URI.
    pub name: Arc<str>,
    /// The server that has it.
    pub server: Arc<str>,
    /// The item, as that server lists it.
    pub item: T,
}

/// An immutable snapshot of a hub's tools, in the order of their servers. It reads as a slice, and is cheap to clone.
#[derive(Clone, Default)]
pub struct Catalog(Arc<Inner>);

#[derive(Default)]
struct Inner {
    tools: Vec<Exposed<ToolSpec>>,
    positions: HashMap<Arc<str>, usize>,
}

impl Catalog {
    /// The tool that is exposed as `name`.
    pub fn find(&self, name: &str) -> Option<&Exposed<ToolSpec>> {
        self.get(self.position(name)?)
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.0.positions.get(name).copied()
    }
}

impl FromIterator<Exposed<ToolSpec>> for Catalog {
    /// Collects a chosen subset, as for exporting it.
    fn from_iter<I: IntoIterator<Item = Exposed<ToolSpec>>>(tools: I) -> Self {
        let tools: Vec<_> = tools.into_iter().collect();
        let positions = tools.iter().enumerate().map(|(position, tool)| (tool.name.clone(), position)).collect();
        Self(Arc::new(Inner { tools, positions }))
    }
}

impl Deref for Catalog {
    type Target = [Exposed<ToolSpec>];

    fn deref(&self) -> &Self::Target {
        &self.0.tools
    }
}

impl<'a> IntoIterator for &'a Catalog {
    type Item = &'a Exposed<ToolSpec>;
    type IntoIter = std::slice::Iter<'a, Exposed<ToolSpec>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|tool| &tool.name)).finish()
    }
}
