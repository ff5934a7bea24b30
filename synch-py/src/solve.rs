//! `solve` and `certify`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use groupsynch::io::{Blocks, Dataset, Labels, NodeTable, read_nodes};
use groupsynch::models::Monitor;
use groupsynch::solve::SolutionFiles;
use groupsynch::solve::{self as pipeline, Options, Solution};
use groupsynch::{Components, Method, Stopping};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;
use serde_json::Value;

use crate::arrays::{borrow_blocks, copy_blocks, indices};
use crate::errors::{parse_optional, refused, unreadable, unsolved, unwritable};
use crate::input::{Input, numbers};
use crate::look::LookNames;
use crate::partial::Readings;
use crate::{labels, runtime};

/// About how many spectral solves a certified one is worth, at least.
const CERTIFIED_EFFORT: usize = 4;

/// Elements for some nodes.
#[derive(FromPyObject)]
pub(crate) enum Table {
    /// The flag says whether every node must be among the labels.
    Labelled(Vec<String>, #[pyo3(from_py_with = borrow_blocks)] Blocks, bool),
    InOrder(#[pyo3(from_py_with = borrow_blocks)] Blocks),
    File(PathBuf),
}

impl Table {
    fn path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub(crate) fn for_dataset(&self, dataset: &Dataset) -> PyResult<NodeTable> {
        let (labels, blocks) = match self {
            Self::File(path) => return read_nodes(path, dataset.group()).map_err(unreadable),
            Self::Labelled(labels, blocks, must_cover) => {
                if *must_cover {
                    check_coverage(labels, &dataset.labels)?;
                }
                (labels.clone(), blocks)
            }
            Self::InOrder(blocks) => (row_labels(blocks, dataset)?, blocks),
        };
        Ok(NodeTable { labels, blocks: blocks.clone() })
    }
}

/// An index that misses nodes is most often a default one, which would pair the wrong rows.
fn check_coverage(index: &[String], nodes: &Labels) -> PyResult<()> {
    let mut is_listed = vec![false; nodes.len()];
    index.iter().filter_map(|label| nodes.find(label)).for_each(|node| is_listed[node] = true);
    let Some(node) = is_listed.iter().position(|&listed| !listed) else { return Ok(()) };
    Err(refused(format_args!(
        "a Series is matched to the nodes by its index, which lacks node {:?}; index it by label, \
         or give .to_numpy() for the order of the nodes, or .to_dict() for only some of them",
        nodes.get(node)
    )))
}

/// Row `k` is the `k`th node's. If there are more rows, as when some nodes of a simulated truth
/// have no edge, it is that of the label `k`.
fn row_labels(blocks: &Blocks, dataset: &Dataset) -> PyResult<Vec<String>> {
    let parts = 1 + usize::from(matches!(blocks, Blocks::Complex(_)));
    let rows = numbers(blocks) / parts / dataset.group().dim().pow(2);
    let (nodes, by_row) = (dataset.labels.len(), Labels::Indices(rows));
    let labels = if rows == nodes {
        &dataset.labels
    } else if (0..nodes).all(|node| by_row.find(&dataset.labels.get(node)).is_some()) {
        &by_row
    } else {
        return Err(refused(format_args!(
            "found {rows} elements for {nodes} nodes; give one for each, or a dict by label"
        )));
    };
    Ok((0..rows).map(|row| labels.get(row).into()).collect())
}

/// The report with the arrays, none of which refers to the input. The `tables` are the anchors, the
/// truth and the start.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub(crate) fn solve<'py>(
    py: Python<'py>,
    input: Input,
    method: Option<&str>,
    outliers: Option<&str>,
    tables: [Option<Table>; 3],
    stopping: (Option<f64>, Option<usize>),
    errors: bool,
    inspect: bool,
    files: (Option<PathBuf>, Option<PathBuf>, Option<PathBuf>),
    look: LookNames,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let stopping = Stopping { tolerance: stopping.0, max_iterations: stopping.1 };
    let (method, outliers) = (parse_optional(method)?, parse_optional(outliers)?);
    let files =
        SolutionFiles { output: files.0, residuals: files.1, plot: files.2, look: look.parse()? };
    let is_quick = matches!(method, Some(Method::Spectral | Method::SpectralPlain | Method::Gpm));
    // A product takes each number once for each column.
    let effort = input.numbers() * input.group.dim() * if is_quick { 1 } else { CERTIFIED_EFFORT };
    let outcome = runtime::run_sized(py, threads, effort, move |caller| {
        let paths = tables.iter().flatten().filter_map(Table::path);
        let paths = paths.chain(input.gravity.as_ref().and_then(Readings::path));
        let outputs = files.open(input.path.iter().chain(paths)).map_err(unwritable)?;
        let (start, source) = (Instant::now(), input.path.clone().unwrap_or_default());
        let mut dataset = input.into_dataset()?;
        let numbering = start.elapsed().as_secs_f64();
        let pose_file = files.pose_file_to_rewrite(&dataset, &source).map_err(unwritable)?;
        let table = |table: &Option<Table>| {
            table.as_ref().map(|table| table.for_dataset(&dataset)).transpose()
        };
        let [anchors, truth, first] = tables.each_ref().map(table);
        let (anchors, truth, first) = (anchors?, truth?, first?);
        let anchors = SolutionFiles::anchors_for(pose_file.as_ref(), &mut dataset, anchors);
        let options = Options { method, outliers, anchors, truth, start: first, stopping, errors };
        let mut solution = pipeline::solve(dataset, &options, Some(caller)).map_err(unsolved)?;
        if let Some(file) = &pose_file {
            solution.check_fixed_positions(file).map_err(|error| unsolved(error.into()))?;
        }
        solution.report.seconds.build += numbering;
        solution.report.seconds.total += numbering;
        if !caller.should_stop() {
            files.write(&solution, &source, pose_file, outputs).map_err(unwritable)?;
        }
        Ok(Answer::new(solution, inspect))
    })?;
    outcome.into_python(py)
}

/// What Python keeps of a [`Solution`].
struct Answer {
    report: Value,
    labels: Labels,
    elements: Blocks,
    components: Arc<Components>,
    rejected: Vec<usize>,
    unsupported: Vec<usize>,
    rejected_readings: Vec<usize>,
    std_errors: Option<Vec<f64>>,
    position_errors: Option<Vec<f64>>,
    residuals: Option<Vec<f64>>,
}

impl Answer {
    fn new(solution: Solution, inspect: bool) -> Self {
        let inspection = inspect.then(|| solution.inspect());
        let report = match &inspection {
            Some(inspection) => solution.to_json(inspection),
            None => solution.report.to_json(),
        };
        Self {
            report,
            residuals: inspection.map(|inspection| inspection.residuals),
            labels: solution.dataset.labels,
            elements: solution.elements,
            components: solution.components,
            rejected: solution.rejected,
            unsupported: solution.unsupported,
            rejected_readings: solution.rejected_readings,
            std_errors: solution.std_errors,
            position_errors: solution.position_errors,
        }
    }

