//! The path of every live message: into the ring, then through the engine. It allocates nothing.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use backtrail_engine::{
    config::Config,
    contract::{Counters, Gap, OUTCOMES_TOPIC, STEPS_TOPIC},
    engine::{Engine, Event},
    message::{Channel, MAX_TIME_NS, Message, SECOND_NS},
    ring::{Horizons, Ring, Stamps},
    words,
};

use super::{Settings, book::Book, clips::ClipWriter, clock::RobotClock, lock, pending::Pending, topic::Topic};
use crate::bridge::{Connection, Listener};

const MOST_CHANNELS: usize = 10_000;
const MOST_GAPS: usize = 100;
/// How long after an outcome it may be reported and still get its whole window.
const LATE_REPORT_NS: i64 = 60 * SECOND_NS;
/// A firing waits at most this long on the robot's clock, however fast that runs.
const GRACE_NS: i64 = SECOND_NS / 2;
/// A channel that steps back on itself by more than this shows that the clock did.
const JUMP_BACK_NS: i64 = SECOND_NS / 2;
/// A message later than this has missed the firings that it came before.
const LATE_NS: i64 = SECOND_NS / 25;
/// Senders batch, so without a bridge time runs on by itself only after this much quiet.
const BATCHING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Link {
    pub url: String,
    /// The subprotocol, while connected.
    pub connection: Option<String>,
    pub cause: String,
    pub gaps: VecDeque<Gap>,
    /// See [`Connection::caught_up`].
    caught_up: Option<Instant>,
    /// No message has come since it connected.
    is_fresh: bool,
    has_spoken: bool,
}

pub struct Session {
    pub(super) config: Arc<Config>,
    pub(super) engine: Engine,
    pub(super) ring: Arc<Mutex<Ring>>,
    pub(super) book: Arc<Book>,
    pub(super) clock: RobotClock,
    pub(super) link: Option<Link>,
    /// By channel, which is also the ring's lane and the engine's channel.
    pub(super) topics: Vec<Topic>,
    channels: HashMap<Channel, usize>,
    /// The channel that senders last declared for each topic.
    pub(super) declared: HashMap<String, usize>,
    pub(super) counters: Counters,
    pub(super) pending: Pending,
    pub(super) recorded_ns: i64,
    complete: Box<dyn Fn(Channel) -> Channel + Send>,
    /// How far back a clip can reach from the latest message.
    reach_ns: i64,
    /// Read once for a whole batch of messages.
    pub(super) now: Instant,
    /// The robot's time at the last tick.
    ticked_ns: i64,
    pub(super) started: Instant,
}

impl Session {
    /// The writer must be run, on another thread.
    pub fn new(settings: Settings) -> Result<(Self, ClipWriter), String> {
        let Settings { config, config_text, mut context, clips, bridge, complete } = settings;
        let capacity = config.clip.max_memory_bytes;
        let ring = usize::try_from(capacity).ok().and_then(Ring::new);
        let ring = ring.ok_or_else(|| {
            format!("{}: `max_memory` of {capacity} bytes is more than this machine has.", config.name)
        })?;
        let (ring, book) = (Arc::new(Mutex::new(ring)), Arc::<Book>::default());
        let (pending, jobs, held_ns) = Pending::new();
        let writer = ClipWriter { jobs, ring: ring.clone(), book: book.clone(), held_ns, folder: clips, config_text };
        (context.grace_ns, context.late_ns) = (GRACE_NS, LATE_REPORT_NS);
        let held_for_ns = config.rules.iter().map(|rule| rule.for_ns).max().unwrap_or(0);
        let session = Self {
            engine: Engine::new(config.clone(), context),
            reach_ns: config.clip.before_ns + held_for_ns + GRACE_NS,
            config,
            ring,
            book,
            clock: RobotClock::default(),
            link: bridge.map(|address| Link { url: address.url, cause: "connecting".into(), ..Link::default() }),
            topics: Vec::new(),
            channels: HashMap::new(),
            declared: HashMap::new(),
            counters: Counters::default(),
            pending,
            recorded_ns: 0,
            complete,
            now: Instant::now(),
            ticked_ns: i64::MIN,
            started: Instant::now(),
        };
        Ok((session, writer))
    }

