//! One channel of a live robot: its limits, its counts, and its static transforms.

use std::{sync::Arc, time::Instant};

use backtrail_engine::{
    config::{Config, Limit},
    message::{Channel, Message},
    undecoded,
};

use crate::clip::{Earlier, Transforms, is_latched};

/// Rates are counted over one to two of these.
const RATE_WINDOW_S: f64 = 3.0;
/// A bridge does not say which topics are latched. One that has had so few messages is taken to be.
pub const LATCHED_MESSAGES: u64 = 10;

#[derive(Clone, Copy)]
struct Mark {
    at: Instant,
    messages: u64,
    bytes: u64,
}

pub struct Topic {
    pub channel: Arc<Channel>,
    /// Its index among the topics that the config names.
    pub named: Option<usize>,
    /// Whether clips hold it. A topic that only rules need is subscribed and not kept.
    pub is_kept: bool,
    pub is_advertised: bool,
    pub undecoded: Option<String>,
    limit: Limit,
    next_kept_ns: i64,
    pub messages: u64,
    pub bytes: u64,
    /// The first and last stamp, and when the last arrived.
    pub seen: Option<(i64, i64, Instant)>,
    /// Its last stamp before it was subscribed to again.
    pub replays_until_ns: Option<i64>,
    pub unstamped: u64,
    pub limited: u64,
    /// On the ring's clock.
    pub limited_ns: Option<i64>,
    /// Each publisher of static transforms sends its own, so all that differ are kept, outside the ring.
    pub transforms: Option<Earlier>,
    /// Set for a channel of transforms.
    pub frames: Option<Box<Transforms>>,
    /// A relay wants it.
    pub is_relayed: bool,
    /// While only a relay has it subscribed: how many messages came, and what a late viewer may need of them.
    pub borrowed: (u64, Earlier),
    marks: [Mark; 2],
}

impl Topic {
    pub fn new(channel: Channel, config: &Config) -> Self {
        Self {
            named: config.wanted.find(&channel.topic),
            is_kept: config.clip.keeps(&channel.topic, is_latched(&channel)),
            is_advertised: true,
            undecoded: undecoded(&channel),
            limit: config.clip.limit(&channel.topic),
            next_kept_ns: i64::MIN,
            messages: 0,
            bytes: 0,
            seen: None,
            replays_until_ns: None,
            unstamped: 0,
            limited: 0,
            limited_ns: None,
            transforms: channel.topic.ends_with("tf_static").then(Earlier::default),
            frames: Transforms::of(&channel),
            is_relayed: false,
            borrowed: Default::default(),
            marks: [Mark { at: Instant::now(), messages: 0, bytes: 0 }; 2],
            channel: Arc::new(channel),
        }
    }

    pub fn is_subscribed(&self) -> bool {
        self.is_kept || self.named.is_some()
    }

    pub fn advertise(&mut self) {
        self.is_advertised = true;
        self.replays_until_ns = self.seen.map(|(_, last_ns, _)| last_ns);
    }

    pub fn seems_latched(&self) -> bool {
        let is_rare = (1..=LATCHED_MESSAGES).contains(&self.messages);
        is_rare || is_latched(&self.channel) || self.channel.topic.ends_with("rosout")
    }

    /// A bridge may give a new subscriber the latched messages with their old stamps. Rules have seen those.
    pub fn is_replaying(&mut self, time_ns: i64) -> bool {
        self.replays_until_ns = self
            .replays_until_ns
            .filter(|&until_ns| time_ns == until_ns || (time_ns < until_ns && self.seems_latched()));
        self.replays_until_ns.is_some()
    }

    /// Counts a message, and returns whether it goes into the ring.
    pub fn admit(&mut self, message: &Message, ring_ns: i64, now: Instant) -> bool {
        self.messages += 1;
        self.bytes += message.size as u64;
        self.seen = Some((self.seen.map_or(message.time_ns, |(first_ns, ..)| first_ns), message.time_ns, now));
        if let Some(transforms) = &mut self.transforms
            && transforms.kept.iter().all(|kept| kept.data != message.data)
        {
            transforms.keep_distinct(ring_ns as u64, message);
        }
        let is_too_soon = self.limit.period_ns > 0 && ring_ns < self.next_kept_ns;
        if self.is_kept && (is_too_soon || message.size as u64 > self.limit.max_bytes) {
            (self.limited, self.limited_ns) = (self.limited + 1, Some(ring_ns));
            return false;
        }
        // Counting from when it was due keeps the rate at the limit when stamps jitter.
        self.next_kept_ns = self.next_kept_ns.max(ring_ns - self.limit.period_ns / 2) + self.limit.period_ns;
        self.is_kept
    }

    pub fn mark(&mut self, now: Instant) {
        if (now - self.marks[1].at).as_secs_f64() >= RATE_WINDOW_S {
            self.marks = [self.marks[1], Mark { at: now, messages: self.messages, bytes: self.bytes }];
        }
    }

    /// Messages and bytes a second.
    pub fn rates(&self, now: Instant) -> (f64, f64) {
        let Mark { at, messages, bytes } = self.marks[0];
        let seconds = (now - at).as_secs_f64().max(0.1);
        ((self.messages - messages) as f64 / seconds, (self.bytes - bytes) as f64 / seconds)
    }
}
