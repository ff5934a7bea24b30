//! `simulate` and `bound`.

use std::path::PathBuf;

use groupsynch::groups::{GroupName, NamedGroup, group_of_lines};
use groupsynch::io::{self, Blocks, Dataset, Labels};
use groupsynch::models::{Graph, Graphs, Model, Noise};
use groupsynch::spectral::bounds::Report;
use groupsynch::study::{check_matrices, check_model, graphs_named};
use groupsynch::{CompactGroup, Error};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::pythonize;

use crate::arrays::{borrow, copy_blocks, indices, lend};
use crate::callables::Callable;
use crate::errors::{compact_group, failed, parse, refused, unreadable};
use crate::input::{self, Matrix};
use crate::runtime::{self, Caller};

/// What a model has beyond its `n`, `p` and `σ`.
#[derive(FromPyObject)]
pub(crate) struct VariantName<'py> {
    pub(crate) group: String,
    /// A kind of graph, or a number of nodes and the ends of the edges.
    graph: Bound<'py, PyAny>,
    pub(crate) noise: String,
    /// A name and a callable that takes the place of the noise.
    own_noise: Option<(String, Bound<'py, PyAny>)>,
    pub(crate) outlier_rate: f64,
    pub(crate) seed: u64,
}

impl VariantName<'_> {
    pub(crate) fn graphs(&self) -> PyResult<Graphs> {
        if let Ok(kind) = self.graph.extract() {
            return parse(kind).map(Graphs::Kind);
        }
        let (nodes, ends): (usize, Bound<'_, PyAny>) = self.graph.extract()?;
        let edges: Vec<[u32; 2]> = borrow::<u32>(&ends)?.as_chunks().0.to_vec();
        Ok(Graph::from_edges(nodes, edges).into())
    }

    pub(crate) fn own_noise(&self) -> Option<(String, Callable)> {
        self.own_noise.as_ref().map(|(name, function)| (name.clone(), Callable::new(function)))
    }

    fn at(&self, (n, p, level): Setting) -> PyResult<(GroupName, Graph, Noise)> {
        let noise = Noise { kind: parse(&self.noise)?, level, outlier_rate: self.outlier_rate };
        Ok((compact_group(&self.group)?, self.graphs()?.at(n, p).map_err(failed)?, noise))
    }
}

/// `n`, `p` and `σ`.
type Setting = (Option<usize>, Option<f64>, f64);

/// The nodes and edges of the file at `name`, or `None` if that names a kind of graph.
#[pyfunction]
pub(crate) fn read_graph(
    py: Python<'_>,
    name: PathBuf,
) -> PyResult<Option<(usize, Bound<'_, PyAny>)>> {
    let graph = runtime::run(py, None, move |_| match graphs_named(name).map_err(refused)? {
        Graphs::Kind(_) => Ok(None),
        Graphs::Given(graph) => Ok(Some((graph.nodes(), graph.sample(0).map_err(failed)?))),
    })?;
    graph.map(|(nodes, edges)| Ok((nodes, lend(py, &edges.cast::<u32>())?))).transpose()
}

#[pyfunction]
pub(crate) fn simulate<'py>(
    py: Python<'py>,
    variant: VariantName<'py>,
    setting: Setting,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let ((name, graph, noise), seed) = (variant.at(setting)?, variant.seed);
    let own_noise = variant.own_noise().map(|(_, function)| function);
    let calls_back = own_noise.is_some();
    let work = move |caller: &Caller| {
        let own_noise = own_noise.as_ref().map(|function| (function, caller));
        match name.build() {
            NamedGroup::Real(group) => {
                draw(&name, &Model::new(group, graph, noise), seed, own_noise)
            }
            NamedGroup::Complex(group) => {
                draw(&name, &Model::new(group, graph, noise), seed, own_noise)
            }
        }
        .map_err(failed)
    };
    let drawn = if calls_back {
        runtime::run_apart(py, threads, work)
    } else {
        runtime::run(py, threads, work)
    }?;
    instance_fields(py, drawn)
}

#[pyfunction]
pub(crate) fn simulate_lines<'py>(
    py: Python<'py>,
    variant: VariantName<'py>,
    setting: Setting,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let ((name, graph, noise), seed) = (variant.at(setting)?, variant.seed);
    let model = Model::new(group_of_lines(&name).map_err(failed)?, graph, noise);
    let drawn = runtime::run(py, threads, move |_| {
        let lines = model.sample_common_lines(seed).map_err(failed)?;
        let labels = Labels::Indices(lines.truth.len());
        let dataset = Dataset::from_common_lines(labels, lines.edges, &lines.angles);
        Ok((dataset, lines.truth.into_blocks().into(), lines.outliers))
    })?;
    instance_fields(py, drawn)
}

/// Measurements, their truth and their outliers.
type Drawn = (Dataset, Blocks, Vec<usize>);

fn instance_fields(
    py: Python<'_>,
    (dataset, truth, outliers): Drawn,
) -> PyResult<Bound<'_, PyDict>> {
    let fields = input::to_python(py, &dataset)?;
    fields.set_item("truth", copy_blocks(py, &truth))?;
    fields.set_item("outliers", indices(py, &outliers))?;
    Ok(fields)
}

fn draw<G: CompactGroup>(
    name: &GroupName,
    model: &Model<G>,
    seed: u64,
    own_noise: Option<(&Callable, &Caller)>,
) -> Result<Drawn, Error> {
    let instance = match own_noise {
        Some((function, caller)) => model.sample_with_noise(seed, |_, ratios| {
            function.noise(caller, ratios, model.noise.level, seed)
        }),
        None => model.sample(seed),
    }?;
    let dataset = input::drawn(name, &instance.measurements);
    Ok((dataset, instance.truth.into_blocks().into(), instance.outliers))
}

/// A report's fields and its table, and whether it is trusted.
pub(crate) type Bounds = (Py<PyAny>, String, bool);

pub(crate) fn describe(py: Python<'_>, report: &Report) -> PyResult<Bounds> {
    Ok((pythonize(py, report)?.unbind(), report.to_string(), report.is_trusted()))
}

#[pyfunction]
pub(crate) fn bound_model(
    py: Python<'_>,
    variant: VariantName<'_>,
    setting: Setting,
    threads: Option<usize>,
) -> PyResult<Bounds> {
    let ((name, graph, noise), seed) = (variant.at(setting)?, variant.seed);
    let report = runtime::run(py, threads, move |_| {
        match name.build() {
            NamedGroup::Real(group) => check_model(&Model::new(group, graph, noise), seed),
            NamedGroup::Complex(group) => check_model(&Model::new(group, graph, noise), seed),
        }
        .map_err(refused)
    })?;
    describe(py, &report)
}

#[derive(FromPyObject)]
pub(crate) enum MatrixOrFile {
    Matrix(Matrix),
    File(PathBuf),
}

#[pyfunction]
pub(crate) fn bound_matrices(
    py: Python<'_>,
    y: MatrixOrFile,
    y_star: MatrixOrFile,
    dim: usize,
    threads: Option<usize>,
) -> PyResult<Bounds> {
    let report = runtime::run(py, threads, move |_| {
        let hermitian = |source| match source {
            MatrixOrFile::Matrix(matrix) => matrix.to_hermitian().map_err(refused),
            MatrixOrFile::File(path) => io::read_matrix(path).map_err(unreadable),
        };
        check_matrices(&hermitian(y)?, &hermitian(y_star)?, dim).map_err(refused)
    })?;
    describe(py, &report)
}
