//! The product of some rows of the triangle with vectors stored by columns.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::cache::prefetch;

/// Rows start and end on multiples of this, the widest register.
pub(super) const ALIGN: usize = 16;
/// Rows multiplied together.
const PANEL: usize = 4;
/// Entries of a row multiplied together where there are many columns.
const STRETCH: usize = 1024;

pub(super) fn first_column(row: usize) -> usize {
    row / ALIGN * ALIGN
}

/// Adds some bands of rows of one plane, and their mirror image, times the columns `x` into `y`.
pub(super) struct PanelProduct<'a> {
    /// Where each row starts in a plane of single precision.
    pub offsets: &'a [usize],
    pub plane: &'a [f32],
    pub halved: bool,
    pub part: usize,
    pub bands: Range<usize>,
    pub x: &'a [f32],
    pub y: &'a mut [f32],
}

impl WithSimd for PanelProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.halved {
            true => self.run::<S, 2>(simd),
            false => self.run::<S, PANEL>(simd),
        }
    }
}

impl PanelProduct<'_> {
    /// A panel is stored as `ROWS` rows of the plane.
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(self, simd: S) {
        let Self { offsets, plane, .. } = self;
        let padded = offsets.len() - 1;
        let start_of = |row: usize| offsets[row] / (PANEL / ROWS);
        let mirror = if self.part == 0 { 1.0 } else { -1.0 };
        // Many columns outgrow the first-level cache, so they are taken a stretch at a time.
        let stretch = if self.x.len() > 4 * padded { STRETCH } else { padded };
        for top in self.bands.map(|band| band * ALIGN) {
            for start in (top..padded).step_by(stretch) {
                let span = start..padded.min(start + stretch);
                for (x, y) in self.x.chunks(3 * padded).zip(self.y.chunks_mut(3 * padded)) {
                    for row in (top..top + ALIGN).step_by(PANEL) {
                        let panel = Panel {
                            entries: &plane[start_of(row)..start_of(row + PANEL)],
                            row,
                            mirror,
                            span: span.clone(),
                        };
                        if x.len() == padded {
                            add_panel::<S, ROWS, 1>(simd, panel, x, y);
                        } else if x.len() == 2 * padded {
                            add_panel::<S, ROWS, 2>(simd, panel, x, y);
                        } else {
                            add_panel::<S, ROWS, 3>(simd, panel, x, y);
                        }
                    }
                }
            }
        }
    }
}

/// The columns `span` of the rows from `row`, whose mirror image has the sign `mirror`.
struct Panel<'a> {
    entries: &'a [f32],
    row: usize,
    mirror: f32,
    span: Range<usize>,
}

#[inline(always)]
fn add_panel<S: Simd, const ROWS: usize, const K: usize>(
    simd: S,
    panel: Panel<'_>,
    x: &[f32],
    y: &mut [f32],
) {
    let Panel { entries: panel, row, mirror, span } = panel;
    let (padded, first, skipped) = (x.len() / K, span.start, span.start - first_column(row));
    let (length, zero) = (span.len() / S::F32_LANES, simd.splat_f32s(0.0));
    let mut rows: [&[S::f32s]; ROWS] = [&[]; ROWS];
    for (r, entries) in rows.iter_mut().enumerate() {
        *entries = &S::as_simd_f32s(&panel[r * (panel.len() / ROWS) + skipped..]).0[..length];
    }
    let (mut mirrored, mut sums) = ([[zero; PANEL]; K], [[zero; PANEL]; K]);
    let mut inputs: [&[S::f32s]; K] = [&[]; K];
    let mut outputs: [&mut [S::f32s]; K] = std::array::from_fn(|_| Default::default());
    for (k, y) in (0..K).zip(y.chunks_exact_mut(padded)) {
        inputs[k] = &S::as_simd_f32s(&x[k * padded + first..]).0[..length];
        outputs[k] = &mut S::as_mut_simd_f32s(&mut y[first..]).0[..length];
        for r in 0..PANEL {
            mirrored[k][r] = simd.splat_f32s(mirror * x[k * padded + row + r]);
        }
    }
    let next = &panel[panel.len()..];
    for place in 0..length {
        // The processor is slow to pick up the next panel's short streams by itself.
        for line in 0..(ROWS * S::F32_LANES).div_ceil(ALIGN) {
            prefetch(next, 1, ROWS * place * S::F32_LANES + line * ALIGN);
        }
        let mut entries = [zero; PANEL];
        for r in 0..PANEL {
            let stored = rows[r * ROWS / PANEL][place];
            entries[r] = if ROWS == PANEL { stored } else { half(simd, stored, r % 2 == 0) };
        }
        for k in 0..K {
            let (input, mut output) = (inputs[k][place], outputs[k][place]);
            for r in 0..PANEL {
                sums[k][r] = simd.mul_add_e_f32s(entries[r], input, sums[k][r]);
                output = simd.mul_add_e_f32s(entries[r], mirrored[k][r], output);
            }
            outputs[k][place] = output;
        }
    }
    for k in 0..K {
        for r in 0..PANEL {
            y[k * padded + row + r] += simd.reduce_sum_f32s(sums[k][r]);
        }
    }
}

/// The upper or the lower of the two entries in each word.
#[inline(always)]
fn half<S: Simd>(simd: S, words: S::f32s, upper: bool) -> S::f32s {
    let words = simd.transmute_u32s_f32s(words);
    simd.transmute_f32s_u32s(match upper {
        true => simd.and_u32s(words, simd.splat_u32s(0xffff_0000)),
        false => simd.wrapping_dyn_shl_u32s(words, simd.splat_u32s(16)),
    })
}
