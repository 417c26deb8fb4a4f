//! rmcp 3.17.1, tuned: HTTP connections are pooled and the 16-request cap is lifted.
//! Its size limits are raised.
use harness::{Args, Arguments, MAX_MESSAGE, MODERN, Result};
use rmcp::model::{CallToolRequestParams, ContentBlock, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};

struct Peer(RunningService<RoleClient, ()>);

impl harness::Client for Peer {
    async fn connect(args: &Args) -> Result<Self> {
        let mode = match args.version.as_str() {
            MODERN => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] },
            _ => ClientLifecycleMode::Initialize,
        };
        let Some(url) = args.url() else {
            let (program, argv) = args.command();
            let mut command = tokio::process::Command::new(program);
            command.args(argv);
            let (child, _) = TokioChildProcess::builder(command).max_line_length(MAX_MESSAGE).spawn()?;
            return Ok(Self(().serve_with_lifecycle(child, mode).await?));
        };
        let config = StreamableHttpClientTransportConfig::with_uri(url)
            .max_sse_event_size(MAX_MESSAGE)
            .max_json_response_size(MAX_MESSAGE);
        let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build()?;
        let config = config.max_concurrent_requests(args.inflight.max(16));
        let transport = StreamableHttpClientTransport::with_client(http, config);
        Ok(Self(().serve_with_lifecycle(transport, mode).await?))
    }

    async fn call(&self, tool: &str, arguments: Arguments) -> Result<usize> {
        let result = self.0.call_tool(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments)).await?;
        let size = |block: &ContentBlock| match block {
            ContentBlock::Text(block) => block.text.len(),
            ContentBlock::Image(block) => block.data.len(),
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

    async fn close(self) {
        let _ = self.0.cancel().await;
    }
}

fn main() -> Result<()> {
    harness::main::<Peer>()
}
