//! The product of some rows of the triangle with vectors stored in bands.

use std::array::from_fn;
use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use crate::cache::prefetch;

/// Rows start and end on multiples of this, the widest register.
pub(super) const ALIGN: usize = 16;
/// Bands of a row that are multiplied together, whose vectors stay in the first-level cache.
const STRETCH: usize = 48;

/// Consecutive entries of a row of the matrix, or of a real column of the vectors.
pub(super) type Band = [f32; ALIGN];

pub(super) fn first_column(row: usize) -> usize {
    row / ALIGN * ALIGN
}

/// Real columns that are multiplied together: one complex column, or three real ones. Vectors are
/// stored group by group, and within a group band by band.
pub(super) const fn group_size(parts: usize) -> usize {
    if parts == 2 { 2 } else { 3 }
}

/// Adds some bands of rows, and their mirror image, times `x` into `y`.
pub(super) struct PanelProduct<'a> {
    /// Where each row starts in a plane of single precision.
    pub offsets: &'a [usize],
    /// The real plane and then any imaginary one.
    pub planes: &'a [Band],
    pub parts: usize,
    pub halved: bool,
    pub bands: Range<usize>,
    pub x: &'a [Band],
    pub y: &'a mut [Band],
}

impl PanelProduct<'_> {
    pub(super) fn run(self) {
        let Self { offsets, planes, parts, halved, bands, x, y } = self;
        let count = (offsets.len() - 1) / ALIGN;
        let group = group_size(parts) * count;
        for band in bands {
            for start in (band..count).step_by(STRETCH) {
                for (x, y) in x.chunks(group).zip(y.chunks_mut(group)) {
                    let (columns, span) = (x.len() / count, start..count.min(start + STRETCH));
                    let tile = Tile { offsets, planes, band, span, x, y };
                    match halved {
                        true => tile.add::<true>(parts, columns),
                        false => tile.add::<false>(parts, columns),
                    }
                }
            }
        }
    }
}

/// The bands `span` of one band of rows, and one group of columns.
struct Tile<'a> {
    offsets: &'a [usize],
    planes: &'a [Band],
    band: usize,
    span: Range<usize>,
    x: &'a [Band],
    y: &'a mut [Band],
}

impl Tile<'_> {
    /// Rows are taken as many at a time as leave the sums in registers.
    fn add<const HALVED: bool>(self, parts: usize, columns: usize) {
        let arch = Arch::new();
        match (parts, columns) {
            (2, _) => arch.dispatch(Shaped::<HALVED, 2, 2, 2>(self)),
            (_, 1) => arch.dispatch(Shaped::<HALVED, 1, 1, 4>(self)),
            (_, 2) => arch.dispatch(Shaped::<HALVED, 1, 2, 2>(self)),
            _ => arch.dispatch(Shaped::<HALVED, 1, 3, 2>(self)),
        }
    }
}

/// A tile with `K` real columns, taken `R` rows at a time.
struct Shaped<'a, const HALVED: bool, const PARTS: usize, const K: usize, const R: usize>(Tile<'a>);

impl<const HALVED: bool, const PARTS: usize, const K: usize, const R: usize> WithSimd
    for Shaped<'_, HALVED, PARTS, K, R>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Tile { offsets, planes, band, span, x, y } = self.0;
        let (x, y) = (x.as_chunks::<K>().0, y.as_chunks_mut::<K>().0);
        let (share, length) = (if HALVED { 2 } else { 1 }, span.len());
        let (plane, stride) = (planes.len() / PARTS, x.len() - band);
        let first = offsets[band * ALIGN] / ALIGN / share + span.start - band;
        for row in (0..ALIGN).step_by(R) {
            let start = first + row / share * stride;
            let mut rows: [[&[Band]; PARTS]; R] = [[&[]; PARTS]; R];
            for r in 0..R {
                for part in 0..PARTS {
                    rows[r][part] = &planes[part * plane + start + r / share * stride..][..length];
                }
            }
            // The processor is slow to pick up the next rows' short streams by itself.
            let ahead = match (row + R < ALIGN, span.end < x.len()) {
                (true, _) => start + R / share * stride,
                (false, true) => first + length,
                (false, false) => start + (R / share - 1) * stride + length,
            };
            let mirrored = from_fn(|r| from_fn(|k| simd.splat_f32s(x[band][k][row + r])));
            let (inputs, outputs) = (&x[span.start..][..length], &mut y[span.start..][..length]);
            let mut sums = [[simd.splat_f32s(0.0); K]; R];
            for place in 0..length {
                for part in 0..PARTS {
                    for r in 0..R / share {
                        prefetch(
                            planes.as_flattened(),
                            1,
                            ALIGN * (part * plane + ahead + r * stride + place),
                        );
                    }
                }
                for lane in 0..ALIGN / S::F32_LANES {
                    let load = |band: &Band| S::as_simd_f32s(band).0[lane];
                    let entries: [[_; PARTS]; R] = from_fn(|r| {
                        from_fn(|part| match HALVED {
                            true => half(simd, load(&rows[r - r % 2][part][place]), r % 2 == 0),
                            false => load(&rows[r][part][place]),
                        })
                    });
                    let input = from_fn(|k| load(&inputs[place][k]));
                    let output = from_fn(|k| load(&outputs[place][k]));
                    let output =
                        add_entries(simd, entries, (input, &mut sums), (&mirrored, output));
                    for k in 0..K {
                        S::as_mut_simd_f32s(&mut outputs[place][k]).0[lane] = output[k];
                    }
                }
            }
            for r in 0..R {
                for k in 0..K {
                    y[band][k][row + r] += simd.reduce_sum_f32s(sums[r][k]);
                }
            }
        }
    }
}

/// `sums += entries·input`, and returns `output + entriesᴴ·mirrored`.
#[inline(always)]
fn add_entries<S: Simd, const PARTS: usize, const K: usize, const R: usize>(
    simd: S,
    entries: [[S::f32s; PARTS]; R],
    (input, sums): ([S::f32s; K], &mut [[S::f32s; K]; R]),
    (mirrored, mut output): (&[[S::f32s; K]; R], [S::f32s; K]),
) -> [S::f32s; K] {
    for k in 0..K {
        for r in 0..R {
            let (real, imaginary) = (entries[r][0], entries[r][PARTS - 1]);
            sums[r][k] = simd.mul_add_e_f32s(real, input[k], sums[r][k]);
            output[k] = simd.mul_add_e_f32s(real, mirrored[r][k], output[k]);
            if PARTS == 2 && k == 0 {
                sums[r][0] = simd.negate_mul_add_e_f32s(imaginary, input[K - 1], sums[r][0]);
                output[0] = simd.mul_add_e_f32s(imaginary, mirrored[r][K - 1], output[0]);
            } else if PARTS == 2 {
                sums[r][k] = simd.mul_add_e_f32s(imaginary, input[0], sums[r][k]);
                output[k] = simd.negate_mul_add_e_f32s(imaginary, mirrored[r][0], output[k]);
            }
        }
    }
    output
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
