//! An axis that is linear or logarithmic as its values require.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

/// Positive values that span more than this factor get a logarithmic axis.
const LOGARITHMIC_SPAN: f64 = 5.0;

/// The room left at each end, as a share of the values' span.
const MARGIN: f64 = 0.05;

const TICKS: usize = 7;

pub(super) struct Axis {
    logarithmic: bool,
    /// The ends, as powers of ten on a logarithmic axis.
    ends: [f64; 2],
}

impl Axis {
    /// An axis for values with their errors.
    pub(super) fn around(values: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let [least, most] = extent(values.clone().map(|(value, _)| value));
        let logarithmic = least > 0.0 && most > LOGARITHMIC_SPAN * least;
        let axis = Self { logarithmic, ends: [0.0; 2] };
        // A bar that reaches down to about zero runs off a logarithmic axis.
        let floor = if logarithmic { least / 3.0 } else { f64::NEG_INFINITY };
        let bars = values.flat_map(|(value, error)| [(value - error).max(floor), value + error]);
        let [low, high] = extent(bars.map(|value| axis.position(value)));
        let size = low.abs().max(high.abs());
        let margin = (MARGIN * (high - low)).max(if size > 0.0 { 1e-2 * size } else { 1.0 });
        Self { ends: [low - margin, high + margin], ..axis }
    }

    fn position(&self, value: f64) -> f64 {
        if self.logarithmic { value.max(f64::MIN_POSITIVE).log10() } else { value }
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, &value: &f64, (first, last): (i32, i32)) -> i32 {
        let [low, high] = self.ends;
        let share = ((self.position(value) - low) / (high - low)).clamp(0.0, 1.0);
        first + (share * f64::from(last - first)).round() as i32
    }

    fn key_points<H: KeyPointHint>(&self, _: H) -> Vec<f64> {
        let [low, high] = self.ends;
        if !self.logarithmic {
            return RangedCoordf64::from(low..high).key_points(TICKS + 2);
        }
        let multiples: &[f64] = if high - low < 2.8 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let step = ((high - low) / TICKS as f64).ceil() as usize;
        let decades = (low.floor() as i32..=high.ceil() as i32).step_by(step.max(1));
        let ticks =
            decades.flat_map(|decade| multiples.iter().map(move |m| m * 10_f64.powi(decade)));
        ticks.filter(|tick| self.range().contains(tick)).collect()
    }

    fn range(&self) -> Range<f64> {
        let [low, high] =
            self.ends.map(|end| if self.logarithmic { 10_f64.powf(end) } else { end });
        low..high
    }
}

/// A tick's value without the noise of rounding.
pub(super) fn label(value: &f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(*value);
    if rounded == 0.0 || (1e-3..1e5).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The least and the greatest; zeros if there are none.
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let ends = values.map(|value| [value; 2]).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
    ends.unwrap_or_default()
}
