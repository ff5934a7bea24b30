//! From a problem to its components, and from what is found in each back to the problem's edges.

use synch_engine::{ComponentGraph, component_graphs};
use synch_linalg::{Field, block, parallel};
use synch_traits::{
    AnyGroup, Assignment, CompactGroup, Error, Measurements, Observer, Reweighting,
};

use super::cut::FALSE_ALARM;
use super::edges::{Edges, Settings, Standing};
use super::search::{Finding, search};
use super::task::Task;
use super::{finite, spot_check};
use crate::review::Review;

/// What is found in one component, by its own numbers for edges and nodes.
struct ComponentReview<T> {
    finding: Finding<T>,
    copies: Vec<(usize, usize)>,
}

impl<'a, T: Field> Task<'a, T> {
    pub fn new<G: CompactGroup<Scalar = T>>(
        group: &G,
        standings: &'a [Standing],
        insists: bool,
        observer: Option<&'a dyn Observer>,
    ) -> Self {
        let group = AnyGroup::new(group.clone());
        let group = finite::enclosing_circle(&group).unwrap_or(group);
        Self { group, standings, insists, observer }
    }

    pub fn review<G: CompactGroup<Scalar = T>>(
        &self,
        data: &Measurements<G>,
        start: &Assignment<G>,
    ) -> Result<Review<T>, Error> {
        if self.group.degrees_of_freedom() == 0 {
            return finite::review(self, data, start);
        }
        if !self.insists && spot_check::passes(&self.group, data, start)? {
            return Ok(Review::of(start.blocks().to_vec()));
        }
        let components = component_graphs(data)?;
        let indices = data.edges_by_component();
        let weights = data.weights().map(|weights| &weights[..]);
        self.review_components(&components, &indices, (data.blocks(), weights), start.blocks())
    }

    /// Free of the group's type, so that the search compiles once for each scalar.
    fn review_components(
        &self,
        components: &[ComponentGraph<'_>],
        indices: &[Vec<u32>],
        (measured, weights): (&[T], Option<&[f64]>),
        start: &[T],
    ) -> Result<Review<T>, Error> {
        let length = self.group.dim().pow(2);
        let examine = |(index, (component, indices)): (usize, (&ComponentGraph<'_>, &Vec<u32>))| {
            let settings = Settings {
                insists: self.insists,
                false_alarm: FALSE_ALARM * indices.len() as f64 / self.standings.len() as f64,
                observer: self.observer,
                component: index,
            };
            let standings = indices.iter().map(|&edge| self.standings[edge as usize]).collect();
            let edges = Edges::new(
                self.group.clone(),
                (component.graph, component.weights),
                (measured, indices),
                standings,
                settings,
            )?;
            let elements = component.nodes().flat_map(|node| block::at(start, length, node));
            Ok(ComponentReview {
                finding: search(&edges, elements.copied().collect())?,
                copies: edges.copies,
            })
        };
        let parts: Vec<Result<ComponentReview<T>, Error>> =
            parallel::map(components.iter().zip(indices).enumerate(), examine);

        let mut review = Review::of(start.to_vec());
        let mut new_weights: Option<Vec<f64>> = None;
        let mut error_factor: f64 = 1.0;
        for ((component, indices), part) in components.iter().zip(indices).zip(parts) {
            let ComponentReview { finding: Finding { mut choice, soft, doubts }, copies } = part?;
            let nodes: Vec<usize> = component.nodes().collect();
            for (&node, elements) in nodes.iter().zip(choice.fit.blocks.chunks_exact(length)) {
                block::at_mut(&mut review.blocks, length, node).copy_from_slice(elements);
            }
            copies.iter().for_each(|&(copy, original)| choice.kept[copy] = choice.kept[original]);
            let left_out = indices.iter().zip(&choice.kept).filter(|(_, kept)| !**kept);
            review.rejected.extend(left_out.map(|(&edge, _)| edge as usize));
            review.unsupported.extend(doubts.unsupported.iter().map(|&node| nodes[node]));
            review.unsettled |= doubts.unsettled;
            if let Some((mut factors, own_error_factor)) = soft {
                copies.iter().for_each(|&(copy, original)| factors[copy] = factors[original]);
                let given = || weights.map_or(vec![1.0; self.standings.len()], <[f64]>::to_vec);
                let all = new_weights.get_or_insert_with(given);
                indices
                    .iter()
                    .zip(factors)
                    .for_each(|(&edge, factor)| all[edge as usize] *= factor);
                error_factor = error_factor.max(own_error_factor);
            }
        }
        review.rejected.sort_unstable();
        review.unsupported.sort_unstable();
        review.reweighting = new_weights.map(|mut weights| {
            review.rejected.iter().for_each(|&edge| weights[edge] = 0.0);
            Reweighting { weights: weights.into(), error_factor }
        });
        Ok(review)
    }
}
