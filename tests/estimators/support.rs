use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::linalg::{block, dense};
use groupsynch::models::{Graph, Instance, Model, Noise};
use groupsynch::{AnyGroup, Assignment, CompactGroup, Field, Measurements};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Edges = Vec<[u32; 2]>;

/// Calls a function that is generic over the scalar with each named group.
macro_rules! for_groups {
    ($names:expr, $check:ident $(, $argument:expr)*) => {
        for name in $names.split(' ') {
            match $crate::support::named(name) {
                groupsynch::groups::NamedGroup::Real(group) => $check(group $(, $argument)*),
                groupsynch::groups::NamedGroup::Complex(group) => $check(group $(, $argument)*),
            }
        }
    };
}
pub(crate) use for_groups;

pub fn named(name: &str) -> NamedGroup {
    name.parse::<GroupName>().unwrap().build()
}

pub fn real(name: &str) -> AnyGroup<f64> {
    let NamedGroup::Real(group) = named(name) else { panic!("{name} is complex") };
    group
}

pub fn path(nodes: std::ops::Range<u32>) -> Edges {
    (nodes.start + 1..nodes.end).map(|node| [node - 1, node]).collect()
}

pub fn cycle(nodes: u32) -> Edges {
    (0..nodes).map(|node| [node, (node + 1) % nodes]).collect()
}

pub fn clique(nodes: std::ops::Range<u32>) -> Edges {
    nodes.clone().flat_map(|i| (i + 1..nodes.end).map(move |j| [i, j])).collect()
}

pub fn lattice(sides: &[u32]) -> Edges {
    let (nodes, mut stride, mut edges) = (sides.iter().product(), 1, Vec::new());
    for &side in sides {
        edges.extend(
            (0..nodes)
                .filter(|node| node / stride % side + 1 < side)
                .map(|node| [node, node + stride]),
        );
        stride *= side;
    }
    edges
}

pub fn on_edges<T: Field>(
    group: &AnyGroup<T>,
    edges: &Edges,
    noise: Noise,
    seed: u64,
) -> Instance<AnyGroup<T>> {
    let nodes = *edges.as_flattened().iter().max().unwrap() as usize + 1;
    Model::new(group.clone(), Graph::from_edges(nodes, edges.clone()), noise).sample(seed).unwrap()
}

/// The matrix `X`, by rows.
pub fn dense_matrix<T: Field>(data: &Measurements<AnyGroup<T>>) -> Vec<T> {
    let d = data.group().dim();
    let (size, mut matrix) = (data.nodes() * d, vec![T::ZERO; (data.nodes() * d).pow(2)]);
    for (edge, [i, j], weight) in data.active_edges() {
        for (r, c) in (0..d * d).map(|k| (k / d, k % d)) {
            let (row, column) = (i as usize * d + r, j as usize * d + c);
            let entry = block::view(d, data.block(edge))[(r, c)] * weight;
            matrix[row * size + column] += entry;
            matrix[column * size + row] += entry.conjugate();
        }
    }
    matrix
}

/// `A^power` for a positive definite block.
fn power<T: Field>(d: usize, a: &[T], power: f64) -> Vec<T> {
    let eigen = dense::eigen(d, a).unwrap();
    let scaled: Vec<T> =
        (0..d * d).map(|k| eigen.vectors[k] * eigen.values[k % d].powf(power)).collect();
    let mut result = scaled.clone();
    block::mul_adjoint([d; 3], &scaled, &eigen.vectors, &mut result);
    result
}

/// `D^-½` as a dense matrix.
pub fn dense_normaliser<T: Field>(data: &Measurements<AnyGroup<T>>) -> Vec<T> {
    let (d, nodes) = (data.group().dim(), data.nodes());
    let (mut sums, mut square) = (vec![vec![T::ZERO; d * d]; nodes], vec![T::ZERO; d * d]);
    for (edge, [i, j], weight) in data.active_edges() {
        block::mul_adjoint([d; 3], data.block(edge), data.block(edge), &mut square);
        block::add_scaled(weight, &power(d, &square, 0.5), &mut sums[i as usize]);
        block::adjoint_mul([d; 3], data.block(edge), data.block(edge), &mut square);
        block::add_scaled(weight, &power(d, &square, 0.5), &mut sums[j as usize]);
    }
    let mut whole = vec![T::ZERO; (nodes * d).pow(2)];
    for (node, sum) in sums.iter().enumerate() {
        for (k, entry) in power(d, sum, -0.5).into_iter().enumerate() {
            whole[(node * d + k / d) * nodes * d + node * d + k % d] = entry;
        }
    }
    whole
}

