//! Changes a hub while it runs, and prints the events.
//!
//! `cargo run -p weft-mcp-client --example live_changes`

use mcp_client::{Config, Hub, Server};
use mcp_conformance::sample::{Era, Sample};

#[tokio::main(flavor = "current_thread")]
async fn main() -> mcp_client::Result<()> {
    let hub = Hub::connect(Config::default()).await?;
    let mut events = hub.events();
    let printer = tokio::spawn(async move {
        while let Some(event) = events.recv().await {
            println!("{}: {:?}", event.server, event.kind);
        }
    });

    let sample = Server::custom(Sample::new(Era::Both).memory());
    hub.add("demo", sample.clone()).await?;

    // The server adds a tool and says so, and the catalog follows.
    hub.call("demo__toggle", ()).await?;
    assert!(hub.refresh().await.is_empty());
    assert!(hub.catalog().find("demo__multiply").is_some());

    // A new filter needs no restart.
    hub.update("demo", sample.include_tools(["add"])).await?;
    assert_eq!(hub.catalog().len(), 1);

    // A failed update leaves things as they were.
    let error = hub.update("demo", Server::stdio("no-such-command")).await.unwrap_err();
    println!("refused: {error}");
    assert_eq!(hub.call("demo__add", serde_json::json!({ "a": 3, "b": 5 })).await?.text(), "8");

    hub.restart("demo").await?;
    hub.remove("demo").await?;
    hub.close().await;
    printer.await.expect("the events end when the hub closes");
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
