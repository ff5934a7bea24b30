//! Measurements on their way from Python and to it.

use std::path::PathBuf;
use std::time::Duration;

use groupsynch::Shared;
use groupsynch::groups::{GroupName, NamedGroup, group_of_lines};
use groupsynch::io::{
    self, Blocks, Convention, Dataset, Entry, Format, HermitianMatrix, Labels, Layout, Problem,
    ReadOptions, RigTable,
};
use groupsynch::{CompactGroup, Measurements, c64};
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{borrow, borrow_blocks, give, lend, lend_blocks};
use crate::errors::{compact_group, parse, parse_optional, refused, unreadable};
use crate::labels::{self, LabelColumn};
use crate::partial::{self, Readings};
use crate::runtime;

/// A group's own name, the size of its matrices, and whether they are complex.
#[pyfunction]
pub(crate) fn describe_group(name: &str) -> PyResult<(String, usize, bool)> {
    let group: GroupName = parse(name)?;
    Ok((group.to_string(), group.dim(), group.is_complex()))
}

/// A square matrix, not yet checked: all its entries by rows, or those at the given places.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub(crate) struct Matrix {
    size: usize,
    values: Blocks,
    places: Option<[Shared<u32>; 2]>,
}

#[pymethods]
impl Matrix {
    #[new]
    fn new(
        size: usize,
        values: &Bound<'_, PyAny>,
        places: Option<[Bound<'_, PyAny>; 2]>,
    ) -> PyResult<Self> {
        let places = match places {
            Some([rows, columns]) => Some([borrow(&rows)?, borrow(&columns)?]),
            None => None,
        };
        Ok(Self { size, values: borrow_blocks(values)?, places })
    }
}

impl Matrix {
    fn to_dataset(&self, group: &GroupName) -> Result<Dataset, Problem> {
        match (&self.places, &self.values) {
            (None, Blocks::Real(values)) => Dataset::from_dense(group, self.size, values),
            (None, Blocks::Complex(values)) => Dataset::from_dense(group, self.size, values),
            _ => self.to_hermitian()?.to_dataset(Some(group)),
        }
    }

    pub(crate) fn to_hermitian(&self) -> Result<HermitianMatrix, Problem> {
        let size = self.size;
        match (&self.places, &self.values) {
            (None, Blocks::Real(values)) => {
                let values = &values[..];
                HermitianMatrix::from_fn(size, |row, column| values[row * size + column])
            }
            (None, Blocks::Complex(values)) => {
                let values = &values[..];
                HermitianMatrix::from_fn(size, |row, column| values[row * size + column])
            }
            (Some([rows, columns]), blocks) => {
                let values = blocks.entries::<c64>()?;
                let entries = rows.iter().zip(columns.iter()).zip(values.iter());
                let entries = entries.map(|((&row, &column), &value)| Entry { row, column, value });
                let complex = matches!(blocks, Blocks::Complex(_));
                HermitianMatrix::from_entries(size, complex, entries.collect())
            }
        }
    }
}

/// Measurements as Python gave them. All that takes time waits until the GIL is released.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) group: GroupName,
    /// The file that they were read from.
    pub(crate) path: Option<PathBuf>,
    source: Source,
    weights: Option<Shared<f64>>,
    certain: Option<Shared<bool>>,
    translations: Option<Shared<f64>>,
    position_weights: Option<Shared<f64>>,
    convention: Option<Convention>,
    information: Option<Shared<f64>>,
    pub(crate) gravity: Option<Readings>,
    rigs: Option<RigTable>,
}

#[derive(Clone)]
enum Source {
    Edges(LabelColumn, LabelColumn, Blocks),
    Matrix(Matrix),
    /// All but its labels, which are still to be checked.
    Numbered(LabelColumn, Box<Dataset>),
}

/// What Python's `Dataset` knows of its file.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Origin {
    path: PathBuf,
    format: Option<String>,
    columns: Vec<String>,
    angles_past_one_turn: usize,
    seconds: f64,
    notes: Vec<String>,
    warnings: Vec<String>,
}

/// What is known of the measurements beside their matrices.
#[derive(FromPyObject)]
struct Meaning<'py> {
    group: String,
    convention: Option<String>,
    weights: Option<Bound<'py, PyAny>>,
    certain: Option<Bound<'py, PyAny>>,
    translations: Option<Bound<'py, PyAny>>,
    position_weights: Option<Bound<'py, PyAny>>,
    information: Option<Bound<'py, PyAny>>,
    gravity: Option<Readings>,
    rigs: Option<[Bound<'py, PyAny>; 2]>,
}

