use crate::fake::*;
use mcp_client::{Config, ErrorKind, EventKind, Hub, State};
use serde_json::json;
use tokio::time::Instant;

fn broken() -> Fake {
    Fake::new(true).script(|_, _, _| Act::Exit)
}

#[tokio::test(start_paused = true)]
async fn calls_are_routed_by_table() {
    let (a, b) = (Fake::new(true).with_tools(&["b__c", "x.y"]).labelled("a:"), Fake::new(false).labelled("b:"));
    let hub = hub([("a", a.server()), ("b", b.server().prefix("docs"))]).await;
    let names = names(&hub);
    assert_eq!((&*names[0], &names[1][..7], &*names[2]), ("a__b__c", "a__x_y_", "docs__echo"));
    for (name, expected) in names.iter().zip(["a:b__c", "a:x.y", "b:echo"]) {
        assert_eq!(hub.call(name, ()).await.unwrap().text(), expected);
    }
    assert_says(&hub.call("docs__ecko", ()).await.unwrap_err(), &["\"b\"", "did you mean docs__echo?"]);
    assert_says(&hub.call("a__x.y", ()).await.unwrap_err(), &[&names[1]]);
    assert_eq!(hub.call("docs__echo", [1]).await.unwrap_err().kind(), ErrorKind::InvalidArguments);
}

#[tokio::test(start_paused = true)]
async fn a_shared_name_is_refused_with_both_choices() {
    let hub = hub([
        ("a", Fake::new(true).labelled("a:").server().prefix("")),
        ("b", Fake::new(true).labelled("b:").server().prefix("")),
    ])
    .await;
    let names = names(&hub);
    assert_says(&hub.call("echo", ()).await.unwrap_err(), &[&names[0], &names[1]]);
    hub.remove("a").await.unwrap();
    assert!(hub.call("echo", ()).await.is_err() && hub.call(&names[0], ()).await.is_err());
    assert_eq!(hub.call(&names[1], ()).await.unwrap().text(), "b:echo");
}

