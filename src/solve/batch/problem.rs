//! One problem of a batch, as a dataset.

use synch_baselines::Stack;
use synch_groups::GroupName;
use synch_io::{Convention, Dataset, Labels};
use synch_linalg::block;
use synch_traits::{AnyGroup, Assignment, Field};

use crate::solve::types::SolveError;

/// Problems in one group, on the same nodes.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The group.
    pub group: GroupName,
    /// The measurements, complex if the group is.
    pub stack: Stack,
    /// Each node's label.
    pub labels: Labels,
    /// What a measurement means.
    pub convention: Convention,
}

impl Batch {
    /// The problem at this place, without what is missing.
    pub(super) fn dataset<T: Field>(&self, problem: usize) -> Result<Dataset, SolveError> {
        let (d, size) = (self.group.dim(), self.stack.nodes * self.group.dim());
        let mut values = self.stack.values_of::<T>(d, problem);
        let is_missing = |value: &T| value.re().is_nan() || value.im().is_nan();
        let mut dataset = if let Some(edges) = &self.stack.edges {
            let (weights, measured) =
                (self.stack.weights_of(problem), |edge| block::at(&values, d * d, edge));
            let is_there = |&edge: &usize| {
                !measured(edge).iter().any(is_missing)
                    && !weights.as_ref().is_some_and(|all| all[edge].is_nan() || all[edge] == 0.0)
            };
            let there: Vec<usize> = (0..edges.len()).filter(is_there).collect();
            let blocks: Vec<T> = there.iter().flat_map(|&edge| measured(edge)).copied().collect();
            let ends: Vec<_> = there.iter().map(|&edge| edges[edge]).collect();
            let mut dataset = Dataset::new(&self.group, self.labels.clone(), ends, blocks.into());
            dataset.weights =
                weights.map(|all| Vec::from_iter(there.iter().map(|&edge| all[edge])).into());
            dataset
        } else {
            for place in 0..values.len() {
                let [i, j] = [place / size, place % size].map(|index| index / d * d);
                if i == j {
                    values[place] = T::ZERO;
                } else if is_missing(&values[place]) {
                    for (row, column) in (0..d * d).map(|k| (i + k / d, j + k % d)) {
                        (values[row * size + column], values[column * size + row]) =
                            (T::ZERO, T::ZERO);
                    }
                }
            }
            if values.iter().all(|value| *value == T::ZERO) {
                return Err(SolveError::NoActiveEdges);
            }
            let mut dataset = Dataset::from_dense(&self.group, size, &values)?;
            dataset.labels = self.labels.clone();
            dataset
        };
        dataset.convention = Some(self.convention);
        Ok(dataset)
    }

    /// The cost of these `blocks`, in the convention `i_invj`, summed from the residuals.
    pub(super) fn cost_of<T: Field>(
        &self,
        problem: usize,
        group: &AnyGroup<T>,
        blocks: &[T],
    ) -> Option<f64> {
        let data = self.dataset::<T>(problem).ok()?.to_measurements(group.clone()).ok()?;
        data.cost(&Assignment::unchecked(group.clone(), blocks.to_vec())).ok()
    }
}
