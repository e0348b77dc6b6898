//! An abrupt stop or reversal, commanded or measured. One that nobody commanded counts for more.

use super::{
    Cue, Kind, Probe, Scene,
    motion::{Motion, dot, length},
    series::{CELL_NS, Sizes, among, peaks, quantile, ramp, rarity, rough},
    topic::Topic,
};
use crate::message::{Message, SECOND_NS};

/// The speeds before and after are each the median of this many cells.
const STEADY_CELLS: usize = 5;
/// How many cells a command, and a body, may take from one to the other.
const COMMAND_CELLS: usize = 1;
const BODY_CELLS: usize = 6;
/// A stop that nobody asked for has the command standing this many cells before and after it, since bodies lag.
const PRESSED_CELLS: (i64, i64) = (15, 7);

struct Stops(Motion);

struct Halt {
    cell: i64,
    before: f64,
    /// In the direction of `before`, so negative after a reversal.
    after: f64,
    /// The most speed lost in three cells.
    sharpness: f64,
    /// It is still there half a second later, so it is no hiccup of the odometry.
    lasts: bool,
}

impl Halt {
    fn is_reversal(&self) -> bool {
        self.after < -0.3 * self.before
    }
}

pub fn probe(topic: &Topic) -> Option<Box<dyn Probe>> {
    Some(Box::new(Stops(Motion::of(topic)?)))
}

fn halts(motion: &Motion) -> Vec<Halt> {
    let (grid, taken) = (motion.grid(), if motion.is_command { COMMAND_CELLS } else { BODY_CELLS });
    let speeds = grid.cells.iter().flatten().map(length).filter(|&speed| speed > motion.slowest());
    let slowest = motion.slowest().max(0.3 * quantile(speeds, 0.75));
    let halt = |at: usize| {
        let direction = grid.cells[at - 1].filter(|velocity| length(velocity) >= slowest)?;
        let later = at + taken..at + taken + STEADY_CELLS;
        let last = grid.cells.get(later.start + STEADY_CELLS / 2)?.as_ref()?;
        if dot(last, &direction) > 0.5 * dot(&direction, &direction) {
            return None;
        }
        let (before, after) = (grid.along(&direction, at - STEADY_CELLS..at), grid.along(&direction, later));
        // A turn also takes the speed out of a direction, but leaves it in another.
        let is_turn = length(last) > 0.4 * before && after > -0.7 * length(last);
        if !(before >= slowest && after <= 0.25 * before) || is_turn {
            return None;
        }
        let speed = |at: usize| grid.along(&direction, at..at + 1).min(before);
        let sharpness = (at - 1..at + taken).map(|from| speed(from) - speed(from + 3).max(after)).fold(0.0, f64::max);
        let begins = (at..=at + taken).find(|&at| speed(at) < 0.6 * before).unwrap_or(at);
        let next = at + taken + 1;
        let resumes = (next..next + 2 * STEADY_CELLS)
            .any(|at| speed(at) > 0.5 * before && grid.cells.get(at).is_some_and(Option::is_some));
        Some(Halt { cell: grid.first_cell + begins as i64, before, after, sharpness, lasts: !resumes })
    };
    let all: Vec<_> = (STEADY_CELLS..grid.cells.len()).filter_map(halt).collect();
    let drops: Vec<_> = all.iter().map(|halt| (halt.cell * CELL_NS, halt.before - halt.after)).collect();
    let peaks = peaks(&drops, SECOND_NS);
    all.into_iter().enumerate().filter(|(index, _)| peaks.binary_search(index).is_ok()).map(|(_, halt)| halt).collect()
}

/// A command that asked for steady motion all through a halt, if all that are known did.
fn pressing<'a>(scene: &Scene<'a>, topic: &str, cell: i64) -> Option<(&'a str, f64)> {
    // With several robots, only a command in the same namespace is this one's.
    let is_beside = |command: &Motion| namespace(&command.topic) == namespace(topic);
    let has_own = scene.commands.iter().any(|command| is_beside(command));
    let mut found = None;
    for command in scene.commands.iter().filter(|command| !has_own || is_beside(command)) {
        let grid = command.grid();
        let Some(first) = grid.at(cell - PRESSED_CELLS.0) else { continue };
        let holds = |cell| grid.at(cell).is_some_and(|later| dot(later, first) >= 0.6 * dot(first, first));
        if length(first) < command.slowest() || !(cell - PRESSED_CELLS.0..=cell + PRESSED_CELLS.1).all(holds) {
            return None;
        }
        found = Some((command.topic.as_str(), length(first)));
    }
    found
}

fn namespace(topic: &str) -> &str {
    topic.rsplit_once('/').map_or("", |(namespace, _)| namespace)
}

impl Probe for Stops {
    fn read(&mut self, message: &Message) {
        self.0.read(message);
    }

    fn cues(&self, scene: &Scene) -> Vec<Cue> {
        let Motion { topic, is_command, is_joints, .. } = &self.0;
        let halts = halts(&self.0);
        let pressed = |halt: &Halt| {
            pressing(scene, topic, halt.cell)
                .filter(|(_, asked)| !is_command && !is_joints && halt.lasts && halt.before < 1.5 * asked)
        };
        // A reversal is compared with reversals, and a stop against a command with its like. A plain stop, with all.
        let sizes = |is_alike: &dyn Fn(&Halt) -> bool| {
            Sizes::of(halts.iter().filter(|halt| is_alike(halt)).map(|halt| halt.sharpness))
        };
        let (all, reversals) = (sizes(&|_| true), sizes(&Halt::is_reversal));
        let unasked = sizes(&|halt| pressed(halt).is_some());
        let cue = |halt: &Halt| {
            let (points, alike) = match (pressed(halt), halt.is_reversal()) {
                (Some(_), _) => (4.0, &unasked),
                (None, true) => (2.0, &reversals),
                (None, false) => (1.3, &all),
            };
            let others = alike.others(0.7 * halt.sharpness);
            // Braking of half a g is no ordinary stop.
            let hard = if *is_command || *is_joints { 0.0 } else { 2.0 * ramp(halt.sharpness / 0.3, 2.5, 6.0) };
            let (unit, before) = (if *is_joints { "rad/s" } else { "m/s" }, rough(halt.before));
            let change = match halt.is_reversal() {
                true => format!("reversal, from {before} {unit} to {} {unit} backward", rough(-halt.after)),
                false => format!("stop from {before} {unit}"),
            };
            let text = match pressed(halt) {
                Some((command, speed)) => {
                    format!("{topic} shows a {change} while {command} still asked for {} m/s", rough(speed))
                }
                None if *is_command => format!("{topic} commanded an abrupt {change}"),
                None => format!("{topic} shows an abrupt {change}"),
            };
            let (points, text) = ((points + hard) * rarity(others), format!("{text} ({})", among(others)));
            Cue { kind: Kind::Stop, time_ns: halt.cell * CELL_NS, points, text }
        };
        halts.iter().map(cue).collect()
    }

    fn watches(&self) -> Option<&'static str> {
        Some("abrupt stops")
    }

    fn command(&self) -> Option<&Motion> {
        self.0.is_command.then_some(&self.0)
    }
}
