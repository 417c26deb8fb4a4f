//! The calls, and the callers who give up on them.

use super::audit::{Audit, Ending, Target};
use crate::server::answer_to;
use anyhow::Result;
use fastrand::Rng;
use futures::future::{join_all, try_join_all};
use mcp_client::{Error, ErrorKind, Hub};
use serde_json::json;
use std::sync::{Arc, Mutex};
use std::{ops::Range, time::Duration};
use tokio::time::{sleep, timeout};

/// Anything slower has hung. It is less than the client's idle timeout, which would otherwise hide a lost call.
pub(super) const PATIENCE: Duration = Duration::from_secs(45);
const CALLERS: usize = 32;
/// More than a pipe holds, and enough for the client's large buffers.
const LARGE: usize = 300 << 10;
/// Without a pause, the callers would use up the calls on a server that is down.
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

#[derive(Clone)]
pub(super) struct Callers {
    pub(super) hub: Hub,
    pub(super) audit: Arc<Audit>,
    pub(super) seed: u64,
}

impl Callers {
    /// Makes the calls with these `numbers`.
    pub(super) async fn make(&self, numbers: Range<usize>) -> Result<()> {
        let numbers = Arc::new(Mutex::new(numbers));
        let tasks = (0..CALLERS).map(|_| {
            let (callers, numbers) = (self.clone(), numbers.clone());
            let next = move || numbers.lock().unwrap().next();
            tokio::spawn(async move {
                while let Some(number) = next() {
                    callers.take_turn(number).await;
                }
            })
        });
        try_join_all(tasks).await?;
        Ok(())
    }

    async fn take_turn(&self, number: usize) {
        let mut random = Rng::with_seed(Rng::with_seed(self.seed ^ number as u64).u64(..));
        let target = self.audit.target_of(number);
        if !target.is_calm && random.usize(..400) == 0 {
            let restarted = timeout(PATIENCE, self.hub.restart(&target.name)).await;
            self.audit.check(restarted.is_ok(), format_args!("restarting {} hung", target.name));
        }
        let ending = self.call(number, target, &mut random).await;
        self.audit.end(number, ending);
        if matches!(ending, Ending::NotRun | Ending::MayHaveRun) {
            sleep(PAUSE_AFTER_ERROR).await;
        }
    }

    async fn call(&self, number: usize, target: &Target, random: &mut Rng) -> Ending {
        let [padding, size] = [(); 2].map(|()| if random.usize(..200) == 0 { LARGE } else { random.usize(..200) });
        let (micros, steps) = (random.usize(..6000).saturating_sub(4000), random.usize(..6).saturating_sub(3));
        let padding = "p".repeat(padding);
        let arguments = json!({ "number": number, "size": size, "micros": micros, "steps": steps, "padding": padding });
        let (audit, own, next_step) = (self.audit.clone(), answer_to(number as u64, 0), Mutex::new(0.0));
        let mut call = self.hub.call(&format!("{}__run", target.name), arguments).on_progress(move |progress| {
            let expected = std::mem::replace(&mut *next_step.lock().unwrap(), progress.progress + 1.0);
            audit.check(progress.message.as_ref() == Some(&own), format_args!("call {number} got another's progress"));
            audit.check(progress.progress == expected, format_args!("call {number} got its progress out of order"));
        });
        let (whim, soon) = (random.usize(..30), Duration::from_micros(random.u64(..8000)));
        let (is_dropped, has_deadline) = (whim < 2, whim == 2);
        if has_deadline {
            call = call.timeout(soon);
        }
        match timeout(if is_dropped { soon } else { PATIENCE }, call).await {
            Err(_) => {
                self.audit.check(is_dropped, format_args!("call {number} to {} hung", target.name));
                Ending::Dropped
            }
            Ok(Ok(output)) => {
                let is_own = output.text() == answer_to(number as u64, size);
                self.audit.check(is_own, format_args!("call {number} to {} got the wrong answer", target.name));
                Ending::Answered
            }
            Ok(Err(error)) => {
                let is_expected = match error.kind() {
                    ErrorKind::Timeout => has_deadline,
                    _ => !target.is_calm && is_explained_by_faults(&error, number),
                };
                self.audit.check(is_expected, format_args!("call {number} got an error out of place: {error:?}"));
                if error.may_have_run() { Ending::MayHaveRun } else { Ending::NotRun }
            }
        }
    }

    /// Checks that every server answers again, and that the bystanders never failed.
    pub(super) async fn check_recovery(&self) {
        let each = self.audit.targets.iter().map(async |Target { name, .. }| {
            let answered = async {
                while self.hub.call(&format!("{name}__run"), json!({ "number": u64::MAX })).await.is_err() {
                    sleep(PAUSE_AFTER_ERROR).await;
                }
            };
            self.audit.check(timeout(PATIENCE, answered).await.is_ok(), format_args!("{name} did not come back"));
        });
        join_all(each).await;
        for (target, status) in self.audit.targets.iter().zip(self.hub.status()) {
            let failure = status.last_error.filter(|_| target.is_calm);
            self.audit.check(failure.is_none(), format_args!("a bystander failed: {failure:?}"));
        }
    }
}

fn is_explained_by_faults(error: &Error, number: usize) -> bool {
    match error.kind() {
        ErrorKind::Unreachable | ErrorKind::RateLimited => true,
        // The tool's own error, or a modern server's refusal of the handshake that follows a lost probe.
        ErrorKind::Server => {
            !error.may_have_run() || error.rpc_error().is_some_and(|rpc| rpc.message == answer_to(number as u64, 0))
        }
        _ => false,
    }
}
