//! What was known of the other variables at each message of one topic.

use std::{collections::HashMap, rc::Rc};

use super::{catalog::Catalog, frame::Frame};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Shape {
    Value,
    /// From the message before.
    Step,
    /// The mean over so many quarters of the horizon, less the value.
    Mean(u8),
    /// Over the horizon.
    Change,
    /// One when a mode is in this state.
    Is(u8),
    /// Since a mode changed, or since a quantity's last message.
    Age,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Feature {
    pub variable: usize,
    pub shape: Shape,
    /// As it was a horizon earlier.
    pub delayed: bool,
}

pub type Column = Rc<[f64]>;

/// Works each feature out once, for some of a topic's messages.
pub struct Features<'a> {
    catalog: &'a Catalog,
    frame: &'a Frame<'a>,
    topic: usize,
    horizon_s: f64,
    times_s: Vec<f64>,
    /// By source topic and quarters of the horizon: how many of its rows had come.
    cursors: HashMap<(usize, u8), Rc<[u32]>>,
    columns: HashMap<Feature, Column>,
}

impl<'a> Features<'a> {
    pub fn new(catalog: &'a Catalog, frame: &'a Frame, topic: usize, horizon_s: f64, times_s: Vec<f64>) -> Self {
        Self { catalog, frame, topic, horizon_s, times_s, cursors: HashMap::new(), columns: HashMap::new() }
    }

    pub fn rows(&self) -> usize {
        self.times_s.len()
    }

    /// NaN where it is not known.
    pub fn column(&mut self, feature: Feature) -> Column {
        if let Some(column) = self.columns.get(&feature) {
            return column.clone();
        }
        let column = self.compute(feature);
        self.columns.insert(feature, column.clone());
        column
    }

    fn offset_s(&self, quarters: u8) -> f64 {
        self.horizon_s * f64::from(quarters) / 4.0
    }

    fn cursor(&mut self, source: usize, quarters: u8) -> Rc<[u32]> {
        // Offsets are often a whole number of periods, and rounding must not decide which row is meant.
        let slack_s = if quarters > 0 {
            1e-6
        } else if self.catalog.comes_first(source, self.topic) {
            5e-10
        } else {
            -5e-10
        };
        let offset_s = self.offset_s(quarters) - slack_s;
        let (theirs, ours) = (&self.frame.times_s[source], &self.times_s);
        let counts = || {
            let mut count = 0;
            let count_at = |time_s: &f64| {
                while theirs.get(count).is_some_and(|&their_s| their_s < time_s - offset_s) {
                    count += 1;
                }
                count as u32
            };
            ours.iter().map(count_at).collect()
        };
        self.cursors.entry((source, quarters)).or_insert_with(counts).clone()
    }

    pub fn compute(&mut self, Feature { variable, shape, delayed }: Feature) -> Column {
        let (frame, source) = (self.frame, &self.catalog.variables[variable]);
        let (times_s, values) = (&frame.times_s[source.topic][..], &frame.values[variable][..]);
        let back = if delayed { 4 } else { 0 };
        let now = self.cursor(source.topic, back);
        let last = |of: &[f64], count: u32| of.get((count as usize).wrapping_sub(1)).copied().unwrap_or(f64::NAN);
        let each = |feature: &dyn Fn(u32) -> f64| now.iter().map(|&count| feature(count)).collect();
        match shape {
            Shape::Value => now.iter().map(|&count| last(values, count)).collect(),
            Shape::Step => each(&|count| last(values, count) - last(values, count.saturating_sub(1))),
            Shape::Is(state) => each(&|count| 1.0 - (last(values, count) - f64::from(state)).abs().clamp(0.0, 1.0)),
            Shape::Change => {
                let then = self.cursor(source.topic, back + 4);
                now.iter().zip(then.iter()).map(|(&now, &then)| last(values, now) - last(values, then)).collect()
            }
            Shape::Age => {
                let mut since_s = times_s.to_vec();
                for row in (0..values.len()).filter(|_| !source.is_quantity()) {
                    if row == 0 || values[row] == values[row - 1] {
                        since_s[row] = if row == 0 { f64::NAN } else { since_s[row - 1] };
                    }
                }
                now.iter().zip(&self.times_s).map(|(&count, time_s)| time_s - last(&since_s, count)).collect()
            }
            Shape::Mean(quarters) => {
                let (then, areas) = (self.cursor(source.topic, back + quarters), areas(times_s, values));
                let (end_s, span_s) = (self.offset_s(back), self.offset_s(quarters));
                let area =
                    |count, time_s: f64| last(&areas, count) + last(values, count) * (time_s - last(times_s, count));
                let mean = |((&now, &then), time_s): ((&u32, &u32), &f64)| {
                    (area(now, time_s - end_s) - area(then, time_s - end_s - span_s)) / span_s - last(values, now)
                };
                now.iter().zip(then.iter()).zip(&self.times_s).map(mean).collect()
            }
        }
    }
}

/// The integral of the held value up to each row. An unset value holds the one before.
fn areas(times_s: &[f64], values: &[f64]) -> Vec<f64> {
    let (mut area, mut held, mut last_s) = (0.0, 0.0, 0.0);
    let step = |(&time_s, &value): (&f64, &f64)| {
        area += held * (time_s - last_s);
        (held, last_s) = (if value.is_nan() { held } else { value }, time_s);
        area
    };
    times_s.iter().zip(values).map(step).collect()
}
