//! The server's standard output, as frames that end with the reason why.

use crate::{platform::Enlargement, supervisor::Supervisor};
use futures::future::{BoxFuture, Fuse, FusedFuture};
use futures::{FutureExt, Stream, StreamExt, stream};
use mcp_protocol::transport::{Limits, LineReader, TransportError};
use std::task::{Context, Poll};
use std::{io, pin::Pin, time::Duration};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::{process::ChildStdout, time::sleep};

/// How long after an exit an empty pipe counts as ended, if another process keeps it open.
const SETTLE: Duration = Duration::from_millis(50);
/// A read of this size shows a server that sends large messages.
const LARGE_READ: usize = 16 << 10;

type Frame = <LineReader<Stdout> as Stream>::Item;

/// Dropping the stream stops the server, since nobody can hear it any more.
pub(crate) fn frames(pipe: ChildStdout, supervisor: Supervisor, limits: Limits) -> impl Stream<Item = Frame> {
    let (watcher, witness) = (supervisor.clone(), supervisor.clone());
    let dead = async move {
        watcher.death().await;
        sleep(SETTLE).await;
    };
    let stdout = Stdout { pipe, enlargement: None, dead: dead.boxed().fuse(), supervisor };
    let end = async move { Err(witness.death_or(TransportError::closed("the server closed its output")).await) };
    LineReader::new(stdout, limits).chain(stream::once(end))
}

pub(crate) struct Stdout {
    pipe: ChildStdout,
    enlargement: Option<Enlargement>,
    dead: Fuse<BoxFuture<'static, ()>>,
    supervisor: Supervisor,
}

impl AsyncRead for Stdout {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.pipe).poll_read(cx, buffer);
        if buffer.filled().len() - before >= LARGE_READ && self.enlargement.is_none() {
            self.enlargement = Enlargement::of(&self.pipe);
        }
        // The pipe comes first, so that replies written before a death are delivered.
        if read.is_pending() && (self.dead.is_terminated() || self.dead.poll_unpin(cx).is_ready()) {
            return Poll::Ready(Ok(()));
        }
        read
    }
}

impl Drop for Stdout {
    fn drop(&mut self) {
        self.supervisor.stop();
    }
}
