//! The engine: one for files and live data alike. Messages and ticks go in, [`Event`]s come out.

mod judging;
mod learning;
mod live;
mod outcomes;
mod setup;
pub(crate) mod steps;
mod successes;
mod whereabouts;

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, RwLock},
};

use learning::Learning;
pub use outcomes::YEAR_2000_NS;
use outcomes::{Firing, Ledger};
use prost::Message as _;
use successes::Successes;
use whereabouts::Trail;

use crate::{
    attribution::Track,
    baseline::Sample,
    config::Config,
    contract::{
        Excerpt, Finding, FindingKind, Incident, OUTCOMES_TOPIC, Origin, ReportedOutcome, Severity, Stretch, Success,
    },
    evidence::Knowledge,
    history::History,
    message::{Channel, Message},
    pace::Pace,
    parameters::Parameters,
    rules::{
        eval::number,
        keys::{Happening, Triggers},
        memory::Memory,
        trigger::{Change, Moment, NEVER},
    },
    topics::{Latest, Reader},
};

pub enum Event {
    Incident(Box<Incident>, Excerpt),
    /// The incident with this id fired again inside its cooldown.
    Repeat(String),
    Success(Box<Success>),
}

/// Where the messages come from.
#[derive(Clone, Default)]
pub struct Context {
    pub recording: String,
    pub origin: Origin,
    /// Stands in where the config names none.
    pub embodiment: String,
    /// The longest window that a reported outcome will ask for.
    pub reported_window_ns: i64,
    /// For live data: how long a firing waits for earlier messages, and how late an outcome may be reported.
    pub grace_ns: i64,
    pub late_ns: i64,
    /// It may be replaced while the engine runs.
    pub knowledge: Arc<RwLock<Knowledge>>,
    /// Where normal running is sampled to, if anywhere.
    pub sample: Option<Arc<Mutex<Sample>>>,
    /// How many numbers of failures' windows to keep, for a baseline that is not known yet.
    pub window_room: usize,
    /// The messages are only part of the recording, which starts at `origin.start_ns`.
    pub is_partial: bool,
}

enum Route {
    Ignored,
    Reported,
    Read(Box<Reader>),
}

/// What changes about one rule as time passes.
struct Watch {
    triggers: Triggers,
    /// The numbers that its condition works out, such as a speed.
    features: History,
    ever_decided: bool,
}

pub struct Engine {
    config: Arc<Config>,
    context: Context,
    task: String,
    routes: Vec<Route>,
    topics: Vec<Latest>,
    memory: Memory,
    trail: Trail,
    parameters: Parameters,
    tracks: Vec<Track>,
    watches: Vec<Watch>,
    /// By topic: the rules to look at, and the tracks that note ids or places.
    listeners: Vec<(Vec<usize>, Vec<usize>)>,
    pace: Pace,
    /// The longest of any rule or reported outcome.
    pub(crate) window_ns: i64,
    /// The clock has jumped since the episode began.
    jumped: bool,
    /// The last time before a jump back, until the first message after it.
    jumped_from_ns: Option<i64>,
    /// Nothing needs doing until time passes this.
    due_ns: i64,
    /// Waiting for the rest of the messages with their own stamp.
    firings: Vec<Firing>,
    /// Attributed, but naming a decision that may yet arrive late.
    unmatched: VecDeque<Firing>,
    contexts: steps::Contexts,
    ledger: Ledger,
    successes: Successes,
    /// What the robot type's success rule has said: 1, 0 or NaN.
    answers: History,
    row: Vec<f64>,
    happenings: Vec<Happening>,
    unreadable_reports: usize,
    learning: Option<Learning>,
    pub events: Vec<Event>,
    /// By incident id, while [`Context::window_room`] lasts.
    pub windows: Vec<(String, Stretch)>,
}

