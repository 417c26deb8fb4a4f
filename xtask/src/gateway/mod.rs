//! The gateway's parts of `interop`, `conformance --official` and `bench`.

pub(crate) mod bench;
pub(crate) mod interop;
mod stage;
pub(crate) mod suite;
