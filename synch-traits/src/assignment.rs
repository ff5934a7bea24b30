//! One group element per node.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rand::Rng;
use synch_linalg::faer::MatRef;
use synch_linalg::{Components, Field, block, with_size};

use crate::limits::check_group;
use crate::{CompactGroup, Error};

/// How far, per row, a block may lie from the group and still count as a rounded element.
const MEMBERSHIP_TOLERANCE: f64 = 1e-3;

/// One group element per node, held as d×d blocks by rows in one flat buffer.
///
/// Measurements fix an assignment only up to one element on the right per connected component.
/// An estimator's assignment knows its components, and [`loss`](Self::loss) and
/// [`aligned_to`](Self::aligned_to) align each alone.
#[derive(Clone)]
pub struct Assignment<G: CompactGroup> {
    group: G,
    blocks: Vec<G::Scalar>,
    components: Option<Arc<Components>>,
}

impl<G: CompactGroup> Assignment<G> {
    /// The identity at every node.
    pub fn identity(group: G, nodes: usize) -> Self {
        let blocks = block::identities(group.dim(), nodes);
        Self { group, blocks, components: None }
    }

    /// Independent [samples](CompactGroup::sample) of the group.
    pub fn random(group: G, nodes: usize, rng: &mut dyn Rng) -> Self {
        let mut blocks = vec![G::Scalar::ZERO; nodes * group.dim().pow(2)];
        group.sample_blocks(rng, &mut blocks);
        Self { group, blocks, components: None }
    }

    /// The given elements, in node order.
    pub fn from_elements(group: G, elements: &[G::Element]) -> Self {
        let blocks = elements.iter().flat_map(|element| group.to_block(element)).collect();
        Self { group, blocks, components: None }
    }

    /// Takes the matrices of elements, snapping those with rounded entries onto the group.
    ///
    /// # Errors
    /// If a block is not in the group to about three decimals.
    pub fn from_blocks(group: G, blocks: Vec<G::Scalar>) -> Result<Self, Error> {
        let snapped = Self::rounded(group, blocks.clone())?;
        let d = snapped.group.dim();
        for (node, given) in blocks.chunks_exact(d * d).enumerate() {
            let distance = block::distance_squared(given, snapped.block(node)).sqrt();
            if distance > MEMBERSHIP_TOLERANCE * d as f64 {
                return Err(Error::NotInGroup { node, distance });
            }
        }
        Ok(snapped)
    }

    /// The elements nearest to arbitrary finite blocks.
    pub fn rounded(group: G, mut blocks: Vec<G::Scalar>) -> Result<Self, Error> {
        Self::check_blocks(&group, &blocks)?;
        group.round(&mut blocks);
        Ok(Self { group, blocks, components: None })
    }

    /// An error unless these are whole, finite blocks of the group's size.
    pub fn check_blocks(group: &G, blocks: &[G::Scalar]) -> Result<(), Error> {
        check_group(group)?;
        let length = group.dim().pow(2);
        Error::check_size("block entries", blocks.len(), blocks.len().next_multiple_of(length))?;
        let parts: &[f64] = bytemuck::cast_slice(blocks);
        parts.iter().position(|part| !part.is_finite()).map_or(Ok(()), |place| {
            let node = place / G::Scalar::PARTS / length;
            Err(Error::NotInGroup { node, distance: parts[place].abs() })
        })
    }

    /// For blocks that a built-in solver has already rounded.
    #[doc(hidden)]
    pub fn unchecked(group: G, blocks: Vec<G::Scalar>) -> Self {
        Self { group, blocks, components: None }
    }

    /// Declares which nodes share a free element.
    pub fn with_components(mut self, components: Arc<Components>) -> Result<Self, Error> {
        Error::check_size("nodes", self.len(), components.labels().len())?;
        self.components = Some(components);
        Ok(self)
    }

    /// The components, if this came from an estimator.
    pub fn components(&self) -> Option<&Arc<Components>> {
        self.components.as_ref()
    }

    /// The group.
    pub fn group(&self) -> &G {
        &self.group
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.blocks.len().checked_div(self.group.dim().pow(2)).unwrap_or(0)
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Every block, by rows: together the nd×d matrix `Z`.
    pub fn blocks(&self) -> &[G::Scalar] {
        &self.blocks
    }

    /// The buffer behind [`blocks`](Self::blocks).
    pub fn into_blocks(self) -> Vec<G::Scalar> {
        self.blocks
    }

    /// One node's block, by rows. Like indexing, it panics past the last node.
    pub fn block(&self, node: usize) -> &[G::Scalar] {
        block::at(&self.blocks, self.group.dim().pow(2), node)
    }

    /// One node's matrix. Like indexing, it panics past the last node.
    pub fn matrix(&self, node: usize) -> MatRef<'_, G::Scalar> {
        block::view(self.group.dim(), self.block(node))
    }

