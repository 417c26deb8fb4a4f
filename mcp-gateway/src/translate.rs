//! Puts what a server of one revision said into the words of a client's.

use mcp_client::{Error, ErrorKind};
use mcp_protocol::ProtocolVersion::{self, V2025_03_26, V2025_06_18};
use mcp_protocol::jsonrpc::{RequestId, Response, RpcError};
use mcp_protocol::model::{
    CacheScope, CallToolResult, Content, ContentKind, GetPromptResult, Implementation, ReadResourceResult,
    ResourceContents, ResultType, Tool,
};
use mcp_protocol::{Json, Object, meta, method};
use serde::Serialize;
use serde_json::json;
use std::sync::LazyLock;

/// What the gateway calls itself to clients.
pub(crate) static IDENTITY: LazyLock<Json> =
    LazyLock::new(|| Json::of(&Implementation::new("weft", env!("CARGO_PKG_VERSION"))));

/// A server's final result.
pub(crate) enum Finished {
    Call(CallToolResult),
    Prompt(GetPromptResult),
    Read(ReadResourceResult),
}

/// The response to one request, in one revision.
pub(crate) struct Responder<'a> {
    pub(crate) id: &'a RequestId,
    pub(crate) version: ProtocolVersion,
    /// The client may see only a part of the servers, so not their output, which a failure's message may quote.
    pub(crate) is_restricted: bool,
}

impl Responder<'_> {
    pub(crate) fn finished(&self, finished: Finished) -> Result<Response, RpcError> {
        let is_modern = self.version.is_modern();
        match finished {
            Finished::Call(mut result) => {
                result.content.iter_mut().for_each(|block| downgrade(block, self.version));
                if let Some(value) = result.structured_content.take_if(|value| !is_modern && !value.is_object()) {
                    if result.content.is_empty() {
                        result.content.push(Content::text(value.as_str()));
                    }
                    result.structured_content = Some(Json::of(&Object::new().with("result", &value)));
                }
                result.result_type = self.stamp(&mut result.meta);
                self.respond(&result)
            }
            Finished::Prompt(mut result) => {
                result.messages.iter_mut().for_each(|message| downgrade(&mut message.content, self.version));
                result.result_type = self.stamp(&mut result.meta);
                self.respond(&result)
            }
            Finished::Read(mut result) => {
                result.ttl_ms = is_modern.then(|| result.ttl_ms.unwrap_or(0));
                // What the server lets anyone see, the gateway's tokens may not.
                result.cache_scope = is_modern.then_some(CacheScope::Private);
                result.result_type = self.stamp(&mut result.meta);
                self.respond(&result)
            }
        }
    }

    /// A result of the gateway's own.
    pub(crate) fn own(&self, mut result: Object) -> Result<Response, RpcError> {
        let mut meta = result.read("_meta");
        if let Some(complete) = self.stamp(&mut meta) {
            let kind = result.read("resultType").unwrap_or(complete);
            result = result.with("resultType", &kind).with("_meta", &meta);
        }
        self.respond(&result)
    }

    /// The same, for one that a modern client may cache. Servers come and go, so it is stale at once.
    pub(crate) fn cacheable(&self, result: Object) -> Result<Response, RpcError> {
        self.own(match self.version.is_modern() {
            true => result.with("ttlMs", &0).with("cacheScope", &CacheScope::Private),
            false => result,
        })
    }

    /// Signs a modern result as the gateway's, and gives its `resultType`. A server's task is the gateway's own affair.
    fn stamp(&self, meta: &mut Option<Object>) -> Option<ResultType> {
        let was_of_task = meta.as_mut().is_some_and(|meta| meta.remove(meta::RELATED_TASK).is_some());
        meta.take_if(|meta| was_of_task && meta.is_empty());
        if self.version.is_modern() {
            meta.get_or_insert_default().insert(meta::SERVER_INFO, IDENTITY.clone());
            return Some(ResultType::Complete);
        }
        meta.take_if(|meta| meta.remove(meta::SERVER_INFO).is_some() && meta.is_empty());
        None
    }

    fn respond(&self, result: &impl Serialize) -> Result<Response, RpcError> {
        Response::success(self.id.clone(), result)
            .map_err(|why| RpcError::new(RpcError::INTERNAL_ERROR, why.to_string()))
    }

    /// A failed request about `subject`. A server's own error passes through, with a code that the client knows.
    pub(crate) fn failed(&self, error: &Error, method: &str, subject: &str) -> Result<Response, RpcError> {
        let is_modern = self.version.is_modern();
        let no_resource = if is_modern { RpcError::INVALID_PARAMS } else { RpcError::RESOURCE_NOT_FOUND };
        let own = |code| RpcError::new(code, error.to_string());
        let failure = || {
            let is_own_doing = matches!(error.kind(), ErrorKind::RateLimited | ErrorKind::Refused);
            let message = match self.is_restricted && !is_own_doing {
                true => format!("the server behind the gateway failed ({})", error.kind().as_str()),
                false => error.to_string(),
            };
            RpcError::new(RpcError::INTERNAL_ERROR, message).with_data(failure_data(error))
        };
        Err(match (error.kind(), error.rpc_error()) {
            (ErrorKind::Server | ErrorKind::Unsupported, Some(rpc)) => {
                let mut rpc = rpc.clone();
                match rpc.code {
                    // These are about the gateway's request to the server, and not the client's.
                    RpcError::HEADER_MISMATCH | RpcError::UNSUPPORTED_VERSION => failure(),
                    RpcError::URL_ELICITATION_REQUIRED if is_modern => own(RpcError::MISSING_CAPABILITY)
                        .with_data(json!({ "requiredCapabilities": { "elicitation": { "url": {} } } })),
                    RpcError::RESOURCE_NOT_FOUND => {
                        rpc.code = no_resource;
                        rpc
                    }
                    _ => rpc,
                }
            }
            (ErrorKind::NotFound, _) if method.starts_with("resources/") => {
                own(no_resource).with_data(json!({ "uri": subject }))
            }
            // The model can put this right, if it is shown it.
            (ErrorKind::InvalidArguments, _) if method == method::CALL_TOOL => {
                return self.finished(Finished::Call(CallToolResult::error(error.to_string())));
            }
            (ErrorKind::NotFound | ErrorKind::InvalidArguments, _) => own(RpcError::INVALID_PARAMS),
            _ => failure(),
        })
    }
}

