//! One finite recording through the engine: gathers the events, and weaves in outcomes from outside.

use std::{collections::HashMap, sync::Arc};

use prost::Message as _;

use crate::{
    config::Config,
    contract::{Finding, FindingKind, Incident, Recording, ReportedOutcome, Severity, Stretch, Success},
    engine::{Context, Engine, Event},
    message::{Channel, Message},
    rules::DEFAULT_WINDOW_NS,
    survey::Survey,
    words,
};

pub const MAX_OUTCOMES: usize = 200_000;
/// A silence of every topic is a hole at this many mean steps between messages.
const HOLE_STEPS: i64 = 10;

pub struct Run {
    config: Arc<Config>,
    engine: Engine,
    survey: Survey,
    /// Each with its excerpt, encoded: many small vectors would take far more room.
    incidents: Vec<(Incident, Vec<u8>)>,
    by_id: HashMap<String, usize>,
    /// Incidents from here on may yet lose the end of their clip.
    open_clips: usize,
    successes: Vec<Success>,
    /// Latest first, each with the caller's number for it.
    waiting: Vec<(usize, ReportedOutcome)>,
    placed: Vec<usize>,
    /// The first and last time since the clock last went back.
    stretch: Option<(i64, i64)>,
    stretch_messages: i64,
    /// The incidents that a silence raised while every topic was silent, ascending.
    in_holes: Vec<usize>,
    take_late: bool,
}

pub struct Results {
    pub recording: Recording,
    pub incidents: Vec<(Incident, Vec<u8>)>,
    pub successes: Vec<Success>,
    /// The numbers of the reported outcomes that fell inside the recording.
    pub placed: Vec<usize>,
    /// By incident id; see [`Context::window_room`].
    pub windows: Vec<(String, Stretch)>,
    pub window_room: usize,
}

impl Run {
    /// `take_late` accepts a reported outcome from up to one window after the last message.
    pub fn new(config: Arc<Config>, context: Context, thorough: bool, take_late: bool) -> Self {
        let (incidents, by_id, successes, waiting, placed) = Default::default();
        let engine = Engine::new(config.clone(), context);
        let survey = Survey::new(thorough, engine.window_ns);
        Self {
            config,
            engine,
            survey,
            incidents,
            by_id,
            open_clips: 0,
            successes,
            waiting,
            placed,
            stretch: None,
            stretch_messages: 0,
            in_holes: Vec::new(),
            take_late,
        }
    }

    pub fn channel(&mut self, channel: &Channel) -> bool {
        self.survey.channel(channel) | self.engine.channel(channel)
    }

    /// Outcomes from outside, for the episode that is about to begin.
    pub fn expect(&mut self, mut outcomes: Vec<(usize, ReportedOutcome)>) {
        outcomes.sort_by_key(|(number, outcome)| std::cmp::Reverse((outcome.time_ns, *number)));
        self.waiting = outcomes;
    }

    #[inline]
    pub fn message(&mut self, message: &Message) {
        let (start_ns, last_ns) = self.stretch.unwrap_or((message.time_ns, message.time_ns));
        let jumped_from_ns = self.survey.message(message);
        if self.waiting.last().is_some_and(|(_, outcome)| outcome.time_ns < message.time_ns) {
            self.place(start_ns, |outcome| outcome.time_ns < message.time_ns, jumped_from_ns.is_none());
        }
        self.stretch = Some((start_ns, message.time_ns));
        self.stretch_messages += 1;
        self.engine.message(message);
        if !self.engine.events.is_empty() {
            let known = self.incidents.len();
            self.gather();
            if (message.time_ns - last_ns) / HOLE_STEPS > (last_ns - start_ns) / self.stretch_messages {
                self.note_hole(known, last_ns, message.time_ns);
            }
        }
        if let Some(from_ns) = jumped_from_ns {
            self.end_clips(from_ns, "the clock jumped");
        }
    }

