//! The gateway from the outside: raw JSON on real sockets and pipes, with servers of both eras behind it.

mod admin;
mod eras;
#[path = "../../examples/fixture/server/mod.rs"]
mod fixture;
mod guards;
mod install;
mod pipe;
mod reload;
mod rig;
mod tasks;
mod tokens;
