//! Backtrail's engine: messages and ticks go in, events come out. It does no I/O and reads no clock.

mod attribution;
pub mod baseline;
pub mod calibration;
pub mod config;
pub mod contract;
pub mod decision_log;
pub mod decode;
pub mod engine;
pub mod evidence;
pub mod frames;
mod glossary;
mod history;
pub mod json;
pub mod message;
pub mod moments;
mod pace;
mod parameters;
pub mod path;
pub mod ring;
pub mod rules;
pub mod run;
pub mod series;
pub mod spread;
mod survey;
mod topics;
pub mod words;

pub use topics::undecoded;
