//! The sample server's tools.

use super::{library::PNG, state::State};
use crate::serve::Caller;
use crate::wire::{self, Outcome, Rpc, error, notification};
use serde_json::{Value, json};
use std::time::Duration;

pub(super) fn list(state: &State) -> Value {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let annotations = json!({"readOnlyHint": name != "toggle"});
        json!({"name": name, "description": description, "inputSchema": schema, "annotations": annotations})
    };
    let arithmetic = |name: &str, description: &str, answer: &str| {
        let mut tool =
            tool(name, description, json!({"a": {"type": "integer"}, "b": {"type": "integer"}}), &["a", "b"]);
        tool["outputSchema"] =
            json!({"type": "object", "properties": {answer: {"type": "integer"}}, "required": [answer]});
        tool
    };
    let pace = json!({
        "steps": {"type": "integer", "minimum": 0, "default": STEPS},
        "delay_ms": {"type": "integer", "minimum": 0, "default": DELAY_MS},
    });
    let mut tools = vec![
        arithmetic("add", "Adds two integers", "sum"),
        tool("echo", "Gives the text back", json!({"text": {"type": "string"}}), &["text"]),
        tool("slow", "Takes its time, and reports progress", pace, &[]),
        tool("fail", "Reports an error", json!({"message": {"type": "string"}}), &[]),
        tool("image", "Draws a small picture", json!({}), &[]),
        tool("ask", "Asks for your name, and greets you", json!({}), &[]),
        tool("toggle", "Adds the multiply tool, or takes it away", json!({}), &[]),
    ];
    tools.extend(state.toggled.borrow().then(|| arithmetic("multiply", "Multiplies two integers", "product")));
    json!({"tools": tools})
}

const STEPS: u64 = 5;
const DELAY_MS: u64 = 200;

/// One `tools/call`.
pub(super) struct Call<'a> {
    pub(super) state: &'a State,
    pub(super) request: &'a Value,
    /// The client's.
    pub(super) capabilities: &'a Value,
    pub(super) caller: &'a Caller,
}

impl Call<'_> {
    pub(super) async fn run(self) -> Outcome {
        let _running = self.state.count_call();
        let name = &self.request["params"]["name"];
        Ok(match name.as_str().unwrap_or_default() {
            "add" => self.arithmetic("sum", i64::checked_add),
            "multiply" if *self.state.toggled.borrow() => self.arithmetic("product", i64::checked_mul),
            "echo" => self.argument("text").as_str().map_or_else(|| failure("text must be a string"), text),
            "slow" => self.slow().await,
            "fail" => failure(self.argument("message").as_str().unwrap_or("This tool always fails.")),
            "image" => json!({"content": [
                {"type": "text", "text": "A plain weave"},
                {"type": "image", "mimeType": "image/png", "data": PNG},
            ]}),
            "ask" => self.ask().await?,
            "toggle" => {
                self.state.toggled.send_modify(|listed| *listed ^= true);
                text(if *self.state.toggled.borrow() { "Added multiply" } else { "Removed multiply" })
            }
            _ => return Err(error(wire::INVALID_PARAMS, format!("Unknown tool: {name}"))),
        })
    }

    fn argument(&self, name: &str) -> &Value {
        &self.request["params"]["arguments"][name]
    }

    fn arithmetic(&self, name: &str, operation: fn(i64, i64) -> Option<i64>) -> Value {
        let (Some(a), Some(b)) = (self.argument("a").as_i64(), self.argument("b").as_i64()) else {
            return failure("a and b must be integers");
        };
        let Some(answer) = operation(a, b) else { return failure(&format!("the {name} does not fit in 64 bits")) };
        let mut result = text(&answer.to_string());
        result["structuredContent"] = json!({name: answer});
        result
    }

    async fn slow(&self) -> Value {
        let steps = self.argument("steps").as_u64().unwrap_or(STEPS);
        let delay = Duration::from_millis(self.argument("delay_ms").as_u64().unwrap_or(DELAY_MS));
        let token = self.request.meta("progressToken");
        for step in 1..=steps {
            tokio::time::sleep(delay).await;
            if !token.is_null() {
                let message = format!("step {step} of {steps}");
                let progress = json!({"progressToken": token, "progress": step, "total": steps, "message": message});
                self.caller.send(notification("notifications/progress", progress));
            }
        }
        text(&format!("Finished {steps} steps"))
    }

    async fn ask(&self) -> Outcome {
        if !self.capabilities["elicitation"].is_object() {
            let why = "This tool needs a client that can show a form (the elicitation capability).";
            let mut refusal = error(wire::MISSING_CAPABILITY, why);
            refusal["data"] = json!({"requiredCapabilities": {"elicitation": {}}});
            return if self.request.is_modern() { Err(refusal) } else { Ok(failure(why)) };
        }
        let form = json!({"message": "Who are you?", "requestedSchema": {
            "type": "object",
            // In alphabetical order, so that serde_json's `preserve_order` makes no difference.
            "properties": {
                "excited": {"type": "boolean", "title": "Excited", "default": true},
                "name": {"type": "string", "title": "Name"},
            },
            "required": ["name"],
        }});
        let answer = match &self.request["params"]["inputResponses"]["who"] {
            _ if !self.request.is_modern() => self.caller.ask("elicitation/create", Some(&form)).await["result"].take(),
            Value::Null => {
                let requests = json!({"who": {"method": "elicitation/create", "params": form}});
                return Ok(json!({"resultType": "input_required", "inputRequests": requests}));
            }
            answer => answer.clone(),
        };
        Ok(match (answer["action"].as_str(), answer["content"]["name"].as_str()) {
            (Some("accept"), Some(name)) => {
                text(&format!("Hello, {name}{}", if answer["content"]["excited"] == true { '!' } else { '.' }))
            }
            (Some("decline" | "cancel"), _) => text("Hello, stranger."),
            _ => failure("The form came back without a name."),
        })
    }
}

fn text(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn failure(why: &str) -> Value {
    let mut result = text(why);
    result["isError"] = true.into();
    result
}