    pub fn is_running(&self) -> bool {
        self.pending.is_open()
    }

    /// The same channel gets the same number, however often it comes and goes.
    pub(super) fn channel(&mut self, given: Channel) -> Option<usize> {
        if let Some(&known) = self.channels.get(&given) {
            return Some(known);
        }
        if self.topics.len() == MOST_CHANNELS {
            self.book.complain(format!("There are over {MOST_CHANNELS} channels, and further ones are left out."));
            return None;
        }
        let topic = Topic::new((self.complete)(given.clone()), &self.config);
        self.engine.channel(&topic.channel);
        let number = lock(&self.ring).add_lane(topic.named.is_some());
        self.topics.push(topic);
        self.channels.insert(given, number);
        Some(number)
    }

    /// `leads` is for a message whose stamp may move the robot's clock, either way.
    pub(super) fn take(&mut self, message: &Message, leads: bool) {
        let (time_ns, newest_ns) = (message.time_ns, self.clock.newest_ns());
        let behind_ns = newest_ns.map_or(0, |newest_ns| newest_ns - time_ns);
        let steps_back =
            self.topics[message.channel].seen.is_some_and(|(_, last_ns, _)| last_ns - time_ns > JUMP_BACK_NS);
        if leads && steps_back && behind_ns > JUMP_BACK_NS {
            self.jump_back(time_ns);
        } else if behind_ns > LATE_NS {
            self.counters.late += 1;
        } else if (-LATE_REPORT_NS..0).contains(&behind_ns) {
            self.recorded_ns -= behind_ns;
        }
        self.clock.see(time_ns, self.now);
        self.keep(message);
        self.engine.message(message);
        if !self.engine.events.is_empty() {
            self.gather();
        }
    }

    fn keep(&mut self, message: &Message) {
        self.counters.messages += 1;
        self.counters.bytes += message.size as u64;
        let ring_ns = message.time_ns + self.clock.ring_shift_ns;
        if self.topics[message.channel].admit(message, ring_ns, self.now) {
            let newest_ns = self.clock.newest_ns().unwrap_or(0) + self.clock.ring_shift_ns;
            let wanted_ns = (newest_ns - self.reach_ns).min(self.pending.held_ns);
            let stamps = Stamps { ring_ns, log_ns: message.log_time_ns, publish_ns: message.publish_time_ns };
            let horizons = Horizons { wanted_ns, kept_ns: wanted_ns.min(newest_ns - self.reach_ns - LATE_REPORT_NS) };
            lock(&self.ring).push(message.channel, stamps, message.data, horizons);
        }
    }

    #[cold]
    fn jump_back(&mut self, time_ns: i64) {
        let size = words::duration(self.clock.newest_ns().unwrap_or(0) - time_ns);
        self.book.complain(format!("The robot's clock jumped back by {size}. No lead or clip crosses the jump."));
        self.counters.clock_jumps += 1;
        self.engine.jump_back();
        self.gather();
        self.close_clips(Some("the clock jumped"));
        self.clock.jump_back(time_ns);
        self.ticked_ns = i64::MIN;
    }

    pub(super) fn gather(&mut self) {
        for event in std::mem::take(&mut self.engine.events) {
            match event {
                Event::Incident(incident, excerpt) => self.open_clip(*incident, excerpt),
                Event::Repeat(id) => {
                    self.counters.repeats += 1;
                    self.book.repeat(&id);
                }
                Event::Success(success) => self.book.succeed(*success),
            }
        }
    }

