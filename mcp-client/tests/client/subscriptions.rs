use crate::fake::*;
use mcp_client::protocol::model::LogLevel;
use mcp_client::{ErrorKind, EventKind};
use serde_json::json;

fn announcing() -> [Fake; 2] {
    Fake::both_eras().map(|fake| {
        fake.offering(json!({ "tools": { "listChanged": true }, "resources": { "subscribe": true }, "logging": {} }))
    })
}

#[tokio::test(start_paused = true)]
async fn the_catalog_follows_changes_also_after_a_restart() {
    for fake in announcing() {
        let hub = hub([("s", fake.server())]).await;
        let mut events = hub.events();
        for tool in ["first", "second"] {
            fake.clone().with_tools(&[tool]).notify("tools/list_changed", json!({}));
            next(&mut events, |event| matches!(event, EventKind::ToolsChanged)).await;
            assert_eq!(names(&hub), [format!("s__{tool}")]);
            fake.kill();
            next(&mut events, |event| matches!(event, EventKind::Restarted)).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_listing_keeps_the_old_catalog_and_is_tried_again() {
    let fake = Fake::new(false).on("tools/list", [Act::Healthy, refusal(-32603)]);
    let hub = hub([("s", fake.server())]).await;
    fake.clone().with_tools(&["new"]).notify("tools/list_changed", json!({}));
    settle().await;
    assert_eq!(names(&hub), ["s__echo"]);
    tokio::time::sleep(secs(2)).await;
    assert_eq!(names(&hub), ["s__new"]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_announces_a_change_on_every_listing_is_not_spun_on() {
    let again = Act::Steps(vec![Act::Healthy, Act::Send(notification("tools/list_changed", json!({})))]);
    let fake = Fake::new(false).always("tools/list", again);
    let _hub = hub([("s", fake.server())]).await;
    tokio::time::sleep(secs(60)).await;
    assert!(fake.got("tools/list").len() < 60);
}

#[tokio::test(start_paused = true)]
async fn a_subscription_is_shared_comes_back_and_ends_with_its_last_holder() {
    for fake in announcing() {
        let requests = || match fake.is_modern() {
            true => fake
                .got("subscriptions/listen")
                .iter()
                .filter(|it| it["params"]["notifications"]["resourceSubscriptions"][0] == "a:/x")
                .count(),
            false => fake.got("resources/subscribe").len(),
        };
        let endings =
            || fake.got(if fake.is_modern() { "notifications/cancelled" } else { "resources/unsubscribe" }).len();
        let client = fake.client().await;
        let (mut one, other) = (client.subscribe("a:/x").await.unwrap(), client.subscribe("a:/x").await.unwrap());
        fake.notify("resources/updated", json!({ "uri": "a:/xy" }));
        fake.notify("resources/updated", json!({ "uri": "a:/x/part" }));
        assert_eq!((one.changed().await.as_deref(), requests()), (Some("a:/x/part"), 1));
        fake.kill();
        assert_eq!((one.changed().await.as_deref(), requests()), (Some("a:/x"), 2));
        for (holder, expected) in [(one, 0), (other, 1)] {
            drop(holder);
            settle().await;
            assert_eq!(endings(), expected);
        }
    }
    assert_eq!(Fake::new(true).client().await.subscribe("a:/x").await.unwrap_err().kind(), ErrorKind::Unsupported);
}

#[tokio::test(start_paused = true)]
async fn a_modern_stream_that_ends_is_opened_again_and_the_tools_relisted() {
    let [fake, _] = announcing();
    let hub = hub([("s", fake.server())]).await;
    fake.clone()
        .with_tools(&["missed"])
        .send(json!({ "jsonrpc": "2.0", "id": fake.got("subscriptions/listen")[0]["id"], "result": {} }));
    tokio::time::sleep(secs(1)).await;
    assert_eq!(names(&hub), ["s__missed"]);
}

#[tokio::test(start_paused = true)]
async fn the_log_level_holds_across_restarts_and_logs_become_events() {
    for fake in announcing() {
        let client = fake.client().await;
        let mut events = client.events();
        client.set_log_level(LogLevel::Warning).await.unwrap();
        client.restart().await.unwrap();
        client.ping().await.unwrap();
        match fake.is_modern() {
            true => assert_eq!(
                fake.got("server/discover")[2]["params"]["_meta"]["io.modelcontextprotocol/logLevel"],
                "warning"
            ),
            false => assert_eq!((fake.got("logging/setLevel").len(), fake.got("ping").len()), (2, 1)),
        }
        fake.send(notification("message", json!({ "level": "error", "data": "disk" })));
        fake.send(notification("acme/news", json!({})));
        next(&mut events, |event| matches!(event, EventKind::Log(log) if log.level == LogLevel::Error)).await;
        next(
            &mut events,
            |event| matches!(event, EventKind::Notification(it) if it.method() == "notifications/acme/news"),
        )
        .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_listener_holds_up_nothing_and_learns_that_it_lagged() {
    let fake = Fake::new(false);
    let hub = hub([("s", fake.server())]).await;
    let mut events = hub.events();
    (0..3000).for_each(|n| fake.send(notification("message", json!({ "level": "info", "data": n }))));
    settle().await;
    hub.call("s__echo", ()).await.unwrap();
    assert!(matches!(events.recv().await.unwrap().kind, EventKind::Lagged(1..)));
}

#[tokio::test(start_paused = true)]
async fn what_a_transport_says_it_missed_is_looked_at_again() {
    let [_, fake] = announcing();
    let hub = hub([("s", fake.server())]).await;
    let mut subscription = hub.client("s").unwrap().subscribe("a:/x").await.unwrap();
    for tool in ["first", "second"] {
        fake.clone().with_tools(&[tool]).send(json!({ "jsonrpc": "2.0", "method": "weft/missed" }));
        assert_eq!(subscription.changed().await.as_deref(), Some("a:/x"));
        settle().await;
        assert_eq!(names(&hub), [format!("s__{tool}")]);
    }
}
