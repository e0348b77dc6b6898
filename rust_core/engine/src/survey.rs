//! Counts what a recording holds, and notes what is odd about its times.

use std::collections::BTreeMap;

use crate::{
    config::Config,
    contract::{self, Finding, FindingKind, Recording, Role, Severity},
    decode::{Column, Kind, Labels, Layout, Plan, Scalars, Value, Values},
    message::{Channel, Clock, Message, SECOND_NS},
    pace::Pace,
    path::{Path, Step},
    topics, words,
};

/// A silence is a gap when it is this long, and ten times the topic's mean step.
const SHORTEST_GAP_NS: i64 = SECOND_NS / 2;
const SKEW_NS: i64 = SECOND_NS;
const MOST_JUMPS_LISTED: usize = 5;
/// JSON has no fixed type, so its fields are gathered from this many messages.
const SAMPLED_MESSAGES: u32 = 1000;

/// How one of a topic's stamps compares with the recorder's.
#[derive(Default)]
struct Skew {
    zero: usize,
    far: usize,
    /// Of the far ones, the one nearest to the recorder's, which no slow start exaggerates.
    least_ns: Option<i64>,
}

impl Skew {
    fn add(&mut self, stamp_ns: i64, log_time_ns: i64) {
        let skew_ns = stamp_ns.saturating_sub(log_time_ns).max(-i64::MAX);
        if skew_ns.abs() <= SKEW_NS {
        } else if stamp_ns == 0 {
            self.zero += 1;
        } else {
            self.far += 1;
            self.least_ns = Some(self.least_ns.filter(|least| least.abs() < skew_ns.abs()).unwrap_or(skew_ns));
        }
    }
}

#[derive(Default)]
struct Tally {
    topic: contract::Topic,
    undecoded: Option<String>,
    scalars: Option<Scalars>,
    unstamped: usize,
    /// Since the clock last jumped.
    last_ns: Option<i64>,
    steps: i64,
    stepped_ns: i64,
    /// The length of the longest step, and where it began.
    longest: (i64, i64),
    /// How many steps had each bit length.
    step_sizes: Vec<u32>,
    header: Skew,
    published: Skew,
}

pub struct Survey {
    /// Looks at stamps and gaps too, which needs every payload.
    thorough: bool,
    channels: Vec<(usize, Option<Plan>)>,
    tallies: Vec<Tally>,
    stamp: [Values; 2],
    pace: Pace,
    window_ns: i64,
    duration_ns: i64,
    /// From and to.
    jumps: Vec<(i64, i64)>,
}

impl Survey {
    pub fn new(thorough: bool, window_ns: i64) -> Self {
        let (channels, tallies, stamp, pace, jumps) = Default::default();
        Self { thorough, channels, tallies, stamp, pace, window_ns, duration_ns: 0, jumps }
    }

    /// Returns whether it needs the payloads.
    pub fn channel(&mut self, channel: &Channel) -> bool {
        let layout = Layout::new(channel);
        let index = self.tallies.iter().position(|tally| tally.topic.topic == channel.topic).unwrap_or_else(|| {
            let topic = contract::Topic {
                topic: channel.topic.clone(),
                schema: channel.schema_name.clone(),
                encoding: channel.message_encoding.clone(),
                start_ns: i64::MAX,
                ..Default::default()
            };
            self.tallies.push(Tally { topic, step_sizes: vec![0; 65], ..Tally::default() });
            self.tallies.len() - 1
        });
        if let Err(why) = &layout {
            self.tallies[index].undecoded = Some(topics::explain(channel, why));
        }
        let layout = layout.ok().filter(|_| self.thorough);
        let plan = layout.as_ref().and_then(|layout| Some(layout.plan(&layout.stamp()?)));
        let wanted = plan.is_some() || layout.as_ref().is_some_and(Layout::is_open);
        self.tallies[index].scalars = layout.map(|layout| layout.scalars(&[]));
        self.channels.push((index, plan));
        wanted
    }

    /// Returns the last time before it, if the clock jumped forward.
    #[inline]
    pub fn message(&mut self, message: &Message) -> Option<i64> {
        let jumped_from_ns = self.pace.step(message.time_ns, self.window_ns).map(|ended| {
            self.jumps.push((ended.last_ns, message.time_ns));
            self.close(ended);
            ended.last_ns
        });
        let (index, plan) = &mut self.channels[message.channel];
        let tally = &mut self.tallies[*index];
        let topic = &mut tally.topic;
        topic.count = topic.count.saturating_add(1);
        topic.size_bytes += message.size as u64;
        topic.start_ns = topic.start_ns.min(message.time_ns);
        topic.end_ns = topic.end_ns.max(message.time_ns);
        if self.thorough {
            tally.examine(message, plan.as_mut(), &mut self.stamp);
        }
        jumped_from_ns
    }

