//! Where the libraries' `tracing` events go.

use super::screen;
use mcp_client::protocol::printable;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::{thread, time::Duration};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Further lines are dropped while this many wait.
const BACKLOG: usize = 8192;
/// Lines gather for this long, so that a busy gateway makes neither a write nor a wake-up for each.
const PAUSE: Duration = Duration::from_millis(10);

/// Shows all that the libraries log, which includes every message with its secrets masked.
pub(crate) fn log_the_wire() {
    let writer = || EachLine(|line: &[u8]| screen::write(&printable(&String::from_utf8_lossy(line))));
    let lines = fmt::layer().with_writer(writer).with_timer(fmt::time::uptime()).with_target(false).with_level(false);
    // Other crates' events are not masked.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("mcp_", Level::TRACE)).init();
}

/// The gateway's log, written off the serving thread, so that a stderr which nobody reads holds up no call. Dropping it
/// writes what is left.
pub(crate) struct GatewayLog {
    /// An empty line ends the log.
    lines: SyncSender<Vec<u8>>,
    written: Receiver<()>,
}

impl GatewayLog {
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
        let lines = sender.clone();
        let writer = EachLine(move |line: &[u8]| drop(sender.try_send(line.to_vec())));
        let wanted = Targets::new().with_target("mcp_gateway", Level::INFO).with_target("mcp_", Level::WARN);
        let layer = fmt::layer().with_writer(move || writer.clone()).with_target(false);
        // `--verbose` has set up a log already, which holds these lines too.
        let _ = tracing_subscriber::registry().with(layer).with(wanted).try_init();
        Self { lines, written }
    }
}

impl Drop for GatewayLog {
    fn drop(&mut self) {
        let _ = self.lines.try_send(Vec::new());
        let _ = self.written.recv_timeout(Duration::from_secs(1));
    }
}

/// A layer writes each event in one piece.
#[derive(Clone)]
struct EachLine<F>(F);

impl<F: Fn(&[u8])> Write for EachLine<F> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
