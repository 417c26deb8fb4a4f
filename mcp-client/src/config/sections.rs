//! The parts of a file that hold no servers.

use serde_json::Value;
use std::{collections::BTreeMap, fmt};

/// The rest of a file's top level, or why a part of it could not be read. It may hold secrets.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Sections(pub(super) BTreeMap<String, Result<Value, String>>);

impl fmt::Debug for Sections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
