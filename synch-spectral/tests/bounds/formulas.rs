use synch_spectral::bounds::{Spectrum, Unmet};

use crate::pairs::assert_near;

fn spectrum(mu: f64, next: f64, least: f64) -> Spectrum {
    Spectrum { first: mu, last_wanted: mu, next, least }
}

#[test]
fn formulas_equal_their_statements_when_every_quantity_differs() {
    for (mu, next, least, m) in
        [(11.0, 4.0, -3.0, 4.0), (11.0, 4.0, -5.0, 5.0), (7.0, -2.0, -6.0, 6.0)]
    {
        let (spectrum, delta, e) = (spectrum(mu, next, least), mu - next, 0.3_f64);
        let lemma =
            40.0 * 2_f64.sqrt() / (9.0 * delta) * ((4.0 / delta + 2.0 / mu) * e * e + m * e / mu);
        let t = 2.0 * e / (delta + (delta * delta - 4.0 * e * e).sqrt());
        assert_near(spectrum.lemma(e).ok(), lemma, 1e-15);
        assert_near(spectrum.davis_kahan(e).ok(), t, 1e-15);
        assert_near(spectrum.sharp(e).ok(), t * (m + e) / (mu - e), 1e-15);
    }
}

#[test]
fn only_the_lemma_includes_the_edge_of_its_hypothesis() {
    let too_large = |epsilon, limit| Err(Unmet::TooLarge { epsilon, limit });
    // First the gap sets the limits, and then the eigenvalue.
    for (spectrum, lemma, sharp, davis_kahan) in
        [(spectrum(20.0, 8.0, 0.0), 3.0, 6.0, 6.0), (spectrum(12.0, -28.0, -30.0), 3.0, 12.0, 20.0)]
    {
        assert!(spectrum.lemma(lemma).is_ok() && spectrum.lemma(lemma + 1e-15).is_ok());
        assert_eq!(spectrum.lemma(lemma + 1e-9), too_large(lemma + 1e-9, lemma));
        assert!(
            spectrum.sharp(sharp - 1e-9).is_ok()
                && spectrum.davis_kahan(davis_kahan - 1e-9).is_ok()
        );
        assert_eq!(spectrum.sharp(sharp), too_large(sharp, sharp));
        assert_eq!(spectrum.davis_kahan(davis_kahan), too_large(davis_kahan, davis_kahan));
        assert_eq!(spectrum.sharp(100.0), too_large(100.0, sharp));
        assert!(spectrum.lemma(f64::NAN).is_err() && spectrum.sharp(-1.0).is_err());
    }
    assert_eq!(spectrum(0.0, -1.0, -1.0).lemma(0.0), Err(Unmet::NotPositive { eigenvalue: 0.0 }));
}

#[test]
fn a_gap_is_zero_only_relative_to_the_norm() {
    assert_eq!(spectrum(1.0, 1.0 - 1e-10, -1e6).davis_kahan(0.0), Err(Unmet::NoGap));
    assert_eq!(spectrum(1.0, 1.0 - 1e-10, -1.0).davis_kahan(0.0), Ok(0.0));
}

#[test]
fn the_lemmas_hypothesis_has_no_absolute_slack() {
    assert!(spectrum(4e-20, 0.0, 0.0).lemma(1.001e-20).is_err());
}
