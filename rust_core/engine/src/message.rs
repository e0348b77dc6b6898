//! What every source is reduced to.

use std::collections::BTreeMap;

pub const SECOND_NS: i64 = 1_000_000_000;
/// Later stamps (past the year 2116) count as missing, so adding a window to a time cannot overflow.
pub const MAX_TIME_NS: i64 = 1 << 62;

/// Channel metadata: a JSON array naming the fields that only count or time the rows of a table.
pub const BOOKKEEPING_KEY: &str = "backtrail.bookkeeping";

/// A topic with its encoding and schema, in MCAP's terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Channel {
    pub topic: String,
    pub message_encoding: String,
    pub schema_name: String,
    pub schema_encoding: String,
    pub schema: Vec<u8>,
    pub metadata: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// Channels count from 0, in the order in which they were announced.
    pub channel: usize,
    /// The log time or the publish time, as [`Clock`] chose.
    pub time_ns: i64,
    pub log_time_ns: i64,
    pub publish_time_ns: i64,
    /// The length of the payload, even where `data` was not asked for and is empty.
    pub size: usize,
    pub data: &'a [u8],
}

/// Which of a message's two stamps is its time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clock {
    #[default]
    LogTime,
    PublishTime,
}

/// A topic's name without its leading slash, which configs and formats differ on.
pub fn bare_topic(name: &str) -> &str {
    name.trim_start_matches('/')
}

pub fn same_topic(first: &str, second: &str) -> bool {
    bare_topic(first) == bare_topic(second)
}