impl Engine {
    /// Channels count from 0 in the order of these calls. Returns whether its payloads are needed.
    pub fn channel(&mut self, channel: &Channel) -> bool {
        let route = match self.config.wanted.find(&channel.topic) {
            _ if channel.topic == OUTCOMES_TOPIC => Route::Reported,
            Some(topic) => Route::Read(Box::new(Reader::new(
                channel,
                topic,
                &self.config,
                &mut self.topics[topic],
                &mut self.tracks,
            ))),
            None => Route::Ignored,
        };
        let wanted = self.parameters.channel(channel) || !matches!(route, Route::Ignored);
        self.routes.push(route);
        wanted
    }

    /// Times ascend, except after [`Self::jump_back`] or [`Self::episode`]. A late message is taken at its own time,
    /// but never before the last one of its topic.
    #[inline]
    pub fn message(&mut self, message: &Message) {
        let time_ns = message.time_ns;
        if self.pace.messages == 0 {
            self.begin(time_ns);
        }
        if time_ns >= self.pace.last_ns
            && let Some(ended) = self.pace.step(time_ns, self.window_ns)
        {
            self.jump_forward(ended, time_ns);
        }
        self.tick(time_ns);
        self.read(message);
    }

    #[inline]
    fn read(&mut self, message: &Message) {
        self.parameters.message(message.channel, message.data);
        let reader = match self.routes.get_mut(message.channel) {
            Some(Route::Read(reader)) => reader,
            Some(Route::Reported) => return self.report_message(message),
            _ => return,
        };
        let (topic, latest) = (reader.topic, &mut self.topics[reader.topic]);
        let time_ns = message.time_ns.max(latest.last_ns.unwrap_or(0));
        if reader.read(&Message { time_ns, ..*message }, &self.config, latest, &mut self.tracks).is_err() {
            return self.reschedule(time_ns);
        }
        self.memory.note(&self.config.wanted, &self.topics, topic, time_ns);
        let scope = self.memory.scope(&self.topics, time_ns);
        for track in reader.tracks() {
            let track = &mut self.tracks[track];
            if track.is_reworked {
                track.finish(track.stream.map(|index| &self.config.streams[index]), &scope);
            }
        }
        for &track in &self.listeners[topic].1 {
            let track = &mut self.tracks[track];
            if let Some((field, ids)) = &mut track.ids {
                let of_step = self.config.step_identity.as_ref().filter(|_| self.config.is_steps(topic));
                ids.add(
                    message.time_ns,
                    scope.values(*field),
                    of_step.map_or(0, |fields| self.contexts.note(fields, &scope)),
                );
                let awaits = |firing: &Firing| message.time_ns <= firing.fired_ns && firing.names(&ids.text);
                while let Some(index) = self.unmatched.iter().position(awaits) {
                    self.firings.extend(self.unmatched.remove(index));
                }
            }
            if let Some((place, places)) = &mut track.places
                && let Some(position) = scope.position(place).filter(|axes| axes.iter().all(|axis| axis.is_finite()))
            {
                places.push(time_ns, &position);
            }
        }
        self.note_place(time_ns);
        self.note_answer(topic, time_ns);
        for index in 0..self.listeners[topic].0.len() {
            let rule = self.listeners[topic].0[index];
            self.look(rule, time_ns, time_ns, self.config.rules[rule].topic == topic);
        }
    }

    /// Time has reached `now_ns`: no earlier message will come.
    #[inline]
    pub fn tick(&mut self, now_ns: i64) {
        if now_ns > self.due_ns {
            self.catch_up(now_ns);
        }
    }

