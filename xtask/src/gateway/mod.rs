//! The gateway's parts of `interop` and `bench`.

pub(crate) mod bench;
pub(crate) mod interop;