/// What a program needs to know before it calls again.
pub(crate) fn failure_data(error: &Error) -> serde_json::Value {
    json!({ "kind": error.kind().as_str(), "may_have_run": error.may_have_run() })
}

/// Old clients refuse a whole result over one block of a kind that they do not know.
fn downgrade(block: &mut Content, version: ProtocolVersion) {
    match block.kind {
        ContentKind::Audio if version < V2025_03_26 => {
            let mut audio = ResourceContents::default();
            (audio.uri, audio.blob, audio.mime_type) =
                ("audio:inline".into(), block.data.take(), block.mime_type.take());
            (block.kind, block.resource) = (ContentKind::Resource, Some(audio.into()));
        }
        ContentKind::ResourceLink if version < V2025_06_18 => *block = Content::text(Json::of(block).as_str()),
        _ => {}
    }
}

/// A tool as it is listed to a client. Strict clients refuse a whole list over one schema that is not an object's.
pub(crate) fn tool(name: &str, listed: &Tool, version: ProtocolVersion) -> Tool {
    let members = |schema: &Json| schema.decode::<Object>().unwrap_or_default();
    let is_of_object = |schema: &Object| schema.get("type").is_some_and(|kind| kind.as_str() == r#""object""#);
    let mut tool = listed.clone();
    tool.name = name.to_owned();
    // The gateway waits for a task itself, so to its clients every tool is a plain one.
    tool.execution = None;
    let input = tool.input_schema.as_ref().map(members).unwrap_or_default();
    if !is_of_object(&input) {
        tool.input_schema = Some(Json::of(&input.with("type", "object")));
    }
    tool.output_schema.take_if(|schema| !version.is_modern() && !is_of_object(&members(schema)));
    tool
}
