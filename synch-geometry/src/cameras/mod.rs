//! Rotation averaging with more than one weight per pair: information matrices, gravity and rigs.
//!
//! Each is a reduction to blocks of the one cost, and the optimum under scalar weights is the start.

mod gravity;
mod information;
mod refinement;
mod rigs;
mod types;

use std::sync::Arc;

use synch_inference::{Reference, standard_errors, unpinned_nodes};
use synch_linalg::block;
use synch_traits::{Assignment, CompactGroup, Components, Error, Kind, Shared};

use self::gravity::Readings;
use self::refinement::{Refined, refine};
use self::rigs::Frames;
use self::types::Data;
pub use self::types::{Anchors, Averaged, CameraRequest, Gravity, Rigs};

/// What is known of rotations in space beside their measured ratios. Each is node-from-world.
#[derive(Clone, Debug, Default)]
pub struct Cameras {
    /// For each edge, the information of `δ` in "true ratio = measurement·exp(δ)", by rows. It replaces
    /// the edge's weight, and `h·I` means the weight `h`.
    pub information: Option<Shared<f64>>,
    /// Readings of the vertical.
    pub gravity: Option<Gravity>,
    /// Nodes whose ratios are known exactly.
    pub rigs: Option<Rigs>,
}

impl Cameras {
    /// The rotations that fit `data` and all this best.
    pub fn solve(&self, data: &Data, request: CameraRequest<'_>) -> Result<Averaged, Error> {
        if data.group().dim() != 3 || data.group().kind() != Kind::Rotations {
            return Err(Error::parameter(
                "the group",
                data.group().name(),
                "so3 for information matrices, gravity or rigs",
            ));
        }
        let frames = Frames::new(data, self.rigs.as_ref())?;
        let framed =
            |data: &Data| if self.rigs.is_some() { frames.edges(data) } else { Ok(data.clone()) };
        let (scalar, shaped) = match &self.information {
            Some(matrices) => {
                let [scalar, shaped] = information::scalar_and_full(data, matrices)?;
                (framed(&scalar)?, Some(framed(&shaped)?.partial()))
            }
            None => (framed(data)?, None),
        };
        let gravity = self.gravity.as_ref().filter(|gravity| !gravity.nodes.is_empty());
        let readings =
            gravity.map(|gravity| Readings::new(frames.gravity(gravity)?)).transpose()?;
        let anchors = request
            .anchors
            .map(|Anchors { nodes, elements }| frames.anchors(nodes, elements))
            .transpose()?;
        let start = request.start.map(|start| frames.start(start)).transpose()?;

        let first = (request.first)(&scalar, anchors.as_ref(), start.as_ref())?;
        let refined = match (shaped, &readings) {
            (None, None) => Refined { data: scalar, estimate: first, gravity_noise: None },
            (shaped, _) => {
                refine((&scalar, shaped), first, (readings.as_ref(), anchors.as_ref()), &request)?
            }
        };
        self.for_nodes(data, (&frames, readings.as_ref()), refined, &request)
    }

    /// Carries a result from the frames, and the world, back to the nodes of `given`.
    fn for_nodes(
        &self,
        given: &Data,
        (frames, readings): (&Frames, Option<&Readings>),
        Refined { data, mut estimate, gravity_noise }: Refined,
        request: &CameraRequest<'_>,
    ) -> Result<Averaged, Error> {
        let (edges, nodes, world) = (given.edges().len(), given.nodes(), frames.count);
        let kept = estimate.kept(&data)?;
        let mut loose =
            [estimate.unsupported.clone(), unpinned_nodes(&kept, &estimate.assignment)?].concat();
        loose.sort_unstable();
        let frame = |node: usize| frames.of_node[node] as usize;
        let anchors = request.anchors.map_or(&[][..], |anchors| &anchors.nodes);

        let pairs = kept
            .active_edges()
            .filter(|&(edge, ..)| edge < edges)
            .map(|(edge, ..)| given.edges()[edge]);
        let mut firsts = vec![None; frames.count];
        let mounts =
            (0..nodes as u32).map(|node| [*firsts[frame(node as usize)].get_or_insert(node), node]);
        let components = Arc::new(Components::new(nodes, pairs.chain(mounts)));
        let label = |node: usize| components.labels()[node] as usize;
        let mut origins = vec![None; components.count()];
        let supported = (0..nodes).filter(|&node| loose.binary_search(&frame(node)).is_err());
        supported.chain(0..nodes).for_each(|node| _ = origins[label(node)].get_or_insert(node));
        anchors.iter().for_each(|&node| origins[label(node)] = None);

        let blocks = frames.expand(estimate.assignment.blocks());
        let mut shifts = block::identities(3, components.count());
        for (shift, origin) in shifts
            .as_chunks_mut::<9>()
            .0
            .iter_mut()
            .zip(&origins)
            .filter_map(|(shift, origin)| Some((shift, (*origin)?)))
        {
            let links = kept.components().labels();
            match readings.filter(|_| links[frame(origin)] == links[world]) {
                Some(readings) => shift.copy_from_slice(&readings.heading_shift(&blocks, origin)),
                None => block::adjoint(3, block::at(&blocks, 9, origin), shift),
            }
        }
        let errors = request.errors.then(|| {
            let held: Vec<usize> =
                anchors.iter().chain(origins.iter().flatten()).map(|&node| frame(node)).collect();
            let mut errors =
                standard_errors(&kept, &estimate.assignment, Reference::Anchors(&held))?;
            errors.per_node =
                errors.per_node.map(|errors| (0..nodes).map(|node| errors[frame(node)]).collect());
            Ok::<_, Error>(errors)
        });
        let errors = errors.transpose()?;

        if kept.is_partial() {
            let fixed = kept.cost_floor();
            estimate.cost = (estimate.cost - fixed).max(0.0);
            estimate
                .certificate
                .iter_mut()
                .for_each(|proof| proof.lower_bound = (proof.lower_bound - fixed).max(0.0));
            estimate.relaxation.iter_mut().for_each(|relaxation| relaxation.value -= fixed);
        }
        let wrong =
            estimate.rejected.split_off(estimate.rejected.partition_point(|&edge| edge < edges));
        let mut rejected_readings: Vec<usize> = self
            .gravity
            .iter()
            .flat_map(|gravity| wrong.iter().map(|edge| gravity.nodes[edge - edges]))
            .collect();
        rejected_readings.sort_unstable();
        estimate
            .reweighting
            .iter_mut()
            .for_each(|new| new.weights = new.weights[..edges].to_vec().into());
        estimate.unsupported =
            (0..nodes).filter(|&node| loose.binary_search(&frame(node)).is_ok()).collect();
        let blocks = components.shifted(3, &blocks, &shifts);
        estimate.assignment = Assignment::unchecked(given.group().clone(), blocks)
            .with_components(components.clone())?;
        Ok(Averaged { estimate, components, rejected_readings, gravity_noise, errors })
    }
}
