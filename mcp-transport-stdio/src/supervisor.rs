//! The task that owns a server's processes, from their start until none is left.

use crate::{platform::Tree, stderr::Stderr};
use futures::future::{join, select};
use mcp_protocol::transport::TransportError;
use std::{future::pending, pin::pin, sync::Arc, time::Duration};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

/// How long a server has to act on the end of its input, and again on `SIGTERM`. The official SDKs allow the same.
const GRACE: Duration = Duration::from_secs(2);
/// How long to read on after an exit, if another process keeps standard error open.
const LAST_WORDS: Duration = Duration::from_millis(100);
/// How long a broken pipe waits for the exit that explains it. `Mux` waits a second for that explanation.
const EXIT_LAG: Duration = Duration::from_millis(800);

/// A handle to the task.
#[derive(Clone)]
pub(crate) struct Supervisor {
    stop: Arc<Notify>,
    /// Set when the server has exited, and closed when its whole tree is gone.
    death: watch::Receiver<Option<TransportError>>,
}

impl Supervisor {
    pub(crate) fn start(tree: Tree, stderr: Stderr) -> Self {
        let stop = Arc::new(Notify::new());
        let (report, death) = watch::channel(None);
        tokio::spawn(supervise(tree, stderr, stop.clone(), report));
        Self { stop, death }
    }

    /// Begins the shutdown. The caller closes standard input.
    pub(crate) fn stop(&self) {
        self.stop.notify_one();
    }

    /// Waits for the shutdown to end.
    pub(crate) async fn stopped(&self) -> Result<(), TransportError> {
        match timeout(GRACE * 3, self.death.clone().wait_for(|_| false)).await {
            Ok(_) => Ok(()),
            Err(_) => Err(TransportError::closed("the server is still running, and could not be killed")),
        }
    }

    /// Waits for the server to exit, and says why it did.
    pub(crate) async fn death(&self) -> Option<TransportError> {
        self.death.clone().wait_for(Option::is_some).await.ok()?.clone()
    }

    /// Why the server exited, if that is what broke a pipe.
    pub(crate) async fn death_or(&self, symptom: TransportError) -> TransportError {
        timeout(EXIT_LAG, self.death()).await.ok().flatten().unwrap_or(symptom)
    }
}

async fn supervise(mut tree: Tree, stderr: Stderr, stop: Arc<Notify>, report: watch::Sender<Option<TransportError>>) {
    let life = async {
        let escalated = wind_down(&mut tree, &stop).await;
        let exit = tree.exited().await;
        if !escalated {
            tree.terminate();
        }
        // Standard error ends when the last process that inherited it does.
        let _ = timeout(LAST_WORDS, stderr.drain()).await;
        let cause = stderr.cause().map(|cause| format!(": {cause}")).unwrap_or_default();
        report.send_replace(Some(TransportError::closed(format!("the server {exit}{cause}"))));
        let _ = timeout(GRACE - LAST_WORDS, stderr.drain()).await;
    };
    // The drain is polled first, so that `life` never misses the end that it finds.
    select(pin!(join(stderr.drain(), pending::<()>())), pin!(life)).await;
    drop(tree);
}

/// Returns when the leader has exited or been killed, with whether the tree was already told to terminate.
async fn wind_down(tree: &mut Tree, stop: &Notify) -> bool {
    select(pin!(tree.exited()), pin!(stop.notified())).await;
    if timeout(GRACE, tree.exited()).await.is_ok() {
        return false;
    }
    tree.terminate();
    if timeout(GRACE, tree.exited()).await.is_err() {
        tree.kill();
    }
    true
}
