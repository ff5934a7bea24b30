//! The order in which a graph's nodes are eliminated, and the pattern of the factor.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::amd;

/// A fill-reducing order of a graph's nodes. It is found once, on the n×n graph, and serves every
/// matrix on that graph whatever its blocks and weights.
pub struct Elimination {
    /// The node eliminated at each step.
    pub(super) order: Vec<u32>,
    /// For each step, its edges to earlier steps.
    pub(super) links: Buckets<Link>,
    pub(super) plans: super::Plans,
    complete: bool,
    fill: f64,
    work: f64,
}

/// An edge from the node of a step to that of an earlier one.
#[derive(Clone, Copy, Default)]
pub(super) struct Link {
    pub earlier: u32,
    pub edge: u32,
    /// Whether the earlier node is the edge's first end.
    pub forward: bool,
}

/// Lists stored end to end.
pub(super) struct Buckets<T> {
    pub offsets: Vec<u32>,
    pub items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Sorts items by their keys, which are below `count`, keeping their order otherwise.
    pub(super) fn new(count: usize, keyed: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut offsets = vec![0; count + 2];
        keyed.clone().for_each(|(key, _)| offsets[key as usize + 2] += 1);
        (2..count + 2).for_each(|key| offsets[key] += offsets[key - 1]);
        let mut items = vec![T::default(); offsets[count + 1] as usize];
        for (key, item) in keyed {
            items[offsets[key as usize + 1] as usize] = item;
            offsets[key as usize + 1] += 1;
        }
        offsets.pop();
        Self { offsets, items }
    }

    #[inline(always)]
    pub(super) fn range(&self, key: usize) -> std::ops::Range<usize> {
        self.offsets[key] as usize..self.offsets[key + 1] as usize
    }

    #[inline(always)]
    pub(super) fn get(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }
}

impl Elimination {
    /// Orders the graph of the `kept` edges, or of all, by approximate minimum degree.
    /// `None` if it is too large for that.
    pub fn new(nodes: usize, ends: &[[u32; 2]], kept: Option<&[bool]>) -> Option<Self> {
        let edges =
            (0..).zip(ends).filter(|&(edge, _)| kept.is_none_or(|kept| kept[edge as usize]));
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
            plans: Default::default(),
            complete: upper.items.len() == ends.len(),
            fill: counts.n_div + nodes as f64,
            work: counts.n_div + counts.n_mult_subs_ldl,
        })
    }

    /// Whether every edge takes part, so that a factor is exact.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// About the number of blocks in a factor.
    pub fn fill(&self) -> f64 {
        self.fill
    }

    /// About the number of block products that a factorisation takes.
    pub fn work(&self) -> f64 {
        self.work
    }
}
