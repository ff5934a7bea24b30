//! What can be believed of a groupsynch estimate: outliers, anchors and standard errors.

mod anchors;
mod chance;
mod copies;
mod outliers;
mod partial;
mod review;
mod size;
mod standard_errors;
mod variances;

pub use anchors::{AnchorConflict, Anchored, anchor_conflict};
pub use outliers::RejectOutliers;
pub use partial::{
    Hearing, Suspicion, exchange_outliers, hear, noise_variance, overcrowded, unpinned_nodes,
};
pub use standard_errors::standard_errors;
pub use variances::{Reference, StandardErrors, Variances, risk_constant};
