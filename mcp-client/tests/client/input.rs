use crate::fake::*;
use mcp_client::protocol::Object;
use mcp_client::protocol::model::{ElicitResult, Root, SamplingResult};
use mcp_client::{Client, ErrorKind, Handlers, Host};
use serde_json::{Value, json};

fn form() -> Value {
    let schema = json!({ "type": "object", "properties": { "who": { "type": "string" }, "loud": { "type": "boolean", "default": true } } });
    json!({ "method": "elicitation/create", "params": { "message": "Who?", "requestedSchema": schema } })
}

/// A server that puts `question` during a call, in its era's way. The call ends once it is answered.
fn asking(fake: Fake, question: Value) -> Fake {
    if fake.is_modern() {
        let interim =
            json!({ "resultType": "input_required", "inputRequests": { "q": question }, "requestState": "st" });
        return fake.on("tools/call", [Act::Result(interim)]);
    }
    let request = json!({ "jsonrpc": "2.0", "id": 3, "method": question["method"], "params": question["params"] });
    fake.on("tools/call", [Act::Send(request)])
        .always("", Act::Send(json!({ "jsonrpc": "2.0", "id": 3, "result": {} })))
}

fn answer(fake: &Fake) -> Value {
    match fake.is_modern() {
        true => fake.got("tools/call")[1]["params"]["inputResponses"]["q"].clone(),
        false => fake.got("")[0]["result"].clone(),
    }
}

/// Its person takes an hour over each form.
async fn attended(fake: &Fake) -> Client {
    let handlers = Handlers::default()
        .on_form(async |asker, _| {
            tokio::time::sleep(secs(3600)).await;
            Ok(ElicitResult::accept(Object::new().with("who", &format!("{}/{}", asker.server, asker.call.unwrap()))))
        })
        .on_url(async |_, _| Ok(ElicitResult::accept(Object::new())))
        .on_sampling(async |_, request| Ok(SamplingResult::text("m", request.max_tokens.to_string())))
        .on_roots(async |_| Ok(vec![Root::new("file:///a")]));
    fake.builder().host(Host::default().handlers(handlers)).connect().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn one_handler_serves_both_eras_and_the_clock_stops_meanwhile() {
    let sampled = json!({ "role": "assistant", "content": { "type": "text", "text": "9" }, "model": "m" });
    for (question, expected) in [
        (form(), json!({ "action": "accept", "content": { "who": "s/echo", "loud": true } })),
        (
            json!({ "method": "elicitation/create", "params": { "mode": "url", "url": "https://a.example" } }),
            json!({ "action": "accept" }),
        ),
        (json!({ "method": "sampling/createMessage", "params": { "messages": [], "maxTokens": 9 } }), sampled),
        (json!({ "method": "roots/list" }), json!({ "roots": [{ "uri": "file:///a" }] })),
    ] {
        for fake in Fake::both_eras().map(|fake| asking(fake, question.clone())) {
            attended(&fake).await.call("echo", ()).await.unwrap();
            assert_eq!(answer(&fake), expected);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_round_has_a_new_id_and_only_the_latest_state() {
    let round = |members: Value| {
        Act::Result(Value::from_iter(
            members.as_object().unwrap().clone().into_iter().chain([("resultType".into(), json!("input_required"))]),
        ))
    };
    let fake = Fake::new(true).on(
        "tools/call",
        [round(json!({ "requestState": "one" })), round(json!({ "inputRequests": { "q": form() } }))],
    );
    attended(&fake).await.call("echo", json!({ "a": 1 })).await.unwrap();
    let [first, second, third] = &fake.got("tools/call")[..] else { panic!() };
    assert!(first["id"] != second["id"] && second["id"] != third["id"]);
    assert_eq!((&second["params"]["requestState"], third["params"].get("requestState")), (&json!("one"), None));
    assert_eq!(third["params"]["arguments"], json!({ "a": 1 }));
}

#[tokio::test(start_paused = true)]
async fn rounds_are_limited_and_an_empty_one_is_not_a_reason_to_run_again() {
    let endless = Fake::new(true)
        .always("tools/call", Act::Result(json!({ "resultType": "input_required", "requestState": "s" })));
    assert_says(&endless.client().await.call("echo", ()).await.unwrap_err(), &["max_input_rounds"]);
    let empty = Fake::new(true).always("tools/call", Act::Result(json!({ "resultType": "input_required" })));
    assert!(empty.client().await.call("echo", ()).await.unwrap_err().may_have_run());
    assert_eq!((endless.got("tools/call").len(), empty.got("tools/call").len()), (17, 1));
}

#[tokio::test(start_paused = true)]
async fn a_question_with_no_handler_is_refused() {
    let [modern, legacy] = Fake::both_eras().map(|fake| asking(fake, form()));
    assert_eq!(modern.client().await.call("echo", ()).await.unwrap_err().kind(), ErrorKind::Unsupported);
    legacy.client().await.call("echo", ()).await.unwrap();
    assert_eq!(legacy.got("")[0]["error"]["code"], -32602);
}

#[tokio::test(start_paused = true)]
async fn a_hard_deadline_holds_and_withdraws_the_question() {
    let fake = asking(Fake::new(false), form());
    let client = attended(&fake).await;
    assert_eq!(client.call("echo", ()).timeout(secs(5)).await.unwrap_err().kind(), ErrorKind::Timeout);
    settle().await;
    assert_eq!(fake.got("")[0]["error"]["code"], -32603);
}

#[tokio::test(start_paused = true)]
async fn a_calls_own_handlers_replace_the_hosts() {
    for fake in Fake::both_eras().map(|fake| asking(fake, form())) {
        let own = Handlers::default().on_form(async |_, _| Ok(ElicitResult::decline()));
        attended(&fake).await.call("echo", ()).handlers(own).await.unwrap();
        assert_eq!(answer(&fake), json!({ "action": "decline" }));
    }
}

#[tokio::test(start_paused = true)]
async fn a_legacy_demand_for_a_page_is_a_round_too() {
    let demand = Act::Error(
        -32042,
        json!({ "elicitations": [{ "mode": "url", "url": "https://a.example/pay", "elicitationId": "e" }] }),
    );
    let fake = Fake::new(false).on("tools/call", [demand.clone(), demand]);
    assert_says(&fake.client().await.call("echo", ()).await.unwrap_err(), &["visit https://a.example/pay"]);
    assert_eq!(attended(&fake).await.call("echo", ()).await.unwrap().text(), "echo");
}

#[tokio::test(start_paused = true)]
async fn one_calls_question_does_not_stop_anothers_clock() {
    let fake = asking(Fake::new(true).on("tools/call", [Act::Healthy, Act::Silent]), form());
    let client = attended(&fake).await;
    let _asked = tokio::spawn(client.call("echo", ()).into_future());
    settle().await;
    let began = tokio::time::Instant::now();
    assert_eq!(
        (client.call("echo", ()).await.unwrap_err().kind(), began.elapsed().as_secs()),
        (ErrorKind::Timeout, 60)
    );
}

#[tokio::test(start_paused = true)]
async fn a_modern_server_is_sent_no_responses() {
    let fake = Fake::new(true);
    let _client = fake.client().await;
    fake.send(json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }));
    settle().await;
    assert!(fake.got("").is_empty());
}
