//! Calls that wait for a modern client to come back with answers.
//!
//! A legacy server asks in the middle of a call, and a modern client can only be asked by ending its request. So the
//! call is kept alive here, behind a `requestState`.

use crate::outbox::Outbox;
use crate::questions::{Answer, PATIENCE, Question};
use crate::secret::unguessable;
use crate::translate::Finished;
use foldhash::HashMap;
use futures::future::BoxFuture;
use mcp_protocol::{Json, Lock};
use std::sync::Arc;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

/// The calls that one token may keep waiting.
const MOST_WAITING: usize = 1024;

/// A request to a server.
pub(crate) type Work = BoxFuture<'static, mcp_client::Result<Finished>>;

/// A question, and where its answer goes.
pub(crate) type Asked = (Question, oneshot::Sender<Answer>);

/// Where a call's progress and logs go, which is a different request after each round.
#[derive(Default)]
pub(crate) struct Audience {
    pub(crate) outbox: Option<Outbox>,
    pub(crate) progress_token: Option<Json>,
    pub(crate) log_level: Option<mcp_protocol::model::LogLevel>,
}

/// A call that is under way on a server. Dropping it cancels the call.
pub(crate) struct Live {
    pub(crate) work: Work,
    pub(crate) audience: Arc<Lock<Audience>>,
    pub(crate) questions: mpsc::UnboundedReceiver<Asked>,
    /// The questions that the client has been given, by key.
    pub(crate) open: Vec<(String, Asked)>,
}

struct Entry {
    subject: String,
    call: Live,
    _expiry: AbortOnDropHandle<()>,
}

/// One token's waiting calls.
#[derive(Default)]
pub(crate) struct Waiting(Arc<Lock<HashMap<String, Entry>>>);

impl Waiting {
    pub(crate) fn is_full(&self) -> bool {
        self.0.lock().len() >= MOST_WAITING
    }

    /// Keeps `call`, and returns the state that resumes it once, for the same `subject`.
    pub(crate) fn park(&self, subject: String, call: Live) -> String {
        let state = unguessable();
        let (calls, key) = (Arc::downgrade(&self.0), state.clone());
        let expiry = tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            let _expired = calls.upgrade().and_then(|calls| calls.lock().remove(&key));
        });
        self.0.lock().insert(state.clone(), Entry { subject, call, _expiry: AbortOnDropHandle::new(expiry) });
        state
    }

    pub(crate) fn resume(&self, state: &str, subject: &str) -> Option<Live> {
        let calls = &mut *self.0.lock();
        calls.get(state).filter(|entry| entry.subject == subject)?;
        calls.remove(state).map(|entry| entry.call)
    }

    pub(crate) fn cancel_all(&self) {
        let _cancelled = std::mem::take(&mut *self.0.lock());
    }
}
