use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::linalg::block;
use groupsynch::models::{Graph, Instance, Model, Noise};
use groupsynch::{AnyGroup, Assignment, CompactGroup, Field, Measurements};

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
