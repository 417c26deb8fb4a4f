use crate::block_on;
use futures::{FutureExt, StreamExt};
use mcp_protocol::ProtocolVersion;
use mcp_protocol::jsonrpc::{Message, Request};
use mcp_protocol::transport::{Call, Exchange, Incoming, Limits, Mux, Transport, TransportErrorKind};
use proptest::prelude::*;
use serde_json::{Value, json};
use std::{collections::BTreeMap, time::Duration};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};

struct Rig {
    mux: Mux,
    incoming: Incoming,
    server: Option<BufReader<DuplexStream>>,
    received: Vec<Value>,
}

impl Rig {
    fn new(max_queued_bytes: usize) -> Self {
        let (near, far) = tokio::io::duplex(1 << 20);
        let (read, write) = tokio::io::split(near);
        let mut limits = Limits::default();
        limits.max_queued_bytes = max_queued_bytes;
        let (mux, incoming) = Mux::lines(read, write, limits);
        Self { mux, incoming, server: Some(BufReader::new(far)), received: Vec::new() }
    }

    fn request(&self, id: i64, method: &'static str) -> Exchange {
        let params = json!({ "_meta": { "progressToken": format!("t{id}") } });
        self.mux.request(Call::verbatim(Request::new(id, method, &params).unwrap(), ProtocolVersion::LATEST))
    }

    /// Lets every task run until it waits, and takes in what the server was sent.
    async fn settle(&mut self) {
        tokio::time::sleep(Duration::from_secs(5)).await;
        let (Some(server), mut line) = (&mut self.server, String::new()) else { return };
        while let Some(Ok(1..)) = tokio::task::unconstrained(server.read_line(&mut line)).now_or_never() {
            self.received.push(serde_json::from_str(&std::mem::take(&mut line)).unwrap());
        }
    }

    async fn write(&mut self, line: impl std::fmt::Display) {
        if let Some(server) = &mut self.server {
            server.write_all(format!("{line}\n").as_bytes()).await.unwrap();
        }
    }

    fn saw(&self, id: i64) -> usize {
        self.received.iter().filter(|message| message["id"] == id).count()
    }

    fn cancels(&self, id: i64) -> usize {
        self.received.iter().filter(|message| message["params"]["requestId"] == id).count()
    }
}

fn reply(id: i64) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "result": { "for": id } })
}

fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": format!("notifications/{method}"), "params": params })
}

fn progress(id: i64, step: i64) -> Value {
    notification("progress", json!({ "progressToken": format!("t{id}"), "progress": step }))
}

#[derive(Debug, Clone)]
enum Step {
    Request,
    Reply(i64),
    Drop(i64),
    Settle,
    Disconnect,
}

fn any_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => Just(Step::Request),
        8 => (0..8_i64).prop_map(Step::Reply),
        4 => (0..8_i64).prop_map(Step::Drop),
        6 => Just(Step::Settle),
        1 => Just(Step::Disconnect),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn every_request_ends_once_with_its_own_answer(steps in prop::collection::vec(any_step(), 0..40)) {
        block_on(async {
            let mut rig = Rig::new(1 << 20);
            let (mut live, mut next_id, mut answered, mut owed_cancel) = (BTreeMap::new(), 0, Vec::new(), Vec::new());
            for step in steps {
                match step {
                    Step::Request => {
                        live.insert(next_id, rig.request(next_id, "tools/call"));
                        next_id += 1;
                    }
                    Step::Reply(id) if rig.saw(id) == 1 && rig.server.is_some() => {
                        rig.write(progress(id, 1)).await;
                        rig.write(reply(id)).await;
                        answered.push(id);
                    }
                    Step::Reply(_) => {}
                    Step::Drop(id) => {
                        if live.remove(&id).is_some() && rig.saw(id) == 1 && !answered.contains(&id) {
                            owed_cancel.push(id);
                        }
                    }
                    Step::Settle => rig.settle().await,
                    Step::Disconnect => rig.server = None,
                }
            }
            rig.settle().await;
            let stayed_up = rig.server.take().is_some();
            for (id, exchange) in live {
                let items: Vec<_> = exchange.collect().await;
                match &items[..] {
                    [Ok(Message::Notification(_)), Ok(Message::Response(response))] => {
                        assert_eq!(response.result::<Value>().unwrap(), json!({ "for": id }));
                    }
                    [Err(error)] => {
                        assert!(!answered.contains(&id));
                        assert_eq!(error.may_have_run(), rig.saw(id) == 1);
                    }
                    other => panic!("request {id} got {other:?}"),
                }
                assert_eq!(rig.cancels(id), 0);
            }
            assert!((0..next_id).all(|id| rig.saw(id) <= 1 && rig.cancels(id) <= rig.saw(id)));
            assert!(!stayed_up || owed_cancel.iter().all(|id| rig.cancels(*id) == 1));
        });
    }
}

