//! Moving each piece of a graph by its own element.

use synch_linalg::{Components, Field, block, with_size};

/// Every block times its component's shift.
pub(crate) fn shifted<T: Field>(
    d: usize,
    blocks: &[T],
    components: &Components,
    shifts: &[T],
) -> Vec<T> {
    let mut moved = blocks.to_vec();
    with_size!(d => for (node, &label) in components.labels().iter().enumerate() {
        let (own, shift) = (block::at(blocks, d * d, node), block::at(shifts, d * d, label as usize));
        block::mul([d; 3], own, shift, block::at_mut(&mut moved, d * d, node));
    });
    moved
}
