//! S_d.

use std::cmp::Ordering;

use synch_linalg::block;
use synch_traits::{CompactGroup, MatMut, MatRef, Structure};

/// Up to this many things, trying every subset of columns is quicker than augmenting paths.
const FEW: usize = 6;

/// S_d: permutations of `0..d`. An element lists the images of 0, 1, …, and its matrix sends the
/// unit vector `e_k` to `e_image[k]`: column `k` has its one in row `image[k]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permutation {
    dim: usize,
}

impl Permutation {
    /// The permutations of `dim` things.
    pub const fn new(dim: usize) -> Self {
        Self { dim }
    }

    /// For each row, its column in the matching of greatest total. `taken` is scratch space.
    fn match_rows(&self, entries: &[f64], columns: &mut Vec<usize>, taken: &mut [bool]) {
        let d = self.dim;
        taken.fill(false);
        columns.clear();
        // Near a permutation every row prefers another column, and nothing is left to solve.
        let rows = entries.chunks_exact(d.max(1));
        let preferred = rows.map(|row| (1..d).fold(0, |k, j| if row[j] > row[k] { j } else { k }));
        columns.extend(preferred.take_while(|&k| !std::mem::replace(&mut taken[k], true)));
        if columns.len() < d && d <= FEW {
            match_by_subsets(d, entries, columns);
        } else if columns.len() < d {
            let scale = block::largest_part(entries);
            let costs = entries.iter().map(|entry| -entry / scale).collect();
            // Only a zero or non-finite block fails, and no element is nearer to it than another.
            *columns = lsap::solve(d, d, &costs, false).map_or((0..d).collect(), |pairs| pairs.1);
        }
    }
}

/// The matching of greatest total, from the best way to match the last rows to each set of columns.
fn match_by_subsets(d: usize, entries: &[f64], columns: &mut Vec<usize>) {
    let (mut totals, mut choices) = ([0.0; 1 << FEW], [0; 1 << FEW]);
    for set in 1_usize..1 << d {
        let row = block::at(entries, d, d - set.count_ones() as usize);
        let (mut best, mut untried) = ((f64::NEG_INFINITY, set.trailing_zeros()), set);
        while untried != 0 {
            let column = untried.trailing_zeros();
            let total = row[column as usize] + totals[set ^ 1 << column];
            best = if total > best.0 { (total, column) } else { best };
            untried ^= 1 << column;
        }
        (totals[set], choices[set]) = best;
    }
    let mut set = (1 << d) - 1;
    columns.clear();
    while set != 0 {
        columns.push(choices[set] as usize);
        set ^= 1 << choices[set];
    }
}

impl CompactGroup for Permutation {
    type Scalar = f64;
    type Element = Vec<usize>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn embed(&self, images: &Vec<usize>, mut out: MatMut<'_, f64>) {
        images.iter().enumerate().for_each(|(k, &image)| out[(image, k)] = 1.0);
    }

    fn project(&self, block: MatRef<'_, f64>) -> Vec<usize> {
        let (entries, mut images) = (block::from_matrix(block.transpose()), Vec::new());
        self.match_rows(&entries, &mut images, &mut vec![false; self.dim]);
        images
    }

    fn name(&self) -> String {
        format!("s{}", self.dim)
    }

    fn round(&self, blocks: &mut [f64]) {
        let d = self.dim;
        let (mut columns, mut taken) = (Vec::with_capacity(d), vec![false; d]);
        for entries in blocks.chunks_exact_mut((d * d).max(1)) {
            self.match_rows(entries, &mut columns, &mut taken);
            entries.fill(0.0);
            columns.iter().enumerate().for_each(|(row, &column)| entries[row * d + column] = 1.0);
        }
    }

    fn structure(&self) -> Option<Structure<f64>> {
        let d = self.dim;
        // Helmert's contrasts span the vectors whose entries sum to zero.
        let contrast = |row: usize, k: usize| match row.cmp(&k) {
Ordering::Less => 1.0,
Ordering::Equal => -(k as f64),
Ordering::Greater => 0.0,
} / ((k * (k + 1)) as f64).sqrt();
        let contrasts = (0..d).flat_map(|row| (1..d).map(move |k| contrast(row, k))).collect();
        let constants = vec![(d as f64).sqrt().recip(); d];
        (d > 1).then(|| Structure::Subspaces(vec![constants, contrasts]))
    }

    fn lie_algebra(&self) -> Vec<f64> {
        Vec::new()
    }
}
