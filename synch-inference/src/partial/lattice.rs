//! The Gauss–Newton matrix of some edges: a Laplacian whose weights are their information.

use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Components, Topology, Tuning, price_of_exact_factor, vector};

use super::information::Information;

/// The share of each node's information that is added, since the matrix may be singular.
const SHIFT: f64 = 1e-12;
/// The squared relative residual at which conjugate gradients stop, and their most iterations.
const SOLVED: (f64, usize) = (1e-20, 2000);

/// Each free node has a *joint*. The held ones share the ground, joint zero, and every component has one.
pub(super) struct Lattice {
    freedom: usize,
    pub joints: Vec<u32>,
    topology: Topology,
    diagonal: Vec<f64>,
    /// Each link's `H`, or zero at the ground.
    couplings: Vec<f64>,
    /// The edges that join two joints, by their places in the information.
    pub links: Vec<usize>,
}

/// Blocks of the inverse matrix, for unit noise.
pub(super) struct Covariance {
    /// For each joint.
    pub of_joints: Vec<f64>,
    /// For each link, that of the difference of its ends.
    pub of_links: Vec<f64>,
}

impl Lattice {
    /// Each edge's information is multiplied by its one of the `factors`. Nodes of one `body` move together.
    pub fn new(
        information: &Information,
        factors: &[f64],
        bodies: &Components,
        held: &[usize],
        tuning: Tuning,
    ) -> Self {
        let (freedom, length) = (information.freedom, information.freedom.pow(2));
        let mut numbers = vec![1; bodies.count()];
        held.iter().for_each(|&node| numbers[bodies.labels()[node] as usize] = 0);
        let mut count = 1;
        numbers
            .iter_mut()
            .filter(|number| **number > 0)
            .for_each(|number| (*number, count) = (count, count + 1));
        let joints: Vec<u32> = bodies.labels().iter().map(|&body| numbers[body as usize]).collect();
        let (mut ends, mut links, mut couplings) = (Vec::new(), Vec::new(), Vec::new());
        let mut diagonal = vec![0.0; count as usize * length];
        for (place, pair) in
            information.ends.iter().map(|ends| ends.map(|node| joints[node as usize])).enumerate()
        {
            if pair[0] != pair[1] {
                let (matrix, factor) = (information.matrix(place), factors[place]);
                pair.iter().for_each(|&joint| {
                    block::add_scaled(factor, matrix, at_mut(&mut diagonal, length, joint as usize))
                });
                couplings.extend(
                    matrix.iter().map(|entry| entry * factor * f64::from(!pair.contains(&0))),
                );
                ends.push(pair);
                links.push(place);
            }
        }
        for entries in diagonal.chunks_exact_mut(length) {
            block::shift(freedom, (SHIFT * block::trace(freedom, entries)).max(1e-150), entries);
        }
        Self {
            freedom,
            joints,
            topology: Topology::new(count as usize, ends.into(), tuning),
            diagonal,
            couplings,
            links,
        }
    }

    /// From `dense` edges per node on, each node's own edges are taken to settle its error. `None` for a
    /// thinner graph that neither factorises nor is well connected.
    pub fn covariance(&self, dense: usize) -> Option<Covariance> {
        let is_dense = self.links.len() >= dense * self.topology.nodes();
        let has_factor = !is_dense && price_of_exact_factor(&self.topology, self.freedom).is_some();
        match self.freedom {
            3 if has_factor => self.inverted::<3>(),
            4 if has_factor => self.inverted::<4>(),
            6 if has_factor => self.inverted::<6>(),
            _ => (is_dense || self.topology.is_shallow()).then(|| self.local_covariance()),
        }
    }

    fn inverted<const F: usize>(&self) -> Option<Covariance> {
        let mut inverse = self.topology.invert::<F>(&self.diagonal, &self.couplings)?;
        inverse.at_nodes[0] = [[0.0; F]; F];
        let of_link = |(&[i, j], between): (&[u32; 2], &[[f64; F]; F])| {
            let (first, second, between) =
                (inverse.at_nodes[i as usize], inverse.at_nodes[j as usize], *between);
            (0..F * F)
                .map(|k| (k / F, k % F))
                .map(move |(r, c)| first[r][c] + second[r][c] - between[r][c] - between[c][r])
        };
        let of_links =
            self.topology.ends().iter().zip(&inverse.on_edges).flat_map(of_link).collect();
        Some(Covariance { of_joints: inverse.at_nodes.into_flattened().into_flattened(), of_links })
    }

