//! Z_L.

use std::f64::consts::FRAC_PI_2;

use synch_traits::{CompactGroup, MatMut, MatRef, Structure, c64};

/// Z_L: shifts modulo L. The element `k` in `0..L` is embedded as `exp(2πik/L)`.
///
/// For L = 2, [`Sign`](crate::Sign) is the same group with real measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cyclic {
    order: usize,
}

impl Cyclic {
    /// The group of `order` elements. With none its matrix size is 0, which measurements refuse.
    pub const fn new(order: usize) -> Self {
        Self { order }
    }

    fn nearest_shift(&self, number: c64) -> usize {
        let order = self.order as f64;
        let shift = (number.arg() / FRAC_PI_2 * order / 4.0).round();
        (if shift < 0.0 { shift + order } else { shift }) as usize % self.order.max(1)
    }

    fn root_of_unity(&self, shift: usize) -> c64 {
        // Whole quarter turns are taken out, so that ±1 and ±i are exact.
        let order = self.order.max(1) as u128;
        let quarters = 4 * (shift as u128 % order);
        let rest = c64::cis(FRAC_PI_2 * (quarters % order) as f64 / order as f64);
        rest * [c64::ONE, c64::I, -c64::ONE, -c64::I][(quarters / order) as usize]
    }
}

impl CompactGroup for Cyclic {
    type Scalar = c64;
    type Element = usize;

    fn dim(&self) -> usize {
        self.order.min(1)
    }

    fn embed(&self, &shift: &usize, mut out: MatMut<'_, c64>) {
        out[(0, 0)] = self.root_of_unity(shift);
    }

    fn project(&self, block: MatRef<'_, c64>) -> usize {
        self.nearest_shift(block[(0, 0)])
    }

    fn name(&self) -> String {
        format!("z{}", self.order)
    }

    fn round(&self, blocks: &mut [c64]) {
        let listed = if self.order < blocks.len() { self.order } else { 0 };
        let roots: Vec<c64> = (0..listed).map(|shift| self.root_of_unity(shift)).collect();
        for entry in blocks {
            let shift = self.nearest_shift(*entry);
            *entry = roots.get(shift).copied().unwrap_or_else(|| self.root_of_unity(shift));
        }
    }

    fn structure(&self) -> Option<Structure<c64>> {
        // The smallest are real, which probing finds.
        (self.order > 2).then_some(Structure::Irreducible)
    }

    fn lie_algebra(&self) -> Vec<c64> {
        Vec::new()
    }
}
