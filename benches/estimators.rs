//! Times estimators on one random instance, and prints a line of JSON for each.
//!
//! `cargo bench --bench estimators -- GROUP GRAPH N P SIGMA METHODS [SEED [SECONDS]]`. Beside the
//! methods, `gpm-step` times one step of GPM. Times are the least over SECONDS of runs.

use std::error::Error;
use std::time::Instant;

use groupsynch::baselines::RandomStart;
use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::models::{Graph, Instance, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field, Method};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The two lengths of run whose difference gives the time of a step.
const STEPS: [usize; 2] = [2, 22];

fn main() -> Outcome<()> {
    let mut arguments: Vec<String> =
        std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if arguments.is_empty() {
        arguments.extend("so3 erdos-renyi 200 0.5 1 spectral,gpm,mle".split(' ').map(String::from));
    }
    let [group, kind, nodes, p, sigma, methods, rest @ ..] = &arguments[..] else {
        return Err("expected GROUP GRAPH N P SIGMA METHODS [SEED [SECONDS]]".into());
    };
    let graph = Graph::new(kind.parse()?, nodes.parse()?, p.parse()?);
    let noise = Noise::gaussian(sigma.parse()?);
    let seed = rest.first().map_or(Ok(0), |seed| seed.parse())?;
    let seconds = rest.get(1).map_or(Ok(1.0), |seconds| seconds.parse())?;
    match group.parse::<GroupName>()?.build() {
        NamedGroup::Real(group) => {
            report(&Model::new(group, graph, noise).sample(seed)?, methods, seconds)
        }
        NamedGroup::Complex(group) => {
            report(&Model::new(group, graph, noise).sample(seed)?, methods, seconds)
        }
    }
}

fn report<T: Field>(instance: &Instance<AnyGroup<T>>, methods: &str, seconds: f64) -> Outcome<()> {
    let (data, held) = (&instance.measurements, memory("VmRSS:"));
    for method in methods.split(',') {
        let (build, solve, estimate) = if method == "gpm-step" {
            let start = RandomStart::new(0).estimate(data)?.assignment;
            let run = |steps| {
                time(
                    data,
                    &Gpm::new().tolerance(0.0).max_iterations(steps),
                    Run::new().start_at(&start),
                    seconds,
                )
            };
            let (short, long) = (run(STEPS[0])?, run(STEPS[1])?);
            (long.0, (long.1 - short.1) / (long.2.iterations - short.2.iterations) as f64, long.2)
        } else {
            time(data, &method.parse::<Method>()?.estimator(), Run::new(), seconds)?
        };
        let row = serde_json::json!({
            "method": method,
            "edges": data.edges().len(),
            "build": build,
            "solve": solve,
            "iterations": estimate.iterations,
            "converged": estimate.converged(),
            "certified": estimate.certified(),
            "loss": estimate.assignment.loss(&instance.truth)?,
            "extra_bytes": memory("VmHWM:").zip(held).map(|(peak, held)| peak - held),
        });
        println!("{row}");
    }
    Ok(())
}

/// The seconds to build from the edge arrays and to solve, and the estimate.
fn time<G: CompactGroup>(
    given: &Measurements<G>,
    estimator: &dyn Estimator<G>,
    run: Run<'_, G>,
    seconds: f64,
) -> Outcome<(f64, f64, Estimate<G>)> {
    let (begun, mut build, mut solve) = (Instant::now(), f64::INFINITY, f64::INFINITY);
    loop {
        let start = Instant::now();
        let (group, edges) = (given.group().clone(), given.edges().clone());
        let data = Measurements::new(group, given.nodes(), edges, given.blocks().clone())?;
        groupsynch::prepare(&data)?;
        build = build.min(start.elapsed().as_secs_f64());
        let built = Instant::now();
        let estimate = estimator.estimate_with(&data, run)?;
        solve = solve.min(built.elapsed().as_secs_f64());
        if begun.elapsed().as_secs_f64() > seconds {
            return Ok((build, solve, estimate));
        }
    }
}

/// A figure from Linux's account of this process, in bytes.
fn memory(name: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?;
    Some(1024 * kilobytes.parse::<u64>().ok()?)
}