    /// Notes the incidents from `first` on whose silence is for the most part this hole.
    #[cold]
    fn note_hole(&mut self, first: usize, from_ns: i64, to_ns: i64) {
        for (index, (incident, _)) in self.incidents.iter().enumerate().skip(first) {
            let Some(outcome) = incident.outcome.as_ref().filter(|outcome| outcome.time_ns > from_ns) else { continue };
            let rule = self.config.rules.iter().filter(|rule| rule.name == outcome.rule);
            if rule.flat_map(|rule| &rule.silences).any(|&(_, threshold_ns)| to_ns - from_ns >= threshold_ns / 2) {
                self.in_holes.push(index);
            }
        }
    }

    /// In a damaged recording a hole may be what was lost, so it is no dropout.
    fn drop_holes(&mut self) -> Option<Finding> {
        let first = self.incidents[*self.in_holes.first()?].0.outcome.clone()?;
        let mut indexes = 0..;
        self.incidents.retain(|_| indexes.next().is_some_and(|index| self.in_holes.binary_search(&index).is_err()));
        let text = format!(
            "Left out: {} where every topic is silent, which may be the damage. The first is `{}` at {:.3} s.",
            words::count(self.in_holes.len(), "firing"),
            first.rule,
            words::seconds(first.time_ns),
        );
        Some(Finding::new(FindingKind::Gap, Severity::Warning, &first.topic, text))
    }

    /// Reports the waiting outcomes that are due. Those from before `start_ns` wait for an earlier clock.
    #[cold]
    fn place(&mut self, start_ns: i64, is_due: impl Fn(&ReportedOutcome) -> bool, time_runs: bool) {
        let first = self.waiting.partition_point(|(_, outcome)| outcome.time_ns >= start_ns);
        let due = self.waiting[..first].iter().rev().take_while(|(_, outcome)| is_due(outcome)).count();
        for (number, outcome) in self.waiting.drain(first - due..first).rev() {
            if time_runs {
                self.engine.tick(outcome.time_ns);
            }
            self.engine.report(&outcome);
            self.placed.push(number);
        }
    }

    /// A message from before the part that is read, which may still be in force.
    pub fn earlier(&mut self, message: &Message) {
        self.survey.earlier(message);
        self.engine.aside(message);
    }

    pub fn unstamped(&mut self, message: &Message) {
        self.survey.unstamped(message);
    }

    pub fn jump_back(&mut self, from_ns: i64, to_ns: i64) {
        self.end_stretch(false, "the clock jumped", false);
        self.survey.jump_back(from_ns, to_ns);
        self.engine.jump_back();
    }

    pub fn episode(&mut self, name: &str, task: &str) {
        self.end_stretch(self.take_late, "the episode ends", true);
        self.waiting.clear();
        self.survey.new_clock();
        self.engine.episode(name, task);
    }

    pub fn inherit(&mut self, fingerprint: &str, episode: &str, start_ns: i64) {
        self.engine.inherit(fingerprint, episode, start_ns);
    }

    /// `is_whole` says that an episode has been seen to its end.
    fn end_stretch(&mut self, take_late: bool, cause: &str, is_whole: bool) {
        let Some((start_ns, end_ns)) = self.stretch.take() else { return };
        self.stretch_messages = 0;
        let grace_ns = |outcome: &ReportedOutcome| if take_late { outcome.window_ns.max(DEFAULT_WINDOW_NS) } else { 0 };
        self.place(start_ns, |outcome| outcome.time_ns - end_ns <= grace_ns(outcome), false);
        if is_whole {
            self.engine.judge_episode();
        }
        self.engine.flush();
        self.gather();
        self.end_clips(end_ns, cause);
    }

    fn end_clips(&mut self, end_ns: i64, cause: &str) {
        for (incident, _) in &mut self.incidents[self.open_clips..] {
            let time_ns = incident.outcome.as_ref().map_or(0, |outcome| outcome.time_ns);
            if let Some(clip) = incident.clip.as_mut().filter(|clip| clip.end_ns > end_ns) {
                clip.missing.push(format!("The last {} is missing: {cause}.", words::duration(clip.end_ns - end_ns)));
                clip.end_ns = end_ns.max(time_ns);
            }
        }
        self.open_clips = self.incidents.len();
    }