    /// As if all other nodes were exact.
    fn local_covariance(&self) -> Covariance {
        let (length, own) = (self.freedom.pow(2), self.inverse_diagonal());
        let sums = |pairs: &[[u32; 2]]| {
            let mut sums = vec![0.0; pairs.len() * length];
            for (sum, ends) in sums.chunks_exact_mut(length).zip(pairs) {
                ends.iter()
                    .for_each(|&end| block::add_scaled(1.0, at(&own, length, end as usize), sum));
            }
            sums
        };
        let mut of_joints =
            sums(&Vec::from_iter((0..self.topology.nodes() as u32).map(|joint| [0, joint])));
        of_joints[..length].fill(0.0);
        Covariance { of_joints, of_links: sums(self.topology.ends()) }
    }

    fn inverse_diagonal(&self) -> Vec<f64> {
        let (f, mut inverses) = (self.freedom, self.diagonal.clone());
        let mut root = vec![0.0; f * f];
        for entries in inverses.chunks_exact_mut(f * f) {
            match block::inverse_root(f, entries, &mut root) {
                Some(()) => block::adjoint_mul([f; 3], &root, &root, entries),
                None => entries.fill(0.0),
            }
        }
        inverses
    }

    /// The part of a random move of the joints that costs nothing.
    pub fn free_move(&self) -> Vec<f64> {
        let f = self.freedom;
        let mut x = vec![0.0; self.topology.nodes() * f];
        vector::fill_random(1, &mut x[f..]);
        let is_cheap = price_of_exact_factor(&self.topology, f)
            .is_some_and(|price| price <= SOLVED.1 as f64 / 10.0);
        let factor = (!self.topology.is_shallow() && is_cheap)
            .then(|| self.topology.factorise(f, &self.diagonal, &self.couplings))
            .flatten();
        let inverses = self.inverse_diagonal();
        let precondition = |r: &[f64]| {
            let mut z = r.to_vec();
            match &factor {
                Some(factor) => factor.solve(1, &mut z),
                None => vector::multiply_blocks(f, &inverses, false, r, None, &mut z),
            }
            z
        };
        // Conjugate gradients take the move down to the least cost, and leave its free part alone.
        let (mut r, mut p) = (self.product(&x), vec![0.0; x.len()]);
        let (goal, mut last) = (SOLVED.0 * vector::dot(&x, &r), f64::INFINITY);
        for _ in 0..SOLVED.1 {
            let z = precondition(&r);
            let rz = vector::dot(&r, &z);
            vector::combine(1.0, &z, rz / last, &mut p);
            let image = self.product(&p);
            let curvature = vector::dot(&p, &image);
            if rz <= goal || curvature <= 10.0 * SHIFT * vector::dot(&p, &p) {
                break;
            }
            vector::combine(-rz / curvature, &p, 1.0, &mut x);
            vector::combine(-rz / curvature, &image, 1.0, &mut r);
            last = rz;
        }
        x
    }

    /// The matrix without its shift, times `x`.
    fn product(&self, x: &[f64]) -> Vec<f64> {
        let (f, mut y) = (self.freedom, vec![0.0; x.len()]);
        vector::multiply_blocks(f, &self.diagonal, false, x, None, &mut y);
        for ((entries, x), y) in
            self.diagonal.chunks_exact(f * f).zip(x.chunks_exact(f)).zip(y.chunks_exact_mut(f))
        {
            block::add_scaled(-SHIFT * block::trace(f, entries), x, y);
        }
        for (&[i, j], coupling) in
            self.topology.ends().iter().zip(self.couplings.chunks_exact(f * f))
        {
            for [to, from] in [[i as usize, j as usize], [j as usize, i as usize]] {
                block::add_product(
                    [f, f, 1],
                    |r, c| -coupling[r * f + c],
                    at(x, f, from),
                    at_mut(&mut y, f, to),
                );
            }
        }
        y
    }
}

/// The `held` nodes, and for each of the `components` that has none, its node of the highest `rank`.
pub(super) fn with_origins(
    components: &Components,
    held: &[usize],
    rank: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let labels = components.labels();
    let mut origins: Vec<Option<usize>> = vec![None; components.count()];
    for (node, &label) in labels.iter().enumerate() {
        let origin = origins[label as usize].get_or_insert(node);
        if rank(node) > rank(*origin) {
            *origin = node;
        }
    }
    held.iter().for_each(|&node| origins[labels[node] as usize] = None);
    held.iter().copied().chain(origins.into_iter().flatten()).collect()
}

/// Each of so many nodes by itself.
pub(super) fn apart(nodes: usize) -> Components {
    Components::new(nodes, [])
}
