//! The paper's main claim: the spectral estimator's loss approaches the minimax risk, and the
//! generalised power method has little left to gain.
//!
//! `cargo run --release --example spectral_against_gpm`

use groupsynch::baselines::Gpm;
use groupsynch::groups::Phase;
use groupsynch::models::{Design, Study};
use groupsynch::spectral::Spectral;

fn main() -> Result<(), groupsynch::Error> {
    let design = Design { trials: 50, ..Design::new([500], [0.05, 0.2, 1.0], [0.5]) };
    let summary = Study::new(Phase, design).method(Spectral::plain()).method(Gpm::new()).run()?;
    print!("{summary}");
    Ok(())
}

#[test]
fn runs_without_error() {
    main().unwrap();
}
