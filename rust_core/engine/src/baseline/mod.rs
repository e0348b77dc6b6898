//! What normal looks like for one robot type: a mergeable [`Sample`] of its running, and the [`Normal`] fitted to that.

pub(crate) mod capture;
pub(crate) mod catalog;
pub(crate) mod features;
pub(crate) mod frame;
pub(crate) mod guards;
mod linear;
pub(crate) mod modes;
pub(crate) mod predictor;
pub(crate) mod quantities;
pub(crate) mod sample;
pub(crate) mod stats;
mod tree;

pub use capture::{is_whole, lead_in_ns};
use catalog::Catalog;
use frame::Frame;
use modes::Mode;
use quantities::Quantities;
pub use sample::Sample;

use crate::{spread::Spread, words};

/// The rows learned from, for all quantities together and for each.
const ROWS_IN_ALL: usize = 120_000;
const ROWS_OF_EACH: [usize; 2] = [500, 6000];

pub(crate) struct Normal {
    pub catalog: Catalog,
    /// By topic.
    pub quantities: Vec<Quantities>,
    pub modes: Vec<Mode>,
    /// By topic: those that it follows from, declared or else learned.
    pub inputs: Vec<Vec<usize>>,
    /// A change whose usual waits differ by more than this is never overdue.
    pub patience_s: f64,
    /// The length of a whole stretch.
    pub tile_s: f64,
}

impl Normal {
    pub fn fit(catalog: Catalog, frames: &[Frame], window_ns: i64, spread: Spread) -> Self {
        let count = catalog.variables.iter().filter(|variable| variable.is_quantity()).count();
        let rows: usize = frames.iter().flat_map(|frame| &frame.times_s).map(Vec::len).sum();
        let most_rows = (ROWS_IN_ALL / count.max(1)).min((rows / 12).max(1500)).clamp(ROWS_OF_EACH[0], ROWS_OF_EACH[1]);
        let horizon_s = words::seconds(capture::lead_in_ns(window_ns)) / 2.0;
        let topics: Vec<_> = (0..catalog.topics.len()).collect();
        let quantities = spread.map(&topics, |&topic| quantities::learn(&catalog, frames, topic, horizon_s, most_rows));
        let modes = modes::learn(&catalog, frames);

        let inputs = catalog.topics.iter().zip(&quantities).enumerate().map(|(index, (topic, quantities))| {
            let views = quantities.each.iter().flat_map(|quantity| &quantity.views);
            let of_modes = modes.iter().filter(|mode| catalog.variables[mode.variable].topic == index);
            let followed =
                views.flat_map(|view| view.1.follows()).chain(of_modes.flat_map(|mode| {
                    mode.inputs().iter().copied().chain(mode.guards.iter().map(|guard| guard.variable))
                }));
            let mut learned: Vec<_> =
                followed.map(|input| catalog.variables[input].topic).filter(|&input| input != index).collect();
            learned.sort_unstable();
            learned.dedup();
            if topic.inputs.is_empty() { learned } else { topic.inputs.clone() }
        });
        Self {
            inputs: inputs.collect(),
            catalog,
            quantities,
            modes,
            patience_s: words::seconds(window_ns) / 4.0,
            tile_s: words::seconds(capture::tile_ns(window_ns)),
        }
    }
}
