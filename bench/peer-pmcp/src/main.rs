//! pmcp 2.23.0, HTTP only: its `StdioTransport` uses the process's own stdin and stdout.
use harness::{Args, Arguments, MAX_MESSAGE, MODERN, Result};
use pmcp::shared::streamable_http::{StreamableHttpTransport, StreamableHttpTransportConfigBuilder};
use pmcp::types::{Content, ProtocolVersion};

struct Peer(pmcp::Client<StreamableHttpTransport>);

impl harness::Client for Peer {
    async fn connect(args: &Args) -> Result<Self> {
        let config = StreamableHttpTransportConfigBuilder::new(args.url().ok_or("HTTP only")?.parse()?).build();
        let mut client =
            pmcp::ClientBuilder::new(StreamableHttpTransport::new(config).with_max_collected_body_bytes(MAX_MESSAGE))
                .with_protocol_version(ProtocolVersion(args.version.clone()))?
                .build();
        // No `server_discover()` on 2026-07-28: it rejects the spec's result for lacking `protocolVersion`.
        if args.version != MODERN {
            client.initialize(Default::default()).await?;
        }
        Ok(Self(client))
    }

    async fn call(&self, tool: &str, arguments: Arguments) -> Result<usize> {
        let result = self.0.call_tool(tool.to_owned(), arguments.into()).await?;
        let size = |block: &Content| match block {
            Content::Text { text: string, .. } | Content::Image { data: string, .. } => string.len(),
            _ => 0,
        };
        Ok(match &result.structured_content {
            Some(value) => value["rows"].as_array().map_or(0, Vec::len),
            None => result.content.iter().map(size).sum(),
        })
    }

    async fn list(&self) -> Result<usize> {
        Ok(self.0.list_tools(None).await?.tools.len())
    }

    async fn close(self) {}
}

fn main() -> Result<()> {
    harness::main::<Peer>()
}
