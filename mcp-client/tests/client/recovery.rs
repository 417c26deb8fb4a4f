use crate::fake::*;
use futures::future::join_all;
use mcp_client::{ErrorKind, EventKind, Repeat, Secrets, Settings, State};
use serde_json::json;

#[tokio::test(start_paused = true)]
async fn a_call_that_may_have_run_is_not_sent_again_and_the_next_works() {
    for fake in Fake::both_eras().map(|fake| fake.on("tools/call", [Act::Exit])) {
        let client = fake.client().await;
        let error = client.call("echo", ()).await.unwrap_err();
        assert!(error.may_have_run() && error.kind() == ErrorKind::Unreachable);
        let calls = join_all((0..20).map(|_| client.call("echo", ()).into_future())).await;
        assert!(calls.iter().all(Result::is_ok));
        assert_eq!((fake.got("tools/call").len(), fake.starts()), (21, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_policy_repeats_a_call() {
    for (idempotent, policy, runs) in [
        (true, Repeat::Never, 1),
        (false, Repeat::Idempotent, 1),
        (true, Repeat::Idempotent, 2),
        (false, Repeat::Always, 2),
    ] {
        let tool = json!({ "name": "echo", "annotations": { "idempotentHint": idempotent } });
        let fake = Fake::new(true).with_tool(tool).on("tools/call", [Act::Exit]);
        let client = fake.client().await;
        client.list_tools().await.unwrap();
        assert_eq!(
            (client.call("echo", ()).repeat(policy).await.is_ok(), fake.got("tools/call").len()),
            (runs == 2, runs)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_is_sent_again() {
    let fake = Fake::new(false).on("tools/list", [Act::Exit]);
    assert_eq!(fake.client().await.list_tools().await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_keeps_crashing_is_reported_and_not_spun_on() {
    let fake = Fake::new(true).always("server/discover", Act::Steps(vec![Act::Healthy, Act::Wait(10), Act::Exit]));
    let client = fake.client().await;
    tokio::time::sleep(secs(600)).await;
    let status = client.status();
    assert!(fake.starts() < 25 && status.state == State::Down, "{} starts, {status:?}", fake.starts());
    assert_says(&status.last_error.unwrap(), &["times in a row"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_reconnect_fails_the_call_at_once_as_not_run() {
    let fake =
        Fake::new(false).script(|method, _, n| if method == "initialize" && n > 0 { Act::Exit } else { Act::Healthy });
    let client = fake.client().await;
    let mut events = client.events();
    fake.kill();
    next(&mut events, |event| matches!(event, EventKind::Failed(_))).await;
    let error = client.call("echo", ()).timeout(secs(2)).await.unwrap_err();
    assert_eq!((error.kind(), error.may_have_run(), error.server()), (ErrorKind::Unreachable, false, Some("s")));
}

#[tokio::test(start_paused = true)]
async fn closing_or_dropping_leaves_nothing_running() {
    let fake = Fake::new(true).always("tools/call", Act::Silent);
    let client = fake.client().await;
    let call = tokio::spawn(client.call("echo", ()).into_future());
    settle().await;
    client.close().await;
    let error = call.await.unwrap().unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Closed, true));
    assert!(!client.call("echo", ()).await.unwrap_err().may_have_run());

    drop(hub([("s", fake.server())]).await);
    settle().await;
    assert_eq!((fake.running(), tokio::runtime::Handle::current().metrics().num_alive_tasks()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn calls_past_the_limit_fail_at_once() {
    let mut settings = Settings::default();
    settings.max_calls_in_flight = 2;
    let client = Fake::new(true).always("tools/call", slowly(10)).builder().settings(settings).connect().await.unwrap();
    let calls = join_all((0..3).map(|_| client.call("echo", ()).into_future())).await;
    let [Ok(_), Ok(_), Err(error)] = &calls[..] else { panic!("{calls:?}") };
    assert_says(error, &["max_calls_in_flight"]);
    assert!(!error.may_have_run() && client.call("echo", ()).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn an_error_is_masked_and_cannot_command_a_terminal() {
    let error = json!({ "jsonrpc": "2.0", "id": 2, "error": { "code": 1, "message": "bad key hunter22\u{1b}[2J", "data": "hunter22" } });
    let mut secrets = Secrets::default();
    secrets.add("hunter22");
    let client =
        Fake::new(true).on("tools/call", [Act::Send(error)]).builder().secrets(secrets).connect().await.unwrap();
    let error = client.call("echo", ()).await.unwrap_err();
    assert_eq!(error.to_string(), r#"server "s": calling echo: bad key ***\u{1b}[2J (JSON-RPC error 1)"#);
    assert!(!format!("{error:?} {:?}", error.rpc_error()).contains("hunter22"));
}

#[tokio::test(start_paused = true)]
async fn late_repeated_and_echoed_messages_reach_no_other_call() {
    let echoed = Act::Send(json!({ "jsonrpc": "2.0", "id": 3, "method": "tools/call" }));
    let twice = Act::Steps(vec![Act::Healthy, Act::Wait(5), Act::Result(json!({ "content": [] })), echoed]);
    let fake = Fake::new(true).on("tools/call", [twice, slowly(10)]);
    let client = fake.client().await;
    for _ in 0..2 {
        assert_eq!(client.call("echo", ()).await.unwrap().text(), "echo");
    }
    assert!(fake.got("").is_empty());
}
