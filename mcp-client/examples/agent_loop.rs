//! A whole agent loop, offline: the sample server stands in for real tools, and a script for the model.
//!
//! `cargo run -p weft-mcp-client --example agent_loop`

use mcp_client::{Config, Hub, Provider, Server};
use mcp_conformance::sample::{Era, Sample};
use serde_json::{Value, json};

/// Takes an OpenAI request, and gives the message that a model might.
fn model(request: &Value) -> Value {
    let [tools, messages] = ["tools", "messages"].map(|list| request[list].as_array().expect("a list"));
    assert!(tools.iter().any(|tool| tool["function"]["name"] == "math__add"));
    let add =
        |id: &str, arguments: &str| json!({ "id": id, "function": { "name": "math__add", "arguments": arguments } });
    let results: Vec<_> =
        messages.iter().filter(|it| it["role"] == "tool").filter_map(|it| it["content"].as_str()).collect();
    match results[..] {
        // Two calls at once, and the second has a mistake.
        [] => {
            json!({ "role": "assistant", "tool_calls": [add("1", r#"{"a":3,"b":5}"#), add("2", r#"{"a":"ten","b":4}"#)] })
        }
        [_, _] => json!({ "role": "assistant", "tool_calls": [add("3", r#"{"a":10,"b":4}"#)] }),
        [first, .., last] => json!({ "role": "assistant", "content": format!("The sums are {first} and {last}.") }),
        _ => json!({ "role": "assistant", "content": "I am lost." }),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> mcp_client::Result<()> {
    let config = Config::default().server("math", Server::custom(Sample::new(Era::Both).memory()));
    let approve = async |call: mcp_client::PendingCall| {
        println!("approved: {} {}", call.name, call.arguments);
        Ok(())
    };
    let hub = Hub::builder(config).check_arguments(true).before_call(approve).connect().await?;
    let agent = hub.view(["math__add", "math__echo"]);

    let mut messages = vec![json!({ "role": "user", "content": "What are 3 + 5 and ten + 4?" })];
    let reply = loop {
        let reply = model(&json!({ "messages": messages, "tools": agent.catalog().to_openai() }));
        let calls = Provider::OpenAi.calls_in(&reply);
        if calls.is_empty() {
            break reply;
        }
        messages.push(reply);
        for answer in agent.answer(Provider::OpenAi, calls).await? {
            println!("tool: {}", answer.message["content"]);
            messages.push(answer.message);
        }
    };
    println!("model: {}", reply["content"]);
    assert_eq!(reply["content"], "The sums are 8 and 14.");
    hub.close().await;
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
