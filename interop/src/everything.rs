//! Every feature of the legacy protocol, against `@modelcontextprotocol/server-everything`.

use crate::answers::{MODEL_SAYS, USER, call_with_progress, expect};
use anyhow::{Context, Result, bail, ensure};
use mcp_client::protocol::model::Reference;
use mcp_client::{Client, Started};
use serde_json::json;

pub(crate) async fn resources(client: &Client) -> Result<()> {
    let listed = client.list_resources().await?;
    let page = listed.iter().find(|resource| resource.uri.ends_with("/features.md")).context("no features.md")?;
    expect(&read(client, &page.uri).await?, "# Everything Server")?;
    let templates = client.list_resource_templates().await?;
    let template = templates.iter().find(|it| it.uri_template.contains("/text/")).context("no text template")?;
    expect(&read(client, &template.uri_template.replace("{resourceId}", "7")).await?, "Resource 7")
}

async fn read(client: &Client, uri: &str) -> Result<String> {
    Ok(client.read_resource(uri).await?.contents.into_iter().filter_map(|contents| contents.text).collect())
}

pub(crate) async fn prompts(client: &Client) -> Result<()> {
    ensure!(client.list_prompts().await?.iter().any(|prompt| prompt.name == "args-prompt"), "it is not listed");
    let prompt = client.get_prompt("args-prompt", &[("city", "Kraków")]).await?;
    expect(prompt.messages.first().and_then(|message| message.content.as_text()).context("no text")?, "Kraków")
}

pub(crate) async fn completion(client: &Client) -> Result<()> {
    let completion = client.complete(Reference::prompt("completable-prompt"), "name", "E", &[("department", "Sales")]);
    let values = completion.await?.values;
    ensure!(values == ["Eve"], "got {values:?}");
    Ok(())
}

pub(crate) async fn progress(client: &Client) -> Result<()> {
    call_with_progress(client.call("trigger-long-running-operation", json!({ "duration": 0.3, "steps": 3 }))).await
}

pub(crate) async fn elicitation(client: &Client) -> Result<()> {
    let output = client.call("trigger-elicitation-request", json!({})).await?;
    // The second is a default from the form's schema.
    expect(&output.text(), USER).and(expect(&output.text(), "dark and stormy"))
}

pub(crate) async fn sampling(client: &Client) -> Result<()> {
    expect(&client.call("trigger-sampling-request", json!({ "prompt": "Say something" })).await?.text(), MODEL_SAYS)
}

pub(crate) async fn subscription(client: &Client) -> Result<()> {
    let uri = "demo://resource/dynamic/text/1";
    let mut subscription = client.subscribe(uri).await?;
    client.call("toggle-subscriber-updates", json!({})).await?;
    let changed = subscription.changed().await;
    client.call("toggle-subscriber-updates", json!({})).await?;
    expect(&changed.context("the subscription ended")?, uri)
}

/// The call waits for its task, which asks a question on the way.
pub(crate) async fn awaited_task(client: &Client) -> Result<()> {
    let output = client.call("simulate-research-query", json!({ "topic": "looms", "ambiguous": true })).await?;
    expect(&output.text(), "Research Report: looms").and(expect(&output.text(), "Clarification"))
}

pub(crate) async fn resumed_task(client: &Client) -> Result<()> {
    let started = client.start_call("simulate-research-query", json!({ "topic": "shuttles" })).await?;
    let Started::Task(handle) = started else { bail!("it ran as a plain call") };
    let stored = serde_json::to_string(&handle)?;
    expect(&client.resume_task(&serde_json::from_str(&stored)?).await?.text(), "Research Report: shuttles")
}
