//! Many problems of one size, as the caller stores them.

use synch_linalg::{Field, Shared};
use synch_traits::Error;

/// Real numbers in either precision. A complex number takes two.
#[derive(Clone, Debug)]
pub enum Reals {
    /// In single precision.
    Single(Shared<f32>),
    /// In double precision.
    Double(Shared<f64>),
}

impl Reals {
    fn len(&self) -> usize {
        match self {
            Self::Single(values) => values.len(),
            Self::Double(values) => values.len(),
        }
    }

    /// The numbers in this range, in double precision.
    fn part(&self, range: std::ops::Range<usize>) -> Vec<f64> {
        match self {
            Self::Single(values) => values[range].iter().map(|&value| f64::from(value)).collect(),
            Self::Double(values) => values[range].to_vec(),
        }
    }
}

/// Problems on the same nodes, end to end. A measurement with a NaN in it is missing.
#[derive(Clone, Debug)]
pub struct Stack {
    /// The nodes of each problem.
    pub nodes: usize,
    /// The edges that all share. Without them, each problem is a Hermitian matrix `X`.
    pub edges: Option<Shared<[u32; 2]>>,
    /// Each problem's matrix, or else its edges' blocks, by rows.
    pub values: Reals,
    /// One weight for each edge, or for each edge of each problem.
    pub weights: Option<Reals>,
}

impl Stack {
    /// The number of problems, if their blocks are `dim × dim` of `T`.
    pub fn count<T: Field>(&self, dim: usize) -> Result<usize, Error> {
        let length = self.length::<T>(dim);
        if length == 0 {
            return Err(Error::parameter("the size of a problem", 0, "positive"));
        }
        let count = self.values.len() / length;
        Error::check_size("numbers in the stack", self.values.len(), count * length)?;
        let edges = self.edges.as_ref().map_or(0, |edges| edges.len());
        match self.weights.as_ref().map(Reals::len) {
            Some(weights) if weights != edges => {
                Error::check_size("weights", weights, count * edges)?
            }
            _ => {}
        }
        synch_traits::check_edges(self.nodes, self.edges.as_deref().unwrap_or_default())?;
        Ok(count)
    }

    /// The reals in one problem.
    pub(super) fn length<T: Field>(&self, dim: usize) -> usize {
        let blocks =
            self.edges.as_ref().map_or(self.nodes.saturating_mul(self.nodes), |edges| edges.len());
        blocks.saturating_mul(dim * dim * T::PARTS)
    }

    /// One problem's values. Like indexing, it panics past the last problem.
    pub fn values_of<T: Field>(&self, dim: usize, problem: usize) -> Vec<T> {
        let length = self.length::<T>(dim);
        bytemuck::cast_slice(&self.values.part(problem * length..(problem + 1) * length)).to_vec()
    }

    /// One problem's weights, unless they are all one. Like indexing, it may panic past the last problem.
    pub fn weights_of(&self, problem: usize) -> Option<Vec<f64>> {
        let (weights, edges) = (self.weights.as_ref()?, self.edges.as_ref()?.len());
        let first = if weights.len() == edges { 0 } else { problem * edges };
        Some(weights.part(first..first + edges))
    }
}
