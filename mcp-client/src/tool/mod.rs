//! A tool as a client knows it, and what calling it gives.

mod arguments;
mod headers;
mod output;
#[cfg(feature = "schema")]
mod schema;
mod spec;

pub(crate) use arguments::Arguments;
pub use output::ToolOutput;
pub use spec::ToolSpec;
