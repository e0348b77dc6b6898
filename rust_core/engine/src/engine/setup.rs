//! Works out from a config what the engine must remember, and for how long.

use std::sync::Arc;

use super::{Context, Engine, Watch, learning::Learning, outcomes::Ledger, successes::Successes, whereabouts::Trail};
use crate::{
    attribution::{Track, coverage, explicit::Ids, spatial, upstream},
    baseline::capture,
    config::Config,
    contract::Role,
    glossary::Glossary,
    history::History,
    message::SECOND_NS,
    pace::Pace,
    rules::{DEFAULT_WINDOW_NS, expr::Expr, is_failure, keys::Triggers, memory::Memory, trigger::NEVER},
    topics::Latest,
};

impl Engine {
    pub fn new(config: Arc<Config>, context: Context) -> Self {
        let reported_ns = context.reported_window_ns.max(DEFAULT_WINDOW_NS).max(config.robot_type.longest_window_ns());
        let look_back_ns = config.rules.iter().map(|rule| rule.window_ns + rule.for_ns).fold(reported_ns, i64::max);
        let window_ns = config.longest_window_ns().max(context.reported_window_ns);
        let tile_ns = capture::tile_ns(window_ns);
        let spare_ns = if context.sample.is_some() { tile_ns } else { 0 }.max(capture::lead_in_ns(look_back_ns));
        let ripe_ns = look_back_ns + context.late_ns + context.grace_ns;
        let mut tracks = tracks(&config, look_back_ns + context.late_ns, context.reported_window_ns > 0);
        for history in tracks.iter_mut().filter(|track| track.role != Role::Outcome).map(|track| &mut track.history) {
            history.keep_ns = history.keep_ns.max(ripe_ns + spare_ns + SECOND_NS);
        }
        let watches = config.rules.iter().map(|rule| {
            let (mut names, mut glossary) = (Vec::new(), Glossary::default());
            rule.condition.gauges(&mut |name, expr| {
                names.push(name.to_owned());
                if let Expr::Feature { definition, .. } = expr {
                    glossary.units.push((name.to_owned(), definition.unit.to_owned()));
                }
            });
            let mut features = History::of(names, look_back_ns + context.grace_ns);
            features.glossary = Arc::new(glossary);
            Watch { triggers: Triggers::default(), features, ever_decided: false }
        });
        let listeners = (0..config.wanted.topics.len()).map(|topic| {
            let rules = config.rules.iter().enumerate();
            let rules =
                rules.filter(|(_, rule)| rule.topic == topic || rule.silences.iter().any(|silence| silence.0 == topic));
            let noting = tracks.iter().enumerate();
            let noting =
                noting.filter(|(_, track)| track.topic == topic && (track.ids.is_some() || track.places.is_some()));
            (rules.map(|(index, _)| index).collect(), noting.map(|(index, _)| index).collect())
        });
        Self {
            task: String::new(),
            routes: Vec::new(),
            topics: config.wanted.topics.iter().map(Latest::new).collect(),
            memory: Memory::new(&config.wanted),
            trail: Trail::new(ripe_ns),
            watches: watches.collect(),
            listeners: listeners.collect(),
            tracks,
            pace: Pace::default(),
            window_ns,
            jumped: false,
            jumped_from_ns: None,
            due_ns: NEVER,
            firings: Vec::new(),
            unmatched: Default::default(),
            contexts: Default::default(),
            ledger: Ledger::default(),
            successes: Successes::new(look_back_ns),
            answers: History::of(["answer".to_owned()], ripe_ns),
            row: Vec::new(),
            happenings: Vec::new(),
            parameters: Default::default(),
            unreadable_reports: 0,
            learning: context.sample.clone().map(|sample| Learning::new(sample, tile_ns, ripe_ns)),
            events: Vec::new(),
            windows: Vec::new(),
            config,
            context,
        }
    }
}

fn tracks(config: &Config, look_back_ns: i64, has_reported: bool) -> Vec<Track> {
    let has_inputs =
        config.streams.iter().map(|stream| &stream.inputs).chain(config.rules.iter().map(|rule| &rule.inputs));
    let upstream_ns = if has_inputs.flatten().next().is_some() { upstream::REACH_NS } else { 0 };
    // A stretch of heartbeats is bound only once no failure can reach back to it any more.
    let has_successes = has_reported || config.rules.iter().any(|rule| !is_failure(&rule.kind));
    let decisions_ns =
        look_back_ns + upstream_ns.max(if has_successes { coverage::LONGEST_NS + look_back_ns } else { 0 });

    let track = |topic: usize, role| {
        let keep_ns = if role == Role::Decision { decisions_ns } else { look_back_ns };
        Track::new(topic, role, keep_ns)
    };
    let streams = config.streams.iter().enumerate().map(|(index, stream)| {
        let places = || History::of(["x", "y", "z"].map(String::from), look_back_ns + spatial::REACH_NS);
        let mut track = track(stream.topic, stream.role);
        track.stream = Some(index);
        track.ids = stream.id.map(|field| (field, Ids::default()));
        track.places = stream.place.map(|place| (place, places()));
        track
    });
    let mut tracks: Vec<_> = streams.collect();
    for topic in 0..config.wanted.topics.len() {
        let read = config.rules.iter().flat_map(|rule| rule.condition.plain_fields());
        let mut track = track(topic, Role::Outcome);
        track.slots.extend(read.filter(|field| field.topic == topic).map(|field| field.slot));
        track.slots.retain(|&slot| config.wanted.topics[topic].fields[slot].selection.tests.is_empty());
        if !track.slots.is_empty() {
            tracks.push(track);
        }
    }
    tracks
}
