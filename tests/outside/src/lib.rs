//! Two groups that groupsynch does not ship, each by three methods.

use std::f64::consts::TAU;

use groupsynch::groups::Permutation;
use groupsynch::prelude::*;

/// The symmetries of a regular polygon with so many corners: a turn, after a mirror or not.
#[derive(Clone)]
pub struct Dihedral(pub u32);
impl CompactGroup for Dihedral {
    type Scalar = f64;
    type Element = (f64, f64); // the angle, and the determinant
    fn dim(&self) -> usize {
        2
    }
    fn embed(&self, &(angle, det): &(f64, f64), mut out: MatMut<'_, f64>) {
        out.copy_from(groupsynch::faer::mat![
            [angle.cos(), -det * angle.sin()],
            [angle.sin(), det * angle.cos()]
        ]);
    }
    fn project(&self, m: MatRef<'_, f64>) -> (f64, f64) {
        let step = TAU / f64::from(self.0);
        let part = |det: f64| c64::new(m[(0, 0)] + det * m[(1, 1)], m[(1, 0)] - det * m[(0, 1)]);
        let [turn, mirror] = [1.0, -1.0].map(|det| ((part(det).arg() / step).round() * step, det));
        let fit = |(angle, det): (f64, f64)| (part(det) * c64::cis(-angle)).re;
        if fit(turn) > fit(mirror) { turn } else { mirror }
    }
}

/// Permutations of so many axes, each of which may also be reversed.
#[derive(Clone)]
pub struct SignedPermutation(pub usize);
impl CompactGroup for SignedPermutation {
    type Scalar = f64;
    type Element = Vec<(usize, f64)>; // each axis's image and sign
    fn dim(&self) -> usize {
        self.0
    }
    fn embed(&self, axes: &Self::Element, mut out: MatMut<'_, f64>) {
        axes.iter().enumerate().for_each(|(k, &(image, sign))| out[(image, k)] = sign);
    }
    fn project(&self, m: MatRef<'_, f64>) -> Self::Element {
        let images = Permutation::new(self.0)
            .project(Mat::from_fn(self.0, self.0, |i, j| m[(i, j)].abs()).as_ref());
        images.into_iter().enumerate().map(|(k, image)| (image, m[(image, k)].signum())).collect()
    }
}

#[cfg(test)]
mod tests {
    use groupsynch::baselines::{Gpm, Mle};
    use groupsynch::models::{Design, Study};
    use groupsynch::spectral::Spectral;
    use groupsynch::testing::check_laws;

    use super::*;

    /// At this noise many edges are nearest to a wrong element, but no node should be.
    fn assert_every_method_is_exact(group: impl CompactGroup) {
        let study = Study::new(group, Design::new([80], [0.6], [0.5]));
        let study = study.method(Spectral::new()).method(Gpm::new()).method(Mle::new());
        let summary = study.run().unwrap();
        assert_eq!(summary.rows.len(), 3);
        for row in &summary.rows {
            assert!(row.failed == 0 && row.mean_loss.unwrap() < 1e-20, "{summary}");
            assert_eq!(row.minimax_risk, None);
        }
    }

    #[test]
    fn both_groups_obey_the_laws() {
        for size in [1, 3, 4, 6] {
            check_laws(&Dihedral(size)).unwrap();
            check_laws(&SignedPermutation(size as usize)).unwrap();
        }
    }

    #[test]
    fn both_groups_are_recovered_from_noisy_ratios() {
        assert_every_method_is_exact(Dihedral(6));
        assert_every_method_is_exact(SignedPermutation(4));
    }
}
