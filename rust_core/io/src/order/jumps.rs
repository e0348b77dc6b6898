//! Decides where the clock jumped back. A channel proposes a jump, and all that should have seen it vote.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::breaks::{Breaks, Verdict};
use super::sorting::Place;
use super::{LAG_NS, Slot, is_time};

/// A channel's vote weighs as many messages as it sends during the step, up to this.
const MAX_WEIGHT: usize = 100;

/// One channel's stamped messages.
struct Track {
    channel: usize,
    positions: Vec<u32>,
    breaks: Breaks,
}

/// A step back between two neighbours in file order.
struct Cut {
    /// Just after the message before the step, so that a reset clock's zeros fall on the new side.
    position: u32,
    from_ns: i64,
    to_ns: i64,
}

/// Each message with the number of jumps before it, in file order. `seams` are the positions where files start.
pub(super) fn stretches(slots: &[Slot], seams: &[u32]) -> Vec<Place> {
    let mut passed = vec![0; slots.iter().map(|slot| slot.channel as usize + 1).max().unwrap_or(0)];
    let (cuts, mut own_cuts) = jumps(slots, seams, passed.len());
    // A channel that straggles over a jump crosses it at its own break.
    for own in own_cuts.values_mut() {
        own.sort_unstable();
    }
    let own_cuts: Vec<_> = (0..passed.len()).map(|channel| own_cuts.remove(&channel).unwrap_or_default()).collect();
    let place = |(position, slot): (u32, &Slot)| {
        let (own, stretch) = (&own_cuts[slot.channel as usize], &mut passed[slot.channel as usize]);
        while let Some(cut) = cuts.get(*stretch) {
            let moved = own.binary_search_by_key(cut, |&(cut, _)| cut).map(|found| own[found].1);
            if position < moved.unwrap_or(*cut) {
                break;
            }
            *stretch += 1;
        }
        Place { stretch: *stretch as u32, rank_ns: 0, position }
    };
    (0..).zip(slots).map(place).collect()
}

/// By channel: a jump's position, and the position at which that channel crosses it instead.
type OwnCuts = BTreeMap<usize, Vec<(u32, u32)>>;

fn jumps(slots: &[Slot], seams: &[u32], channels: usize) -> (Vec<u32>, OwnCuts) {
    let tracks = tracks(slots, seams, channels);
    let mut proposals = Vec::new();
    for track in &tracks {
        let indexes = track.breaks.verdicts.iter().filter(|(_, verdict)| verdict.is_jump()).map(|(&index, _)| index);
        proposals.extend(indexes.map(|index| (track.positions[index] - track.positions[index - 1], track, index)));
    }
    // The busiest channel places a jump best.
    proposals.sort_by_key(|&(width, ..)| width);

    let (mut cuts, mut own_cuts, mut settled) = (BTreeSet::new(), OwnCuts::new(), BTreeSet::new());
    for (_, proposer, index) in proposals {
        let (first, last) = (proposer.positions[index - 1], proposer.positions[index]);
        if settled.contains(&(proposer.channel, index)) || cuts.range(first + 1..=last).next().is_some() {
            continue;
        }
        let Some(cut) = largest_step(slots, first, last) else { continue };
        let at_seam = has_seam(seams, cut.position - 1, cut.position);
        let (mut ayes, mut noes, mut crossings) = (0, 0, Vec::new());
        for track in &tracks {
            if let Some(index) = track.jump_near(&cut, slots) {
                ayes += track.weight(&cut, index).max(1);
                settled.insert((track.channel, index));
                if index != track.index_at(&cut) {
                    crossings.push((track.channel, track.positions[index]));
                }
            } else {
                noes += track.objection(&cut, slots, at_seam, proposer);
            }
        }
        if ayes >= noes {
            cuts.insert(cut.position);
            for (channel, position) in crossings {
                own_cuts.entry(channel).or_default().push((cut.position, position));
            }
        }
    }
    (cuts.into_iter().collect(), own_cuts)
}

fn tracks(slots: &[Slot], seams: &[u32], channels: usize) -> Vec<Track> {
    let mut positions = vec![Vec::new(); channels];
    for (position, slot) in (0..).zip(slots).filter(|(_, slot)| is_time(slot.time_ns)) {
        positions[slot.channel as usize].push(position);
    }
    let track = |(channel, positions): (usize, Vec<u32>)| {
        let times: Vec<i64> = positions.iter().map(|&position| slots[position as usize].time_ns).collect();
        let breaks = Breaks::find(&times, |index| has_seam(seams, positions[index - 1], positions[index]));
        Track { channel, positions, breaks }
    };
    positions.into_iter().enumerate().filter(|(_, positions)| !positions.is_empty()).map(track).collect()
}

