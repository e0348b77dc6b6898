//! Puts blocks in time order: while streaming where that is enough, else by sorting.

mod breaks;
mod jumps;
mod sorting;
mod streaming;
mod zeros;

use backtrail_engine::message::{Clock, MAX_TIME_NS, Message, SECOND_NS};

pub(crate) use self::sorting::Sorting;
pub(crate) use self::streaming::Streaming;
use crate::block::{Block, Pool};
use crate::error::{Halt, proceed};
use crate::{Error, Sink};

/// How far one channel may lag behind another in an ordinary recording.
const LAG_NS: i64 = 2 * SECOND_NS;
/// A channel that steps back on itself by no more than this has jitter, never a clock jump.
const JITTER_NS: i64 = 50_000_000;
/// A recording whose earliest stamp is later than this did not start at zero.
const NEAR_ZERO_NS: i64 = 60 * SECOND_NS;

pub(crate) trait Order {
    fn take<S: Sink>(&mut self, block: Block, outlet: &mut Outlet<S>) -> Result<(), Halt>;
    /// The blocks that follow come from another file.
    fn next_file(&mut self) {}
    /// `share` of the source has been read.
    fn progress<S: Sink>(&mut self, share: f64, outlet: &mut Outlet<S>) -> Result<(), Error>;
    /// Gives out all that is held, at the end of an episode or, if `is_last`, of the source.
    fn flush<S: Sink>(&mut self, outlet: &mut Outlet<S>, is_last: bool) -> Result<(), Halt>;
}

/// The sink, and what it asked for.
pub(crate) struct Outlet<'a, S> {
    pub sink: &'a mut S,
    /// By channel: whether the sink wants the payloads.
    pub wanted: Vec<bool>,
    pub clock: Clock,
    pub pool: &'a Pool,
}

impl<S: Sink> Outlet<'_, S> {
    #[inline]
    fn give(&mut self, message: &Message, stamped: bool) -> Result<(), Error> {
        if stamped {
            return proceed(self.sink.message(message));
        }
        self.sink.unstamped(message);
        Ok(())
    }
}

/// The time by `clock`, then the other stamp. Given those two, it gives back the log time and the publish time.
#[inline]
fn by_clock(clock: Clock, log_time_ns: i64, publish_time_ns: i64) -> (i64, i64) {
    match clock {
        Clock::LogTime => (log_time_ns, publish_time_ns),
        Clock::PublishTime => (publish_time_ns, log_time_ns),
    }
}

/// Whether a stamp is a time whatever the rest of the recording holds. Zero may be one.
#[inline]
fn is_time(stamp_ns: i64) -> bool {
    (1..=MAX_TIME_NS).contains(&stamp_ns)
}

/// A message in the index that sorting keeps.
#[derive(Clone, Copy, Debug)]
struct Slot {
    time_ns: i64,
    other_ns: i64,
    /// In the spool.
    offset: u64,
    size: u32,
    channel: u32,
}
