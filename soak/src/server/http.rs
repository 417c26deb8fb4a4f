//! A server on Streamable HTTP or legacy SSE. Its standard output is the listening socket.

use super::protocol::{Reply, Server, failure};
use super::wire::{LAST_CHUNK, Request, STREAM_HEAD, Wire};
use super::{Fault, Flood, Kind};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, atomic::AtomicBool};
use std::{io, net::TcpListener, os::fd::AsFd, process, thread};

/// The ledger's entry for a stream that the client came back for.
pub(crate) const RESUMED: &str = "resumed";

struct Site<'a> {
    server: &'a Server,
    sessions: Mutex<HashMap<String, Arc<Session<'a>>>>,
}

#[derive(Default)]
struct Session<'a> {
    initialized: AtomicBool,
    /// The events of each resumable stream.
    streams: Mutex<Vec<Vec<String>>>,
    /// On legacy SSE, where every answer goes, until it is cut.
    channel: Mutex<Option<Wire<'a>>>,
}

pub(super) fn serve(server: &Server) -> io::Result<()> {
    let listener = TcpListener::from(io::stdout().as_fd().try_clone_to_owned()?);
    let site = &Site { server, sessions: Mutex::default() };
    thread::spawn(|| process::exit(io::copy(&mut io::stdin(), &mut io::sink()).map_or(1, |_| 0)));
    thread::scope(|scope| {
        for socket in listener.incoming().flatten() {
            scope.spawn(move || site.converse(Wire::new(socket, &server.dice)?));
        }
    });
    Ok(())
}

impl<'a> Site<'a> {
    fn converse(&self, mut wire: Wire<'a>) -> io::Result<()> {
        let dice = &self.server.dice;
        loop {
            let request = wire.read()?;
            if dice.strikes(Fault::Throttle) {
                wire.respond(429, "Retry-After: 0\r\n", "<h1>Slow down</h1>")?;
            } else if dice.strikes(Fault::FailBeforeRun) {
                wire.respond(dice.pick(&[500, 502, 503]), "", "<h1>No server</h1>")?;
            } else {
                self.route(&request, &mut wire)?;
            }
        }
    }

    fn route(&self, request: &Request, wire: &mut Wire<'a>) -> io::Result<()> {
        let Server { kind, dice, .. } = self.server;
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let in_path = request.path.strip_prefix("/messages/");
        let Some(name) = in_path.or(request.headers.get("mcp-session-id").map(String::as_str)) else {
            return match kind {
                Kind::Sse => self.open_channel(wire),
                _ if kind.is_modern() && request.method == "POST" => self.post(&message, &Session::default(), "", wire),
                _ if message["method"] == "initialize" => {
                    let (name, session) = self.open_session();
                    self.post(&message, &session, &format!("Mcp-Session-Id: {name}\r\n"), wire)
                }
                _ => wire.respond(400, "", &failure(&Value::Null, -32000, "no session id")),
            };
        };
        if dice.strikes(Fault::ExpireSession) {
            self.sessions.lock().unwrap().remove(name);
        }
        let Some(session) = self.sessions.lock().unwrap().get(name).cloned() else {
            let id = dice.pick(&[&Value::Null, &message["id"]]);
            return wire.respond(dice.pick(&[400, 404]), "", &failure(id, -32001, "no such session"));
        };
        match (request.method.as_str(), kind) {
            ("POST", Kind::Sse) => self.post_beside_channel(&message, &session, wire),
            ("POST", _) => self.post(&message, &session, "", wire),
            ("GET", Kind::Resumable) => self.get(request, &session, wire),
            ("DELETE", _) => {
                self.sessions.lock().unwrap().remove(name);
                wire.respond(200, "", "")
            }
            _ => wire.respond(405, "", ""),
        }
    }

    fn open_session(&self) -> (String, Arc<Session<'a>>) {
        let name = format!("{}-{:x}", process::id(), self.server.dice.below(usize::MAX));
        (name.clone(), self.sessions.lock().unwrap().entry(name).or_default().clone())
    }

