//! The smallest useful rmcp client. Only built, to measure the time that takes.
use rmcp::{ServiceExt, model::CallToolRequestParams, transport::TokioChildProcess};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let command = std::env::args().nth(1).ok_or("usage: footprint-rmcp COMMAND")?;
    let client = ().serve(TokioChildProcess::new(tokio::process::Command::new(command))?).await?;
    println!("{} tools", client.list_all_tools().await?.len());
    println!("{} blocks", client.call_tool(CallToolRequestParams::new("echo")).await?.content.len());
    client.cancel().await?;
    Ok(())
}
