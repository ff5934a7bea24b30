//! Approximate message passing for U(1), beside the spectral estimator and GPM.
//!
//! `cargo run --release --example message_passing [FIGURE.svg]`

use groupsynch::groups::Phase;
use groupsynch::models::{Design, Study, Summary, Trial, overlap};
use groupsynch::prelude::*;
use groupsynch::{Error, Precision, spectral, study};

/// `I₁(x)/I₀(x)`, by its continued fraction.
fn bessel_ratio(x: f64) -> f64 {
    let terms = (1..=20 + x as u32).rev();
    terms.fold(0.0, |ratio, k| x / (2.0 * f64::from(k) + x * ratio))
}

/// Each phase's posterior mean (Perry, Wein, Bandeira and Moitra, 2018).
fn amp(data: &Measurements<Phase>, trial: &Trial) -> Result<Vec<c64>, Error> {
    let n = data.nodes() as f64;
    let snr = n.sqrt() / trial.noise_level;
    let x = spectral::operator(data)?.with_precision(Precision::Single);
    let mut v = Spectral::plain().eigenspace(data, 1)?.vectors;
    let mut previous = vec![c64::ZERO; v.len()];
    for _ in 0..100 {
        let power = v.iter().map(c64::norm_sqr).sum::<f64>() / n;
        let mut next = x.multiply(&v)?;
        for (entry, previous) in next.iter_mut().zip(&previous) {
            let c = snr * snr * (*entry / n - (1.0 - power) * previous);
            *entry = c64::from_polar(bessel_ratio(2.0 * c.norm()), c.arg());
        }
        previous = std::mem::replace(&mut v, next);
    }
    Ok(v)
}

/// Overlap against `√n/σ`, on the complete graph of 800 nodes.
pub fn compare(ratios: &[f64]) -> Result<Summary, Error> {
    Study::new(Phase, Design::over_signal_to_noise([800], [1.0], ratios))
        .method(Spectral::plain())
        .method(Gpm::new())
        .soft_function("amp", |data, trial, _| amp(data, trial))
        .soft_score("overlap", overlap)
        .run()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let summary = compare(&[0.5, 0.8, 1.0, 1.2, 1.35, 1.5, 2.0, 2.5, 3.0])?;
    print!("{summary}");
    let path = std::env::args().nth(1).unwrap_or("overlap.svg".into());
    let figure = study::score_figure(&summary, &["overlap"]);
    Ok(figure.write_svg(&mut std::fs::File::create(path)?)?)
}
