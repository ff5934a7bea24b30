//! Blocks are built as `U·diag(σ)·Vᴴ`, so their decompositions are known beforehand.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::{block, dense};

const SIZES: [usize; 8] = [1, 2, 3, 4, 5, 7, 20, 49];

struct Case<T> {
    d: usize,
    left: Vec<T>,
    values: Vec<f64>,
    right: Vec<T>,
    scale: f64,
}

fn sandwich<T: Field>(left: &[T], values: &[f64], right: &[T]) -> Vec<T> {
    let scaled: Vec<T> = left.iter().zip(values.iter().cycle()).map(|(&x, &by)| x * by).collect();
    let mut product = left.to_vec();
    block::mul_adjoint([values.len(); 3], &scaled, right, &mut product);
    product
}

impl<T: Field> Case<T> {
    fn block(&self) -> Vec<T> {
        sandwich(&self.left, &self.values, &self.right).iter().map(|&x| x * self.scale).collect()
    }
}

/// Gaussian, unitary, nearly unitary, graded and singular blocks, at ordinary and extreme scales.
fn cases<T: Field>(d: usize) -> Vec<Case<T>> {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(d as u64);
    let count = 25 + 30_000 / d.pow(3);
    let case = |number: usize| {
        let gaussian: Vec<T> = (0..d * d).map(|_| T::standard_normal(rng)).collect();
        let dense::Svd { left, mut values, right } = dense::svd(d, d, &gaussian).unwrap();
        match number * 6 / count {
            0 => values.fill(1.0),
            1 => values.iter_mut().for_each(|value| *value = 1.0 + *value * 1e-3),
            2 => values.iter_mut().for_each(|value| *value = 1e-3f64.powf(rng.random())),
            3 => values.iter_mut().for_each(|value| *value = 1e-17f64.powf(rng.random())),
            4 => values[rng.random_range(0..d)..].iter_mut().skip(1).for_each(|value| *value = 0.0),
            _ => {}
        }
        values.sort_by(|a, b| b.total_cmp(a));
        let extreme = number > 16 && number.is_multiple_of(5);
        let scale = if extreme { 1e280f64.powf(rng.random_range(-1.0..1.0)) } else { 3.0 };
        Case { d, left, values, right, scale }
    };
    (0..count).map(case).collect()
}

fn distance<T: Field>(a: &[T], b: &[T]) -> f64 {
    block::distance_squared(a, b).sqrt()
}

/// `signs` are those that the nearest matrix gives to the singular directions.
fn assert_nearest<T: Field>(case: &Case<T>, signs: &[f64], found: &[T]) {
    let (d, values) = (case.d, &case.values);
    let mut gram = found.to_vec();
    block::mul_adjoint([d; 3], found, found, &mut gram);
    assert!(distance(&gram, &block::identities(d, 1)) < 2e-15 * d as f64, "{values:?}");
    let mut signed = values.iter().zip(signs).map(|(value, sign)| value * sign);
    let best: f64 = signed.clone().sum();
    let reached = block::inner(found, &sandwich(&case.left, values, &case.right));
    assert!((best - reached).abs() <= 1e-14 * d as f64 * values[0], "{values:?}");
    // The factor's sensitivity is 1 over the least singular value, or the sum of the last two.
    let last = signed.next_back().unwrap();
    let gap = if last < 0.0 { last + signed.next_back().unwrap_or(0.0) } else { last };
    let error = distance(found, &sandwich(&case.left, signs, &case.right));
    assert!(error * gap <= 1e-14 * d as f64 * values[0], "{error:e} for {values:?}");
}

fn check_polar_factors<T: Field>(d: usize) {
    let cases = cases::<T>(d);
    let mut blocks: Vec<T> = cases.iter().flat_map(Case::block).collect();
    polar_factors(d, &mut blocks);
    for (case, found) in cases.iter().zip(blocks.chunks(d * d)) {
        assert_nearest(case, &vec![1.0; d], found);
        let alone = polar_factor(block::view(d, &case.block()));
        assert_eq!(block::from_matrix(alone.as_ref()), found, "the bits depend on the batch");
    }
}

