use synch_linalg::{c64, parallel, vector};

use crate::point::{hermitian_products, scale_nodes};

#[test]
fn hermitian_products_match_their_definition_past_the_first_piece() {
    for (d, rank) in [(3, 3), (3, 5)] {
        let nodes = parallel::PIECE / (d * d) + 9;
        let [mut a, mut b] = [(); 2].map(|()| vec![c64::ZERO; nodes * d * rank]);
        vector::fill_random(1, &mut a);
        vector::fill_random(2, &mut b);
        let mut found = vec![c64::ZERO; nodes * d * d];
        hermitian_products(d, &a, &b, &mut found);
        let product = |row: usize, column: usize| -> c64 {
            (0..rank).map(|k| a[row * rank + k] * b[column * rank + k].conj()).sum()
        };
        for (place, entry) in found.iter().enumerate() {
            let (row, column) = (place / d, place / (d * d) * d + place % d);
            let expected = (product(row, column) + product(column, row).conj()) / 2.0;
            assert!((entry - expected).norm() < 1e-14, "{rank} {place}");
        }
    }
}

#[test]
fn each_node_is_scaled_by_its_own_factor_past_the_first_piece() {
    let factors: Vec<f64> = (0..parallel::PIECE).map(|node| node as f64).collect();
    let mut x = vec![2.0; 3 * factors.len()];
    scale_nodes(&factors, &mut x);
    assert!(x.iter().enumerate().all(|(place, &entry)| entry == (place / 3 * 2) as f64));
}
