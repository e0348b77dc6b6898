//! The session's side of the bridge: its gaps, and what a message means when it is the first after one.

use std::{
    collections::VecDeque,
    ops::Range,
    time::{Duration, Instant},
};

use backtrail_engine::{
    contract::{Gap, OUTCOMES_TOPIC, STEPS_TOPIC},
    message::{Channel, MAX_TIME_NS, Message, SECOND_NS},
};

use super::session::{JUMP_BACK_NS, Session};
use crate::bridge::{Connection, Listener};

const MOST_GAPS: usize = 100;
/// Only a simulation that has just begun can mean a time of zero.
const SIMULATION_START_NS: i64 = 60 * SECOND_NS;
/// A bridge that has restarted may take this long to find a topic again.
const DISCOVERY_NS: i64 = 5 * SECOND_NS;

#[derive(Default)]
pub(super) struct Link {
    pub url: String,
    /// The subprotocol, while connected.
    pub connection: Option<String>,
    pub cause: String,
    /// Each with its span on the ring's clock, which a jump does not confuse.
    pub gaps: VecDeque<(Gap, Range<i64>)>,
    /// See [`Connection::caught_up`].
    pub caught_up: Option<Instant>,
    /// Nothing new has come since it connected.
    pub is_fresh: bool,
    /// When its first message came. From then on, only its stamps move the robot's clock.
    pub first_heard: Option<Instant>,
    /// When it last said that it was dropping messages, on the ring's clock.
    pub overflowed_ns: Option<i64>,
}

impl Session {
    pub fn connected(&mut self, subprotocol: &str) {
        if let Some(link) = &mut self.link {
            (link.connection, link.is_fresh) = (Some(subprotocol.to_owned()), true);
        }
        let pushed: Vec<_> = self.declared.values().collect();
        self.topics.iter_mut().enumerate().for_each(|(number, topic)| topic.is_advertised = pushed.contains(&&number));
        self.taps.offers += 1;
    }

    pub fn drain(&mut self, connection: &mut Connection) -> Result<Duration, String> {
        self.now = Instant::now();
        if std::mem::take(&mut self.taps.has_new_demand) {
            connection.resubscribe(self)?;
        }
        let drained = connection.drain(self);
        self.link.iter_mut().for_each(|link| link.caught_up = Some(connection.caught_up));
        drained
    }

    /// Losing the bridge is one event, however many tries it takes to get it back.
    pub fn disconnected(&mut self, cause: String) {
        let Some(link) = &mut self.link else { return };
        let is_in_gap = link.gaps.back().is_some_and(|(gap, _)| gap.end_ns == 0);
        let was_connected = link.connection.take().is_some();
        if was_connected {
            self.engine.pause();
        }
        if was_connected && !is_in_gap {
            self.counters.bridge_losses += 1;
            let start_ns = self.clock.newest_ns().unwrap_or(0);
            let gap = Gap { start_ns, end_ns: 0, cause: cause.clone() };
            link.gaps.push_back((gap, start_ns + self.clock.ring_shift_ns..i64::MAX));
            link.gaps.drain(..link.gaps.len().saturating_sub(MOST_GAPS));
        }
        link.cause = cause;
    }

    /// Takes the first new message of this connection.
    #[cold]
    fn resume(&mut self, message: &Message) {
        let time_ns = message.time_ns;
        if self.clock.newest_ns().is_some_and(|newest_ns| newest_ns - time_ns > JUMP_BACK_NS) {
            self.jump_back(time_ns);
        }
        let Some(link) = &mut self.link else { return };
        (link.is_fresh, link.first_heard) = (false, link.first_heard.or(Some(self.now)));
        if let Some((gap, span_ns)) = link.gaps.back_mut().filter(|(gap, _)| gap.end_ns == 0) {
            (gap.end_ns, span_ns.end) = (time_ns.max(1), time_ns + self.clock.ring_shift_ns);
        }
        self.take(message, true);
        let (topics, now_ns) = (&self.topics, self.clock.newest_ns().unwrap_or(time_ns));
        self.engine.resume(now_ns, |named| {
            let is_offered = topics.iter().any(|topic| topic.named == Some(named) && topic.is_advertised);
            if is_offered { 0 } else { DISCOVERY_NS }
        });
    }
}

impl Listener for Session {
    fn advertised(&mut self, channel: Channel) -> Option<usize> {
        // Another sidecar's annotations would pass for this one's.
        if channel.topic.starts_with("/backtrail/") && ![OUTCOMES_TOPIC, STEPS_TOPIC].contains(&channel.topic.as_str())
        {
            return None;
        }
        let number = self.channel(channel)?;
        self.topics[number].advertise();
        self.taps.offers += 1;
        Some(number)
    }

    fn wants(&self, channel: usize) -> bool {
        self.topics[channel].is_subscribed() || self.topics[channel].is_relayed
    }

    fn withdrawn(&mut self, channel: usize) {
        self.topics[channel].is_advertised = false;
        self.taps.offers += 1;
    }

    fn message(&mut self, channel: usize, time_ns: i64, data: &[u8]) {
        let message = |time_ns| Message {
            channel,
            time_ns,
            log_time_ns: time_ns,
            publish_time_ns: time_ns,
            size: data.len(),
            data,
        };
        if !self.topics[channel].is_subscribed() {
            // A viewer's choice of topics must not change an incident, so neither the clock nor the ring sees it.
            return self.relay_only(&message(time_ns.clamp(0, self.clock.at(self.now) + SECOND_NS)));
        }
        let (newest_ns, topic) = (self.clock.newest_ns(), &mut self.topics[channel]);
        let may_be_zero = newest_ns.is_some_and(|newest_ns| newest_ns <= SIMULATION_START_NS);
        if !(0..=MAX_TIME_NS).contains(&time_ns) || (time_ns == 0 && !may_be_zero) {
            // As in a file, no rule sees a message without a time. It may be latched, so it is kept.
            topic.unstamped += 1;
            return self.keep(&message(newest_ns.unwrap_or(0)));
        }
        if topic.is_replaying(time_ns) {
            return self.keep(&message(time_ns));
        }
        let is_fresh = self.link.as_ref().is_some_and(|link| link.is_fresh);
        if !is_fresh {
            self.take(&message(time_ns), true);
        } else if topic.seems_latched() && Some(time_ns) <= newest_ns {
            // Its stamp says nothing about the time now.
            self.take(&message(time_ns), false);
        } else {
            self.resume(&message(time_ns));
        }
    }

    fn malformed(&mut self) {
        self.counters.malformed += 1;
        self.book.complain("The bridge sent frames that are not of the Foxglove protocol; they were left out.".into());
    }

    fn complaint(&mut self, text: String) {
        // The protocol has no code for it. foxglove_bridge says "Send buffer limit reached".
        if let Some(link) = self.link.as_mut().filter(|_| text.to_lowercase().contains("buffer")) {
            link.overflowed_ns = self.clock.newest_ns().map(|newest_ns| newest_ns + self.clock.ring_shift_ns);
        }
        self.book.complain(format!("The bridge says: {text}"));
    }
}
