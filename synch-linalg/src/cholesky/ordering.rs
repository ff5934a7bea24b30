//! The order in which a graph's nodes are eliminated.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

use crate::Buckets;

/// An edge's weight and block.
pub(crate) type EdgeBlocks<'a, T> = dyn Fn(usize) -> (f64, &'a [T]) + Sync + 'a;

/// A fill-reducing order of a graph's nodes.
pub(crate) struct Ordering {
    /// The node eliminated at each step.
    pub order: Vec<u32>,
    /// For each step, its edges to earlier steps.
    pub links: Buckets<Link>,
    /// About the number of blocks in a factor.
    pub fill: f64,
    /// About the number of block products that a factorisation takes.
    pub work: f64,
}

/// An edge from the node of a step to that of an earlier one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link {
    pub earlier: u32,
    pub edge: u32,
    /// Whether the earlier node is the edge's first end.
    pub forward: bool,
}

impl Ordering {
    /// By approximate minimum degree. `None` if the graph is too large for that.
    pub(super) fn new(nodes: usize, ends: &[[u32; 2]]) -> Option<Self> {
        let edges = (0..).zip(ends);
        let upper = Buckets::new(nodes, edges.clone().map(|(_, &[i, j])| (i.max(j), i.min(j))));
        let pattern = SymbolicSparseColMatRef::new_unsorted_checked(
            nodes,
            nodes,
            &upper.offsets,
            None,
            &upper.items,
        );
        let (mut order, mut step_of) = (vec![0; nodes], vec![0; nodes]);
        let scratch = amd::order_maybe_unsorted_scratch::<u32>(nodes, upper.items.len());
        let mut memory = MemBuffer::try_new(scratch).ok()?;
        let counts = amd::order_maybe_unsorted(
            &mut order,
            &mut step_of,
            pattern,
            Default::default(),
            MemStack::new(&mut memory),
        )
        .ok()?;
        let link = |(edge, ends): (u32, &[u32; 2])| {
            let [i, j] = ends.map(|node| step_of[node as usize]);
            (i.max(j), Link { earlier: i.min(j), edge, forward: i < j })
        };
        Some(Self {
            links: Buckets::new(nodes, edges.map(link)),
            order,
            fill: counts.n_div + nodes as f64,
            work: counts.n_div + counts.n_mult_subs_ldl,
        })
    }
}