    /// It counts, but its time is no part of what was read.
    pub fn earlier(&mut self, message: &Message) {
        let tally = &mut self.tallies[self.channels[message.channel].0];
        tally.topic.count = tally.topic.count.saturating_add(1);
        tally.topic.size_bytes += message.size as u64;
        if let Some(scalars) = &mut tally.scalars {
            let _ = scalars.read(message.data, &mut Labels::default());
        }
    }

    pub fn unstamped(&mut self, message: &Message) {
        let tally = &mut self.tallies[self.channels[message.channel].0];
        tally.topic.count = tally.topic.count.saturating_add(1);
        tally.topic.size_bytes += message.size as u64;
        tally.unstamped += 1;
    }

    pub fn jump_back(&mut self, from_ns: i64, to_ns: i64) {
        self.jumps.push((from_ns, to_ns));
        self.new_clock();
    }

    pub fn new_clock(&mut self) {
        let ended = std::mem::take(&mut self.pace);
        self.close(ended);
    }

    fn close(&mut self, ended: Pace) {
        self.duration_ns = self.duration_ns.saturating_add(ended.last_ns - ended.start_ns);
        self.tallies.iter_mut().for_each(|tally| tally.last_ns = None);
    }

    /// The counts and findings. The caller knows the path, format and fingerprint.
    pub fn finish(mut self, config: &Config) -> Recording {
        self.new_clock();
        let mut recording = Recording { duration_ns: self.duration_ns, ..Recording::default() };
        self.tallies.sort_by(|a, b| a.topic.topic.cmp(&b.topic.topic));
        let stamped = self.tallies.iter().map(|tally| &tally.topic).filter(|topic| topic.start_ns <= topic.end_ns);
        recording.start_ns = stamped.clone().map(|topic| topic.start_ns).min().unwrap_or(0);
        recording.end_ns = stamped.map(|topic| topic.end_ns).max().unwrap_or(0);
        recording.findings = self.clock_findings(config);
        for mut tally in self.tallies {
            let wanted = config.wanted.find(&tally.topic.topic);
            tally.topic.role = wanted.map_or(Role::Unspecified, |topic| config.role(topic)).into();
            tally.topic.fields = tally.scalars.as_ref().map(|scalars| fields(scalars.columns())).unwrap_or_default();
            tally.topic.decoded = tally.undecoded.is_none();
            tally.topic.start_ns = tally.topic.start_ns.min(tally.topic.end_ns);
            recording.messages = recording.messages.saturating_add(tally.topic.count);
            if tally.topic.count == 0 {
                recording.empty_topics.push(tally.topic);
                continue;
            }
            let decides = wanted.is_some() && config.clock == Clock::PublishTime;
            recording.findings.extend(tally.findings(recording.start_ns, decides));
            recording.topics.push(tally.topic);
        }
        if recording.messages > 1 && recording.end_ns == 0 {
            let text = "Every message is stamped zero, so nothing can be put before anything else. \
                        If the other stamp is set, choose it with `source` under [clock].";
            recording.findings.push(Finding::new(FindingKind::ZeroStamps, Severity::Warning, "", text.into()));
        }
        recording
    }

    fn clock_findings(&self, config: &Config) -> Vec<Finding> {
        let warn = |kind, text| Finding::new(kind, Severity::Warning, "", text);
        let jumps = self.jumps.iter().take(MOST_JUMPS_LISTED).map(|&(from_ns, to_ns)| {
            let (size, at) = (words::duration((to_ns - from_ns).abs()), format!("{:.3}", words::seconds(from_ns)));
            if to_ns < from_ns {
                format!("The clock jumps back by {size} at {at} s. No lead crosses the jump.")
            } else {
                format!("Every topic is silent for {size} from {at} s: the clock jumped or the recorder paused. That is no dropout.")
            }
        });
        let mut findings: Vec<_> = jumps.map(|text| warn(FindingKind::ClockJump, text)).collect();
        if let Some(more @ 1..) = self.jumps.len().checked_sub(MOST_JUMPS_LISTED) {
            findings.push(warn(FindingKind::ClockJump, format!("The clock jumps {more} more times.")));
        }
        let unstamped: BTreeMap<_, _> = self
            .tallies
            .iter()
            .filter(|tally| tally.unstamped > 0)
            .map(|tally| (&tally.topic.topic, tally.unstamped))
            .collect();
        if !unstamped.is_empty() {
            let mut names: Vec<_> = unstamped.keys().map(|name| name.as_str()).collect();
            names.sort_by_key(|name| config.wanted.find(name).is_none());
            let others = names.split_off(names.len().min(MOST_JUMPS_LISTED));
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" and {}", words::count(others.len(), "other topic"))
            };
            let text = format!(
                "A time of zero, or none that can be right, is on {} of {}{others}. They are counted, and no rule sees them.",
                words::count(unstamped.values().sum(), "message"),
                names.join(", "),
            );
            findings.push(warn(FindingKind::ZeroStamps, text));
        }
        findings
    }
}