fn has_seam(seams: &[u32], after: u32, until: u32) -> bool {
    seams.get(seams.partition_point(|&seam| seam <= after)).is_some_and(|&seam| seam <= until)
}

fn largest_step(slots: &[Slot], first: u32, last: u32) -> Option<Cut> {
    let stamps = (first..=last).map(|position| (position, slots[position as usize].time_ns));
    let stamps = stamps.filter(|&(_, time_ns)| is_time(time_ns));
    let steps = stamps.clone().zip(stamps.skip(1));
    steps.map(|((before, from_ns), (_, to_ns))| Cut { position: before + 1, from_ns, to_ns }).max_by_key(Cut::step_ns)
}

impl Cut {
    fn step_ns(&self) -> i64 {
        self.from_ns - self.to_ns
    }
}

impl Track {
    /// Of the first message after the cut.
    fn index_at(&self, cut: &Cut) -> usize {
        self.positions.partition_point(|&position| position < cut.position)
    }

    fn time_ns(&self, index: usize, slots: &[Slot]) -> i64 {
        slots[self.positions[index] as usize].time_ns
    }

    /// This channel's own jump at the cut, or a few straggling messages to either side of it.
    fn jump_near(&self, cut: &Cut, slots: &[Slot]) -> Option<usize> {
        let (at, verdicts) = (self.index_at(cut), &self.breaks.verdicts);
        if let Some(verdict) = verdicts.get(&at) {
            return verdict.is_jump().then_some(at);
        }
        let slack_ns = LAG_NS.min(cut.step_ns() / 3);
        let is_near = |time_ns: i64, side_ns: i64| (time_ns - side_ns).abs() <= slack_ns;
        let is_at_cut = |slot: &Slot| {
            !is_time(slot.time_ns) || is_near(slot.time_ns, cut.from_ns) || is_near(slot.time_ns, cut.to_ns)
        };
        // Stragglers keep to their own side's time, and no other message between them and the cut moves on.
        let straggle = |mut indexes: Range<usize>, side_ns: i64, farthest: usize| {
            let (own, position) = (self.positions[farthest] as usize, cut.position as usize);
            indexes.all(|index| is_near(self.time_ns(index, slots), side_ns))
                && slots[own.min(position)..own.max(position)].iter().all(is_at_cut)
        };
        let later = verdicts.range(at..).next().filter(|&(&index, _)| straggle(at..index, cut.from_ns, index - 1));
        let earlier = verdicts.range(..at).next_back().filter(|&(&index, _)| straggle(index..at, cut.to_ns, index));
        later.into_iter().chain(earlier).find(|(_, verdict)| verdict.is_jump()).map(|(&index, _)| index)
    }

    /// The messages that the channel sends during the step, if it has as many on both sides of `index`.
    fn weight(&self, cut: &Cut, index: usize) -> usize {
        self.sent_during(cut).min(index).min(self.positions.len() - index)
    }

    fn sent_during(&self, cut: &Cut) -> usize {
        let sent = cut.step_ns().checked_div(self.breaks.period_ns).unwrap_or(0);
        (sent.min(MAX_WEIGHT as i64) as usize).min(self.positions.len())
    }

    /// The weight of this channel's vote against a jump that it does not show.
    fn objection(&self, cut: &Cut, slots: &[Slot], at_seam: bool, proposer: &Track) -> usize {
        let like_steps = |track: &Track| track.breaks.steps_over(cut.step_ns() / 2);
        if like_steps(self) > 4 * like_steps(proposer) + 4 {
            return self.positions.len().min(MAX_WEIGHT);
        }
        let at = self.index_at(cut);
        if at == 0 || at == self.positions.len() {
            // Files with different topics were recorded side by side.
            return if at_seam { self.sent_during(cut) } else { 0 };
        }
        let weight = self.weight(cut, at);
        match self.breaks.verdicts.get(&at) {
            // Missing a jump costs more than finding one too many, and bursts can hide one from a channel.
            Some(Verdict::Disorder) if cut.step_ns() >= self.breaks.resolution_ns => weight / 2,
            Some(_) => 0,
            None => {
                let (before_ns, after_ns) = (self.time_ns(at - 1, slots), self.time_ns(at, slots));
                let carries_on = (after_ns - before_ns).abs() / 3 <= self.breaks.period_ns;
                if carries_on && weight >= 3 { weight } else { 0 }
            }
        }
    }
}
