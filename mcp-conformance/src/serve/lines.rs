//! One message to a line, as on stdio.

use super::session::{Service, Session, parse};
use std::{io, pin::pin, time::Duration};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::{sync::mpsc, time::timeout};

/// How long requests may go on after the input ends, so that `echo REQUEST | server` is answered.
const GRACE: Duration = Duration::from_millis(200);

/// Serves one client until its input ends.
pub(crate) async fn lines(
    service: &dyn Service,
    read: impl AsyncRead + Unpin,
    write: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let (outbox, mut outgoing) = mpsc::unbounded_channel();
    let session = Session::new(service, outbox.clone());
    let (stream, mut related) = mpsc::unbounded_channel();
    let reading = async {
        let (stream, mut lines) = (stream, BufReader::new(read).split(b'\n'));
        while let Some(line) = lines.next_segment().await? {
            match parse(&line) {
                Ok(message) => session.receive(message, &stream),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(refusal) => drop(stream.send(refusal)),
            }
        }
        io::Result::Ok(())
    };
    let mut writing = pin!(async {
        let mut write = BufWriter::new(write);
        loop {
            let message = tokio::select! {
                biased;
                Some(message) = outgoing.recv() => Some(message),
                message = related.recv() => message,
            };
            let Some(message) = message else { return write.flush().await };
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            write.write_all(&line).await?;
            if related.is_empty() && outgoing.is_empty() {
                write.flush().await?;
            }
        }
    });
    tokio::select! {
        biased;
        read = reading => read?,
        written = &mut writing => return written,
    }
    timeout(GRACE, writing).await.unwrap_or(Ok(()))
}
