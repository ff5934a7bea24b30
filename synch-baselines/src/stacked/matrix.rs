//! The dense matrices `X` of the problems in the lanes.

use synch_linalg::{DisjointSets, Field};

use super::lanes::{LANES, Lanes, Number, Row, dot};
use super::stack::{Reals, Stack};

/// The squared relative distance from being Hermitian that single precision leaves.
const ROUNDING: f64 = 1e-12;
/// The sums of squares that are far from overflow and underflow.
const SAFE: std::ops::Range<f64> = 1e-60..1e60;
/// An edge with less than this share of a node's squares joins nothing. Clusters that hang on it
/// leave so small a gap that a small residual would prove nothing.
const FAINT: f64 = 1e-5;
/// The rows that share each load of the vectors.
const BAND: usize = 3;

/// Sums over the edges.
#[derive(Clone, Copy)]
pub(super) struct Totals {
    /// `Σ w`.
    pub weight: Lanes,
    /// `Σ w‖X‖²`.
    pub size: Lanes,
    /// `Σ w²‖X‖²`.
    pub power: Lanes,
}

pub(super) struct Matrix<const P: usize, const D: usize> {
    pub nodes: usize,
    /// By rows, with zero rows after them up to a whole band.
    pub entries: Vec<Number<P>>,
    pub totals: Totals,
    /// Each node's sum of weights.
    pub degrees: Vec<Lanes>,
    /// Whether each problem is valid and firmly connected.
    pub is_sound: [bool; LANES],
}

impl<const P: usize, const D: usize> Matrix<P, D> {
    pub fn new(nodes: usize) -> Self {
        let entries = vec![Number::ZERO; (nodes * D).next_multiple_of(BAND) * nodes * D];
        let totals = Totals { weight: Lanes::ZERO, size: Lanes::ZERO, power: Lanes::ZERO };
        Self { nodes, entries, totals, degrees: vec![Lanes::ZERO; nodes], is_sound: [false; LANES] }
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.nodes * D
    }

    #[inline(always)]
    pub fn load<T: Field>(&mut self, stack: &Stack, problems: [usize; LANES]) {
        let length = stack.length::<T>(D);
        match &stack.values {
            Reals::Single(values) => {
                self.load_values(stack, problems, problems.map(|k| &values[k * length..][..length]))
            }
            Reals::Double(values) => {
                self.load_values(stack, problems, problems.map(|k| &values[k * length..][..length]))
            }
        }
    }

    #[inline(always)]
    fn load_values<V: Copy + Into<f64>>(
        &mut self,
        stack: &Stack,
        problems: [usize; LANES],
        [a, b, c, d]: [&[V]; LANES],
    ) {
        let [a, b, c, d] = [a, b, c, d].map(|values| values.as_chunks::<P>().0);
        let numbers = a.iter().zip(b).zip(c).zip(d).map(|(((a, b), c), d)| {
            let part = |k: usize| Lanes([a[k].into(), b[k].into(), c[k].into(), d[k].into()]);
            Number::new(part(0), part(P - 1))
        });
        self.degrees.fill(Lanes::ZERO);
        self.totals = Totals { weight: Lanes::ZERO, size: Lanes::ZERO, power: Lanes::ZERO };
        let is_valid = match &stack.edges {
            Some(edges) => {
                self.add_edges(edges, numbers, problems.map(|problem| stack.weights_of(problem)))
            }
            None => {
                self.entries.iter_mut().zip(numbers).for_each(|(entry, number)| *entry = number);
                self.symmetrise()
            }
        };
        let faint = self.totals.power * Lanes::splat(FAINT / self.nodes as f64);
        let mut weakest = Lanes::splat(f64::INFINITY);
        for node in 1..self.nodes {
            let strength = self.strength([0, node]);
            weakest = Lanes::each(|lane| weakest.0[lane].min(strength.0[lane]));
        }
        self.is_sound = [0, 1, 2, 3].map(|lane| {
            let is_safe =
                [self.totals.size, self.totals.power].iter().all(|sum| SAFE.contains(&sum.0[lane]));
            is_valid[lane]
                && is_safe
                && (weakest.0[lane] > faint.0[lane] || self.is_connected(lane, faint.0[lane]))
        });
    }

