//! Order statistics, which a few wild values do not move.

pub fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// Zero when there are none.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted.get(rank(sorted.len(), share)).copied().unwrap_or(0.0)
}

/// The quantile of the finite values' sizes; zero when there are none.
pub fn size_at(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut sizes: Vec<_> = values.into_iter().filter(|value| value.is_finite()).map(f64::abs).collect();
    let rank = rank(sizes.len(), share);
    if sizes.is_empty() { 0.0 } else { *sizes.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

/// The standard deviation of a Gaussian with the same 80th percentile.
pub fn spread(residuals: impl IntoIterator<Item = f64>) -> f64 {
    size_at(residuals, 0.8) / 1.28
}

fn rank(count: usize, share: f64) -> usize {
    ((count as f64 * share) as usize).min(count.saturating_sub(1))
}

/// Their mean and standard deviation, of the finite ones.
pub fn moments(values: &[f64]) -> (f64, f64) {
    let finite = || values.iter().filter(|value| value.is_finite());
    let count = finite().count().max(1) as f64;
    let mean = finite().sum::<f64>() / count;
    (mean, (finite().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

/// Four sums at once, which the compiler may not do for us with floats.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
