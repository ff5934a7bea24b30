//! One block times the padded rows of one node.

use std::array::from_fn;

use bytemuck::cast;
use pulp::Simd;

use crate::block;
use crate::padded::Real;

/// `y += B·x`, or with the adjoint of `B`. Without `KEEP`, `y` counts as zero.
#[inline(always)]
pub(super) fn add_block<
    S: Simd,
    const R: usize,
    const PARTS: usize,
    const LANES: usize,
    const KEEP: bool,
>(
    simd: S,
    d: usize,
    entries: &[f32],
    adjoint: bool,
    x: &[[f32; LANES]],
    y: &mut [[f32; LANES]],
) {
    let (entries, x, y) = (&entries.as_chunks::<PARTS>().0[..d * d], &x[..d], &mut y[..d]);
    for group in 0..d.div_ceil(R) {
        // The last group may repeat its last row.
        let rows: [usize; R] = from_fn(|r| (group * R + r).min(d - 1));
        let mut sums: [_; R] = from_fn(|r| if KEEP { y[rows[r]] } else { [-0.0; LANES] });
        // Slices of length `d` need no bounds check inside the loop.
        if adjoint {
            for (c, x) in x.iter().enumerate() {
                let line = block::at(entries, d, c);
                add_column::<S, R, PARTS, LANES>(
                    simd,
                    from_fn(|r| line[rows[r]]),
                    true,
                    x,
                    &mut sums,
                );
            }
        } else {
            let lines: [_; R] = from_fn(|r| block::at(entries, d, rows[r]));
            for (c, x) in x.iter().enumerate() {
                add_column::<S, R, PARTS, LANES>(
                    simd,
                    from_fn(|r| lines[r][c]),
                    false,
                    x,
                    &mut sums,
                );
            }
        }
        (0..R).for_each(|r| y[rows[r]] = sums[r]);
    }
}

/// `sums += column·x`, or with the `conjugate` of the column.
#[inline(always)]
pub(super) fn add_column<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    column: [[f32; PARTS]; R],
    conjugate: bool,
    x: &[f32; LANES],
    sums: &mut [[f32; LANES]; R],
) {
    let sign = if conjugate { 1.0 } else { -1.0 };
    for (sum, entry) in sums.iter_mut().zip(column) {
        if S::F32_LANES == 1 || LANES < S::F32_LANES {
            for lane in 0..LANES {
                sum[lane] = sum[lane].add_product(entry[0], x[lane]);
                if PARTS == 2 {
                    sum[lane] =
                        sum[lane].add_product(entry[1], x[lane ^ 1] * [sign, -sign][lane % 2]);
                }
            }
            continue;
        }
        let signs = cast(simd.splat_c32s(pulp::c32::new(sign, -sign)));
        for (sum, &x) in S::as_mut_simd_f32s(sum).0.iter_mut().zip(S::as_simd_f32s(x).0) {
            *sum = simd.mul_add_e_f32s(simd.splat_f32s(entry[0]), x, *sum);
            if PARTS == 2 {
                let turned = simd.mul_f32s(cast(simd.swap_re_im_c32s(cast(x))), signs);
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(entry[1]), turned, *sum);
            }
        }
    }
}
