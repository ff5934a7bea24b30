//! The trait that a group implements.

use rand::Rng;
use synch_linalg::faer::{MatMut, MatRef};
use synch_linalg::{Field, block};

use crate::{Structure, lie_algebra};

/// A compact group, embedded as d×d unitary matrices.
///
/// A group needs only [`dim`](Self::dim), [`embed`](Self::embed) and
/// [`project`](Self::project). The rest follows from those, and may be replaced for speed.
/// Wherever a block is a slice, it is stored by rows.
///
/// ```
/// use synch_traits::{CompactGroup, MatMut, MatRef};
///
/// #[derive(Clone)]
/// struct Sign;
///
/// impl CompactGroup for Sign {
///     type Scalar = f64;
///     type Element = bool;
///     fn dim(&self) -> usize { 1 }
///     fn embed(&self, &flip: &bool, mut out: MatMut<'_, f64>) {
///         out[(0, 0)] = if flip { -1.0 } else { 1.0 };
///     }
///     fn project(&self, block: MatRef<'_, f64>) -> bool { block[(0, 0)] < 0.0 }
/// }
///
/// assert!(!Sign.compose(&true, &true));
/// ```
pub trait CompactGroup: Clone + Send + Sync + 'static {
    /// `f64` or [`c64`](crate::c64).
    type Scalar: Field;
    /// How users hold one element.
    type Element: Clone + Send + Sync;

    /// The size `d` of the matrices.
    fn dim(&self) -> usize;

    /// Writes an element's matrix into `out`, which arrives zeroed.
    fn embed(&self, element: &Self::Element, out: MatMut<'_, Self::Scalar>);

    /// The element nearest to `block` in the Frobenius norm, for every finite block.
    fn project(&self, block: MatRef<'_, Self::Scalar>) -> Self::Element;

    /// A short name for reports; by default the type's.
    fn name(&self) -> String {
        let path = std::any::type_name::<Self>().split('<').next().unwrap_or_default();
        path.rsplit("::").next().unwrap_or_default().to_owned()
    }

    /// An element's matrix, by rows.
    fn to_block(&self, element: &Self::Element) -> Vec<Self::Scalar> {
        let d = self.dim();
        let mut entries = vec![Self::Scalar::ZERO; d * d];
        self.embed(element, block::view_mut(d, &mut entries));
        entries
    }

    /// The neutral element.
    fn identity(&self) -> Self::Element {
        self.project(block::view(self.dim(), &block::identities(self.dim(), 1)))
    }

    /// The product `a·b`.
    fn compose(&self, a: &Self::Element, b: &Self::Element) -> Self::Element {
        let d = self.dim();
        let mut product = vec![Self::Scalar::ZERO; d * d];
        block::mul([d; 3], &self.to_block(a), &self.to_block(b), &mut product);
        self.project(block::view(d, &product))
    }

    /// The inverse of an element.
    fn inverse(&self, element: &Self::Element) -> Self::Element {
        let d = self.dim();
        let mut adjoint = vec![Self::Scalar::ZERO; d * d];
        block::adjoint(d, &self.to_block(element), &mut adjoint);
        self.project(block::view(d, &adjoint))
    }

    /// A uniform (Haar) element: by default, a projected Gaussian matrix.
    fn sample(&self, rng: &mut dyn Rng) -> Self::Element {
        let d = self.dim();
        let gaussian: Vec<_> = (0..d * d).map(|_| Self::Scalar::standard_normal(rng)).collect();
        self.project(block::view(d, &gaussian))
    }

    /// Fills many blocks with the matrices of independent [samples](Self::sample).
    fn sample_blocks(&self, rng: &mut dyn Rng, blocks: &mut [Self::Scalar]) {
        let d = self.dim();
        for entries in blocks.chunks_exact_mut((d * d).max(1)) {
            entries.fill(Self::Scalar::ZERO);
            self.embed(&self.sample(rng), block::view_mut(d, entries));
        }
    }

    /// Replaces each of many blocks by the matrix of its nearest element.
    fn round(&self, blocks: &mut [Self::Scalar]) {
        let d = self.dim();
        for entries in blocks.chunks_exact_mut(d * d) {
            let element = self.project(block::view(d, entries));
            entries.fill(Self::Scalar::ZERO);
            self.embed(&element, block::view_mut(d, entries));
        }
    }

    /// An orthonormal basis of the Lie algebra under `Re tr(AᴴB)`, block after block. Empty for
    /// a finite group. By default it is found by differentiating [`project`](Self::project).
    fn lie_algebra(&self) -> Vec<Self::Scalar> {
        lie_algebra::from_rounding(self.dim(), &|blocks| self.round(blocks))
    }

    /// The group's dimension as a manifold: 0 if it is finite.
    fn degrees_of_freedom(&self) -> usize {
        self.lie_algebra().len() / self.dim().pow(2)
    }

    /// What kind of group this is. By default solvers find that out from random samples, once for
    /// each set of measurements.
    fn structure(&self) -> Option<Structure<Self::Scalar>> {
        None
    }
}
