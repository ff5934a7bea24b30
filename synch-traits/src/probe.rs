//! What a group is, found by probing its projection.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::{Field, block, dense};

use crate::{CompactGroup, Kind};

/// A proper subgroup holds at most half of a group, so a property of one that this many uniform
/// samples share is a property of the group.
pub const SAMPLES: usize = 40;
/// Entries of an element below this are zero.
pub const NEGLIGIBLE: f64 = 1e-9;

/// Whether the group holds every unitary matrix, every rotation, or fewer.
pub fn kind<T: Field>(group: &impl CompactGroup<Scalar = T>) -> Kind {
    let d = group.dim();
    if group.degrees_of_freedom() < block::unitary_freedom::<T>(d) {
        return Kind::Subgroup;
    }
    let mut reflection = block::identities::<T>(d, 1);
    reflection[0] = -T::ONE;
    if T::IS_COMPLEX || contains(group, &reflection) { Kind::Unitary } else { Kind::Rotations }
}

/// Whether all these blocks are elements.
pub fn contains<T: Field>(group: &impl CompactGroup<Scalar = T>, blocks: &[T]) -> bool {
    let mut rounded = blocks.to_vec();
    group.round(&mut rounded);
    block::distance_squared(&rounded, blocks) < NEGLIGIBLE
}

/// The same `count` uniform elements every time.
pub fn samples<T: Field>(group: &impl CompactGroup<Scalar = T>, count: usize) -> Vec<T> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let length = count * group.dim().pow(2);
    let mut blocks: Vec<T> = (0..length).map(|_| T::standard_normal(&mut rng)).collect();
    group.round(&mut blocks);
    blocks
}

/// Orthonormal bases of the irreducible subspaces; none if the whole space is the only one.
pub fn invariant_subspaces<T: Field>(group: &impl CompactGroup<Scalar = T>) -> Vec<Vec<T>> {
    let d = group.dim();
    if d == 1 {
        return Vec::new();
    }
    // Averaging over the group leaves a random Hermitian matrix that commutes with it, whose
    // eigenspaces are the subspaces. Each sample halves the square of what is left to remove.
    let [mut seed, mut average, mut half, mut moved] = [(); 4].map(|()| vec![T::ZERO; d * d]);
    synch_linalg::vector::fill_random(1, &mut seed);
    block::mul_adjoint([d; 3], &seed, &seed, &mut average);
    let elements = samples(group, SAMPLES);
    for element in elements.chunks_exact(d * d).cycle().take(4 * SAMPLES) {
        block::mul_rows([d; 3], element, &average, &mut half);
        dense::mul_adjoint([d; 3], &half, element, &mut moved);
        average.iter_mut().zip(&moved).for_each(|(entry, &moved)| *entry = (*entry + moved) * 0.5);
    }
    let Some(eigen) = dense::eigen(d, &average) else { return Vec::new() };
    let mut first = 0;
    let basis = |equal: &[f64]| {
        first += equal.len();
        eigen
            .vectors
            .chunks_exact(d)
            .flat_map(|row| &row[first - equal.len()..first])
            .copied()
            .collect()
    };
    let bases: Vec<Vec<T>> =
        eigen.values.chunk_by(|a, b| a - b < 1e-5 * eigen.values[0]).map(basis).collect();
    if bases.len() > 1 { bases } else { Vec::new() }
}
