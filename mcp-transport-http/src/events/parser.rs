//! The guard around eventsource-stream.
//!
//! On its own, that crate panics on a byte order mark, has no size limit, stalls on invalid UTF-8, forgets blocks that
//! have no data, and takes quadratic time over a long line. So it is fed only short, whole, valid lines, and `data`
//! values pass it by.

use crate::buffer::{Pieces, Spare};
use bytes::{Buf, Bytes};
use eventsource_stream::EventStream;
use futures::{FutureExt, Stream, StreamExt};
use mcp_protocol::Lock;
use mcp_protocol::transport::TransportError;
use std::task::{Context, Poll};
use std::{borrow::Cow, convert::Infallible, fmt, mem, pin::Pin, sync::Arc, time::Duration};

const BOM: &[u8] = "\u{feff}".as_bytes();
/// What a line may hold besides its value.
const LINE_OVERHEAD: usize = BOM.len() + "data: ".len();
/// A line that is not data is cut here. No server takes a longer id back in a header.
const MAX_FIELD: usize = 16 << 10;
/// The library copies all that it has been fed once for each line, so it is not fed much at a time.
const MAX_BATCH: usize = 256;

/// An event that has data.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// Its type, which is `message` unless the server names another.
    pub name: Cow<'static, str>,
    /// Its data, which need not be valid UTF-8.
    pub data: Bytes,
}

impl Event {
    /// Whether it is of the type that carries JSON-RPC.
    pub fn is_message(&self) -> bool {
        self.name == "message"
    }
}

/// Cuts bytes into events, in linear time and bounded memory. It does no I/O.
///
/// ```
/// use mcp_transport_http::events::EventParser;
///
/// let mut parser = EventParser::new(1024);
/// assert_eq!(parser.parse(&mut "id: 7\n\ndata: {".into())?, None);
/// assert_eq!(parser.parse(&mut "}\n\n".into())?.unwrap().data, "{}");
/// assert_eq!(parser.last_id(), Some("7"));
/// # Ok::<(), mcp_protocol::transport::TransportError>(())
/// ```
pub struct EventParser {
    /// `None` until a line comes that says something. Most streams have only data.
    fields: Option<Box<Fields>>,
    line: Pieces,
    data: Pieces,
    has_data: bool,
    at_first_line: bool,
    after_carriage_return: bool,
    last_id: String,
    retry: Option<Duration>,
    limit: usize,
    spare: Spare,
}

impl EventParser {
    /// A parser that refuses an event, or any line, with more than `limit` bytes of data.
    pub fn new(limit: usize) -> Self {
        Self::resuming(limit, Spare::default(), String::new(), None)
    }

    /// A parser for a stream that continues one whose last id and delay were these.
    pub(super) fn resuming(limit: usize, spare: Spare, last_id: String, retry: Option<Duration>) -> Self {
        Self {
            fields: None,
            line: Pieces::default(),
            data: Pieces::default(),
            has_data: false,
            at_first_line: true,
            after_carriage_return: false,
            last_id,
            retry,
            limit,
            spare,
        }
    }

