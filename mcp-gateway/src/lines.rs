//! Serves one client, a message to a line.
//!
//! That client is the only one, so it also gets what a server says or asks outside any request.

use crate::inbound::{Frame, invalid_request};
use crate::outbox::{self, Inbox};
use crate::peer::{Peer, Pending, Reply};
use crate::session::Session;
use crate::tenant::Tenant;
use futures::stream::{FuturesUnordered, StreamExt};
use futures::{FutureExt, SinkExt};
use mcp_client::{Client, EventKind};
use mcp_protocol::jsonrpc::Message;
use mcp_protocol::method;
use mcp_protocol::transport::{Limits, LineReader, LineWriter, TransportError};
use std::{future::poll_fn, io, pin::pin, sync::Arc, task::Poll, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::task::AbortOnDropHandle;

/// Says that the visit to a page is over, in 2025-11-25.
const ELICITATION_COMPLETE: &str = "notifications/elicitation/complete";

/// Serves until the input ends or `stop` completes, and then for up to `drain` while requests finish.
pub(crate) async fn serve(
    (tenant, session): (Arc<Tenant>, Arc<Session>),
    (read, write): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
    stop: impl Future<Output = ()>,
    drain: Duration,
) -> io::Result<()> {
    let (outbox, mut inbox) = outbox::channel();
    let _forwarding = AbortOnDropHandle::new(tokio::spawn(forward_unasked(tenant.clone(), session.clone())));
    let peer = Peer { tenant: tenant.clone(), session: Some(session.clone()), outbox: Some(outbox.clone()) };
    let (mut lines, mut writer) = (LineReader::new(read, Limits::default()), LineWriter::new(write));
    let deliver = |reply: Option<Reply>| _ = reply.map(|reply| outbox.send(reply.frame));

    let converse = async {
        let (mut stop, mut requests) = (pin!(stop), FuturesUnordered::new());
        let outcome = loop {
            // The writer is polled first in this same task, so a queue that it has emptied is seen here.
            let line = poll_fn(|cx| if outbox.is_full() { Poll::Pending } else { lines.poll_next_unpin(cx) });
            tokio::select! {
                biased;
                () = &mut stop => break Ok(()),
                Some(reply) = requests.next() => deliver(reply),
                line = line => match line {
                    Some(Ok(line)) if line.is_empty() => {}
                    Some(Ok(line)) => match Frame::parse(line) {
                        Ok(Frame::One(message)) => requests.extend(on_lifecycle(&peer, &message).or_else(|| peer.receive(message))),
                        Ok(Frame::Batch(messages)) => requests.extend(peer.receive_batch(messages)),
                        Err(error) => deliver(Some(Reply::failure(None, &error))),
                    },
                    Some(Err(error)) => {
                        let why = format!("the input cannot be read: {error}");
                        deliver(Some(Reply::failure(None, &invalid_request(&*why))));
                        break Err(io::Error::other(why));
                    }
                    None => break Ok(()),
                },
            }
        };
        session.hang_up();
        tenant.closing.cancel();
        let _ = tokio::time::timeout(drain, requests.for_each(async |reply| deliver(reply))).await;
        outcome
    };

    let keep_writing = async {
        loop {
            poll_fn(|cx| inbox.poll(cx).map(|frame| writer.start_send_unpin(frame))).await?;
            flush(&mut inbox, &mut writer).await?;
        }
    };
    let outcome = tokio::select! {
        biased;
        // Nobody is reading, which is one of the ways in which a client leaves.
        Err::<(), TransportError>(_) = keep_writing => return Ok(()),
        outcome = converse => outcome,
    };
    let _ = tokio::time::timeout(drain, flush(&mut inbox, &mut writer)).await;
    outcome
}

async fn flush(inbox: &mut Inbox, writer: &mut LineWriter<impl AsyncWrite + Unpin>) -> Result<(), TransportError> {
    std::iter::from_fn(|| inbox.take()).try_for_each(|frame| writer.start_send_unpin(frame))?;
    writer.flush().await
}

/// Opens a legacy client's stream once it is ready, and has legacy servers ask for its roots.
fn on_lifecycle(peer: &Peer, message: &Message) -> Option<Pending> {
    let (method, session) = (message.method()?, peer.session.as_ref()?);
    let stream = match method {
        method::INITIALIZED => Some(session.clone().open_stream(peer.outbox.clone()?)),
        method::ROOTS_CHANGED => None,
        _ => return None,
    };
    let (tenant, has_roots) = (peer.tenant.clone(), session.profile().abilities.roots);
    let work = async move {
        if has_roots {
            tenant.common.tell_legacy_servers(async |server: Client| drop(server.roots_changed().await)).await;
        }
        futures::future::OptionFuture::from(stream).await;
        None
    };
    Some(work.boxed())
}

async fn forward_unasked(tenant: Arc<Tenant>, session: Arc<Session>) {
    let mut events = tenant.hub.events();
    while let Some(event) = events.recv().await {
        match (event.kind, session.outbox()) {
            (EventKind::Log(log), Some(outbox)) if session.profile().log_level.is_some_and(|it| log.level >= it) => {
                outbox.notify(method::LOG, &log);
            }
            (EventKind::Notification(it), Some(outbox)) if it.method() == ELICITATION_COMPLETE => {
                outbox.notify(ELICITATION_COMPLETE, &it.params::<mcp_protocol::Json>().unwrap_or_default());
            }
            _ => {}
        }
    }
}
