//! Z_2.

use synch_linalg::polar_factors;
use synch_traits::{CompactGroup, MatMut, MatRef, Structure};

/// Z_2: the real numbers ±1. An element is `1` or `-1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sign;

impl CompactGroup for Sign {
    type Scalar = f64;
    type Element = i8;

    fn dim(&self) -> usize {
        1
    }

    fn embed(&self, &element: &i8, mut out: MatMut<'_, f64>) {
        out[(0, 0)] = element.into();
    }

    fn project(&self, block: MatRef<'_, f64>) -> i8 {
        if block[(0, 0)] < 0.0 { -1 } else { 1 }
    }

    fn name(&self) -> String {
        "z2".into()
    }

    fn round(&self, blocks: &mut [f64]) {
        polar_factors(1, blocks);
    }

    fn structure(&self) -> Option<Structure<f64>> {
        Some(Structure::Unitary)
    }

    fn lie_algebra(&self) -> Vec<f64> {
        Vec::new()
    }
}
