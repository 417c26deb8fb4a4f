//! What all results share.

use crate::{Decode, Json, Object};

open_enum! {
    /// Whether a modern result is final. A legacy result has none, and is.
    ResultType {
        /// The request is done.
        #[default]
        Complete = "complete",
        /// The result is an [`InputRequired`](super::InputRequired).
        InputRequired = "input_required",
        /// The result is a [`Task`](super::Task).
        Task = "task",
    }
}

open_enum! {
    /// Who may be served a cached result.
    CacheScope {
        /// Only callers with the same credentials.
        #[default]
        Private = "private",
        /// Anyone.
        Public = "public",
    }
}

/// A type that a result is decoded as. Any result decodes as any of them, so the type is checked afterwards.
pub trait Outcome: Decode + Default {
    /// The result's `resultType`.
    fn result_type(&self) -> ResultType;
}

impl Outcome for Object {
    fn result_type(&self) -> ResultType {
        self.read("resultType").unwrap_or_default()
    }
}

impl Outcome for Json {
    fn result_type(&self) -> ResultType {
        self.decode::<Object>().unwrap_or_default().result_type()
    }
}

macro_rules! outcome {
    ($($name:ident),*) => {$(
        impl $crate::model::Outcome for $name {
            fn result_type(&self) -> $crate::model::ResultType {
                self.result_type.clone().unwrap_or_default()
            }
        }
    )*};
}
pub(super) use outcome;
