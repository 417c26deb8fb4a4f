//! The lock that Weft's crates share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A mutex that cannot be poisoned, so that a panic in one caller's callback fails no other call.
#[derive(Debug, Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// Wraps `value`.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Blocks until the value is free. Never hold the guard across an `await`.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
