//! The blocks of vectors of a three-term recurrence, kept in the precision of its products.

use bytemuck::{cast_slice, cast_slice_mut};

use super::operator::Operator;
use crate::padded::{Padding, Real};
use crate::{Field, Precision, Scratch, parallel, vector, vectorised};

/// A recurrence from a source block `S`, which is also its first term.
pub(super) trait Terms {
    /// Takes the product of the current term `x`, and returns its relative error.
    fn multiply(&mut self) -> f64;

    /// `xᴴAᵏx` for `k` = 0, 1 and 2, after a product.
    fn moments(&self) -> [f64; 3];

    /// Moves on to `a·A·x + b·x + c·(the term before x) + S·diag(pulls)`, and returns its squared
    /// norm. There is one pull for each real column, or none.
    fn advance(&mut self, factors: [f64; 3], pulls: &[f64]) -> f64;
}

/// The operator, and working memory for its recurrences on blocks of `columns` columns.
pub(super) struct Recurrence<'a, T> {
    pub operator: &'a mut dyn Operator<T>,
    pub precision: Precision,
    pub columns: usize,
    pub memory: &'a mut Scratch,
}

impl<T: Field> Recurrence<'_, T> {
    /// Lets `work` take the recurrence from `x`, which then holds a multiple of the last term.
    pub(super) fn run(self, x: &mut [T], work: &mut dyn FnMut(&mut dyn Terms)) {
        let Self { operator, precision, columns, memory } = self;
        let (x, width) = (cast_slice_mut(x), columns * T::PARTS);
        if let Some(mut single) = operator.in_single_precision(precision, columns) {
            let (padding, affine) = (single.padding(), [single.scale, single.shift]);
            return run(padding, affine, &mut |x, y| single.apply(x, y), memory, x, work);
        }
        let product = &mut |x: &[f64], y: &mut [f64]| {
            operator.apply(precision, columns, cast_slice(x), cast_slice_mut(y))
        };
        run(Padding::new(width, width), [1.0, 0.0], product, memory, x, work);
    }
}

type Product<'a, F> = &'a mut dyn FnMut(&[F], &mut [F]) -> f64;

fn run<F: Real>(
    padding: Padding,
    [scale, shift]: [f64; 2],
    product: Product<'_, F>,
    memory: &mut Scratch,
    x: &mut [f64],
    work: &mut dyn FnMut(&mut dyn Terms),
) {
    let length = x.len() / padding.width * padding.lanes;
    let [source, image, even, odd] = memory.arrays(length);
    padding.pad(x, vector::largest(x).max(f64::MIN_POSITIVE).recip(), source);
    let terms = [even, odd];
    let mut all = Stored { product, scale, shift, padding, source, image, terms, degree: 0 };
    work(&mut all);
    padding.unpad(all.current(), 1.0, x);
}

/// The terms for `A = scale·product + shift`.
struct Stored<'a, 'p, F> {
    product: Product<'p, F>,
    scale: f64,
    shift: f64,
    padding: Padding,
    source: &'a [F],
    image: &'a mut [F],
    /// The latest two terms after the source, the later one first.
    terms: [&'a mut [F]; 2],
    degree: usize,
}

impl<F: Real> Stored<'_, '_, F> {
    fn current(&self) -> &[F] {
        if self.degree == 0 { self.source } else { self.terms[0] }
    }
}

impl<F: Real> Terms for Stored<'_, '_, F> {
    fn multiply(&mut self) -> f64 {
        (self.product)(if self.degree == 0 { self.source } else { self.terms[0] }, self.image)
    }

    fn moments(&self) -> [f64; 3] {
        let Self { scale, shift, .. } = *self;
        let pieces = self.current().chunks(parallel::PIECE).zip(self.image.chunks(parallel::PIECE));
        let sums = parallel::map(pieces, |(x, image)| {
            vectorised!(x.iter().zip(image).fold([0.0; 3], |sums, (&x, &image)| {
                let (x, image) = (x.into(), scale * image.into() + shift * x.into());
                let [zeroth, first, second]: [f64; 3] = sums;
                [
                    zeroth.add_product(x, x),
                    first.add_product(x, image),
                    second.add_product(image, image),
                ]
            }))
        });
        [0, 1, 2].map(|power| sums.iter().map(|sums| sums[power]).sum())
    }

    fn advance(&mut self, [a, b, c]: [f64; 3], pulls: &[f64]) -> f64 {
        let lanes = self.padding.lanes;
        // No term comes before the source, and the source is not among the stored terms.
        let extra = if self.degree == 1 { c } else { 0.0 };
        let pull = |lane: usize| F::rounded(pulls.get(lane).unwrap_or(&0.0) + extra);
        // Repeated, so that the inner loop is long whatever the number of columns.
        let pulls = (0..lanes).map(pull).collect::<Vec<F>>().repeat((256 / lanes).max(16));
        let [later, earlier] = &mut self.terms;
        let x = if self.degree == 0 { self.source } else { later };
        if self.degree < 2 {
            earlier.fill(F::rounded(0.0));
        }
        let factors = [a * self.scale, a * self.shift + b, c].map(F::rounded);
        let size = combine(factors, [self.image, x, self.source], &pulls, earlier);
        self.terms.swap(0, 1);
        self.degree += 1;
        size
    }
}

/// `out = a·image + b·x + c·out + pulls·source`, and its squared norm.
fn combine<F: Real>([a, b, c]: [F; 3], terms: [&[F]; 3], pulls: &[F], out: &mut [F]) -> f64 {
    let sizes = parallel::map_items(out, pulls.len(), |first, out| {
        vectorised!({
            let mut size = 0.0;
            for (index, out) in (first..).zip(out.chunks_mut(pulls.len())) {
                let [image, x, source] = terms.map(|all| &all[index * pulls.len()..][..out.len()]);
                let (pulls, mut squares) = (&pulls[..out.len()], F::rounded(0.0));
                for k in 0..out.len() {
                    let sum = (a * image[k]).add_product(b, x[k]).add_product(c, out[k]);
                    out[k] = sum.add_product(pulls[k], source[k]);
                    squares = squares.add_product(out[k], out[k]);
                }
                size += squares.into();
            }
            size
        })
    });
    sizes.iter().sum()
}
