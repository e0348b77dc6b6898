//! Where messages come from.

use std::ops::Range;
use std::path::PathBuf;

use backtrail_engine::contract::Finding;
use backtrail_engine::message::Channel;

use crate::Error;

/// Messages in the order in which they were written, one entry each in the first three columns.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub channels: Vec<u32>,
    /// The log time, which is also the publish time.
    pub times_ns: Vec<i64>,
    pub sizes: Vec<u32>,
    /// The payloads, end to end.
    pub data: Vec<u8>,
    /// The share of the recording read so far.
    pub progress: f64,
}

#[derive(Clone, Debug)]
pub enum Piece {
    /// Batches refer to the channel by this id, which a later channel may reuse.
    Channel(u32, Channel),
    Batch(Batch),
    /// It may be zstd-compressed as a whole. `progress` is the share of the recording before and after it.
    McapFile {
        path: PathBuf,
        progress: (f64, f64),
        /// Only the chunks in these ascending ranges of bytes are read. Their channels come from the summary.
        only: Option<Vec<Range<u64>>>,
    },
    /// The messages that follow have a clock of their own.
    Episode {
        name: String,
        task: String,
    },
    Finding(Finding),
}

pub trait Source {
    /// Called before every pass, the first too.
    fn rewind(&mut self) -> Result<(), Error>;

    fn next(&mut self) -> Result<Option<Piece>, Error>;

    /// The chance to supply a missing definition. Called once per distinct channel and pass, also for
    /// those inside MCAP files.
    fn complete(&mut self, channel: Channel) -> Result<Channel, Error> {
        Ok(channel)
    }
}
