//! Times estimators on one random instance, and prints a line of JSON for each.
//!
//! `cargo bench --bench estimators -- GROUP GRAPH N P SIGMA METHODS [SEED]`. GRAPH is a kind of
//! graph, or a file whose own measurements are then used.

use std::error::Error;
use std::time::{Duration, Instant};

use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::models::{Graph, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let mut arguments: Vec<String> =
        std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if arguments.is_empty() {
        arguments.extend(
            "so3 erdos-renyi 200 0.5 1 spectral-plain,spectral".split(' ').map(String::from),
        );
    }
    let [group, kind, nodes, p, sigma, methods, seed @ ..] = &arguments[..] else {
        return Err("expected GROUP GRAPH N P SIGMA METHODS [SEED]".into());
    };
    let (graph, noise) =
        (Graph::new(kind.parse()?, nodes.parse()?, p.parse()?), Noise::gaussian(sigma.parse()?));
    let seed = seed.first().map_or(Ok(0), |seed| seed.parse())?;
    match group.parse::<GroupName>()?.build() {
        NamedGroup::Real(group) => time(&Model::new(group, graph, noise), seed, methods),
        NamedGroup::Complex(group) => time(&Model::new(group, graph, noise), seed, methods),
    }
}

fn time<T: Field>(model: &Model<AnyGroup<T>>, seed: u64, methods: &str) -> Outcome {
    let instance = model.sample(seed)?;
    let given = &instance.measurements;
    for method in methods.split(',') {
        let estimator: Box<dyn Estimator<AnyGroup<T>>> = match method {
            "spectral" => Box::new(Spectral::new()),
            _ => Box::new(Spectral::plain()),
        };
        let (begun, mut build, mut solve) = (Instant::now(), f64::INFINITY, f64::INFINITY);
        let estimate = loop {
            let start = Instant::now();
            let data = Measurements::new(
                given.group().clone(),
                given.nodes(),
                given.edges().clone(),
                given.blocks().clone(),
            )?;
            data.prepare()?;
            let built = Instant::now();
            let estimate = estimator.estimate(&data)?;
            solve = solve.min(built.elapsed().as_secs_f64());
            build = build.min((built - start).as_secs_f64());
            if begun.elapsed() > Duration::from_millis(700) {
                break estimate;
            }
        };
        let row = serde_json::json!({
            "method": method,
            "build_ms": (build * 1e6).round() / 1e3,
            "solve_ms": (solve * 1e6).round() / 1e3,
            "iterations": estimate.iterations,
            "converged": estimate.converged(),
            "certified": estimate.certified(),
            "loss": estimate.assignment.loss(&instance.truth)?,
            "cost": estimate.cost,
        });
        println!("{row}");
    }
    Ok(())
}
