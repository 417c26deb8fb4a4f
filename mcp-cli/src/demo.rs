//! The servers of `--demo`.

use crate::exit::Result;
use mcp_client::config::RemoteKind;
use mcp_client::{Config, Server};
use mcp_conformance::sample::{Era, Sample};

/// The hidden command that serves the sample on standard input and output.
pub(crate) const COMMAND: &str = "demo-server";

/// One sample server on each transport. Those on HTTP run in this process, for as long as it does.
pub(crate) async fn config() -> Result<Config> {
    let (web, legacy) = (Sample::new(Era::Both).http().await?, Sample::new(Era::Legacy).sse().await?);
    let config = Config::default()
        .server("local", Server::stdio(std::env::current_exe()?.to_string_lossy()).arg(COMMAND))
        .server("web", Server::remote(RemoteKind::Http, web.url()))
        .server("legacy", Server::remote(RemoteKind::Sse, legacy.url()));
    tokio::spawn(async move {
        let _listening = (web, legacy);
        std::future::pending::<()>().await
    });
    Ok(config)
}

pub(crate) async fn serve() -> Result<()> {
    Ok(Sample::new(Era::Both).serve_lines(tokio::io::stdin(), tokio::io::stdout()).await?)
}
