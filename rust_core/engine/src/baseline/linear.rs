//! Sparse least squares that a few wild rows do not bend.

use super::stats::{dot, moments, size_at, spread};

const MOST_TERMS: usize = 14;
/// A term stays if leaving it out would raise the squared error by this share.
const LEAST_GAIN: f64 = 0.005;
/// Rows past this many spreads are left out, but never more than `MOST_TRIMMED` of them.
const WILD: f64 = 4.0;
const MOST_TRIMMED: f64 = 0.06;
const ROUNDS: usize = 3;
/// Keeps weights finite where columns repeat each other. A column with ten times this left of its variance is new.
const RIDGE: f64 = 1e-9;

#[derive(Clone, Debug, Default)]
pub struct Linear {
    pub intercept: f64,
    /// A column's index and its weight.
    pub terms: Vec<(usize, f64)>,
}

/// Standardised columns and their products, from which any choice of the columns can be fitted.
pub struct Design {
    /// The features, then ones, then the target.
    columns: Vec<Vec<f64>>,
    moments: Vec<(f64, f64)>,
    products: Vec<Vec<f64>>,
}

impl Design {
    /// All values are finite.
    pub fn new(mut columns: Vec<Vec<f64>>, target: Vec<f64>) -> Self {
        let (ones, rows) = (columns.len(), target.len());
        columns.extend([vec![1.0; rows], target]);
        let mut moments: Vec<_> = columns.iter().map(|column| moments(column)).collect();
        moments[ones] = (0.0, 1.0);
        for (column, (mean, deviation)) in columns.iter_mut().zip(&mut moments) {
            *deviation = if *deviation > 1e-12 * mean.abs() { *deviation } else { f64::MAX };
            let scale = 1.0 / *deviation;
            column.iter_mut().for_each(|value| *value = if scale < 1e-300 { 0.0 } else { (*value - *mean) * scale });
        }
        let products = products(&columns);
        Self { columns, moments, products }
    }

    /// Of the `allowed` features, which come in order of preference.
    pub fn fit(&self, allowed: &[usize]) -> Linear {
        let (ones, target) = (self.columns.len() - 2, self.columns.len() - 1);
        let rows = self.columns[target].len();
        let chosen: Vec<_> = [ones].into_iter().chain(allowed.iter().copied().take(rows / 6)).chain([target]).collect();
        let (mut wild, mut weights) = (Vec::<usize>::new(), Vec::new());
        for round in 1..=ROUNDS {
            let of_wild = chosen.iter().map(|&column| wild.iter().map(|&row| self.columns[column][row]).collect());
            let mut table = products(&of_wild.collect::<Vec<_>>());
            for (line, &a) in table.iter_mut().zip(&chosen) {
                line.iter_mut().zip(&chosen).for_each(|(cell, &b)| *cell = self.products[a][b] - *cell);
            }
            weights = select(table, (rows - wild.len()) as f64);
            let mut residuals = self.columns[target].clone();
            for &(index, weight) in &weights {
                residuals
                    .iter_mut()
                    .zip(&self.columns[chosen[index]])
                    .for_each(|(rest, value)| *rest -= weight * value);
            }
            let limit =
                (WILD * spread(residuals.iter().copied())).max(size_at(residuals.iter().copied(), 1.0 - MOST_TRIMMED));
            let found: Vec<_> = (0..rows).filter(|&row| residuals[row].abs() > limit.max(1e-9)).collect();
            if found.len() == wild.len() || round == ROUNDS {
                break;
            }
            wild = found;
        }

        let (mean, deviation) = self.moments[target];
        let mut linear = Linear { intercept: mean, terms: Vec::new() };
        for (index, weight) in weights.into_iter().filter(|_| deviation < f64::MAX) {
            let (column, weight) = (chosen[index], weight * deviation / self.moments[chosen[index]].1);
            linear.intercept += if column == ones { weight } else { -weight * self.moments[column].0 };
            linear.terms.extend((column != ones).then_some((column, weight)));
        }
        linear
    }
}