/// The spectral estimate from a dense eigendecomposition.
pub struct DenseSpectral<T: Field> {
    pub assignment: Assignment<AnyGroup<T>>,
    pub gap: f64,
    /// The least singular value of any node's block of the eigenvectors.
    pub smallest: f64,
}

impl<T: Field> DenseSpectral<T> {
    /// For O(d) or U(d), with `scaling` on both sides of `X`.
    pub fn new(data: &Measurements<AnyGroup<T>>, scaling: &[T]) -> Self {
        let d = data.group().dim();
        let size = data.nodes() * d;
        let times = |a: &[T], b: &[T]| {
            let mut product = vec![T::ZERO; b.len()];
            dense::add_product([size, size, b.len() / size], 1.0, a, false, b, &mut product);
            product
        };
        let eigen =
            dense::eigen(size, &times(scaling, &times(&dense_matrix(data), scaling))).unwrap();
        let top: Vec<T> = eigen.vectors.chunks(size).flat_map(|row| &row[..d]).copied().collect();
        let least = |entries| dense::svd(d, d, entries).unwrap().values[d - 1];
        Self {
            assignment: Assignment::rounded(data.group().clone(), times(scaling, &top)).unwrap(),
            gap: eigen.values[d - 1] - eigen.values[d],
            smallest: top.chunks(d * d).map(least).fold(1.0, f64::min),
        }
    }
}

/// A cycle with random chords, `per_node` edges to a node in all.
pub fn expander(nodes: std::ops::Range<u32>, per_node: u32, rng: &mut impl Rng) -> Edges {
    let count = nodes.len() as u32;
    let chord = |k| [k % count, (k + rng.random_range(1..count)) % count];
    let edges = (0..count * (per_node - 1)).map(chord).chain(cycle(count));
    edges.map(|ends| ends.map(|end| end + nodes.start)).collect()
}

/// Clusters of `size` nodes, and last one edge from each to the next.
pub fn ring_of_clusters(count: u32, size: u32, per_node: u32, rng: &mut impl Rng) -> Edges {
    let inside: Edges =
        (0..count).flat_map(|k| expander(k * size..(k + 1) * size, per_node, rng)).collect();
    inside.into_iter().chain((0..count).map(|k| [k * size, (k + 1) % count * size + 1])).collect()
}

pub fn generator(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Noiseless identities on a cycle, and the local minimum that winds once around it.
pub fn twisted_cycle<T: Field>(
    group: &AnyGroup<T>,
    nodes: u32,
) -> (Measurements<AnyGroup<T>>, Assignment<AnyGroup<T>>) {
    let d = group.dim();
    let data = Measurements::new(
        group.clone(),
        nodes as usize,
        cycle(nodes),
        block::identities(d, nodes as usize),
    )
    .unwrap();
    let mut blocks = block::identities::<T>(d, nodes as usize);
    for (node, own) in blocks.chunks_exact_mut(d * d).enumerate() {
        let (sin, cos) = (std::f64::consts::TAU * node as f64 / f64::from(nodes)).sin_cos();
        if d == 1 {
            own[0] = T::from_parts(cos, sin);
        } else {
            [own[0], own[1], own[d], own[d + 1]] = [cos, -sin, sin, cos].map(T::from_real);
        }
    }
    (data, Assignment::from_blocks(group.clone(), blocks).unwrap())
}

/// The least cost over all signs.
pub fn brute_force(data: &Measurements<AnyGroup<f64>>) -> f64 {
    let cost = |signs: u32| -> f64 {
        let ratio = |[i, j]: [u32; 2]| if (signs >> i ^ signs >> j) & 1 == 0 { 1.0 } else { -1.0 };
        data.active_edges()
            .map(|(edge, ends, weight)| weight * (data.block(edge)[0] - ratio(ends)).powi(2))
            .sum()
    };
    (0..1 << (data.nodes() - 1)).map(cost).fold(f64::INFINITY, f64::min)
}