#[pymethods]
impl Input {
    #[staticmethod]
    fn edges(
        meaning: Meaning<'_>,
        i: &Bound<'_, PyAny>,
        j: &Bound<'_, PyAny>,
        x: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        Self::new(
            meaning,
            Source::Edges(LabelColumn::new(i)?, LabelColumn::new(j)?, borrow_blocks(x)?),
        )
    }

    #[staticmethod]
    fn matrix(meaning: Meaning<'_>, matrix: Matrix) -> PyResult<Self> {
        compact_group(&meaning.group)?;
        Self::new(meaning, Source::Matrix(matrix))
    }

    #[staticmethod]
    fn numbered(
        meaning: Meaning<'_>,
        nodes: &Bound<'_, PyAny>,
        edges: &Bound<'_, PyAny>,
        x: &Bound<'_, PyAny>,
        stated: Option<&str>,
        is_common_lines: bool,
        origin: Option<Origin>,
    ) -> PyResult<Self> {
        let (group, edges) = (parse(&meaning.group)?, borrow::<u32>(edges)?.cast::<[u32; 2]>());
        let mut dataset = Dataset::new(&group, Labels::Indices(0), edges, borrow_blocks(x)?);
        dataset.convention = parse_optional(stated)?;
        dataset.is_common_lines = is_common_lines;
        if is_common_lines {
            group_of_lines(&group).map_err(refused)?;
            // Results are written in the columns that a table of lines would give them.
            dataset.layout = Dataset::from_common_lines(Labels::Indices(0), Vec::new(), &[]).layout;
        }
        let mut path = None;
        if let Some(origin) = origin {
            path = Some(origin.path);
            dataset.layout = Layout::with_columns(&group, &origin.columns).map_err(refused)?;
            dataset.format = parse_optional(origin.format.as_deref())?;
            dataset.angles_past_one_turn = origin.angles_past_one_turn;
            dataset.read_time = Duration::try_from_secs_f64(origin.seconds).map_err(refused)?;
            (dataset.notes, dataset.warnings) = (origin.notes, origin.warnings);
        }
        let source = Source::Numbered(LabelColumn::new(nodes)?, Box::new(dataset));
        Ok(Self { path, ..Self::new(meaning, source)? })
    }
}

impl Input {
    fn new(meaning: Meaning<'_>, source: Source) -> PyResult<Self> {
        let Meaning { group, convention, weights, certain, translations, position_weights, .. } =
            meaning;
        Ok(Self {
            group: parse(&group)?,
            path: None,
            source,
            weights: weights.as_ref().map(borrow).transpose()?,
            certain: certain.as_ref().map(borrow).transpose()?,
            translations: translations.as_ref().map(borrow).transpose()?,
            position_weights: position_weights.as_ref().map(borrow).transpose()?,
            convention: parse_optional(convention.as_deref())?,
            information: meaning.information.as_ref().map(borrow).transpose()?,
            gravity: meaning.gravity,
            rigs: meaning.rigs.as_ref().map(partial::rigs).transpose()?,
        })
    }

    /// How many real numbers the measurements are.
    pub(crate) fn numbers(&self) -> usize {
        numbers(match &self.source {
            Source::Edges(.., blocks) => blocks,
            Source::Matrix(matrix) => &matrix.values,
            Source::Numbered(_, dataset) => &dataset.blocks,
        })
    }

    pub(crate) fn into_dataset(self) -> PyResult<Dataset> {
        let mut dataset = match self.source {
            Source::Edges(i, j, blocks) => {
                let (labels, edges) = labels::number(&i, &j).map_err(refused)?;
                Dataset::new(&self.group, labels, edges, blocks)
            }
            Source::Matrix(matrix) => matrix.to_dataset(&self.group).map_err(refused)?,
            Source::Numbered(nodes, mut dataset) => {
                dataset.labels = nodes.to_labels().map_err(refused)?;
                *dataset
            }
        };
        dataset.weights = self.weights;
        dataset.information = self.information;
        dataset.rigs = self.rigs;
        if let Some(readings) = self.gravity {
            dataset.gravity = readings.to_table(&dataset.labels)?;
        }
        dataset.translations = self.translations;
        dataset.position_weights = self.position_weights;
        dataset.certain = self.certain.map(|certain| certain.to_vec());
        self.convention.into_iter().for_each(|convention| dataset.read_as(convention));
        Ok(dataset)
    }
}

pub(crate) fn numbers(blocks: &Blocks) -> usize {
    match blocks {
        Blocks::Real(entries) => entries.len(),
        Blocks::Complex(entries) => 2 * entries.len(),
    }
}

