//! Follows each departure upstream to those that it may echo.

use std::collections::VecDeque;

use super::{
    departure::{Departure, slack_s},
    oddity::Detail,
};
use crate::{baseline::Normal, contract::Role};

// The odds of an echo against a separate fault, by how the two departures meet. They were fitted to simulated robots.
/// It jumps in its next message after the other's jump, which is more telling for a declared input.
const NEXT: f64 = 4.0;
const NEXT_OF_DECLARED: f64 = 40.0;
/// Both halt together.
const HALTS_TOO: f64 = 30.0;
/// Both build up together, so either may be first.
const TOGETHER: f64 = 0.5;
/// It builds up, or a signal moves in any way, while the other lasts.
const MEANWHILE: f64 = 2.5;
const SIGNAL_SWITCHES: f64 = 5.0;
const DECISION_SWITCHES: f64 = 0.8;
const SWITCHES_AGAIN: f64 = 0.4;
/// A mode departs while a mode that it is declared to follow is still off.
const INPUT_STILL_ODD: f64 = 10.0;
/// A decision jumps or halts at a moment of its own.
const APART: f64 = 0.1;

/// What its inputs account for is this much likelier to be an echo, and this much less likely to have one.
const EXPLAINED: f64 = 18.0;
/// The least route between two changes that are overdue at once.
const STALLED: f64 = 0.15;
/// Past this, more surprise does not make a departure explain more.
const SURE: f64 = 50.0;
/// Under this, it is so common that it explains even less than its surprise says.
const COMMON: f64 = 2.0;
/// As shares of the window: how long a departure's effects go on after it, on streams and on events.
const MEMORY_OF_STREAMS: f64 = 0.02;
const MEMORY_OF_EVENTS: f64 = 0.12;

/// How directly each topic follows from each other.
pub struct Graph {
    /// `routes[target][source]`, from 0 to 1; none where there is no way.
    routes: Vec<Vec<Option<f64>>>,
}

impl Graph {
    /// A source counts for less, the more topics are as near as it is.
    pub fn new(inputs: &[Vec<usize>]) -> Self {
        let routes_to = |target: usize| {
            let (mut hops, mut open) = (vec![None; inputs.len()], VecDeque::from([(target, 0)]));
            let mut within = Vec::new();
            while let Some((topic, distance)) = open.pop_front() {
                if hops[topic].is_none() {
                    hops[topic] = Some(distance);
                    within.resize(distance + 1, within.last().copied().unwrap_or(0.0));
                    within[distance] += 1.0;
                    open.extend(inputs[topic].iter().map(|&input| (input, distance + 1)));
                }
            }
            hops.into_iter().map(|hops| hops.map(|hops| f64::min(2.0 / within[hops], 1.0))).collect()
        };
        Self { routes: (0..inputs.len()).map(routes_to).collect() }
    }

    pub fn reaches(&self, source: usize, target: usize) -> bool {
        self.routes[target][source].is_some()
    }

    /// Neither a declared nor a learned graph is ever complete.
    fn route(&self, source: usize, target: usize) -> f64 {
        self.routes[target][source].unwrap_or(0.3 / self.routes.len() as f64)
    }
}

pub fn link(normal: &Normal, graph: &Graph, departures: &mut [Departure], window_s: f64) {
    let unexplained = |departure: &Departure| if departure.first().is_explained { 1.0 / EXPLAINED } else { 1.0 };
    for child in 0..departures.len() {
        let effect = &departures[child];
        // An echo is the error of a prediction, so a very rare one is less likely to be only that.
        let own = effect.surprise.clamp(1.0, 4.0 * SURE).powf(0.3) * unexplained(effect);
        let odds = departures[..child].iter().map(|cause| {
            let standing = cause.surprise.min(SURE)
                * (cause.surprise / COMMON).min(1.0)
                * unexplained(cause)
                * (1.0 - 0.5 * cause.echo());
            // A machine that waits stalls everywhere, also along ways that no graph names.
            let both_wait = [cause, effect].iter().all(|of| matches!(of.first().detail, Detail::Overdue { .. }))
                && cause.end_s >= effect.onset_s;
            standing
                * graph.route(cause.first().topic, effect.first().topic).max(if both_wait { STALLED } else { 0.0 })
                * timing(normal, cause, effect, window_s)
                / own
        });
        let mut parents: Vec<_> = odds.enumerate().filter(|&(_, odds)| odds > 1e-3).collect();
        parents.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Several parents are mostly one fault that shows on several topics, so all but the best count by half.
        let all: f64 = parents.iter().map(|parent| parent.1).sum();
        let odds = (parents.first().map_or(0.0, |best| best.1) + all) / 2.0;
        parents.iter_mut().for_each(|parent| parent.1 *= odds / (1.0 + odds) / all);
        departures[child].parents = parents;
    }
    for child in (0..departures.len()).rev() {
        if let Some(parent) = departures[child].follows().filter(|_| departures[child].surprise > 1.0) {
            departures[parent].reach_s = departures[parent].reach_s.max(departures[child].reach_s);
        }
    }
}

fn timing(normal: &Normal, parent: &Departure, child: &Departure, window_s: f64) -> f64 {
    let (cause, effect, topics) = (parent.first(), child.first(), &normal.catalog.topics);
    let (delay_s, after_end_s) = (child.onset_s - parent.onset_s, child.onset_s - parent.end_s);
    let together_s = 0.05 + (slack_s(normal, effect) + slack_s(normal, cause)) / 2.0;
    let is_within = |limit_s: f64| delay_s <= limit_s || (cause.is_sudden && (0.0..=limit_s).contains(&after_end_s));
    let are_streams = topics[cause.topic].is_steady && topics[effect.topic].is_steady;
    let memory_s = together_s.max(window_s * if are_streams { MEMORY_OF_STREAMS } else { MEMORY_OF_EVENTS });
    let fading = || (-after_end_s.max(0.0) / memory_s - 2.0 * delay_s / window_s).exp();

    let is_declared = topics[effect.topic].inputs.contains(&cause.topic);
    // Equal stamps show no order.
    if delay_s == 0.0 && !is_declared && !effect.is_explained && topics[effect.topic].role == topics[cause.topic].role {
        return 0.0;
    }
    // A field that stops while its topic is off has most likely met a limit.
    if effect.is_halt() && !(cause.topic == effect.topic && after_end_s <= 0.0 && effect.variable.is_some()) {
        // A value that is off does not make another topic halt.
        let can_halt = parent.oddities.iter().any(|oddity| oddity.is_halt() || oddity.is_of_mode());
        return if can_halt && delay_s <= 2.0 * together_s { HALTS_TOO } else { APART * fading() };
    }
    if cause.topic == effect.topic && effect.is_of_mode() {
        return SWITCHES_AGAIN * fading();
    }
    if cause.is_sudden && is_within(0.02 + 1.1 * slack_s(normal, effect)) {
        return if is_declared { NEXT_OF_DECLARED } else { NEXT };
    }
    if is_within(together_s) {
        return if effect.is_sudden && !cause.is_sudden { APART } else { TOGETHER };
    }
    let odds = match (topics[effect.topic].role, effect.is_of_mode()) {
        _ if effect.is_explained || cause.topic == effect.topic => MEANWHILE,
        (_, true) if is_declared && cause.is_of_mode() && after_end_s <= 0.0 => INPUT_STILL_ODD,
        (Role::Decision, true) => DECISION_SWITCHES,
        (Role::Decision, false) if effect.is_sudden => APART,
        (_, true) => SIGNAL_SWITCHES,
        (_, false) => MEANWHILE,
    };
    odds * fading()
}
