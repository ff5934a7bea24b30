//! A pose graph as one connected structure, with its held nodes merged into the ground.

use std::sync::Arc;

use synch_linalg::{Topology, block, forest};
use synch_traits::{AnyGroup, Assignment, Error};

use super::graph::PoseGraph;
use super::motion::{
    Motion, Square, Vector, add, apply, distance_squared, dot, product, square, vector,
};
use super::set::{Held, Poses};

/// An edge that counts, with its weights over the graph's largest.
pub(super) struct Bar<const D: usize> {
    /// Its place among the graph's edges.
    pub edge: u32,
    pub nodes: [u32; 2],
    pub measured: Motion<D>,
    pub kappa: f64,
    pub tau: f64,
}

impl<const D: usize> Bar<D> {
    /// `R_i·t_ij`, and the miss `t_j − t_i − R_i·t_ij`.
    #[inline(always)]
    pub fn arm_and_miss(&self, poses: &[Motion<D>]) -> (Vector<D>, Vector<D>) {
        let [from, to] = self.ends(poses);
        let arm = apply(&from.rotation, &self.measured.translation);
        (arm, vector(|k| to.translation[k] - from.translation[k] - arm[k]))
    }

    /// `R_i·R_ij·R_jᵀ`, the identity for an exact fit.
    #[inline(always)]
    pub fn twist(&self, poses: &[Motion<D>]) -> Square<D> {
        let [from, to] = self.ends(poses);
        let expected = product(&from.rotation, &self.measured.rotation);
        square(|i, j| dot(&expected[i], &to.rotation[j]))
    }

    /// The costs of its rotation and of its position.
    #[inline(always)]
    pub fn costs(&self, poses: &[Motion<D>]) -> [f64; 2] {
        let ([from, to], (_, miss)) = (self.ends(poses), self.arm_and_miss(poses));
        let expected = product(&from.rotation, &self.measured.rotation);
        [self.kappa * distance_squared(&expected, &to.rotation), self.tau * dot(&miss, &miss)]
    }

    #[inline(always)]
    fn ends<'a>(&self, poses: &'a [Motion<D>]) -> [&'a Motion<D>; 2] {
        [&poses[self.nodes[0] as usize], &poses[self.nodes[1] as usize]]
    }
}

/// Each free node has a *joint*, its place among the unknowns. All held nodes share one, the ground,
/// and every component has a held node.
pub(super) struct Truss<const D: usize> {
    /// In the order of the topology's edges.
    pub bars: Vec<Bar<D>>,
    /// The edges between held nodes, whose cost is fixed.
    pub grounded: Vec<Bar<D>>,
    pub topology: Arc<Topology>,
    pub joints: Vec<u32>,
    pub ground: usize,
    /// The largest weight of a rotation.
    pub unit: f64,
}

impl<const D: usize> Truss<D> {
    /// Holds the `held` nodes, and the first of each component that has none.
    pub fn new(graph: &PoseGraph, held: &[usize]) -> Result<Self, Error> {
        let data = graph.rotations();
        let mut is_held = vec![false; data.nodes()];
        for &node in held {
            let unknown = || Error::parameter("a held node", node, "below the number of nodes");
            if std::mem::replace(is_held.get_mut(node).ok_or_else(unknown)?, true) {
                return Err(Error::parameter("a held node", node, "listed once"));
            }
        }
        origins(graph, held).into_iter().for_each(|(node, _)| is_held[node] = true);
        let ground = is_held.iter().position(|&held| held).unwrap_or(0);
        let mut count = 0;
        let joint = |(node, &held): (usize, &bool)| {
            let is_new = !held || node == ground;
            count += usize::from(is_new);
            if is_new { count as u32 - 1 } else { ground as u32 }
        };
        let joints: Vec<u32> = is_held.iter().enumerate().map(joint).collect();

        let unit = data.active_edges().map(|(.., weight)| weight).fold(f64::MIN_POSITIVE, f64::max);
        let (mut bars, mut grounded) = (Vec::with_capacity(data.edges().len()), Vec::new());
        for (edge, nodes, weight) in data.active_edges() {
            let (rotation, translation) = (data.block(edge), graph.translation(edge));
            let measured = Motion {
                rotation: square(|i, j| rotation[i * D + j]),
                translation: vector(|k| translation[k]),
            };
            let (kappa, tau) = (weight / unit, graph.position_weight(edge) / unit);
            let list = if nodes.iter().all(|&node| is_held[node as usize]) {
                &mut grounded
            } else {
                &mut bars
            };
            list.push(Bar { edge: edge as u32, nodes, measured, kappa, tau });
        }
        // The rotations' solver has ordered this graph already.
        let whole = data.whole_graph().filter(|_| count == data.nodes()).cloned();
        let topology = whole.unwrap_or_else(|| {
            let ends = bars.iter().map(|bar| bar.nodes.map(|node| joints[node as usize]));
            Arc::new(Topology::new(count, Vec::from_iter(ends).into(), *data.tuning()))
        });
        Ok(Self { bars, grounded, topology, joints, ground, unit })
    }

    /// Each bar with its joints.
    #[inline(always)]
    pub fn links(&self) -> impl Iterator<Item = (&Bar<D>, [usize; 2])> {
        self.bars
            .iter()
            .zip(self.topology.ends())
            .map(|(bar, &[i, j])| (bar, [i as usize, j as usize]))
    }

