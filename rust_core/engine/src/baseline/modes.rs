//! Learns which changes of a mode are usual, in which states of its inputs, and after how long.

use std::collections::BTreeMap;

use super::{
    catalog::Catalog,
    frame::Frame,
    guards::{self, Guard},
    stats::{quantile, sorted},
};

/// Their states share one `u64`.
const MOST_INPUTS: usize = 8;
const MOST_LEARNED_INPUTS: usize = 4;
/// How many of the changes just before a mode's own count toward its inputs.
const RECENT_CHANGES: usize = 4;
/// Fewer visits say nothing of how long one takes.
const FEWEST_VISITS: usize = 8;

/// The states that a mode takes in a frame, each with its time. The first is only the earliest that is known.
pub type Timeline = Vec<(f64, u8)>;

/// By variable; empty for all but modes.
pub fn timelines(catalog: &Catalog, frame: &Frame) -> Vec<Timeline> {
    let timeline = |(variable, values): (&super::catalog::Variable, &Vec<f64>)| {
        let changes = (0..values.len()).filter(|&row| row == 0 || values[row] != values[row - 1]);
        let changes = changes.map(|row| (frame.times_s[variable.topic][row], values[row] as u8));
        if variable.is_quantity() { Vec::new() } else { changes.collect() }
    };
    catalog.variables.iter().zip(&frame.values).map(timeline).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    /// The mode itself changed, to this state.
    Own(u8),
    Input,
    /// The frame ended.
    Open,
}

/// A time in which neither a mode nor any of some inputs changed.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub state: u8,
    /// A byte for each input.
    pub inputs: u64,
    pub since_s: f64,
    /// An input's change began it. The same states can mean "done" after its own change, and "go" after an input's.
    pub is_prompted: bool,
    /// It may have begun earlier.
    pub is_cut: bool,
    pub until_s: f64,
    pub exit: Exit,
}

impl Visit {
    pub fn key(&self) -> (u8, u64, bool) {
        (self.state, self.inputs, self.is_prompted)
    }
}

pub fn visits(timelines: &[Timeline], variable: usize, inputs: &[usize], start_s: f64) -> Vec<Visit> {
    let members = || inputs.iter().chain([&variable]).map(|&member| &timelines[member]);
    if members().any(Vec::is_empty) {
        return Vec::new();
    }
    let mut events = Vec::new();
    for (slot, timeline) in members().enumerate() {
        events.extend(timeline.iter().enumerate().map(|(index, &(time_s, state))| (time_s, slot, state, index == 0)));
    }
    events.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut visits, mut unknown) = (Vec::new(), inputs.len() + 1);
    let mut visit =
        Visit { state: 0, inputs: 0, since_s: 0.0, is_prompted: false, is_cut: true, until_s: 0.0, exit: Exit::Open };
    for (time_s, slot, state, is_first) in events {
        let is_own = slot == inputs.len();
        if unknown == 0 && time_s >= start_s {
            visits.push(Visit { until_s: time_s, exit: if is_own { Exit::Own(state) } else { Exit::Input }, ..visit });
        }
        unknown -= usize::from(is_first);
        (visit.since_s, visit.is_prompted, visit.is_cut) = (time_s, !is_own && !is_first, is_first);
        if is_own {
            visit.state = state;
        } else {
            visit.inputs = visit.inputs & !(0xff << (8 * slot)) | u64::from(state) << (8 * slot);
        }
    }
    visits.push(visit);
    visits
}

/// What became of the visits to one state of a mode and its inputs.
#[derive(Default)]
pub struct Cell {
    /// How often the mode changed, by its new state.
    pub own: BTreeMap<u8, usize>,
    /// How often an input changed first.
    pub others: usize,
    /// Of the whole visits that the mode ended, ascending.
    waits_s: Vec<f64>,
    /// Of the visits that a frame's edge cut short.
    cut_waits_s: Vec<f64>,
    longest_wait_s: f64,
    pub seconds: f64,
}

impl Cell {
    pub fn changes(&self) -> usize {
        self.own.values().sum()
    }

    pub fn changes_to(&self, state: u8) -> usize {
        self.own.get(&state).copied().unwrap_or(0)
    }

    /// The shortest and the longest usual wait for the mode's change.
    pub fn usual_wait_s(&self) -> Option<(f64, f64)> {
        (self.waits_s.len() >= FEWEST_VISITS).then(|| (quantile(&self.waits_s, 0.04), self.longest_wait_s))
    }

    pub fn middle_wait_s(&self) -> f64 {
        quantile(&self.waits_s, 0.5)
    }

    /// Long waits are the likeliest to be cut short, so those count too.
    fn settle(&mut self) {
        self.waits_s.sort_unstable_by(f64::total_cmp);
        let middle_s = self.middle_wait_s();
        let long = std::mem::take(&mut self.cut_waits_s).into_iter().filter(|&wait_s| wait_s > middle_s);
        self.longest_wait_s = quantile(&sorted(long.chain(self.waits_s.iter().copied()).collect()), 0.96);
    }
}

