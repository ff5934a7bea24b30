//! Nodes, edges and numbers as messages show them.

use synch_io::Dataset;

/// How many nodes a message names.
const NAMED_NODES: usize = 5;

/// The labels of the first few `nodes`.
pub(super) fn name_nodes(dataset: &Dataset, nodes: &[usize]) -> String {
    let name = |&node: &usize| dataset.labels.get(node).escape_debug().to_string();
    let named = nodes.iter().take(NAMED_NODES).map(name);
    let named: Vec<_> = named.chain((nodes.len() > NAMED_NODES).then(|| "…".into())).collect();
    named.join(", ")
}

/// An edge by the labels of its nodes.
pub(super) fn describe_edge(dataset: &Dataset, edge: usize) -> String {
    let [i, j] = dataset.edges[edge].map(|node| dataset.labels.get(node as usize));
    format!("({}, {})", i.escape_debug(), j.escape_debug())
}

/// A number rounded to some significant digits, with an exponent only if it is very large or small.
pub(crate) fn figure(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
