use crate::{program, recorder::connect};
use mcp_client::{Client, EventKind};
use mcp_conformance::sample::{Era, Sample};
use mcp_protocol::model::Reference;
use mcp_transport_http::{Endpoint, StreamableHttp};
use mcp_transport_sse::Sse;
use mcp_transport_stdio::Stdio;
use serde_json::json;
use std::time::Duration;
use tokio::time::{sleep, timeout};

const DEADLINE: Duration = Duration::from_secs(60);

pub(crate) fn endpoint(url: &str) -> Endpoint {
    Endpoint::builder(url).build().unwrap()
}

async fn tour(client: Client, era: Era) {
    assert_eq!(client.ready().await.unwrap().revision.is_modern(), era == Era::Modern);
    let text = async |tool, arguments| client.call(tool, arguments).await.unwrap().text().into_owned();
    assert_eq!(text("add", json!({"a": 3, "b": 5})).await, "8");
    assert_eq!(text("ask", json!({})).await, "Hello, Ada!");
    assert!(client.call("add", json!({"a": i64::MAX, "b": 1})).await.unwrap().is_error());
    assert!(client.call("fail", ()).await.unwrap().is_error());
    assert_eq!(client.call("image", ()).await.unwrap().content().len(), 2);

    let mut events = client.events();
    text("toggle", json!({})).await;
    while !matches!(events.recv().await.unwrap().kind, EventKind::ToolsChanged) {}
    assert_eq!(text("multiply", json!({"a": 3, "b": 5})).await, "15");

    for resource in &client.list_resources().await.unwrap() {
        assert_eq!(client.read_resource(&resource.uri).await.unwrap().contents[0].uri, resource.uri);
    }
    let greeting = client.read_resource("sample://greeting/Ada").await.unwrap();
    assert_eq!(greeting.contents[0].text.as_deref(), Some("Hello, Ada!"));
    assert_eq!(client.subscribe("sample://clock").await.unwrap().changed().await.unwrap(), "sample://clock");
    assert_eq!(client.get_prompt("review", &[("code", "x")]).await.unwrap().messages.len(), 1);
    assert_eq!(
        client.complete(Reference::prompt("review"), "language", "ru", &[]).await.unwrap().values,
        ["ruby", "rust"]
    );
    client.close().await;
}

#[tokio::test]
async fn it_serves_everything_on_every_transport_in_both_eras() {
    let in_era = async |era, name| {
        let (http, sse) = (Sample::new(era).http().await.unwrap(), Sample::new(era).sse().await.unwrap());
        let clients = [
            connect(Sample::new(era).memory()).await,
            connect(Stdio::new(program()).args(["sample", "--era", name])).await,
            connect(StreamableHttp::new(endpoint(http.url()))).await,
            connect(Sse::new(endpoint(sse.url()))).await,
        ];
        futures::future::join_all(clients.map(|client| tour(client, era))).await;
    };
    timeout(DEADLINE, async { tokio::join!(in_era(Era::Legacy, "legacy"), in_era(Era::Modern, "modern")) })
        .await
        .unwrap();
}

#[tokio::test]
async fn a_dropped_call_stops_and_so_does_a_dropped_server() {
    for era in [Era::Legacy, Era::Modern] {
        let sample = Sample::new(era);
        let server = sample.http().await.unwrap();
        let client = connect(StreamableHttp::new(endpoint(server.url()))).await;
        let running = async |count| {
            while sample.calls_running() != count {
                sleep(Duration::from_millis(1)).await;
            }
        };
        let call = tokio::spawn(client.call("slow", json!({"delay_ms": 600_000})).into_future());
        timeout(DEADLINE, running(1)).await.unwrap();
        call.abort();
        timeout(DEADLINE, running(0)).await.unwrap();
        assert_eq!(sample.calls_started(), 1);

        drop(server);
        tokio::task::yield_now().await;
        assert!(client.call("echo", json!({"text": "x"})).timeout(Duration::from_secs(1)).await.is_err());
    }
}
