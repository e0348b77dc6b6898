//! Learns how each quantity of a topic follows from its own past and from the other topics.

use std::{collections::HashMap, rc::Rc};

use super::{
    catalog::Catalog,
    features::{Feature, Features, Shape},
    frame::Frame,
    linear::Design,
    predictor::{Lesson, Predictor},
    stats::{dot, moments, quantile, size_at, sorted},
    tree::Binned,
};

const FEWEST_ROWS: usize = 20;
const FEWEST_STRETCHES: usize = 10;
/// The other rows show how far off a prediction is on what it has not seen, and so count toward what is usual.
const LEARNED_SHARE: f64 = 0.7;
const MOST_QUANTITY_INPUTS: usize = 12;
const MOST_MODE_INPUTS: usize = 5;
const MOST_SIBLINGS: usize = 3;
const MOST_STATES: usize = 4;
/// A line cannot use a feature that is unknown more often than this.
const MOST_UNKNOWN: f64 = 0.3;

/// What a prediction may know. Each shows another kind of departure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// All that came before the message. It shows a jump.
    Next,
    /// The inputs, and its own past up to a horizon ago. It shows a ramp.
    Ahead,
    /// The inputs only. It shows an offset or a slow drift.
    Inputs,
    /// Its own past up to a horizon ago. What only this view finds odd, the inputs explain.
    Alone,
}

pub struct Quantity {
    pub variable: usize,
    pub views: Vec<(View, Predictor)>,
    /// Values at which it often stays, such as its limits, ascending.
    pub rests: Vec<f64>,
    /// So many equal values in a row are frozen; none where repeats are usual.
    pub frozen_rows: Option<usize>,
    /// Where it stays, if it keeps to a range that its inputs do not account for.
    pub range: Option<(f64, f64)>,
    pub is_always_set: bool,
    /// Several of its messages come in each horizon.
    pub is_dense: bool,
}

pub struct Quantities {
    pub horizon_s: f64,
    pub each: Vec<Quantity>,
}

/// A fair part of a topic's normal messages, with features worked out on demand.
struct Rows<'a> {
    parts: Vec<(&'a Frame<'a>, Vec<usize>, Features<'a>)>,
    columns: HashMap<Feature, Rc<(Vec<f64>, Binned)>>,
}

impl<'a> Rows<'a> {
    fn new(catalog: &'a Catalog, frames: &'a [Frame], topic: usize, horizon_s: f64, most: usize) -> Self {
        let total: usize = frames.iter().map(|frame| frame.times_s[topic].len()).sum();
        let (share, mut turn) =
            ((most as f64 / total.max(1) as f64).min(if total < 3 * FEWEST_ROWS { 1.0 } else { LEARNED_SHARE }), 0.0);
        let parts = frames.iter().map(|frame| {
            let times_s = &frame.times_s[topic];
            // Steps of the golden ratio never fall in with a robot's cycle.
            let mut is_taken = || {
                turn = (turn + 0.618_033_988_749_895_f64).fract();
                turn < share
            };
            let rows: Vec<_> = (0..times_s.len()).filter(|&row| times_s[row] >= frame.start_s && is_taken()).collect();
            let times_s = rows.iter().map(|&row| times_s[row]).collect();
            (frame, rows, Features::new(catalog, frame, topic, horizon_s, times_s))
        });
        Self { parts: parts.collect(), columns: HashMap::new() }
    }

    fn target(&self, variable: usize) -> Vec<f64> {
        let value = |frame: &Frame, row: usize| frame.values[variable].get(row).copied().unwrap_or(f64::NAN);
        self.parts.iter().flat_map(|(frame, rows, _)| rows.iter().map(|&row| value(frame, row))).collect()
    }

    fn values(&mut self, feature: Feature) -> Vec<f64> {
        let mut values = Vec::new();
        self.parts.iter_mut().for_each(|part| values.extend_from_slice(&part.2.compute(feature)));
        values
    }

    fn column(&mut self, feature: Feature) -> Rc<(Vec<f64>, Binned)> {
        if !self.columns.contains_key(&feature) {
            let values = self.values(feature);
            let binned = Binned::new(&values);
            self.columns.insert(feature, Rc::new((values, binned)));
        }
        self.columns[&feature].clone()
    }
}

