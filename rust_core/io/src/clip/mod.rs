//! Clips: one MCAP file holding the window around an incident.

mod annotations;
mod contents;
mod cutter;
mod latched;
mod origin;
mod writer;

pub use annotations::Annotations;
pub use contents::{Contents, contents};
pub use cutter::{Cut, Window, cut};
pub(crate) use latched::Earlier;
pub use latched::is_latched;
pub use writer::Writer;
