//! The decision log's queue. `backtrail_io::decision_log` adds the clock, the ids and the sender, and is what users see.

mod contexts;
mod error;
mod id;
mod queue;

pub use contexts::Context;
pub use error::Error;
pub use id::StepId;
pub use queue::{Queue, Sizes};

pub const MAX_EPISODE_BYTES: usize = 128;
pub const MAX_POINTERS: usize = 16;
/// For each name of a context, and an outcome's decision id.
pub const MAX_NAME_BYTES: usize = 1024;

/// One step as the control loop gives it. It borrows everything, so making one allocates nothing.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Decision<'a> {
    episode: &'a str,
    index: u64,
    context: Context,
    inference_us: u64,
    action: &'a [f64],
    confidence: Option<f64>,
    pointers: &'a [&'a str],
    time_ns: Option<i64>,
}

impl<'a> Decision<'a> {
    /// Step number `index` of `episode` (at most 128 bytes), which took the policy `inference_us` microseconds.
    #[inline]
    pub fn new(episode: &'a str, index: u64, context: Context, inference_us: u64) -> Self {
        Self { episode, index, context, inference_us, action: &[], confidence: None, pointers: &[], time_ns: None }
    }

    /// What the policy chose. Give a chunk of actions row after row.
    #[inline]
    pub fn action(self, action: &'a [f64]) -> Self {
        Self { action, ..self }
    }

    /// The policy's own confidence, from 0 to 1.
    #[inline]
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence: Some(confidence), ..self }
    }

    /// Where the step's large payloads are, such as an image's path or URL. At most 16.
    #[inline]
    pub fn pointers(self, pointers: &'a [&'a str]) -> Self {
        Self { pointers, ..self }
    }

    /// The step's time on the robot's clock, where that is not this computer's Unix time.
    #[inline]
    pub fn time_ns(self, time_ns: i64) -> Self {
        Self { time_ns: Some(time_ns), ..self }
    }
}

/// The time to send. The contract reads zero as now, so a simulated clock's first instant becomes 1 ns.
#[inline]
pub fn stamp(given_ns: Option<i64>, now_ns: impl FnOnce() -> i64) -> Result<i64, Error> {
    match given_ns.unwrap_or_else(now_ns) {
        time_ns @ ..0 => Err(Error::NegativeTime(time_ns)),
        time_ns => Ok(time_ns.max(1)),
    }
}

#[inline]
pub fn within(what: &'static str, size: usize, limit: usize, advice: &'static str) -> Result<(), Error> {
    if size > limit { Err(Error::TooLarge { what, size, limit, advice }) } else { Ok(()) }
}
