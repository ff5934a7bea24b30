//! The top eigenspace of an operator so small that it is best decomposed whole.

use super::operator::{Eigenspace, Operator, ROUNDING_FLOOR};
use crate::{Field, Precision, block, dense, polar_factors, tall, vector};

pub(super) fn decompose<T: Field>(
    operator: &mut dyn Operator<T>,
    count: usize,
) -> Option<Eigenspace<T>> {
    let size = operator.size();
    let mut matrix = vec![T::ZERO; size * size];
    operator.apply(Precision::Double, size, &block::identities(size, 1), &mut matrix);
    let mut eigen = dense::eigen(size, &matrix)?;
    mix_ties(&mut eigen, count);
    Some(Eigenspace {
        values: eigen.values[..count].to_vec(),
        vectors: tall::first_columns(size, &eigen.vectors, count),
        iterations: 1,
        error: f64::EPSILON,
        seen_error: f64::EPSILON,
        gap: eigen.values.get(count).map_or(f64::INFINITY, |next| eigen.values[count - 1] - next),
        norm: block::largest_part(&eigen.values).max(operator.scale()),
        converged: true,
    })
}

/// Where the last wanted eigenvalue ties with the next, takes a random mix of the tied vectors, as
/// an iteration would. The decomposition's own choice has symmetries that round badly.
fn mix_ties<T: Field>(eigen: &mut dense::Eigen<T>, count: usize) {
    let (size, last) = (eigen.values.len(), eigen.values[count - 1]);
    let margin = 4.0 * ROUNDING_FLOOR * block::largest_part(&eigen.values);
    let [first, end] = [last + margin, last - margin]
        .map(|bound| eigen.values.partition_point(|&value| value > bound));
    if end > count {
        let (tied, mut mix) = (end - first, vec![T::ZERO; (end - first).pow(2)]);
        vector::fill_random(0, &mut mix);
        polar_factors(tied, &mut mix);
        for row in eigen.vectors.chunks_exact_mut(size) {
            let tied_entries = row[first..end].to_vec();
            block::mul_rows([1, tied, tied], &tied_entries, &mix, &mut row[first..end]);
        }
    }
}
