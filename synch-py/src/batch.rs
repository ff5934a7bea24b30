//! `solve_batch`, a slice of the problems at a time.

use groupsynch::io::{Dataset, Labels};
use groupsynch::solve::{Batch, Options, Reals, Stack, Standing, solve_batch as solve};
use groupsynch::{Shared, Stopping};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{borrow, lend_blocks};
use crate::errors::{parse, parse_optional, refused, unsolved};
use crate::labels::{self, LabelColumn};
use crate::runtime;
use crate::solve::Table;

/// All that the problems share.
#[pyclass(frozen)]
pub(crate) struct BatchPlan {
    /// With no values yet.
    batch: Batch,
    options: Options,
}

#[pymethods]
impl BatchPlan {
    /// The nodes are those of the `edges`, or else so many.
    #[new]
    fn new(
        meaning: (String, String),
        graph: (usize, Option<[Bound<'_, PyAny>; 2]>),
        methods: (Option<String>, Option<String>),
        anchors: Option<Table>,
        stopping: (Option<f64>, Option<usize>),
        errors: bool,
    ) -> PyResult<Self> {
        let ((group, convention), (nodes, edges)) = (meaning, graph);
        let ((method, outliers), (tolerance, max_iterations)) = (methods, stopping);
        let (labels, edges) = match edges {
            Some([i, j]) => {
                let (labels, edges) =
                    labels::number(&LabelColumn::new(&i)?, &LabelColumn::new(&j)?)
                        .map_err(refused)?;
                (labels, Some(Shared::from(edges.to_vec())))
            }
            None => (Labels::Indices(nodes), None),
        };
        let group = parse(&group)?;
        let nodes_alone =
            Dataset::new(&group, labels.clone(), Vec::new(), Vec::<f64>::new().into());
        let options = Options {
            method: parse_optional(method.as_deref())?,
            outliers: parse_optional(outliers.as_deref())?,
            anchors: anchors.map(|table| table.for_dataset(&nodes_alone)).transpose()?,
            stopping: Stopping { tolerance, max_iterations },
            errors,
            ..Options::default()
        };
        let stack = Stack {
            nodes: labels.len(),
            edges,
            values: Reals::Double(Vec::new().into()),
            weights: None,
        };
        Ok(Self { batch: Batch { group, stack, labels, convention: parse(&convention)? }, options })
    }

    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        labels::to_python(py, &self.batch.labels)
    }

    fn solve<'py>(
        &self,
        py: Python<'py>,
        values: &Bound<'_, PyAny>,
        weights: Option<&Bound<'_, PyAny>>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (mut batch, options) = (self.batch.clone(), self.options.clone());
        (batch.stack.values, batch.stack.weights) =
            (reals(values)?, weights.map(reals).transpose()?);
        let solved = runtime::run(py, threads, move |caller| {
            solve(&batch, &options, Some(caller)).map_err(unsolved)
        })?;
        let (fields, each) = (PyDict::new(py), || solved.standings.iter());
        let flags = |flag: fn(&Standing) -> bool| PyArray1::from_iter(py, each().map(flag));
        fields.set_item("elements", lend_blocks(py, &solved.elements)?)?;
        fields.set_item("cost", PyArray1::from_iter(py, each().map(|standing| standing.cost)))?;
        fields.set_item("converged", flags(|standing| standing.converged))?;
        fields.set_item("certified", flags(|standing| standing.certified))?;
        fields.set_item("trusted", flags(|standing| standing.trusted))?;
        fields.set_item(
            "components",
            PyArray1::from_iter(py, each().map(|standing| standing.components)),
        )?;
        fields.set_item(
            "std_errors",
            solved.std_errors.as_ref().map(|errors| PyArray1::from_slice(py, errors)),
        )?;
        fields.set_item("first_invalid", &solved.first_invalid)?;
        Ok(fields)
    }
}

fn reals(array: &Bound<'_, PyAny>) -> PyResult<Reals> {
    if array.is_instance_of::<PyArray1<f32>>() {
        borrow(array).map(Reals::Single)
    } else {
        borrow(array).map(Reals::Double)
    }
}
