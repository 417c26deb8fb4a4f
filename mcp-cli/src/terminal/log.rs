//! The gateway's log, written off the serving thread, so that a stderr which nobody reads holds up no call.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{thread, time::Duration};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Further lines are dropped while this many wait.
const BACKLOG: usize = 8192;
/// Lines gather for this long, so that a busy gateway makes neither a write nor a wake-up for each.
const PAUSE: Duration = Duration::from_millis(10);

/// Dropping it writes what is left.
pub(crate) struct Log {
    lines: Lines,
    written: Receiver<()>,
}

/// An empty line ends the log.
#[derive(Clone)]
struct Lines(SyncSender<Vec<u8>>);

impl Log {
    pub(crate) fn start() -> Self {
        let ((sender, queue), (done, written)) = (sync_channel::<Vec<u8>>(BACKLOG), sync_channel(0));
        thread::spawn(move || {
            let _done = done;
            while let Ok(first) = queue.recv() {
                let batch: Vec<_> = [first].into_iter().chain(queue.try_iter().take(BACKLOG)).collect();
                let _ = io::stderr().write_all(&batch.concat());
                if batch.iter().any(Vec::is_empty) {
                    return;
                }
                thread::sleep(PAUSE);
            }
        });
        let (lines, writer) = (Lines(sender.clone()), Lines(sender));
        let wanted = Targets::new().with_target("mcp_gateway", Level::INFO).with_target("mcp_", Level::WARN);
        let layer = fmt::layer().with_writer(move || writer.clone()).with_target(false);
        // `--verbose` has set up a log already, which holds these lines too.
        let _ = tracing_subscriber::registry().with(layer).with(wanted).try_init();
        Self { lines, written }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.lines.write(&[]);
        let _ = self.written.recv_timeout(Duration::from_secs(1));
    }
}

impl Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(line.to_vec());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