    #[cold]
    fn catch_up(&mut self, now_ns: i64) {
        let next = |engine: &Self| engine.watches.iter().map(|watch| watch.triggers.due_ns()).zip(0..).min();
        while let Some((due_ns, rule)) = next(self).filter(|(due_ns, _)| *due_ns < now_ns) {
            self.look(rule, due_ns, due_ns + 1, false);
        }
        self.attribute_firings(now_ns - self.context.grace_ns);
        self.release_successes(now_ns);
        self.learn(now_ns);
        let waiting = self.firings.iter().map(|firing| firing.fired_ns + self.context.grace_ns);
        let waiting = waiting.chain(self.learning.as_ref().map(Learning::due_ns));
        self.due_ns = waiting.chain(next(self).map(|(due_ns, _)| due_ns)).fold(self.successes.due_ns(), i64::min);
    }

    fn look(&mut self, index: usize, time_ns: i64, now_ns: i64, own_message: bool) {
        let (rule, watch) = (&self.config.rules[index], &mut self.watches[index]);
        let scope = self.memory.scope(&self.topics, now_ns);
        if own_message && !watch.features.names.is_empty() {
            self.row.clear();
            rule.condition.gauges(&mut |_, expr| self.row.push(number(scope.first(expr)).unwrap_or(f64::NAN)));
            if self.row.iter().any(|value| !value.is_nan()) {
                watch.features.push(time_ns, &self.row);
            }
        }
        let is_early = !self.jumped && (0..rule.ignore_start_ns).contains(&(time_ns - self.pace.start_ns).max(0));
        watch.triggers.look(rule, &scope, Moment { time_ns, own_message, is_early }, &mut self.happenings);
        watch.ever_decided |= watch.triggers.whole.decided;
        self.due_ns = self.due_ns.min(watch.triggers.due_ns());
        self.happenings.reverse();
        while let Some(happening) = self.happenings.pop() {
            match happening.change {
                Change::Fired { time_ns: began_ns, held_from_start } => {
                    self.fire(index, happening, began_ns..=time_ns, held_from_start);
                }
                Change::Ended { since_ns } => {
                    let config = self.config.clone();
                    self.taint(&config.rules[index].kind, config.rules[index].window_ns, since_ns..=time_ns);
                }
            }
        }
    }

    fn reschedule(&mut self, now_ns: i64) {
        for (rule, watch) in self.config.rules.iter().zip(&mut self.watches) {
            watch.triggers.schedule(rule, &self.memory.scope(&self.topics, now_ns));
            self.due_ns = self.due_ns.min(watch.triggers.due_ns());
        }
    }

    fn report_message(&mut self, message: &Message) {
        match ReportedOutcome::decode(message.data) {
            Ok(outcome) => self.report(&ReportedOutcome { time_ns: message.time_ns, ..outcome }),
            Err(_) => self.unreadable_reports += 1,
        }
    }

    #[cold]
    fn begin(&mut self, time_ns: i64) {
        self.begin_learning(time_ns);
        match self.jumped_from_ns.take() {
            Some(from_ns) => self.retime(from_ns, time_ns),
            None if self.context.origin.start_ns == 0 => self.context.origin.start_ns = time_ns,
            None => {}
        }
    }

    /// Carries silences and cooldowns across a jump, as if no time had passed.
    fn retime(&mut self, from_ns: i64, to_ns: i64) {
        self.jumped = true;
        for seen_ns in self.topics.iter_mut().filter_map(|topic| topic.seen_ns.as_mut()) {
            *seen_ns = to_ns - (from_ns - *seen_ns);
        }
        self.ledger.retime(from_ns, to_ns);
        self.watches.iter_mut().for_each(|watch| watch.triggers.retime(to_ns));
        self.reschedule(to_ns);
    }

    #[cold]
    fn jump_forward(&mut self, ended: Pace, time_ns: i64) {
        let resumed = std::mem::replace(&mut self.pace, ended);
        self.flush();
        self.pace = resumed;
        self.retime(ended.last_ns, time_ns);
        self.begin_learning(time_ns);
    }

    /// Settles all that waits for time to pass, because it will not.
    pub fn flush(&mut self) {
        self.attribute_firings(NEVER);
        self.release_successes(NEVER);
        self.learn(NEVER);
    }

