//! Clips: one MCAP file holding the window around an incident.

mod annotations;
mod contents;
mod cutter;
mod latched;
mod markers;
mod messages;
mod origin;
mod panels;
mod transforms;
mod writer;

pub use annotations::{Annotations, CHANNELS, EXCERPTS_TOPIC, Note, describe};
pub use contents::{Contents, contents};
pub use cutter::{Cut, Window, cut};
pub use latched::is_latched;
pub(crate) use latched::{Earlier, is_cumulative};
pub use markers::scene_on_frame;
pub use messages::Messages;
pub use panels::{MARKERS_TOPIC, PLOT_TOPIC};
pub(crate) use transforms::Transforms;
pub use writer::Writer;
