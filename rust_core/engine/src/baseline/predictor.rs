//! Predicts one quantity, and how far off it usually is: a line, trees on what the line misses, and a tree of spreads.

use super::{
    features::{Column, Feature, Features},
    linear::Linear,
    stats::{size_at, spread},
    tree::{Binned, Growth, Tree},
};

const MOST_TREES: usize = 10;
const LEARNING_RATE: f64 = 0.7;
/// Another tree is grown only if the last took this share off the squared error.
const WORTH_GOING_ON: f64 = 0.04;
const JUMP_ERROR: f64 = 0.2;
const MEANS: Growth = Growth { most_leaves: 8, fewest_rows: 20, least_gain: 30.0 };
const SPREADS: Growth = Growth { most_leaves: 12, fewest_rows: 30, least_gain: 25.0 };

/// Rows of normal running, with every feature that a predictor may use.
pub struct Lesson<'a> {
    pub features: &'a [Feature],
    pub columns: Vec<&'a [f64]>,
    pub binned: Vec<&'a Binned>,
    pub target: &'a [f64],
    /// No spread is taken to be smaller.
    pub floor: f64,
}

pub struct Predictor {
    /// Terms and trees count columns by these. The line's own result is the column after them.
    pub features: Vec<Feature>,
    line: Linear,
    trees: Vec<Tree>,
    spreads: Tree,
    widening: f64,
    /// Of all rows together.
    pub spread: f64,
}

/// For each row; NaN where an input is unknown.
pub struct Prediction {
    pub expected: Vec<f64>,
    pub spread: Vec<f64>,
}

impl Predictor {
    /// `allowed` are the features that its trees may use.
    pub fn fit(lesson: &Lesson, line: Linear, allowed: &[usize]) -> Self {
        let straight = along(&line, &lesson.columns, lesson.target.len());
        let mut residuals: Vec<_> =
            lesson.target.iter().zip(&straight).map(|(actual, expected)| actual - expected).collect();
        let rows: Vec<_> = (0..residuals.len() as u32).filter(|&row| residuals[row as usize].is_finite()).collect();
        let of_line = Binned::new(&straight);
        let mut columns: Vec<_> = allowed.iter().map(|&column| (column, lesson.binned[column])).collect();
        columns.push((lesson.features.len(), &of_line));

        let mut trees = Vec::new();
        while trees.len() < MOST_TREES {
            let limit = (3.0 * spread(residuals.iter().copied()))
                .max(size_at(residuals.iter().copied(), 0.95))
                .max(lesson.floor);
            let clipped: Vec<_> = residuals.iter().map(|residual| residual.max(-limit).min(limit)).collect();
            let error: f64 = rows.iter().map(|&row| clipped[row as usize].powi(2)).sum();
            let mut gain = 0.0;
            let tree = Tree::grow(&columns, &rows, &clipped, &MEANS, |rows| {
                let mean = rows.iter().map(|&row| clipped[row as usize]).sum::<f64>() / rows.len().max(1) as f64;
                gain += mean * mean * rows.len() as f64;
                rows.iter().for_each(|&row| residuals[row as usize] -= LEARNING_RATE * mean);
                LEARNING_RATE * mean
            });
            let goes_on = tree.leaves() > 1 && gain > WORTH_GOING_ON * error;
            trees.push(tree);
            if !goes_on {
                break;
            }
        }

        let overall = spread(residuals.iter().copied()).max(lesson.floor);
        let sizes: Vec<_> = residuals.iter().map(|residual| (residual / overall).powi(2).ln_1p()).collect();
        let mut standard = Vec::with_capacity(rows.len());
        let spreads = Tree::grow(&columns, &rows, &sizes, &SPREADS, |rows| {
            let here = || rows.iter().map(|&row| residuals[row as usize]);
            let spread = spread(here()).max(0.6 * overall).max(lesson.floor);
            standard.extend(here().map(|residual| residual / spread));
            spread
        });
        // Tails are heavier than a Gaussian's, and new rows fit worse than those that were learned.
        let parameters = line.terms.len() + trees.iter().map(Tree::leaves).sum::<usize>();
        let widening = (size_at(standard, 0.95) / 1.96).clamp(1.0, 3.0)
            * (1.0 + 2.0 * parameters as f64 / rows.len().max(1) as f64);
        Self { features: Vec::new(), line, trees, spreads, widening, spread: overall * widening }
            .narrowed(lesson.features)
    }

    /// Keeps only the features that it uses.
    fn narrowed(mut self, all: &[Feature]) -> Self {
        let trees = self.trees.iter_mut().chain([&mut self.spreads]).flat_map(Tree::columns);
        let mut columns: Vec<_> = self.line.terms.iter_mut().map(|term| &mut term.0).chain(trees).collect();
        let mut used: Vec<_> = columns.iter().map(|column| **column).filter(|&column| column < all.len()).collect();
        used.sort_unstable();
        used.dedup();
        columns.iter_mut().for_each(|column| **column = used.partition_point(|&other| other < **column));
        self.features = used.into_iter().map(|column| all[column]).collect();
        self
    }

    /// The variables that its line follows.
    pub fn follows(&self) -> impl Iterator<Item = usize> {
        self.line.terms.iter().map(|term| self.features[term.0].variable)
    }

    pub fn predict(&self, features: &mut Features, is_dense: bool) -> Prediction {
        let held: Vec<Column> = self.features.iter().map(|&feature| features.column(feature)).collect();
        let mut columns: Vec<&[f64]> = held.iter().map(|column| &**column).collect();
        let straight = along(&self.line, &columns, features.rows());
        columns.push(&straight);
        let mut expected = straight.clone();
        for tree in &self.trees {
            expected.iter_mut().enumerate().for_each(|(row, expected)| *expected += tree.at(&columns, row));
        }
        // When the inputs jump more than they usually do, the answer to them is only known roughly.
        let jump = |row: usize| {
            if row < 2 || !is_dense { 0.0 } else { (expected[row] - 2.0 * expected[row - 1] + expected[row - 2]).abs() }
        };
        let usual_jump = 1.5 * size_at((0..expected.len()).map(jump), 0.9);
        let spread =
            |row: usize| (self.widening * self.spreads.at(&columns, row)).max(JUMP_ERROR * (jump(row) - usual_jump));
        let spread = (0..expected.len()).map(spread).collect();
        Prediction { expected, spread }
    }
}

fn along(line: &Linear, columns: &[&[f64]], rows: usize) -> Vec<f64> {
    let mut sums = vec![line.intercept; rows];
    for &(column, weight) in &line.terms {
        sums.iter_mut().zip(columns[column]).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}
