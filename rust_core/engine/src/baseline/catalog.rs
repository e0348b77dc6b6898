//! The topics and fields that a baseline knows, and whether each is a quantity or a mode.

use std::collections::{BTreeMap, HashMap};

use super::stats::{quantile, sorted};
use crate::{
    config::Config,
    contract::{FieldKind, Role, Stretch, Trace, TraceField},
    message::bare_topic,
    rules::features::Definition,
    words,
};

/// Past this many moving numbers in all, each topic keeps its first few.
const MOST_QUANTITIES: usize = 400;
const MOST_STATES: usize = 32;
const MOST_STATES_OF_NUMBER: usize = 8;
const MOST_STATES_OF_LENGTH: usize = 3;
/// A mode's known states must cover this share of its changes.
const COVERED: f64 = 0.85;
/// Counting stops at this many different values.
const MOST_COUNTED: usize = 512;

pub struct Topic {
    pub role: Role,
    /// These four are as in [`crate::config::Stream`].
    pub name: String,
    pub is_standing: bool,
    pub is_of_features: bool,
    pub is_of_settings: bool,
    /// Empty where the config declares none.
    pub inputs: Vec<usize>,
    /// The median time between messages; infinite when unknown.
    pub period_s: f64,
    /// Whether it is published at a rate, and not on events.
    pub is_steady: bool,
    /// A longer silence is unusual; infinite when that cannot be told.
    pub longest_gap_s: f64,
    /// How much normal running there is of it.
    pub seconds: f64,
    pub messages: usize,
    pub variables: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Text(String),
    /// The bits of an `f64`.
    Number(u64),
}

impl State {
    pub fn of(field: &TraceField, value: f64) -> Self {
        match field.labels.get(value as usize) {
            _ if value.is_nan() => Self::Number(f64::NAN.to_bits()),
            Some(label) => Self::Text(label.clone()),
            None => Self::Number((value + 0.0).to_bits()),
        }
    }

    pub fn shown(&self, kind: FieldKind, unit: &str) -> String {
        match *self {
            Self::Text(ref text) => words::quoted(text),
            Self::Number(bits) if f64::from_bits(bits).is_nan() => "unset".into(),
            Self::Number(bits) if kind == FieldKind::Flag => (bits != 0).to_string(),
            Self::Number(bits) => words::quantity(f64::from_bits(bits), unit),
        }
    }
}

pub struct Variable {
    pub topic: usize,
    pub name: String,
    pub kind: FieldKind,
    pub unit: String,
    /// Of a feature.
    pub definition: Option<&'static Definition>,
    /// Commonest first. Empty for a quantity.
    pub states: Vec<State>,
}

impl Variable {
    pub fn is_quantity(&self) -> bool {
        self.states.is_empty()
    }
}

pub struct Catalog {
    /// One for each of the config's decisions and signals.
    pub topics: Vec<Topic>,
    pub variables: Vec<Variable>,
    /// Each with its selection of fields.
    by_name: HashMap<String, Vec<(usize, String)>>,
}

/// What normal running holds of one topic.
#[derive(Default)]
struct Seen<'a> {
    gaps_s: Vec<f64>,
    seconds: f64,
    rows: usize,
    /// Of the field that changes most.
    changes: usize,
    fields: Vec<(&'a str, Vec<&'a TraceField>)>,
}

impl<'a> Seen<'a> {
    fn add(&mut self, stretch: &Stretch, trace: &'a Trace) {
        self.gaps_s.extend(trace.steps_ns.iter().skip(2).map(|&step_ns| words::seconds(step_ns)));
        self.seconds += words::seconds(stretch.end_ns - stretch.start_ns);
        self.rows += trace.steps_ns.len();
        self.changes += trace.fields.iter().map(|field| runs(field).count()).max().unwrap_or(0);
        for (position, field) in trace.fields.iter().enumerate() {
            let at_hand = self.fields.get(position).is_some_and(|known| known.0 == field.name).then_some(position);
            match at_hand.or_else(|| self.fields.iter().position(|known| known.0 == field.name)) {
                Some(index) => self.fields[index].1.push(field),
                None => self.fields.push((&field.name, vec![field])),
            }
        }
    }
}

