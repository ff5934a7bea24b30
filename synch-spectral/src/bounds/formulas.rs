//! The bounds themselves, as functions of `ε` and the eigenvalues of `Y*`.

use std::f64::consts::SQRT_2;

use super::Unmet;

/// The error of a computed eigenvalue or norm, relative to `‖Y*‖₂`.
pub(super) const ROUNDING: f64 = 1e-14;

/// The eigenvalues of `Y*` that the bounds for its top `d` eigenvectors depend on.
///
/// ```
/// use synch_spectral::bounds::Spectrum;
///
/// let rank_one = Spectrum { first: 100.0, last_wanted: 100.0, next: 0.0, least: 0.0 };
/// assert!(rank_one.lemma(1.0).unwrap() < rank_one.davis_kahan(1.0).unwrap());
/// assert!(rank_one.lemma(26.0).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Spectrum {
    /// `μ₁`.
    pub first: f64,
    /// `μ_d`.
    pub last_wanted: f64,
    /// `μ_{d+1}`.
    pub next: f64,
    /// `μₙ`.
    pub least: f64,
}

/// The paper's lemma, term by term.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct LemmaTerms {
    /// `40√2/(9δ) · (4/δ + 2/μ₁)·ε²`, of second order in the noise.
    pub epsilon_squared: f64,
    /// `40√2/(9δ) · m·ε/μ₁`, which vanishes if `Y*` has rank one.
    pub m_epsilon: f64,
}

impl Spectrum {
    /// `δ = μ_d − μ_{d+1}`.
    pub fn gap(&self) -> f64 {
        self.last_wanted - self.next
    }

    /// The paper's lemma, for `d = 1`. With `m = max(|μ₂|, |μₙ|)`, if `ε ≤ min(δ, μ₁)/4` then
    ///
    /// `min over |b| = 1 of ‖v − b·Yv*/‖Yv*‖‖ ≤ 40√2/(9δ) · ((4/δ + 2/μ₁)·ε² + m·ε/μ₁)`.
    ///
    /// Zhang, "Exact minimax optimality of spectral methods in phase synchronization and
    /// orthogonal group synchronization" (2024).
    pub fn lemma(&self, epsilon: f64) -> Result<f64, Unmet> {
        self.lemma_terms(epsilon).map(|terms| terms.epsilon_squared + terms.m_epsilon)
    }

    /// The two terms whose sum is the [lemma's bound](Self::lemma).
    pub fn lemma_terms(&self, epsilon: f64) -> Result<LemmaTerms, Unmet> {
        let (delta, mu, m) = (self.positive_gap()?, self.positive_eigenvalue()?, self.rest());
        let limit = delta.min(mu) / 4.0;
        // The hypothesis includes equality, which rounding must not turn into a failure.
        if !(0.0..=limit + ROUNDING * limit).contains(&epsilon) {
            return Err(Unmet::TooLarge { epsilon, limit });
        }
        let factor = 40.0 * SQRT_2 / 9.0 * (epsilon / delta);
        Ok(LemmaTerms {
            epsilon_squared: factor * (4.0 * (epsilon / delta) + 2.0 * (epsilon / mu)),
            m_epsilon: factor * (m / mu),
        })
    }

    /// Davis–Kahan in its sin 2θ form: if `ε < δ/2` then
    ///
    /// `tan∠(V, V*) ≤ t = 2ε/(δ + √(δ² − 4ε²))`.
    pub fn davis_kahan(&self, epsilon: f64) -> Result<f64, Unmet> {
        let sine = below(epsilon, self.positive_gap()? / 2.0)?;
        Ok(sine / (1.0 + (1.0 - sine * sine).sqrt()))
    }

    /// A sharper form of the lemma, for any `d`. With `m = max(|μ_{d+1}|, |μₙ|)` and
    /// [`t`](Self::davis_kahan), if `ε < δ/2` and `ε < μ_d` then
    ///
    /// `tan∠(V, YV*) ≤ t·(m + ε)/(μ_d − ε)`.
    pub fn sharp(&self, epsilon: f64) -> Result<f64, Unmet> {
        let (delta, mu) = (self.positive_gap()?, self.positive_eigenvalue()?);
        below(epsilon, mu.min(delta / 2.0))?;
        Ok(self.davis_kahan(epsilon)? * (self.rest() + epsilon) / (mu - epsilon))
    }

    /// The after-the-fact bound on `sin∠(V, Ṽ)`, from the least eigenvalue of `M = ṼᴴYṼ` and the
    /// norm of the residual `YṼ − ṼM`.
    pub(super) fn residual(&self, epsilon: f64, least: f64, residual: f64) -> Result<f64, Unmet> {
        let limit = least - self.next;
        below(epsilon, limit)?;
        Ok(residual / (limit - epsilon))
    }

    /// `‖Y*‖₂`.
    pub(super) fn norm(&self) -> f64 {
        self.first.abs().max(self.least.abs())
    }

    pub(super) fn positive_gap(&self) -> Result<f64, Unmet> {
        Some(self.gap()).filter(|&gap| gap > ROUNDING * self.norm()).ok_or(Unmet::NoGap)
    }

    pub(super) fn times(&self, factor: f64) -> Self {
        let [first, last_wanted, next, least] =
            [self.first, self.last_wanted, self.next, self.least].map(|value| value * factor);
        Self { first, last_wanted, next, least }
    }

    fn positive_eigenvalue(&self) -> Result<f64, Unmet> {
        let eigenvalue = self.last_wanted;
        if eigenvalue > 0.0 { Ok(eigenvalue) } else { Err(Unmet::NotPositive { eigenvalue }) }
    }

    fn rest(&self) -> f64 {
        self.next.abs().max(self.least.abs())
    }
}

/// `epsilon/limit`, if that is below one.
fn below(epsilon: f64, limit: f64) -> Result<f64, Unmet> {
    let share = (0.0..limit).contains(&epsilon).then_some(epsilon / limit);
    share.ok_or(Unmet::TooLarge { epsilon, limit })
}