#[test]
fn polar_factors_are_accurate_at_any_condition_and_scale() {
    SIZES.into_iter().for_each(check_polar_factors::<f64>);
    SIZES.into_iter().for_each(check_polar_factors::<c64>);
}

#[test]
fn nearest_rotations_flip_the_weakest_direction_of_a_reflection() {
    for d in SIZES {
        let cases = cases::<f64>(d);
        let mut blocks: Vec<f64> = cases.iter().flat_map(Case::block).collect();
        nearest_rotations(d, &mut blocks);
        for (case, found) in cases.iter().zip(blocks.chunks(d * d)) {
            let mut signs = vec![1.0; d];
            signs[d - 1] =
                (block::determinant(d, &case.left) * block::determinant(d, &case.right)).signum();
            assert_nearest(case, &signs, found);
            assert!(block::determinant(d, found) > 0.0);
        }
    }
}

#[test]
fn zero_and_non_finite_blocks_give_the_identity() {
    for d in SIZES {
        for entry in [0.0, f64::NAN, f64::INFINITY] {
            let (mut real, mut complex) = (vec![entry; 2 * d * d], vec![c64::from(entry); d * d]);
            polar_factors(d, &mut real[..d * d]);
            nearest_rotations(d, &mut real[d * d..]);
            polar_factors(d, &mut complex);
            assert_eq!((real, complex), (block::identities(d, 2), block::identities(d, 1)));
        }
    }
}

fn check_absolute_values<T: Field>(d: usize) {
    let cases = cases::<T>(d);
    let blocks: Vec<T> = cases.iter().flat_map(Case::block).collect();
    let edges: Vec<_> = (0..cases.len() as u32).map(|k| [2 * k + 1, 2 * k]).collect();
    let weights: Vec<_> = cases.iter().map(|case| case.scale.recip()).collect();
    let mut sums = vec![T::ZERO; 2 * blocks.len()];
    add_absolute_values(d, &edges, &blocks, Some(&weights), &mut sums);
    for (Case { left, values, right, .. }, found) in cases.iter().zip(sums.chunks(2 * d * d)) {
        let expected = [sandwich(right, values, right), sandwich(left, values, left)].concat();
        let error = distance(found, &expected) / block::norm_squared(values).sqrt();
        assert!(error < 1e-13, "{error:e} for {values:?}");
    }
}

#[test]
fn absolute_values_are_accurate_at_any_condition_and_scale() {
    SIZES.into_iter().for_each(check_absolute_values::<f64>);
    SIZES.into_iter().for_each(check_absolute_values::<c64>);
}

#[test]
fn partial_permutations_count_the_matches_at_each_node() {
    for d in SIZES {
        // The block matches row 0 with the last column, and nothing else.
        let mut blocks = vec![0.0; 4 * d * d];
        (0..3).for_each(|edge| blocks[edge * d * d + d - 1] = 1.0);
        let mut sums = vec![0.0; 2 * d * d];
        add_absolute_values(d, &[[0, 1], [0, 1], [1, 0], [0, 1]], &blocks, None, &mut sums);
        let mut expected = vec![0.0; 2 * d * d];
        for (node, as_first, as_second) in [(0, 2.0, 1.0), (1, 1.0, 2.0)] {
            expected[node * d * d] += as_first;
            expected[(node + 1) * d * d - 1] += as_second;
        }
        assert!(distance(&sums, &expected) < 1e-14, "size {d}");
    }
}

#[test]
fn a_block_of_rank_one_rounds_to_a_rotation_that_attains_its_size() {
    for seed in 0..200 {
        let mut sides = [0.0; 6];
        crate::vector::fill_random(seed, &mut sides);
        let given: Vec<f64> =
            (0..9).map(|k| sides[k / 3] * sides[(seed as usize % 2 * 3) + k % 3]).collect();
        let (mut rotation, mut gram) = (given.clone(), [0.0; 9]);
        crate::nearest_rotations(3, &mut rotation);
        block::mul_adjoint([3; 3], &rotation, &rotation, &mut gram);
        assert!(
            distance(&gram, &block::identities(3, 1)) < 1e-14
                && block::determinant(3, &rotation) > 0.0
        );
        assert!(
            (block::inner(&given, &rotation) / block::norm_squared(&given).sqrt() - 1.0).abs()
                < 1e-14
        );
    }
}