    fn gather(&mut self) {
        for event in self.engine.events.drain(..) {
            match event {
                Event::Incident(incident, excerpt) => {
                    self.by_id.insert(incident.id.clone(), self.incidents.len());
                    self.incidents.push((*incident, excerpt.encode_to_vec()));
                }
                Event::Repeat(id) => {
                    self.by_id.get(&id).into_iter().for_each(|&index| self.incidents[index].0.repeats += 1)
                }
                Event::Success(success) => self.successes.push(*success),
            }
        }
    }

    pub fn is_flooded(&self) -> bool {
        self.incidents.len() + self.successes.len() > MAX_OUTCOMES
    }

    /// Whether the config cannot fit, whatever follows.
    pub fn is_blocked(&self) -> bool {
        self.engine.is_blocked()
    }

    /// `met` is what the reader found. `whole` is false when it stopped early, so that a topic not seen may be there.
    pub fn finish(mut self, met: Vec<Finding>, whole: bool) -> Results {
        let is_damaged = met.iter().any(|finding| finding.severity() == Severity::Loss);
        self.end_stretch(self.take_late, "the recording ends", whole && !is_damaged);
        let mut findings = self.engine.problems();
        if self.is_flooded() {
            let busiest = self.incidents.last().and_then(|(incident, _)| incident.outcome.as_ref());
            let rule = busiest
                .or(self.successes.last().and_then(|success| success.outcome.as_ref()))
                .map(|outcome| &outcome.rule);
            let text = format!(
                "The rules fire more than {MAX_OUTCOMES} times, last `{}`. Give it a `when` or a longer `cooldown`.",
                rule.cloned().unwrap_or_default()
            );
            findings.push(Finding::new(FindingKind::Rule, Severity::Error, "", text));
        }
        let left_out = if is_damaged { self.drop_holes() } else { None };
        let mut recording = self.survey.finish(&self.config);
        recording.robot_id.clone_from(&self.config.identity.robot_id);
        recording.parameters = self.engine.parameters();
        let said =
            |finding: &Finding| findings.iter().any(|ours| ours.kind == finding.kind && ours.topic == finding.topic);
        recording.findings.retain(|finding| !said(finding));
        if whole {
            findings.extend(missing_topics(&self.config, &recording));
        }
        recording.findings.splice(..0, met.into_iter().chain(left_out).chain(findings));
        let window_room = self.engine.window_room();
        Results {
            window_room,
            recording,
            incidents: self.incidents,
            successes: self.successes,
            placed: self.placed,
            windows: self.engine.windows,
        }
    }
}

/// An error where a rule or the leads depend on the topic. The caller may have other recordings that hold it.
fn missing_topics(config: &Config, recording: &Recording) -> Vec<Finding> {
    let names = || recording.topics.iter().chain(&recording.empty_topics).map(|topic| topic.topic.as_str());
    let present: Vec<_> = names().filter_map(|name| config.wanted.find(name)).collect();
    let missing = config.wanted.topics.iter().enumerate().filter(|(topic, _)| {
        !present.contains(topic) && !config.wanted.topics[*topic].optional && recording.messages > 0
    });
    let findings = missing.map(|(index, topic)| {
        let (user, severity) = if config.rules.iter().any(|rule| rule.topics().contains(&index)) {
            ("a rule needs", Severity::Error)
        } else if config.decisions().any(|stream| stream.topic == index) {
            ("leads would come from", Severity::Error)
        } else {
            ("the config names", Severity::Warning)
        };
        let nearest = words::nearest(&topic.name, names()).unwrap_or_default();
        let text = format!(
            "{} line {}: {user} {}, which is not recorded. The nearest topic is {nearest}.",
            config.name, topic.line, topic.name
        );
        Finding::new(FindingKind::MissingTopic, severity, &topic.name, text)
    });
    let of_clip = config.clip.unknown_topics(&names().collect::<Vec<_>>()).into_iter();
    findings.chain(of_clip.map(|text| Finding::new(FindingKind::MissingTopic, Severity::Warning, "", text))).collect()
}
