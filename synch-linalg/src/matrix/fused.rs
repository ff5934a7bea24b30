//! A product and a misfit from one pass over the edges, which is what a solver's last check needs.
//!
//! Each node's two blocks lie side by side with their rows padded to a register, so that both
//! together cost little more than one does from the plain arrays.

use std::array::from_fn;

use bytemuck::cast_slice_mut;
use pulp::{Simd, WithSimd};

use super::exact::EdgeArrays;
use crate::cache::{AHEAD, STREAM_AHEAD, misses, prefetch};
use crate::edge_sums::sum_over_edges;
use crate::registers::dispatch_within;
use crate::{Buffer, parallel};

/// Reals in a row.
const LANES: usize = 4;

/// `D` padded rows.
type Padded<const D: usize> = [[f64; LANES]; D];

/// `y = X·x`, and the misfit of `elements`. All have square blocks.
pub(super) fn multiply_and_misfit(
    edges: EdgeArrays<'_>,
    x: &[f64],
    y: &mut [f64],
    elements: &[f64],
) -> f64 {
    match (edges.dim, edges.complex) {
        (1, true) => padded::<1, 2, 2, 1>(edges, [x, elements], y),
        (3, false) => padded::<3, 1, 4, 2>(edges, [x, elements], y),
        _ => {
            edges.multiply(edges.dim, x, y);
            edges.misfit(edges.dim, elements)
        }
    }
}

/// A block's rows take `L` lanes, and a node's two blocks `N` padded ones.
fn padded<const D: usize, const PARTS: usize, const L: usize, const N: usize>(
    edges: EdgeArrays<'_>,
    given: [&[f64]; 2],
    y: &mut [f64],
) -> f64 {
    let width = D * PARTS;
    let count = y.len() / (D * width);
    let mut nodes = Buffer::<[Padded<D>; N]>::zeros(count);
    parallel::map_items(&mut nodes, 1, |first, nodes| {
        for (index, node) in (first..).zip(nodes) {
            for (lane, all) in [0, L].into_iter().zip(given) {
                let rows = all[index * D * width..][..D * width].chunks_exact(width);
                for (to, from) in node[lane / LANES].iter_mut().zip(rows) {
                    to[lane % LANES..][..width].copy_from_slice(from);
                }
            }
        }
    });
    let mut sums = Buffer::<f64>::zeros(count * D * L);
    let work = 3 * D * width * LANES + 8;
    let misfits = sum_over_edges([count, edges.ends.len()], work, &mut sums, &|range, sums| {
        let (edges, sums) = (edges.slice(range), sums.as_chunks_mut().0.as_chunks_mut().0);
        let pass = Pass::<D, PARTS, L, N> { edges, nodes: &nodes, sums };
        match (edges.weights.is_some(), misses(&nodes)) {
            (false, false) => dispatch_within(8 * LANES, Lean::<_, false, false>(pass)),
            (false, true) => dispatch_within(8 * LANES, Lean::<_, false, true>(pass)),
            (true, _) => dispatch_within(8 * LANES, Lean::<_, true, true>(pass)),
        }
    });
    parallel::map_items(y, width, |first, y| {
        let rows = y.chunks_exact_mut(D * PARTS).zip(&sums.as_chunks::<L>().0[first..]);
        rows.for_each(|(row, sum)| row.copy_from_slice(&sum[..D * PARTS]));
    });
    misfits.iter().sum()
}

struct Pass<'a, const D: usize, const PARTS: usize, const L: usize, const N: usize> {
    edges: EdgeArrays<'a>,
    nodes: &'a [[Padded<D>; N]],
    sums: &'a mut [[[f64; L]; D]],
}

/// A pass that spends nothing on weights, or on fetching nodes ahead, unless it needs to.
struct Lean<P, const WEIGHTED: bool, const MISSES: bool>(P);

impl<
    const D: usize,
    const PARTS: usize,
    const L: usize,
    const N: usize,
    const WEIGHTED: bool,
    const MISSES: bool,
