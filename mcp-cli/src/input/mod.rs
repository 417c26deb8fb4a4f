//! What the user gives a tool: words, files and lines.

mod deadline;
mod json;
mod lines;
mod pairs;

pub(crate) use deadline::Deadline;
pub(crate) use json::arguments;
pub(crate) use lines::{Request, requests};
pub(crate) use pairs::{Pair, boolean, check_name, scalar, typed};