/// `longest_horizon_s` is how much of a stretch can be spared for looking back.
pub fn learn(
    catalog: &Catalog,
    frames: &[Frame],
    topic: usize,
    longest_horizon_s: f64,
    most_rows: usize,
) -> Quantities {
    let horizon_s = (8.0 * catalog.topics[topic].period_s).clamp(1.0, longest_horizon_s.max(1.0));
    let own: Vec<_> = catalog.quantities(topic).collect();
    if own.is_empty() {
        return Quantities { horizon_s, each: Vec::new() };
    }
    let mut rows = Rows::new(catalog, frames, topic, horizon_s, most_rows);
    let declared = &catalog.topics[topic].inputs;
    let sources = catalog.variables.iter().enumerate().filter(|(_, source)| {
        source.states.len() != 1 && (declared.is_empty() || declared.contains(&source.topic) || source.topic == topic)
    });
    let mut outline = |variable: usize| {
        let shapes = if catalog.variables[variable].is_quantity() {
            [Shape::Value, Shape::Change]
        } else {
            [Shape::Is(0), Shape::Is(1)]
        };
        shapes.map(|shape| standardised(rows.values(Feature { variable, shape, delayed: false })))
    };
    let outlines: Vec<_> = sources.map(|(variable, _)| (variable, outline(variable))).collect();
    let each = own.into_iter().filter_map(|variable| {
        let features = features(catalog, variable, &outlines, horizon_s);
        quantity(catalog, frames, variable, &features, &mut rows, horizon_s)
    });
    Quantities { horizon_s, each: each.collect() }
}

fn standardised(values: Vec<f64>) -> Vec<f64> {
    let (mean, deviation) = moments(&values);
    values.into_iter().map(|value| (value - mean) / deviation).map(|z| if z.is_finite() { z } else { 0.0 }).collect()
}

/// Its own past first, then that of the variables that move most like it.
fn features(catalog: &Catalog, target: usize, outlines: &[(usize, [Vec<f64>; 2])], horizon_s: f64) -> Vec<Feature> {
    let own = outlines.iter().filter(|outline| outline.0 == target).flat_map(|outline| &outline.1);
    let likeness = |theirs: &[Vec<f64>; 2]| {
        own.clone().flat_map(|ours| theirs.iter().map(|theirs| dot(ours, theirs).abs())).fold(0.0, f64::max)
    };
    let mut ranked: Vec<_> = outlines
        .iter()
        .filter(|outline| outline.0 != target)
        .map(|(source, outline)| (likeness(outline), *source))
        .collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut features, mut room) = (Vec::new(), [MOST_SIBLINGS + 1, MOST_QUANTITY_INPUTS, MOST_MODE_INPUTS]);
    let mut aged = Vec::new();
    for variable in [target].into_iter().chain(ranked.into_iter().map(|(_, source)| source)) {
        let source = &catalog.variables[variable];
        let is_own = source.topic == catalog.variables[target].topic;
        let room = &mut room[if !source.is_quantity() { 2 } else { usize::from(!is_own) }];
        let Some(left) = room.checked_sub(1) else { continue };
        *room = left;
        let mut add = |delayed, shapes: &[Shape]| {
            features.extend(shapes.iter().map(|&shape| Feature { variable, shape, delayed }))
        };
        if !source.is_quantity() {
            let states = if source.states.len() == 2 { 1 } else { source.states.len().min(MOST_STATES) };
            (0..states).for_each(|state| add(false, &[Shape::Is(state as u8)]));
            add(
                false,
                if source.states.len() == 2 { &[Shape::Age, Shape::Mean(1), Shape::Mean(4)] } else { &[Shape::Age] },
            );
            continue;
        }
        add(false, &[Shape::Value, Shape::Step, Shape::Mean(1), Shape::Mean(4), Shape::Change]);
        if is_own {
            add(true, &[Shape::Value, Shape::Step, Shape::Mean(1)]);
        }
        let topic = &catalog.topics[source.topic];
        if !aged.contains(&source.topic) && (is_own || !topic.is_steady || topic.period_s > horizon_s / 4.0) {
            aged.push(source.topic);
            add(false, &[Shape::Age]);
        }
    }
    features
}