> WithSimd for Lean<Pass<'_, D, PARTS, L, N>, WEIGHTED, MISSES>
{
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Pass { edges: EdgeArrays { ends, blocks, weights, .. }, nodes, sums } = self.0;
        let blocks = blocks.as_chunks::<PARTS>().0.as_chunks::<D>().0.as_chunks::<D>().0;
        let (sums, blocks) = (&mut sums[..nodes.len()], &blocks[..ends.len()]);
        let weights = weights.filter(|_| WEIGHTED).map(|all| &all[..ends.len()]);
        let fetch = |edge: usize, end: usize, sums: &[_]| {
            if MISSES && let Some(later) = ends.get(edge + AHEAD) {
                prefetch(nodes, 1, later[end] as usize);
                prefetch(sums, 1, later[end] as usize);
            }
        };
        let (mut edge, mut squares, zero) = (0, [[0.0; LANES]], [[-0.0; LANES]; D]);
        // Edges mostly come sorted, so the first end's sum can wait in registers.
        while let Some(&[i, _]) = ends.get(edge) {
            fetch(edge, 0, sums);
            let (at_i, mut sum) = (nodes[i as usize], zero);
            let minus_i = each::<S, D>(at_i[N - 1], zero, |entry, _| simd.neg_f64s(entry));
            while edge < ends.len() && ends[edge][0] == i {
                fetch(edge, 1, sums);
                prefetch(blocks, 1, edge + 8 * STREAM_AHEAD / size_of_val(&blocks[edge]));
                let (entries, j) = (&blocks[edge], ends[edge][1] as usize);
                let weight = simd.splat_f64s(weights.map_or(1.0, |all| all[edge]));
                let weigh = |entry, _| if WEIGHTED { simd.mul_f64s(weight, entry) } else { entry };
                let add = |term, sum| match WEIGHTED {
                    true => simd.mul_add_e_f64s(weight, term, sum),
                    false => simd.add_f64s(term, sum),
                };
                let at_j = &nodes[j];
                let residual = if N == 1 {
                    let both = add_times::<S, D, PARTS>(simd, entries, false, &at_j[0], zero);
                    sum = each::<S, D>(both, sum, add);
                    each::<S, D>(both, minus_i, |a, b| simd.add_f64s(a, b))
                } else {
                    let weighted = each::<S, D>(at_j[0], zero, weigh);
                    sum = add_times::<S, D, PARTS>(simd, entries, false, &weighted, sum);
                    add_times::<S, D, PARTS>(simd, entries, false, &at_j[N - 1], minus_i)
                };
                let add_square =
                    |sum, row| each::<S, 1>([row], sum, |r, sum| simd.mul_add_e_f64s(r, r, sum));
                squares =
                    each::<S, 1>(residual.into_iter().fold([zero[0]], add_square), squares, add);
                let (to, weighted) = (&mut sums[j], each::<S, D>(at_i[0], zero, weigh));
                let before = from_fn(|row| from_fn(|lane| to[row][lane % L]));
                let after = add_times::<S, D, PARTS>(simd, entries, true, &weighted, before);
                *to = from_fn(|row| from_fn(|lane| after[row][lane]));
                edge += 1;
            }
            for (to, from) in sums[i as usize].iter_mut().zip(sum) {
                (0..L).for_each(|lane| to[lane] += from[lane]);
            }
        }
        // Else the compiler splits the register at every edge, to drop the lanes that are not read.
        std::hint::black_box(squares)[0][LANES - L..].iter().sum()
    }
}

/// Joins two blocks register by register.
#[inline(always)]
fn each<S: Simd, const D: usize>(
    a: Padded<D>,
    mut b: Padded<D>,
    join: impl Fn(S::f64s, S::f64s) -> S::f64s,
) -> Padded<D> {
    let from = S::as_simd_f64s(a.as_flattened()).0;
    for (b, &a) in S::as_mut_simd_f64s(b.as_flattened_mut()).0.iter_mut().zip(from) {
        *b = join(a, *b);
    }
    b
}

/// `sums + B·x`, or with the adjoint of `B`.
#[inline(always)]
fn add_times<S: Simd, const D: usize, const PARTS: usize>(
    simd: S,
    entries: &[[[f64; PARTS]; D]; D],
    adjoint: bool,
    x: &Padded<D>,
    mut sums: Padded<D>,
) -> Padded<D> {
    for (row, sum) in sums.iter_mut().enumerate() {
        for (column, x) in x.iter().enumerate() {
            let entry = if adjoint { entries[column][row] } else { entries[row][column] };
            let real = simd.splat_f64s(entry[0]);
            [*sum] = each::<S, 1>([*x], [*sum], |x, sum| simd.mul_add_e_f64s(real, x, sum));
            if PARTS == 2 {
                let sign = if adjoint { 1.0 } else { -1.0 };
                let signs = [sign, -sign, sign, -sign];
                let imaginary = simd.splat_f64s(entry[PARTS - 1]);
                let mut swapped = *x;
                for pair in S::as_mut_simd_c64s(cast_slice_mut(&mut swapped)).0 {
                    *pair = simd.swap_re_im_c64s(*pair);
                }
                let turned = each::<S, 1>([swapped], [signs], |x, sign| simd.mul_f64s(x, sign));
                [*sum] =
                    each::<S, 1>(turned, [*sum], |x, sum| simd.mul_add_e_f64s(imaginary, x, sum));
            }
        }
    }
    sums
}
