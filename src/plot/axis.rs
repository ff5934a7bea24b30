//! An axis that is linear or logarithmic as its values require.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

use super::look::Scale;

/// Positive values that span more than this factor get a logarithmic axis.
const LOGARITHMIC_SPAN: f64 = 7.0;

/// The room left at each end, as a share of the values' span.
const MARGIN: f64 = 0.05;

const TICKS: usize = 7;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    logarithmic: bool,
    /// The ends, as powers of ten on a logarithmic axis.
    ends: [f64; 2],
}

impl Axis {
    /// An axis for values with their errors.
    pub(super) fn around(mut values: Vec<(f64, f64)>, scale: Option<Scale>) -> Self {
        values.retain(|&(value, _)| value > 0.0 || scale != Some(Scale::Logarithmic));
        let [least, most] = extent(values.iter().map(|&(value, _)| value));
        let is_spread = least > 0.0 && most > LOGARITHMIC_SPAN * least;
        let logarithmic = scale.map_or(is_spread, |scale| scale == Scale::Logarithmic);
        let axis = Self { logarithmic, ends: [0.0; 2] };
        // A bar that reaches down to about zero runs off a logarithmic axis.
        let floor = if logarithmic { least / 3.0 } else { f64::NEG_INFINITY };
        let bars =
            values.iter().flat_map(|(value, error)| [(value - error).max(floor), value + error]);
        let [low, high] = extent(bars.map(|value| axis.position(value)));
        let size = low.abs().max(high.abs());
        let margin = (MARGIN * (high - low)).max(if size > 0.0 { 1e-2 * size } else { 1.0 });
        Self { ends: [low - margin, high + margin], ..axis }
    }

    /// Two linear axes, one of them widened so that a pixel is as long on both.
    pub(super) fn to_one_scale(axes: [Self; 2], pixels: [u32; 2]) -> [Self; 2] {
        let pixels = pixels.map(f64::from);
        let step = |k: usize| (axes[k].ends[1] - axes[k].ends[0]) / pixels[k];
        let step = step(0).max(step(1));
        [0, 1].map(|k| {
            let middle = axes[k].ends[0].midpoint(axes[k].ends[1]);
            Self { ends: [-0.5, 0.5].map(|side| middle + side * step * pixels[k]), ..axes[k] }
        })
    }

    pub(super) fn shows(self, value: f64) -> bool {
        value > 0.0 || !self.logarithmic
    }

    /// One way to write all its ticks.
    pub(super) fn notation(self) -> Notation {
        let ticks = self.ticks();
        let is_ordinary = |tick: &f64| *tick == 0.0 || (0.999e-3..1e5).contains(&tick.abs());
        if !ticks.iter().all(is_ordinary) {
            return Notation::Powers;
        }
        let decimals =
            |&tick: &f64| rounded(tick).to_string().split('.').nth(1).map_or(0, str::len);
        Notation::Decimal(ticks.iter().map(decimals).max().filter(|_| !self.logarithmic))
    }

    fn ticks(self) -> Vec<f64> {
        let [low, high] = self.ends;
        // Under a factor of three, too few round multiples of a power of ten lie on the axis.
        if !self.logarithmic || high - low < 0.5 {
            let ticks = RangedCoordf64::from(self.range()).key_points(TICKS + 1);
            let noise = 1e-9 * (self.range().end - self.range().start);
            return ticks
                .into_iter()
                .map(|tick| if tick.abs() < noise { 0.0 } else { tick })
                .collect();
        }
        let multiples: &[f64] = if high - low < 2.8 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let step = ((high - low) / TICKS as f64).ceil() as usize;
        let decades = (low.floor() as i32..=high.ceil() as i32).step_by(step.max(1));
        let ticks =
            decades.flat_map(|decade| multiples.iter().map(move |m| m * 10_f64.powi(decade)));
        ticks.filter(|tick| self.range().contains(tick)).collect()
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
        self.ticks()
    }

    fn range(&self) -> Range<f64> {
        let [low, high] =
            self.ends.map(|end| if self.logarithmic { 10_f64.powf(end) } else { end });
        low..high
    }
}

#[derive(Clone, Copy)]
pub(super) enum Notation {
    /// With so many decimals, or else those that each tick needs.
    Decimal(Option<usize>),
    /// As `10⁻⁴` and `2×10⁻⁴`.
    Powers,
}

impl Notation {
    pub(super) fn write(self, tick: f64) -> String {
        let tick = rounded(tick);
        let text = match self {
            Self::Decimal(Some(decimals)) => format!("{tick:.decimals$}"),
            Self::Powers if tick != 0.0 => {
                let text = format!("{tick:e}");
                let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
                let raised = |c: char| "⁻⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth("-0123456789".find(c)?);
                let exponent: String = exponent.chars().filter_map(raised).collect();
                if mantissa == "1" {
                    format!("10{exponent}")
                } else {
                    format!("{mantissa}×10{exponent}")
                }
            }
            _ => tick.to_string(),
        };
        text.replace('-', "−")
    }
}

/// Without the noise of rounding.
fn rounded(tick: f64) -> f64 {
    format!("{tick:.5e}").parse().unwrap_or(tick) + 0.0
}

/// The least and the greatest; zeros if there are none.
fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let ends = values.map(|value| [value; 2]).reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
    ends.unwrap_or_default()
}
