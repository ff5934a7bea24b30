//! Matches between views that each miss some points.

use groupsynch::baselines::Mle;
use groupsynch::groups::Permutation;
use groupsynch::{Estimator, Measurements};
use rand::RngExt;
use rand::seq::SliceRandom;
use synch_inference::overcrowded;

use crate::support::*;

/// Each view sees 70% of the `points`, up to `size` of them, and is matched with the next `reach` views.
fn exact_matches(
    [views, points, size, reach]: [usize; 4],
    rng: &mut Rng,
) -> Measurements<Permutation> {
    let view = |_| {
        let mut seen: Vec<_> = (0..points).filter(|_| rng.random_bool(0.7)).map(Some).collect();
        seen.shuffle(rng);
        seen.resize(size, None);
        seen.shuffle(rng);
        seen
    };
    let seen: Vec<_> = (0..views).map(view).collect();
    let edges: Vec<_> = pairs(0..views as u32).filter(|[i, j]| (j - i) as usize <= reach).collect();
    let block = |ends: &[u32; 2]| {
        let [a, b] = ends.map(|view| &seen[view as usize]);
        a.iter().flat_map(move |p| b.iter().map(move |q| f64::from(p.is_some() && p == q)))
    };
    Measurements::new(
        Permutation::new(size),
        views,
        edges.clone(),
        Vec::from_iter(edges.iter().flat_map(block)),
    )
    .unwrap()
}

#[test]
fn exact_matches_are_never_broken() {
    for (seed, reach) in (0..30).zip([2, 4, 30].into_iter().cycle()) {
        let rng = &mut seeded(seed);
        let (views, points) = (rng.random_range(15..=30), rng.random_range(12..=20));
        let data = exact_matches([views, points, points, reach], rng);
        let found = Mle::new().estimate(&data).unwrap();
        assert!(
            data.excesses(&found.assignment).unwrap().iter().all(|&excess| excess < 1e-9),
            "{seed}"
        );
        assert!(
            found.certified() == Some(true) && !overcrowded(&data, &found.assignment),
            "{seed}"
        );
    }
}

#[test]
fn a_size_too_small_for_the_points_shows() {
    for (seed, size) in (0..9).zip([14, 17, 19].into_iter().cycle()) {
        let data = exact_matches([20, 20, size, 20], &mut seeded(seed));
        assert!(overcrowded(&data, &Mle::new().estimate(&data).unwrap().assignment), "{seed}");
    }
}
