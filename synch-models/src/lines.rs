//! Common lines between projection images, as in cryo-EM.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;
use synch_traits::{Assignment, CompactGroup, Error, Shared};

use crate::stream::Purpose;
use crate::{Model, NoiseKind};

/// One draw of [`Model::sample_common_lines`].
#[derive(Clone)]
#[non_exhaustive]
pub struct CommonLines<G: CompactGroup> {
    /// The pairs of images.
    pub edges: Shared<[u32; 2]>,
    /// For each pair, the line's angle in its first and in its second image, from 0 to 2π.
    pub angles: Vec<[f64; 2]>,
    /// Each image's rotation. With `c = (cos a, sin a, 0)`, exact lines have `R_i c_ij = R_j c_ji`.
    pub truth: Assignment<G>,
    /// The indices of the pairs whose lines are random, in increasing order.
    pub outliers: Vec<usize>,
}

impl<G: CompactGroup<Scalar = f64>> Model<G> {
    /// Draws common lines in place of ratios, on the graph and the truth that [`sample`](Self::sample)
    /// draws. Each angle has normal noise of the model's level in radians, and an outlier has two
    /// uniform angles.
    ///
    /// # Errors
    /// Unless the group is of rotations in space and the noise is Gaussian.
    pub fn sample_common_lines(&self, seed: u64) -> Result<CommonLines<G>, Error> {
        self.check()?;
        if (self.group.dim(), self.group.degrees_of_freedom()) != (3, 3) {
            return Err(Error::parameter("the group", self.group.name(), "so3 for common lines"));
        }
        if self.noise.kind != NoiseKind::Gaussian {
            let expected = "gaussian for common lines";
            return Err(Error::parameter("the kind of noise", self.noise.kind, expected));
        }
        let edges = self.graph.sample(seed)?;
        let truth = self.truth(seed);
        let mut noise = Purpose::Noise.stream(seed, 0);
        let mut measure = |angle: f64| {
            (angle + self.noise.level * noise.sample::<f64, _>(StandardNormal)).rem_euclid(TAU)
        };
        let exact = |ends: &[u32; 2]| common_line(ends.map(|node| truth.block(node as usize)));
        let mut angles: Vec<_> = edges.iter().map(|ends| exact(ends).map(&mut measure)).collect();
        let mut chance = Purpose::Outliers.stream(seed, 0);
        let mut outliers = Vec::new();
        for (edge, line) in angles.iter_mut().enumerate() {
            if chance.random_bool(self.noise.outlier_rate) {
                *line = line.map(|_| chance.random_range(0.0..TAU));
                outliers.push(edge);
            }
        }
        Ok(CommonLines { edges, angles, truth, outliers })
    }
}

/// The angle, in each of two images, of the direction that lies in both their planes.
fn common_line(rotations: [&[f64]; 2]) -> [f64; 2] {
    let [u, v] = rotations.map(|rotation| [rotation[2], rotation[5], rotation[8]]);
    let line = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    rotations.map(|rotation| {
        let along = |axis: usize| (0..3).map(|k| rotation[3 * k + axis] * line[k]).sum::<f64>();
        along(1).atan2(along(0))
    })
}
