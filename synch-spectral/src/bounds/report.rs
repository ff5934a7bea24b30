//! Every bound beside the truth.

use std::f64::consts::SQRT_2;
use std::fmt;

use synch_linalg::eigen::Operator;
use synch_linalg::{Field, tall};

use super::formulas::ROUNDING;
use super::spectra::{Rescaled, Unperturbed, decompose};
use super::{Bound, BoundError, LemmaTerms, Spectrum, Unmet};

/// The result of [`check`](super::check). It displays as a table, and no number in it is NaN.
///
/// A distance between subspaces is `min ‖V − WQ‖₂` over unitary `Q`: twice the sine of half
/// their largest angle, and at most √2.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of rows.
    pub size: usize,
    /// `d`, the number of eigenvectors.
    pub dim: usize,
    /// `ε = ‖Y − Y*‖₂`.
    pub epsilon: f64,
    /// `δ = μ_d − μ_{d+1}`.
    pub gap: f64,
    /// The eigenvalues of `Y*` that the bounds use.
    pub eigenvalues: Spectrum,
    /// From `V` to its first-order approximation, if there is one.
    pub distance: Option<f64>,
    /// From `V` to `V*`, if the gap is not zero.
    pub distance_to_reference: Option<f64>,
    /// [The paper's lemma](Spectrum::lemma), on [`distance`](Self::distance).
    pub lemma: Bound,
    /// Its two terms, if it applies.
    pub lemma_terms: Option<LemmaTerms>,
    /// [The sharper bound](Spectrum::sharp), on `tan∠(V, YV*)`.
    pub sharp: Bound,
    /// [Davis–Kahan](Spectrum::davis_kahan), on `tan∠(V, V*)`.
    pub davis_kahan: Bound,
    /// The after-the-fact bound, which is nearly exact. With `Ṽ` an orthonormal basis of `YV*`,
    /// `M = ṼᴴYṼ` and `β = μ_{d+1} + ε`: if `λ_min(M) > β` then
    /// `sin∠(V, Ṽ) ≤ ‖YṼ − ṼM‖₂/(λ_min(M) − β)`.
    pub residual: Bound,
    /// Whether every eigenvalue and eigenvector converged. If not, the rest is approximate.
    pub converged: bool,
}

impl Report {
    pub(super) fn new<T: Field>(
        y: Rescaled<'_, T>,
        y_star: Rescaled<'_, T>,
        dim: usize,
    ) -> Result<Self, BoundError> {
        let (reference, difference) =
            rayon::join(|| Unperturbed::new(y_star, dim), || y.difference(y_star));
        let (reference, difference) = (reference?, difference?);
        let top = y.top(dim)?;
        let (spectrum, epsilon) =
            (reference.spectrum.times(y.factor.recip()), difference.norm() / y.factor);

        let angle_to = |basis: &[T]| tall::angle(dim, &top.vectors, basis).ok_or(Unmet::Singular);
        let to_reference = spectrum.positive_gap().and_then(|_| angle_to(&reference.vectors));
        let first_order = reference.first_order(y);
        let to_first_order = first_order.as_deref().map_err(|&unmet| unmet).and_then(angle_to);
        let after_the_fact = match first_order {
            Ok(basis) => {
                let (inside, residual) = y.residual(dim, &basis)?;
                let least = decompose(dim, &inside)?.values[dim - 1];
                spectrum.residual(epsilon, least / y.factor, residual / y.factor)
            }
            Err(unmet) => Err(unmet),
        };

        let residuals =
            y.residual(dim, &top.vectors)?.1 + y_star.residual(dim, &reference.vectors)?.1;
        let allowance = allowance(&spectrum, residuals / y.factor);
        let judge = |value: Result<f64, Unmet>, actual: Result<f64, Unmet>, most: f64| match (
            value, actual,
        ) {
            (Ok(value), Ok(actual)) => {
                let (holds, vacuous) = (actual <= value + allowance, value >= most);
                Bound::Applies { value, actual, holds, vacuous }
            }
            (Err(unmet), _) | (_, Err(unmet)) => Bound::Unmet(unmet),
        };
        let lemma = if dim == 1 { spectrum.lemma(epsilon) } else { Err(Unmet::SeveralVectors) };
        let lemma = judge(lemma, to_first_order.map(distance), SQRT_2);
        let unbounded = f64::INFINITY;
        Ok(Self {
            size: y.size(),
            dim,
            epsilon,
            gap: spectrum.gap(),
            eigenvalues: spectrum,
            distance: to_first_order.map(distance).ok(),
            distance_to_reference: to_reference.map(distance).ok(),
            lemma,
            lemma_terms: spectrum.lemma_terms(epsilon).ok().filter(|_| lemma.applies()),
            sharp: judge(spectrum.sharp(epsilon), to_first_order.map(f64::tan), unbounded),
            davis_kahan: judge(
                spectrum.davis_kahan(epsilon),
                to_reference.map(f64::tan),
                unbounded,
            ),
            residual: judge(after_the_fact, to_first_order.map(f64::sin), 1.0),
            converged: reference.converged && difference.converged && top.converged,
        })
    }

