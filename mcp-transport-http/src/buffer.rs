//! Joins the pieces of a message with at most one copy.

use bytes::Bytes;
use mcp_protocol::Lock;
use std::sync::{Arc, Weak};
use std::{mem, time::Duration};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

/// Above this, the allocator maps fresh pages, and faulting them in costs more than receiving the bytes.
pub(crate) const LARGE: usize = 128 << 10;
/// How long a large buffer waits for another large message.
const KEEP: Duration = Duration::from_secs(2);

/// The buffer, and the task that will free it.
type Slot = Lock<Option<(Vec<u8>, AbortOnDropHandle<()>)>>;

/// Holds the last large buffer for a short while after its message was dropped.
#[derive(Clone, Default)]
pub(crate) struct Spare(Arc<Slot>);

/// A large buffer that becomes the spare when it is dropped.
struct Loan {
    bytes: Vec<u8>,
    home: Weak<Slot>,
}

impl AsRef<[u8]> for Loan {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let (Some(slot), Ok(runtime)) = (self.home.upgrade(), Handle::try_current()) else { return };
        let home = self.home.clone();
        let release = runtime.spawn(async move {
            tokio::time::sleep(KEEP).await;
            home.upgrade().map(|slot| slot.lock().take());
        });
        self.bytes.clear();
        *slot.lock() = Some((mem::take(&mut self.bytes), AbortOnDropHandle::new(release)));
    }
}

/// The pieces so far. A lone piece is not copied.
#[derive(Default)]
pub(crate) struct Pieces {
    lone: Bytes,
    joined: Vec<u8>,
}

impl Pieces {
    pub(crate) fn len(&self) -> usize {
        self.lone.len() + self.joined.len()
    }

    pub(crate) fn push(&mut self, piece: Bytes, spare: &Spare) {
        match self.len() {
            0 => self.lone = piece,
            _ => self.room(piece.len(), spare).extend_from_slice(&piece),
        }
    }

    /// The pieces as one buffer, with room for `more` bytes.
    pub(crate) fn room(&mut self, more: usize, spare: &Spare) -> &mut Vec<u8> {
        let needed = self.len() + more;
        if needed > LARGE
            && self.joined.capacity() <= LARGE
            && let Some((mut buffer, _)) = spare.0.lock().take()
        {
            buffer.extend_from_slice(&self.joined);
            self.joined = buffer;
        }
        self.joined.reserve(needed - self.joined.len());
        if !self.lone.is_empty() {
            self.joined.extend_from_slice(&mem::take(&mut self.lone));
        }
        &mut self.joined
    }

    /// Takes the whole.
    pub(crate) fn take(&mut self, spare: &Spare) -> Bytes {
        let Self { lone, joined } = mem::take(self);
        if joined.capacity() <= LARGE {
            return if joined.is_empty() { lone } else { joined.into() };
        }
        let loan = Loan { bytes: joined, home: Arc::downgrade(&spare.0) };
        // A message that someone keeps must not pin a buffer many times its size.
        if loan.bytes.len() < loan.bytes.capacity() / 4 {
            Bytes::copy_from_slice(&loan.bytes)
        } else {
            Bytes::from_owner(loan)
        }
    }
}
