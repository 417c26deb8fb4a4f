//! Checks that an MCP transport, and the client above it, behave.
//!
//! - [`sample`]: a small server for tests and demonstrations, on every transport and in both eras.

pub mod sample;
mod serve;
mod wire;

pub use serve::Listening;
