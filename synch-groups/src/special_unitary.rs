//! SU(2).

use std::f64::consts::FRAC_1_SQRT_2;

use synch_linalg::polar_factors;
use synch_traits::{CompactGroup, MatMut, MatRef, Structure, c64};

/// SU(2): unit quaternions. The element `[a, b]`, with `|a|² + |b|² = 1`, is the matrix with
/// rows `(a, −b̄)` and `(b, ā)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpecialUnitary2;

fn quaternion([a, b]: [c64; 2]) -> [c64; 4] {
    [a, -b.conj(), b, a.conj()]
}

impl CompactGroup for SpecialUnitary2 {
    type Scalar = c64;
    type Element = [c64; 2];

    fn dim(&self) -> usize {
        2
    }

    fn embed(&self, &element: &[c64; 2], mut out: MatMut<'_, c64>) {
        [out[(0, 0)], out[(0, 1)], out[(1, 0)], out[(1, 1)]] = quaternion(element);
    }

    fn project(&self, block: MatRef<'_, c64>) -> [c64; 2] {
        let mut entries = [block[(0, 0)], block[(0, 1)], block[(1, 0)], block[(1, 1)]];
        self.round(&mut entries);
        [entries[0], entries[2]]
    }

    fn name(&self) -> String {
        "su2".into()
    }

    fn round(&self, blocks: &mut [c64]) {
        // The quaternions are a linear subspace, and a polar factor scales one to unit length.
        let mean = |x: c64, y: c64| x * 0.5 + y * 0.5;
        for m in blocks.as_chunks_mut::<4>().0 {
            *m = quaternion([mean(m[0], m[3].conj()), mean(m[2], -m[1].conj())]);
        }
        polar_factors(2, blocks);
    }

    fn structure(&self) -> Option<Structure<c64>> {
        Some(Structure::Irreducible)
    }

    fn lie_algebra(&self) -> Vec<c64> {
        let (real, imaginary) = (c64::ONE * FRAC_1_SQRT_2, c64::I * FRAC_1_SQRT_2);
        [[imaginary, c64::ZERO], [c64::ZERO, real], [c64::ZERO, imaginary]].map(quaternion).concat()
    }
}
