use crate::fake::*;
use mcp_client::protocol::ProtocolVersion::{self, *};
use mcp_client::{ErrorKind, Handlers, Host, Revision, Settings};
use serde_json::json;
use tokio::time::Instant;

async fn revision(fake: &Fake) -> ProtocolVersion {
    let client = fake.client().await;
    assert_eq!(client.call("echo", ()).await.unwrap().text(), "echo");
    client.ready().await.unwrap().revision
}

#[tokio::test(start_paused = true)]
async fn a_modern_server_gets_metadata_on_every_request() {
    let fake = Fake::new(true);
    assert_eq!(revision(&fake).await, V2026_07_28);
    assert_eq!(fake.methods(), ["server/discover", "tools/call"]);
    let call = &fake.got("tools/call")[0]["params"];
    assert_eq!(
        (&call["arguments"], &call["_meta"]["io.modelcontextprotocol/protocolVersion"]),
        (&json!({}), &json!(MODERN))
    );
}

#[tokio::test(start_paused = true)]
async fn any_other_answer_to_the_probe_falls_back_at_once() {
    for answer in [refusal(-32601), refusal(-32602), refusal(-32000), Act::Result(json!({})), Act::Result(json!("?"))] {
        let (fake, began) = (Fake::new(false).on("server/discover", [answer]), Instant::now());
        assert_eq!((revision(&fake).await, began.elapsed()), (V2025_11_25, secs(0)));
        assert_eq!(fake.methods(), ["server/discover", "initialize", "notifications/initialized", "tools/call"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_modern_refusal_of_the_probe_stays_modern() {
    for answer in [Act::Error(-32022, json!({ "supported": ["2099-01-01", MODERN] })), refusal(-32020), refusal(-32021)]
    {
        let fake = Fake::new(true).on("server/discover", [answer]);
        assert_eq!(revision(&fake).await, V2026_07_28);
        assert!(fake.got("initialize").is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_revision_comes_from_what_the_server_supports() {
    let supporting = |date| Act::Error(-32022, json!({ "supported": [date] }));
    assert_eq!(revision(&Fake::new(false).on("server/discover", [supporting("2025-06-18")])).await, V2025_06_18);
    assert_eq!(
        revision(&Fake::new(false).on("initialize", [Act::Error(-32602, json!({ "supported": ["2024-11-05"] }))]))
            .await,
        V2024_11_05
    );
    let older = Act::Result(json!({ "protocolVersion": "2025-03-26", "capabilities": { "tools": {} } }));
    assert_eq!(revision(&Fake::new(false).on("initialize", [older])).await, V2025_03_26);
    let error =
        Fake::new(true).on("server/discover", [supporting("2099-01-01")]).builder().connect().await.unwrap_err();
    assert_says(&error, &["\"s\"", "2099-01-01", MODERN]);
}

#[tokio::test(start_paused = true)]
async fn a_silent_probe_costs_under_two_seconds_and_is_never_cancelled() {
    let (fake, began) = (Fake::new(false).on("server/discover", [Act::Silent]), Instant::now());
    assert_eq!(revision(&fake).await, V2025_11_25);
    assert!(began.elapsed() < secs(2) && fake.got("notifications/cancelled").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_server_that_dies_of_the_probe_is_started_again_and_never_probed_again() {
    let on_the_probe = Fake::new(false).always("server/discover", Act::Exit);
    let after_it = Fake::new(false).always("server/discover", Act::Silent).on("initialize", [Act::Exit]);
    for fake in [on_the_probe, after_it] {
        let client = fake.client().await;
        client.restart().await.unwrap();
        assert_eq!((fake.starts(), fake.got("server/discover").len()), (3, 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_modern_server_is_modern_whichever_answer_comes_first() {
    for (probe, initialize) in [(20_000, 0), (20_000, 18_600), (2_000, 100_000)] {
        let fake = Fake::new(true).on("server/discover", [slowly(probe)]).on("initialize", [slowly(initialize)]);
        assert_eq!(revision(&fake).await, V2026_07_28);
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_with_no_handshake_works_and_one_with_nothing_shows_both_errors() {
    let bare = Fake::new(false).always("initialize", refusal(-32601));
    assert_eq!(bare.client().await.list_tools().await.unwrap().len(), 1);
    let broken = Fake::new(false).always("initialize", refusal(-5)).always("tools/list", refusal(-6));
    assert_says(&broken.builder().connect().await.unwrap_err(), &["refusal -5", "server/discover: refusal -32601"]);
    settle().await;
    assert_eq!(broken.running(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_pinned_revision_is_the_only_one_tried() {
    let connect = async |fake: &Fake, version| {
        let mut settings = Settings::default();
        settings.revision = Revision::Pinned(version);
        fake.builder().settings(settings).connect().await
    };
    let fake = Fake::new(false);
    assert_eq!(connect(&fake, V2024_11_05).await.unwrap().ready().await.unwrap().revision, V2024_11_05);
    assert!(fake.got("server/discover").is_empty());
    assert_says(&connect(&fake, V2026_07_28).await.unwrap_err(), &["pinned"]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_never_answers_times_out() {
    let error = Fake::new(false).script(|_, _, _| Act::Silent).builder().connect().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_says(&error, &["connect_timeout"]);
}

#[tokio::test(start_paused = true)]
async fn only_capabilities_with_a_handler_are_advertised() {
    let fake = Fake::new(false);
    assert_eq!(fake.client().await.ready().await.unwrap().instructions.as_deref(), Some("be kind"));
    let forms = Handlers::default().on_form(async |_, _| Ok(Default::default()));
    fake.builder().host(Host::default().handlers(forms)).connect().await.unwrap();
    let declared: Vec<_> = fake.got("initialize").iter().map(|it| it["params"]["capabilities"].clone()).collect();
    assert_eq!(declared, [json!({}), json!({ "elicitation": {} })]);
}
