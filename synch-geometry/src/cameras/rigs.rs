//! From cameras to their frames and back: `Z_camera = S·Z_frame`, with `S` its sensor-from-rig.

use synch_linalg::block::{self, at, at_mut};
use synch_traits::{Assignment, Error};

use super::types::{Anchors, Data, Gravity, Rigs, Rotations};

pub(super) struct Frames {
    pub of_node: Vec<u32>,
    mounts: Rotations,
    pub count: usize,
}

impl Frames {
    /// Without `rigs`, each node is a frame.
    pub fn new(data: &Data, rigs: Option<&Rigs>) -> Result<Self, Error> {
        let (group, nodes) = (data.group().clone(), data.nodes());
        let Some(Rigs { frames, sensor_from_rig }) = rigs else {
            return Ok(Self {
                of_node: (0..nodes as u32).collect(),
                mounts: Assignment::identity(group, nodes),
                count: nodes,
            });
        };
        Error::check_size("frames", frames.len(), nodes)?;
        let (mounts, count) = (
            Assignment::from_blocks(group, sensor_from_rig.clone())?,
            frames.iter().max().map_or(0, |&last| last as usize + 1),
        );
        data.check(&mounts)?;
        Error::check_limit("frames", count as u128, nodes)?;
        Ok(Self { of_node: frames.clone(), mounts, count })
    }

    /// Each edge as `S_iᵀ·X·S_j` between frames. One within a frame becomes a self-loop.
    pub fn edges(&self, data: &Data) -> Result<Data, Error> {
        let (mut blocks, mut half) = (data.blocks().to_vec(), [0.0; 9]);
        for (out, ends) in blocks.as_chunks_mut::<9>().0.iter_mut().zip(data.edges().iter()) {
            block::adjoint_mul([3; 3], self.mounts.block(ends[0] as usize), out, &mut half);
            block::mul([3; 3], &half, self.mounts.block(ends[1] as usize), out);
        }
        let ends: Vec<_> =
            data.edges().iter().map(|ends| ends.map(|node| self.of_node[node as usize])).collect();
        let framed =
            Data::new(data.group().clone(), self.count, ends, blocks)?.with_tuning(*data.tuning());
        data.weights().map_or(Ok(framed.clone()), |weights| framed.with_weights(weights.clone()))
    }

    /// The first of the `nodes` in each frame, as that frame's rotation.
    pub fn anchors(&self, nodes: &[usize], elements: &Rotations) -> Result<Anchors, Error> {
        Error::check_size("anchor values", elements.len(), nodes.len())?;
        let (mut is_seen, mut frames, mut blocks) =
            (vec![false; self.count], Vec::new(), Vec::new());
        for (place, &node) in nodes.iter().enumerate() {
            let frame = self.frame_of(node)?;
            if !std::mem::replace(&mut is_seen[frame], true) {
                let mut rotation = [0.0; 9];
                block::adjoint_mul(
                    [3; 3],
                    self.mounts.block(node),
                    elements.block(place),
                    &mut rotation,
                );
                frames.push(frame);
                blocks.extend(rotation);
            }
        }
        Ok(Anchors {
            nodes: frames,
            elements: Assignment::unchecked(elements.group().clone(), blocks),
        })
    }

    /// The frames' rotations, from those of all nodes.
    pub fn start(&self, rotations: &Rotations) -> Result<Rotations, Error> {
        let Anchors { nodes, elements } =
            self.anchors(&Vec::from_iter(0..self.of_node.len()), rotations)?;
        let mut blocks = block::identities(3, self.count);
        nodes.iter().enumerate().for_each(|(place, &frame)| {
            at_mut(&mut blocks, 9, frame).copy_from_slice(elements.block(place))
        });
        Ok(Assignment::unchecked(rotations.group().clone(), blocks))
    }

    pub fn gravity(&self, gravity: &Gravity) -> Result<Gravity, Error> {
        let mut framed = gravity.clone();
        for (node, direction) in framed.nodes.iter_mut().zip(&mut framed.directions) {
            let (frame, given) = (self.frame_of(*node)?, *direction);
            block::adjoint_mul([3, 3, 1], self.mounts.block(*node), &given, direction);
            *node = frame;
        }
        Ok(framed)
    }

    /// The blocks of the nodes, from those of the frames.
    pub fn expand(&self, frames: &[f64]) -> Vec<f64> {
        let mut blocks = vec![0.0; 9 * self.of_node.len()];
        for (node, (out, &frame)) in
            blocks.as_chunks_mut::<9>().0.iter_mut().zip(&self.of_node).enumerate()
        {
            block::mul([3; 3], self.mounts.block(node), at(frames, 9, frame as usize), out);
        }
        blocks
    }

    fn frame_of(&self, node: usize) -> Result<usize, Error> {
        let frame = self.of_node.get(node).map(|&frame| frame as usize);
        frame.ok_or_else(|| Error::parameter("a node", node, "below the number of nodes"))
    }
}
