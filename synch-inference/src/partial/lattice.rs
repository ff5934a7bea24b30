//! The Gauss–Newton matrix of some edges: a Laplacian whose weights are their information.

use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Components, Topology, Tuning, price_of_exact_factor, vector};

use super::information::Information;

/// The share of each node's information that is added, since the matrix may be singular.
const SHIFT: f64 = 1e-12;
/// The squared relative residual at which conjugate gradients stop, and their most iterations.
const SOLVED: (f64, usize) = (1e-20, 2000);
/// The price of a factor, in iterations, up to which it is worth having.
const CHEAP: f64 = 200.0;
/// From so many links per joint, the rest of a well-connected graph adds 3% to an error. From the
/// square of it, under one percent.
const DENSE: usize = 10;
/// A link whose leverages add up to less than this hardly ties the errors of its ends together.
const SLIGHT: f64 = 0.5;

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

    /// Good to a few percent. `None` for a graph that neither factorises nor is well connected.
    pub fn covariance(&self) -> Option<Covariance> {
        let is_local = self.has_links_per_joint(DENSE * DENSE)
            || (self.has_links_per_joint(DENSE)
                && self.topology.is_shallow()
                && !self.has_cheap_factor());
        let has_factor = !is_local && price_of_exact_factor(&self.topology, self.freedom).is_some();
        let local = || (is_local || self.topology.is_shallow()).then(|| self.local_covariance());
        has_factor.then(|| self.exact_covariance()).flatten().or_else(local)
    }

    /// Good enough for leverages, which are wanted in every round of a search. A graph that
    /// fills in has few edges whose leverage the local ones miss.
    pub fn rough_covariance(&self) -> Covariance {
        let has_factor = !self.has_links_per_joint(DENSE) && self.has_cheap_factor();
        let exact = has_factor.then(|| self.exact_covariance()).flatten();
        exact.unwrap_or_else(|| self.local_covariance())
    }

    fn has_links_per_joint(&self, count: usize) -> bool {
        self.links.len() >= count * self.topology.nodes()
    }

    fn has_cheap_factor(&self) -> bool {
        price_of_exact_factor(&self.topology, self.freedom).is_some_and(|price| price <= CHEAP)
    }

    fn exact_covariance(&self) -> Option<Covariance> {
        match self.freedom {
            3 => self.inverted::<3>(),
            4 => self.inverted::<4>(),
            6 => self.inverted::<6>(),
            _ => None,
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
        let (f, length) = (self.freedom, self.freedom.pow(2));
        let (mut own, mut root) = (self.inverse_diagonal(), vec![0.0; length]);
        let mut of_joints = own.clone();
        for entries in of_joints.chunks_exact_mut(length) {
            block::add_scaled(1.0, &own[..length], entries);
        }
        of_joints[..length].fill(0.0);
        own[..length].fill(0.0);
        let (mut of_links, mut rest) = (vec![0.0; self.couplings.len()], vec![0.0; length]);
        let links = self.topology.ends().iter().zip(self.couplings.chunks_exact(length));
        for (sum, (ends, coupling)) in of_links.chunks_exact_mut(length).zip(links) {
            let ends = ends.map(|end| end as usize);
            ends.iter().for_each(|&end| block::add_scaled(1.0, at(&own, length, end), sum));
            if block::inner(sum, coupling) <= SLIGHT {
                continue;
            }
            // The link lies in parallel with the other links of its ends, which are in series.
            sum.fill(0.0);
            for end in ends {
                rest.copy_from_slice(at(&self.diagonal, length, end));
                block::add_scaled(-1.0, coupling, &mut rest);
                invert(f, &mut rest, &mut root);
                block::add_scaled(1.0, &rest, sum);
            }
            invert(f, sum, &mut root);
            block::add_scaled(1.0, coupling, sum);
            invert(f, sum, &mut root);
        }
        Covariance { of_joints, of_links }
    }

    fn inverse_diagonal(&self) -> Vec<f64> {
        let (f, mut inverses) = (self.freedom, self.diagonal.clone());
        let mut root = vec![0.0; f * f];
        inverses.chunks_exact_mut(f * f).for_each(|entries| invert(f, entries, &mut root));
        inverses
    }

    /// The part of a random move of the joints that costs nothing.
    pub fn free_move(&self) -> Vec<f64> {
        let f = self.freedom;
        let mut x = vec![0.0; self.topology.nodes() * f];
        vector::fill_random(1, &mut x[f..]);
        let factor = (!self.topology.is_shallow() && self.has_cheap_factor())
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

/// Inverts a positive definite block, and clears any other.
fn invert(size: usize, entries: &mut [f64], root: &mut [f64]) {
    match block::inverse_root(size, entries, root) {
        Some(()) => block::adjoint_mul([size; 3], root, root, entries),
        None => entries.fill(0.0),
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