fn quantity(
    catalog: &Catalog,
    frames: &[Frame],
    variable: usize,
    features: &[Feature],
    rows: &mut Rows,
    horizon_s: f64,
) -> Option<Quantity> {
    let (target, topic) = (rows.target(variable), catalog.variables[variable].topic);
    let held: Vec<_> = features.iter().map(|&feature| rows.column(feature)).collect();
    let is_own = |column: usize| catalog.variables[features[column].variable].topic == topic;

    let set: Vec<_> = (0..target.len()).filter(|&row| target[row].is_finite()).collect();
    let (mut whole, mut straight) = (set.clone(), Vec::new());
    for column in (0..features.len()).filter(|&column| features[column].shape != Shape::Age || is_own(column)) {
        let known: Vec<_> = whole.iter().copied().filter(|&row| held[column].0[row].is_finite()).collect();
        if known.len() as f64 >= (1.0 - MOST_UNKNOWN) * set.len() as f64 {
            whole = known;
            straight.push(column);
        }
    }
    if whole.len() < FEWEST_ROWS {
        return None;
    }
    let narrowed = |values: &[f64]| whole.iter().map(|&row| values[row]).collect();
    let design = Design::new(straight.iter().map(|&column| narrowed(&held[column].0)).collect(), narrowed(&target));

    let series = || frames.iter().map(|frame| &frame.values[variable]);
    let (mean, deviation) = moments(&target);
    // Less than a sensor's resolution, or than a small part of how far it moves in a horizon, is no departure.
    let values = sorted(set.iter().map(|&row| target[row]).collect());
    let resolution =
        size_at(values.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0), 0.2).min(0.4 * deviation);
    let change =
        features.iter().position(|feature| feature.shape == Shape::Change).map_or(0.0, |own| moments(&held[own].0).1);
    let floor = (0.5 * resolution).max(0.02 * change.min(deviation)).max(1e-9 * mean.abs()).max(1e-12);
    let (columns, binned) = held.iter().map(|held| (&held.0[..], &held.1)).unzip();
    let lesson = Lesson { features, columns, binned, target: &target, floor };
    let fit = |allows: &dyn Fn(usize) -> bool| {
        let mut line = design.fit(&(0..straight.len()).filter(|&index| allows(straight[index])).collect::<Vec<_>>());
        line.terms.iter_mut().for_each(|term| term.0 = straight[term.0]);
        Predictor::fit(&lesson, line, &(0..features.len()).filter(|&column| allows(column)).collect::<Vec<_>>())
    };

    let is_dense = catalog.topics[topic].period_s <= horizon_s / 3.0;
    let mut views = vec![(View::Next, fit(&|column| !features[column].delayed))];
    // A topic that adds nothing to this one's own past is no input. Without that past, a follower would stand in for it.
    let inputs: Vec<_> = views[0]
        .1
        .follows()
        .map(|input| catalog.variables[input].topic)
        .chain(catalog.topics[topic].inputs.clone())
        .collect();
    let is_input = |column: usize| {
        let source = &catalog.variables[features[column].variable];
        !is_own(column)
            && (inputs.contains(&source.topic) || !source.is_quantity() || features[column].shape == Shape::Age)
    };
    if is_dense {
        views.push((View::Ahead, fit(&|column| is_input(column) || features[column].delayed)));
    }
    if (0..features.len()).any(is_input) {
        let inputs = fit(&is_input);
        let is_telling =
            inputs.spread < 0.4 * deviation && views.last().is_some_and(|last| inputs.spread < 5.0 * last.1.spread);
        views.extend(is_telling.then_some((View::Inputs, inputs)));
        views.push((View::Alone, fit(&|column| is_own(column) && features[column].delayed == is_dense)));
    }

    let runs = || series().flat_map(|values| values.chunk_by(|a, b| a == b)).filter(|run| run[0] != 0.0);
    let stays = sorted(runs().filter(|run| run.len() > 1).map(|run| run[0]).collect());
    let usual_run = size_at(runs().map(|run| run.len() as f64), 0.98);
    let spread = |wanted: View| views.iter().find(|view| view.0 == wanted).map(|view| view.1.spread);
    let informed = spread(if is_dense { View::Ahead } else { View::Next });
    let is_free = informed.zip(spread(View::Alone)).is_none_or(|(informed, alone)| informed > 0.8 * alone);
    Some(Quantity {
        variable,
        range: range(series()).filter(|_| is_free),
        views,
        rests: stays.chunk_by(|a, b| a == b).filter(|same| same.len() > 1).map(|same| same[0]).collect(),
        frozen_rows: (is_dense && runs().count() >= 50).then_some(if usual_run <= 1.0 {
            4
        } else {
            3 * usual_run as usize + 2
        }),
        is_dense,
        is_always_set: set.len() as f64 > 0.99 * target.len() as f64,
    })
}

/// The extremes of most stretches. A position, whose stretches each cover little of the whole, has none.
fn range<'a>(series: impl Iterator<Item = &'a Vec<f64>>) -> Option<(f64, f64)> {
    let extremes = series.map(|values| {
        values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &v| (low.min(v), high.max(v)))
    });
    let (lows, highs): (Vec<_>, Vec<_>) = extremes.filter(|(low, high)| low <= high).unzip();
    let typical = size_at(lows.iter().zip(&highs).map(|(low, high)| high - low), 0.6);
    let (count, low, high) = (lows.len(), quantile(&sorted(lows), 0.1), quantile(&sorted(highs), 0.85));
    (count >= FEWEST_STRETCHES && high > low && typical >= 0.35 * (high - low)).then_some((low, high))
}
