//! Builds responses, and reads bodies.

use crate::inbound::invalid_request;
use crate::peer::Reply;
use bytes::Bytes;
use futures::stream::{BoxStream, Stream, StreamExt};
use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::StatusCode;
use hyper::body::{Body, Frame, Incoming};
use hyper::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, HeaderName, HeaderValue, WWW_AUTHENTICATE};
use mcp_protocol::jsonrpc::RpcError;
use std::task::{Context, Poll};
use std::{convert::Infallible, pin::Pin, time::Duration};

/// How long a client has to send a body.
const BODY_WAIT: Duration = Duration::from_secs(60);

pub(super) type Response = hyper::Response<Either<Full<Bytes>, Chunks>>;

/// A body that is sent as it comes.
pub(super) struct Chunks(BoxStream<'static, Bytes>);

impl Body for Chunks {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        self.0.poll_next_unpin(cx).map(|chunk| chunk.map(Frame::data).map(Ok))
    }
}

/// A request that is turned away before it is read as MCP.
pub(super) struct Refusal {
    status: StatusCode,
    error: Box<RpcError>,
    header: Option<(HeaderName, &'static str)>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, error: invalid_request(message).into(), header: None }
    }

    pub(super) fn with_data(self, data: serde_json::Value) -> Self {
        Self { error: self.error.with_data(data).into(), ..self }
    }

    pub(super) fn unauthorized() -> Self {
        let refusal = Self::new(StatusCode::UNAUTHORIZED, "send a valid token as Authorization: Bearer TOKEN");
        Self { header: Some((WWW_AUTHENTICATE, "Bearer")), ..refusal }
    }

    pub(super) fn only(methods: &'static str) -> Self {
        let refusal = Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this takes only {methods}"));
        Self { header: Some((ALLOW, methods)), ..refusal }
    }

    /// The body is a JSON-RPC error with no id, whose `error.message` suits the management API too.
    pub(super) fn into_response(self) -> Response {
        let mut response = json(self.status, Reply::failure(None, &self.error).frame);
        response.headers_mut().extend(self.header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

pub(super) fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(Either::Left(Full::default()));
    *response.status_mut() = status;
    response
}

pub(super) fn json(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = empty(status);
    *response.body_mut() = Either::Left(Full::new(body.into()));
    response.headers_mut().insert(CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    response
}

/// An event stream of `chunks`, which are framed already.
pub(super) fn event_stream(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let mut response = Response::new(Either::Right(Chunks(chunks.boxed())));
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

pub(super) async fn read_body(body: Incoming, limit: usize) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is over {limit} bytes (gateway.max_body_bytes)"))
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_WAIT, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => {
            let body = body.to_bytes();
            Ok(body.slice_ref(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)))
        }
        Ok(Err(why)) if why.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(why)) => Err(Refusal::new(StatusCode::BAD_REQUEST, format!("the body cannot be read: {why}"))),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the body took over {BODY_WAIT:?}"))),
    }
}
