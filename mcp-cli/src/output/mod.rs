//! Standard output, which holds only the result.

mod content;
mod json;
mod save;
mod stdout;
mod table;

pub(crate) use content::{Part, Presentation};
pub(crate) use json::{error_json, joined, push_json};
pub(crate) use stdout::{is_closed, print, print_json, write};
pub(crate) use table::{Overflow, Table, fill};
