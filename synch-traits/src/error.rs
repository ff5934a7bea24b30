//! What can go wrong in building or solving a problem.

/// An error from building measurements or running an estimator.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("edge {edge} has weight {weight}; weights must be finite and not negative")]
    InvalidWeight { edge: usize, weight: f64 },
    #[error(
        "edge {edge} has the entry {value:e}; entries must be finite and at most 1e100 in size"
    )]
    InvalidEntry { edge: usize, value: f64 },
    #[error("edge {edge} names node {node}, but there are only {nodes} nodes")]
    NodeOutOfRange { edge: usize, node: usize, nodes: usize },
    #[error("the block of node {node} is {distance:.3e} away from the group")]
    NotInGroup { node: usize, distance: f64 },
    #[error("found {found} {what} where {expected} are needed")]
    WrongSize { what: &'static str, found: usize, expected: usize },
    #[error("{name} is {value}; it must be {expected}")]
    InvalidParameter { name: &'static str, value: String, expected: &'static str },
    #[error("{found} {what} are past the limit of {limit}")]
    TooLarge { what: &'static str, found: u128, limit: u128 },
    #[error("{bytes} bytes of memory are needed, and the system has refused them")]
    OutOfMemory { bytes: usize },
    /// The observer asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// For estimators written elsewhere.
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// An [`Error::InvalidParameter`] that quotes `value`.
    pub fn parameter(name: &'static str, value: impl ToString, expected: &'static str) -> Self {
        Self::InvalidParameter { name, value: value.to_string(), expected }
    }

    /// [`Error::WrongSize`] unless the two counts agree.
    pub fn check_size(what: &'static str, found: usize, expected: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::WrongSize { what, found, expected }) }
    }

    /// [`Error::InvalidParameter`] unless `tolerance` is in [0, 1).
    pub fn check_tolerance(tolerance: f64) -> Result<(), Self> {
        let valid = (0.0..1.0).contains(&tolerance);
        if valid { Ok(()) } else { Err(Self::parameter("the tolerance", tolerance, "in [0, 1)")) }
    }

    /// [`Error::OutOfMemory`] unless the system would grant `bytes` more of it now.
    pub fn check_memory(bytes: usize) -> Result<(), Self> {
        synch_linalg::Buffer::<u8>::try_zeros(bytes).map(drop).ok_or(Self::OutOfMemory { bytes })
    }

    /// [`Error::TooLarge`] if `found` is past `limit`.
    pub fn check_limit(what: &'static str, found: u128, limit: usize) -> Result<(), Self> {
        let limit = limit as u128;
        if found <= limit { Ok(()) } else { Err(Self::TooLarge { what, found, limit }) }
    }
}
