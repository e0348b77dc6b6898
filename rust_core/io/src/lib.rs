//! Reads and writes MCAP, and plays any source to a sink in time order.

mod block;
pub mod bridge;
pub mod clip;
mod damage;
pub mod decision_log;
mod error;
pub mod live;
mod narrowed;
mod order;
mod player;
mod reader;
mod sender;
mod sink;
mod source;
mod spool;

pub use error::Error;
pub use narrowed::Narrowed;
pub use player::{Options, play};
pub use sink::{ClipOrigin, Sink};
pub use source::{Batch, Piece, Source};

/// The largest chunk, record or payload that is read. No length field can allocate more.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
/// The most messages of one episode that are put in order when they are not, at about 50 bytes of memory each.
pub const MAX_SORTED_MESSAGES: usize = 100_000_000;
