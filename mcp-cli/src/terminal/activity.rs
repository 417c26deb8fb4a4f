//! The line at the bottom of the terminal that shows what is being waited for.

use crate::output::one_line;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use mcp_client::Operation;
use mcp_client::protocol::{Lock, model::Progress};
use std::io::{IsTerminal, stderr};
use std::sync::{Arc, OnceLock};
use std::{pin::pin, time::Duration};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::timeout;

/// Also the wait before the first frame, so that quick work draws nothing.
const FRAME: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

static LINE: OnceLock<MultiProgress> = OnceLock::new();
static SCREEN: Mutex<()> = Mutex::const_new(());

/// Takes the line off the screen until its next frame.
pub(super) fn erase() {
    if let Some(line) = LINE.get() {
        let _ = line.clear();
    }
}

/// Keeps the line, and anyone else who asks, off the screen until the guard is dropped.
pub(super) async fn take_screen() -> MutexGuard<'static, ()> {
    let guard = SCREEN.lock().await;
    erase();
    guard
}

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
    if !stderr().is_terminal() {
        return work.await;
    }
    let (mut work, mut bar) = (pin!(work), None);
    loop {
        if let Ok(result) = timeout(FRAME, &mut work).await {
            return result;
        }
        let Ok(_screen) = SCREEN.try_lock() else { continue };
        let bar = bar.get_or_insert_with(|| {
            LINE.get_or_init(MultiProgress::new).add(ProgressBar::new(STEPS).with_finish(ProgressFinish::AndClear))
        });
        let (label, share) = frame();
        let template = match share {
            Some(_) => "{bar:24.cyan} {percent:>3}% {elapsed:.dim} {wide_msg}",
            None => "{spinner:.cyan} {elapsed:.dim} {wide_msg}",
        };
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.update(|state| state.set_pos((share.unwrap_or(0.0).clamp(0.0, 1.0) * STEPS as f64) as u64));
        bar.set_message(one_line(&label));
    }
}
