//! Poses and graphs of them, with arithmetic that owes nothing to the library.

use serde_json::{Value, json};

use crate::support::*;

/// A rotation, and then a translation.
#[derive(Clone, Copy)]
pub struct Pose(pub Turn, pub [f64; 3]);

impl Pose {
    /// Random poses, with rotations of this `spread` and coordinates up to about `reach`.
    pub fn random(count: usize, spread: f64, reach: f64, seed: u64) -> Vec<Self> {
        let places = Turn::random(count, 1.0, seed + 1000).into_iter();
        let places = places.map(|Turn([x, y, z, w])| [x, y, z].map(|part| reach * part / w));
        Turn::random(count, spread, seed).into_iter().zip(places).map(|(a, b)| Self(a, b)).collect()
    }

    /// From `x y z qx qy qz qw`.
    pub fn from_numbers(numbers: &[f64]) -> Self {
        Self(Turn(numbers[3..].try_into().unwrap()), numbers[..3].try_into().unwrap())
    }

    fn turned(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        let Turn([x, y, z, _]) = self.0.times(Turn([x, y, z, 0.0])).times(self.0.inverse());
        [x, y, z]
    }

    pub fn times(self, other: Self) -> Self {
        let arm = self.turned(other.1);
        Self(self.0.times(other.0), [0, 1, 2].map(|k| self.1[k] + arm[k]))
    }

    pub fn inverse(self) -> Self {
        let back = Self(self.0.inverse(), [0.0; 3]);
        Self(back.0, back.turned(self.1).map(|part| -part))
    }

    /// What an edge from `i` to `j` measures.
    pub fn ratio(convention: &str, i: Self, j: Self) -> Self {
        match convention {
            "i_invj" => i.times(j.inverse()),
            "j_invi" => j.times(i.inverse()),
            "invi_j" => i.inverse().times(j),
            _ => j.inverse().times(i),
        }
    }

    /// `‖R − R'‖²_F` and `‖t − t'‖²`.
    pub fn squared_distances(self, other: Self) -> [f64; 2] {
        let apart = (0..3).map(|k| (self.1[k] - other.1[k]).powi(2)).sum();
        [8.0 * self.0.distance(other.0).powi(2), apart]
    }

    /// `x y z qx qy qz qw`.
    pub fn text(self, separator: &str) -> String {
        self.1.map(|part| part.to_string() + separator).concat() + &self.0.text(separator)
    }

    /// The homogeneous matrix, by columns.
    pub fn columns(self) -> Vec<f64> {
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let turned = axes.into_iter().flat_map(|axis| self.turned(axis).into_iter().chain([0.0]));
        turned.chain(self.1).chain([1.0]).collect()
    }

    pub fn read_all(folder: &Folder, name: &str) -> Vec<Self> {
        let [x, y, z] = ["x", "y", "z"].map(|column| folder.numbers(name, column));
        let turns = Turn::read_all(folder, name).into_iter().enumerate();
        turns.map(|(row, turn)| Self(turn, [x[row], y[row], z[row]])).collect()
    }
}

#[track_caller]
pub fn assert_same_poses(found: &[Pose], expected: &[Pose], tolerance: f64) {
    let entries = |poses: &[Pose]| poses.iter().flat_map(|pose| pose.columns()).collect::<Vec<_>>();
    assert_close(&entries(found), &entries(expected), tolerance);
}

pub fn pose_table(rows: impl IntoIterator<Item = (usize, Pose)>) -> String {
    let rows = rows.into_iter().map(|(node, pose)| format!("{node},{}\n", pose.text(",")));
    rows.fold("node,x,y,z,qx,qy,qz,qw\n".into(), |table, row| table + &row)
}

/// True poses, and edges that join each to the next few.
pub struct Scene {
    pub truth: Vec<Pose>,
    pub edges: Vec<([usize; 2], Pose)>,
}

impl Scene {
    pub fn new(nodes: usize, reach: usize, convention: &str, noise: f64) -> Self {
        let truth = Pose::random(nodes, 1.0, 3.0, 1);
        let pairs = (0..nodes).flat_map(|i| (i + 1..nodes).take(reach).map(move |j| [i, j]));
        let measure = |([i, j], error): ([usize; 2], Pose)| {
            ([i, j], Pose::ratio(convention, truth[i], truth[j]).times(error))
        };
        let edges = pairs.zip(Pose::random(nodes * reach, noise, noise, 2)).map(measure).collect();
        Self { truth, edges }
    }

    pub fn edge(&mut self, ends: [usize; 2]) -> &mut Pose {
        &mut self.edges.iter_mut().find(|edge| edge.0 == ends).unwrap().1
    }

    /// The cost of world-from-body `poses`, under one weight for the rotations and one for the positions.
    pub fn cost(&self, poses: &[Pose], [kappa, tau]: [f64; 2]) -> f64 {
        let cost = |&([i, j], measured): &([usize; 2], Pose)| {
            let [turned, moved] = poses[i].times(measured).squared_distances(poses[j]);
            kappa * turned + tau * moved
        };
        self.edges.iter().map(cost).sum()
    }

    pub fn table(&self) -> String {
        let rows = self.edges.iter().map(|([i, j], pose)| format!("{i},{j},{}\n", pose.text(",")));
        rows.fold("i,j,x,y,z,qx,qy,qz,qw\n".into(), |table, row| table + &row)
    }

    /// A g2o file in which only the `known` vertices have their true poses.
    pub fn g2o(&self, known: &[usize]) -> String {
        let vertices = self.truth.iter().enumerate().map(|(node, pose)| {
            let pose = if known.contains(&node) { pose.text(" ") } else { "0 0 0 0 0 0 1".into() };
            format!("VERTEX_SE3:QUAT {node} {pose}\n")
        });
        let edges = self
            .edges
            .iter()
            .map(|([i, j], pose)| format!("EDGE_SE3:QUAT {i} {j} {}\n", pose.text(" ")));
        vertices.chain(edges).collect()
    }

    /// Open3D's JSON for edges that measure `invj_i`. Only the first node has its true pose, and
    /// only consecutive scans are certain.
    pub fn open3d(&self) -> Value {
        let identity = |size: usize| -> Vec<_> {
            (0..size * size).map(|place| f64::from(place % (size + 1) == 0)).collect()
        };
        let versioned = |class: &str, mut object: Value| {
            object["class_name"] = class.into();
            object["version_major"] = 1.into();
            object["version_minor"] = 0.into();
            object
        };
        let node = |node| {
            let pose = if node == 0 { self.truth[0].columns() } else { identity(4) };
            versioned("PoseGraphNode", json!({ "pose": pose }))
        };
        let edge = |&([i, j], pose): &([usize; 2], Pose)| {
            let fields = json!({
                "source_node_id": i,
                "target_node_id": j,
                "uncertain": j != i + 1,
                "confidence": 1.0,
                "transformation": pose.columns(),
                "information": identity(6),
            });
            versioned("PoseGraphEdge", fields)
        };
        let nodes: Vec<_> = (0..self.truth.len()).map(node).collect();
        let edges: Vec<_> = self.edges.iter().map(edge).collect();
        versioned("PoseGraph", json!({ "nodes": nodes, "edges": edges }))
    }
}
