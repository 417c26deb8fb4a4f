use crate::fake::*;
use mcp_client::ErrorKind;
use serde_json::json;
use std::sync::{Arc, Mutex};
use tokio::time::Instant;

/// Reports progress every 50 s, `steps` times, and then answers.
fn plodding(steps: u64) -> Fake {
    Fake::new(true).script(move |method, message, _| {
        let token = &message["params"]["_meta"]["progressToken"];
        let step = |n| {
            [Act::Wait(50_000), Act::Send(notification("progress", json!({ "progressToken": token, "progress": n })))]
        };
        Act::Steps((0..steps).filter(|_| method == "tools/call").flat_map(step).chain([Act::Healthy]).collect())
    })
}

#[tokio::test(start_paused = true)]
async fn silence_times_out_after_a_minute_and_cancels() {
    let fake = Fake::new(false).always("tools/call", Act::Silent);
    let (client, began) = (fake.client().await, Instant::now());
    let error = client.call("echo", ()).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_run(), began.elapsed().as_secs()), (ErrorKind::Timeout, true, 60));
    assert_says(&error, &["\"s\"", "echo", "idle_timeout"]);
    settle().await;
    assert_eq!(fake.got("notifications/cancelled")[0]["params"]["requestId"], fake.got("tools/call")[0]["id"]);
}

#[tokio::test(start_paused = true)]
async fn progress_arrives_in_order_and_extends_the_wait_to_ten_minutes() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let report = seen.clone();
    plodding(3)
        .client()
        .await
        .call("echo", ())
        .on_progress(move |it| report.lock().unwrap().push(it.progress))
        .await
        .unwrap();
    assert_eq!(*seen.lock().unwrap(), [0.0, 1.0, 2.0]);

    let (client, began) = (plodding(100).client().await, Instant::now());
    assert_says(&client.call("echo", ()).await.unwrap_err(), &["total_timeout"]);
    assert_eq!(began.elapsed().as_secs(), 600);
}

#[tokio::test(start_paused = true)]
async fn an_explicit_timeout_is_hard_in_both_directions() {
    let (client, began) = (plodding(100).client().await, Instant::now());
    assert!(client.call("echo", ()).timeout(secs(120)).await.is_err());
    assert_eq!(began.elapsed().as_secs(), 120);
    let patient = Fake::new(true).always("tools/call", slowly(3_000_000)).client().await;
    assert!(patient.call("echo", ()).timeout(std::time::Duration::MAX).await.is_ok());
}
