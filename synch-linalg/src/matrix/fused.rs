//! A product and a misfit from one pass over the edges, which is what a solver's last check needs.
//!
//! Each node's two blocks lie side by side with their rows padded to a register, so that both
//! together cost little more than one does from the plain arrays.

use std::array::from_fn;

use super::exact::EdgeArrays;
use crate::cache::{Lookahead, STREAM_AHEAD, prefetch};
use crate::edge_sums::sum_over_edges;
use crate::{Buffer, parallel, vectorised};

/// `D` rows of `L` reals.
type Padded<const D: usize, const L: usize> = [[f64; L]; D];

/// `y = X·x`, and the misfit of `elements`. All have square blocks.
pub(super) fn multiply_and_misfit(
    edges: EdgeArrays<'_>,
    x: &[f64],
    y: &mut [f64],
    elements: &[f64],
) -> f64 {
    match (edges.dim, edges.complex) {
        (1, true) => padded::<1, 2, 2>(edges, [x, elements], y),
        (3, false) => padded::<3, 1, 4>(edges, [x, elements], y),
        _ => {
            edges.multiply(edges.dim, x, y);
            edges.misfit(edges.dim, elements)
        }
    }
}

fn padded<const D: usize, const PARTS: usize, const L: usize>(
    edges: EdgeArrays<'_>,
    given: [&[f64]; 2],
    y: &mut [f64],
) -> f64 {
    let width = D * PARTS;
    let count = y.len() / (D * width);
    let mut nodes = Buffer::<[Padded<D, L>; 2]>::zeros(count);
    parallel::map_items(&mut nodes, 1, |first, nodes| {
        for (index, node) in (first..).zip(nodes) {
            let blocks = given.map(|all| &all[index * D * width..][..D * width]);
            *node = blocks.map(|entries| {
                from_fn(|row| from_fn(|k| if k < width { entries[row * width + k] } else { 0.0 }))
            });
        }
    });
    let mut sums = Buffer::<f64>::zeros(count * D * L);
    let misfits = sum_over_edges(
        [count, edges.ends.len()],
        2 * width * width * D + 8,
        &mut sums,
        &|range, sums| {
            vectorised!(pass::<D, PARTS, L>(
                edges.slice(range),
                &nodes,
                sums.as_chunks_mut().0.as_chunks_mut().0
            ))
        },
    );
    y.chunks_exact_mut(width)
        .zip(sums.as_chunks::<L>().0)
        .for_each(|(row, sum)| row.copy_from_slice(&sum[..width]));
    misfits.iter().sum()
}

#[inline(always)]
fn pass<const D: usize, const PARTS: usize, const L: usize>(
    edges: EdgeArrays<'_>,
    nodes: &[[Padded<D, L>; 2]],
    sums: &mut [Padded<D, L>],
) -> f64 {
    let sums = &mut sums[..nodes.len()];
    let ahead = Lookahead::new(edges.ends, nodes);
    let mut squares = [0.0; L];
    // Edges mostly come sorted, so the first end's sum can wait in registers.
    let mut waiting = 0;
    let mut sum = [[0.0; L]; D];
    for (edge, (ends, entries)) in
        edges.ends.iter().zip(edges.blocks.chunks_exact(D * D * PARTS)).enumerate()
    {
        ahead.fetch(edge, nodes, 1);
        ahead.fetch(edge, sums, 1);
        prefetch(entries, D * D * PARTS, STREAM_AHEAD / (D * D * PARTS));
        let [i, j] = ends.map(|end| end as usize);
        if i != waiting {
            add(1.0, &std::mem::replace(&mut sum, [[0.0; L]; D]), &mut sums[waiting]);
            waiting = i;
        }
        let weight = edges.weights.map_or(1.0, |all| all[edge]);
        let [[x_i, z_i], [x_j, z_j]] = [&nodes[i], &nodes[j]];
        add(weight, &times::<D, PARTS, L>(entries, false, x_j), &mut sum);
        add(weight, &times::<D, PARTS, L>(entries, true, x_i), &mut sums[j]);
        let mut residual = times::<D, PARTS, L>(entries, false, z_j);
        add(-1.0, z_i, &mut residual);
        for lane in 0..L {
            let square =
                residual.iter().fold(-0.0, |sum, row| add_product(sum, row[lane], row[lane]));
            squares[lane] = add_product(squares[lane], weight, square);
        }
    }
    add(1.0, &sum, &mut sums[waiting]);
    squares.iter().sum()
}

/// One instruction where the processor has it.
#[inline(always)]
fn add_product(sum: f64, a: f64, b: f64) -> f64 {
    sum.algebraic_add(a.algebraic_mul(b))
}

#[inline(always)]
fn add<const D: usize, const L: usize>(factor: f64, x: &Padded<D, L>, y: &mut Padded<D, L>) {
    for row in 0..D {
        let mut sum = y[row];
        (0..L).for_each(|lane| sum[lane] = add_product(sum[lane], factor, x[row][lane]));
        y[row] = sum;
    }
}

/// `B·x`, or with the adjoint of `B`.
#[inline(always)]
fn times<const D: usize, const PARTS: usize, const L: usize>(
    entries: &[f64],
    adjoint: bool,
    x: &Padded<D, L>,
) -> Padded<D, L> {
    let signs = if adjoint { [1.0, -1.0] } else { [-1.0, 1.0] };
    let mut product = [[-0.0; L]; D];
    for (row, sum) in product.iter_mut().enumerate() {
        for (column, x) in x.iter().enumerate() {
            let place = PARTS * if adjoint { column * D + row } else { row * D + column };
            for lane in 0..L {
                sum[lane] = add_product(sum[lane], entries[place], x[lane]);
                if PARTS == 2 {
                    let turned = signs[lane % 2] * x[lane ^ 1];
                    sum[lane] = add_product(sum[lane], entries[place + 1], turned);
                }
            }
        }
    }
    product
}
