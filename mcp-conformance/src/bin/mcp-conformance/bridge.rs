//! Carries a stdio client's messages over another transport.

use crate::Result;
use futures::stream::{self, AbortHandle, SelectAll};
use futures::{StreamExt, TryStreamExt};
use mcp_client::ToolSpec;
use mcp_protocol::jsonrpc::{Message, Request, RequestId, Response, RpcError};
use mcp_protocol::model::{Page, Tool};
use mcp_protocol::transport::{Call, Connect, Limits, LineReader, TransportError};
use mcp_protocol::{Object, ProtocolVersion, meta, method};
use std::collections::HashMap;
use tokio::io::{AsyncWrite, AsyncWriteExt, stdin, stdout};

pub(crate) async fn bridge(connect: &dyn Connect) -> Result<()> {
    let (transport, mut incoming) = connect.connect().await?;
    let (mut lines, mut output) = (LineReader::new(stdin(), Limits::default()), stdout());
    let (mut exchanges, mut cancellers) = (SelectAll::new(), HashMap::<RequestId, AbortHandle>::new());
    let mut session = Session { revision: ProtocolVersion::LATEST_LEGACY, tools: HashMap::new() };
    loop {
        tokio::select! {
            line = lines.try_next() => match line?.map(Message::parse) {
                None => return Ok(transport.close().await?),
                Some(None) => {}
                Some(Some(Message::Request(request))) => {
                    let (exchange, canceller) = stream::abortable(transport.request(session.call(&request)));
                    cancellers.insert(request.id().clone(), canceller);
                    exchanges.push(exchange.map(move |item| (request.clone(), item)));
                }
                Some(Some(Message::Notification(cancel))) if cancel.method() == method::CANCELLED => {
                    let id = cancel.params::<Object>().ok().and_then(|params| params.read::<RequestId>("requestId"));
                    id.and_then(|id| cancellers.remove(&id)).inspect(AbortHandle::abort);
                }
                Some(Some(message)) => {
                    let starts_session = message.method() == Some(method::INITIALIZED);
                    transport.send(message, session.revision).await?;
                    if starts_session {
                        transport.session_started(session.revision).await;
                    }
                }
            },
            Some((request, item)) = exchanges.next() => {
                let message = item.unwrap_or_else(|why| failure(&request, &why).into());
                if let Message::Response(response) = &message {
                    cancellers.remove(request.id());
                    session.learn(&request, response);
                }
                write_line(&mut output, message.frame()).await?;
            }
            Some(message) = incoming.next() => match message? {
                ours if ours.method() == Some(method::MISSED) => {}
                message => write_line(&mut output, message.frame()).await?,
            },
        }
    }
}

/// What HTTP's headers must say, and a stdio client does not.
struct Session {
    revision: ProtocolVersion,
    /// Those that the client has listed, by name.
    tools: HashMap<String, ToolSpec>,
}

impl Session {
    fn call(&self, request: &Request) -> Call {
        let params: Object = request.params().unwrap_or_default();
        let own = params.read::<Object>("_meta").and_then(|it| it.read::<String>(meta::PROTOCOL_VERSION)?.parse().ok());
        let mut call = Call::verbatim(request.clone(), own.unwrap_or(self.revision));
        if request.method() == method::CALL_TOOL
            && let Some(tool) = call.name.as_deref().and_then(|name| self.tools.get(name))
            && let Some(arguments) = params.get("arguments")
        {
            let headers = tool.expected_headers(arguments).into_iter();
            call.parameters = headers.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
        }
        call
    }

    fn learn(&mut self, request: &Request, response: &Response) {
        match request.method() {
            method::INITIALIZE => {
                let agreed = response.result::<Object>().ok().and_then(|it| it.read::<String>("protocolVersion"));
                self.revision = agreed.and_then(|date| date.parse().ok()).unwrap_or(self.revision);
            }
            method::LIST_TOOLS => {
                let (_, tools) = Page::read::<Tool, _>(response, &|tool| tool.ok()).unwrap_or_default();
                self.tools.extend(tools.into_iter().flatten().map(|tool| (tool.name.clone(), tool.into())));
            }
            _ => {}
        }
    }
}

fn failure(request: &Request, why: &TransportError) -> Response {
    let ours = RpcError::new(RpcError::INTERNAL_ERROR, why.to_string());
    Response::failure(Some(request.id().clone()), why.rpc_error().unwrap_or(&ours))
}

pub(crate) async fn write_line(to: &mut (impl AsyncWrite + Unpin), frame: &[u8]) -> Result<()> {
    // JSON from an HTTP server may be indented.
    let line: Vec<_> = frame.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).chain(*b"\n").collect();
    to.write_all(&line).await?;
    Ok(to.flush().await?)
}
