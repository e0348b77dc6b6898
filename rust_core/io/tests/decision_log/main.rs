//! The decision log, through its public module only.
#![allow(clippy::unwrap_used)]

mod allocations;
mod logging;
mod mock;
mod sending;