    /// The clock went back. Decisions from before cannot be compared with what follows.
    pub fn jump_back(&mut self) {
        self.forget();
        self.jumped_from_ns = Some(std::mem::take(&mut self.pace).last_ns);
        self.context.origin.clock_jumps += 1;
    }

    /// What follows is another run with a clock of its own.
    pub fn episode(&mut self, name: &str, task: &str) {
        self.forget();
        (self.pace, self.jumped, self.jumped_from_ns) = (Pace::default(), false, None);
        self.ledger = Ledger::default();
        self.watches.iter_mut().for_each(|watch| watch.triggers = Triggers::default());
        self.memory = Memory::new(&self.config.wanted);
        for topic in &mut self.topics {
            (topic.decoded, topic.seen_ns) = (0, None);
            topic.values.iter_mut().for_each(|values| values.clear());
        }
        let origin = &mut self.context.origin;
        (origin.episode, origin.clock_jumps, origin.start_ns) = (name.to_owned(), 0, 0);
        task.clone_into(&mut self.task);
    }

    /// The messages are a clip of another recording, whose incidents keep their ids.
    pub fn inherit(&mut self, fingerprint: &str, episode: &str, start_ns: i64) {
        self.ledger.fingerprint = Some(fingerprint.to_owned());
        if !self.context.is_partial {
            fingerprint.clone_into(&mut self.context.origin.cut_from);
        }
        (self.context.origin.episode, self.context.origin.start_ns) = (episode.to_owned(), start_ns);
    }

    fn forget(&mut self) {
        self.flush();
        self.unmatched.clear();
        self.trail.clear();
        self.answers.clear();
        self.topics.iter_mut().for_each(|topic| topic.last_ns = None);
        self.tracks.iter_mut().for_each(Track::clear);
        self.watches.iter_mut().for_each(|watch| watch.features.clear());
    }

    /// The latest value of each parameter that was logged.
    pub fn parameters(&self) -> HashMap<String, String> {
        self.parameters.values.clone().into_iter().collect()
    }

    fn readers(&self) -> impl Iterator<Item = &Reader> {
        self.routes.iter().filter_map(|route| if let Route::Read(reader) = route { Some(&**reader) } else { None })
    }

    /// Whether a field is missing for good, so that reading on is a waste.
    pub fn is_blocked(&self) -> bool {
        let problems =
            self.readers().filter(|reader| reader.is_settled()).flat_map(|reader| reader.problems(&self.config));
        problems
            .into_iter()
            .any(|problem| problem.severity() == Severity::Error && problem.kind() != FindingKind::MalformedMessages)
    }

    /// Where the config and the messages so far do not fit together.
    pub fn problems(&self) -> Vec<Finding> {
        let mut problems: Vec<_> = self.readers().flat_map(|reader| reader.problems(&self.config)).collect();
        let fits = problems.iter().all(|problem| problem.severity() != Severity::Error);
        for (rule, watch) in self.config.rules.iter().zip(&self.watches) {
            if fits && !watch.ever_decided && rule.topics().iter().all(|&topic| self.topics[topic].seen_ns.is_some()) {
                let text = format!(
                    "The rule `{}` could never be decided, so it found nothing: a value was always NaN or absent, \
                     no element passed a filter, an index was past its list's end, or two frames were not joined.",
                    rule.name
                );
                problems.push(Finding::new(FindingKind::Rule, Severity::Warning, &self.topics[rule.topic].name, text));
            }
        }
        if self.unreadable_reports > 0 {
            let text =
                format!("{} on {OUTCOMES_TOPIC} are not ReportedOutcome, and were left out.", self.unreadable_reports);
            problems.push(Finding::new(FindingKind::MalformedMessages, Severity::Loss, OUTCOMES_TOPIC, text));
        }
        let mut seen = std::collections::HashSet::new();
        problems.retain(|problem| seen.insert(problem.text.clone()));
        problems
    }
}
