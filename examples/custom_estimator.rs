//! New estimators beside the built-in ones: a plain function, and one that needs a seed.
//!
//! `cargo run --release --example custom_estimator`

use groupsynch::Error;
use groupsynch::baselines::RandomStart;
use groupsynch::groups::Phase;
use groupsynch::models::{Design, Study, Trial};
use groupsynch::prelude::*;

/// The spectral estimator, once each measurement's modulus is capped at what the noise explains.
fn clipped(data: &Measurements<Phase>, trial: &Trial) -> Result<Assignment<Phase>, Error> {
    let cap = 1.0 + trial.noise_level;
    let blocks: Vec<c64> = data.blocks().iter().map(|x| x / (x.norm() / cap).max(1.0)).collect();
    let clipped = Measurements::new(Phase, data.nodes(), data.edges().clone(), blocks)?;
    Ok(Spectral::new().estimate(&clipped)?.assignment)
}

fn main() -> Result<(), Error> {
    let summary = Study::new(Phase, Design::new([200], [0.3], [0.5, 1.0, 2.0]))
        .method(Spectral::new())
        .function("clipped", clipped)
        .method_for_trial("gpm-random", |trial| Gpm::new().start_with(RandomStart::new(trial.seed)))
        .run()?;
    print!("{summary}");
    Ok(())
}

#[test]
fn runs_without_error() {
    main().unwrap();
}
