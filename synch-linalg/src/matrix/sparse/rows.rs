//! A matrix of scalars by rows, each edge twice, in slices of rows about as long as each other.
//!
//! Its product only gathers, which is twice as quick as scattering while all is in the cache.
//! Kreutzer and others, "A unified sparse matrix data format" (2014), call it SELL-C-σ.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast;
use pulp::Simd;

use super::blocks::add_column;
use crate::matrix::entries::Entries;
use crate::{Buckets, Buffer};

/// Rows in a slice.
const SLICE: usize = 8;
/// Columns are numbered in 16 bits.
const MAX_NODES: usize = 1 << u16::BITS;
/// With more, the matrix comes from memory, and twice the entries take twice the time.
const MAX_EDGES: usize = 1 << 19;

pub(super) struct Rows {
    /// The rows, shortest first.
    order: Vec<u16>,
    /// Where each slice starts among the steps. A step holds one entry of each row, or a zero.
    offsets: Vec<usize>,
    columns: Buffer<[u16; SLICE]>,
    values: Buffer<f32>,
}

impl Rows {
    pub(super) fn suit(entries: &Entries<'_>) -> bool {
        let [nodes, edges] = entries.graph.sizes();
        entries.dim == 1 && nodes <= MAX_NODES && edges <= MAX_EDGES
    }

    /// The rows of these `nodes`. `None` if there is no memory for them.
    pub(super) fn new<const PARTS: usize>(
        entries: &Entries<'_>,
        nodes: Range<usize>,
    ) -> Option<Self> {
        let degrees = &entries.graph.degrees()[nodes.clone()];
        let order = by_degree(degrees);
        let (mut offsets, mut next) = (vec![0], vec![0; order.len()]);
        for (slice, rows) in order.chunks(SLICE).enumerate() {
            let places = (offsets[slice] * SLICE..).zip(rows);
            places.for_each(|(place, &row)| next[usize::from(row)] = place);
            offsets.push(offsets[slice] + degrees[usize::from(rows[rows.len() - 1])] as usize);
        }
        let steps = offsets[offsets.len() - 1];
        let mut columns = Buffer::<[u16; SLICE]>::try_zeros(steps)?;
        let mut values = Buffer::try_zeros(steps * SLICE * PARTS)?;
        let (to_columns, to_values) = (columns.as_flattened_mut(), values.as_chunks_mut().0);
        let edges = entries.graph.ends().iter().zip(entries.blocks.as_chunks::<PARTS>().0);
        for (edge, (&[i, j], entry)) in edges.enumerate() {
            let entry = entry.map(|part| (part * entries.factor(edge)) as f32);
            let conjugate = from_fn(|part| if part == 0 { entry[0] } else { -entry[part] });
            for (row, column, value) in [(i, j, entry), (j, i, conjugate)] {
                if let Some(place) = next.get_mut((row as usize).wrapping_sub(nodes.start)) {
                    (to_columns[*place], to_values[*place]) = (column as u16, value);
                    *place += SLICE;
                }
            }
        }
        Some(Self { order, offsets, columns, values })
    }

    pub(super) fn len(&self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub(super) fn multiply<S: Simd, const PARTS: usize, const LANES: usize>(
        &self,
        simd: S,
        x: &[[f32; LANES]],
        y: &mut [[f32; LANES]],
    ) {
        let (columns, values) = (&*self.columns, self.values.as_chunks::<PARTS>().0.as_chunks().0);
        for (rows, &[start, end]) in self.order.chunks(SLICE).zip(self.offsets.array_windows()) {
            let mut sums = [[0.0; LANES]; SLICE];
            for (columns, values) in columns[start..end].iter().zip(&values[start..end]) {
                let gathered = from_fn(|k| x[usize::from(columns[k])]);
                add_step::<S, PARTS, LANES>(simd, values, gathered, &mut sums);
            }
            rows.iter().zip(sums).for_each(|(&row, sum)| y[usize::from(row)] = sum);
        }
    }
}

/// A counting sort, in which the hubs share the last bucket.
fn by_degree(degrees: &[u32]) -> Vec<u16> {
    const HUB: usize = 1023;
    let keyed =
        || degrees.iter().zip(0..=u16::MAX).map(|(&degree, row)| (degree.min(HUB as u32), row));
    let buckets = Buckets::new(HUB + 1, keyed());
    let (hubs, mut order) = (buckets.range(HUB), buckets.items);
    order[hubs].sort_by_key(|&row| degrees[usize::from(row)]);
    order
}

/// `sums += values·x`, row by row.
#[inline(always)]
fn add_step<S: Simd, const PARTS: usize, const LANES: usize>(
    simd: S,
    values: &[[f32; PARTS]; SLICE],
    x: [[f32; LANES]; SLICE],
    sums: &mut [[f32; LANES]; SLICE],
) {
    if LANES > PARTS || S::F32_LANES == 1 {
        for k in 0..SLICE {
            let sum = std::array::from_mut(&mut sums[k]);
            add_column::<S, 1, PARTS, LANES>(simd, [values[k]], false, &x[k], sum);
        }
        return;
    }
    // With one column, a register holds several rows.
    let [values, x] = [values.as_flattened(), x.as_flattened()].map(|all| S::as_simd_f32s(all).0);
    for (k, sum) in S::as_mut_simd_f32s(sums.as_flattened_mut()).0.iter_mut().enumerate() {
        *sum = match PARTS {
            1 => simd.mul_add_e_f32s(values[k], x[k], *sum),
            _ => cast(simd.mul_add_e_c32s(cast(values[k]), cast(x[k]), cast(*sum))),
        };
    }
}