    /// The elements, in node order.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = G::Element> + '_ {
        (0..self.len()).map(|node| self.group.project(self.matrix(node)))
    }

    /// Writes `Z_i Z_jᴴ` for each edge. Like indexing, it panics past the last node.
    pub fn write_ratios(&self, edges: &[[u32; 2]], blocks: &mut [G::Scalar]) {
        let d = self.group.dim();
        with_size!(d => for (out, &[i, j]) in blocks.chunks_exact_mut(d * d).zip(edges) {
            let from = block::at(&self.blocks, d * d, i as usize);
            let to = block::at(&self.blocks, d * d, j as usize);
            block::mul_adjoint([d; 3], from, to, out);
        });
    }

    /// Every element inverted.
    pub fn inverted(&self) -> Self {
        let d = self.group.dim();
        let mut blocks = self.blocks.clone();
        let outputs = blocks.chunks_exact_mut((d * d).max(1)).enumerate();
        outputs.for_each(|(node, out)| block::adjoint(d, self.block(node), out));
        self.with_blocks(blocks)
    }

    /// The same solution with each component's first node at the identity.
    pub fn with_first_at_identity(&self) -> Self {
        let identity = block::identities(self.group.dim(), 1);
        let components = self.components.as_deref();
        let mut found = 0;
        let firsts = (0..self.len()).filter(|&node| {
            let is_first = label(components, node) == found;
            found += usize::from(is_first);
            is_first
        });
        self.moved_towards(components, firsts.map(|node| (node, &identity[..])))
    }

    /// The same solution, moved by the free element of each component to lie nearest `reference`.
    pub fn aligned_to(&self, reference: &Self) -> Result<Self, Error> {
        Error::check_size("rows in a block", reference.group.dim(), self.group.dim())?;
        Error::check_size("nodes", reference.len(), self.len())?;
        let components = self.components.as_deref().or(reference.components.as_deref());
        Ok(self
            .moved_towards(components, (0..self.len()).map(|node| (node, reference.block(node)))))
    }

    /// The same solution, each component moved to lie nearest the blocks that `targets` gives for
    /// some of its nodes. It meets a single target exactly, and stays if it has none.
    pub fn aligned_at(&self, targets: &[(usize, &[G::Scalar])]) -> Result<Self, Error> {
        for &(node, target) in targets {
            Error::check_size("block entries", target.len(), self.group.dim().pow(2))?;
            if node >= self.len() {
                return Err(Error::parameter("a target's node", node, "below the number of nodes"));
            }
        }
        Ok(self.moved_towards(self.components.as_deref(), targets.iter().copied()))
    }

    fn moved_towards<'t>(
        &self,
        components: Option<&Components>,
        targets: impl Iterator<Item = (usize, &'t [G::Scalar])>,
    ) -> Self {
        if self.is_empty() {
            return self.clone();
        }
        let d = self.group.dim();
        let components =
            components.map_or_else(|| Cow::Owned(Components::one(self.len())), Cow::Borrowed);
        let count = components.count();
        let mut shifts = vec![G::Scalar::ZERO; count * d * d];
        let mut pins = vec![Pin::Free; count];
        let mut term = vec![G::Scalar::ZERO; d * d];
        for (node, target) in targets {
            let component = components.labels()[node] as usize;
            with_size!(d => block::adjoint_mul([d; 3], self.block(node), target, &mut term));
            block::add_scaled(1.0, &term, block::at_mut(&mut shifts, d * d, component));
            pins[component] =
                if let Pin::Free = pins[component] { Pin::At(node, target) } else { Pin::Several };
        }
        self.group.round(&mut shifts);
        for (shift, pin) in shifts.chunks_exact_mut(d * d).zip(&pins) {
            if let Pin::Free = pin {
                block::set_identity(d, shift);
            }
        }
        let mut blocks = components.shifted(d, &self.blocks, &shifts);
        for pin in pins {
            if let Pin::At(node, target) = pin {
                block::at_mut(&mut blocks, d * d, node).copy_from_slice(target);
            }
        }
        self.with_blocks(blocks)
    }

    /// The paper's loss: the mean squared Frobenius distance to `truth`, after alignment.
    pub fn loss(&self, truth: &Self) -> Result<f64, Error> {
        let aligned = self.aligned_to(truth)?;
        Ok(block::distance_squared(&aligned.blocks, &truth.blocks) / self.len().max(1) as f64)
    }

    fn with_blocks(&self, blocks: Vec<G::Scalar>) -> Self {
        Self { group: self.group.clone(), blocks, components: self.components.clone() }
    }
}

/// The targets that one component has.
#[derive(Clone, Copy)]
enum Pin<'t, T> {
    Free,
    At(usize, &'t [T]),
    Several,
}

fn label(components: Option<&Components>, node: usize) -> usize {
    components.map_or(0, |components| components.labels()[node] as usize)
}

impl<G: CompactGroup> fmt::Debug for Assignment<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Assignment({} elements of {})", self.len(), self.group.name())
    }
}
