//! The GET stream of a legacy session, on which the server speaks unasked. Calls never depend on it.

use super::{reopen, state::Session};
use crate::events::{Bookmark, EventReader};
use futures::future::select;
use mcp_protocol::jsonrpc::{Message, Notification};
use mcp_protocol::transport::{TransportError, TransportErrorKind};
use mcp_protocol::{Lock, ProtocolVersion, method};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use std::{pin::pin, time::Duration};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

/// A stream that stayed open this long was a working one, even if it was silent.
const STEADY: Duration = Duration::from_secs(5);
/// The GET stream gives up at most one session in this time, so that a server cannot keep the client reconnecting.
const LOSS_INTERVAL: Duration = Duration::from_secs(60);
/// Each report of a gap has the client read its lists again, and some servers end their stream several times a second.
const REPORT_INTERVAL: Duration = Duration::from_secs(30);

/// When a GET stream last found its session gone. It outlives the sessions.
pub(super) type LastLoss = Arc<Lock<Option<Instant>>>;

/// Keeps the stream open for as long as the server offers one.
pub(super) async fn listen(session: Arc<Session>, version: ProtocolVersion, last_loss: LastLoss) {
    let gaps = Notify::new();
    select(pin!(keep_open(&session, version, &last_loss, &gaps)), pin!(report(&session, &gaps))).await;
}

/// Tells the client of each gap, or of several at once.
async fn report(session: &Session, gaps: &Notify) {
    loop {
        gaps.notified().await;
        if let Ok(missed) = Notification::new(method::MISSED, &()) {
            session.router.incoming().send(missed.into());
        }
        Box::pin(sleep(REPORT_INTERVAL)).await;
    }
}

async fn keep_open(session: &Session, version: ProtocolVersion, last_loss: &LastLoss, gaps: &Notify) {
    let mut bookmark = Bookmark::default();
    let (mut failures, mut was_open) = (0u32, false);
    while !session.is_gone.load(Relaxed) {
        let mut wait = Duration::ZERO;
        // Boxed, so that an open stream does not keep the memory that opening it took.
        match Box::pin(session.get(version, &bookmark, true)).await {
            Ok(mut reader) => {
                // With no event to resume from, whatever the server said while there was no stream is gone.
                if (was_open || failures > 0) && bookmark.id.is_empty() {
                    gaps.notify_one();
                }
                let opened = Instant::now();
                let outcome = relay(session, &mut reader).await;
                (bookmark, was_open) = (reader.bookmark(), true);
                match outcome {
                    Ok(delivered) if delivered || opened.elapsed() >= STEADY => failures = 0,
                    Ok(_) => failures += 1,
                    Err(error) => {
                        tracing::warn!(%error, "skipped the rest of the GET stream");
                        // Resuming would only bring the same message again.
                        bookmark.id.clear();
                        failures += 1;
                    }
                }
            }
            Err(error)
                if reopen::may_pass(&error) || (was_open && error.kind() == TransportErrorKind::Unauthorized) =>
            {
                tracing::debug!(%error, "the GET stream did not open");
                wait = error.retry_after().unwrap_or_default();
                failures += 1;
            }
            // It may be only the event that the server has forgotten.
            Err(_) if !bookmark.id.is_empty() => bookmark.id.clear(),
            // Some servers answer every GET with 404, so that means something only from one that has served a stream.
            Err(error) if was_open && error.kind() == TransportErrorKind::SessionExpired => {
                return report_loss(session, error, last_loss);
            }
            Err(error) => return tracing::debug!(%error, "the server offers no GET stream"),
        }
        sleep(reopen::delay(bookmark.retry, failures).max(wait)).await;
    }
}

/// Passes messages on until the stream ends or breaks. Returns whether there were any.
async fn relay(session: &Session, reader: &mut EventReader) -> Result<bool, TransportError> {
    let mut delivered = false;
    loop {
        match reader.next().await {
            Ok(Some(event)) if event.is_message() => {
                for message in Message::parse_all(event.data) {
                    match message.method() {
                        // These belong on their request's own stream, but some servers send them here.
                        None | Some(method::PROGRESS) => session.router.deliver(message.frame().clone()),
                        Some(_) => session.router.incoming().send(message),
                    }
                }
                delivered = true;
            }
            Ok(Some(_)) => {}
            Err(error) if error.kind() != TransportErrorKind::Interrupted => return Err(error),
            Ok(None) | Err(_) => return Ok(delivered),
        }
        // One read can hold thousands of events. Let their consumers run before the queues fill.
        tokio::task::coop::consume_budget().await;
    }
}

/// Tells the client to open a new session. If that might loop, the next call finds out instead.
fn report_loss(session: &Session, error: TransportError, last_loss: &LastLoss) {
    let last_loss = &mut *last_loss.lock();
    if last_loss.is_none_or(|at| at.elapsed() >= LOSS_INTERVAL) {
        *last_loss = Some(Instant::now());
        session.router.incoming().close(error);
    }
}
