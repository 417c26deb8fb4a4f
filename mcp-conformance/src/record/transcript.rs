//! A recording that is being written.

use super::redact::Redactor;
use crate::recording::{FORMAT, Header, Level, Need};
use crate::session::belongs_to;
use crate::wire::{self, Rpc};
use mcp_protocol::{Lock, ProtocolVersion, jsonrpc::Message};
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::{fmt, sync::Arc};

/// A recording that is being written. Each message reaches the file at once, so a killed process loses nothing.
///
/// Secrets are replaced by `[redacted]`: text under a name such as `password`, `token` or `api_key`, the values of
/// environment variables with such names, and each [`secret`](Self::secret), wherever they turn up from then on.
#[derive(Clone)]
pub struct Transcript(Arc<Lock<Writer>>);

struct Writer {
    path: PathBuf,
    file: File,
    header: Header,
    /// The header that the file has.
    written: Option<Header>,
    redactor: Redactor,
    /// The client's requests that have no answer yet.
    pending: Vec<Value>,
    /// Whether a legacy session is open, whose server can speak outside a request.
    initialized: bool,
    has_greeted: bool,
    failure: Option<String>,
}

impl Transcript {
    /// Starts a recording. It replaces an earlier one, and refuses to replace any other file.
    pub fn create(path: impl AsRef<Path>, purpose: &str) -> io::Result<Self> {
        let path = path.as_ref().to_owned();
        let about_file = |why: io::Error| io::Error::new(why.kind(), format!("{}: {why}", path.display()));
        refuse_other_files(&path).map_err(about_file)?;
        let header = Header {
            mcp_recording: FORMAT,
            purpose: purpose.into(),
            origin: "recorded".into(),
            revision: ProtocolVersion::LATEST_LEGACY,
            spec: None,
            needs: Vec::new(),
            level: None,
            setup: Default::default(),
        };
        let (file, redactor) = (File::create(&path).map_err(about_file)?, Redactor::with_environment());
        let mut writer = Writer {
            path,
            file,
            header,
            written: None,
            redactor,
            pending: Vec::new(),
            initialized: false,
            has_greeted: false,
            failure: None,
        };
        writer.write_header()?;
        Ok(Self(Arc::new(Lock::new(writer))))
    }

    /// Keeps `secret` out of the recording. It must be at least six bytes long.
    pub fn secret(&self, secret: &str) {
        self.0.lock().redactor.add(secret);
    }

