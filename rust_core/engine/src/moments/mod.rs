//! Finds the moments that look like a failure, with no config.
//!
//! A probe follows one topic and gives cues, each judged against the rest of what it saw. Cues that come together
//! make a moment. Points only order moments: about 2 for a cue that is odd but often harmless, and 5 for a plain one.

mod errors;
mod jolts;
mod motion;
mod obstacles;
mod ranking;
mod series;
mod silences;
mod stops;
mod switches;
mod tilts;
mod topic;

use std::{collections::HashMap, ops::RangeInclusive};

pub use ranking::Moment;
use topic::Topic;

use crate::message::{Channel, Message};

/// Topics past this many are not looked at.
const MOST_TOPICS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Switch,
    Jolt,
    Tilt,
    Stop,
    Obstacle,
    Errors,
    Silence,
}

#[derive(Clone, Debug)]
struct Cue {
    kind: Kind,
    time_ns: i64,
    points: f64,
    /// A phrase with the topic, the numbers and their units.
    text: String,
}

/// What probes know of each other.
struct Scene<'a> {
    times_ns: RangeInclusive<i64>,
    commands: Vec<&'a motion::Motion>,
}

trait Probe: Send {
    fn read(&mut self, message: &Message);

    fn cues(&self, scene: &Scene) -> Vec<Cue>;

    /// What it can notice, in the plural.
    fn watches(&self) -> Option<&'static str>;

    fn command(&self) -> Option<&motion::Motion> {
        None
    }
}

type Maker = fn(&Topic) -> Option<Box<dyn Probe>>;
type Probes = Vec<Box<dyn Probe>>;

/// Each makes a probe for a topic that suits it.
const PROBES: [Maker; 7] =
    [switches::probe, jolts::probe, tilts::probe, stops::probe, obstacles::probe, errors::probe, silences::probe];

#[derive(Default)]
pub struct Finder {
    /// Each topic's probes are made at its first message, which is all that tells the fields of some JSON.
    topics: Vec<(Channel, Option<Probes>)>,
    /// A topic has a channel for each publisher in ROS 1.
    by_content: HashMap<Channel, usize>,
    routes: Vec<Option<usize>>,
    times_ns: Option<(i64, i64)>,
}

impl Finder {
    /// Channels count from 0 in the order of these calls. Returns whether its payloads are needed.
    pub fn channel(&mut self, channel: &Channel) -> bool {
        let is_wanted = !topic::is_bulky(channel) && !channel.topic.starts_with("/backtrail/");
        let route = (is_wanted && self.topics.len() < MOST_TOPICS).then(|| {
            *self.by_content.entry(Channel { metadata: Default::default(), ..channel.clone() }).or_insert_with(|| {
                self.topics.push((channel.clone(), None));
                self.topics.len() - 1
            })
        });
        self.routes.push(route);
        route.is_some()
    }

    /// Times ascend until [`Self::finish`].
    pub fn message(&mut self, message: &Message) {
        self.times_ns.get_or_insert((message.time_ns, 0)).1 = message.time_ns;
        let Some(&Some(topic)) = self.routes.get(message.channel) else { return };
        let (channel, probes) = &mut self.topics[topic];
        let probes = probes.get_or_insert_with(|| {
            let topic = Topic::new(channel, message.data);
            PROBES.iter().filter_map(|probe| probe(&topic)).collect()
        });
        probes.iter_mut().for_each(|probe| probe.read(message));
    }

    /// The moments, best first, and what could have been noticed. The next message starts afresh, on any clock.
    pub fn finish(&mut self) -> (Vec<Moment>, Vec<&'static str>) {
        let probes: Vec<_> = self.topics.iter_mut().filter_map(|(_, probes)| probes.take()).flatten().collect();
        let Some((start_ns, end_ns)) = self.times_ns.take() else { return Default::default() };
        let commands = probes.iter().filter_map(|probe| probe.command()).collect();
        let scene = Scene { times_ns: start_ns..=end_ns, commands };
        let mut watched: Vec<_> = probes.iter().filter_map(|probe| probe.watches()).collect();
        watched.sort_unstable();
        watched.dedup();
        (ranking::rank(probes.iter().flat_map(|probe| probe.cues(&scene)).collect()), watched)
    }
}
