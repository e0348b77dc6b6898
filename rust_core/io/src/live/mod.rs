//! The dashcam: listens beside a live robot, keeps the last minute, and writes a clip for each incident.
//!
//! One thread drains the bridge into the [`Session`], one keeps time, and one writes clips.

mod book;
mod clips;
mod clock;
mod link;
mod pending;
mod pushed;
mod relay;
mod session;
mod status;
mod topic;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle},
    time::Duration,
};

use backtrail_engine::{
    config::Config,
    contract::{GetStatusResponse, PushRequest, PushResponse, Recording, ReportedOutcome},
    engine::Context,
    message::Channel,
};
pub use book::Updates;
pub use relay::{Batch, Relay, Relayed};
pub use session::Session;

use crate::bridge::{Address, Connection};

/// A firing waits one to two of these for earlier messages that are still on their way.
const TICK: Duration = Duration::from_millis(40);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

pub struct Settings {
    pub config: Arc<Config>,
    pub config_text: String,
    pub context: Context,
    /// The folder that clips go into.
    pub clips: PathBuf,
    pub bridge: Option<Address>,
    /// Supplies the definition of a channel that came without one.
    pub complete: Box<dyn Fn(Channel) -> Channel + Send>,
}

/// A panic elsewhere must not stop the clips that are pending.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Live {
    session: Arc<Mutex<Session>>,
    book: Arc<book::Book>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

impl Live {
    pub fn start(settings: Settings) -> Result<Self, String> {
        let bridge = settings.bridge.clone();
        let (session, writer) = Session::new(settings)?;
        let (book, session) = (session.book.clone(), Arc::new(Mutex::new(session)));
        let spawn = |name: &str, work: Box<dyn FnOnce() + Send>| {
            let thread = thread::Builder::new().name(name.into()).spawn(work);
            thread.map_err(|cause| format!("No thread could be started: {cause}. Raise the limit on processes."))
        };
        let writer = spawn("backtrail-clips", Box::new(|| writer.run()))?;
        let live = Self { session: session.clone(), book, writer: Mutex::new(Some(writer)) };
        if let Some(address) = bridge {
            let session = session.clone();
            spawn("backtrail-bridge", Box::new(move || follow(&address, &session)))?;
        }
        let keep_time = move || {
            while lock(&session).tick() {
                thread::sleep(TICK);
            }
        };
        spawn("backtrail-time", Box::new(keep_time))?;
        Ok(live)
    }

    /// Takes the batch's channels, messages and steps. Its outcomes go through [`Self::report`].
    pub fn push(&self, request: PushRequest) -> PushResponse {
        lock(&self.session).push(request)
    }

    /// The outcome with its time on the robot's clock, and the id that it would get; or why it has no such time.
    pub fn place(&self, outcome: ReportedOutcome) -> Result<(String, ReportedOutcome), String> {
        lock(&self.session).place(outcome)
    }

    pub fn report(&self, placed: &ReportedOutcome) {
        lock(&self.session).report(placed);
    }

    /// What has changed since the last call. It waits up to `timeout` for something that should be announced.
    pub fn updates(&self, timeout: Duration) -> Updates {
        self.book.take(timeout)
    }

    pub fn status(&self) -> GetStatusResponse {
        lock(&self.session).status()
    }

    /// What has been heard so far, as the store keeps it.
    pub fn recording(&self) -> Recording {
        lock(&self.session).recording()
    }

    pub fn relay(&self) -> Relay {
        Relay::open(self.session.clone())
    }

    /// The frame that moves with the robot, if its transforms have shown one.
    pub fn base_frame(&self) -> Option<String> {
        lock(&self.session).base_frame.name().map(str::to_owned)
    }

    /// Writes every pending clip with what it has. Stopping fires no rule.
    pub fn stop(&self) {
        lock(&self.session).stop();
        if let Some(writer) = lock(&self.writer).take() {
            // Its clips stay marked as pending if it panicked, and the next start says so.
            writer.join().ok();
        }
        self.book.wake();
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        lock(&self.session).stop();
    }
}

/// Keeps a connection to the bridge until the session stops.
fn follow(address: &Address, session: &Mutex<Session>) {
    let mut retry = FIRST_RETRY;
    while lock(session).is_running() {
        let cause = match Connection::open(address) {
            Ok(mut connection) => {
                lock(session).connected(&connection.subprotocol);
                loop {
                    let mut session = lock(session);
                    let Some(drained) = session.is_running().then(|| session.drain(&mut connection)) else { return };
                    drop(session);
                    match drained {
                        // Even the shortest sleep lets the other threads have the session.
                        Ok(pause) => thread::sleep(pause.max(Duration::from_micros(50))),
                        Err(cause) => break cause,
                    }
                    retry = retry.saturating_sub(Duration::from_millis(20)).max(FIRST_RETRY);
                }
            }
            Err(cause) => cause,
        };
        lock(session).disconnected(cause);
        thread::sleep(retry);
        retry = (retry * 2).min(LONGEST_RETRY);
    }
}
