//! What one channel says about the places where its stamps step back.
//!
//! Disorder moves messages, so those after a break fit into a hole or against an edge that the others leave.
//! A clock jump makes the channel live through the same time twice, or lands it where nothing else is.

use std::collections::{BTreeMap, BTreeSet};

use backtrail_engine::message::SECOND_NS;

use super::{JITTER_NS, LAG_NS};

/// The messages that make a run steady.
const STEADY: usize = 5;
/// The messages after a break that are examined.
const SAMPLE: usize = 256;
/// The intervals lived through twice that show a jump on an irregular channel, and that leave no doubt.
const SOME_DOUBLED: usize = 4;
const MANY_DOUBLED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    /// The runs around the break are too short to tell.
    Unsteady,
    Disorder,
    /// The new run lies where the channel has not been, and abuts nothing.
    Apart,
    /// The new run lives through this many intervals again.
    Doubled(usize),
}

impl Verdict {
    pub fn is_jump(self) -> bool {
        self >= Self::Apart
    }
}

#[derive(Default)]
pub(super) struct Breaks {
    /// By the index of the message after the break.
    pub verdicts: BTreeMap<usize, Verdict>,
    /// The usual interval, or 0 for a channel with a single stamp.
    pub period_ns: i64,
    /// A smaller jump could pass for disorder on this channel.
    pub resolution_ns: i64,
    /// Every step back, however small, ascending.
    steps_ns: Vec<i64>,
}

impl Breaks {
    /// `times` are in file order. `at_seam` tells whether the message with an index is the first from its file.
    pub fn find(times: &[i64], at_seam: impl Fn(usize) -> bool) -> Self {
        let mut steps_ns: Vec<i64> = times.windows(2).map(|pair| pair[0] - pair[1]).filter(|&step| step > 0).collect();
        steps_ns.sort_unstable();
        let mut breaks =
            Self { verdicts: BTreeMap::new(), period_ns: quantiles(intervals(times))[1], resolution_ns: 0, steps_ns };
        let (small, large) = (breaks.steps_over(JITTER_NS), breaks.steps_over(LAG_NS));
        if small == 0 {
            return breaks;
        }
        let mut sorted = times.to_vec();
        sorted.sort_unstable();
        if large > 0 && large < small {
            // Frequent small breaks leave no steady run beside a large one.
            breaks.judge(times, &sorted, LAG_NS, &at_seam);
        }
        breaks.judge(times, &sorted, JITTER_NS, &at_seam);
        breaks
    }

    pub fn steps_over(&self, step_ns: i64) -> usize {
        self.steps_ns.len() - self.steps_ns.partition_point(|&other_ns| other_ns <= step_ns)
    }

    fn judge(&mut self, times: &[i64], sorted: &[i64], tolerance_ns: i64, at_seam: &impl Fn(usize) -> bool) {
        let step_ns = |index: usize| times[index - 1] - times[index];
        let inner = (1..times.len()).filter(|&index| step_ns(index) > tolerance_ns);
        let edges: Vec<usize> = [0].into_iter().chain(inner).chain([times.len()]).collect();
        let mut runs = times.to_vec();
        edges.windows(2).for_each(|run| runs[run[0]..run[1]].sort_unstable());
        let cadence = Cadence::new(&runs, sorted);
        self.resolution_ns = cadence.ordinary_ns.saturating_mul(cadence.needed() as i64 + 1);
        let is_steady = |start: usize, end: usize| end - start >= STEADY || start == 0 || end == times.len();

        // The stamps since the last jump, up to index `filled`.
        let (mut stretch, mut filled) = (BTreeSet::new(), 0);
        let mut verdicts = Vec::new();
        for around in edges.windows(3) {
            let (before, index, end) = (around[0], around[1], around[2]);
            let mut verdict = Verdict::Unsteady;
            if is_steady(before, index) && is_steady(index, end) && end - before >= 8 {
                stretch.extend(&runs[filled..index]);
                filled = index;
                let run = &runs[index..end];
                verdict = match cadence.doubled(run, &stretch) {
                    Some(intervals) => Verdict::Doubled(intervals),
                    // A clock does not jump just between two files, but files do come in the wrong order.
                    None if !at_seam(index) && cadence.is_apart(run, &stretch, sorted) => Verdict::Apart,
                    None => Verdict::Disorder,
                };
            }
            if verdict.is_jump() || self.verdicts.get(&index).is_some_and(|known| known.is_jump()) {
                (stretch, filled) = (BTreeSet::new(), index);
            }
            verdicts.push((index, verdict));
        }

        // Among many like breaks that are disorder, a few look like jumps by chance.
        let jumps = verdicts.iter().filter(|(_, verdict)| verdict.is_jump()).count();
        for (index, mut verdict) in verdicts {
            let allowed = match verdict {
                Verdict::Doubled(_) if cadence.is_regular => usize::MAX,
                Verdict::Doubled(MANY_DOUBLED..) => 2 * jumps + 3,
                _ => 2 * jumps,
            };
            if verdict.is_jump() && self.steps_over(step_ns(index) / 4) > allowed {
                verdict = Verdict::Disorder;
            }
            let known = self.verdicts.entry(index).or_insert(verdict);
            *known = verdict.max(*known);
        }
    }
}

