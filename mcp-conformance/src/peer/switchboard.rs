//! Accepts a client's connections, and gathers what arrives on them.

use super::outlet::{Delivery, Outlet};
use futures::{Stream, StreamExt};
use serde_json::Value;
use std::{collections::HashMap, pin::pin, sync::Arc};
use tokio::io::{AsyncRead, AsyncWrite, BufReader};
use tokio::sync::{Mutex, Notify, OwnedMutexGuard, mpsc, watch};
use tokio::task::JoinSet;

/// A client's message.
pub(crate) struct Arrival {
    pub(crate) message: Value,
    /// If it came by HTTP: its headers by lowercase name, and `:path`.
    pub(crate) headers: Option<HashMap<String, String>>,
    pub(super) outlet: Outlet,
}

/// What the task that reads one connection is given.
pub(super) struct Connection {
    pub(super) reader: BufReader<Box<dyn AsyncRead + Send + Unpin>>,
    pub(super) outlet: Outlet,
    pub(super) stall: Arc<Stall>,
    arrivals: mpsc::UnboundedSender<Result<Arrival, String>>,
}

impl Connection {
    /// Passes on a frame, which must be one message.
    pub(super) fn deliver(&self, frame: &[u8], headers: Option<HashMap<String, String>>) -> Result<(), String> {
        let message: Value = serde_json::from_slice(frame).unwrap_or_default();
        if message["jsonrpc"] != "2.0" {
            let frame = mcp_protocol::excerpt(frame);
            return Err(format!("the client sent something that is not one JSON-RPC message: {frame}"));
        }
        let _ = self.arrivals.send(Ok(Arrival { message, headers, outlet: self.outlet.clone() }));
        Ok(())
    }
}

/// Lets a case stop the server's reading in the middle of a message.
#[derive(Default)]
pub(super) struct Stall {
    gate: Arc<Mutex<()>>,
    begun: Notify,
}

impl Stall {
    /// Says that a message has begun to arrive, and waits if it must.
    pub(super) async fn pass(&self) {
        if self.gate.try_lock().is_err() {
            self.begun.notify_one();
            drop(self.gate.lock().await);
        }
    }
}

/// Dropping it closes everything.
pub(crate) struct Switchboard {
    pub(crate) arrivals: mpsc::UnboundedReceiver<Result<Arrival, String>>,
    pub(crate) connections: Connections,
    _accepting: JoinSet<()>,
}

impl Switchboard {
    /// Runs `read` on each of `pipes`. Its error is reported among the arrivals.
    pub(super) fn start<P, F>(
        pipes: impl Stream<Item = P> + Send + 'static,
        delivery: Delivery,
        read: impl Fn(Connection) -> F + Send + 'static,
    ) -> Self
    where
        P: AsyncRead + AsyncWrite + Send + 'static,
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        let (sender, arrivals) = mpsc::unbounded_channel();
        let connections = Connections::default();
        let Connections { outlets, stall } = connections.clone();
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let (mut pipes, mut readers) = (pin!(pipes), JoinSet::new());
            while let Some(pipe) = pipes.next().await {
                let ((reader, writer), (still_reading, reading)) = (tokio::io::split(pipe), watch::channel(()));
                let outlet = Outlet::new(Box::new(writer), delivery, reading);
                outlets.send_modify(|outlets| outlets.push(outlet.clone()));
                let (reader, sender) = (BufReader::new(Box::new(reader) as _), sender.clone());
                let connection =
                    Connection { reader, outlet: outlet.clone(), stall: stall.clone(), arrivals: sender.clone() };
                let reading = read(connection);
                readers.spawn(async move {
                    if let Err(complaint) = reading.await {
                        let _ = sender.send(Err(complaint));
                    }
                    drop(still_reading);
                    outlet.close().await;
                });
            }
            readers.join_all().await;
        });
        Self { arrivals, connections, _accepting: accepting }
    }
}

/// Every connection so far.
#[derive(Clone, Default)]
pub(crate) struct Connections {
    outlets: watch::Sender<Vec<Outlet>>,
    stall: Arc<Stall>,
}

impl Connections {
    pub(crate) async fn disconnect(&self) {
        let outlets = self.outlets.borrow().clone();
        for outlet in outlets {
            outlet.close().await;
        }
    }

    /// Waits for the client to close them all.
    pub(crate) async fn closed(&self) {
        let outlets = self.outlets.borrow().clone();
        for outlet in outlets {
            outlet.closed().await;
        }
    }

    /// Stops reading until the guard is dropped.
    pub(crate) async fn stall(&self) -> OwnedMutexGuard<()> {
        self.stall.gate.clone().lock_owned().await
    }

    /// Waits for the first bytes of a message to meet the stall.
    pub(crate) async fn stalled(&self) {
        self.stall.begun.notified().await;
    }
}

/// A stream that the client opens, and may open again.
#[derive(Clone, Default)]
pub(super) struct Slot(watch::Sender<Option<Outlet>>);

impl Slot {
    pub(super) fn fill(&self, outlet: &Outlet) {
        self.0.send_replace(Some(outlet.clone()));
    }

    pub(super) fn clear(&self) {
        self.0.send_replace(None);
    }

    pub(super) async fn filled(&self) -> Outlet {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(outlet) = &*changes.borrow_and_update() {
                return outlet.clone();
            }
            let _ = changes.changed().await;
        }
    }
}
