//! A topic's velocity by cells, from whichever fields hold it.

use std::cell::OnceCell;

use super::{
    series::{CELL_NS, cell, quantile},
    topic::{COMMAND_WORDS, Fields, Topic},
};
use crate::{message::Message, words::seconds};

/// A measurement says nothing this many cells later.
const STALE_CELLS: usize = 10;
/// A day, past which a clock has jumped.
const MOST_CELLS: i64 = 900_000;
/// A velocity from positions is taken over this many cells, since stamps jitter.
const BASE_CELLS: usize = 4;
const JUMP_M: f64 = 0.2;
const MOST_JOINTS: usize = 8;

/// Three axes, or the first few joints.
pub type Vector = [f32; MOST_JOINTS];

pub fn dot(a: &Vector, b: &Vector) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

pub fn length(vector: &Vector) -> f64 {
    dot(vector, vector).sqrt()
}

pub struct Motion {
    pub topic: String,
    pub is_command: bool,
    pub is_joints: bool,
    is_airborne: bool,
    /// Three of velocity, then three of position; or the list of joints' velocities.
    fields: Fields,
    /// The last in each cell.
    velocities: Vec<(i64, Vector)>,
    positions: Vec<(i64, [f64; 3])>,
    grid: OnceCell<Grid>,
}

pub struct Grid {
    pub first_cell: i64,
    pub cells: Vec<Option<Vector>>,
}

impl Motion {
    pub fn of(topic: &Topic) -> Option<Self> {
        let axes = |stem: &str| ["x", "y", "z"].map(|axis| format!("{stem}{axis}"));
        let lone = |path: &str| [path, "", ""].map(|path| if path.is_empty() { "-" } else { path }.to_owned());
        let is_command = topic.says(&COMMAND_WORDS);
        let is_twist = topic.type_name.starts_with("Twist") || topic.says(&["vel", "velocity", "twist"]);
        let velocities = [
            Some(axes("twist.twist.linear.")),
            Some(axes("twist.linear.")),
            is_twist.then(|| axes("linear.")),
            Some(axes("v")),
            Some(lone("drive.speed")),
            Some(lone("linear_velocity")).filter(|_| !topic.has("linear_velocity.x")),
            Some(lone("speed")).filter(|_| topic.has("steering_angle")),
        ];
        let is_place = !is_command && topic.says(&["odom", "odometry", "pose"]) && !topic.says(&["amcl", "initial"]);
        let positions = ["pose.pose.position.", "pose.position.", "position.", ""].map(axes);
        let position = positions.into_iter().find(|paths| is_place && topic.has(&paths[0]) && topic.has(&paths[1]));
        let velocity = velocities.into_iter().flatten().find(|paths| topic.has(&paths[0]));
        let is_airborne = topic.has("vz") || topic.says(&["mavros"]);
        let is_joints = topic.type_name == "JointState" && !is_command;
        let fields = match (velocity, position) {
            _ if is_joints => topic.fields(&["velocity[:]"], 1)?,
            (None, None) => return None,
            (velocity, position) => {
                let [velocity, position] = [velocity, position].map(|paths| paths.unwrap_or_else(|| lone("-")));
                topic.fields(&[velocity, position].concat(), 0)?
            }
        };
        let (velocities, positions, grid) = Default::default();
        Some(Self {
            topic: topic.name.to_owned(),
            is_command,
            is_joints,
            is_airborne,
            fields,
            velocities,
            positions,
            grid,
        })
    }

    pub fn read(&mut self, message: &Message) {
        if !self.fields.read(message.data) {
            return;
        }
        let (fields, mut velocity) = (&self.fields, Vector::default());
        let known = |value: f64| if value.abs() < 1e9 { value } else { 0.0 };
        if self.is_joints {
            velocity.iter_mut().zip(fields.numbers(0)).for_each(|(slot, value)| *slot = known(value) as f32);
        } else {
            (0..3).for_each(|axis| velocity[axis] = known(fields.number(axis)) as f32);
            if fields.number(3).is_finite() {
                keep(&mut self.positions, message.time_ns, [3, 4, 5].map(|slot| known(fields.number(slot))));
            }
        }
        // In a setpoint, NaN means that no velocity is asked for.
        if fields.number(0).is_finite() {
            keep(&mut self.velocities, message.time_ns, velocity);
        }
    }