struct Cadence {
    /// A longer interval is a hole.
    ordinary_ns: i64,
    /// Most intervals are alike.
    is_even: bool,
    /// A single missing message leaves a hole.
    is_regular: bool,
    /// Runs this near each other abut.
    reach_ns: i64,
}

impl Cadence {
    fn new(runs: &[i64], sorted: &[i64]) -> Self {
        let [low_ns, median_ns, high_ns, _] = quantiles(intervals(runs));
        // Pauses that sorting does not close are the channel's own, as between bursts.
        let [.., pause_ns] = quantiles(intervals(sorted).filter(|&interval_ns| interval_ns <= LAG_NS));
        let is_even = high_ns - low_ns <= median_ns / 5;
        let ordinary_ns = median_ns.saturating_mul(if is_even { 3 } else { 10 }).max(pause_ns * 3) / 2;
        Self {
            ordinary_ns,
            is_even,
            is_regular: ordinary_ns - median_ns < median_ns - median_ns / 5,
            reach_ns: median_ns.saturating_mul(5).max(ordinary_ns).clamp(SECOND_NS, 1 << 60),
        }
    }

    /// The intervals lived through twice that show a jump.
    fn needed(&self) -> usize {
        if self.is_regular { 1 } else { SOME_DOUBLED - usize::from(self.is_even) }
    }

    /// How many ordinary intervals of `stretch` the run falls into at its own ordinary pace, if that shows a jump.
    fn doubled(&self, run: &[i64], stretch: &BTreeSet<i64>) -> Option<usize> {
        let (&first_ns, &last_ns) = (stretch.first()?, stretch.last()?);
        let overlap = run[run.partition_point(|&time_ns| time_ns < first_ns)..].windows(2);
        let (mut examined, mut landed, mut intervals, mut host_ns) = (0, 0, 0, None);
        for pair in overlap.take_while(|pair| pair[0] < last_ns).filter(|pair| pair[0] < pair[1]).take(SAMPLE) {
            let (&before_ns, &after_ns) =
                (stretch.range(..=pair[0]).next_back()?, stretch.range(pair[0] + 1..).next()?);
            examined += 1;
            if after_ns - before_ns <= self.ordinary_ns && pair[1] - pair[0] <= self.ordinary_ns {
                landed += 1;
                intervals += usize::from(host_ns.replace(before_ns) != Some(before_ns));
            }
        }
        (intervals >= self.needed() && (2 * landed > examined || intervals >= 2 * MANY_DOUBLED)).then_some(intervals)
    }

    /// Whether the run starts far from `stretch`, and not as the missing piece between other runs.
    fn is_apart(&self, run: &[i64], stretch: &BTreeSet<i64>, sorted: &[i64]) -> bool {
        let piece = &run[..1 + run.windows(2).take_while(|pair| pair[1] - pair[0] <= self.reach_ns).count()];
        let (from_ns, to_ns) = (piece[0] - self.reach_ns, piece[piece.len() - 1] + self.reach_ns);
        // One or two stamps before the break are strays rather than a clock.
        if piece.len() < STEADY || stretch.len() < 3 || stretch.range(from_ns..=to_ns).next().is_some() {
            return false;
        }
        let has_others = |from_ns, to_ns| within(sorted, from_ns, to_ns) > within(piece, from_ns, to_ns);
        // It starts an island when nothing leads up to it, and what follows never gets as far as the stretch.
        let onward = || sorted[sorted.partition_point(|&time_ns| time_ns < piece[0])..].windows(2);
        let shore_ns = stretch.range(piece[0]..).next().copied().unwrap_or(i64::MAX);
        let is_gap = |pair: &[i64]| pair[1] - pair[0] > self.reach_ns;
        if !has_others(from_ns, piece[0] - 1) && onward().take_while(|pair| pair[0] < shore_ns).any(is_gap) {
            return true;
        }
        // Runs from beyond other jumps may lie here too. They overlap the piece, where its neighbours would not.
        let steps = || piece.windows(2).filter(|pair| pair[0] < pair[1]).take(SAMPLE);
        let shared = steps().filter(|pair| pair[1] - pair[0] <= self.ordinary_ns && has_others(pair[0], pair[1]));
        let shared = shared.count();
        shared >= SOME_DOUBLED && 3 * shared > steps().count()
    }
}

/// How many of the sorted `times` lie after `from_ns`, up to and including `to_ns`.
fn within(times: &[i64], from_ns: i64, to_ns: i64) -> usize {
    times.partition_point(|&time_ns| time_ns <= to_ns) - times.partition_point(|&time_ns| time_ns <= from_ns)
}

fn intervals(times: &[i64]) -> impl Iterator<Item = i64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).filter(|&interval_ns| interval_ns > 0)
}

/// The three quartiles and the 99th percentile, which leaves out at least the two largest. Zeros for no values.
fn quantiles(values: impl Iterator<Item = i64>) -> [i64; 4] {
    let mut values: Vec<i64> = values.collect();
    let count = values.len();
    let ranks = [count / 4, count / 2, count * 3 / 4, (count - count / 100).saturating_sub(3)];
    ranks.map(|rank| if count == 0 { 0 } else { *values.select_nth_unstable(rank).1 })
}
