use crate::fake::*;
use mcp_client::{Client, ErrorKind, Settings};
use serde_json::{Value, json};

fn paged(modern: bool, page: fn(usize) -> Value) -> Fake {
    Fake::new(modern)
        .script(move |method, _, n| if method == "tools/list" { Act::Result(page(n)) } else { Act::Healthy })
}

async fn tool_names(client: &Client) -> Vec<String> {
    client.list_tools().await.unwrap().iter().map(|tool| tool.name.clone()).collect()
}

#[tokio::test(start_paused = true)]
async fn pages_are_followed_to_the_end() {
    let fake = paged(
        false,
        |n| json!({ "tools": [{ "name": format!("t{n}") }], "nextCursor": (n < 2).then(|| format!("c{n}")) }),
    );
    assert_eq!(tool_names(&fake.client().await).await, ["t0", "t1", "t2"]);
    assert_eq!(fake.got("tools/list")[2]["params"]["cursor"], "c1");
}

#[tokio::test(start_paused = true)]
async fn an_empty_cursor_is_followed_only_while_it_leads_somewhere() {
    for modern in [true, false] {
        assert_eq!(
            tool_names(&paged(modern, |_| json!({ "tools": [{ "name": "a" }], "nextCursor": "" })).client().await)
                .await,
            ["a"]
        );
    }
    let fake = paged(true, |n| json!({ "tools": [{ "name": format!("t{n}") }], "nextCursor": (n == 0).then_some("") }));
    assert_eq!(tool_names(&fake.client().await).await, ["t0", "t1"]);
}

#[tokio::test(start_paused = true)]
async fn an_endless_list_stops_and_names_its_limit() {
    let repeating = paged(true, |_| json!({ "tools": [], "nextCursor": "again" }));
    assert_says(&repeating.client().await.list_tools().await.unwrap_err(), &["repeats the cursor"]);
    for setting in ["max_list_items", "max_list_pages", "max_list_bytes"] {
        let mut settings = Settings::default();
        match setting {
            "max_list_items" => settings.max_list_items = 5,
            "max_list_pages" => settings.max_list_pages = 6,
            _ => settings.max_list_bytes = 400,
        }
        let fake = paged(true, |n| json!({ "tools": [{ "name": format!("t{n}") }], "nextCursor": format!("{n}") }));
        let error = fake.builder().settings(settings).connect().await.unwrap().list_tools().await.unwrap_err();
        assert_says(&error, &[setting]);
        assert!(error.kind() == ErrorKind::Limit && fake.got("tools/list").len() <= 6);
    }
}

#[tokio::test(start_paused = true)]
async fn unusable_tools_are_set_aside_with_reasons() {
    let fake = paged(
        false,
        |_| json!({ "tools": [{ "name": "a" }, { "name": "a" }, {}, 7, { "name": "b", "inputSchema": "?" }] }),
    );
    let tools = fake.client().await.list_tools().await.unwrap();
    let reasons: Vec<_> = tools.set_aside().iter().map(|it| it.reason.as_str()).collect();
    assert_eq!(
        reasons,
        ["it is listed twice", "it has no name", "it cannot be read", "its inputSchema is not an object"]
    );
    assert_eq!(tools.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn only_what_is_advertised_is_listed_and_a_false_claim_is_an_empty_list() {
    let fake = Fake::new(false).offering(json!({ "prompts": {} }));
    let client = fake.client().await;
    assert!(client.list_tools().await.unwrap().is_empty() && client.list_prompts().await.unwrap().is_empty());
    assert_eq!((fake.got("tools/list").len(), fake.got("prompts/list").len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn a_cached_result_lasts_until_its_ttl_or_a_notification() {
    let read = json!({ "contents": [{ "uri": "a:1", "text": "x" }], "ttlMs": 10_000, "cacheScope": "private" });
    let fake = Fake::new(true).offering(json!({ "resources": {} })).always("resources/read", Act::Result(read));
    let client = fake.client().await;
    let requests_after =
        async |read: mcp_client::Operation<_>| read.await.map(|_| fake.got("resources/read").len()).unwrap();
    assert_eq!(requests_after(client.read_resource("a:1")).await, 1);
    assert_eq!(requests_after(client.read_resource("a:1").meta("traceparent", json!("00-1"))).await, 1);
    tokio::time::sleep(secs(10)).await;
    assert_eq!(requests_after(client.read_resource("a:1")).await, 2);
    fake.notify("resources/updated", json!({ "uri": "a:1" }));
    settle().await;
    assert_eq!(requests_after(client.read_resource("a:1")).await, 3);
    assert_eq!(requests_after(client.read_resource("a:1").uncached()).await, 4);
    assert_eq!(requests_after(client.read_resource("a:1").caller(7)).await, 5);
    assert_eq!(requests_after(client.read_resource("a:2")).await, 6);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_result_type_is_an_error() {
    let fake = Fake::new(true).on("tools/call", [Act::Result(json!({ "resultType": "later", "content": [] }))]);
    let error = fake.client().await.call("echo", ()).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Protocol, true));
}

#[cfg(feature = "schema")]
#[tokio::test(start_paused = true)]
async fn a_result_that_breaks_its_schema_arrives_with_the_violation() {
    let tool = json!({ "name": "echo", "outputSchema": { "properties": { "n": { "type": "integer" } } } });
    let hub = hub([("s", Fake::new(true).with_tool(tool).server())]).await;
    assert_eq!(hub.call("s__echo", json!({ "n": 1 })).await.unwrap().schema_violation(), None);
    let broken = hub.call("s__echo", json!({ "n": "one" })).await.unwrap();
    assert_eq!(broken.schema_violation().as_deref(), Some(r#"n: "one" is not of type "integer""#));
}

#[tokio::test(start_paused = true)]
async fn a_raw_request_carries_its_own_and_the_hosts_metadata() {
    let fake = Fake::new(true).always("acme/poke", Act::Result(json!({ "poked": true })));
    let host = mcp_client::Host::default().meta(|| mcp_client::protocol::Object::new().with("traceparent", "00-ab"));
    let client = fake.builder().host(host).connect().await.unwrap();
    let result = client
        .request("acme/poke", json!({ "x": 1, "_meta": { "acme/y": 2, "progressToken": "mine" } }))
        .await
        .unwrap();
    let sent = &fake.got("acme/poke")[0];
    let meta = &sent["params"]["_meta"];
    assert_eq!((result.as_str(), &sent["params"]["x"]), (r#"{"poked":true}"#, &json!(1)));
    assert_eq!(
        [&meta["acme/y"], &meta["traceparent"], &meta["progressToken"]],
        [&json!(2), &json!("00-ab"), &sent["id"]]
    );
}

#[tokio::test(start_paused = true)]
async fn an_empty_cursor_that_leads_back_to_the_start_ends_the_list() {
    let fake =
        paged(true, |n| json!({ "tools": [{ "name": format!("t{}", n % 2) }], "nextCursor": (["c", ""][n % 2]) }));
    assert_eq!(tool_names(&fake.client().await).await, ["t0", "t1"]);
}

#[tokio::test(start_paused = true)]
async fn an_unchanged_tool_is_shared_with_the_last_listing() {
    let client = paged(false, |n| json!({ "tools": [{ "name": "b", "title": n }, { "name": "a" }] })).client().await;
    let (old, new) = (client.list_tools().await.unwrap(), client.list_tools().await.unwrap());
    assert_eq!((old[0].title.as_deref(), new[0].title.as_deref()), (Some("0"), Some("1")));
    assert!(std::ptr::eq(&*old[1], &*new[1]));
}