    fn into_python(self, py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
        let fields = pythonize(py, &self.report)?.cast_into::<PyDict>()?;
        let array = |numbers| PyArray1::from_vec(py, numbers);
        let components = self.components.labels().iter().map(|&label| i64::from(label));
        fields.set_item("nodes", labels::to_python(py, &self.labels)?)?;
        fields.set_item("elements", copy_blocks(py, &self.elements))?;
        fields.set_item("component", PyArray1::from_iter(py, components))?;
        fields.set_item("rejected", indices(py, &self.rejected))?;
        fields.set_item("unsupported", indices(py, &self.unsupported))?;
        fields.set_item("rejected_readings", indices(py, &self.rejected_readings))?;
        fields.set_item("std_errors", self.std_errors.map(array))?;
        fields.set_item("position_errors", self.position_errors.map(array))?;
        fields.set_item("residuals", self.residuals.map(array))?;
        Ok(fields)
    }
}

#[pyfunction]
pub(crate) fn certify(
    py: Python<'_>,
    input: Input,
    elements: Table,
    threads: Option<usize>,
) -> PyResult<Bound<'_, PyAny>> {
    let verdict = runtime::run_sized(py, threads, input.numbers(), move |_| {
        let dataset = input.into_dataset()?;
        pipeline::certify(&dataset, &elements.for_dataset(&dataset)?).map_err(unsolved)
    })?;
    Ok(pythonize(py, &verdict.to_json())?)
}
