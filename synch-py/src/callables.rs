//! The user's methods, scores, noise and graphs, called on the thread that asked for the work.

use std::sync::Arc;

use groupsynch::io::{Blocks, Dataset};
use groupsynch::models::Trial;
use groupsynch::{Error, Field};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::arrays::{borrow, borrow_blocks, copy_blocks};
use crate::input;
use crate::runtime::Caller;

/// A [`Trial`]'s `n`, `p`, `σ`, number and seed.
pub(crate) type TrialFields = (usize, f64, f64, usize, u64);

pub(crate) fn fields_of(trial: &Trial) -> TrialFields {
    (trial.nodes, trial.edge_probability, trial.noise_level, trial.number, trial.seed)
}

/// A function that the package has wrapped, so that it takes and gives flat arrays.
#[derive(Clone)]
pub(crate) struct Callable(Arc<Py<PyAny>>);

impl Callable {
    pub(crate) fn new(function: &Bound<'_, PyAny>) -> Self {
        Self(Arc::new(function.clone().unbind()))
    }

    pub(crate) fn method<T: Field>(
        &self,
        caller: &Caller,
        dataset: Dataset,
        trial: &Trial,
        start: Option<&[T]>,
    ) -> Result<Vec<T>, Error> {
        let trial = fields_of(trial);
        let start = start.map(|blocks| Blocks::from(blocks.to_vec()));
        let blocks = self.attempt(caller, move |function| {
            let py = function.py();
            let start = start.map(|blocks| copy_blocks(py, &blocks));
            borrow_blocks(&function.call1((input::to_python(py, &dataset)?, trial, start))?)
        })?;
        Ok(blocks.entries()?.to_vec())
    }

    pub(crate) fn score<T: Field>(&self, caller: &Caller, pair: [&[T]; 2]) -> Result<f64, Error> {
        let pair = pair.map(|blocks| Blocks::from(blocks.to_vec()));
        self.attempt(caller, move |function| {
            let [estimate, truth] = pair.map(|blocks| copy_blocks(function.py(), &blocks));
            function.call1((estimate, truth))?.extract()
        })
    }

    pub(crate) fn noise<T: Field>(
        &self,
        caller: &Caller,
        ratios: &mut [T],
        level: f64,
        seed: u64,
    ) -> Result<Option<Vec<f64>>, Error> {
        let exact = Blocks::from(ratios.to_vec());
        let (measured, weights) = self.call(caller, move |function| {
            let result = function.call1((copy_blocks(function.py(), &exact), level, seed))?;
            let (measured, weights): (Bound<'_, PyAny>, Option<Bound<'_, PyAny>>) =
                result.extract()?;
            Ok((borrow_blocks(&measured)?, weights.as_ref().map(borrow::<f64>).transpose()?))
        })?;
        let measured = measured.entries::<T>()?;
        Error::check_size("entries from the noise", measured.len(), ratios.len())?;
        ratios.copy_from_slice(&measured);
        Ok(weights.map(|weights| weights.to_vec()))
    }

    pub(crate) fn graph(&self, caller: &Caller, trial: &Trial) -> Result<Vec<[u32; 2]>, Error> {
        let setting = (trial.nodes, trial.edge_probability, trial.seed);
        self.call(caller, move |function| {
            Ok(borrow::<u32>(&function.call1(setting)?)?.as_chunks().0.to_vec())
        })
    }

    /// Any exception ends the work, and is raised again.
    fn call<R: Send + 'static>(
        &self,
        caller: &Caller,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<R> + Send + 'static,
    ) -> Result<R, Error> {
        let function = Arc::clone(&self.0);
        caller.ask(move |py| call(function.bind(py))).ok_or(Error::Cancelled)
    }

    /// An `Exception` only fails the trial; Ctrl-C ends the work.
    fn attempt<R: Send + 'static>(
        &self,
        caller: &Caller,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<R> + Send + 'static,
    ) -> Result<R, Error> {
        self.call(caller, move |function| match call(function) {
            Err(error) if error.is_instance_of::<PyException>(function.py()) => {
                Ok(Err(Error::Other(error.to_string())))
            }
            result => result.map(Ok),
        })?
    }
}
