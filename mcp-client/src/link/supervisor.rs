//! The one task that connects, and reconnects, so that callers never race to.

use super::{Context, Dialer, Session};
use crate::concurrent;
use crate::{Error, ErrorKind, EventKind, Result, State, Status};
use futures::future::select;
use mcp_protocol::printable;
use mcp_protocol::transport::{Connect, TransportError, TransportErrorKind};
use mcp_protocol::wait::backoff;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;
use tokio::sync::{Mutex, Notify, oneshot, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

/// A session that lasts this long did not crash on start.
const STABLE: Duration = Duration::from_secs(10);
/// After this many short, useless sessions in a row, calls stop waiting for the next.
const MOST_CRASHES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A call to a server that is down brings the next attempt forward, but not to sooner than this after the last.
const COOLDOWN: Duration = Duration::from_secs(2);
/// How long such a call waits for that attempt.
const DOWN_WAIT: Duration = Duration::from_secs(3);

/// The handle to a supervised server. Dropping it ends the task, and with it the session.
pub(crate) struct Link {
    pub(crate) context: Arc<Context>,
    pub(crate) in_flight: AtomicUsize,
    /// The resources being followed. Subscribing and unsubscribing happen under this lock, so they keep their order.
    pub(crate) followed: Mutex<foldhash::HashMap<String, Weak<oneshot::Sender<()>>>>,
    connectors: Arc<[Arc<dyn Connect>]>,
    board: Arc<Board>,
    task: Mutex<Option<JoinHandle<()>>>,
}

/// What the task and the callers share.
struct Board {
    standing: watch::Sender<Standing>,
    /// Cuts the pause before the next attempt short.
    hurry: Notify,
    restart_asked: AtomicBool,
}

struct Standing {
    status: Status,
    session: Option<Arc<Session>>,
    /// Expired sessions on which requests may still be finishing.
    retired: Vec<Weak<Session>>,
    finished_attempts: u64,
    cools_at: Instant,
}

impl Standing {
    fn ready(&self) -> Option<Arc<Session>> {
        self.session.as_ref().filter(|session| !session.has_ended()).cloned()
    }

    fn failure(&self) -> Error {
        let closed = || Error::new(ErrorKind::Closed, "the client is closed");
        self.status.last_error.clone().filter(|_| self.status.state != State::Closed).unwrap_or_else(closed)
    }
}

impl Link {
    pub(crate) fn start(dialer: Dialer) -> Self {
        let (context, connectors) = (dialer.context.clone(), dialer.connectors.clone());
        let transport = connectors.first().map_or("", |connector| connector.name());
        let status = Status::new(context.name.clone(), State::Starting, transport);
        let standing =
            Standing { status, session: None, retired: Vec::new(), finished_attempts: 0, cools_at: Instant::now() };
        let board = Arc::new(Board {
            standing: watch::Sender::new(standing),
            hurry: Notify::new(),
            restart_asked: false.into(),
        });
        let task = concurrent::spawn(Supervisor { dialer, board: board.clone(), failures: 0 }.run());
        Self {
            context,
            in_flight: AtomicUsize::new(0),
            followed: Mutex::default(),
            connectors,
            board,
            task: Mutex::new(Some(task)),
        }
    }

    /// The live session, if there is one right now.
    pub(crate) fn current(&self) -> Option<Arc<Session>> {
        self.board.standing.borrow().ready()
    }

    /// The live session. It waits for a server that is on its way up, and says why one is down.
    pub(crate) async fn session(&self) -> Result<Arc<Session>> {
        match self.current() {
            Some(session) => Ok(session),
            None => Box::pin(self.wait_for_session()).await,
        }
    }

    async fn wait_for_session(&self) -> Result<Arc<Session>> {
        let mut standing = self.board.standing.subscribe();
        let attempts_before = standing.borrow().finished_attempts;
        let needs_login = standing.borrow().status.state == State::NeedsLogin;
        if needs_login && self.connectors[0].has_new_credentials().await {
            self.board.update(|standing| standing.cools_at = Instant::now());
        }
        let mut patience = Duration::MAX;
        loop {
            {
                let now = standing.borrow_and_update();
                let is_fresh = now.finished_attempts != attempts_before || Instant::now() < now.cools_at;
                match (now.ready(), now.status.state) {
                    (Some(session), _) => return Ok(session),
                    (None, State::Down | State::NeedsLogin) if !is_fresh => {
                        self.board.hurry.notify_waiters();
                        patience = DOWN_WAIT;
                    }
                    (None, State::Down | State::NeedsLogin | State::Closed) => return Err(now.failure()),
                    _ => {}
                }
            }
            if timeout(patience, standing.changed()).await.is_err() {
                return Err(standing.borrow().failure());
            }
        }
    }

    /// The live session, whenever there is one again, without hurrying anything. `None` once closed.
    pub(crate) async fn next_session(&self) -> Option<Arc<Session>> {
        let mut standing = self.board.standing.subscribe();
        let settled = standing.wait_for(|now| now.ready().is_some() || now.status.state == State::Closed).await;
        settled.ok()?.session.clone()
    }

    /// Ends the session, and waits for the outcome of an attempt that begins after now.
    pub(crate) async fn restart(&self) -> Result<()> {
        let mut standing = self.board.standing.subscribe();
        self.board.restart_asked.store(true, Relaxed);
        if let Some(session) = self.current() {
            session.end(TransportError::closed("the server is being restarted"));
        }
        self.board.hurry.notify_waiters();
        loop {
            let attempts_before = standing.borrow().finished_attempts;
            let done = |now: &Standing| now.finished_attempts != attempts_before || now.status.state == State::Closed;
            let outcome =
                standing.wait_for(done).await.ok().map(|now| now.ready().map(drop).ok_or_else(|| now.failure()));
            // An attempt that was under way already may have failed for the very reason that this restart mends.
            let is_stale = self.board.restart_asked.load(Relaxed) && !self.is_closed();
            if let Some(outcome) = outcome.filter(|outcome| outcome.is_ok() || !is_stale) {
                self.board.restart_asked.store(false, Relaxed);
                return outcome;
            }
        }
    }

    pub(crate) fn info(&self) -> Option<Arc<crate::ServerInfo>> {
        self.board.standing.borrow().status.info.clone()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.board.standing.borrow().status.state == State::Closed
    }

    pub(crate) fn awaits_person(&self) -> bool {
        self.connectors.iter().any(|connector| connector.awaits_person())
    }

    pub(crate) fn status(&self) -> Status {
        let standing = self.board.standing.borrow();
        let mut status = standing.status.clone();
        if let Some(session) = &standing.session {
            status.stderr = stderr(session);
            status.tools = session.tools.lock().as_ref().map_or(0, |tools| tools.len());
            if session.has_ended() {
                status.state = State::Restarting;
            }
        }
        status
    }

    /// Every caller waits until the server has stopped.
    pub(crate) async fn close(&self) {
        let mut task = self.task.lock().await;
        let sessions = self.board.close();
        self.context.events.close();
        if let Some(task) = task.take() {
            task.abort();
            let _ = task.await;
        }
        for session in sessions {
            let _ = session.transport.close().await;
            session.end(TransportError::closed("the client is closed"));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.board.close();
        self.context.events.close();
        self.task.get_mut().iter().for_each(JoinHandle::abort);
    }
}

impl Board {
    /// Returns the sessions that are still open.
    fn close(&self) -> Vec<Arc<Session>> {
        let mut sessions = Vec::new();
        self.update(|standing| {
            standing.status.state = State::Closed;
            sessions.extend(standing.retired.iter().filter_map(Weak::upgrade).chain(standing.session.take()));
        });
        sessions
    }

    fn update(&self, change: impl FnOnce(&mut Standing)) {
        self.standing
            .send_if_modified(|standing| (standing.status.state != State::Closed).then(|| change(standing)).is_some());
    }
}

struct Supervisor {
    dialer: Dialer,
    board: Arc<Board>,
    /// Failed attempts and crashes in a row.
    failures: u32,
}

impl Supervisor {
    async fn run(mut self) {
        loop {
            let began = Instant::now();
            self.board.restart_asked.store(false, Relaxed);
            // Boxed, so that an idle server does not keep the handshake's memory.
            match Box::pin(self.dialer.open()).await {
                Ok(session) => {
                    self.publish(&session, began.elapsed());
                    let began = Instant::now();
                    session.ended().await;
                    Box::pin(self.recover(session, began.elapsed())).await;
                }
                Err(error) => {
                    self.failures += 1;
                    let state = if error.kind() == ErrorKind::Unauthorized { State::NeedsLogin } else { State::Down };
                    let failed = self.dialer.attempt.take();
                    Box::pin(self.fail(error.during("connecting"), state, failed)).await;
                }
            }
        }
    }

    fn publish(&self, session: &Arc<Session>, start_time: Duration) {
        let mut event = EventKind::Connected;
        self.board.update(|standing| {
            if std::mem::replace(&mut standing.status.info, session.info.get().cloned()).is_some() {
                event = EventKind::Restarted;
            }
            (standing.status.state, standing.status.transport) = (State::Ready, session.transport_name);
            standing.status.start_time = Some(start_time);
            standing.session = Some(session.clone());
            standing.finished_attempts += 1;
        });
        session.context.emit(event);
    }

    async fn recover(&mut self, session: Arc<Session>, lifetime: Duration) {
        let reason = session.ended().await.clone();
        let was_asked = self.board.restart_asked.load(Relaxed);
        let was_sound = was_asked || lifetime >= STABLE || session.was_useful.load(Relaxed);
        self.failures = if was_sound { 0 } else { self.failures + 1 };
        let has_expired = reason.kind() == TransportErrorKind::SessionExpired;
        self.board.update(|standing| {
            (standing.session, standing.status.state) = (None, State::Restarting);
            standing.retired.retain(|retired| retired.strong_count() > 0);
            standing.retired.push(Arc::downgrade(&session));
        });
        let error = Error::from(reason).during("running");
        // Other requests may still be answered on an expired session, so it closes when the last of them ends.
        let to_close = (!has_expired).then_some(session);
        if self.failures >= MOST_CRASHES {
            let error = error.and(format_args!("it has stopped {} times in a row", self.failures));
            self.fail(error, State::Down, to_close).await;
        } else if was_asked || (has_expired && was_sound) {
            close(to_close).await;
        } else {
            self.fail(error, State::Restarting, to_close).await;
        }
    }

    /// Reports `error`, closes the `failed` session, and returns when it is time for the next attempt.
    async fn fail(&self, error: Error, state: State, failed: Option<Arc<Session>>) {
        let context = &self.dialer.context;
        let error = context.explain(error.with_may_have_run(false), "connecting");
        let pause = match (state, self.failures) {
            (State::NeedsLogin, _) => Duration::MAX,
            (_, 0) => Duration::ZERO,
            (_, failures) => backoff(failures, FIRST_PAUSE, LONGEST_PAUSE),
        };
        let hurried = pin!(self.board.hurry.notified());
        self.board.update(|standing| {
            (standing.status.state, standing.status.last_error) = (state, Some(error.clone()));
            standing.status.stderr = failed.as_deref().map(stderr).unwrap_or_default();
            standing.finished_attempts += u64::from(state != State::Restarting);
            standing.cools_at = Instant::now() + pause.min(COOLDOWN);
        });
        tracing::warn!("{error}");
        context.emit(EventKind::Failed(error));
        close(failed).await;
        if !pause.is_zero() && !self.board.restart_asked.load(Relaxed) {
            select(hurried, pin!(sleep(pause))).await;
        }
    }
}

async fn close(session: Option<Arc<Session>>) {
    if let Some(session) = session {
        let _ = session.transport.close().await;
    }
}

fn stderr(session: &Session) -> Vec<String> {
    let lines = session.transport.diagnostics().stderr;
    lines.iter().map(|line| printable(&session.context.secrets.mask(line)).into_owned()).collect()
}
