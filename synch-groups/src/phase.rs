//! U(1).

use synch_linalg::polar_factors;
use synch_traits::{CompactGroup, MatMut, MatRef, Structure, c64};

/// U(1): phases. An element is a complex number of modulus one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Phase;

impl CompactGroup for Phase {
    type Scalar = c64;
    type Element = c64;

    fn dim(&self) -> usize {
        1
    }

    fn embed(&self, &element: &c64, mut out: MatMut<'_, c64>) {
        out[(0, 0)] = element;
    }

    fn project(&self, block: MatRef<'_, c64>) -> c64 {
        let mut entry = [block[(0, 0)]];
        self.round(&mut entry);
        entry[0]
    }

    fn name(&self) -> String {
        "u1".into()
    }

    fn round(&self, blocks: &mut [c64]) {
        polar_factors(1, blocks);
    }

    fn structure(&self) -> Option<Structure<c64>> {
        Some(Structure::Unitary)
    }

    fn lie_algebra(&self) -> Vec<c64> {
        vec![c64::I]
    }
}
