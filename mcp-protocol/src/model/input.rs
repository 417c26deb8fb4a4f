//! How a modern server asks for input, and the roots that it may ask for.

use super::ResultType;
use crate::{Json, Object};

open_struct! {
    /// An interim result: the request is to be sent again, with answers.
    InputRequired {} optional {
        /// Each [`InputRequest`], under the key that its answer takes.
        input_requests: Object = "inputRequests",
        /// To be echoed unchanged.
        request_state: String = "requestState",
        /// Always [`ResultType::InputRequired`].
        result_type: ResultType = "resultType",
    }
}

open_struct! {
    /// One question of an [`InputRequired`] result or a task.
    InputRequest {
        /// `elicitation/create`, `sampling/createMessage` or `roots/list`.
        method: String = "method",
    } optional {
        /// The method's parameters.
        params: Json = "params",
    }
}

open_struct! {
    /// A folder or file that the server may work in.
    Root {
        /// Its `file://` URI.
        uri: String = "uri",
    } optional {
        /// A name for people.
        name: String = "name",
    }
}

impl Root {
    /// The root at `uri`.
    pub fn new(uri: impl Into<String>) -> Self {
        Self { uri: uri.into(), ..Self::default() }
    }
}

open_struct! {
    /// The result of `roots/list`.
    ListRootsResult {
        /// The roots.
        roots: Vec<Root> = "roots",
    }
}
