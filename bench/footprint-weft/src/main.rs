//! The smallest useful Weft client. Only built, to measure the time that takes.
use mcp_client::{Config, Hub, Server};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let command = std::env::args().nth(1).ok_or("usage: footprint-weft COMMAND")?;
    let hub = Hub::connect(Config::default().server("s", Server::stdio(command).required())).await?;
    println!("{} tools", hub.catalog().len());
    println!("{} blocks", hub.call("s__echo", serde_json::json!({})).await?.content().len());
    hub.close().await;
    Ok(())
}
