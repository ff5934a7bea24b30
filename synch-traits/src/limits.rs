//! The sizes past which input is refused.

/// The most nodes in one problem.
pub const MAX_NODES: usize = 200_000_000;

/// The most edges in one problem.
pub const MAX_EDGES: usize = 1_000_000_000;

/// The largest size `d` of a group's matrices.
pub const MAX_DIM: usize = 256;

/// The largest size of an entry of a measurement, which leaves room to square and sum them.
pub const MAX_ENTRY: f64 = 1e100;
