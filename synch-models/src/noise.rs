//! How measurements depart from the true ratios.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::str::FromStr;

use rand::RngExt;
use rand_distr::StandardNormal;
use synch_traits::{CompactGroup, Error, Field};

use crate::stream::Stream;

/// Keeps every entry below the largest that measurements accept.
const MAX_LEVEL: f64 = 1e90;

/// The law of an ordinary measurement. `W` has independent N(0, 1) entries for a real group and
/// CN(0, 1) entries for a complex one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoiseKind {
    /// `gaussian`, the paper's: `Z_i Z_jᴴ + σW`, which lies off the group.
    #[default]
    Gaussian,
    /// `group`: the element nearest to `Z_i Z_jᴴ + σW`. For small `σ` it has the same risk.
    OnGroup,
}

impl fmt::Display for NoiseKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Gaussian => "gaussian",
            Self::OnGroup => "group",
        })
    }
}

impl FromStr for NoiseKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::Gaussian, Self::OnGroup]
            .into_iter()
            .find(|kind| kind.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| Error::parameter("the kind of noise", name, "gaussian or group"))
    }
}

/// The noise of a model. Its parameters are checked when it is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The law of an ordinary measurement.
    pub kind: NoiseKind,
    /// The noise level `σ`.
    pub level: f64,
    /// The probability that a measurement is replaced by a uniform element of the group.
    pub outlier_rate: f64,
}

impl Noise {
    /// [`NoiseKind::Gaussian`] at the given level, with no outliers.
    pub fn gaussian(level: f64) -> Self {
        Self { kind: NoiseKind::Gaussian, level, outlier_rate: 0.0 }
    }

    /// [`NoiseKind::OnGroup`] at the given level, with no outliers.
    pub fn on_group(level: f64) -> Self {
        Self { kind: NoiseKind::OnGroup, ..Self::gaussian(level) }
    }

    /// The same noise, with each measurement an outlier with probability `outlier_rate`.
    pub fn with_outliers(self, outlier_rate: f64) -> Self {
        Self { outlier_rate, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(0.0..=MAX_LEVEL).contains(&self.level) {
            let level = format!("{:?}", self.level);
            return Err(Error::parameter("the noise level", level, "between 0 and 1e90"));
        }
        if !(0.0..=1.0).contains(&self.outlier_rate) {
            return Err(Error::parameter("the outlier rate", self.outlier_rate, "between 0 and 1"));
        }
        Ok(())
    }

    pub(crate) fn perturb<G: CompactGroup>(
        &self,
        group: &G,
        blocks: &mut [G::Scalar],
        rng: Stream,
    ) {
        if self.level > 0.0 {
            let deviation = if G::Scalar::IS_COMPLEX { FRAC_1_SQRT_2 } else { 1.0 };
            add_normals(bytemuck::cast_slice_mut(blocks), deviation * self.level, rng);
            if self.kind == NoiseKind::OnGroup {
                group.round(blocks);
            }
        }
    }

    /// Replaces some blocks by outliers, and lists them.
    pub(crate) fn corrupt<G: CompactGroup>(
        &self,
        group: &G,
        blocks: &mut [G::Scalar],
        mut rng: Stream,
    ) -> Vec<usize> {
        let mut outliers = Vec::new();
        if self.outlier_rate > 0.0 {
            for (edge, block) in blocks.chunks_exact_mut(group.dim().pow(2)).enumerate() {
                if rng.random_bool(self.outlier_rate) {
                    group.sample_blocks(&mut rng, block);
                    outliers.push(edge);
                }
            }
        }
        outliers
    }
}

/// The sampler's only call, so that it is inlined and its state stays in registers.
#[inline(never)]
fn add_normals(parts: &mut [f64], deviation: f64, mut rng: Stream) {
    parts.iter_mut().for_each(|part| *part += deviation * rng.sample::<f64, _>(StandardNormal));
}
