//! Clips: one MCAP file holding the window around an incident.

mod annotations;
mod cutter;
mod latched;
mod origin;
mod writer;

pub use annotations::Annotations;
pub use cutter::{Cut, Window, cut};
pub use latched::is_latched;
pub use writer::Writer;
