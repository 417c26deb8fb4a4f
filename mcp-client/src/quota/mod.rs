//! Limits on calls per minute and per day, as sliding windows.

mod file;
mod gate;
mod memory;
mod store;

pub use file::FileQuotas;
pub(crate) use gate::QuotaGate;
pub use memory::MemoryQuotas;
pub use store::{QuotaStore, Verdict, Window};
