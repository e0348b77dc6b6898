//! Where messages go.

use std::ops::ControlFlow;

use backtrail_engine::message::{Channel, Message};

/// The recording that a clip was cut from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClipOrigin {
    pub fingerprint: String,
    pub episode: String,
    /// The first message of that recording or episode.
    pub start_ns: i64,
}

/// Every message of a source reaches exactly one of [`Sink::message`] and [`Sink::unstamped`].
pub trait Sink {
    /// Forget everything: the pass starts again, channels included.
    fn restart(&mut self);

    /// Channels count from 0 in this order, and identical ones are announced once. Returns whether the
    /// sink wants the payloads.
    fn channel(&mut self, channel: &Channel) -> bool;

    fn episode(&mut self, name: &str, task: &str);

    /// The file is a clip. Called before any message.
    fn origin(&mut self, _origin: &ClipOrigin) {}

    /// The clock jumped back, and times ascend again from `to_ns`.
    fn jump_back(&mut self, from_ns: i64, to_ns: i64);

    /// Times never decrease between jumps and episodes, and equal times keep the order of the file.
    fn message(&mut self, message: &Message) -> ControlFlow<()>;

    /// A message from before the part that [`crate::Narrowed`] lets through. These come before any other.
    fn earlier(&mut self, _message: &Message) {}

    /// A message with no usable time. It follows the message that precedes it in the file.
    fn unstamped(&mut self, message: &Message);

    /// Called once per block, with a share from 0 to 1.
    fn progress(&mut self, share: f64) -> ControlFlow<()>;
}
