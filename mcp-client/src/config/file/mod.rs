//! Config files. Text becomes a tree (`syntax`), the tree's shape gives the entries (`layout`), and one table of keys
//! turns each entry into a server (`entry`).

mod dialect;
mod duration;
mod editors;
mod entry;
mod env_file;
mod expand;
mod layout;
mod loader;
mod policy;
mod scope;
mod summary;
mod syntax;
mod tree;

pub use duration::parse_duration;
pub use editors::{Discovered, Editor};
pub use loader::Loader;
pub use summary::{ServerSummary, Summary};
pub use syntax::Format;
