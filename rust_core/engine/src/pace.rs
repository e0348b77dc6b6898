//! Tells a clock that jumped forward from a robot that was merely quiet.

use crate::message::SECOND_NS;

const SHORTEST_JUMP_NS: i64 = 60 * SECOND_NS;
const ALWAYS_A_JUMP_NS: i64 = 86_400 * SECOND_NS;
/// Times the mean step between messages.
const JUMP_STEPS: i64 = 100;

/// Follows the times of all messages since the clock last jumped.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    pub start_ns: i64,
    pub last_ns: i64,
    pub messages: i64,
}

impl Pace {
    /// Returns the stretch that ended, if every topic was quiet for so long that the clock must have jumped.
    /// A silence that a rule's window can span is none: a machine that waits for a timeout is that quiet.
    #[inline]
    pub fn step(&mut self, time_ns: i64, window_ns: i64) -> Option<Self> {
        let gap_ns = time_ns - self.last_ns;
        if self.messages == 0 || (gap_ns > SHORTEST_JUMP_NS && gap_ns > window_ns && self.is_jump(gap_ns)) {
            let ended = std::mem::replace(self, Self { start_ns: time_ns, last_ns: time_ns, messages: 1 });
            return (ended.messages > 0).then_some(ended);
        }
        self.last_ns = time_ns;
        self.messages += 1;
        None
    }

    fn is_jump(&self, gap_ns: i64) -> bool {
        let length_ns = self.last_ns - self.start_ns;
        gap_ns > ALWAYS_A_JUMP_NS || (length_ns > 0 && gap_ns / JUMP_STEPS > length_ns / (self.messages - 1))
    }
}
