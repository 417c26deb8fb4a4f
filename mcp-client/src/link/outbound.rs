//! Writes a request for either era.

use crate::operation::RareOptions;
use crate::tool::Arguments;
use crate::{Handlers, Host, ToolSpec};
use mcp_protocol::jsonrpc::{Request, RequestId};
use mcp_protocol::model::LogLevel;
use mcp_protocol::transport::Call;
use mcp_protocol::{Json, Object, ProtocolVersion, meta, method};
use std::{borrow::Cow, sync::Arc};

/// A request before it has an id or a revision. It can be sent more than once.
#[derive(Default)]
pub(crate) struct Outbound {
    pub(crate) method: Cow<'static, str>,
    /// The tool, prompt, resource or task that it is about.
    pub(crate) name: Option<Arc<str>>,
    /// For a tool call, whose `name` and `arguments` are written from here without passing through `params`.
    pub(crate) arguments: Option<Arguments>,
    pub(crate) tool: Option<ToolSpec>,
    pub(crate) params: Object,
    /// The server may report progress and ask questions about it.
    pub(crate) is_interactive: bool,
    /// Running it twice does no harm.
    pub(crate) is_read: bool,
}

impl Outbound {
    /// A request that changes nothing.
    pub(crate) fn read(method: &'static str, params: Object) -> Self {
        Self { is_read: true, ..Self::write(method, params) }
    }

    pub(crate) fn write(method: impl Into<Cow<'static, str>>, params: Object) -> Self {
        let method = method.into();
        Self { name: Call::name_in(&method, &params), method, params, ..Self::default() }
    }

    /// A call of the tool `name`, which the caller may have at hand.
    pub(crate) fn call(name: Arc<str>, arguments: Arguments, tool: Option<ToolSpec>) -> Self {
        let (method, name, arguments) = (method::CALL_TOOL.into(), Some(name), Some(arguments));
        Self { method, name, arguments, tool, is_interactive: true, ..Self::default() }
    }

    pub(crate) fn interactive(self) -> Self {
        Self { is_interactive: true, ..self }
    }

    pub(crate) fn is_tool_call(&self) -> bool {
        self.method == method::CALL_TOOL
    }

    pub(super) fn render(&self, id: RequestId, stamp: Stamp<'_>, options: &RareOptions) -> serde_json::Result<Call> {
        let token = self.is_interactive.then(|| id.clone());
        let request = Request::render(id, self.method.clone(), |frame| {
            let mut params = Members::open(frame);
            if let (Some(name), Some(arguments)) = (&self.name, &self.arguments) {
                serde_json::to_writer(params.next(br#""name":"#), &**name)?;
                params.next(br#""arguments":"#).extend_from_slice(arguments.as_str().as_bytes());
            }
            self.params.iter().try_for_each(|(key, value)| params.put(key, value))?;
            if stamp.modern.is_some() || token.is_some() || !options.meta.is_empty() {
                write_meta(Members::open(params.next(br#""_meta":"#)), &stamp, token.as_ref(), &options.meta)?;
            }
            params.close();
            Ok(())
        })?;
        let mut call = Call::new(request, stamp.version);
        (call.name, call.progress_token, call.caller) = (self.name.clone(), token, options.caller);
        if let (Some(tool), Some(arguments)) = (&self.tool, &self.arguments) {
            call.parameters = tool.headers(arguments);
        }
        Ok(call)
    }
}

/// What a session adds to each request.
pub(super) struct Stamp<'a> {
    pub(super) version: ProtocolVersion,
    /// From [`modern_meta`].
    pub(super) modern: Option<&'a str>,
    pub(super) log_level: Option<LogLevel>,
}

/// The members that every modern request has in its `_meta`, with no braces around them.
pub(super) fn modern_meta(host: &Host, handlers: &Handlers) -> String {
    let version = ProtocolVersion::LATEST;
    let members = Object::new()
        .with(meta::PROTOCOL_VERSION, &version)
        .with(meta::CLIENT_INFO, &*host.identity)
        .with(meta::CLIENT_CAPABILITIES, &handlers.capabilities(version));
    let json = Json::of(&members);
    json.as_str()[1..json.as_str().len() - 1].to_owned()
}

fn write_meta(
    mut meta: Members<'_>,
    stamp: &Stamp<'_>,
    token: Option<&RequestId>,
    own: &Object,
) -> serde_json::Result<()> {
    const OWNED: [&str; 5] =
        [meta::PROGRESS_TOKEN, meta::PROTOCOL_VERSION, meta::CLIENT_INFO, meta::CLIENT_CAPABILITIES, meta::LOG_LEVEL];
    if let Some(members) = stamp.modern {
        meta.next(members.as_bytes());
    }
    if let Some(level) = &stamp.log_level {
        meta.put(meta::LOG_LEVEL, level)?;
    }
    if let Some(token) = token {
        serde_json::to_writer(meta.next(br#""progressToken":"#), token)?;
    }
    own.iter().filter(|(key, _)| !OWNED.contains(key)).try_for_each(|(key, value)| meta.put(key, value))?;
    meta.close();
    Ok(())
}

/// A JSON object that is being written, partly from text that is rendered already.
struct Members<'a> {
    frame: &'a mut Vec<u8>,
    is_empty: bool,
}

impl<'a> Members<'a> {
    fn open(frame: &'a mut Vec<u8>) -> Self {
        frame.push(b'{');
        Self { frame, is_empty: true }
    }

    /// Begins the next member with `rendered`, and returns where to write the rest of it.
    fn next(&mut self, rendered: &[u8]) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.frame.push(b',');
        }
        self.frame.extend_from_slice(rendered);
        self.frame
    }

    fn put(&mut self, key: &str, value: &impl serde::Serialize) -> serde_json::Result<()> {
        serde_json::to_writer(self.next(b""), key)?;
        self.frame.push(b':');
        serde_json::to_writer(&mut *self.frame, value)
    }

    fn close(self) {
        self.frame.push(b'}');
    }
}