    /// Consumes `input` up to the end of the next event. `None` means that all of it was consumed.
    pub fn parse(&mut self, input: &mut Bytes) -> Result<Option<Event>, TransportError> {
        while !input.is_empty() {
            if mem::take(&mut self.after_carriage_return) && input[0] == b'\n' {
                input.advance(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', input);
            if (self.line.len() + end.unwrap_or(input.len())).saturating_sub(LINE_OVERHEAD) > self.limit {
                return Err(TransportError::too_large(self.limit));
            }
            let Some(end) = end else {
                self.line.push(mem::take(input), &self.spare);
                break;
            };
            let event = if self.line.len() == 0 {
                self.end_line(&input[..end], input)?
            } else {
                self.line.room(end, &self.spare).extend_from_slice(&input[..end]);
                let line = self.line.take(&self.spare);
                self.end_line(&line, &line)?
            };
            self.after_carriage_return = input[end] == b'\r';
            input.advance(end + 1);
            if event.is_some() {
                return Ok(event);
            }
        }
        Ok(None)
    }

    /// The id to resume from.
    pub fn last_id(&self) -> Option<&str> {
        Some(self.last_id.as_str()).filter(|id| !id.is_empty())
    }

    /// How long the server asked the client to wait before it reconnects.
    pub fn retry(&self) -> Option<Duration> {
        self.retry
    }

    /// The stream is over. An unfinished event is lost, but its `retry` counts.
    pub(super) fn end(&mut self) {
        self.retry = self.fields.as_mut().and_then(|fields| fields.end_block().retry).or(self.retry);
    }

    /// Takes in a whole `line`, which lies in `owner`.
    fn end_line(&mut self, mut line: &[u8], owner: &Bytes) -> Result<Option<Event>, TransportError> {
        if mem::take(&mut self.at_first_line) {
            line = line.strip_prefix(BOM).unwrap_or(line);
        }
        let value = match line.strip_prefix(b"data") {
            Some([b':', b' ', value @ ..] | [b':', value @ ..] | value @ []) => value,
            _ if line.is_empty() => return Ok(self.end_block()),
            _ if self.fields.is_none() && line == b"event: message" => return Ok(None),
            _ => {
                self.fields.get_or_insert_with(|| Fields::new(&self.last_id).into()).push(line);
                return Ok(None);
            }
        };
        if self.data.len() + usize::from(self.has_data) + value.len() > self.limit {
            return Err(TransportError::too_large(self.limit));
        }
        if mem::replace(&mut self.has_data, true) {
            let data = self.data.room(1 + value.len(), &self.spare);
            data.push(b'\n');
            data.extend_from_slice(value);
        } else {
            self.data.push(owner.slice_ref(value), &self.spare);
        }
        Ok(None)
    }

    fn end_block(&mut self) -> Option<Event> {
        let mut name = Cow::Borrowed("message");
        if let Some(block) = self.fields.as_mut().map(|fields| fields.end_block()) {
            (name, self.last_id, self.retry) = (block.event.into(), block.id, block.retry.or(self.retry));
        }
        let data = self.data.take(&self.spare);
        self.has_data = false;
        (!data.is_empty()).then_some(Event { name, data })
    }
}

impl fmt::Debug for EventParser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventParser").field("buffered", &(self.line.len() + self.data.len())).finish_non_exhaustive()
    }
}

/// The library, reading every line but data.
struct Fields {
    events: EventStream<Feed>,
    feed: Feed,
    batch: String,
}

impl Fields {
    fn new(last_id: &str) -> Self {
        let feed = Feed::default();
        let mut batch = String::with_capacity(64);
        // This also keeps a byte order mark from ever being the first thing that the library sees.
        batch.extend(["id: ", last_id, "\n"]);
        Self { events: EventStream::new(feed.clone()), feed, batch }
    }

    fn push(&mut self, line: &[u8]) {
        self.batch.extend([&*String::from_utf8_lossy(&line[..line.len().min(MAX_FIELD)]), "\n"]);
        if self.batch.len() > MAX_BATCH {
            self.flush();
        }
    }

    /// The empty data line makes the library report every block.
    fn end_block(&mut self) -> eventsource_stream::Event {
        self.batch.push_str("data\n\n");
        self.flush().unwrap_or_default()
    }

    fn flush(&mut self) -> Option<eventsource_stream::Event> {
        *self.feed.0.lock() = Some(mem::take(&mut self.batch));
        self.events.next().now_or_never()??.ok()
    }
}

/// Hands the library its input, which it takes only as a stream.
#[derive(Clone, Default)]
struct Feed(Arc<Lock<Option<String>>>);

impl Stream for Feed {
    type Item = Result<String, Infallible>;

    fn poll_next(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.lock().take().map_or(Poll::Pending, |lines| Poll::Ready(Some(Ok(lines))))
    }
}
