//! One message to a line, as on stdio.

use super::{Limits, TransportError, TransportErrorKind};
use bytes::{Buf, Bytes, BytesMut};
use futures::{Sink, Stream};
use serde::de::IgnoredAny;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::{fmt, io, time::Duration};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::{Sleep, sleep};

/// The least room offered to a read.
const READ_SIZE: usize = 16 << 10;
/// A buffer that held a frame larger than this is not kept for good.
const LARGE: usize = 256 << 10;
/// How long a large buffer waits for another large frame. Faulting its pages in again costs more than reading it.
const KEEP_LARGE: Duration = Duration::from_secs(2);
const BOM: &[u8] = "\u{feff}".as_bytes();

/// Cuts a byte stream into lines, looking at each byte once and copying none.
///
/// Line endings and byte order marks are removed. A line longer than the limit ends the stream with an error. A last
/// line needs no ending, unless it is an unfinished JSON object, which is dropped.
pub struct LineReader<R> {
    /// `None` after the end.
    source: Option<R>,
    buffer: BytesMut,
    /// The start of `buffer` that is known to hold no line break.
    scanned: usize,
    limit: usize,
    at_first_line: bool,
    release: Option<Pin<Box<Sleep>>>,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    /// Reads lines from `source`.
    pub fn new(source: R, limits: Limits) -> Self {
        let limit = limits.max_message_bytes;
        Self { source: Some(source), buffer: BytesMut::new(), scanned: 0, limit, at_first_line: true, release: None }
    }

    fn poll_line(&mut self, cx: &mut Context<'_>) -> Poll<Result<Option<Bytes>, TransportError>> {
        loop {
            if let Some(offset) = memchr::memchr(b'\n', &self.buffer[self.scanned..]) {
                return Poll::Ready(self.take_line(self.scanned + offset + 1).map(Some));
            }
            self.scanned = self.buffer.len();
            // The slack is for a byte order mark and a carriage return, which do not count.
            if self.scanned.saturating_sub(BOM.len() + 1) > self.limit {
                return Poll::Ready(Err(TransportError::too_large(self.limit)));
            }
            if self.buffer.is_empty() && self.release.as_mut().is_some_and(|timer| timer.as_mut().poll(cx).is_ready()) {
                (self.buffer, self.release) = (BytesMut::new(), None);
            }
            let Some(source) = &mut self.source else {
                let last = (self.scanned > 0).then(|| self.take_line(self.scanned)).transpose()?;
                return Poll::Ready(Ok(last.filter(|line| !is_cut_short(line))));
            };
            if self.buffer.is_empty() {
                // Rewinds if the last frame has been dropped. Doing so halfway through the next would copy it.
                let _ = self.buffer.try_reclaim(self.buffer.capacity() + 1);
            }
            self.buffer.reserve(READ_SIZE);
            match ready!(pin!(source.read_buf(&mut self.buffer)).poll(cx)) {
                Ok(0) => self.source = None,
                Ok(_) => {}
                Err(error) => return Poll::Ready(Err(TransportError::closed(format!("reading failed: {error}")))),
            }
        }
    }

    fn take_line(&mut self, length: usize) -> Result<Bytes, TransportError> {
        self.scanned = 0;
        let mut line = self.buffer.split_to(length).freeze();
        line.truncate(line.trim_ascii_end().len());
        if line.starts_with(BOM) {
            line.advance(BOM.len());
        }
        if line.len() > self.limit {
            return Err(TransportError::too_large(self.limit));
        }
        if length > LARGE {
            self.release = Some(Box::pin(sleep(KEEP_LARGE)));
        }
        let header = b"content-length:";
        if std::mem::take(&mut self.at_first_line)
            && line.get(..header.len()).is_some_and(|s| s.eq_ignore_ascii_case(header))
        {
            let why = "the server frames messages with Content-Length headers, as LSP does; MCP puts one on each line";
            return Err(TransportError::new(TransportErrorKind::Protocol, why));
        }
        Ok(line)
    }
}

/// Whether the writer died within a message. Passed on, it would fail its request as malformed, and hide the death.
fn is_cut_short(line: &[u8]) -> bool {
    let ends_early = |error: serde_json::Error| error.is_eof() || !line.ends_with(b"}");
    line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_err_and(ends_early)
}

impl<R: AsyncRead + Unpin> Stream for LineReader<R> {
    type Item = Result<Bytes, TransportError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let line = ready!(self.poll_line(cx));
        if line.is_err() {
            (self.source, self.buffer, self.scanned) = (None, BytesMut::new(), 0);
        }
        Poll::Ready(line.transpose())
    }
}

impl<R> fmt::Debug for LineReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LineReader").field("buffered", &self.buffer.len()).finish_non_exhaustive()
    }
}

/// Writes JSON frames one to a line, gathering all that come between two flushes into one write.
pub struct LineWriter<W> {
    sink: W,
    buffer: Vec<u8>,
    written: usize,
}

impl<W: AsyncWrite + Unpin> LineWriter<W> {
    /// Writes lines to `sink`.
    pub fn new(sink: W) -> Self {
        Self { sink, buffer: Vec::new(), written: 0 }
    }

    fn poll_drain(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.written < self.buffer.len() {
            match ready!(Pin::new(&mut self.sink).poll_write(cx, &self.buffer[self.written..]))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
        }
        ready!(Pin::new(&mut self.sink).poll_flush(cx))?;
        self.written = 0;
        self.buffer.clear();
        self.buffer.shrink_to(LARGE);
        Poll::Ready(Ok(()))
    }

    fn failure(&self, cause: io::Error) -> TransportError {
        let error = TransportError::closed(format!("writing failed: {cause}"));
        if self.written == 0 { error.not_run() } else { error }
    }
}

impl<W: AsyncWrite + Unpin> Sink<Bytes> for LineWriter<W> {
    type Error = TransportError;

    fn poll_ready(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        Poll::Ready(Ok(()))
    }

    fn start_send(mut self: Pin<&mut Self>, frame: Bytes) -> Result<(), TransportError> {
        let start = self.buffer.len();
        self.buffer.reserve(frame.len() + 1);
        self.buffer.extend_from_slice(&frame);
        // In JSON a raw line break can only be white space, which raw values keep.
        for at in memchr::memchr2_iter(b'\n', b'\r', &frame) {
            self.buffer[start + at] = b' ';
        }
        self.buffer.push(b'\n');
        Ok(())
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        self.poll_drain(cx).map_err(|cause| self.failure(cause))
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), TransportError>> {
        ready!(self.as_mut().poll_flush(cx))?;
        Pin::new(&mut self.sink).poll_shutdown(cx).map_err(|cause| self.failure(cause))
    }
}

impl<W> fmt::Debug for LineWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LineWriter").field("buffered", &self.buffer.len()).finish_non_exhaustive()
    }
}
