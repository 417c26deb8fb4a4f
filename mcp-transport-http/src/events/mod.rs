//! Server-sent events.

mod parser;
mod reader;

pub use parser::{Event, EventParser};
pub(crate) use reader::Bookmark;
pub use reader::EventReader;