/// One entry for all the elements of a list.
fn fields(columns: &[Column]) -> Vec<contract::Field> {
    let mut fields = Vec::new();
    for column in columns.iter().filter(|column| column.name == column.path.to_string()) {
        let steps = column.path.0.iter().map(|step| if let Step::Index(_) = step { Step::Each } else { step.clone() });
        let kind = match column.kind {
            Kind::Bool => "bool",
            Kind::Text | Kind::Enum => "text",
            _ => "number",
        };
        let field = contract::Field { path: Path(steps.collect()).to_string(), r#type: kind.into() };
        if !fields.contains(&field) {
            fields.push(field);
        }
    }
    fields
}

impl Tally {
    fn examine(&mut self, message: &Message, plan: Option<&mut Plan>, stamp: &mut [Values; 2]) {
        if let Some(last_ns) = self.last_ns.replace(message.time_ns) {
            let step_ns = message.time_ns - last_ns;
            self.steps += 1;
            self.stepped_ns += step_ns;
            self.longest = self.longest.max((step_ns, last_ns));
            self.step_sizes[64 - step_ns.leading_zeros() as usize] += 1;
        }
        if let Some(scalars) = self.scalars.as_mut().filter(|_| self.topic.count <= SAMPLED_MESSAGES) {
            // Only the columns that this adds matter; the engine reports malformed messages.
            let _ = scalars.read(message.data, &mut Labels::default());
        }
        self.published.add(message.publish_time_ns, message.log_time_ns);
        if plan.is_some_and(|plan| plan.read(message.data, stamp).is_ok())
            && let [Value::Integer(seconds), Value::Integer(nanos)] = [stamp[0].get(0), stamp[1].get(0)]
        {
            self.header
                .add(i64::try_from(seconds * SECOND_NS as i128 + nanos).unwrap_or(i64::MAX), message.log_time_ns);
        }
    }

    /// The longest silence of a topic that otherwise keeps a beat. Bursts of logs or events keep none.
    fn gap(&self) -> Option<(i64, i64, i64)> {
        let (length_ns, from_ns) = self.longest;
        let usual_ns = (self.stepped_ns - length_ns) / (self.steps - 1).max(1);
        let on_beat = self.step_sizes.windows(3).map(|sizes| sizes.iter().sum::<u32>()).max()?;
        let steady = self.steps >= 10 && f64::from(on_beat) >= 0.9 * self.steps as f64;
        (steady && length_ns >= SHORTEST_GAP_NS.max(10 * usual_ns)).then_some((length_ns, from_ns, usual_ns))
    }

    /// `decides` is for a topic that the config uses, timed by its publisher.
    fn findings(&self, start_ns: i64, decides: bool) -> Vec<Finding> {
        let (name, count) = (&self.topic.topic, self.topic.count as usize);
        let mut findings = Vec::new();
        let mut add = |kind, severity, text| findings.push(Finding::new(kind, severity, name, text));
        if let Some(undecoded) = &self.undecoded {
            add(
                FindingKind::Undecoded,
                Severity::Warning,
                format!("Rules and plots cannot use {undecoded} It is still counted and clipped."),
            );
        }
        if let Some((length_ns, from_ns, usual_ns)) = self.gap() {
            let [length, from, usual] = [length_ns, from_ns - start_ns, usual_ns].map(words::duration);
            let text = format!("{name} is silent for {length}, from {from} in; it usually comes every {usual}.");
            add(FindingKind::Gap, Severity::Warning, text);
        }
        for (skew, stamp, used) in [(&self.header, "header stamp", false), (&self.published, "publish time", decides)] {
            let effect = if used {
                "Set source = \"log_time\" under [clock]"
            } else {
                "Results stand, as they do not use this stamp"
            };
            if skew.zero > 0 {
                let text = format!("{name} has a {stamp} of zero on {} of {count} messages. {effect}.", skew.zero);
                add(FindingKind::ZeroStamps, Severity::Warning, text);
            }
            // A latched message is old by design, so a few far stamps are no skew.
            if let Some(skew_ns) = skew.least_ns.filter(|_| skew.far > 1 && 10 * skew.far > count) {
                let (size, side) = (words::duration(skew_ns.abs()), if skew_ns < 0 { "behind" } else { "ahead of" });
                let text = format!(
                    "{name}'s {stamp} is {size} or more {side} the recorder's on {} of {count} messages. {effect}.",
                    skew.far
                );
                add(FindingKind::Skew, if used { Severity::Error } else { Severity::Warning }, text);
            }
        }
        findings
    }
}
