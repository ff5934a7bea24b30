//! The built-in groups, through their own element types.

use groupsynch::groups::*;
use groupsynch::prelude::*;
use groupsynch::testing::check_laws;
use groupsynch::testing::strategies::elements;
use proptest::prelude::*;

#[test]
fn an_assignment_of_blocks_without_entries_can_be_moved_and_inverted() {
    let empty = Assignment::identity(Rotation::new(0), 3);
    assert!(empty.inverted().is_empty() && empty.with_first_at_identity().is_empty());
    assert_eq!(empty.loss(&empty).unwrap(), 0.0);
}

#[test]
fn matrix_groups_obey_the_laws() {
    for d in [1, 2, 3, 4, 7] {
        check_laws(&Orthogonal::new(d)).unwrap();
        check_laws(&Rotation::new(d)).unwrap();
        check_laws(&Unitary::new(d)).unwrap();
    }
    check_laws(&Phase).unwrap();
    check_laws(&SpecialUnitary2).unwrap();
}

#[test]
fn finite_groups_obey_the_laws() {
    check_laws(&Sign).unwrap();
    for size in [1, 2, 3, 8, 20] {
        check_laws(&Cyclic::new(size)).unwrap();
        check_laws(&Permutation::new(size)).unwrap();
    }
    check_laws(&Cyclic::new(360)).unwrap();
}

#[test]
fn products_obey_the_laws() {
    check_laws(&Product::new(Rotation::new(3), Sign)).unwrap();
    check_laws(&Product::new(Permutation::new(3), Product::new(Phase, Rotation::new(2)))).unwrap();
}

#[test]
fn dimensions_are_the_textbook_ones() {
    assert_eq!(Rotation::new(4).degrees_of_freedom(), 6);
    assert_eq!(Unitary::new(3).degrees_of_freedom(), 9);
    assert_eq!(Product::new(SpecialUnitary2, Permutation::new(4)).degrees_of_freedom(), 3);
}

#[test]
fn quarter_turns_are_exact() {
    let roots = [0, 2, 4, 6, 8].map(|shift| Cyclic::new(8).to_block(&shift)[0]);
    assert_eq!(roots, [c64::ONE, c64::I, -c64::ONE, -c64::I, c64::ONE]);
}

#[test]
fn a_permutation_matrix_sends_each_unit_vector_to_its_image() {
    let expected = [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    assert_eq!(Permutation::new(3).to_block(&vec![1, 2, 0]), expected.concat());
}

#[test]
fn groups_without_elements_are_refused_by_measurements() {
    assert!(Measurements::new(Cyclic::new(0), 1, vec![], vec![]).is_err());
    assert!(Measurements::new(Rotation::new(0), 1, vec![], vec![]).is_err());
}

proptest! {
    #![proptest_config(crate::strategies::seeded(256))]

    #[test]
    fn shifts_add(a in elements(Cyclic::new(12)), b in elements(Cyclic::new(12))) {
        prop_assert_eq!(Cyclic::new(12).compose(&a, &b), (*a + *b) % 12);
    }

    #[test]
    fn permutations_compose_as_functions(
        a in elements(Permutation::new(6)),
        b in elements(Permutation::new(6)),
    ) {
        let a_after_b: Vec<usize> = b.iter().map(|&image| a[image]).collect();
        prop_assert_eq!(Permutation::new(6).compose(&a, &b), a_after_b);
    }

    #[test]
    fn the_nearest_permutation_beats_all_256_maps(entries in prop::array::uniform16(-1.0..1.0)) {
        let total = |images: &[usize]| (0..4).map(|k| entries[4 * images[k] + k]).sum::<f64>();
        let maps = (0..256).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3));
        let bijections = maps.filter(|map| (0..4).all(|image| map.contains(&image)));
        let best = bijections.map(|map| total(&map)).fold(f64::MIN, f64::max);
        let found = Permutation::new(4).project(MatRef::from_row_major_slice(&entries, 4, 4));
        prop_assert!(total(&found) >= best - 1e-12);
        // Larger blocks are matched another way. Here the last three things must stay put.
        let entry = |i: usize, j: usize| match i < 4 && j < 4 {
            true => entries[4 * i + j],
            false => 9.0 * f64::from(i == j),
        };
        let larger: Vec<f64> = (0..49).map(|k| entry(k / 7, k % 7)).collect();
        let found = Permutation::new(7).project(MatRef::from_row_major_slice(&larger, 7, 7));
        prop_assert!(found[4..] == [4, 5, 6] && total(&found) >= best - 1e-12);
    }
}
