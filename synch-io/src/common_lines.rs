//! Common lines: where the Fourier transforms of two projection images agree.

use rayon::prelude::*;
use synch_groups::GroupName;
use synch_linalg::{Shared, c64};

use crate::family::line_block;
use crate::{Convention, Dataset, Labels, Layout};

impl Dataset {
    /// Common lines, from each line's angle in its edge's first and second image, in radians.
    ///
    /// With `c = (cos a, sin a, 0)`, the rotations satisfy `R_i c_i = R_j c_j`, so an edge's block
    /// is `c_i c_jᵀ` and measures a part of `R_i⁻¹ R_j`. As with [`new`](Self::new), the arrays are
    /// checked by [`to_measurements`](Self::to_measurements).
    pub fn from_common_lines(
        labels: Labels,
        edges: impl Into<Shared<[u32; 2]>>,
        angles: &[[f64; 2]],
    ) -> Self {
        let blocks: Vec<_> = angles.par_iter().map(|pair| line_block(pair.map(c64::cis))).collect();
        Self {
            layout: Layout::of_common_lines(),
            convention: Some(Convention::InvIJ),
            is_common_lines: true,
            ..Self::new(&GroupName::Rotation(3), labels, edges, blocks.into_flattened().into())
        }
    }
}
