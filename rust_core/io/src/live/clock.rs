//! The robot's clock, as its messages show it.

use std::time::{Duration, Instant, SystemTime};

use backtrail_engine::message::SECOND_NS;

/// A robot's clock this far from the wall's is another clock: simulated, or that of a replay.
const OTHER_CLOCK_NS: i64 = 5 * SECOND_NS;
/// Steps up to this old were stamped by the wall's clock, and waited for the sidecar.
const LONGEST_OUTAGE_NS: i64 = 30 * 86_400 * SECOND_NS;

#[derive(Default)]
pub struct RobotClock {
    /// The latest stamp, and when it arrived.
    pub newest: Option<(i64, Instant)>,
    /// Added to a stamp, it gives a time that never jumps back.
    pub ring_shift_ns: i64,
    /// When it last jumped back, on the ring's clock.
    pub jumped_ns: i64,
    /// Whether a message's own stamp has set it, and not only steps.
    pub is_led: bool,
}

pub fn nanos(duration: Duration) -> i64 {
    duration.as_nanos() as i64
}

fn wall_ns() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, nanos)
}

impl RobotClock {
    pub fn newest_ns(&self) -> Option<i64> {
        self.newest.map(|(time_ns, _)| time_ns)
    }

    /// What it would have read at some moment, running at the wall's speed since its latest stamp.
    pub fn at(&self, moment: Instant) -> i64 {
        self.newest
            .map_or_else(wall_ns, |(time_ns, arrived)| time_ns + nanos(moment.saturating_duration_since(arrived)))
    }

    /// What it reads now. That is later than `at` while only steps that waited out an outage have set it.
    pub fn present(&self, now: Instant) -> i64 {
        let (robot_ns, wall_ns) = (self.at(now), wall_ns());
        if !self.is_led && (0..LONGEST_OUTAGE_NS).contains(&(wall_ns - robot_ns)) { wall_ns } else { robot_ns }
    }

    pub fn quiet(&self, now: Instant) -> Duration {
        self.newest.map_or(Duration::MAX, |(_, arrived)| now.saturating_duration_since(arrived))
    }

    pub fn see(&mut self, time_ns: i64, now: Instant) {
        if self.newest_ns().is_none_or(|newest_ns| time_ns >= newest_ns) {
            self.newest = Some((time_ns, now));
        }
    }

    /// The ring's clock goes on from where the wall had taken it, since a clip may reach that far.
    pub fn jump_back(&mut self, time_ns: i64, now: Instant) {
        self.ring_shift_ns += self.at(now) - time_ns + 1;
        (self.newest, self.jumped_ns) = (None, time_ns + self.ring_shift_ns);
    }

    /// Whether a stamp is not of the wall's clock, which stands in until the first message.
    pub fn is_other(&self, time_ns: i64) -> bool {
        (time_ns - wall_ns()).abs() > OTHER_CLOCK_NS
    }

    /// A time from another program. Zero is now, and a wall time is moved onto the robot's clock where that is another.
    pub fn translate(&self, time_ns: i64, now: Instant) -> i64 {
        let (robot_ns, wall_ns) = (self.present(now), wall_ns());
        let is_wall_time =
            (robot_ns - wall_ns).abs() > OTHER_CLOCK_NS && (time_ns - wall_ns).abs() < (time_ns - robot_ns).abs();
        match time_ns {
            0 => robot_ns,
            _ if is_wall_time => (time_ns - wall_ns + robot_ns).max(1),
            _ => time_ns,
        }
    }
}
