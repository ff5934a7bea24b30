//! Readings of gravity.

/// The direction "down" at some nodes, each in the node's own frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GravityTable {
    /// The label of each reading's node.
    pub labels: Vec<String>,
    /// Each reading. The readers scale them to unit length.
    pub directions: Vec<[f64; 3]>,
    /// The standard deviation of each reading in radians, if the source gives them.
    pub sigmas: Option<Vec<f64>>,
}

/// A finite vector at unit length, unless it is zero.
pub(crate) fn direction(vector: [f64; 3]) -> Option<[f64; 3]> {
    // Scaled first, since the length itself may overflow or be subnormal.
    let largest = vector.iter().fold(0.0, |largest, part| part.abs().max(largest));
    let scaled = vector.map(|part| part / largest);
    let length = scaled.iter().map(|part| part * part).sum::<f64>().sqrt();
    (largest > 0.0).then(|| scaled.map(|part| part / length))
}
