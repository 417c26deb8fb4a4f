use crate::fake::*;
use mcp_client::protocol::model::ElicitResult;
use mcp_client::{Handlers, Started, TaskHandle};
use serde_json::{Value, json};

fn done() -> Value {
    json!({ "content": [{ "type": "text", "text": "done" }] })
}

/// A server whose `echo` is a task that takes `polls` polls, 20 s apart.
fn with_task(fake: Fake, polls: usize) -> Fake {
    let modern = fake.is_modern();
    let task = |status| json!({ "taskId": "t1", "status": status, "pollInterval": 20_000, "pollIntervalMs": 20_000, "result": done() });
    let tool = json!({ "name": "echo", "execution": { "taskSupport": "required" } });
    fake.with_tool(tool).offering(json!({ "tools": {}, "tasks": { "requests": { "tools": { "call": {} } } } })).script(
        move |method, message, n| match method {
            "tools/call" if modern => Act::Result(json!({ "resultType": "task", "taskId": "t1", "status": "working" })),
            "tools/call" if message["params"]["task"].is_object() => Act::Result(json!({ "task": task("working") })),
            "tasks/get" => Act::Result(task(if n < polls { "working" } else { "completed" })),
            "tasks/result" if !modern => Act::Result(done()),
            "tasks/cancel" | "tasks/update" => Act::Result(json!({})),
            _ => Act::Healthy,
        },
    )
}

#[tokio::test(start_paused = true)]
async fn a_call_waits_for_its_task() {
    for fake in Fake::both_eras().map(|fake| with_task(fake, 9)) {
        assert_eq!(fake.client().await.call("echo", ()).await.unwrap().text(), "done");
        assert_eq!(
            (fake.got("tools/call").len(), fake.got("tasks/get").len(), fake.got("tasks/cancel").len()),
            (1, 10, 0)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn giving_up_on_a_call_cancels_its_task() {
    for fake in Fake::both_eras().map(|fake| with_task(fake, 99)) {
        let client = fake.client().await;
        assert!(client.call("echo", ()).timeout(secs(30)).await.unwrap_err().may_have_run());
        settle().await;
        assert_eq!(fake.got("tasks/cancel")[0]["params"]["taskId"], "t1");
    }
}

#[tokio::test(start_paused = true)]
async fn a_stored_handle_resumes_in_another_hub() {
    for fake in Fake::both_eras().map(|fake| with_task(fake, 2)) {
        let Started::Task(handle) = hub([("s", fake.server())]).await.start_call("s__echo", ()).await.unwrap() else {
            panic!()
        };
        let stored = serde_json::to_value(&handle).unwrap();
        assert_eq!(stored, json!({ "version": 1, "server": "s", "tool": "echo", "id": "t1" }));
        let (later, handle) = (hub([("s", fake.server())]).await, serde_json::from_value(stored).unwrap());
        assert!(later.view(["other*"]).resume_task(&handle).await.is_err());
        assert_eq!(later.resume_task(&handle).await.unwrap().text(), "done");
        later.cancel_task(&handle).await.unwrap();
        assert_eq!(fake.got("tasks/cancel").len(), 1);
    }
    assert!(
        serde_json::from_value::<TaskHandle>(json!({ "version": 2, "server": "s", "tool": "t", "id": "i" })).is_err()
    );
}

#[tokio::test(start_paused = true)]
async fn a_tasks_question_is_answered_once_and_its_failure_is_the_calls() {
    let asks = Act::Result(
        json!({ "taskId": "t1", "status": "input_required", "inputRequests": { "q": { "method": "elicitation/create" } } }),
    );
    let fails = Act::Result(json!({ "taskId": "t1", "status": "failed", "error": { "code": 7, "message": "broke" } }));
    let fake = with_task(Fake::new(true), 0).on("tasks/get", [asks.clone(), asks, fails]);
    let handlers = Handlers::default().on_form(async |_, _| Ok(ElicitResult::decline()));
    let error = fake.client().await.call("echo", ()).handlers(handlers).await.unwrap_err();
    assert_eq!((error.rpc_error().unwrap().code, error.may_have_run()), (7, true));
    let [update] = &fake.got("tasks/update")[..] else { panic!() };
    assert_eq!(update["params"]["inputResponses"], json!({ "q": { "action": "decline" } }));
}

#[tokio::test(start_paused = true)]
async fn a_task_outlasts_failed_polls() {
    let fake = with_task(Fake::new(true), 6).on("tasks/get", vec![Act::Exit; 5]);
    assert_eq!(fake.client().await.call("echo", ()).await.unwrap().text(), "done");
    assert!(fake.got("tasks/cancel").is_empty());
}
