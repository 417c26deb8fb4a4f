use crate::fake::*;
use mcp_client::protocol::model::Reference;
use mcp_client::{Hub, Merged};
use serde_json::json;

/// Lists `same:doc`, `<label>:own`, the template `<label>:items/{id}` and the prompt `review`, and answers with its label.
fn library(modern: bool, label: &'static str) -> Fake {
    let offers = json!({ "resources": { "subscribe": true }, "prompts": {}, "completions": {} });
    Fake::new(modern).offering(offers).script(move |method, message, _| {
        let params = &message["params"];
        Act::Result(match method {
            "resources/list" => json!({ "resources": [{ "uri": "same:doc" }, { "uri": format!("{label}:own") }] }),
            "resources/templates/list" => json!({ "resourceTemplates": [{ "uriTemplate": format!("{label}:items/{{id}}") }] }),
            "resources/read" => json!({ "contents": [{ "uri": params["uri"], "text": label }] }),
            "prompts/list" => json!({ "prompts": [{ "name": "review" }] }),
            "prompts/get" => json!({ "description": format!("{label} {} {}", params["name"], params["arguments"]) }),
            "completion/complete" => json!({ "completion": { "values": [label, params["ref"].get("name").unwrap_or(&params["ref"]["uri"])] } }),
            _ => return Act::Healthy,
        })
    })
}

fn exposed<T>(merged: Merged<T>) -> Vec<String> {
    merged.items.iter().map(|item| item.name.to_string()).collect()
}

async fn read(hub: &Hub, uri: &str) -> mcp_client::Result<String> {
    let contents = hub.read_resource(uri).await?.contents.remove(0);
    assert_eq!(contents.uri, uri);
    Ok(contents.text.unwrap())
}

#[tokio::test(start_paused = true)]
async fn servers_with_the_same_uri_never_shadow_each_other() {
    let b =
        library(false, "b").on("initialize", [Act::Healthy].into_iter().chain(vec![Act::Exit; 50]).collect::<Vec<_>>());
    let hub = hub([("a", library(true, "a").server()), ("b/2", b.server())]).await;
    assert_eq!(
        exposed(hub.resources().await.unwrap()),
        ["weft://a/same:doc", "a:own", "weft://b%2F2/same:doc", "b:own"]
    );
    for (uri, owner) in [("weft://b%2F2/same:doc", "b"), ("a:own", "a"), ("b:items/7", "b"), ("a:unlisted", "a")] {
        assert_eq!(read(&hub, uri).await.unwrap(), owner);
    }
    assert_says(&read(&hub, "other:x").await.unwrap_err(), &["weft://SERVER/other:x"]);

    let mut subscription = hub.subscribe("weft://b%2F2/same:doc").await.unwrap();
    b.notify("resources/updated", json!({ "uri": "same:doc" }));
    assert_eq!(subscription.changed().await.as_deref(), Some("weft://b%2F2/same:doc"));

    b.kill();
    tokio::time::sleep(secs(1)).await;
    assert_says(&read(&hub, "same:doc").await.unwrap_err(), &["weft://a/same:doc or weft://b%2F2/same:doc"]);
    assert_eq!(hub.resources().await.unwrap().errors[0].server(), Some("b/2"));
}

#[tokio::test(start_paused = true)]
async fn prompts_are_named_as_tools_are_and_completion_is_routed() {
    let hub = hub([("a", library(true, "a").server()), ("b", library(false, "b").server())]).await;
    assert_eq!(exposed(hub.prompts().await.unwrap()), ["a__review", "b__review"]);
    assert_eq!(
        hub.get_prompt("b__review", &[("k", "v")]).await.unwrap().description.unwrap(),
        r#"b "review" {"k":"v"}"#
    );
    assert_says(&hub.get_prompt("b__reviw", &[]).await.unwrap_err(), &["did you mean b__review?"]);
    assert_eq!(hub.complete(Reference::prompt("a__review"), "k", "", &[]).await.unwrap().values, ["a", "review"]);
    assert_eq!(
        hub.complete(Reference::template("b:items/{id}"), "id", "", &[]).await.unwrap().values,
        ["b", "b:items/{id}"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_view_hides_resources_and_prompts_too() {
    let hub = hub([("a", library(true, "a").server()), ("b", library(false, "b").server())]).await;
    let view = hub.view(["a__same:*", "a__a:items/*"]);
    assert_eq!(
        (exposed(view.resources().await.unwrap()), view.prompts().await.unwrap().items.len()),
        (vec!["same:doc".into()], 0)
    );
    assert_eq!(read(&view, "same:doc").await.unwrap(), "a");
    for hidden in [
        "a:own",
        "weft://a/a:own",
        "weft://b/same:doc",
        "a:items/../own",
        "a:items/%2E%2e%2Fown",
        "a:items/.\t./own",
        "a:items/..?x",
        "a:items/.. ",
    ] {
        assert!(read(&view, hidden).await.is_err(), "{hidden}");
    }
    assert!(view.get_prompt("a__review", &[]).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_views_subscription_is_silent_about_hidden_parts() {
    let fake = library(false, "a");
    let hub = hub([("a", fake.server())]).await;
    let mut subscription = hub.view(["a__a:own"]).subscribe("a:own").await.unwrap();
    for uri in ["a:own/private", "a:own"] {
        fake.notify("resources/updated", json!({ "uri": uri }));
    }
    assert_eq!(subscription.changed().await.as_deref(), Some("a:own"));
}
