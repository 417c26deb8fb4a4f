#![doc = include_str!("../README.md")]

mod cause;
mod command;
mod connection;
mod lookup;
mod platform;
mod stderr;
mod stdout;
mod supervisor;

pub use command::Stdio;
