//! Suggestions for an argument.

use super::{ResultType, result::outcome};
use crate::Object;

open_struct! {
    /// The prompt or resource template whose argument is being completed.
    Reference {
        /// `"ref/prompt"` or `"ref/resource"`.
        kind: String = "type",
    } optional {
        /// The prompt's name.
        name: String = "name",
        /// The resource template.
        uri: String = "uri",
    }
}

impl Reference {
    /// Refers to a prompt.
    pub fn prompt(name: impl Into<String>) -> Self {
        Self { kind: "ref/prompt".into(), name: Some(name.into()), ..Self::default() }
    }

    /// Refers to a resource template.
    pub fn template(uri_template: impl Into<String>) -> Self {
        Self { kind: "ref/resource".into(), uri: Some(uri_template.into()), ..Self::default() }
    }
}

open_struct! {
    /// Values that an argument could take.
    Completion {
        /// The best ones, at most 100.
        values: Vec<String> = "values",
    } optional {
        /// How many there are in all.
        total: u64 = "total",
        /// Whether there are more than these.
        has_more: bool = "hasMore",
    }
}

open_struct! {
    /// The result of `completion/complete`.
    CompleteResult {
        /// The suggestions.
        completion: Completion = "completion",
    } optional {
        /// Whether the result is final.
        result_type: ResultType = "resultType",
        /// Metadata.
        meta: Object = "_meta",
    }
}

outcome!(CompleteResult);