    /// Notes what the client sent. Whatever is no message is left out.
    pub fn client(&self, frame: &[u8]) {
        let writer = &mut *self.0.lock();
        for (message, text) in writer.messages(frame) {
            match message.method() {
                Some("notifications/initialized") => writer.initialized = true,
                Some("notifications/cancelled") => _ = writer.forget(&message["params"]["requestId"]),
                // A legacy server may refuse it, and then its answer to `initialize` has the last word.
                _ if message.method() != Some("server/discover") => {
                    writer.settle_on(message.meta(wire::PROTOCOL_VERSION))
                }
                _ => {}
            }
            // Our client would open with a handshake.
            writer.has_greeted |= matches!(message.method(), Some("initialize" | "server/discover"));
            writer.header.level = writer.header.level.or((!writer.has_greeted).then_some(Level::Transport));
            writer.pending.extend(message.is_request().then_some(message));
            writer.append(format_args!(r#"{{"client":{text}}}"#));
        }
    }

    /// Notes what the server sent. Whatever is no message is left out.
    pub fn server(&self, frame: &[u8]) {
        let writer = &mut *self.0.lock();
        for (message, text) in writer.messages(frame) {
            let owner = writer.pending.iter().position(|request| belongs_to(&message, request));
            if let Some(owner) = owner.filter(|_| message.is_response()) {
                let request = writer.pending.remove(owner);
                writer.learn(&request, &message["result"]);
            } else if writer.takes_a_stream(owner) && !writer.header.needs.contains(&Need::Stream) {
                writer.header.needs.push(Need::Stream);
            }
            writer.append(format_args!(r#"{{"server":{text}}}"#));
        }
    }

    /// Notes that the server went away, which fails the requests that it had not answered.
    pub fn disconnected(&self) {
        let writer = &mut *self.0.lock();
        writer.initialized = false;
        writer.append(json!({"fault": "disconnect"}));
        for request in std::mem::take(&mut writer.pending) {
            writer.append(json!({"fails": request["id"]}));
        }
    }

    /// Notes that the client connected again, which a transport alone would not.
    pub(super) fn reconnected(&self) {
        self.0.lock().header.level = Some(Level::Client);
    }

    pub(super) fn dropped(&self, id: &Value) {
        let writer = &mut *self.0.lock();
        if writer.forget(id) {
            writer.append(json!({"drop": id}));
        }
    }

    /// Fails if anything could not be written.
    pub fn check(&self) -> io::Result<()> {
        self.0.lock().failure.clone().map_or(Ok(()), |why| Err(io::Error::other(why)))
    }
}

impl Writer {
    /// Each message in `frame`, and its text. The text is the sender's own unless it held a secret.
    fn messages(&mut self, frame: &[u8]) -> Vec<(Value, String)> {
        let read = |message: Message| {
            let json: mcp_protocol::Json = String::from_utf8_lossy(message.frame()).parse().ok()?;
            let mut value: Value = json.to().ok()?;
            let changed = self.redactor.redact(&mut value);
            let text = if changed { value.to_string() } else { json.as_str().replace(['\n', '\r'], " ") };
            Some((value, text))
        };
        Message::parse_all(frame.to_vec().into()).filter_map(read).collect()
    }

    fn forget(&mut self, id: &Value) -> bool {
        self.pending.extract_if(.., |request| request["id"] == *id).count() > 0
    }

    /// Whether HTTP could deliver a message that belongs to this pending request, or to none, only before a response.
    fn takes_a_stream(&self, owner: Option<usize>) -> bool {
        let carrier = owner.map(|owner| &self.pending[owner]).or(self.pending.last().filter(|_| !self.initialized));
        carrier.is_some_and(|request| request.method() != Some("subscriptions/listen"))
    }

    fn learn(&mut self, request: &Value, result: &Value) {
        let server = match request.method() {
            Some("initialize") => {
                self.settle_on(&result["protocolVersion"]);
                &result["serverInfo"]
            }
            Some("server/discover") if result["supportedVersions"].is_array() => {
                self.settle_on(request.meta(wire::PROTOCOL_VERSION));
                &result["_meta"][wire::SERVER_INFO]
            }
            _ => return,
        };
        if let Some(name) = server["name"].as_str() {
            let origin = format!("recorded from {name} {}", server["version"].as_str().unwrap_or_default());
            self.header.origin = origin.trim_end().to_owned();
        }
    }

    fn settle_on(&mut self, revision: &Value) {
        self.header.revision = revision.as_str().and_then(|date| date.parse().ok()).unwrap_or(self.header.revision);
    }

    fn append(&mut self, line: impl fmt::Display) {
        let written = self.write_header().and_then(|()| self.file.write_all(format!("{line}\n").as_bytes()));
        if let Err(why) = written {
            self.failure.get_or_insert(format!("{} is incomplete: {why}", self.path.display()));
        }
    }

    /// The header says what only the session shows, so it is rewritten the few times that it changes.
    fn write_header(&mut self) -> io::Result<()> {
        if self.written.as_ref() != Some(&self.header) {
            let old = fs::read_to_string(&self.path)?;
            let steps = old.split_once('\n').map_or("", |(_, steps)| steps);
            self.file = File::create(&self.path)?;
            self.file.write_all(format!("{}\n{steps}", serde_json::to_string(&self.header)?).as_bytes())?;
            self.written = Some(self.header.clone());
        }
        Ok(())
    }
}

fn refuse_other_files(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Err(_) => return Ok(()),
        Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        Ok(found) if found.len() == 0 => return Ok(()),
        Ok(_) => {}
    }
    let mut first = Vec::new();
    BufReader::new(File::open(path)?).read_until(b'\n', &mut first)?;
    let header = Header::parse(serde_json::from_slice(&first).unwrap_or_default());
    header.map(drop).map_err(|why| io::Error::new(io::ErrorKind::AlreadyExists, format!("it was left as it is: {why}")))
}

impl fmt::Debug for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transcript").field("path", &self.0.lock().path).finish_non_exhaustive()
    }
}