impl Catalog {
    pub fn new(config: &Config, normal: &[&Stretch]) -> Self {
        let mut catalog = Self { topics: Vec::new(), variables: Vec::new(), by_name: HashMap::new() };
        for (index, stream) in config.streams.iter().enumerate() {
            let name = bare_topic(&config.wanted.topics[stream.topic].name).to_owned();
            catalog.by_name.entry(name).or_default().push((index, stream.selection()));
        }
        let mut seen: Vec<_> = config.streams.iter().map(|_| Seen::default()).collect();
        for (stretch, trace) in
            normal.iter().flat_map(|stretch| stretch.traces.iter().map(move |trace| (stretch, trace)))
        {
            catalog.topic_of(trace).into_iter().for_each(|topic| seen[topic].add(stretch, trace));
        }
        let all_s: f64 = normal.iter().map(|stretch| words::seconds(stretch.end_ns - stretch.start_ns)).sum();

        let mut found = Vec::new();
        for (index, (stream, seen)) in config.streams.iter().zip(seen).enumerate() {
            let (period_s, is_steady, longest_gap_s) = pace(sorted(seen.gaps_s));
            let streamed_rows = if is_steady && period_s < 1.0 { seen.rows } else { usize::MAX };
            let mut quantities = 0;
            let is_of_settings = stream.is_of_settings();
            for (name, fields) in seen.fields.into_iter().filter(|_| !is_of_settings) {
                let kind = fields[0].kind();
                let Some(states) = states(&fields, kind, streamed_rows) else { continue };
                quantities += usize::from(states.is_empty());
                let unit = config.wanted.topics[stream.topic].glossary.unit(name).to_owned();
                let (definition, name) = (stream.definition(name), name.to_owned());
                found.push((quantities, Variable { topic: index, name, kind, unit, definition, states }));
            }
            // A mode that is published on change is silent for as long as it holds.
            let is_on_change = seen.rows < 2 * seen.changes && quantities == 0;
            let inputs = stream.inputs.iter().flat_map(|&input| catalog.named(&config.wanted.topics[input].name));
            // What shows in a topic's features comes before what shows in its raw fields.
            let own = catalog.named(&config.wanted.topics[stream.topic].name).filter(|&own| {
                config.streams[own].is_of_features() && !stream.is_of_features() && !stream.inputs.is_empty()
            });
            let inputs = inputs.chain(own).filter(|&input| input != index).collect();
            let (is_steady, longest_gap_s) =
                if is_on_change { (false, f64::INFINITY) } else { (is_steady, longest_gap_s) };
            // A stream that is absent was not recorded, while an event that is absent did not happen.
            let seconds = if is_steady { seen.seconds } else { all_s };
            let (role, variables) = (stream.role, Vec::new());
            catalog.topics.push(Topic {
                role,
                name: stream.name.clone(),
                is_standing: stream.is_standing,
                is_of_features: stream.is_of_features(),
                is_of_settings,
                inputs,
                period_s,
                is_steady,
                longest_gap_s,
                seconds,
                messages: seen.rows,
                variables,
            });
        }
        let mut ranks: Vec<_> = found.iter().filter(|found| found.1.is_quantity()).map(|found| found.0).collect();
        ranks.sort_unstable();
        let most = ranks.get(MOST_QUANTITIES).map_or(usize::MAX, |&rank| (rank - 1).max(1));
        for (_, variable) in found.into_iter().filter(|(rank, variable)| *rank <= most || !variable.is_quantity()) {
            catalog.topics[variable.topic].variables.push(catalog.variables.len());
            catalog.variables.push(variable);
        }
        catalog
    }

    /// Several, where the config splits a topic by its fields.
    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.by_name.get(bare_topic(name)).into_iter().flatten().map(|known| known.0)
    }

    pub fn topic_of(&self, trace: &Trace) -> Option<usize> {
        self.by_name.get(bare_topic(&trace.topic))?.iter().find(|known| known.1 == trace.selection).map(|known| known.0)
    }

    pub fn quantities(&self, topic: usize) -> impl Iterator<Item = usize> {
        self.topics[topic].variables.iter().copied().filter(|&variable| self.variables[variable].is_quantity())
    }

    /// Whether a message of `source` comes before one of `target` that has the same stamp.
    pub fn comes_first(&self, source: usize, target: usize) -> bool {
        let declared = |source: usize, target: usize| self.topics[target].inputs.contains(&source);
        let place = |topic: usize| (self.topics[topic].role == Role::Decision, topic);
        match (declared(source, target), declared(target, source)) {
            (forward, backward) if forward != backward => forward,
            _ => place(source) < place(target),
        }
    }
}

/// Each stretch of equal values.
pub fn runs(field: &TraceField) -> impl Iterator<Item = &[f64]> {
    field.values.chunk_by(|a, b| a.to_bits() == b.to_bits())
}

/// The period, whether it is steady, and the longest usual gap.
fn pace(gaps_s: Vec<f64>) -> (f64, bool, f64) {
    if gaps_s.len() < 4 {
        return (f64::INFINITY, false, f64::INFINITY);
    }
    let period_s = quantile(&gaps_s, 0.5).max(1e-3);
    let is_steady =
        gaps_s.len() >= 16 && quantile(&gaps_s, 0.9) < 2.2 * period_s && quantile(&gaps_s, 0.25) > 0.4 * period_s;
    let longest_s = match gaps_s.len() {
        _ if is_steady && period_s < 1.0 => (1.5 * quantile(&gaps_s, 0.98)).max(1.7 * period_s).max(period_s + 0.08),
        _ if is_steady => 1.4 * quantile(&gaps_s, 0.95),
        40.. if period_s < 0.5 => (2.0 * quantile(&gaps_s, 0.98)).max(0.08),
        _ => f64::INFINITY,
    };
    (period_s, is_steady, longest_s)
}

/// A mode's states, or none of them for a quantity. Free text is neither.
fn states(fields: &[&TraceField], kind: FieldKind, streamed_rows: usize) -> Option<Vec<State>> {
    let (mut counts, mut runs) = (BTreeMap::<State, usize>::new(), 0);
    for field in fields {
        for run in self::runs(field) {
            *counts.entry(State::of(field, run[0])).or_default() += 1;
            runs += 1;
        }
        if counts.len() > MOST_COUNTED {
            return (kind != FieldKind::Text).then(Vec::new);
        }
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts.truncate(match kind {
        _ if fields[0].name.ends_with(".length") => MOST_STATES_OF_LENGTH,
        FieldKind::Number => MOST_STATES_OF_NUMBER,
        _ => MOST_STATES,
    });
    let is_covered = counts.iter().map(|(_, count)| count).sum::<usize>() as f64 >= COVERED * runs as f64;
    // A coarse sensor has few values too, but flickers between them.
    let flickers = counts.len() > 2
        && runs - fields.len() > streamed_rows / 5
        && matches!(kind, FieldKind::Number | FieldKind::WholeNumber);
    if is_covered && !flickers {
        Some(counts.into_iter().map(|(state, _)| state).collect())
    } else {
        (kind != FieldKind::Text).then(Vec::new)
    }
}
