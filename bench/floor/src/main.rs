//! A minimal client that does honest work, to show what a well-built library could reach.
//! It has no server requests, notifications, cancellation, retries, TLS or unknown-field capture.
//!
//! It pays what a transport trait costs (a boxed future, a timeout and a stream per request), decodes a reply in one
//! pass where the id comes first, and reuses its read buffer.
mod http;
mod stdio;
mod wire;

use harness::{Args, Arguments, MODERN, Result};
use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{pin::Pin, time::Duration};
use wire::{CallResult, Content, Frame, Params, Request, ToolList};

enum Transport {
    Stdio(stdio::Stdio),
    Http(http::Http),
}

struct Floor {
    transport: Transport,
    next_id: AtomicU64,
    /// The per-request `_meta` of 2026-07-28, rendered once.
    meta: Option<Box<RawValue>>,
}

impl Floor {
    async fn exchange<P: Serialize + Sync>(&self, request: &Request<'_, P>) -> Result<Frame> {
        match &self.transport {
            Transport::Stdio(stdio) => stdio.request(request).await,
            Transport::Http(http) => http.request(request).await,
        }
    }

    async fn request(&self, method: &str, name: Option<&str>, rest: impl Serialize + Sync) -> Result<Frame> {
        let id = Some(self.next_id.fetch_add(1, Ordering::Relaxed));
        let params = Params { meta: self.meta.as_deref(), name, rest };
        let request = Request { jsonrpc: "2.0", id, method, params };
        let boxed: Pin<Box<dyn Future<Output = Result<Frame>> + Send>> = Box::pin(self.exchange(&request));
        let (sender, mut stream) = tokio::sync::mpsc::unbounded_channel();
        let _ = sender.send(tokio::time::timeout(Duration::from_secs(60), boxed).await??);
        Ok(stream.recv().await.ok_or("stream ended")?)
    }
}

impl harness::Client for Floor {
    async fn connect(args: &Args) -> Result<Self> {
        let info = json!({ "name": "floor", "version": "0.0.0" });
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": MODERN,
            "io.modelcontextprotocol/clientInfo": info,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let client = Self {
            transport: match args.authority() {
                Some(authority) => Transport::Http(http::Http::new(authority, args)?),
                None => Transport::Stdio(stdio::Stdio::spawn(args)?),
            },
            next_id: AtomicU64::new(0),
            meta: (args.version == MODERN).then(|| serde_json::value::to_raw_value(&meta)).transpose()?,
        };
        if client.meta.is_some() {
            client.request("server/discover", None, ()).await?.decode::<Value>()?;
            return Ok(client);
        }
        let hello = json!({ "protocolVersion": args.version, "capabilities": {}, "clientInfo": info });
        client.request("initialize", None, hello).await?.decode::<Value>()?;
        let params = Params { meta: None, name: None, rest: () };
        let done = Request { jsonrpc: "2.0", id: None, method: "notifications/initialized", params };
        match &client.transport {
            Transport::Stdio(stdio) => stdio.send(&done, true)?,
            Transport::Http(http) => drop(http.post(&done).await?),
        }
        Ok(client)
    }

    async fn call(&self, tool: &str, arguments: Arguments) -> Result<usize> {
        #[derive(Serialize)]
        struct Call {
            arguments: Arguments,
        }
        let frame = self.request("tools/call", Some(tool), Call { arguments }).await?;
        let result: CallResult = frame.decode()?;
        let size = |block: &Content| block.text.as_ref().or(block.data.as_ref()).map_or(0, |string| string.0.len());
        Ok(result.structured_content.map_or_else(|| result.content.iter().map(size).sum(), |rows| rows.rows.len()))
    }

    async fn list(&self) -> Result<usize> {
        let frame = self.request("tools/list", None, ()).await?;
        Ok(frame.decode::<ToolList>()?.tools.len())
    }

    async fn close(self) {
        if let Transport::Stdio(stdio) = self.transport {
            stdio.close().await;
        }
    }
}

fn main() -> Result<()> {
    harness::main::<Floor>()
}
