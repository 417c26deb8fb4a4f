//! A server of the 2024-11-05 HTTP+SSE transport.

use super::post::Request;
use super::switchboard::{Connection, Slot};
use super::{Arrival, Delivery, Frame, Peer, Switchboard};
use crate::recording::{Header, Reply};
use async_trait::async_trait;
use futures::Stream;
use tokio::net::TcpStream;

const ENDPOINT: &str = "/messages?session=1";

pub(crate) struct Sse {
    stream: Slot,
    port: u16,
}

impl Sse {
    pub(crate) fn start(
        sockets: impl Stream<Item = TcpStream> + Send + 'static,
        port: u16,
        delivery: Delivery,
        header: &Header,
    ) -> (Self, Switchboard) {
        let stream = Slot::default();
        let peer = Self { stream: stream.clone(), port };
        let endpoint = header.setup.endpoint.as_deref().unwrap_or(ENDPOINT).replace("$port", &port.to_string());
        let read = move |connection| read(connection, stream.clone(), endpoint.clone());
        (peer, Switchboard::start(sockets, delivery, read))
    }
}

async fn read(mut connection: Connection, stream: Slot, endpoint: String) -> Result<(), String> {
    while let Some(request) = Request::read(&mut connection).await? {
        match request.method.as_str() {
            "GET" => {
                request.require("accept", "text/event-stream")?;
                stream.fill(&connection.outlet);
                connection.outlet.begin_events("").await;
                connection.outlet.event(&[("event", "endpoint"), ("data", &endpoint)], 1).await;
            }
            "POST" => {
                request.require("content-type", "application/json")?;
                request.require(":path", endpoint.rsplit('/').next().unwrap_or_default())?;
                connection.deliver(&request.body, Some(request.headers))?;
            }
            other => return Err(format!("the HTTP+SSE transport has no {other}")),
        }
    }
    Ok(())
}

#[async_trait]
impl Peer for Sse {
    async fn accept(&mut self, arrival: Arrival, reply: Option<&Reply>) -> Result<(), String> {
        let accepted = Reply { status: 202, ..Reply::default() };
        arrival.outlet.reply(reply.unwrap_or(&accepted), &arrival.message, self.port).await
    }

    async fn send(&mut self, frame: Frame<'_>) -> Result<bool, String> {
        self.stream.filled().await.event(&[("event", "message"), ("data", frame.text)], frame.times).await;
        Ok(true)
    }
}
