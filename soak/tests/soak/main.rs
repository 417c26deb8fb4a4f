//! The soak test, short, and the faults that it has found, each on its own.
#![cfg(target_os = "linux")]

mod checks;
mod findings;
