//! The paper's estimator written from the building blocks, beside the built-in one.
//!
//! `cargo bench --bench blocks`. Times are from the edge arrays, and the least of runs taken in turns.

use std::time::Instant;

use groupsynch::groups::{Cyclic, Orthogonal, Permutation, Phase, Rotation};
use groupsynch::models::Model;
use groupsynch::prelude::*;
use groupsynch::{Error, spectral};

fn from_blocks<G: CompactGroup>(data: &Measurements<G>) -> Result<Assignment<G>, Error> {
    let top = Spectral::plain().eigenspace(data, data.group().dim())?;
    spectral::round(data.group(), &top.vectors)
}

fn built_in<G: CompactGroup>(data: &Measurements<G>) -> Result<Assignment<G>, Error> {
    Ok(Spectral::plain().estimate(data)?.assignment)
}

fn report<G: CompactGroup>(group: G) -> Result<(), Error> {
    for (nodes, p) in [(200, 0.5), (1000, 1.0), (20_000, 0.002)] {
        let noise_level = (0.02 * nodes as f64 * p).sqrt();
        let instance = Model::paper(group.clone(), nodes, p, noise_level).sample(5)?;
        let given = &instance.measurements;
        let (begun, mut seconds, mut losses) = (Instant::now(), [f64::INFINITY; 2], [0.0; 2]);
        while begun.elapsed().as_secs_f64() < 2.0 {
            for (k, estimator) in [built_in, from_blocks].into_iter().enumerate() {
                let start = Instant::now();
                let (edges, blocks) = (given.edges().clone(), given.blocks().clone());
                let elements = estimator(&Measurements::new(group.clone(), nodes, edges, blocks)?)?;
                seconds[k] = seconds[k].min(start.elapsed().as_secs_f64());
                losses[k] = elements.loss(&instance.truth)?;
            }
        }
        let (name, ms, ratio) = (group.name(), 1e3 * seconds[0], seconds[1] / seconds[0]);
        println!(
            "{name} n={nodes} p={p}: {ms:.3} ms, from blocks {ratio:.2}×, losses {losses:.6?}"
        );
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    report(Phase)?;
    report(Orthogonal::new(3))?;
    report(Rotation::new(3))?;
    report(Cyclic::new(8))?;
    report(Permutation::new(4))
}