pub struct Context {
    pub inputs: Vec<usize>,
    /// By [`Visit::key`].
    pub cells: BTreeMap<(u8, u64, bool), Cell>,
}

pub struct Mode {
    pub variable: usize,
    /// The mode by itself, then with each input, then with all of them.
    pub contexts: Vec<Context>,
    pub guards: Vec<Guard>,
}

impl Mode {
    pub fn inputs(&self) -> &[usize] {
        self.contexts.last().map_or(&[], |context| &context.inputs)
    }

    pub fn alone(&self, state: u8) -> Option<&Cell> {
        self.contexts[0].cells.get(&(state, 0, false))
    }
}

pub fn learn(catalog: &Catalog, frames: &[Frame]) -> Vec<Mode> {
    let timelines: Vec<_> = frames.iter().map(|frame| timelines(catalog, frame)).collect();
    let (leaders, usual) = (leaders(catalog, &timelines), guards::usual_values(catalog, frames));
    let modes = catalog.variables.iter().enumerate().filter(|(_, variable)| !variable.is_quantity());
    let learned = modes.map(|(variable, of)| {
        let declared = &catalog.topics[of.topic].inputs;
        let mut inputs: Vec<_> = leaders[variable].iter().map(|&(input, _)| input).collect();
        if declared.is_empty() {
            let firm = leaders[variable].iter().take_while(|(_, share)| *share >= 0.3).count();
            inputs.truncate(firm.min(MOST_LEARNED_INPUTS));
        } else if of.states.len() > 1 {
            let of_declared = declared.iter().flat_map(|&topic| &catalog.topics[topic].variables);
            let idle =
                of_declared.filter(|input| catalog.variables[**input].states.len() > 1 && !inputs.contains(input));
            inputs.extend(idle.collect::<Vec<_>>());
            inputs.retain(|&input| declared.contains(&catalog.variables[input].topic));
            inputs.truncate(MOST_INPUTS);
        }
        let together = (inputs.len() > 1).then(|| inputs.clone());
        let choices = [Vec::new()].into_iter().chain(inputs.into_iter().map(|input| vec![input])).chain(together);
        let guards = guards::learn(catalog, frames, &timelines, &usual, variable);
        Mode {
            variable,
            guards,
            contexts: choices.map(|inputs| context(frames, &timelines, variable, inputs)).collect(),
        }
    });
    learned.collect()
}

fn context(frames: &[Frame], timelines: &[Vec<Timeline>], variable: usize, inputs: Vec<usize>) -> Context {
    let mut cells = BTreeMap::<_, Cell>::new();
    for (frame, timelines) in frames.iter().zip(timelines) {
        for visit in visits(timelines, variable, &inputs, frame.start_s) {
            let cell = cells.entry(visit.key()).or_default();
            cell.seconds += visit.until_s - visit.since_s.max(frame.start_s);
            match visit.exit {
                Exit::Own(state) => {
                    *cell.own.entry(state).or_default() += 1;
                    if visit.is_cut { &mut cell.cut_waits_s } else { &mut cell.waits_s }
                        .push(visit.until_s - visit.since_s);
                }
                Exit::Input => cell.others += 1,
                Exit::Open => cell.cut_waits_s.push(visit.until_s - visit.since_s),
            }
        }
    }
    cells.values_mut().for_each(Cell::settle);
    Context { inputs, cells }
}

/// For each mode, the others whose changes come just before its own, with the share of its changes that they lead.
fn leaders(catalog: &Catalog, timelines: &[Vec<Timeline>]) -> Vec<Vec<(usize, f64)>> {
    let mut counts = vec![(0.0, BTreeMap::<usize, (f64, f64)>::new()); catalog.variables.len()];
    for timelines in timelines {
        let changes = timelines.iter().enumerate();
        let mut changes: Vec<_> = changes
            .flat_map(|(variable, timeline)| timeline.iter().skip(1).map(move |change| (change.0, variable)))
            .collect();
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (index, &(time_s, variable)) in changes.iter().enumerate() {
            let (total, leaders) = &mut counts[variable];
            *total += 1.0;
            let topic = |variable: usize| catalog.variables[variable].topic;
            let recent = changes[index.saturating_sub(RECENT_CHANGES)..index]
                .iter()
                .rev()
                .take_while(|change| change.1 != variable);
            let earlier =
                recent.filter(|change| change.0 < time_s || catalog.comes_first(topic(change.1), topic(variable)));
            for (place, &(_, leader)) in earlier.enumerate() {
                let (led, nearness) = leaders.entry(leader).or_default();
                (*led, *nearness) = (*led + 1.0, *nearness + 1.0 / (2 + place) as f64);
            }
        }
    }
    let ranked = counts.into_iter().map(|(total, leaders)| {
        let mut leaders: Vec<_> = leaders.into_iter().collect();
        leaders.sort_by(|a, b| (b.1.0 + b.1.1).total_cmp(&(a.1.0 + a.1.1)));
        leaders.into_iter().map(|(leader, (led, _))| (leader, led / (total + 4.0))).collect()
    });
    ranked.collect()
}
