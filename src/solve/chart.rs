//! A picture of a solution's positions, residuals and errors.

use synch_io::AngleUnit;
use synch_traits::Error;

use super::Solution;
use crate::plot::{Chart, Figure, Point, Series};

/// The points on one curve.
const POINTS: usize = 60;

/// Values below this share of the largest are exact fits, which would stretch a logarithmic axis.
const NEGLIGIBLE: f64 = 1e-7;

impl Solution {
    /// A pose graph's trajectory, the distribution of the residuals and, if they were found, those
    /// of the nodes' errors.
    pub fn figure(&self, title: &str) -> Result<Figure, Error> {
        let (mut kept, mut rejected) = (Vec::new(), Vec::new());
        for (edge, residual) in self.residuals().into_iter().enumerate() {
            if self.is_rejected(edge) {
                rejected.push(residual);
            } else if self.counts(edge) {
                kept.push(residual);
            }
        }
        let mut charts = Vec::from_iter(self.poses()?.map(|poses| self.trajectory(&poses)));
        charts.push(Chart {
            title: "Residuals".into(),
            x_label: "residual (Frobenius norm)".into(),
            y_label: "edges with at least this residual".into(),
            series: vec![tail("kept edges", kept), tail("rejected edges", rejected)],
        });
        let unit = match self.error_unit() {
            Some(AngleUnit::Degrees) => "degrees",
            Some(AngleUnit::Radians) => "radians",
            None => "Frobenius norm",
        };
        let errors = [
            (&self.std_errors, "Standard errors", format!("standard error ({unit})")),
            (&self.position_errors, "Errors in position", "standard error of the position".into()),
        ];
        charts.extend(errors.into_iter().filter_map(|(errors, title, x_label)| {
            Some(Chart {
                title: title.into(),
                x_label,
                y_label: "nodes with at least this error".into(),
                series: vec![tail("nodes", errors.clone()?)],
            })
        }));
        let rows =
            if charts.len() > 3 { charts.chunks(2).map(Vec::from).collect() } else { vec![charts] };
        Ok(Figure { title: title.into(), charts: rows })
    }
}

/// How many values reach each level. The counts grow geometrically, so the worst few all show.
fn tail(name: &str, mut values: Vec<f64>) -> Series {
    values.sort_unstable_by(|a, b| b.total_cmp(a));
    let floor = values.first().map_or(0.0, |largest| largest * NEGLIGIBLE);
    values.retain(|&value| value >= floor);
    let (total, steps) =
        (values.len() as f64, (0..=POINTS).map(|step| step as f64 / POINTS as f64));
    let mut counts: Vec<_> = steps.map(|step| total.powf(step).round() as usize).collect();
    counts.dedup();
    let point = |&count: &usize| {
        Some(Point { x: *values.get(count.checked_sub(1)?)?, y: count as f64, error: 0.0 })
    };
    Series::measured(name, counts.iter().rev().filter_map(point))
}
