//! What happens to servers, for whoever listens.

use crate::Error;
use futures::{Stream, StreamExt, stream::BoxStream};
use mcp_protocol::Lock;
use mcp_protocol::jsonrpc::Notification;
use mcp_protocol::model::LogMessage;
use std::task::{Context, Poll};
use std::{fmt, pin::Pin, sync::Arc};
use tokio::sync::broadcast::{self, error::RecvError};

/// How many events a listener may fall behind before it misses some.
const BACKLOG: usize = 1024;

/// Something that happened to a server.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Event {
    /// The server's name. Empty for [`EventKind::Lagged`].
    pub server: Arc<str>,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] says.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum EventKind {
    /// The server joined the hub.
    Added,
    /// Its configuration changed, which includes being enabled or disabled.
    Updated,
    /// It left the hub.
    Removed,
    /// It is up for the first time.
    Connected,
    /// It went away or could not be reached. It will be tried again.
    Failed(Error),
    /// It is up again.
    Restarted,
    /// Its tools changed, or may have. A hub says so once its catalog has.
    ToolsChanged,
    /// Its prompts changed, or may have.
    PromptsChanged,
    /// Its list of resources changed, or may have.
    ResourcesChanged,
    /// The followed resource with this URI changed, or may have.
    ResourceUpdated(String),
    /// It wrote a log message.
    Log(LogMessage),
    /// It sent a notification that Weft does not know.
    Notification(Notification),
    /// The listener was too slow, and missed this many events.
    Lagged(u64),
}

impl EventKind {
    /// The kind in `snake_case`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Updated => "updated",
            Self::Removed => "removed",
            Self::Connected => "connected",
            Self::Failed(_) => "failed",
            Self::Restarted => "restarted",
            Self::ToolsChanged => "tools_changed",
            Self::PromptsChanged => "prompts_changed",
            Self::ResourcesChanged => "resources_changed",
            Self::ResourceUpdated(_) => "resource_updated",
            Self::Log(_) => "log",
            Self::Notification(_) => "notification",
            Self::Lagged(_) => "lagged",
        }
    }
}

/// A stream of [`Event`]s, which ends when its client or hub is closed. A slow listener holds up nothing.
pub struct Events(BoxStream<'static, Event>);

impl Events {
    /// The next event.
    pub async fn recv(&mut self) -> Option<Event> {
        self.0.next().await
    }

    pub(crate) fn keep(self, wanted: impl Fn(&Event) -> bool + Send + 'static) -> Self {
        Self(self.0.filter(move |event| std::future::ready(wanted(event))).boxed())
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Event>> {
        self.0.poll_next_unpin(cx)
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events").finish_non_exhaustive()
    }
}

/// The sending side. The channel is large, so it is made only when someone listens.
#[derive(Default)]
pub(crate) struct Emitter(Lock<Channel>);

#[derive(Default)]
enum Channel {
    #[default]
    Unused,
    Open(broadcast::Sender<Event>),
    Closed,
}

impl Emitter {
    pub(crate) fn emit(&self, server: &Arc<str>, kind: EventKind) {
        if let Channel::Open(sender) = &*self.0.lock() {
            let _ = sender.send(Event { server: server.clone(), kind });
        }
    }

    pub(crate) fn listen(&self) -> Events {
        let channel = &mut *self.0.lock();
        if let Channel::Unused = channel {
            *channel = Channel::Open(broadcast::Sender::new(BACKLOG));
        }
        let Channel::Open(sender) = channel else { return Events(futures::stream::empty().boxed()) };
        let events = futures::stream::unfold(sender.subscribe(), async |mut receiver| match receiver.recv().await {
            Ok(event) => Some((event, receiver)),
            Err(RecvError::Lagged(missed)) => {
                Some((Event { server: "".into(), kind: EventKind::Lagged(missed) }, receiver))
            }
            Err(RecvError::Closed) => None,
        });
        Events(events.fuse().boxed())
    }

    pub(crate) fn close(&self) {
        *self.0.lock() = Channel::Closed;
    }
}
