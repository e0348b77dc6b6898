//! Evidence: a decision leaves the range that it keeps to, by steps that may each be ordinary.

use super::oddity::{Detail, Oddity};
use crate::{
    baseline::{Normal, frame::Frame},
    contract::Role,
};

/// As a share of the range.
const MARGIN: f64 = 0.3;

pub fn excursions(normal: &Normal, frame: &Frame) -> Vec<Oddity> {
    let mut oddities = Vec::new();
    for (topic, quantities) in
        normal.quantities.iter().enumerate().filter(|(topic, _)| normal.catalog.topics[*topic].role == Role::Decision)
    {
        let times_s = &frame.times_s[topic];
        for (variable, (low, high)) in
            quantities.each.iter().filter_map(|quantity| Some((quantity.variable, quantity.range?)))
        {
            let beyond: Vec<_> =
                frame.values[variable].iter().map(|value| (low - value).max(value - high) / (high - low)).collect();
            let mut end = 0;
            for run in beyond.chunk_by(|a, b| (*a > MARGIN) == (*b > MARGIN)) {
                let rows = end..end + run.len();
                end = rows.end;
                let end_s = times_s.get(end).copied().unwrap_or(0.0);
                let furthest = rows.clone().max_by(|&a, &b| beyond[a].total_cmp(&beyond[b]));
                if let Some(row) = furthest.filter(|&row| beyond[row] > MARGIN && end_s > frame.start_s) {
                    oddities.push(Oddity {
                        topic,
                        variable: Some(variable),
                        start_s: times_s[rows.start],
                        end_s,
                        strength: run.iter().map(|beyond| (beyond / MARGIN).powi(2)).sum::<f64>().ln(),
                        is_sudden: false,
                        is_explained: false,
                        detail: Detail::Beyond { row, low, high },
                    });
                }
            }
        }
    }
    oddities
}
