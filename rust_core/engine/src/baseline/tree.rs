//! Small regression trees, for what a straight line misses: limits, phases and modes.

use super::stats::sorted;

const BINS: usize = 64;
const SAMPLED_FOR_EDGES: usize = 400;

/// A column cut at its quantiles. Unknown values share the lowest bin.
pub struct Binned {
    edges: Vec<f64>,
    bins: Vec<u8>,
}

impl Binned {
    pub fn new(column: &[f64]) -> Self {
        let stride = (column.len() / SAMPLED_FOR_EDGES) | 1;
        let known = sorted(column.iter().step_by(stride).copied().filter(|value| value.is_finite()).collect());
        let mut edges = vec![f64::MIN];
        for bin in 0..BINS - 2 {
            // Between two values that were seen, so that rounding cannot move either across.
            let Some(&low) = known.get(bin * known.len() / (BINS - 2)) else { break };
            let high = known.get(known.partition_point(|&value| value <= low + 1e-9 * low.abs()));
            edges.extend(high.map(|high| (low + high) / 2.0).filter(|edge| Some(edge) > edges.last()));
        }
        let bins = column.iter().map(|&value| edges.partition_point(|&edge| value > edge) as u8).collect();
        Self { edges, bins }
    }
}

#[derive(Clone, Debug)]
enum Node {
    Leaf(f64),
    /// Values above the edge go to the node after `low`.
    Fork {
        column: usize,
        edge: f64,
        low: usize,
    },
}

#[derive(Clone, Debug)]
pub struct Tree(Vec<Node>);

pub struct Growth {
    pub most_leaves: usize,
    pub fewest_rows: usize,
    /// What a fork must take off the squared error, in variances of one row.
    pub least_gain: f64,
}

#[derive(Clone, Copy)]
struct Split {
    gain: f64,
    column: usize,
    bin: u8,
}

impl Tree {
    /// Forks where `target` differs most, best first. `leaf` gives the value of some rows.
    pub fn grow(
        columns: &[(usize, &Binned)],
        rows: &[u32],
        target: &[f64],
        growth: &Growth,
        mut leaf: impl FnMut(&[u32]) -> f64,
    ) -> Self {
        let count = rows.len().max(1) as f64;
        let mean = rows.iter().map(|&row| target[row as usize]).sum::<f64>() / count;
        let variance = rows.iter().map(|&row| (target[row as usize] - mean).powi(2)).sum::<f64>() / count;
        let best = |rows: &[u32]| {
            best_split(columns, rows, target, growth.fewest_rows)
                .filter(|split| split.gain > growth.least_gain * variance + 1e-300)
        };
        let mut nodes = vec![Node::Leaf(0.0)];
        let mut open = vec![(0, rows.to_vec(), best(rows))];
        while open.len() < growth.most_leaves {
            let splits = open.iter().enumerate().filter_map(|(index, leaf)| Some((index, leaf.2?)));
            let Some((index, split)) = splits.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else { break };
            let ((node, rows, _), (column, binned)) = (open.swap_remove(index), columns[split.column]);
            nodes[node] = Node::Fork { column, edge: binned.edges[usize::from(split.bin)], low: nodes.len() };
            let (low, high): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| binned.bins[row as usize] <= split.bin);
            for rows in [low, high] {
                let split = best(&rows);
                open.push((nodes.len(), rows, split));
                nodes.push(Node::Leaf(0.0));
            }
        }
        for (node, rows, _) in open {
            nodes[node] = Node::Leaf(leaf(&rows));
        }
        Self(nodes)
    }

    pub fn leaves(&self) -> usize {
        self.0.len().div_ceil(2)
    }

    pub fn columns(&mut self) -> impl Iterator<Item = &mut usize> {
        self.0.iter_mut().filter_map(|node| if let Node::Fork { column, .. } = node { Some(column) } else { None })
    }

    #[inline]
    pub fn at(&self, columns: &[&[f64]], row: usize) -> f64 {
        let mut node = 0;
        loop {
            match self.0[node] {
                Node::Leaf(value) => return value,
                Node::Fork { column, edge, low } => node = low + usize::from(columns[column][row] > edge),
            }
        }
    }
}

fn best_split(columns: &[(usize, &Binned)], rows: &[u32], target: &[f64], fewest: usize) -> Option<Split> {
    if rows.len() < 2 * fewest {
        return None;
    }
    let values: Vec<_> = rows.iter().map(|&row| target[row as usize]).collect();
    let (total, count) = (values.iter().sum::<f64>(), rows.len() as f64);
    let mut best: Option<Split> = None;
    for (column, (_, binned)) in columns.iter().enumerate() {
        let mut histogram = [[0.0; 2]; BINS];
        for (&row, value) in rows.iter().zip(&values) {
            let [sum, count] = &mut histogram[usize::from(binned.bins[row as usize]) % BINS];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        let (mut sum, mut below) = (0.0, 0.0);
        for (bin, [more, rows]) in histogram.into_iter().enumerate().take(binned.edges.len()) {
            (sum, below) = (sum + more, below + rows);
            if below.min(count - below) >= fewest as f64 {
                let gain = (sum - total * below / count).powi(2) * count / (below * (count - below));
                if best.is_none_or(|best| gain > best.gain) {
                    best = Some(Split { gain, column, bin: bin as u8 });
                }
            }
        }
    }
    best
}
