//! `groupsynch._native`: the library's calls on flat arrays, with their reports as dicts.
//!
//! The package in `python/` converts arguments and shapes results. Its `_native.pyi` lists what is here.

mod arrays;
mod batch;
mod callables;
mod elements;
mod errors;
mod input;
mod labels;
mod look;
mod models;
mod operator;
mod partial;
mod runtime;
mod solve;
mod study;

use pyo3::prelude::*;

// The GIL is what keeps a fork from copying the shared pool's lock while it is held.
#[pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batch::BatchPlan,
        elements::{loss, overlap, round},
        input::{Input, Matrix, common_lines, describe_group, number, read},
        models::{bound_matrices, bound_model, read_graph, simulate, simulate_lines},
        operator::Operator,
        partial::matching_blocks,
        solve::{certify, solve},
        study::{open_study, plan_study, run_trials, summarise},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const DEFAULT_TRIALS: usize = groupsynch::models::Design::DEFAULT_TRIALS;

    #[pymodule_init]
    fn add_default_methods(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let names = groupsynch::study::DEFAULT_METHODS.map(groupsynch::Method::name);
        module.add("DEFAULT_METHODS", pyo3::types::PyTuple::new(module.py(), names)?)
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| groupsynch::cli::run(arguments))
    }
}
