//! The symbolic factorisation.

use std::sync::Arc;

use super::ordering::Ordering;
use crate::Buckets;

/// Where the factor has blocks below its diagonal.
pub(crate) struct Pattern {
    /// Each row's columns, every one after those that it depends on.
    pub rows: Buckets<u32>,
    /// Each column's rows, in increasing order.
    pub columns: Arc<Buckets<u32>>,
}

impl Pattern {
    pub(super) fn new(ordering: &Ordering) -> Self {
        const NONE: u32 = u32::MAX;
        let steps = ordering.order.len();
        let (mut parent, mut seen_in) = (vec![NONE; steps], vec![NONE; steps]);
        let mut rows = Buckets::with_capacity(ordering.fill as usize);
        for step in 0..steps as u32 {
            seen_in[step as usize] = step;
            let start = rows.items.len();
            // A row holds the paths up the elimination tree from its links; later paths end on
            // earlier ones, so they must come first.
            for link in ordering.links.get(step as usize) {
                let (path, mut column) = (rows.items.len(), link.earlier as usize);
                while seen_in[column] != step {
                    seen_in[column] = step;
                    rows.items.push(column as u32);
                    parent[column] = parent[column].min(step);
                    column = parent[column] as usize;
                }
                rows.items[path..].reverse();
            }
            rows.items[start..].reverse();
            rows.close_list();
        }
        let entries = (0..steps)
            .flat_map(|row| rows.get(row).iter().map(move |&column| (column, row as u32)));
        Self { columns: Arc::new(Buckets::new(steps, entries)), rows }
    }
}
