//! A product and a misfit from one pass over the edges, which is what a solver's last check needs.
//!
//! Each node's two blocks lie side by side with their rows padded to a register, so that both
//! together cost little more than one does from the plain arrays.

use std::array::from_fn;

use bytemuck::cast_slice_mut;
use pulp::{Simd, WithSimd};

use super::exact::EdgeArrays;
use crate::cache::{Lookahead, STREAM_AHEAD, prefetch};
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
    let work = 2 * width * width * D + 8;
    let misfits = sum_over_edges([count, edges.ends.len()], work, &mut sums, &|range, sums| {
        let (edges, sums) = (edges.slice(range), sums.as_chunks_mut().0.as_chunks_mut().0);
        dispatch_within(8 * LANES, Pass::<D, PARTS, L, N> { edges, nodes: &nodes, sums })
    });
    y.chunks_exact_mut(width)
        .zip(sums.as_chunks::<L>().0)
        .for_each(|(row, sum)| row.copy_from_slice(&sum[..width]));
    misfits.iter().sum()
}

struct Pass<'a, const D: usize, const PARTS: usize, const L: usize, const N: usize> {
    edges: EdgeArrays<'a>,
    nodes: &'a [[Padded<D>; N]],
    sums: &'a mut [[[f64; L]; D]],
}

impl<const D: usize, const PARTS: usize, const L: usize, const N: usize> WithSimd
    for Pass<'_, D, PARTS, L, N>
{
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let Self { edges, nodes, sums } = self;
        let (sums, length) = (&mut sums[..nodes.len()], D * D * PARTS);
        let (ahead, mut squares) = (Lookahead::new(edges.ends, nodes), [[0.0; LANES]]);
        let mut all =
            edges.ends.iter().zip(edges.blocks.chunks_exact(length)).enumerate().peekable();
        // Edges mostly come sorted, so the first end's sum can wait in registers.
        while let Some(&(_, (&[i, _], _))) = all.peek() {
            let (at_i, mut sum) = (nodes[i as usize], [[0.0; LANES]; D]);
            while let Some((edge, (&[_, j], entries))) = all.next_if(|(_, (ends, _))| ends[0] == i)
            {
                ahead.fetch(edge, nodes, 1);
                ahead.fetch(edge, sums, 1);
                prefetch(entries, length, STREAM_AHEAD / length);
                let weight = simd.splat_f64s(edges.weights.map_or(1.0, |all| all[edge]));
                let add = |term, sum| simd.mul_add_e_f64s(weight, term, sum);
                let at_j = &nodes[j as usize];
                sum = each::<S, D>(times::<S, D, PARTS>(simd, entries, false, &at_j[0]), sum, add);
                let turned = times::<S, D, PARTS>(simd, entries, false, &at_j[N - 1]);
                let residual = each::<S, D>(turned, at_i[N - 1], |a, b| simd.sub_f64s(a, b));
                let add_square =
                    |sum, row| each::<S, 1>([row], sum, |r, sum| simd.mul_add_e_f64s(r, r, sum));
                squares = each::<S, 1>(
                    residual.into_iter().fold([[-0.0; LANES]], add_square),
                    squares,
                    add,
                );
                let term = times::<S, D, PARTS>(simd, entries, true, &at_i[0]);
                let to = &mut sums[j as usize];
                let before = from_fn(|row| from_fn(|lane| to[row][lane % L]));
                let after = each::<S, D>(term, before, add);
                *to = from_fn(|row| from_fn(|lane| after[row][lane]));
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

/// `B·x`, or with the adjoint of `B`.
#[inline(always)]
fn times<S: Simd, const D: usize, const PARTS: usize>(
    simd: S,
    entries: &[f64],
    adjoint: bool,
    x: &Padded<D>,
) -> Padded<D> {
    let mut product = [[-0.0; LANES]; D];
    for (row, sum) in product.iter_mut().enumerate() {
        for (column, x) in x.iter().enumerate() {
            let place = PARTS * if adjoint { column * D + row } else { row * D + column };
            let real = simd.splat_f64s(entries[place]);
            [*sum] = each::<S, 1>([*x], [*sum], |x, sum| simd.mul_add_e_f64s(real, x, sum));
            if PARTS == 2 {
                let sign = if adjoint { 1.0 } else { -1.0 };
                let signs = [sign, -sign, sign, -sign];
                let imaginary = simd.splat_f64s(entries[place + 1]);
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
    product
}
