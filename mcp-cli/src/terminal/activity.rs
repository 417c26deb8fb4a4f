//! The line at the bottom of the terminal that shows what is being waited for.

use super::screen;
use crate::text::one_line;
use console::style;
use mcp_client::Operation;
use mcp_client::protocol::{Lock, model::Progress};
use std::time::{Duration, Instant};
use std::{pin::pin, sync::Arc};
use tokio::time::timeout;

/// Also the wait before the first frame, so that quick work draws nothing.
const FRAME: Duration = Duration::from_millis(100);
const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const BAR_CELLS: usize = 20;

/// Awaits `work` beside a spinner.
pub(crate) async fn spin<T>(label: impl Fn() -> String, work: impl Future<Output = T>) -> T {
    animate(|| (label(), None), work).await
}

/// Awaits `operation` beside a spinner, which becomes a bar if the server says how far it has come.
pub(crate) async fn with_progress<T>(name: &str, operation: Operation<T>) -> mcp_client::Result<T> {
    let latest = Arc::new(Lock::new(Progress::default()));
    let report = latest.clone();
    let frame = || {
        let Progress { progress, total, message, .. } = &*latest.lock();
        let label = message.as_ref().map_or_else(|| name.to_owned(), |message| format!("{name}: {message}"));
        (label, total.filter(|total| *total > 0.0).map(|total| progress / total))
    };
    animate(frame, operation.on_progress(move |progress| *report.lock() = progress).into_future()).await
}

/// `frame` gives the label, and the share that is done if that is known.
async fn animate<T>(frame: impl Fn() -> (String, Option<f64>), work: impl Future<Output = T>) -> T {
    if !screen::can_draw() {
        return work.await;
    }
    let _erase = scopeguard::guard((), |()| screen::erase());
    let (mut work, began) = (pin!(work), Instant::now());
    loop {
        if let Ok(result) = timeout(FRAME, &mut work).await {
            return result;
        }
        let (label, share) = frame();
        let spinner = SPINNER[began.elapsed().div_duration_f64(FRAME) as usize % SPINNER.len()];
        let gauge = style(share.map_or_else(|| spinner.into(), bar)).cyan().for_stderr();
        let elapsed = style(format!("{}s", began.elapsed().as_secs())).dim().for_stderr();
        screen::draw(&format!("{gauge} {elapsed} {}", one_line(&label)));
    }
}

fn bar(share: f64) -> String {
    let percent = (share.clamp(0.0, 1.0) * 100.0).round() as usize;
    format!("{:░<BAR_CELLS$} {percent:>3}%", "█".repeat(percent * BAR_CELLS / 100))
}
