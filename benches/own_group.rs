//! Times a user's O(3), written with the required methods alone, against the built-in one.
//!
//! `cargo bench --bench own_group`

use std::time::Instant;

use groupsynch::groups::Orthogonal;
use groupsynch::models::Model;
use groupsynch::prelude::*;
use groupsynch::{Error, Method};

#[derive(Clone)]
struct OwnO3;

impl CompactGroup for OwnO3 {
    type Scalar = f64;
    type Element = Mat<f64>;

    fn dim(&self) -> usize {
        3
    }
    fn embed(&self, element: &Mat<f64>, mut out: MatMut<'_, f64>) {
        out.copy_from(element);
    }
    fn project(&self, block: MatRef<'_, f64>) -> Mat<f64> {
        polar_factor(block)
    }
}

/// From the arrays to the estimate, with nothing prepared.
fn seconds<G>(group: G, given: &Measurements<Orthogonal>, method: Method) -> Result<f64, Error>
where
    G: CompactGroup<Scalar = f64>,
{
    let begun = Instant::now();
    let data =
        Measurements::new(group, given.nodes(), given.edges().clone(), given.blocks().clone())?;
    method.estimator().estimate(&data)?;
    Ok(begun.elapsed().as_secs_f64())
}

fn main() -> Result<(), Error> {
    println!(
        "{:>6} {:>6} {:>9} {:>12} {:>8} {:>6}",
        "n", "p", "method", "built-in ms", "own ms", "ratio"
    );
    for (nodes, edge_probability) in [(200, 0.5), (500, 0.04), (2000, 0.05), (10_000, 0.002)] {
        let model = Model::paper(Orthogonal::new(3), nodes, edge_probability, 0.3);
        let data = model.sample(0)?.measurements;
        for method in [Method::Spectral, Method::Gpm, Method::Mle] {
            let (mut built_in, mut own) = (f64::MAX, f64::MAX);
            for _ in 0..5 {
                built_in = built_in.min(1e3 * seconds(Orthogonal::new(3), &data, method)?);
                own = own.min(1e3 * seconds(OwnO3, &data, method)?);
            }
            let ratio = own / built_in;
            println!(
                "{nodes:>6} {edge_probability:>6} {method:>9} {built_in:>12.2} {own:>8.2} {ratio:>6.2}"
            );
        }
    }
    Ok(())
}
