//! The sizes past which input is refused.

use crate::{CompactGroup, Error};

/// The most nodes in one problem.
pub const MAX_NODES: usize = 200_000_000;

/// The most edges in one problem.
pub const MAX_EDGES: usize = 1_000_000_000;

/// The largest size `d` of a group's matrices.
pub const MAX_DIM: usize = 256;

/// The largest size of an entry of a measurement, which leaves room to square and sum them.
pub const MAX_ENTRY: f64 = 1e100;

/// More threads than this only exhaust the system's memory.
pub const MAX_THREADS: usize = 1024;

/// An error unless the size of the group's matrices is from 1 to [`MAX_DIM`], and fits any
/// structure that it declares.
pub fn check_group(group: &impl CompactGroup) -> Result<(), Error> {
    let d = group.dim();
    if d == 0 {
        return Err(Error::parameter("the group's matrix size", 0, "at least 1"));
    }
    Error::check_limit("rows in a block", d as u128, MAX_DIM)?;
    group.structure().filter(|structure| !structure.fits(d)).map_or(Ok(()), |structure| {
        let expected = "one that fits the size and the scalars of its matrices";
        Err(Error::parameter("the group's structure", format!("{structure:?}"), expected))
    })
}