    /// Whether the numbers converged and every bound that applies was found true.
    pub fn is_trusted(&self) -> bool {
        self.converged && self.bounds().iter().all(|(.., bound)| bound.holds() != Some(false))
    }

    fn bounds(&self) -> [(&'static str, &'static str, Bound); 4] {
        [
            ("paper's lemma", "distance to Y V*", self.lemma),
            ("sharp", "tan angle to Y V*", self.sharp),
            ("after the fact", "sin angle to Y V*", self.residual),
            ("Davis–Kahan", "tan angle to V*", self.davis_kahan),
        ]
    }
}

fn distance(angle: f64) -> f64 {
    2.0 * (angle / 2.0).sin()
}

/// The error of a computed angle: the eigenvectors' residuals and rounding, over the gap.
fn allowance(spectrum: &Spectrum, residuals: f64) -> f64 {
    (ROUNDING * spectrum.norm() + residuals) / spectrum.gap()
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value: Option<f64>| value.map_or("undefined".into(), |x| format!("{x:.6e}"));
        writeln!(out, "{:<18}{}", "rows", self.size)?;
        writeln!(out, "{:<18}{}", "eigenvectors", self.dim)?;
        for (name, value) in [
            ("epsilon", Some(self.epsilon)),
            ("gap", Some(self.gap)),
            ("distance to Y V*", self.distance),
            ("distance to V*", self.distance_to_reference),
        ] {
            writeln!(out, "{name:<18}{}", number(value))?;
        }
        writeln!(out, "\n{:<18}{:<19}{:<14}{:<14}verdict", "bound", "on", "actual", "at most")?;
        for (name, quantity, bound) in self.bounds() {
            write!(out, "{name:<18}{quantity:<19}")?;
            match bound {
                Bound::Applies { value, actual, holds, vacuous } => {
                    let verdict = match (holds, vacuous) {
                        (false, _) => "VIOLATED",
                        (true, true) => "holds, but is vacuous",
                        (true, false) if actual > value => "holds, up to rounding",
                        (true, false) => "holds",
                    };
                    writeln!(out, "{actual:<14.6e}{value:<14.6e}{verdict}")?;
                }
                Bound::Unmet(unmet) => writeln!(out, "does not apply: {unmet}")?,
            }
        }
        if let Some(LemmaTerms { epsilon_squared, m_epsilon }) = self.lemma_terms {
            writeln!(
                out,
                "\nthe lemma's terms: {epsilon_squared:.6e} in ε², {m_epsilon:.6e} in m·ε"
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Spectrum, allowance};

    // True bounds are never violated, so no pair of matrices would expose too wide an allowance.
    #[test]
    fn the_allowance_is_rounding_and_residuals_over_the_gap() {
        let spectrum = Spectrum { first: 7.0, last_wanted: 5.0, next: 1.0, least: -10.0 };
        assert!((allowance(&spectrum, 3e-13) - 1e-13).abs() < 1e-27);
    }
}
