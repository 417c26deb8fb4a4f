//! JSON that stays raw until it is needed, and is read leniently when it is.

#[macro_use]
pub(crate) mod open;
mod decode;
mod object;
mod raw;
mod string;
mod unicode;

pub use decode::Decode;
pub(crate) use decode::decode;
pub use object::Object;
pub use raw::Json;
pub(crate) use string::LongString;
pub(crate) use unicode::utf8;