#[tokio::test(start_paused = true)]
async fn a_name_does_not_go_to_whichever_server_is_up_first() {
    let (quick, slow) = (Fake::new(true), Fake::new(true).always("tools/list", slowly(20_000)));
    let servers =
        [("a", quick.server().prefix("x")), ("b", slow.server().prefix("x")), ("c", Fake::new(true).server())];
    let (hub, began) = (Hub::builder(config(servers)).start(), Instant::now());
    hub.call("c__echo", ()).await.unwrap();
    settle().await;
    assert_eq!(began.elapsed().as_secs(), 0);
    assert_says(&hub.call("x__echo", ()).await.unwrap_err(), &["ambiguous"]);
    assert!(quick.got("tools/call").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_view_waits_for_a_hidden_server_that_could_share_the_name() {
    let quick = Fake::new(true).with_tools(&["get_deadbeef"]).server();
    let slow = Fake::new(true).always("tools/list", slowly(20_000)).server();
    let hub = Hub::builder(config([("company-internal-github", quick), ("company-internal-gitlab", slow)])).start();
    let view = hub.view(["company-internal-github__*"]);
    assert_eq!(view.call("company-internal-github__get_deadbeef", ()).await.unwrap().text(), "get_deadbeef");
}

#[tokio::test(start_paused = true)]
async fn filters_take_globs_hold_on_calls_and_flag_slips() {
    let fake = Fake::new(true).with_tools(&["read_a", "read_secret", "write"]);
    let hub = hub([("s", fake.server().include_tools(["read_*"]).exclude_tools(["*_secret", "wrote"]))]).await;
    assert_eq!(names(&hub), ["s__read_a"]);
    assert_says(&hub.call("s__write", ()).await.unwrap_err(), &["\"s\"", "include_tools"]);
    assert_says(&hub.call("s__read_secret", ()).await.unwrap_err(), &["exclude_tools"]);
    assert_eq!(hub.status()[0].warnings, [r#""wrote" in exclude_tools matches no tool; did you mean "write"?"#]);
    assert!(fake.got("tools/call").is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_required_failure_is_fatal_at_once_and_stops_the_rest() {
    let (slow, began) = (Fake::new(true).always("tools/list", slowly(20_000)), Instant::now());
    let error =
        Hub::connect(config([("slow", slow.server()), ("bad", broken().server().required())])).await.unwrap_err();
    settle().await;
    assert_eq!((error.server(), slow.running(), began.elapsed().as_secs()), (Some("bad"), 0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_lenient_failure_says_why_and_joins_when_it_is_up() {
    let fake = Fake::new(false).on("initialize", vec![Act::Exit; 6]);
    let hub = hub([("s", fake.server()), ("ok", Fake::new(true).server())]).await;
    let mut events = hub.events();
    assert_eq!(hub.status().iter().map(|it| it.state).collect::<Vec<_>>(), [State::Down, State::Ready]);
    let error = hub.call("s__echo", ()).await.unwrap_err();
    assert_eq!((error.kind(), error.server(), error.may_have_run()), (ErrorKind::Unreachable, Some("s"), false));
    next(&mut events, |event| matches!(event, EventKind::Connected)).await;
    assert_eq!(names(&hub), ["s__echo", "ok__echo"]);
}

#[tokio::test(start_paused = true)]
async fn a_hub_can_start_without_waiting_and_a_call_waits_only_for_its_own_server() {
    let slow = Fake::new(true).always("tools/list", slowly(20_000));
    let (hub, began) =
        (Hub::builder(config([("slow", slow.server()), ("quick", Fake::new(true).server())])).start(), Instant::now());
    hub.call("quick__echo", ()).await.unwrap();
    assert_eq!((began.elapsed(), hub.status()[0].state), (secs(0), State::Starting));
    let error = hub.call("slow__echo", ()).timeout(secs(1)).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Timeout, false));
    hub.call("slow__echo", ()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_hundred_servers_are_ready_in_the_time_of_the_slowest() {
    let tools: Vec<_> = (0..100).map(|n| format!("tool{n}")).collect();
    let tools: Vec<_> = tools.iter().map(String::as_str).collect();
    let server =
        |n: u64| Fake::new(n.is_multiple_of(2)).with_tools(&tools).always("tools/list", slowly(n * 10)).server();
    let (config, began) =
        ((1..=100).fold(Config::default(), |config, n| config.server(format!("s{n}"), server(n))), Instant::now());
    let hub = Hub::connect(config).await.unwrap();
    assert!(began.elapsed().as_millis() < 1100);
    assert_eq!(hub.catalog().len(), 10_000);
}

#[tokio::test(start_paused = true)]
async fn a_view_reveals_nothing_else() {
    let fs = Fake::new(true).with_tools(&["read", "reap"]);
    let hub = hub([("fs", fs.server()), ("bank", broken().server())]).await;
    let view = hub.view(["fs__read*"]);
    assert_eq!((names(&view), view.status().len(), view.status()[0].tools), (vec!["fs__read".into()], 1, 1));
    for (hidden, absent) in [("fs__reap", "fs__reax"), ("bank__echo", "none__echo")] {
        let message = async |name| view.call(name, json!({})).await.unwrap_err().to_string().replace(name, "NAME");
        assert_eq!(message(hidden).await, message(absent).await);
    }
    assert!(
        view.view(["*"]).call("fs__reap", ()).await.is_err()
            && view.client("fs").is_err()
            && view.remove("fs").await.is_err()
    );
    view.close().await;
    assert!(view.call("fs__read", ()).await.is_ok() && view.config().servers.is_empty());
}

#[tokio::test(start_paused = true)]
async fn only_servers_that_could_match_are_kept() {
    let server = || Fake::new(true).server();
    let mut config = config([("a", server()), ("a__b", server()), ("ab", server()), ("bare", server().prefix(""))]);
    config.retain_for("a__b__c");
    assert_eq!(config.servers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>(), ["a", "a__b", "bare"]);
}
