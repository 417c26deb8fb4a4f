//! Transports that are broken on purpose, each caught by a named case.

use crate::rig;
use futures::{StreamExt, stream};
use mcp_conformance::{Level, Outcome, Suite};
use mcp_protocol::jsonrpc::Message;
use mcp_protocol::transport::{Call, Connect, Exchange, Incoming, Transport, TransportError, async_trait};
use mcp_protocol::{Lock, ProtocolVersion};
use serde_json::Value;
use std::{collections::VecDeque, sync::Arc, time::Duration};
use tokio::sync::{Mutex, mpsc, oneshot};

/// Stands in for [`Transport::request`].
type Flaw = fn(&Flawed, Call) -> Exchange;
type Item = Result<Message, TransportError>;

struct Broken(Arc<dyn Connect>, Flaw);

struct Flawed {
    inner: Arc<dyn Transport>,
    flaw: Flaw,
    waiting: Arc<Lock<VecDeque<oneshot::Sender<Item>>>>,
    reader: Arc<Mutex<()>>,
}

#[async_trait]
impl Connect for Broken {
    async fn connect(&self) -> Result<(Box<dyn Transport>, Incoming), TransportError> {
        let (inner, incoming) = self.0.connect().await?;
        Ok((
            Box::new(Flawed { inner: inner.into(), flaw: self.1, waiting: Arc::default(), reader: Arc::default() }),
            incoming,
        ))
    }
}

#[async_trait]
impl Transport for Flawed {
    fn request(&self, call: Call) -> Exchange {
        (self.flaw)(self, call)
    }

    async fn send(&self, message: Message, version: ProtocolVersion) -> Result<(), TransportError> {
        self.inner.send(message, version).await
    }

    async fn close(&self) -> Result<(), TransportError> {
        self.inner.close().await
    }
}

/// Checks that `case` passes with no flaw, and that with `flaw` it fails for the `reason`.
async fn catches(transport: &str, case: &str, reason: &str, flaw: Flaw) {
    let with = |flaw: Flaw| [rig(transport).wrap(move |inner| Broken(inner, flaw))];
    let mut suite = Suite::corpus().filter(case);
    let sound = suite.run(&with(|it, call| it.inner.request(call))).await;
    assert!(sound.is_success(), "{sound}");
    if reason.starts_with("in vain") {
        suite = suite.deadline(Duration::from_secs(3));
    }
    let report = suite.run(&with(flaw)).await;
    for run in report.runs().iter().filter(|run| run.level == Level::Transport) {
        assert!(matches!(run.outcome, Outcome::Failed(_)), "{run:?}");
    }
    assert!(report.failures().any(|(_, why)| why.message.contains(reason)), "{report}");
}

#[tokio::test]
async fn lost_progress() {
    catches("memory", "contract/progress-in-order-legacy", "at /params: expected {", |it, call| {
        let is_kept =
            |item: &Item| !item.as_ref().is_ok_and(|it| it.frame().windows(12).any(|w| w == b"\"progress\":3"));
        Exchange::new(it.inner.request(call).filter(move |item| std::future::ready(is_kept(item))))
    })
    .await;
}

#[tokio::test]
async fn response_before_progress() {
    catches("memory", "contract/progress-in-order-modern", r#"expected "notifications/progress""#, |it, call| {
        let all = stream::once(it.inner.request(call).collect::<Vec<_>>());
        Exchange::new(all.flat_map(|items| stream::iter(items.into_iter().rev())))
    })
    .await;
}

#[tokio::test]
async fn swapped_ids() {
    // Each answer goes to whoever has waited longest.
    catches("memory", "contract/answers-out-of-order-legacy", "at /id: expected 1, found 2", |it, call| {
        let ((answer, answered), waiting) = (oneshot::channel(), it.waiting.clone());
        waiting.lock().push_back(answer);
        let response = it.inner.request(call).response();
        tokio::spawn(async move {
            let response = response.await.map(Message::Response);
            waiting.lock().pop_front().map(|oldest| oldest.send(response))
        });
        Exchange::new(stream::once(async { answered.await.unwrap() }))
    })
    .await;
}

#[tokio::test]
async fn double_send() {
    catches("memory", "contract/call-legacy", "a message that the recording does not have", |it, call| {
        let (inner, again) = (it.inner.clone(), call.clone());
        if call.request.method() == "tools/call" {
            tokio::spawn(async move { inner.send(again.request.into(), again.version).await });
        }
        it.inner.request(call)
    })
    .await;
}

#[tokio::test]
async fn no_cancel() {
    catches("memory", "contract/cancel-on-drop-legacy", "in vain for request 1 to be cancelled", |it, mut call| {
        call.cancel_on_drop = false;
        it.inner.request(call)
    })
    .await;
}

#[tokio::test]
async fn cancelled_initialize() {
    catches(
        "memory",
        "contract/initialize-is-never-cancelled",
        r#"found "notifications/cancelled""#,
        |it, mut call| {
            call.cancel_on_drop = true;
            it.inner.request(call)
        },
    )
    .await;
}

#[tokio::test]
async fn dropped_unknown_field() {
    catches("memory", "contract/unknown-fields-legacy", "at /result/future: expected {", |it, call| {
        Exchange::new(it.inner.request(call).map(|item| {
            let mut message: Value = serde_json::from_slice(item?.frame()).unwrap();
            message["result"].as_object_mut().unwrap().remove("future");
            Ok(Message::parse(message.to_string().into()).unwrap())
        }))
    })
    .await;
}

#[tokio::test]
async fn missing_header() {
    catches("http-json", "http/modern-headers", "the header mcp-name is missing", |it, mut call| {
        call.name = None;
        it.inner.request(call)
    })
    .await;
}

#[tokio::test]
async fn hang_on_eof() {
    catches("stdio", "contract/disconnect-fails-calls-legacy", "in vain for 1 to fail", |it, call| {
        Exchange::new(it.inner.request(call).filter(|item| std::future::ready(item.is_ok())).chain(stream::pending()))
    })
    .await;
}

#[tokio::test]
async fn blocked_reader() {
    // One reader hands every message over, and waits while a caller's queue is full.
    catches("memory", "contract/unread-progress-blocks-nobody", "in vain for the caller to receive", |it, call| {
        let ((queue, mut queued), reader) = (mpsc::channel(4), it.reader.clone());
        let mut exchange = it.inner.request(call);
        tokio::spawn(async move {
            while let Some(item) = exchange.next().await {
                let _reading = reader.lock().await;
                let _ = queue.send(item).await;
            }
        });
        Exchange::new(stream::poll_fn(move |cx| queued.poll_recv(cx)))
    })
    .await;
}

#[tokio::test]
async fn false_not_sent() {
    catches(
        "sse",
        "contract/disconnect-fails-calls-modern",
        "at /may_have_run: expected true, found false",
        |it, call| Exchange::new(it.inner.request(call).map(|item| item.map_err(TransportError::not_run))),
    )
    .await;
}