    pub fn size(&self) -> usize {
        self.topology.nodes()
    }

    /// The poses that fit a spanning forest of the `kept` bars exactly.
    pub fn along(&self, kept: &[bool]) -> Vec<Motion<D>> {
        let ends: Vec<_> = self.bars.iter().map(|bar| bar.nodes).collect();
        let mut poses = vec![Motion::identity(); self.joints.len()];
        for [node, bar] in
            forest::spanning_forest(poses.len(), &ends, (0..kept.len()).filter(|&bar| kept[bar]))
        {
            let Bar { nodes: [i, j], measured, .. } = self.bars[bar as usize];
            poses[node as usize] = if node == j {
                poses[i as usize].times(&measured)
            } else {
                poses[j as usize].times(&measured.inverse())
            };
        }
        poses
    }

    /// The flags that keep every bar.
    pub fn all(&self) -> Vec<bool> {
        vec![true; self.bars.len()]
    }

    /// The cost of the bars that are `kept`, in the truss's unit.
    pub fn cost(&self, poses: &[Motion<D>], kept: &[bool]) -> f64 {
        // In pieces, since one long sum would hide the last gains.
        let sum = |(bars, kept): (&[Bar<D>], &[bool])| {
            bars.iter()
                .zip(kept)
                .filter(|(_, kept)| **kept)
                .map(|(bar, _)| bar.costs(poses))
                .map(|[a, b]| a + b)
                .sum::<f64>()
        };
        self.bars.chunks(256).zip(kept.chunks(256)).map(sum).sum()
    }

    /// A cost of the bars as that of the whole graph, in its own unit.
    pub fn whole_cost(&self, cost: f64, poses: &[Motion<D>]) -> f64 {
        self.unit * (cost + self.grounded.iter().flat_map(|bar| bar.costs(poses)).sum::<f64>())
    }

    /// `tr D` of the rotations, counting their pull through the arms.
    pub fn strength(&self) -> f64 {
        let strength = |Bar { measured, kappa, tau, .. }: &Bar<D>| {
            2.0 * D as f64 * kappa + tau * dot(&measured.translation, &measured.translation)
        };
        self.bars.iter().map(strength).sum()
    }
}

/// For each component, its first held node with its place among those, or else its first node.
fn origins(graph: &PoseGraph, held: &[usize]) -> Vec<(usize, Option<usize>)> {
    let components = graph.rotations().components();
    let mut origins = vec![None; components.count()];
    let held = held.iter().enumerate().map(|(place, &node)| (node, Some(place)));
    for origin in held.chain((0..graph.rotations().nodes()).map(|node| (node, None))) {
        origins[components.labels()[origin.0] as usize].get_or_insert(origin);
    }
    origins.into_iter().flatten().collect()
}

/// Poses whose positions are measured from their component's origin, since map coordinates in the
/// millions would cost the misses their digits.
pub(super) struct Placement<const D: usize> {
    pub poses: Vec<Motion<D>>,
    offsets: Vec<Vector<D>>,
}

impl<const D: usize> Placement<D> {
    /// The `rotations`, turned to suit the held nodes. The other positions are still to be fitted.
    pub fn new(
        graph: &PoseGraph,
        rotations: &Assignment<AnyGroup<f64>>,
        held: &Held,
    ) -> Result<Self, Error> {
        graph.rotations().check(rotations)?;
        Error::check_size("dimensions of held poses", held.poses.dim(), D)?;
        Error::check_size("held poses", held.poses.len(), held.nodes.len())?;
        let (given, labels) = (held.poses.motions::<D>(), graph.rotations().components().labels());
        let rotation =
            |node: usize| square::<D>(|i, j| block::at(rotations.blocks(), D * D, node)[j * D + i]);
        let frame = |(node, place): (usize, Option<usize>)| {
            let wanted = place.map_or(Motion::identity(), |place| given[place]);
            wanted.times(&Motion { rotation: rotation(node), translation: [0.0; D] }.inverse())
        };
        let frames: Vec<_> = origins(graph, &held.nodes).into_iter().map(frame).collect();
        let turned = |(node, &label): (usize, &u32)| Motion {
            rotation: product(&frames[label as usize].rotation, &rotation(node)),
            translation: [0.0; D],
        };
        let mut poses: Vec<_> = labels.iter().enumerate().map(turned).collect();
        for (&node, &pose) in held.nodes.iter().zip(&given) {
            poses[node] = pose;
            add(-1.0, &frames[labels[node] as usize].translation, &mut poses[node].translation);
        }
        Ok(Self { poses, offsets: frames.iter().map(|frame| frame.translation).collect() })
    }

    pub fn into_poses(mut self, graph: &PoseGraph, held: &Held) -> Poses {
        for (pose, &label) in self.poses.iter_mut().zip(graph.rotations().components().labels()) {
            add(1.0, &self.offsets[label as usize], &mut pose.translation);
        }
        held.nodes
            .iter()
            .zip(held.poses.motions())
            .for_each(|(&node, pose)| self.poses[node] = pose);
        Poses::from_motions(&self.poses)
    }
}