    fn post(&self, message: &Value, session: &Session, headers: &str, wire: &mut Wire) -> io::Result<()> {
        let Server { kind, dice, .. } = self.server;
        let reply = self.server.reply(message, &session.initialized);
        if dice.strikes(Fault::FailAfterRun) {
            return wire.respond(dice.pick(&[500, 502, 503, 504]), "", "<h1>No answer</h1>");
        }
        match reply {
            Reply::Nothing => wire.respond(202, "", ""),
            Reply::Refused(error) => wire.respond(400, "", &error),
            // Some frameworks turn a handler's error into a status.
            Reply::Raised(error) => wire.respond(dice.pick(&[200, 400, 404, 500]), "", &error),
            Reply::Subscribed(acknowledgement) => {
                wire.write(format!("{STREAM_HEAD}\r\n").as_bytes())?;
                wire.write_chunk(event(&acknowledgement).as_bytes())?;
                wire.hold()
            }
            Reply::Flood(flood) => {
                let head =
                    if kind.streams() { STREAM_HEAD } else { "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" };
                let encoding = if flood == Flood::Bomb { "Content-Encoding: gzip\r\n" } else { "" };
                wire.write(format!("{head}{encoding}\r\n").as_bytes())?;
                flood.pour(if kind.streams() { "data: " } else { "" }, |piece| wire.write_chunk(piece))
            }
            Reply::Messages(messages) if !kind.streams() => wire.respond(200, headers, &messages[messages.len() - 1]),
            Reply::Messages(messages) => {
                let mut events: Vec<_> = messages.iter().map(|message| event(message)).collect();
                if *kind == Kind::Resumable {
                    let mut streams = session.streams.lock().unwrap();
                    events.insert(0, "retry: 1\ndata:\n\n".into());
                    for (index, event) in events.iter_mut().enumerate() {
                        event.insert_str(0, &format!("id: {}/{index}\n", streams.len()));
                    }
                    streams.push(events.clone());
                }
                stream(headers, &events, wire)
            }
        }
    }

    /// The rest of a stream that was cut, or else the session's own stream.
    fn get(&self, request: &Request, session: &Session, wire: &mut Wire) -> io::Result<()> {
        let rest = request.headers.get("last-event-id").and_then(|id| {
            let (stream, index) = id.split_once('/')?;
            let streams = session.streams.lock().unwrap();
            Some(streams.get(stream.parse::<usize>().ok()?)?.get(index.parse::<usize>().ok()? + 1..)?.to_vec())
        });
        match rest {
            Some(events) => {
                self.server.ledger.record(RESUMED);
                stream("", &events, wire)
            }
            None => wire.write(format!("{STREAM_HEAD}\r\n").as_bytes()).and_then(|()| wire.hold()),
        }
    }

    fn open_channel(&self, wire: &mut Wire<'a>) -> io::Result<()> {
        let (name, session) = self.open_session();
        *session.channel.lock().unwrap() = Some(wire.share()?);
        let held = (wire.write(format!("{STREAM_HEAD}\r\n").as_bytes()))
            .and_then(|()| wire.write_chunk(format!("event: endpoint\ndata: /messages/{name}\n\n").as_bytes()))
            .and_then(|()| wire.hold());
        self.sessions.lock().unwrap().remove(&name);
        session.channel.lock().unwrap().take();
        held
    }

    fn post_beside_channel(&self, message: &Value, session: &Session, wire: &mut Wire) -> io::Result<()> {
        let reply = self.server.reply(message, &session.initialized);
        // The answer goes out whatever becomes of the POST.
        let accepted = wire.respond(if self.server.dice.strikes(Fault::FailAfterRun) { 502 } else { 202 }, "", "");
        session.channel.lock().unwrap().take_if(|channel| {
            let written = match reply {
                Reply::Flood(flood) => flood.pour("data: ", |piece| channel.write_chunk(piece)),
                reply => reply.into_messages().iter().try_for_each(|it| channel.write_chunk(event(it).as_bytes())),
            };
            written.is_err()
        });
        accepted
    }
}

fn stream(headers: &str, events: &[String], wire: &mut Wire) -> io::Result<()> {
    wire.write(format!("{STREAM_HEAD}{headers}\r\n").as_bytes())?;
    events.iter().try_for_each(|event| wire.write_chunk(event.as_bytes()))?;
    wire.write(LAST_CHUNK.as_bytes())
}

fn event(message: &str) -> String {
    format!("data: {message}\n\n")
}
