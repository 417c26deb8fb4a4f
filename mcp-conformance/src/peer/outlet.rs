//! The writing half of a connection.

use std::time::{Duration, Instant};
use std::{fmt, sync::Arc};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, watch};

/// How long a message trickles before the rest goes at once, lest a busy machine make the server look silent.
const TRICKLE: Duration = Duration::from_millis(250);

/// How the server's bytes reach the client.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// Each message in one write.
    Whole,
    /// One byte to a write, for up to 250 ms of each message.
    Bytes,
    /// Whole, with lines that end in CRLF.
    Crlf,
}

impl Delivery {
    pub(super) fn newline(self) -> &'static str {
        if self == Self::Crlf { "\r\n" } else { "\n" }
    }
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

type Writer = Box<dyn AsyncWrite + Send + Unpin>;

#[derive(Clone)]
pub(super) struct Outlet {
    writer: Arc<Mutex<Option<Writer>>>,
    pub(super) delivery: Delivery,
    /// Closed when the client has closed its side.
    reading: watch::Receiver<()>,
}

impl Outlet {
    pub(super) fn new(writer: Writer, delivery: Delivery, reading: watch::Receiver<()>) -> Self {
        Self { writer: Arc::new(Mutex::new(Some(writer))), delivery, reading }
    }

    /// Writes HTTP's `framing` whole, and then `bytes` by the delivery.
    ///
    /// A client that has gone is no error here. It shows in what the client fails to receive.
    pub(super) async fn write(&self, framing: &str, mut bytes: &[u8]) {
        let Some(writer) = &mut *self.writer.lock().await else { return };
        let began = Instant::now();
        let mut piece = framing.as_bytes();
        while writer.write_all(piece).await.is_ok() && writer.flush().await.is_ok() && !bytes.is_empty() {
            let singly = self.delivery == Delivery::Bytes && began.elapsed() < TRICKLE;
            if singly {
                tokio::task::yield_now().await;
            }
            (piece, bytes) = bytes.split_at(if singly { 1 } else { bytes.len() });
        }
    }

    pub(super) async fn is_closed(&self) -> bool {
        self.writer.lock().await.is_none()
    }

    pub(super) async fn close(&self) {
        if let Some(mut writer) = self.writer.lock().await.take() {
            let _ = writer.shutdown().await;
        }
    }

    /// Waits for the client to close its side.
    pub(super) async fn closed(&self) {
        let _ = self.reading.clone().changed().await;
    }
}