    /// Some drivers leave odometry's twist at zero, and then the positions tell.
    pub fn grid(&self) -> &Grid {
        self.grid.get_or_init(|| {
            if self.positions.is_empty() || self.velocities.iter().any(|(_, velocity)| length(velocity) > 0.0) {
                return self.spread(&self.velocities);
            }
            let mut earlier = 0;
            let derived = self.positions.iter().enumerate().filter_map(|(index, (time_ns, to))| {
                let is_base = |index: usize| time_ns - self.positions[index].0 >= BASE_CELLS as i64 * CELL_NS;
                while earlier + 1 < index && is_base(earlier + 1) {
                    earlier += 1;
                }
                let (from_ns, from) = self.positions[earlier];
                let mut velocity = Vector::default();
                (0..3).for_each(|axis| velocity[axis] = ((to[axis] - from[axis]) / seconds(time_ns - from_ns)) as f32);
                // An estimate that jumps, all in one step, has not moved.
                let apart = |from: &[f64; 3]| (0..3).map(|axis| (to[axis] - from[axis]).powi(2)).sum::<f64>().sqrt();
                let steps = self.positions[earlier..=index]
                    .windows(2)
                    .map(|pair| (apart(&pair[0].1) - apart(&pair[1].1)).abs());
                let is_jump = index > earlier + 1 && steps.fold(0.0, f64::max) > JUMP_M.max(0.85 * apart(&from));
                (is_base(earlier) && !is_jump).then_some((from_ns + (time_ns - from_ns) / 2, velocity))
            });
            self.spread(&derived.collect::<Vec<_>>())
        })
    }

    /// Whether it asked for much more speed in the second before a time, which explains a jolt then.
    pub fn sets_off(&self, time_ns: i64) -> bool {
        let speed = |back: i64| self.grid().at(cell(time_ns) - back).map_or(0.0, length);
        speed(0) > 0.0 && speed(10) < 0.3 * speed(0) && speed(3) > 0.0
    }

    /// In its unit. Anything slower is drift, or for an aircraft the wind.
    pub fn slowest(&self) -> f64 {
        if self.is_airborne { 0.6 } else { 0.04 }
    }

    fn spread(&self, samples: &[(i64, Vector)]) -> Grid {
        let first_cell = samples.first().map_or(0, |(time_ns, _)| cell(*time_ns));
        let mut cells: Vec<Option<Vector>> = Vec::new();
        let steps = || samples.windows(2).map(|pair| (pair[1].0 - pair[0].0) as f64 / CELL_NS as f64);
        let repeats = samples.windows(2).filter(|pair| pair[0].1 == pair[1].1).count();
        let is_stream = quantile(steps(), 0.9) < STALE_CELLS as f64 || 2 * repeats > samples.len();
        // A base stops by itself soon after a stream of commands does.
        let fresh = if self.is_command { 3 * (quantile(steps(), 0.5) as usize + 1) } else { STALE_CELLS };
        let hold = |cells: &mut Vec<Option<Vector>>, until: usize| {
            let (last, from) = (cells.last().copied().flatten(), cells.len());
            let stands = self.is_command && (!is_stream || last == Some(Vector::default()));
            cells.extend((from..until).map(|at| last.filter(|_| stands || at - from < fresh)));
        };
        for (time_ns, velocity) in samples.iter().take_while(|(time_ns, _)| cell(*time_ns) - first_cell < MOST_CELLS) {
            hold(&mut cells, (cell(*time_ns) - first_cell) as usize);
            cells.truncate((cell(*time_ns) - first_cell) as usize);
            cells.push(Some(*velocity));
        }
        if self.is_command {
            let until = cells.len() + STALE_CELLS;
            hold(&mut cells, until);
        }
        Grid { first_cell, cells }
    }
}

impl Grid {
    /// The median speed in a direction over some cells, or NaN if any is unknown.
    pub fn along(&self, direction: &Vector, cells: std::ops::Range<usize>) -> f64 {
        let known = self.cells.get(cells).filter(|cells| cells.iter().all(Option::is_some)).unwrap_or_default();
        quantile(known.iter().flatten().map(|velocity| dot(velocity, direction) / length(direction)), 0.5)
    }

    pub fn at(&self, cell: i64) -> Option<&Vector> {
        self.cells.get(usize::try_from(cell - self.first_cell).ok()?)?.as_ref()
    }
}

fn keep<T>(samples: &mut Vec<(i64, T)>, time_ns: i64, value: T) {
    samples.pop_if(|(last_ns, _)| cell(*last_ns) == cell(time_ns));
    samples.push((time_ns, value));
}
