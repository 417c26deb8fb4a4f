//! The modern protocol's input rounds and subscriptions, against `servers/sdk.py`.

use crate::answers::{USER, call_with_progress, expect};
use anyhow::{Context, Result};
use mcp_client::Hub;
use serde_json::json;

pub(crate) async fn progress(hub: &Hub, server: &str) -> Result<()> {
    call_with_progress(hub.call(&format!("{server}__count"), json!({ "steps": 3 }))).await
}

pub(crate) async fn elicitation(hub: &Hub, server: &str) -> Result<()> {
    expect(&hub.call(&format!("{server}__greet"), json!({})).await?.text(), &format!("Hello, {USER}"))
}

pub(crate) async fn list_change(hub: &Hub, server: &str) -> Result<()> {
    let (mut events, new_tool) = (hub.events(), format!("{server}__weave"));
    hub.call(&format!("{server}__learn"), json!({ "name": "weave" })).await?;
    while hub.catalog().find(&new_tool).is_none() {
        events.recv().await.context("the events ended")?;
    }
    expect(&hub.call(&new_tool, json!({})).await?.text(), "weave")
}