    /// Averages each block with its mirror, clears the diagonal and what is missing, and says in
    /// which lanes the matrix was Hermitian.
    #[inline(always)]
    fn symmetrise(&mut self) -> [bool; LANES] {
        let (size, mut asymmetry) = (self.size(), Lanes::ZERO);
        for i in 0..self.nodes {
            let (mut degree, mut sum) = (Lanes::ZERO, Lanes::ZERO);
            for j in i + 1..self.nodes {
                let (mut mean, mut gap) = ([[Number::ZERO; D]; D], Lanes::ZERO);
                for k in 0..D * D {
                    let (row, column) = (i * D + k / D, j * D + k % D);
                    let (entry, mirror) = (
                        self.entries[row * size + column],
                        self.entries[column * size + row].conjugate(),
                    );
                    mean[k / D][k % D] = (entry + mirror).scaled(Lanes::splat(0.5));
                    gap = gap + (entry - mirror).dot(entry - mirror);
                }
                let square = dot(mean.as_flattened(), mean.as_flattened());
                let present = |value: Lanes| {
                    Lanes::each(|lane| if square.0[lane].is_nan() { 0.0 } else { value.0[lane] })
                };
                for k in 0..D * D {
                    let (row, column, Number(parts)) =
                        (i * D + k / D, j * D + k % D, mean[k / D][k % D]);
                    let entry = Number::new(present(parts[0]), present(parts[P - 1]));
                    (self.entries[row * size + column], self.entries[column * size + row]) =
                        (entry, entry.conjugate());
                }
                let weight = square.map(|square| if square > 0.0 { 1.0 } else { 0.0 });
                (asymmetry, sum, degree) =
                    (asymmetry + present(gap), sum + present(square), degree + weight);
                self.degrees[j] = self.degrees[j] + weight;
            }
            (0..D).for_each(|r| self.entries[(i * D + r) * size + i * D..][..D].fill(Number::ZERO));
            (self.degrees[i], self.totals.weight, self.totals.size) =
                (self.degrees[i] + degree, self.totals.weight + degree, self.totals.size + sum);
        }
        self.totals.power = self.totals.size;
        [0, 1, 2, 3].map(|lane| asymmetry.0[lane] <= ROUNDING * self.totals.size.0[lane])
    }

    /// Says in which lanes the weights were valid.
    #[inline(always)]
    fn add_edges(
        &mut self,
        edges: &[[u32; 2]],
        mut numbers: impl Iterator<Item = Number<P>>,
        weights: [Option<Vec<f64>>; LANES],
    ) -> [bool; LANES] {
        let size = self.size();
        self.entries.fill(Number::ZERO);
        for (edge, &[i, j]) in edges.iter().enumerate() {
            let ([i, j], mut block) = ([i as usize, j as usize], [[Number::ZERO; D]; D]);
            block
                .as_flattened_mut()
                .iter_mut()
                .zip(&mut numbers)
                .for_each(|(entry, number)| *entry = number);
            let square = dot(block.as_flattened(), block.as_flattened());
            let given = Lanes::each(|lane| weights[lane].as_ref().map_or(1.0, |all| all[edge]));
            let present = |value: Lanes| {
                Lanes::each(|lane| {
                    if i != j && square.0[lane] > 0.0 && given.0[lane] > 0.0 {
                        value.0[lane]
                    } else {
                        0.0
                    }
                })
            };
            for k in 0..D * D {
                let (row, column, Number(parts)) =
                    (i * D + k / D, j * D + k % D, block[k / D][k % D].scaled(given));
                let entry = self.entries[row * size + column]
                    + Number::new(present(parts[0]), present(parts[P - 1]));
                (self.entries[row * size + column], self.entries[column * size + row]) =
                    (entry, entry.conjugate());
            }
            let (weight, square, Totals { weight: total, size, power }) =
                (present(given), present(square), self.totals);
            self.totals = Totals {
                weight: total + weight,
                size: size + weight * square,
                power: power + weight * weight * square,
            };
            (self.degrees[i], self.degrees[j]) =
                (self.degrees[i] + weight, self.degrees[j] + weight);
        }
        weights.map(|weights| !weights.is_some_and(|all| all.iter().any(|&weight| weight < 0.0)))
    }

    /// The squared norm of a block.
    #[inline(always)]
    fn strength(&self, [i, j]: [usize; 2]) -> Lanes {
        let mut sum = Lanes::ZERO;
        for row in i * D..(i + 1) * D {
            let entries = &self.entries[row * self.size() + j * D..][..D];
            sum = sum + dot(entries, entries);
        }
        sum
    }

    #[inline(always)]
    fn is_connected(&self, lane: usize, faint: f64) -> bool {
        let (mut sets, mut apart) = (DisjointSets::new(self.nodes), self.nodes - 1);
        for [i, j] in (0..self.nodes).flat_map(|i| (i + 1..self.nodes).map(move |j| [i, j])) {
            apart -= usize::from(
                self.strength([i, j]).0[lane] > faint && sets.join([i as u32, j as u32]),
            );
            if apart == 0 {
                break;
            }
        }
        apart == 0
    }

    /// `y = X·x`.
    #[inline(always)]
    pub fn multiply(&self, x: &[Row<P, D>], y: &mut [Row<P, D>]) {
        let size = self.size();
        for (band, out) in self.entries.chunks_exact(BAND * size).zip(y.chunks_mut(BAND)) {
            let (mut sums, rows) = (
                [[Number::ZERO; D]; BAND],
                [&band[..size], &band[size..2 * size], &band[2 * size..]],
            );
            for (((x, a), b), c) in x.iter().zip(rows[0]).zip(rows[1]).zip(rows[2]) {
                for k in 0..D {
                    (sums[0][k], sums[1][k], sums[2][k]) = (
                        sums[0][k].plus(*a, x[k]),
                        sums[1][k].plus(*b, x[k]),
                        sums[2][k].plus(*c, x[k]),
                    );
                }
            }
            out.iter_mut().zip(sums).for_each(|(out, sum)| *out = sum);
        }
    }
}
