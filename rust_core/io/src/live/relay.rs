//! Copies chosen topics out of the session, for viewers. A topic that nobody wants costs one branch a message.

use std::{
    collections::{BTreeMap, HashSet, VecDeque},
    sync::{Arc, Mutex},
    time::Instant,
};

use backtrail_engine::{
    contract::Role,
    message::{Channel, Message},
};

use super::{lock, session::Session, topic::LATCHED_MESSAGES};
use crate::clip::{Earlier, is_latched};

/// What may wait for one relay. Past it the oldest go, and are counted.
const MOST_WAITING_BYTES: usize = 32 << 20;
/// About what a waiting message costs besides its payload, here and in Python.
const OVERHEAD_BYTES: usize = 200;

pub struct Relayed {
    pub channel: usize,
    pub time_ns: i64,
    pub data: Vec<u8>,
}

#[derive(Default)]
pub struct Batch {
    /// The latest stamp, or the wall's time before the first. It goes back only when the robot's clock does.
    pub time_ns: i64,
    /// One for each topic on offer, when that may have changed.
    pub channels: Option<Vec<(usize, Arc<Channel>)>>,
    pub messages: VecDeque<Relayed>,
    pub dropped: u64,
}

#[derive(Default)]
struct Tap {
    topics: HashSet<String>,
    waiting: VecDeque<Relayed>,
    bytes: usize,
    dropped: u64,
    /// [`Taps::offers`] when it was last given the channels.
    told: Option<u64>,
}

#[derive(Default)]
pub(super) struct Taps {
    open: BTreeMap<u64, Tap>,
    next: u64,
    /// Rises whenever the channels on offer may have changed.
    pub offers: u64,
    /// The bridge has yet to hear which topics are now wanted.
    pub has_new_demand: bool,
}

impl Taps {
    pub fn want(&self, topic: &str) -> bool {
        self.open.values().any(|tap| tap.topics.contains(topic))
    }

    pub fn put(&mut self, topic: &str, message: &Message) {
        for tap in self.open.values_mut().filter(|tap| tap.topics.contains(topic)) {
            tap.bytes += message.data.len() + OVERHEAD_BYTES;
            while tap.bytes > MOST_WAITING_BYTES
                && let Some(oldest) = tap.waiting.pop_front()
            {
                tap.bytes -= oldest.data.len() + OVERHEAD_BYTES;
                tap.dropped += 1;
            }
            let Message { channel, time_ns, data, .. } = *message;
            tap.waiting.push_back(Relayed { channel, time_ns, data: data.to_vec() });
        }
    }
}

/// Whether the last of so many messages is still in force. A bridge does not say which topics are latched.
fn stays_in_force(channel: &Channel, messages: u64) -> bool {
    is_latched(channel) || messages <= LATCHED_MESSAGES || channel.schema_name.ends_with("OccupancyGrid")
}

impl Session {
    /// Takes a message of a topic that the config leaves out.
    pub(super) fn relay_only(&mut self, message: &Message) {
        let topic = &mut self.topics[message.channel];
        if topic.is_relayed {
            self.taps.put(&topic.channel.topic, message);
            let (count, earlier) = &mut topic.borrowed;
            *count += 1;
            if topic.transforms.is_some() {
                earlier.keep_distinct(0, message);
            } else if stays_in_force(&topic.channel, *count) {
                earlier.keep_last(0, message);
            } else {
                earlier.kept.clear();
            }
        }
    }

    fn follow_demand(&mut self) {
        for topic in &mut self.topics {
            topic.is_relayed = self.taps.want(&topic.channel.topic);
            if !topic.is_relayed {
                topic.borrowed = Default::default();
            }
        }
        self.taps.has_new_demand = true;
    }

    fn offered(&self) -> Vec<(usize, Arc<Channel>)> {
        let advertised = (0..self.topics.len()).filter(|&number| self.topics[number].is_advertised);
        let numbers = advertised.chain(self.declared.values().copied());
        let latest: BTreeMap<_, _> = numbers.map(|number| (&self.topics[number].channel.topic, number)).collect();
        latest.into_values().map(|number| (number, self.topics[number].channel.clone())).collect()
    }

    fn latched(&self, channel: usize) -> Option<Vec<Relayed>> {
        let topic = self.topics.get(channel)?;
        let copies = |earlier: &Earlier| {
            earlier
                .kept
                .iter()
                .map(|kept| Relayed { channel, time_ns: kept.log_time_ns, data: kept.data.clone() })
                .collect()
        };
        if !topic.borrowed.1.kept.is_empty() {
            return Some(copies(&topic.borrowed.1));
        }
        if let Some(transforms) = &topic.transforms {
            return Some(copies(transforms));
        }
        // A viewer would show an old trigger as if it had just fired.
        let is_trigger = topic.named.is_some_and(|named| self.config.role(named) == Role::Outcome);
        if !is_latched(&topic.channel) && (is_trigger || !stays_in_force(&topic.channel, topic.messages)) {
            return None;
        }
        let (ring, mut data) = (lock(&self.ring), Vec::new());
        let last = std::iter::successors(ring.first(channel), |record| ring.after(channel, record)).last()?;
        ring.copy(channel, &last, &mut data).then(|| vec![Relayed { channel, time_ns: last.stamps.log_ns, data }])
    }
}

/// One consumer's tap. It holds messages until [`Relay::close`].
pub struct Relay {
    session: Arc<Mutex<Session>>,
    id: u64,
}

impl Relay {
    pub(super) fn open(session: Arc<Mutex<Session>>) -> Self {
        let id = {
            let taps = &mut lock(&session).taps;
            taps.next += 1;
            taps.open.insert(taps.next, Tap::default());
            taps.next
        };
        Self { session, id }
    }

    /// Replaces the wanted topics. They need not exist yet.
    pub fn want(&self, topics: Vec<String>) {
        let mut session = lock(&self.session);
        if let Some(tap) = session.taps.open.get_mut(&self.id) {
            tap.topics = topics.into_iter().collect();
        }
        session.follow_demand();
    }

    /// What has come since the last call.
    pub fn take(&self) -> Batch {
        let mut session = lock(&self.session);
        let time_ns = session.clock.newest_ns().unwrap_or_else(|| session.clock.at(Instant::now()));
        let offers = Some(session.taps.offers);
        let Some(tap) = session.taps.open.get_mut(&self.id) else { return Batch { time_ns, ..Batch::default() } };
        let (messages, dropped) = (std::mem::take(&mut tap.waiting), std::mem::take(&mut tap.dropped));
        tap.bytes = 0;
        let has_changed = std::mem::replace(&mut tap.told, offers) != offers;
        Batch { time_ns, channels: has_changed.then(|| session.offered()), messages, dropped }
    }

    /// The earlier messages of a channel that a late viewer needs.
    pub fn latched(&self, channel: usize) -> Vec<Relayed> {
        lock(&self.session).latched(channel).unwrap_or_default()
    }

    pub fn close(&self) {
        let mut session = lock(&self.session);
        session.taps.open.remove(&self.id);
        session.follow_demand();
    }
}
