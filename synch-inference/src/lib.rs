//! What can be believed of a groupsynch estimate: outliers, anchors and standard errors.

mod anchors;
mod chance;
mod copies;
mod outliers;
mod size;
mod standard_errors;
mod variances;

pub use anchors::{AnchorConflict, Anchored, anchor_conflict};
pub use outliers::RejectOutliers;
pub use standard_errors::{StandardErrors, standard_errors};
pub use variances::{Reference, Variances, risk_constant};
