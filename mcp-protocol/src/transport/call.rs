//! A request, with what a transport needs to know about it.

use crate::jsonrpc::{Request, RequestId};
use crate::{Object, ProtocolVersion, meta, method};
use std::sync::Arc;

/// A request on its way to a [`Transport`](super::Transport), which never has to parse it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Call {
    /// The request.
    pub request: Request,
    /// The revision that it is written in.
    pub version: ProtocolVersion,
    /// The tool, prompt, resource or task that it is about: the value of `Mcp-Name`, not yet encoded.
    pub name: Option<Arc<str>>,
    /// The `Mcp-Param-*` headers, as names without that prefix and values not yet encoded.
    pub parameters: Vec<(String, String)>,
    /// The token that its progress notifications carry.
    pub progress_token: Option<RequestId>,
    /// Tells apart the parties that share a connection, so that one's questions never go to another. Zero by default.
    pub caller: u64,
    /// Whether dropping the exchange tells the server. `initialize` and the era probe are never cancelled.
    pub cancel_on_drop: bool,
}

impl Call {
    /// A call with no name, parameters or progress token.
    pub fn new(request: Request, version: ProtocolVersion) -> Self {
        let cancel_on_drop = !matches!(request.method(), method::INITIALIZE | method::DISCOVER);
        Self { request, version, name: None, parameters: Vec::new(), progress_token: None, caller: 0, cancel_on_drop }
    }

    /// A call whose name and progress token are read from a request that someone else wrote.
    pub fn verbatim(request: Request, version: ProtocolVersion) -> Self {
        let params: Object = request.params().unwrap_or_default();
        let name = Self::name_in(request.method(), &params);
        let progress_token = params.read::<Object>("_meta").and_then(|meta| meta.read(meta::PROGRESS_TOKEN));
        Self { name, progress_token, ..Self::new(request, version) }
    }

    /// The value of `Mcp-Name` for a request with these parameters.
    pub fn name_in(method: &str, params: &Object) -> Option<Arc<str>> {
        let member = match method {
            method::CALL_TOOL | method::GET_PROMPT => "name",
            method::READ_RESOURCE => "uri",
            method::GET_TASK | method::UPDATE_TASK | method::CANCEL_TASK => "taskId",
            _ => return None,
        };
        params.read::<String>(member).map(Arc::from)
    }
}
