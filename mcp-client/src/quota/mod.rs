//! Limits on calls per minute and per day, as sliding windows.

#[cfg(feature = "file-quotas")]
mod file;
mod gate;
mod memory;
mod store;

#[cfg(feature = "file-quotas")]
pub use file::FileQuotas;
pub(crate) use gate::QuotaGate;
pub use memory::MemoryQuotas;
pub use store::{QuotaStore, Verdict, Window};
