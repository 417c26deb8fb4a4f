//! Tells clients that a list has changed.

use mcp_client::{EventKind, Events};
use mcp_protocol::method;
use tokio::sync::watch;

/// The notifications for tools, prompts and resources.
pub(crate) const NOTIFICATIONS: [&str; 3] = [method::TOOLS_CHANGED, method::PROMPTS_CHANGED, method::RESOURCES_CHANGED];

/// How often each list has changed. Counting in one place keeps other events from waking every client, and a client
/// that looks late hears of each list once.
type Counts = [u64; 3];

/// One reader's place in the changes.
#[derive(Clone)]
pub(crate) struct Changes {
    counts: watch::Receiver<Counts>,
    seen: Counts,
}

impl Changes {
    /// Counts `events` for as long as there is a reader.
    pub(crate) fn follow(mut events: Events) -> Self {
        let (sender, counts) = watch::channel(Counts::default());
        tokio::spawn(async move {
            while let Some(event) = tokio::select! { event = events.recv() => event, () = sender.closed() => None } {
                let lists = match event.kind {
                    EventKind::ToolsChanged => 0..1,
                    EventKind::PromptsChanged => 1..2,
                    EventKind::ResourcesChanged => 2..3,
                    // The hub compares the tools itself, and keeps no copy of the other lists.
                    EventKind::Connected | EventKind::Restarted => 1..3,
                    EventKind::Lagged(_) => 0..3,
                    _ => continue,
                };
                sender.send_modify(|counts| counts[lists].iter_mut().for_each(|count| *count += 1));
            }
        });
        Self { counts, seen: Counts::default() }
    }

    /// A reader of the changes from now on.
    pub(crate) fn fresh(&self) -> Self {
        Self { counts: self.counts.clone(), seen: *self.counts.borrow() }
    }

    /// Waits for a change, and gives the list's position in [`NOTIFICATIONS`]. Dropping the future loses none.
    pub(crate) async fn next(&mut self) -> Option<usize> {
        let counts = *self.counts.wait_for(|counts| *counts != self.seen).await.ok()?;
        let list = (0..counts.len()).find(|&list| counts[list] != self.seen[list])?;
        self.seen[list] = counts[list];
        Some(list)
    }
}
