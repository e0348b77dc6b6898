//! Samples normal running for the baseline, once no failure can reach back to it any more.

use std::{
    ops::{Range, RangeInclusive},
    sync::{Arc, Mutex, PoisonError},
};

use super::Engine;
use crate::{
    attribution::coverage,
    baseline::{Sample, capture, sample},
    contract::{Excerpt, Incident, Outcome, Stretch},
    message::SECOND_NS,
    rules::{is_failure, trigger::NEVER},
};

/// A shorter piece between failures is not worth keeping.
const SHORTEST_NS: i64 = 2 * SECOND_NS;
/// A stretch of normal running with more numbers than this is shortened, and a failure's is not learned from.
const MOST_VALUES: usize = 120_000;
/// What a kept window takes besides its numbers, in numbers.
const OVERHEAD: usize = 500;

pub struct Learning {
    sample: Arc<Mutex<Sample>>,
    tile_ns: i64,
    /// How long after a stretch a failure can still reach back to it.
    ripe_ns: i64,
    /// Everything before this has been sampled or passed over.
    done_ns: Option<i64>,
    tainted: Vec<RangeInclusive<i64>>,
}

impl Learning {
    pub fn new(sample: Arc<Mutex<Sample>>, tile_ns: i64, ripe_ns: i64) -> Self {
        Self { sample, tile_ns, ripe_ns, done_ns: None, tainted: Vec::new() }
    }

    /// Tiles lie on one grid, so that a clip or a copy gives the same ones as its recording.
    fn tile_end_ns(&self, time_ns: i64) -> i64 {
        (time_ns / self.tile_ns + 1) * self.tile_ns
    }

    pub fn due_ns(&self) -> i64 {
        self.done_ns.map_or(NEVER, |done_ns| self.tile_end_ns(done_ns).saturating_add(self.ripe_ns))
    }

    fn wants(&self, key: u64, is_failure: bool) -> bool {
        self.sample.lock().unwrap_or_else(PoisonError::into_inner).wants(key, is_failure)
    }

    fn add(&self, stretch: Stretch) {
        self.sample.lock().unwrap_or_else(PoisonError::into_inner).add(stretch);
    }
}

impl Engine {
    /// What is left of [`super::Context::window_room`].
    pub fn window_room(&self) -> usize {
        self.context.window_room
    }

    pub(super) fn begin_learning(&mut self, time_ns: i64) {
        if let Some(learning) = &mut self.learning {
            learning.done_ns = Some(time_ns);
            self.due_ns = self.due_ns.min(learning.due_ns());
        }
    }

    /// Marks the time around an outcome, if it is a failure: its window before, and as long again after.
    pub(super) fn taint(&mut self, kind: &str, window_ns: i64, during: RangeInclusive<i64>) {
        let from_ns = during.start() - window_ns;
        self.successes.taint(kind, from_ns..=*during.end());
        if let Some(learning) = self.learning.as_mut().filter(|_| is_failure(kind)) {
            let until_ns = during.end().saturating_add(window_ns.max(SHORTEST_NS)).min(NEVER - 1);
            match learning.tainted.last_mut().filter(|last| last.contains(&from_ns)) {
                Some(last) => *last = *last.start()..=until_ns.max(*last.end()),
                None => learning.tainted.push(from_ns..=until_ns),
            }
        }
    }

    /// At `NEVER` it takes what is left, and waits for the next message.
    pub(super) fn learn(&mut self, now_ns: i64) {
        let Some(mut learning) = self.learning.take_if(|learning| learning.due_ns() < now_ns || now_ns == NEVER) else {
            return;
        };
        let standing = self.standing(now_ns);
        let tainted: Vec<_> = learning.tainted.iter().cloned().chain(standing).collect();
        while let Some(done_ns) = learning.done_ns.filter(|_| learning.due_ns() < now_ns) {
            let end_ns = learning.tile_end_ns(done_ns);
            for part in coverage::untainted(&(done_ns..=end_ns.min(self.pace.last_ns)), &tainted) {
                self.sample_normal(&learning, *part.start()..*part.end());
            }
            // With every topic quiet there is nothing to learn, however long that lasts.
            learning.done_ns = match end_ns <= self.pace.last_ns {
                true => Some(end_ns),
                false => (now_ns != NEVER).then(|| end_ns.max(now_ns - learning.ripe_ns - learning.tile_ns)),
            };
        }
        learning.tainted.retain(|taint| learning.done_ns.is_some_and(|done_ns| *taint.end() >= done_ns));
        self.learning = Some(learning);
    }

