//! A tool as a client knows it, and what calling it gives.

mod headers;
mod output;
#[cfg(feature = "schema")]
mod schema;
mod spec;

pub use output::ToolOutput;
pub use spec::ToolSpec;
