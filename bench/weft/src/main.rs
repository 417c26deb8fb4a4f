//! Weft, through a `Hub` with default settings. Like the peers, it is told the server's era.
use harness::{Args, Arguments, MODERN, Result, Rows};
use mcp_client::protocol::model::Content;
use mcp_client::{Config, Hub, Revision, Server};

const SERVER: &str = "fixture";

struct Weft(Hub);

impl harness::Client for Weft {
    const LISTS_ON_CONNECT: bool = true;

    async fn connect(args: &Args) -> Result<Self> {
        let (program, argv) = args.command();
        let mut server = args.url().map_or_else(|| Server::stdio(program).args(argv), Server::url);
        if args.version != MODERN {
            server.settings.revision = Revision::Legacy;
        }
        Ok(Self(Hub::connect(Config::default().server(SERVER, server.prefix("").required())).await?))
    }

    async fn call(&self, tool: &str, arguments: Arguments) -> Result<usize> {
        let output = self.0.call(tool, arguments).await?;
        let size = |block: &Content| block.as_text().or(block.data.as_deref()).map_or(0, str::len);
        Ok(match output.structured_json() {
            Some(_) => output.structured::<Rows>()?.rows.len(),
            None => output.content().iter().map(size).sum(),
        })
    }

    async fn list(&self) -> Result<usize> {
        Ok(self.0.client(SERVER)?.list_tools().uncached().await?.len())
    }

    async fn close(self) {
        self.0.close().await;
    }
}

fn main() -> Result<()> {
    harness::main::<Weft>()
}
