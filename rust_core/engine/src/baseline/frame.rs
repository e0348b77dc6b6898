//! A stretch laid out by a catalog's topics and variables. Times are seconds from its end, so never above zero.

use super::catalog::{Catalog, State, runs};
use crate::{
    contract::{Stretch, Trace, TraceField},
    words,
};

pub struct Frame<'a> {
    pub stretch: &'a Stretch,
    pub start_s: f64,
    /// By topic, as the recording spells it.
    pub names: Vec<&'a str>,
    pub traces: Vec<Option<&'a Trace>>,
    pub times_s: Vec<Vec<f64>>,
    /// By variable; empty where it is absent. A mode has the index of its state, past the end for an unknown one.
    pub values: Vec<Vec<f64>>,
    pub fields: Vec<Option<&'a TraceField>>,
}

impl<'a> Frame<'a> {
    pub fn new(catalog: &Catalog, stretch: &'a Stretch) -> Self {
        let (topics, variables) = (catalog.topics.len(), catalog.variables.len());
        let mut frame = Self {
            stretch,
            start_s: words::seconds(stretch.start_ns - stretch.end_ns),
            names: vec![""; topics],
            traces: vec![None; topics],
            times_s: vec![Vec::new(); topics],
            values: vec![Vec::new(); variables],
            fields: vec![None; variables],
        };
        for trace in &stretch.traces {
            let Some(topic) = catalog.topic_of(trace).filter(|&topic| frame.times_s[topic].is_empty()) else {
                continue;
            };
            let mut time_ns = stretch.start_ns - stretch.end_ns;
            let times_s = trace.steps_ns.iter().map(|step_ns| {
                time_ns += step_ns;
                words::seconds(time_ns)
            });
            (frame.names[topic], frame.times_s[topic]) = (&trace.topic, times_s.collect());
            frame.traces[topic] = Some(trace);
            for &index in &catalog.topics[topic].variables {
                let variable = &catalog.variables[index];
                frame.fields[index] = trace.fields.iter().find(|field| field.name == variable.name);
                if let Some(field) = frame.fields[index] {
                    frame.values[index] = laid_out(field, &variable.states, trace.steps_ns.len());
                }
            }
        }
        frame
    }

    pub fn time_ns(&self, time_s: f64) -> i64 {
        self.stretch.end_ns + (time_s * 1e9).round() as i64
    }

    /// The row in force at a time, or the first.
    pub fn row_at(&self, topic: usize, time_s: f64) -> usize {
        self.times_s[topic].partition_point(|&time| time <= time_s).saturating_sub(1)
    }

    /// What a variable was in a row, as it was recorded.
    pub fn state(&self, variable: usize, row: usize) -> State {
        let recorded =
            self.fields[variable].and_then(|field| Some((field, *field.values.get(row).or(field.values.first())?)));
        recorded.map_or(State::Number(f64::NAN.to_bits()), |(field, value)| State::of(field, value))
    }
}

/// A constant at its usual value has nothing to show, and is left empty.
fn laid_out(field: &TraceField, states: &[State], rows: usize) -> Vec<f64> {
    let mut values = Vec::with_capacity(field.values.len());
    if states.is_empty() {
        values.extend(field.values.iter().map(|&value| if value.abs() < 1e100 { value } else { f64::NAN }));
    } else {
        for run in runs(field) {
            let state = State::of(field, run[0]);
            let index = states.iter().position(|known| *known == state).unwrap_or(states.len());
            values.resize(values.len() + run.len(), index as f64);
        }
    }
    match values[..] {
        [0.0] if states.len() == 1 => Vec::new(),
        [value] => vec![value; rows],
        _ => values,
    }
}
