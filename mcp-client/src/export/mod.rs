//! Tools and results in the shapes that model providers take.

mod flatten;
mod provider;
mod rename;
mod repair;
mod result;
mod tools;
mod turn;

pub use provider::{ModelCall, Provider};
pub use turn::Answer;
