//! A response's body, decompressed.

use crate::buffer::{LARGE, Pieces, Spare};
use crate::net::RawBody;
use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder};
use bytes::Bytes;
use futures::{StreamExt, stream::BoxStream};
use http::HeaderValue;
use mcp_protocol::excerpt;
use mcp_protocol::transport::{TransportError, TransportErrorKind};
use std::io;
use tokio::{io::AsyncRead, task::coop};
use tokio_util::io::{ReaderStream, StreamReader};

/// How much is decoded at a time, and so by how much a bomb can pass a limit.
const DECODED_CHUNK: usize = 64 << 10;

/// Dropping it before its end closes the connection.
pub(crate) enum Body {
    Plain(RawBody),
    Decoded(BoxStream<'static, io::Result<Bytes>>),
}

impl Body {
    pub(crate) fn new(raw: RawBody, encoding: Option<&HeaderValue>) -> Self {
        match encoding {
            Some(encoding) => Self::encoded(raw, encoding),
            None => Self::Plain(raw),
        }
    }

    #[inline(never)]
    fn encoded(raw: RawBody, encoding: &HeaderValue) -> Self {
        match encoding.as_bytes().to_ascii_lowercase().as_slice() {
            b"gzip" | b"x-gzip" => {
                let mut decoder = GzipDecoder::new(StreamReader::new(raw));
                decoder.multiple_members(true);
                Self::decoded(decoder)
            }
            b"deflate" => Self::decoded(ZlibDecoder::new(StreamReader::new(raw))),
            b"br" => Self::decoded(BrotliDecoder::new(StreamReader::new(raw))),
            // Some servers name their character set here.
            b"" | b"identity" | b"none" | b"utf-8" | b"utf8" => Self::Plain(raw),
            other => {
                let unknown = io::Error::other(format!("Content-Encoding {} is not supported", excerpt(other)));
                Self::Decoded(futures::stream::iter([Err(unknown)]).boxed())
            }
        }
    }

    fn decoded(decoder: impl AsyncRead + Send + 'static) -> Self {
        Self::Decoded(ReaderStream::with_capacity(decoder, DECODED_CHUNK).boxed())
    }

    /// The next piece, or `None` at the end.
    pub(crate) async fn chunk(&mut self) -> Result<Option<Bytes>, TransportError> {
        let chunk = match self {
            Self::Plain(raw) => raw.next().await,
            // One read can decode to gigabytes, so the socket's own yielding is not enough.
            Self::Decoded(chunks) => coop::cooperative(chunks.next()).await,
        };
        chunk.transpose().map_err(failure)
    }

    /// Reads all of it, unless it is longer than `limit`.
    pub(crate) async fn collect(&mut self, limit: usize, spare: &Spare) -> Result<Bytes, TransportError> {
        let mut pieces = Pieces::default();
        if let Self::Plain(raw) = self
            && let Some(length) = raw.remaining()
        {
            if length > limit {
                return Err(TransportError::too_large(limit));
            }
            if length > LARGE {
                // Under a generous limit, a false Content-Length must not be able to reserve all memory.
                Box::pin(raw.read_into(pieces.room(length.min(64 << 20), spare))).await.map_err(failure)?;
                return Ok(pieces.take(spare));
            }
        }
        while let Some(chunk) = self.chunk().await? {
            if pieces.len() + chunk.len() > limit {
                return Err(TransportError::too_large(limit));
            }
            pieces.push(chunk, spare);
        }
        Ok(pieces.take(spare))
    }

    /// Gives up the rest without waiting for it, and keeps the connection if that is cheap.
    pub(crate) fn discard(self) {
        if let Self::Plain(raw) = self {
            raw.discard();
        }
    }
}

fn failure(error: io::Error) -> TransportError {
    match error.kind() {
        io::ErrorKind::ConnectionAborted => {
            TransportError::new(TransportErrorKind::Interrupted, format!("the response broke off: {error}"))
        }
        _ => TransportError::new(TransportErrorKind::Protocol, format!("cannot decode the response: {error}")),
    }
}
