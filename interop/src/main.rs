//! The library's side of `cargo xtask interop`, which starts the servers and writes the config. It uses only the public
//! API, as an application would.

mod answers;
mod everything;
mod sdk;

use anyhow::{Context, Result, bail, ensure};
use futures::future::join_all;
use mcp_client::{Config, Hub};
use serde_json::Value;
use std::{env, io, time::Duration};
use tokio::{task::block_in_place, time::timeout};

const EVERYTHING: [&str; 3] = ["everything", "everything-http", "everything-sse"];
const SDK: [&str; 2] = ["sdk", "sdk-http"];

#[tokio::main]
async fn main() -> Result<()> {
    match &env::args().collect::<Vec<_>>()[1..] {
        [task, config] if task == "features" => features(Config::load(config)?).await,
        [task, config] if task == "hold" => hold(Config::load(config)?).await,
        _ => bail!("usage: interop features|hold CONFIG"),
    }
}

/// Checks each feature on each transport, the servers side by side.
async fn features(mut config: Config) -> Result<()> {
    config.servers.retain(|(name, _)| EVERYTHING.iter().chain(&SDK).any(|wanted| wanted == name));
    let hub = &Hub::builder(config).host(answers::host()).connect().await?;
    let legacy = EVERYTHING.map(|server| async move {
        let client = &hub.client(server)?;
        anyhow::Ok(vec![
            check(server, "resources", everything::resources(client)).await,
            check(server, "prompts", everything::prompts(client)).await,
            check(server, "completion", everything::completion(client)).await,
            check(server, "progress", everything::progress(client)).await,
            check(server, "elicitation", everything::elicitation(client)).await,
            check(server, "sampling", everything::sampling(client)).await,
            check(server, "subscription", everything::subscription(client)).await,
            check(server, "awaited task", everything::awaited_task(client)).await,
            check(server, "resumed task", everything::resumed_task(client)).await,
        ])
    });
    let modern = SDK.map(|server| async move {
        vec![
            check(server, "progress", sdk::progress(hub, server)).await,
            check(server, "elicitation", sdk::elicitation(hub, server)).await,
            check(server, "list change", sdk::list_change(hub, server)).await,
        ]
    });
    let (legacy, modern) = tokio::join!(join_all(legacy), join_all(modern));
    hub.close().await;
    let passed = [legacy.into_iter().collect::<Result<_>>()?, modern].concat().concat();
    ensure!(!passed.contains(&false), "a feature failed");
    Ok(())
}

async fn check(server: &str, feature: &str, trial: impl Future<Output = Result<()>>) -> bool {
    let outcome = timeout(Duration::from_secs(60), trial).await.context("no end in sight").flatten();
    match &outcome {
        Ok(()) => println!("pass {server}: {feature}"),
        Err(error) => println!("FAIL {server}: {feature}: {error:#}"),
    }
    outcome.is_ok()
}

/// Makes the calls on its input, as `weft batch` does, but never closes its hub. The line `drop` drops it.
async fn hold(config: Config) -> Result<()> {
    let mut hub = Some(Hub::connect(config).await?);
    while let Some(line) = block_in_place(|| io::stdin().lines().next()).transpose()? {
        if line == "drop" {
            hub = None;
        } else if let Some(hub) = &hub {
            let call: Value = serde_json::from_str(&line)?;
            println!("{}", hub.call(call["tool"].as_str().context("no tool")?, &call["arguments"]).await?.text());
        }
    }
    Ok(())
}
