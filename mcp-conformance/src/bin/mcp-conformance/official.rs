//! `mcp-conformance official-client`: the client that the official suite, `@modelcontextprotocol/conformance`, runs.
//!
//! It is a curious application that tries whatever a server offers. It knows nothing of the protocol or the scenario.

use crate::{Result, credentials};
use mcp_client::{Client, ErrorKind, Handlers, Host, Server, ToolSpec, config::RemoteKind};
use mcp_protocol::model::{ElicitResult, SamplingResult};
use mcp_protocol::{Object, jsonrpc::RpcError};
use serde_json::{Value, json};
use std::env;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Load every skill, as a user who picked it would. Otherwise skills are only listed
    #[arg(long)]
    load_skills: bool,
    /// Use the suite's client credentials with nobody signing in
    #[arg(long)]
    machine: bool,
    /// The URL of this client's ID metadata document
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// The server
    url: String,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    // The suite's test data: calls to make, and credentials.
    let context: Value =
        env::var("MCP_CONFORMANCE_CONTEXT").map_or(Ok(Value::Null), |json| serde_json::from_str(&json))?;
    let mut oauth = credentials::settings(&context, arguments.machine);
    oauth.client_metadata_url = arguments.client_metadata_url;
    let server = Server::remote(RemoteKind::Http, arguments.url).oauth(oauth);
    let host = Host::new("weft-conformance", env!("CARGO_PKG_VERSION")).handlers(handlers());
    let client = server.client("suite", host.login(credentials::person()))?.connect().await?;
    let explored = explore(&client, &context, arguments.load_skills).await;
    client.close().await;
    Ok(explored?)
}

fn handlers() -> Handlers {
    Handlers::default()
        .on_form(async |_, form| {
            let schema = json!(form.requested_schema);
            let required = example(&schema, &Value::Null).as_object().cloned().unwrap_or_default();
            Ok(ElicitResult::accept(required.into_iter().map(|(name, value)| (name, value.into())).collect::<Object>()))
        })
        .on_sampling(async |_, _| Err::<SamplingResult, _>(RpcError::new(-1, "this application has no model")))
        .on_roots(async |_| Ok(Vec::new()))
}

async fn explore(client: &Client, context: &Value, load_skills: bool) -> mcp_client::Result<()> {
    let tools = client.list_tools().await?;
    let wanted = |call: &Value| (call["name"].as_str().unwrap_or_default().to_owned(), call["arguments"].clone());
    let calls: Vec<_> = match context["toolCalls"].as_array() {
        Some(calls) => calls.iter().map(wanted).collect(),
        None => {
            tools.iter().map(|tool| (tool.name.clone(), example(&schema_of(tool), &schema_of(&tools[0])))).collect()
        }
    };
    for outcome in
        futures::future::join_all(calls.iter().map(|(name, input)| client.call(name, input).into_future())).await
    {
        go_on(outcome)?;
    }
    let skills = client.list_skills().await?;
    for skill in skills.iter().filter(|_| load_skills) {
        client.read_skill_file(skill, &skill.uri).await?;
        for file in skill.files().into_iter().flatten().filter(|file| file.uri != skill.uri) {
            client.read_skill_file(skill, &file.uri).await?;
        }
    }
    for resource in &client.list_resources().await? {
        go_on(client.read_resource(&resource.uri).await)?;
    }
    for prompt in &client.list_prompts().await? {
        go_on(client.get_prompt(&prompt.name, &[]).await)?;
    }
    Ok(())
}

/// A server may refuse one request, and still be worth exploring.
fn go_on<T>(outcome: mcp_client::Result<T>) -> mcp_client::Result<()> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::Server => eprintln!("{error}"),
        outcome => drop(outcome?),
    }
    Ok(())
}

fn schema_of(tool: &ToolSpec) -> Value {
    json!(tool.input_schema)
}

/// A value that fits `schema`, with only what it requires. Where any object will do, that is `any_object`.
fn example(schema: &Value, any_object: &Value) -> Value {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let member = |name: &str| {
        let property = &schema["properties"][name];
        let value = match property["type"].as_str() {
            _ if !property["default"].is_null() => property["default"].clone(),
            Some("object") if property["properties"].is_null() => any_object.clone(),
            Some("object") => example(property, any_object),
            Some("array") => json!([]),
            Some("integer" | "number") => json!(2),
            Some("boolean") => json!(true),
            _ => property["enum"].get(0).cloned().unwrap_or(json!("example")),
        };
        (name.to_owned(), value)
    };
    Value::Object(required.map(member).collect())
}
