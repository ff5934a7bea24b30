//! Gravity readings that disagree with the edges.

use synch_io::Dataset;

use super::finding::Diagnosis;
use crate::solve::fit::CameraFit;
use crate::solve::wording::{figure, name_nodes};

/// A mean miss in radians that is no sensor's. Unrelated directions give π/2.
const IMPLAUSIBLE_MISS: f64 = 0.4;

const ADVICE: &str = "each must be the direction down in its node's own frame";

pub(super) fn check(dataset: &Dataset, fit: &CameraFit) -> Option<Diagnosis> {
    if let Some(miss) = fit.gravity_miss.filter(|&miss| miss > IMPLAUSIBLE_MISS) {
        return Some(Diagnosis::doubt(format!(
            "the gravity readings miss the vertical that was found by {}° on average; {ADVICE}",
            figure(miss.to_degrees(), 3)
        )));
    }
    let (rejected, kept) = (fit.rejected_readings.len(), fit.kept_readings.len());
    let text = format!(
        "gravity readings rejected for disagreeing with the edges: {rejected} of {} ({})",
        rejected + kept,
        name_nodes(dataset, &fit.rejected_readings)
    );
    match rejected {
        0 => None,
        _ if rejected < kept => Some(Diagnosis { text, affects_result: false }),
        _ => Some(Diagnosis::doubt(format!("{text}; {ADVICE}"))),
    }
}