/// Measurements that were drawn, with their nodes' numbers as labels.
pub(crate) fn drawn<G: CompactGroup>(name: &GroupName, data: &Measurements<G>) -> Dataset {
    let blocks = data.blocks().clone().into();
    let mut dataset =
        Dataset::new(name, Labels::Indices(data.nodes()), data.edges().clone(), blocks);
    dataset.weights = data.weights().cloned();
    dataset
}

/// The fields of Python's `Dataset`, sharing the arrays.
pub(crate) fn to_python<'py>(py: Python<'py>, dataset: &Dataset) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("group", dataset.group().to_string())?;
    fields.set_item("nodes", labels::to_python(py, &dataset.labels)?)?;
    fields.set_item("edges", lend(py, &dataset.edges.clone().cast::<u32>())?)?;
    fields.set_item("x", lend_blocks(py, &dataset.blocks)?)?;
    for (name, numbers) in [
        ("weights", &dataset.weights),
        ("information", &dataset.information),
        ("translations", &dataset.translations),
        ("position_weights", &dataset.position_weights),
    ] {
        fields.set_item(name, numbers.as_ref().map(|numbers| lend(py, numbers)).transpose()?)?;
    }
    let certain = dataset.certain.as_ref().map(|certain| PyArray1::from_slice(py, certain));
    fields.set_item("certain", certain)?;
    fields.set_item("is_common_lines", dataset.is_common_lines)?;
    fields.set_item("gravity", partial::gravity_rows(dataset).map(|rows| give(py, rows)))?;
    let rigs = dataset.rigs.as_ref();
    fields.set_item("frames", rigs.map(|rigs| give(py, rigs.frames.clone())))?;
    fields.set_item("sensor_from_rig", rigs.map(|rigs| give(py, rigs.sensor_from_rig.clone())))?;
    fields.set_item("convention", dataset.convention.map(Convention::name))?;
    Ok(fields)
}

/// The fields of Python's `Dataset`, once the measurements are seen to be valid.
#[pyfunction]
pub(crate) fn number(py: Python<'_>, input: Input) -> PyResult<Bound<'_, PyDict>> {
    let dataset = runtime::run_sized(py, None, input.numbers(), move |_| {
        let dataset = input.into_dataset()?;
        match dataset.group().build() {
            NamedGroup::Real(group) if let GroupName::Pose(_) = dataset.group() => {
                dataset.split_poses().and_then(|split| split.to_measurements(group)).map(drop)
            }
            NamedGroup::Real(group) => dataset.to_measurements(group).map(drop),
            NamedGroup::Complex(group) => dataset.to_measurements(group).map(drop),
        }
        .map_err(refused)?;
        Ok(dataset)
    })?;
    to_python(py, &dataset)
}

/// The fields of Python's `Dataset`, for lines with two `angles` each among so many `images`.
#[pyfunction]
pub(crate) fn common_lines<'py>(
    images: usize,
    edges: &Bound<'py, PyAny>,
    angles: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = edges.py();
    // A copy, since the result must not keep the caller's array.
    let edges: Vec<[u32; 2]> = borrow::<u32>(edges)?.as_chunks().0.to_vec();
    let angles = borrow::<f64>(angles)?;
    let dataset = runtime::run_sized(py, None, angles.len(), move |_| {
        Ok(Dataset::from_common_lines(Labels::Indices(images), edges, angles.as_chunks().0))
    })?;
    to_python(py, &dataset)
}

#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub(crate) fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    group: Option<&str>,
    convention: Option<&str>,
    format: Option<&str>,
    columns: Option<Vec<String>>,
    weights: &str,
    threads: Option<usize>,
) -> PyResult<Bound<'py, PyDict>> {
    let options = ReadOptions {
        group: parse_optional(group)?,
        convention: parse_optional(convention)?,
        format: parse_optional(format)?,
        columns,
        unit_weights: weights == "unit",
        full_weights: weights == "full",
    };
    let absolute = std::path::absolute(&path)?;
    let dataset = runtime::run(py, threads, move |_| io::read(path, &options).map_err(unreadable))?;
    let origin = PyDict::new(py);
    origin.set_item("path", absolute)?;
    origin.set_item("format", dataset.format.map(Format::name))?;
    origin.set_item("columns", dataset.layout.columns())?;
    origin.set_item("angles_past_one_turn", dataset.angles_past_one_turn)?;
    origin.set_item("seconds", dataset.read_time.as_secs_f64())?;
    origin.set_item("notes", &dataset.notes)?;
    origin.set_item("warnings", &dataset.warnings)?;
    let fields = to_python(py, &dataset)?;
    fields.set_item("origin", origin)?;
    Ok(fields)
}