    fn learned_from(&self) -> String {
        let of_clip = self.ledger.fingerprint.as_ref().map(|source| format!("{source}{}", sample::OF_CLIP));
        of_clip.unwrap_or_else(|| self.context.origin.fingerprint.clone())
    }

    fn sample_normal(&self, learning: &Learning, times_ns: Range<i64>) {
        let past = self.past();
        let key = capture::key(&past, &times_ns, "");
        if times_ns.end - times_ns.start < SHORTEST_NS || !learning.wants(key, false) {
            return;
        }
        let mut stretch = capture::stretch(&past, times_ns.clone());
        if let excess @ 2.. = (sample::size(&stretch) / MOST_VALUES + 1) as i64 {
            let length_ns = ((stretch.end_ns - stretch.start_ns) / excess).max(3 * SHORTEST_NS);
            stretch = capture::stretch(&past, times_ns.start.max(times_ns.end - length_ns)..times_ns.end);
        }
        if stretch.end_ns - stretch.start_ns >= SHORTEST_NS && !stretch.traces.is_empty() {
            learning.add(Stretch { key: capture::sealed(key, &stretch), fingerprint: self.learned_from(), ..stretch });
        }
    }

    /// Brings the baseline and the calibration to bear, or keeps the window until there is a baseline.
    pub(super) fn weigh(&mut self, incident: &mut Incident, excerpt: &mut Excerpt, is_barred: bool) {
        let knowledge = self.context.knowledge.read().unwrap_or_else(PoisonError::into_inner).clone();
        let is_needed = knowledge.model.is_some() || self.context.window_room > 0;
        let outcome = incident.outcome.as_ref().filter(|outcome| !is_barred && outcome.time_ns >= 0);
        let window = outcome.and_then(|outcome| self.window(outcome, incident.window_ns, is_needed));
        knowledge.apply(incident, excerpt, window.as_ref());
        if let Some(window) = window.filter(|_| self.context.window_room > 0) {
            self.context.window_room = self.context.window_room.saturating_sub(sample::size(&window) + OVERHEAD);
            self.windows.push((incident.id.clone(), window));
        }
    }

    /// The numbers before a failure. They are also offered to the baseline, to learn what precedes failures.
    fn window(&self, outcome: &Outcome, window_ns: i64, is_needed: bool) -> Option<Stretch> {
        let &Outcome { ref kind, ref rule, time_ns, .. } = outcome;
        if !is_needed && self.learning.is_none() {
            return None;
        }
        let start_ns =
            (time_ns - window_ns - capture::lead_in_ns(window_ns)).max(self.pace.start_ns).clamp(0, time_ns.max(0));
        let (past, times_ns) = (self.past(), start_ns..time_ns);
        let key = capture::key(&past, &times_ns, &format!("{kind}\0{rule}"));
        let is_witnessed = !outcome.suggested && time_ns >= self.pace.start_ns;
        let learning = self.learning.as_ref().filter(|learning| is_witnessed && learning.wants(key, true));
        let stretch = (is_needed || learning.is_some()).then(|| capture::stretch(&past, times_ns))?;
        let stretch = Stretch {
            key: capture::sealed(key, &stretch),
            fingerprint: self.learned_from(),
            failure_kind: kind.clone(),
            rule: rule.clone(),
            window_ns,
            ..stretch
        };
        if let Some(learning) =
            learning.filter(|_| sample::size(&stretch) <= 2 * MOST_VALUES && !stretch.traces.is_empty())
        {
            learning.add(stretch.clone());
        }
        is_needed.then_some(stretch)
    }
}
