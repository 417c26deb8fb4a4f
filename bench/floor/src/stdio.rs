//! A reader task, a writer task that coalesces, and a map from id to waiting caller.
use crate::wire::{Frame, Request};
use bytes::BytesMut;
use harness::{Args, MAX_MESSAGE, Result};
use serde::Serialize;
use std::sync::{Arc, Mutex};
use std::{collections::HashMap, io::ErrorKind, os::fd::AsRawFd, process::Stdio as Pipe};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::{Notify, oneshot};
use tokio::{io::AsyncReadExt, net::unix::pipe, task::JoinHandle};

struct Shared {
    stdin: pipe::Sender,
    out: Mutex<Vec<u8>>,
    wake_writer: Notify,
    /// `None` once the reader has stopped.
    pending: Mutex<Option<HashMap<u64, oneshot::Sender<Frame>>>>,
}

pub struct Stdio {
    shared: Arc<Shared>,
    child: Child,
    tasks: [JoinHandle<Result<()>>; 2],
}

impl Stdio {
    pub fn spawn(args: &Args) -> Result<Self> {
        let (program, argv) = args.command();
        let mut child = Command::new(program).args(argv).stdin(Pipe::piped()).stdout(Pipe::piped()).spawn()?;
        let stdout = child.stdout.take().ok_or("no stdout")?;
        // SAFETY: the descriptor is open. On failure the pipe just keeps its size.
        unsafe { libc::fcntl(stdout.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
        let shared = Arc::new(Shared {
            stdin: pipe::Sender::from_owned_fd(child.stdin.take().ok_or("no stdin")?.into_owned_fd()?)?,
            out: Mutex::default(),
            wake_writer: Notify::new(),
            pending: Mutex::new(Some(HashMap::new())),
        });
        let reader = shared.clone();
        let read = async move {
            let result = reader.read(stdout).await;
            reader.pending.lock().unwrap().take();
            result
        };
        let tasks = [tokio::spawn(read), tokio::spawn(shared.clone().write())];
        Ok(Self { shared, child, tasks })
    }

    /// Writes inline if `now`; otherwise the writer task sends whatever has gathered by its turn.
    pub fn send(&self, message: &impl Serialize, now: bool) -> Result<()> {
        let mut out = self.shared.out.lock().unwrap();
        serde_json::to_writer(&mut *out, message)?;
        out.push(b'\n');
        if !(now && self.shared.flush(&mut out)?) {
            self.shared.wake_writer.notify_one();
        }
        Ok(())
    }

    pub async fn request(&self, request: &Request<'_, impl Serialize>) -> Result<Frame> {
        let (sender, receiver) = oneshot::channel();
        let alone = {
            let mut pending = self.shared.pending.lock().unwrap();
            let pending = pending.as_mut().ok_or("connection closed")?;
            pending.insert(request.id.ok_or("request without id")?, sender);
            pending.len() == 1
        };
        self.send(request, alone)?;
        Ok(receiver.await?)
    }

    pub async fn close(self) {
        let Self { shared, mut child, tasks, .. } = self;
        tasks.iter().for_each(JoinHandle::abort);
        drop(shared); // closes the child's stdin once the tasks are gone
        let _ = child.wait().await;
    }
}

impl Shared {
    /// Returns whether everything was written.
    fn flush(&self, out: &mut Vec<u8>) -> Result<bool> {
        if !out.is_empty() {
            match self.stdin.try_write(out) {
                Ok(n) => drop(out.drain(..n)),
                Err(e) if e.kind() == ErrorKind::WouldBlock => {}
                Err(e) => return Err(e.into()),
            }
        }
        Ok(out.is_empty())
    }

    async fn write(self: Arc<Self>) -> Result<()> {
        loop {
            self.wake_writer.notified().await;
            while !self.flush(&mut self.out.lock().unwrap())? {
                self.stdin.writable().await?;
            }
        }
    }

    async fn read(&self, mut stdout: ChildStdout) -> Result<()> {
        let (mut buffer, mut scanned) = (BytesMut::new(), 0);
        while buffer.len() <= MAX_MESSAGE {
            buffer.reserve(16 << 10);
            if stdout.read_buf(&mut buffer).await? == 0 {
                return Ok(());
            }
            while let Some(at) = memchr::memchr(b'\n', &buffer[scanned..]) {
                let line = buffer.split_to(scanned + at + 1).freeze();
                scanned = 0;
                let frame = Frame::route(line)?;
                let waiting = self.pending.lock().unwrap().as_mut().and_then(|p| p.remove(&frame.id));
                if let Some(caller) = waiting {
                    let _ = caller.send(frame);
                }
            }
            scanned = buffer.len();
        }
        Err("message too large".into())
    }
}
