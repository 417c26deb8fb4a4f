//! Writes live sessions down as recordings.

mod recorder;
mod redact;
mod transcript;

pub use recorder::Recorder;
pub(crate) use redact::REDACTED;
pub use transcript::Transcript;
