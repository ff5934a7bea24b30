//! The matrix of some measurements, and what is found from it.

use std::sync::Arc;

use groupsynch::groups::{NamedGroup, require_compact};
use groupsynch::io::{Blocks, Dataset};
use groupsynch::solve::assignment;
use groupsynch::spectral::bounds::Report;
use groupsynch::spectral::{self, Spectral};
use groupsynch::{AnyGroup, Assignment, Error, Field, Measurements, Observer, Precision, Status};
use pyo3::prelude::*;

use crate::arrays::{borrow_blocks, copy_blocks, give};
use crate::errors::{failed, refused, unsolved};
use crate::input::Input;
use crate::models::{Bounds, describe};
use crate::runtime;
use crate::solve::Table;

/// About how many products a spectral solve is worth.
const PRODUCTS_PER_SOLVE: usize = 2;

/// Measurements with their matrix, which is built once.
#[pyclass(frozen)]
pub(crate) struct Operator {
    matrix: Arc<dyn AnyMatrix>,
    /// The size of the group's matrices.
    #[pyo3(get)]
    dim: usize,
    numbers: usize,
    threads: Option<usize>,
}

struct Built<T: Field> {
    dataset: Dataset,
    data: Measurements<AnyGroup<T>>,
    operator: spectral::Operator<T>,
}

/// The values, the vectors, and why the search stopped.
type Eigenpairs = (Vec<f64>, Blocks, Status);

/// A [`Built`] over either scalar.
trait AnyMatrix: Send + Sync {
    fn multiply(&self, vectors: &Blocks) -> Result<Blocks, Error>;
    fn dense(&self, py: Python<'_>) -> PyResult<Py<PyAny>>;
    fn entries(&self, py: Python<'_>) -> [Py<PyAny>; 3];
    fn eigenspace(
        &self,
        search: Spectral,
        count: usize,
        observer: &dyn Observer,
    ) -> Result<Eigenpairs, Error>;
    fn bound(&self, truth: &Table) -> PyResult<Report>;
    fn first_order(&self, truth: &Table) -> PyResult<Blocks>;
}

impl<T: Field + numpy::Element> Built<T> {
    fn build(
        group: AnyGroup<T>,
        dataset: Dataset,
        precision: Precision,
    ) -> PyResult<Arc<dyn AnyMatrix>> {
        let data = dataset.to_measurements(group).map_err(refused)?;
        let operator = spectral::operator(&data).map_err(failed)?.with_precision(precision);
        Ok(Arc::new(Self { dataset, data, operator }))
    }

    fn truth(&self, table: &Table) -> PyResult<Assignment<AnyGroup<T>>> {
        let table = table.for_dataset(&self.dataset)?;
        assignment("truth", &table, &self.dataset, self.data.group()).map_err(unsolved)
    }
}

impl<T: Field + numpy::Element> AnyMatrix for Built<T> {
    fn multiply(&self, vectors: &Blocks) -> Result<Blocks, Error> {
        Ok(self.operator.multiply(&vectors.entries()?)?.into())
    }

    fn dense(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let size = self.operator.size();
        Error::check_memory(size.saturating_mul(size).saturating_mul(size_of::<T>()))
            .map_err(failed)?;
        let entries = py.detach(|| {
            let mut entries = vec![T::ZERO; size * size];
            self.operator
                .entries()
                .for_each(|(row, column, value)| entries[row * size + column] += value);
            entries
        });
        Ok(give(py, entries))
    }

    fn entries(&self, py: Python<'_>) -> [Py<PyAny>; 3] {
        let numbered = |(row, column, value): (usize, usize, T)| (row as i64, column as i64, value);
        let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) =
            py.detach(|| self.operator.entries().map(numbered).collect());
        [give(py, rows), give(py, columns), give(py, values)]
    }

    fn eigenspace(
        &self,
        search: Spectral,
        count: usize,
        observer: &dyn Observer,
    ) -> Result<Eigenpairs, Error> {
        let space = search.eigenspace_with(&self.data, count, Some(observer))?;
        Ok((space.values, space.vectors.into(), space.status))
    }

    fn bound(&self, truth: &Table) -> PyResult<Report> {
        spectral::bound(&self.data, &self.truth(truth)?).map_err(refused)
    }

    fn first_order(&self, truth: &Table) -> PyResult<Blocks> {
        Ok(spectral::first_order(&self.data, &self.truth(truth)?).map_err(refused)?.into())
    }
}

#[pymethods]
impl Operator {
    #[new]
    fn new(py: Python<'_>, input: Input, single: bool, threads: Option<usize>) -> PyResult<Self> {
        let dim = require_compact(input.group.clone()).map_err(refused)?.dim();
        let numbers = input.numbers();
        let precision = if single { Precision::Single } else { Precision::Double };
        let matrix = runtime::run_sized(py, threads, numbers, move |_| {
            let dataset = input.into_dataset()?;
            match dataset.group().build() {
                NamedGroup::Real(group) => Built::build(group, dataset, precision),
                NamedGroup::Complex(group) => Built::build(group, dataset, precision),
            }
        })?;
        Ok(Self { matrix, dim, numbers, threads })
    }

    fn multiply<'py>(
        &self,
        vectors: &Bound<'py, PyAny>,
        columns: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, matrix) = (vectors.py(), Arc::clone(&self.matrix));
        let vectors = borrow_blocks(vectors)?;
        let effort = self.numbers.saturating_mul(columns) / PRODUCTS_PER_SOLVE;
        let product = runtime::run_sized(py, self.threads, effort, move |_| {
            matrix.multiply(&vectors).map_err(failed)
        })?;
        Ok(copy_blocks(py, &product))
    }

    fn dense(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.matrix.dense(py)
    }

    /// The rows, the columns and the values.
    fn entries(&self, py: Python<'_>) -> [Py<PyAny>; 3] {
        self.matrix.entries(py)
    }

    /// The values, the vectors, and what went wrong if they did not converge.
    fn eigenspace<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        normalised: bool,
        stopping: (f64, Option<usize>),
        threads: Option<usize>,
    ) -> PyResult<(Py<PyAny>, Bound<'py, PyAny>, Option<String>)> {
        let search =
            if normalised { Spectral::new() } else { Spectral::plain() }.tolerance(stopping.0);
        let search = stopping.1.map_or(search, |most| search.max_iterations(most));
        let matrix = Arc::clone(&self.matrix);
        let effort = self.numbers.saturating_mul(count);
        let (values, vectors, status) =
            runtime::run_sized(py, threads.or(self.threads), effort, move |caller| {
                matrix.eigenspace(search, count, caller).map_err(failed)
            })?;
        let fault = (status != Status::Converged).then(|| status.to_string());
        Ok((give(py, values), copy_blocks(py, &vectors), fault))
    }

    fn bound(&self, py: Python<'_>, truth: Table) -> PyResult<Bounds> {
        let matrix = Arc::clone(&self.matrix);
        describe(py, &runtime::run(py, self.threads, move |_| matrix.bound(&truth))?)
    }

    fn first_order<'py>(&self, py: Python<'py>, truth: Table) -> PyResult<Bound<'py, PyAny>> {
        let matrix = Arc::clone(&self.matrix);
        let vectors = runtime::run_sized(py, self.threads, self.numbers, move |_| {
            matrix.first_order(&truth)
        })?;
        Ok(copy_blocks(py, &vectors))
    }
}
