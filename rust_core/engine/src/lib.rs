//! Backtrail's engine: messages and ticks go in, events come out. It does no I/O and reads no clock.

pub mod contract;
pub mod decode;
pub mod message;
pub mod path;
pub mod words;
