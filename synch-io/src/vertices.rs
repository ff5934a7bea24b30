//! The poses that a file gives its nodes.

use crate::{Problem, motion};

/// How far rounding may move an entry of a pose that is held.
const HELD_TOLERANCE: f64 = 1e-9;

/// The same for a position far from the origin, as a share of its distance.
const HELD_SHARE: f64 = 1e-13;

/// Refuses a file that no longer has the edges or nodes that were read from it.
pub(crate) fn check_count(what: &'static str, found: usize, before: usize) -> Result<(), Problem> {
    if found == before { Ok(()) } else { Err(Problem::Changed { what, found, before }) }
}

/// The poses that a file gives its nodes.
#[derive(Clone, Debug)]
pub(crate) struct Vertices {
    dim: usize,
    pub(crate) poses: Vec<f64>,
    pub(crate) given: Vec<bool>,
    fixed: Vec<bool>,
}

impl Vertices {
    pub(crate) fn new(dim: usize, nodes: usize) -> Self {
        let poses = vec![0.0; nodes * (dim + 1).pow(2)];
        Self { dim, poses, given: vec![false; nodes], fixed: vec![false; nodes] }
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    /// The entries in one pose.
    pub(crate) fn length(&self) -> usize {
        (self.dim + 1).pow(2)
    }

    pub(crate) fn set(&mut self, node: usize, pose: impl IntoIterator<Item = f64>) {
        let start = node * self.length();
        self.poses[start..].iter_mut().zip(pose).for_each(|(place, entry)| *place = entry);
        self.given[node] = true;
    }

    pub(crate) fn fix(&mut self, node: usize) {
        self.fixed[node] = true;
    }

    pub(crate) fn pose(&self, node: usize) -> Option<&[f64]> {
        self.given.get(node)?.then(|| &self.poses[node * self.length()..][..self.length()])
    }

    pub(crate) fn is_fixed(&self, node: usize) -> bool {
        self.pose(node).is_some() && self.fixed[node]
    }

    pub(crate) fn is_fixed_at(&self, node: usize, matrix: &[f64]) -> bool {
        let Some(pose) = self.pose(node).filter(|_| self.fixed[node]) else { return false };
        let d = self.dim;
        if matrix.len() == d * d {
            return are_near(motion::rotation(d, pose), matrix.iter().copied(), HELD_TOLERANCE);
        }
        let distance = motion::translation(d, pose).fold(0.0, f64::hypot);
        let reach = HELD_TOLERANCE + HELD_SHARE * distance;
        matrix.len() == pose.len()
            && are_near(motion::rotation(d, pose), motion::rotation(d, matrix), HELD_TOLERANCE)
            && are_near(motion::translation(d, pose), motion::translation(d, matrix), reach)
    }
}

fn are_near(
    old: impl Iterator<Item = f64>,
    new: impl Iterator<Item = f64>,
    tolerance: f64,
) -> bool {
    old.zip(new).all(|(old, new)| (old - new).abs() <= tolerance)
}
