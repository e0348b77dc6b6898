//! The crate through its public API. The `mcap` crate's own reader and writer are the independent side.
#![allow(clippy::unwrap_used)]

mod clips;
mod damage;
mod disorder;
mod jumps;
mod reading;
mod recordings;
mod stamps;