#[tokio::test(start_paused = true)]
async fn initialize_is_never_cancelled() {
    let mut rig = Rig::new(1 << 20);
    let exchange = rig.request(1, "initialize");
    rig.settle().await;
    drop(exchange);
    rig.settle().await;
    assert_eq!((rig.saw(1), rig.cancels(1)), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn unread_progress_gives_way_and_the_response_still_arrives() {
    let mut rig = Rig::new(4096);
    let exchange = rig.request(1, "tools/call");
    for step in 0..1000 {
        rig.write(progress(1, step)).await;
    }
    rig.write(reply(1)).await;
    rig.settle().await;
    let items: Vec<_> = exchange.map(Result::unwrap).collect().await;
    let [.., Message::Notification(newest), Message::Response(_)] = &items[..] else { panic!("{items:?}") };
    assert!(items.len() < 40);
    assert_eq!(newest.params::<Value>().unwrap()["progress"], 999);
}

#[tokio::test(start_paused = true)]
async fn an_overflowing_subscription_ends_as_lagged_and_is_cancelled() {
    let mut rig = Rig::new(4096);
    let exchange = rig.request(1, "subscriptions/listen");
    rig.settle().await;
    for _ in 0..100 {
        let params = json!({ "_meta": { "io.modelcontextprotocol/subscriptionId": 1 } });
        rig.write(notification("tools/list_changed", params)).await;
    }
    rig.settle().await;
    assert_eq!(exchange.response().await.unwrap_err().kind(), TransportErrorKind::Lagged);
    rig.settle().await;
    assert_eq!(rig.cancels(1), 1);
}

#[tokio::test(start_paused = true)]
async fn the_servers_own_ids_do_not_touch_our_requests() {
    let mut rig = Rig::new(1 << 20);
    let exchange = rig.request(1, "tools/call");
    rig.write(json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" })).await;
    rig.write(notification("cancelled", json!({ "requestId": 1 }))).await;
    rig.write(reply(1)).await;
    assert!(exchange.response().await.unwrap().answers(&1.into()));
    assert_eq!(rig.incoming.next().await.unwrap().unwrap().method(), Some("ping"));
    assert_eq!(rig.incoming.next().await.unwrap().unwrap().method(), Some("notifications/cancelled"));
}

#[tokio::test(start_paused = true)]
async fn a_response_glued_to_noise_arrives_and_a_quoted_one_does_not() {
    let mut rig = Rig::new(1 << 20);
    let exchange = rig.request(1, "tools/call");
    rig.write(r#"upstream said: {"jsonrpc":"2.0","id":1,"result":{"for":"another"}}"#).await;
    rig.write(format!("Loading...\x1b[0m{}", reply(1))).await;
    assert_eq!(exchange.response().await.unwrap().result::<Value>().unwrap(), json!({ "for": 1 }));
    assert!(rig.mux.diagnostics().noise.unwrap().starts_with("Loading...\\u{1b}[0m"));
}

#[tokio::test(start_paused = true)]
async fn closing_is_bounded_when_the_server_stops_reading() {
    let rig = Rig::new(1 << 20);
    let huge = Request::new(1, "tools/call", &["x".repeat(4 << 20)]).unwrap();
    let stuck = rig.mux.request(Call::new(huge, ProtocolVersion::LATEST));
    tokio::time::sleep(Duration::from_secs(1)).await;
    let queued = rig.request(2, "tools/call");
    for _ in 0..2 {
        tokio::time::timeout(Duration::from_secs(2), rig.mux.close()).await.unwrap().unwrap();
    }
    assert!(stuck.response().await.unwrap_err().may_have_run());
    assert!(!queued.response().await.unwrap_err().may_have_run());
}

#[tokio::test(start_paused = true)]
async fn a_question_goes_to_the_only_call_unless_it_could_be_anothers() {
    let question = json!({ "jsonrpc": "2.0", "id": "q", "method": "elicitation/create" });
    let mut rig = Rig::new(1 << 20);
    let mut mine = rig.request(1, "tools/call");
    let mut call = Call::new(Request::new(2, "tools/call", &()).unwrap(), ProtocolVersion::LATEST_LEGACY);
    (call.caller, call.progress_token) = (7, Some(2.into()));
    let mut theirs = Some(rig.mux.request(call));
    for _while_it_runs_and_just_after in 0..2 {
        rig.write(&question).await;
        assert_eq!(rig.incoming.next().await.unwrap().unwrap().method(), Some("elicitation/create"));
        drop(theirs.take());
    }
    tokio::time::sleep(Duration::from_secs(61)).await;
    rig.write(&question).await;
    assert_eq!(mine.next().await.unwrap().unwrap().method(), Some("elicitation/create"));
}

#[tokio::test(start_paused = true)]
async fn a_log_is_not_tied_to_a_call_while_another_caller_asks_anything() {
    let mut rig = Rig::new(1 << 20);
    let _mine = rig.request(1, "tools/call");
    let mut call = Call::new(Request::new(2, "completion/complete", &()).unwrap(), ProtocolVersion::LATEST_LEGACY);
    call.caller = 7;
    let _theirs = rig.mux.request(call);
    rig.write(notification("message", json!({}))).await;
    rig.settle().await;
    assert!(rig.incoming.next().now_or_never().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_tasks_question_is_never_tied_to_another_call() {
    let mut rig = Rig::new(1 << 20);
    let _other = rig.request(1, "tools/call");
    let params = json!({ "_meta": { "io.modelcontextprotocol/related-task": { "taskId": "t" } } });
    rig.write(json!({ "jsonrpc": "2.0", "id": 9, "method": "elicitation/create", "params": params })).await;
    rig.settle().await;
    assert!(rig.incoming.next().now_or_never().is_some());
}