fn products(columns: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut table = vec![vec![0.0; columns.len()]; columns.len()];
    for a in 0..columns.len() {
        for b in 0..=a {
            table[a][b] = dot(&columns[a], &columns[b]);
            table[b][a] = table[a][b];
        }
    }
    table
}

/// Takes every column in, then drops the idlest until all that are left matter. Starting from none would miss
/// pairs that only matter together, such as a goal and a position. The first column is the intercept, and the last
/// the target.
fn select(mut products: Vec<Vec<f64>>, rows: f64) -> Vec<(usize, f64)> {
    let target = products.len() - 1;
    (0..target).for_each(|column| products[column][column] += RIDGE * rows);
    let solved = |columns: &[usize]| {
        let (mut table, mut taken) = (products.clone(), Vec::new());
        for &column in columns {
            if table[column][column] > 10.0 * RIDGE * rows {
                sweep(&mut table, column, 1.0);
                taken.push(column);
            }
        }
        (table, taken)
    };
    let (mut table, mut taken) = solved(&(0..target).collect::<Vec<_>>());
    let least_gain = LEAST_GAIN.max(2.0 * rows.ln() / rows);
    loop {
        let cost = |column: usize| table[column][target].powi(2) / -table[column][column];
        let idlest = taken.iter().enumerate().skip(1).min_by(|a, b| cost(*a.1).total_cmp(&cost(*b.1)));
        let error = table[target][target].max(RIDGE * rows);
        let is_idle =
            |&(_, &column): &(usize, &usize)| taken.len() > MOST_TERMS + 1 || cost(column) < least_gain * error;
        let Some((index, &column)) = idlest.filter(is_idle) else { break };
        sweep(&mut table, column, -1.0);
        taken.remove(index);
    }
    // Sweeping out columns that nearly repeat others costs precision, so the weights are worked out afresh.
    let (table, taken) = solved(&taken);
    taken.into_iter().map(|column| (column, table[column][target])).collect()
}

/// The sweep operator: takes a column into the regression, or with `direction` -1 out again.
fn sweep(table: &mut [Vec<f64>], pivot: usize, direction: f64) {
    let (line, diagonal) = (table[pivot].clone(), table[pivot][pivot]);
    for (row, &factor) in table.iter_mut().zip(&line) {
        let factor = factor / diagonal;
        row.iter_mut().zip(&line).for_each(|(cell, other)| *cell -= factor * other);
        row[pivot] = direction * factor;
    }
    table[pivot] = line.iter().map(|cell| direction * cell / diagonal).collect();
    table[pivot][pivot] = -1.0 / diagonal;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_recovered_among_repeated_columns_and_wild_rows() {
        for seed in 0..200 {
            let mut chance = fastrand::Rng::with_seed(seed);
            let mut noise = |scale: f64| (0..600).map(|_| scale * (chance.f64() - 0.5)).collect::<Vec<_>>();
            let (a, b, error) = (noise(10.0), noise(1.0), noise(0.02));
            let mix = |weight: f64, blur: Vec<f64>| {
                (0..600).map(|row| a[row] + weight * b[row] + blur[row]).collect::<Vec<_>>()
            };
            let mut columns = vec![a.clone(), b.clone()];
            columns.extend((0..30).map(|n| mix(f64::from(n), noise(10f64.powi(-3 - n % 9)))));
            let truth = |row: usize| 3.0 + 2.0 * a[row] - b[row];
            let target = (0..600).map(|row| truth(row) + error[row] + f64::from(row % 50 == 0) * 5.0).collect();

            let line = Design::new(columns.clone(), target).fit(&(0..columns.len()).collect::<Vec<_>>());
            for (row, wanted) in (0..600).map(truth).enumerate() {
                let found = line.intercept
                    + line.terms.iter().map(|&(column, weight)| weight * columns[column][row]).sum::<f64>();
                assert!((found - wanted).abs() < 0.02, "seed {seed}, row {row}: {found} for {wanted}");
            }
        }
    }
}
