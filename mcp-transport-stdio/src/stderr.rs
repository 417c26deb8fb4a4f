//! The end of the server's standard error.

use crate::cause::cause;
use mcp_protocol::{Lock, printable};
use std::task::{Context, Poll, Waker, ready};
use std::{future::poll_fn, pin::Pin, sync::Arc};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::process::ChildStderr;

/// The tail holds between this much and twice as much: enough for a deep stack and the line above it.
const KEPT_BYTES: usize = 32 << 10;
const KEPT_LINES: usize = 100;
const READ_SIZE: usize = 16 << 10;
/// Enough reads to empty a full pipe.
const READS_AT_ONCE: usize = 8;

#[derive(Clone)]
pub(crate) struct Stderr(Arc<Lock<Tail>>);

struct Tail {
    /// `None` after the end.
    pipe: Option<ChildStderr>,
    bytes: Vec<u8>,
    /// The start of `bytes` that cannot explain a failure.
    dismissed: usize,
    reader: Waker,
}

impl Stderr {
    pub(crate) fn new(pipe: ChildStderr) -> Self {
        let tail = Tail { pipe: Some(pipe), bytes: Vec::new(), dismissed: 0, reader: Waker::noop().clone() };
        Self(Arc::new(Lock::new(tail)))
    }

    /// Reads to the end. Only one task may call it.
    pub(crate) async fn drain(&self) {
        poll_fn(|cx| {
            let mut tail = self.0.lock();
            tail.reader.clone_from(cx.waker());
            tail.poll_end(cx)
        })
        .await;
    }

    /// Keeps all that was written so far, read or not, out of [`cause`](Self::cause).
    pub(crate) fn dismiss(&self) {
        let mut tail = self.0.lock();
        let reader = tail.reader.clone();
        if tail.poll_end(&mut Context::from_waker(&reader)).is_ready() {
            // The server is on its way out, so these are its last words.
            return reader.wake();
        }
        tail.dismissed = tail.bytes.len();
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let text = self.0.lock().text(0);
        let mut lines: Vec<_> = lines(&text).rev().take(KEPT_LINES).map(|line| printable(line).into_owned()).collect();
        lines.reverse();
        lines
    }

    /// The lines that best explain a death, as one.
    pub(crate) fn cause(&self) -> Option<String> {
        let tail = self.0.lock();
        cause(lines(&tail.text(tail.dismissed)))
    }
}

impl Tail {
    fn poll_end(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let mut chunk = [const { std::mem::MaybeUninit::uninit() }; READ_SIZE];
        for _ in 0..READS_AT_ONCE {
            let Some(pipe) = &mut self.pipe else { return Poll::Ready(()) };
            let mut chunk = ReadBuf::uninit(&mut chunk);
            match ready!(Pin::new(pipe).poll_read(cx, &mut chunk)) {
                Ok(()) if !chunk.filled().is_empty() => self.push(chunk.filled()),
                _ => self.pipe = None,
            }
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    fn push(&mut self, chunk: &[u8]) {
        if self.bytes.len() + chunk.len() > 2 * KEPT_BYTES {
            let excess = self.bytes.len() - KEPT_BYTES;
            // Cut between words, so that a secret is either whole, and can be masked, or absent.
            let cut = excess + self.bytes[excess..].iter().position(u8::is_ascii_whitespace).unwrap_or(0);
            self.bytes.drain(..cut);
            self.dismissed = self.dismissed.saturating_sub(cut);
        }
        self.bytes.extend_from_slice(chunk);
    }

    fn text(&self, start: usize) -> String {
        String::from_utf8_lossy(&self.bytes[start..]).into_owned()
    }
}

/// A lone carriage return ends a line too, as in a progress bar.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty())
}
