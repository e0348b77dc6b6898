//! The path of every live message: into the ring, then through the engine. It allocates nothing.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use backtrail_engine::{
    config::Config,
    contract::Counters,
    engine::{Engine, Event},
    frames::BaseFrame,
    message::{Channel, Message, SECOND_NS},
    ring::{Horizons, Ring, Stamps},
    words,
};

use super::{
    Settings, book::Book, clips::ClipWriter, clock::RobotClock, link::Link, lock, pending::Pending, relay::Taps,
    topic::Topic,
};

const MOST_CHANNELS: usize = 10_000;
/// Every publisher of transforms has been heard within this many messages, so later ones are not decoded.
const FRAME_MESSAGES: u64 = 2_000;
/// How long after an outcome it may be reported and still get its whole window.
pub(super) const LATE_REPORT_NS: i64 = 60 * SECOND_NS;
/// A firing waits at most this long on the robot's clock, however fast that runs.
const GRACE_NS: i64 = SECOND_NS / 2;
/// A channel that steps back on itself by more than this shows that the clock did.
pub(super) const JUMP_BACK_NS: i64 = SECOND_NS / 2;
/// A message later than this has missed the firings that it came before.
const LATE_NS: i64 = SECOND_NS / 25;
/// Senders batch, so without a bridge time runs on by itself only after this much quiet.
pub(super) const BATCHING: Duration = Duration::from_secs(2);
/// With a bridge it does after this much, so a simulation that runs slow is not overtaken between two messages.
const LULL: Duration = Duration::from_millis(200);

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
    pub(super) taps: Taps,
    pub(super) base_frame: BaseFrame,
    pub(super) recorded_ns: i64,
    complete: Box<dyn Fn(Channel) -> Channel + Send>,
    /// How far back a clip can reach from the latest message.
    pub(super) reach_ns: i64,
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
            taps: Taps::default(),
            base_frame: BaseFrame::default(),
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
        let mut topic = Topic::new((self.complete)(given.clone()), &self.config);
        topic.is_relayed = self.taps.want(&given.topic);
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
        let seen = self.topics[message.channel].seen;
        let steps_back = seen.is_some_and(|(_, last_ns, _)| last_ns - time_ns > JUMP_BACK_NS);
        // One stray stamp from the future must not be the clock for good, while a topic goes on far behind it.
        let is_astray = behind_ns > LATE_REPORT_NS
            && self.clock.quiet(self.now) > BATCHING
            && seen.is_some_and(|(.., at)| !self.clock.quiet(at).is_zero());
        // Once a bridge is the clock, senders cannot run it on: it may be slow, paused or frozen.
        let is_aside = !leads && self.link.as_ref().is_some_and(|link| link.first_heard.is_some());
        if leads && (is_astray || (steps_back && behind_ns > JUMP_BACK_NS)) {
            self.jump_back(time_ns);
        } else if behind_ns > LATE_NS {
            self.counters.late += 1;
        } else if is_aside {
        } else if (-LATE_REPORT_NS..0).contains(&behind_ns) {
            self.recorded_ns -= behind_ns;
        } else if newest_ns.map_or_else(|| self.clock.is_other(time_ns), |_| self.engine.is_jump_forward(time_ns)) {
            self.engine.flush();
            self.gather();
            self.close_clips(Some("the clock jumped"));
        }
        if is_aside {
            self.keep(message);
            self.engine.aside(message);
        } else {
            self.clock.is_led |= leads;
            self.clock.see(time_ns, self.now);
            self.keep(message);
            self.engine.message(message);
        }
        if !self.engine.events.is_empty() {
            self.gather();
        }
    }

    pub(super) fn keep(&mut self, message: &Message) {
        self.counters.messages += 1;
        self.counters.bytes += message.size as u64;
        let ring_ns = message.time_ns + self.clock.ring_shift_ns;
        let topic = &mut self.topics[message.channel];
        if topic.is_relayed {
            self.taps.put(&topic.channel.topic, message);
        }
        if let Some(frames) = topic.frames.as_mut().filter(|_| topic.messages < FRAME_MESSAGES) {
            for (child, parent, _) in frames.read(message.data) {
                self.base_frame.consider(child);
                self.base_frame.consider(parent);
            }
        }
        if topic.admit(message, ring_ns, self.now) {
            let newest_ns = ring_ns.max(self.clock.newest_ns().unwrap_or(0) + self.clock.ring_shift_ns);
            let wanted_ns = (newest_ns - self.reach_ns).min(self.pending.held_ns);
            let stamps = Stamps { ring_ns, log_ns: message.log_time_ns, publish_ns: message.publish_time_ns };
            let horizons = Horizons { wanted_ns, kept_ns: wanted_ns.min(newest_ns - self.reach_ns - LATE_REPORT_NS) };
            lock(&self.ring).push(message.channel, stamps, message.data, horizons);
        }
    }

    #[cold]
    pub(super) fn jump_back(&mut self, time_ns: i64) {
        let size = words::duration(self.clock.newest_ns().unwrap_or(0) - time_ns);
        self.book.complain(format!("The robot's clock jumped back by {size}. No lead or clip crosses the jump."));
        self.counters.clock_jumps += 1;
        self.engine.jump_back();
        self.gather();
        self.close_clips(Some("the clock jumped"));
        self.clock.jump_back(time_ns, self.now);
        self.topics.iter_mut().for_each(|topic| topic.replays_until_ns = None);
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
            quiet_until.filter(|&moment| self.clock.quiet(moment) >= LULL && self.clock.newest.is_some())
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
}
