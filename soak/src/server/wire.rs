//! HTTP/1.1 on a connection that may be cut at any byte.

use super::faults::{Dice, Fault};
use rustix::net::sockopt::set_socket_linger;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

pub(super) const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n";
pub(super) const LAST_CHUNK: &str = "0\r\n\r\n";

pub(super) struct Request {
    pub(super) method: String,
    pub(super) path: String,
    /// By names in lower case.
    pub(super) headers: HashMap<String, String>,
    pub(super) body: Vec<u8>,
}

/// An error from any method means that the connection is over.
pub(super) struct Wire<'a> {
    socket: BufReader<TcpStream>,
    dice: &'a Dice,
    /// It carries every call's answer, so a cut costs more and is rarer.
    is_shared: bool,
}

impl<'a> Wire<'a> {
    pub(super) fn new(socket: TcpStream, dice: &'a Dice) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        // Small, so that a cut within a request leaves some of it unread.
        Ok(Self { socket: BufReader::with_capacity(256, socket), dice, is_shared: false })
    }

    pub(super) fn share(&self) -> io::Result<Self> {
        Ok(Self { is_shared: true, ..Self::new(self.socket.get_ref().try_clone()?, self.dice)? })
    }

    pub(super) fn read(&mut self) -> io::Result<Request> {
        self.maybe_cut(Fault::CutBeforeRequest)?;
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if self.socket.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).map_err(io::Error::other)?;
        let text =
            |header: &httparse::Header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into());
        let headers: HashMap<String, String> = parsed.headers.iter().map(text).collect();
        let mut body = vec![0; headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
        let middle = self.dice.below(body.len() + 1);
        self.socket.read_exact(&mut body[..middle])?;
        self.maybe_cut(Fault::CutWithinRequest)?;
        self.socket.read_exact(&mut body[middle..])?;
        self.maybe_cut(Fault::CutAfterRequest)?;
        let [method, path] = [parsed.method, parsed.path].map(|part| part.unwrap_or_default().to_owned());
        Ok(Request { method, path, headers, body })
    }

    /// Writes a whole response. Each of `headers` ends with a line break.
    pub(super) fn respond(&mut self, status: u16, headers: &str, body: &str) -> io::Result<()> {
        let kind = if body.starts_with('{') { "application/json" } else { "text/html" };
        let head = format!("HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n", body.len());
        self.write([&head, headers, "\r\n", body].concat().as_bytes())
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (start, rest) = bytes.split_at(self.dice.below(bytes.len()));
        self.maybe_cut(Fault::CutBeforeReply)?;
        self.socket.get_mut().write_all(start)?;
        self.dice.maybe_die();
        self.maybe_cut(Fault::CutWithinReply)?;
        self.socket.get_mut().write_all(rest)?;
        self.maybe_cut(Fault::CutAfterReply)
    }

    pub(super) fn write_chunk(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
    }

    /// Keeps a stream open until the client hangs up.
    pub(super) fn hold(&mut self) -> io::Result<()> {
        self.socket.read_exact(&mut [0])
    }

    fn maybe_cut(&self, fault: Fault) -> io::Result<()> {
        if (self.is_shared && self.dice.below(4) > 0) || !self.dice.strikes(fault) {
            return Ok(());
        }
        // A reset, or an orderly end. Either wakes a clone that holds the stream open, so that the socket closes.
        let socket = self.socket.get_ref();
        let is_reset = self.dice.pick(&[true, false]);
        set_socket_linger(socket, is_reset.then_some(Duration::ZERO))?;
        socket.shutdown(if is_reset { Shutdown::Read } else { Shutdown::Both })?;
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}
