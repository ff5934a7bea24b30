use std::path::PathBuf;

use groupsynch::io::{ReadOptions, read};
use groupsynch::prelude::*;

use crate::support::real;

#[test]
#[ignore = "needs the public data sets in GROUPSYNCH_DATA"]
fn public_data_reaches_its_published_optimum_at_any_scale_of_weights() {
    let folder =
        PathBuf::from(std::env::var_os("GROUPSYNCH_DATA").expect("GROUPSYNCH_DATA is not set"));
    let optima = std::fs::read_to_string(folder.join("optima.csv")).unwrap();
    assert!(optima.lines().count() > 1);
    for line in optima.lines().skip(1) {
        let [file, group, _, _, optimum] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let options = ReadOptions { group: group.parse().ok(), ..ReadOptions::default() };
        let weighted =
            read(folder.join(file), &options).unwrap().to_measurements(real(group)).unwrap();
        let (unit, optimum) = (
            weighted.with_weights(vec![1.0; weighted.edges().len()]).unwrap(),
            optimum.parse::<f64>().unwrap(),
        );

        let spectral = Spectral::new().estimate(&unit).unwrap();
        assert!(spectral.converged() && spectral.cost / optimum < 1.005, "{file} {spectral:?}");
        let estimators: [&dyn Estimator<_>; 2] = [&Mle::new(), &Sdp::new()];
        for estimate in estimators.map(|estimator| estimator.estimate(&unit).unwrap()) {
            assert!(
                (estimate.cost / optimum - 1.0).abs() < 1e-8 && estimate.certified() == Some(true),
                "{file} {estimate:?}"
            );
        }

        let expected = Mle::new().estimate(&weighted).unwrap();
        for scale in [1.0, 1e-12, 1e12] {
            let weights: Vec<f64> =
                (0..unit.edges().len()).map(|edge| weighted.weight(edge) * scale).collect();
            let estimate = Mle::new().estimate(&weighted.with_weights(weights).unwrap()).unwrap();
            assert_eq!(estimate.certified(), Some(true), "{file} {scale} {estimate:?}");
            assert!(
                estimate.assignment.loss(&expected.assignment).unwrap() < 1e-14,
                "{file} {scale}"
            );
        }
    }
}
