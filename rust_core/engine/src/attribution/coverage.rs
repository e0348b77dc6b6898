//! Successes: stretches with heartbeats, less every stretch that a failure looks back on.

use std::ops::RangeInclusive;

use super::{Past, share_credit};
use crate::{
    contract::{Binding, Method},
    message::SECOND_NS,
    words,
};

/// A long stretch is labelled in parts, which bounds the history that it needs.
pub const LONGEST_NS: i64 = 30 * SECOND_NS;
/// One heartbeat may go missing; two in a row end the stretch.
const GAP_PERIODS: f64 = 2.5;

pub type Stretch = RangeInclusive<i64>;

/// The heartbeats of one rule.
#[derive(Default)]
pub struct Pulse {
    open: Option<Stretch>,
    period_ns: Option<f64>,
}

impl Pulse {
    /// Returns a stretch that this heartbeat closes. No gap longer than `window_ns` is ever covered.
    pub fn beat(&mut self, time_ns: i64, window_ns: i64) -> Option<Stretch> {
        let (start_ns, last_ns) = self.open.clone().map_or((time_ns, time_ns), Stretch::into_inner);
        let (gap_ns, on_time) = (time_ns - last_ns, time_ns <= self.due_ns(window_ns).unwrap_or(time_ns));
        if gap_ns > 0 && gap_ns <= window_ns {
            self.period_ns =
                Some(self.period_ns.map_or(gap_ns as f64, |period_ns| 0.9 * period_ns + 0.1 * gap_ns as f64));
        }
        if on_time && time_ns - start_ns < LONGEST_NS {
            self.open = Some(start_ns..=time_ns);
            return None;
        }
        self.open = Some(time_ns..=time_ns);
        Some(start_ns..=if on_time { time_ns } else { last_ns })
    }

    /// The last moment at which a heartbeat would still carry the stretch on.
    pub fn due_ns(&self, window_ns: i64) -> Option<i64> {
        let allowed_ns = self.period_ns.map_or(window_ns, |period_ns| window_ns.min((GAP_PERIODS * period_ns) as i64));
        self.open.as_ref().map(|open| open.end() + allowed_ns)
    }

    pub fn close(&mut self) -> Option<Stretch> {
        self.open.take()
    }
}

/// What is left of a stretch once the failures' stretches are taken out.
pub fn untainted(stretch: &Stretch, tainted: &[Stretch]) -> Vec<Stretch> {
    let mut parts = vec![stretch.clone()];
    for taint in tainted {
        let split = |part: &Stretch| {
            [*part.start()..=*part.end().min(&(taint.start() - 1)), *part.start().max(&(taint.end() + 1))..=*part.end()]
        };
        parts = parts.iter().flat_map(split).filter(|part| !part.is_empty()).collect();
    }
    parts.retain(|part| part.start() < part.end());
    parts
}

/// One binding for each decision topic that spoke during the stretch.
pub fn bindings(past: &Past, stretch: &Stretch) -> Vec<Binding> {
    let length = words::duration(stretch.end() - stretch.start());
    let mut bindings: Vec<_> = (past.decisions())
        .filter_map(|track| {
            let rows = track.history.between(*stretch.start()..*stretch.end());
            let times_ns = [rows.clone().next()?, rows.end - 1].map(|row| track.history.time(row));
            let reason =
                format!("{} came in {length} with heartbeats and no failure.", words::count(rows.len(), "message"));
            Some(Binding {
                score: 1.0,
                reasons: vec![reason],
                ..past.binding(track, Method::Coverage, times_ns, rows.len())
            })
        })
        .collect();
    share_credit(&mut bindings);
    bindings
}
