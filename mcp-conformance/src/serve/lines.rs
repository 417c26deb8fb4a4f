//! One message to a line, as on stdio.

use super::session::{Service, Session, parse};
use std::{io, time::Duration};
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
    let reading = async move {
        let session = Session::new(service, outbox.clone());
        let mut lines = BufReader::new(read).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            match parse(&line) {
                Ok(message) => session.receive(message, &outbox),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(refusal) => drop(outbox.send(refusal)),
            }
        }
        let _ = timeout(GRACE, session.idle()).await;
        Ok(())
    };
    let writing = async move {
        let mut write = BufWriter::new(write);
        while let Some(message) = outgoing.recv().await {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            write.write_all(&line).await?;
            if outgoing.is_empty() {
                write.flush().await?;
            }
        }
        Ok(())
    };
    tokio::try_join!(reading, writing).map(drop)
}
