//! Evidence: a topic is late or missing, repeats a value that always moves, or speaks though it hardly ever does.

use super::oddity::{Detail, Oddity};
use crate::baseline::{Normal, frame::Frame};

/// Messages this soon after a recording starts are latched ones.
const LATCHED_S: f64 = 1.0;

pub fn silences(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let mut oddities = Vec::new();
    for (topic, of) in normal.catalog.topics.iter().enumerate() {
        let times_s = &frame.times_s[topic];
        for (row, &last_s) in times_s.iter().enumerate() {
            let end_s = times_s.get(row + 1).copied().unwrap_or(0.0);
            let silence_s = end_s - last_s.max(frame.start_s - of.longest_gap_s);
            if end_s > frame.start_s && silence_s > of.longest_gap_s {
                oddities.push(Oddity {
                    topic,
                    variable: None,
                    start_s: last_s + if of.is_steady { of.period_s } else { of.longest_gap_s / 2.0 },
                    end_s,
                    strength: 2.0 * (silence_s / of.period_s).ln(),
                    is_sudden: true,
                    is_explained: false,
                    detail: Detail::Silence { since_s: last_s },
                });
            }
        }
    }
    oddities
}

pub fn freezes(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let mut oddities = Vec::new();
    for (topic, quantities) in normal.quantities.iter().enumerate() {
        let times_s = &frame.times_s[topic];
        for (quantity, fewest) in quantities.each.iter().filter_map(|quantity| Some((quantity, quantity.frozen_rows?)))
        {
            let mut end = 0;
            for run in frame.values[quantity.variable].chunk_by(|a, b| a == b) {
                end += run.len();
                // At rest, or at a limit, a value is meant to stay.
                let is_meant = run[0] == 0.0
                    || (run[0].abs() - 1.0).abs() < 1e-3
                    || quantity.rests.binary_search_by(|rest| rest.total_cmp(&run[0])).is_ok();
                if run.len() >= fewest && !is_meant && times_s[end - 1] >= frame.start_s {
                    oddities.push(Oddity {
                        topic,
                        variable: Some(quantity.variable),
                        start_s: times_s[end - run.len() + 1],
                        end_s: times_s[end - 1],
                        strength: 2.0 * (run.len() as f64).ln(),
                        is_sudden: true,
                        is_explained: false,
                        detail: Detail::Frozen { rows: run.len() },
                    });
                }
            }
        }
    }
    oddities
}

/// A topic whose values say something is left to `values` and `switches`.
pub fn events(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let catalog = &normal.catalog;
    let mut oddities = Vec::new();
    for (topic, (of, times_s)) in catalog.topics.iter().zip(&frame.times_s).enumerate() {
        let is_plain = of.variables.iter().all(|&variable| catalog.variables[variable].states.len() == 1);
        // Each stretch also holds the two messages before it.
        let is_seldom = (of.messages as f64) < 2.5 * of.seconds / normal.tile_s + 2.0;
        let is_seldom = is_seldom || of.is_of_settings;
        let is_first = |row: usize| row == 0 || times_s[row] - times_s[row - 1] > normal.patience_s;
        let rows = (0..times_s.len())
            .filter(|&row| is_plain && is_seldom && is_first(row) && times_s[row] > frame.start_s + LATCHED_S);
        oddities.extend(rows.map(|row| Oddity {
            topic,
            variable: None,
            start_s: times_s[row],
            end_s: times_s[(row + 1..times_s.len()).take_while(|&row| !is_first(row)).last().unwrap_or(row)],
            strength: 0.0,
            is_sudden: true,
            is_explained: false,
            detail: Detail::Event,
        }));
    }
    oddities
}