    /// Does what waits on the wall clock. Returns false once the session has stopped.
    pub fn tick(&mut self) -> bool {
        if !self.is_running() {
            return false;
        }
        self.now = Instant::now();
        // With a bridge, silence counts only up to a ping that it has answered: a dead one is no dropout.
        let quiet_until = match &self.link {
            Some(link) => link.caught_up.filter(|_| link.connection.is_some() && !link.is_fresh),
            None => self.now.checked_sub(BATCHING),
        };
        if let Some(moment) =
            quiet_until.filter(|&moment| !self.clock.quiet(moment).is_zero() && self.clock.newest.is_some())
        {
            self.engine.tick(self.clock.at(moment));
        }
        self.engine.settle(std::mem::replace(&mut self.ticked_ns, self.clock.at(self.now)));
        self.gather();
        self.close_clips(None);
        self.topics.iter_mut().for_each(|topic| topic.mark(self.now));
        true
    }

    pub fn stop(&mut self) {
        if self.is_running() {
            self.engine.flush();
            self.gather();
            self.close_clips(Some("the sidecar stopped"));
            self.pending.close();
        }
    }

    pub fn connected(&mut self, subprotocol: &str) {
        if let Some(link) = &mut self.link {
            (link.connection, link.is_fresh) = (Some(subprotocol.to_owned()), true);
        }
        let pushed: Vec<_> = self.declared.values().collect();
        self.topics.iter_mut().enumerate().for_each(|(number, topic)| topic.is_advertised = pushed.contains(&&number));
    }

    pub fn drain(&mut self, connection: &mut Connection) -> Result<Duration, String> {
        self.now = Instant::now();
        let drained = connection.drain(self);
        self.link.iter_mut().for_each(|link| link.caught_up = Some(connection.caught_up));
        drained
    }

    /// Losing the bridge is one event, however many tries it takes to get it back.
    pub fn disconnected(&mut self, cause: String) {
        let Some(link) = &mut self.link else { return };
        let is_in_gap = link.gaps.back().is_some_and(|gap| gap.end_ns == 0);
        let was_connected = link.connection.take().is_some();
        if was_connected {
            self.engine.pause();
        }
        if was_connected && !is_in_gap {
            self.counters.bridge_losses += 1;
            link.gaps.push_back(Gap { start_ns: self.clock.newest_ns().unwrap_or(0), end_ns: 0, cause: cause.clone() });
            link.gaps.drain(..link.gaps.len().saturating_sub(MOST_GAPS));
        }
        link.cause = cause;
    }

    /// The bridge's first message on this connection.
    #[cold]
    fn resume(&mut self, time_ns: i64) {
        let Some(link) = &mut self.link else { return };
        link.is_fresh = false;
        link.gaps.back_mut().filter(|gap| gap.end_ns == 0).into_iter().for_each(|gap| gap.end_ns = time_ns.max(1));
        // Until now, senders were timed by the wall, which need not be the robot's clock.
        let is_first = !std::mem::replace(&mut link.has_spoken, true);
        if is_first && self.clock.newest_ns().is_some_and(|newest_ns| newest_ns - time_ns > JUMP_BACK_NS) {
            self.jump_back(time_ns);
        }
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
        self.topics[number].is_advertised = true;
        self.topics[number].is_subscribed().then_some(number)
    }

    fn withdrawn(&mut self, channel: usize) {
        self.topics[channel].is_advertised = false;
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
        let newest_ns = self.clock.newest_ns().unwrap_or(0);
        if !(0..=MAX_TIME_NS).contains(&time_ns) || (time_ns == 0 && newest_ns > LATE_REPORT_NS) {
            // As in a file, no rule sees a message without a time. It may be latched, so it is kept.
            self.topics[channel].unstamped += 1;
            return self.keep(&message(newest_ns));
        }
        let is_fresh = self.link.as_ref().is_some_and(|link| link.is_fresh);
        if is_fresh {
            self.resume(time_ns);
        }
        self.take(&message(time_ns), true);
        if is_fresh {
            self.engine.resume(self.clock.newest_ns().unwrap_or(time_ns));
        }
    }

    fn malformed(&mut self) {
        self.counters.malformed += 1;
        self.book.complain("The bridge sent frames that are not of the Foxglove protocol; they were left out.".into());
    }

    fn complaint(&mut self, text: String) {
        self.book.complain(format!("The bridge says: {text}"));
    }
}
