//! The decision log: a control loop notes each step, and a background thread takes the steps to the sidecar.
//!
//! This module is public, and the rest of the crate is not.
//!
//! ```
//! use backtrail_io::decision_log::{Decision, DecisionLog, Options};
//!
//! let log = DecisionLog::new(Options::default().server(None))?;
//! let context = log.register_context("pick-2.3", "sha256:9f2c", "arm", "pick-can")?;
//! let id = log.log_step(Decision::new("episode-1", 0, context, 180).action(&[0.1, -0.4]))?;
//! assert_eq!(log.drain()?[0].id, id.as_str());
//! # Ok::<(), backtrail_io::decision_log::Error>(())
//! ```
#![warn(missing_docs)]

mod options;
mod outcome;
mod process;

use std::{env, fmt, iter, sync::Arc, time::Duration};

/// A logged step: the contract's `backtrail.v1.Step`. It may gain fields, so match it with `..`.
pub use backtrail_engine::contract::Step;
use backtrail_engine::decision_log::Queue;
pub use backtrail_engine::decision_log::{Context, Decision, Error, StepId};
pub use options::Options;
pub use outcome::Outcome;

use crate::sender::{Link, Sender};

/// Takes steps from any number of threads. Dropping it closes it, waiting up to a second.
pub struct DecisionLog {
    queue: Arc<Queue>,
    sender: Option<Sender>,
    process: u64,
}

impl DecisionLog {
    /// Takes all the queue's memory and starts the sender. The sidecar need not be up yet.
    pub fn new(options: Options) -> Result<Self, Error> {
        process::prepare();
        let queue = Arc::new(Queue::new(options.sizes)?);
        let token = options.token.or_else(|| env::var("BACKTRAIL_TOKEN").ok());
        let start = |url: String| {
            let link = Link::new(&url, token.as_deref(), options.ca_file.as_deref())?;
            Sender::start(queue.clone(), link, process::next_id().to_string())
        };
        let sender = options.server.map(start).transpose()?;
        Ok(Self { queue, sender, process: process::mark() })
    }

    /// Keeps the names that rarely change, each of at most 1,024 bytes. It locks and allocates, so call it outside the
    /// control loop. The same names give the same context, and an empty one leaves the config's in force.
    pub fn register_context(
        &self,
        policy_version: &str,
        model_hash: &str,
        embodiment: &str,
        task_id: &str,
    ) -> Result<Context, Error> {
        self.sender()?;
        self.queue.register([policy_version, model_hash, embodiment, task_id])
    }

    /// Logs a step and returns its id. It never blocks or allocates, even to refuse.
    ///
    /// A full queue is no error: the step is dropped and counted, and still has an id.
    #[inline(always)]
    pub fn log_step(&self, decision: Decision<'_>) -> Result<StepId, Error> {
        self.sender()?;
        let id = process::next_id();
        self.queue.push(id, &decision, process::now_ns)?;
        Ok(id)
    }

    /// Takes the waiting steps, oldest first. Only for a log with no server.
    pub fn drain(&self) -> Result<Vec<Step>, Error> {
        if self.sender.is_some() {
            return Err(Error::Usage("This log's steps go to the sidecar. To drain them, set server to None.".into()));
        }
        Ok(iter::from_fn(|| self.queue.pop()).take(self.queue.waiting()).collect())
    }

    /// Sends an outcome after the steps logged so far, without waiting for the sidecar. It locks and allocates.
    pub fn report(&self, outcome: Outcome<'_>) -> Result<(), Error> {
        let unsent = || Error::Usage("This log has no server to report to. Give it the sidecar's address.".into());
        self.sender()?.ok_or_else(unsent)?.report(outcome.checked()?)
    }

    /// How many steps and outcomes are lost: to a full queue, to the sidecar's refusal, or by closing too soon.
    pub fn dropped(&self) -> u64 {
        self.queue.dropped() + self.sender().ok().flatten().map_or(0, Sender::dropped)
    }

    /// Why the sender is not getting through now, or else the last thing that the sidecar refused.
    pub fn last_error(&self) -> Option<String> {
        self.sender().map_or_else(|error| Some(error.to_string()), |sender| sender?.last_error())
    }

    /// Waits until the sidecar has acknowledged everything logged and reported so far. With no server it does nothing.
    ///
    /// After [`Error::Undelivered`] the sender keeps trying. [`Error::Refused`] covers the time since the last flush.
    pub fn flush(&self, timeout: Duration) -> Result<(), Error> {
        self.sender()?.map_or(Ok(()), |sender| sender.flush(timeout))
    }

    /// Flushes, then stops the sender. What is left, or logged later, counts as dropped. Closing again does nothing.
    pub fn close(&self, timeout: Duration) -> Result<(), Error> {
        // A forked child has no sender to stop, and the steps are the parent's to deliver.
        self.sender().ok().flatten().map_or(Ok(()), |sender| sender.close(timeout))
    }

    /// Whether this process has a sender at work for the log. For the Python binding.
    #[doc(hidden)]
    pub fn is_open(&self) -> bool {
        self.sender().ok().flatten().is_some_and(Sender::is_open)
    }

    #[inline]
    fn sender(&self) -> Result<Option<&Sender>, Error> {
        match &self.sender {
            Some(_) if self.process != process::mark() => Err(Error::Forked),
            sender => Ok(sender.as_ref()),
        }
    }
}

impl Drop for DecisionLog {
    fn drop(&mut self) {
        let _ = self.close(Duration::from_secs(1));
    }
}

impl fmt::Debug for DecisionLog {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("DecisionLog").field("waiting", &self.queue.waiting()).finish_non_exhaustive()
    }
}
