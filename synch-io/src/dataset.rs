//! Measurements and elements as a file or a caller gives them.

use std::time::Duration;

use synch_groups::GroupName;
use synch_linalg::{Field, Shared, c64};
use synch_traits::limits::MAX_EDGES;
use synch_traits::{CompactGroup, Error, Measurements};

use crate::labels::LabelPart;
use crate::{Convention, Format, GravityTable, LabelList, Labels, Layout, Problem, RigTable};

/// Measurements with their nodes' labels, in the convention of their source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dataset {
    /// The group, and the columns in which results are written.
    pub layout: Layout,
    /// Each node's label.
    pub labels: Labels,
    /// Each edge's first and second node, as places in [`labels`](Self::labels).
    pub edges: Shared<[u32; 2]>,
    /// Each edge's matrix, which for `se2` and `se3` is homogeneous.
    pub blocks: Blocks,
    /// Each edge's weight, unless all are one.
    pub weights: Option<Shared<f64>>,
    /// For `so3`, each edge's symmetric 3×3 information, by rows: that of `δ` in "true ratio =
    /// block · exp(δ)". A multiple `κI` means the weight `κ`, and [`weights`](Self::weights) is
    /// then no further factor. A matrix of zeros drops its edge.
    pub information: Option<Shared<f64>>,
    /// Whether the blocks are [common lines](Self::from_common_lines), of rank one.
    pub is_common_lines: bool,
    /// The gravity that the source gives for some of the nodes.
    pub gravity: Option<GravityTable>,
    /// The rigs that the source gives, if some nodes are fixed to each other.
    pub rigs: Option<RigTable>,
    /// For `so2` and `so3`, each edge's translation, if the source has them: the `d` numbers that
    /// would stand beside its block in a homogeneous matrix.
    pub translations: Option<Shared<f64>>,
    /// The weight of each edge's translation, unless all are one.
    pub position_weights: Option<Shared<f64>>,
    /// For each edge, whether it is never rejected as an outlier. `None` if the source does not say.
    pub certain: Option<Vec<bool>>,
    /// What an edge measures. `None` for a table that does not say.
    pub convention: Option<Convention>,
    /// The kind of file that this came from.
    pub format: Option<Format>,
    /// How many angles exceed one turn.
    pub angles_past_one_turn: usize,
    /// How long reading took.
    pub read_time: Duration,
    /// What the reader left out or assumed, in plain words.
    pub notes: Vec<String>,
    /// The same, where it may change the result.
    pub warnings: Vec<String>,
}

impl Dataset {
    /// Measurements of `Z_i Z_j⁻¹` with unit weights. Set the fields to say otherwise.
    pub fn new(
        group: &GroupName,
        labels: Labels,
        edges: impl Into<Shared<[u32; 2]>>,
        blocks: Blocks,
    ) -> Self {
        Self {
            layout: Layout::new(group),
            labels,
            edges: edges.into(),
            blocks,
            weights: None,
            information: None,
            is_common_lines: false,
            gravity: None,
            rigs: None,
            translations: None,
            position_weights: None,
            certain: None,
            convention: Some(Convention::IInvJ),
            format: None,
            angles_past_one_turn: 0,
            read_time: Duration::ZERO,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// The group.
    pub fn group(&self) -> &GroupName {
        self.layout.group()
    }

    /// For each edge, whether its two labels differ by exactly one, as those of consecutive poses
    /// do. `None` unless every label is an integer.
    pub fn odometry(&self) -> Option<Vec<bool>> {
        let Labels::Indices(_) = self.labels else {
            let ids = self.labels.integers()?;
            let gap = |i: u32, j: u32| Some(ids.get(i as usize)?.abs_diff(*ids.get(j as usize)?));
            return Some(self.edges.iter().map(|&[i, j]| gap(i, j) == Some(1)).collect());
        };
        Some(self.edges.iter().map(|&[i, j]| i.abs_diff(j) == 1).collect())
    }

    /// Sets the convention, with a warning if the file states another.
    pub fn read_as(&mut self, given: Convention) {
        let stated = self.convention.replace(given);
        if let Some(stated) = stated.filter(|&stated| self.format.is_some() && stated != given) {
            let warning =
                format!("the file's convention is {stated}; it is read as {given}, as asked");
            self.warnings.push(warning);
        }
    }

    /// Common lines define their own convention, which no other can replace.
    pub(crate) fn check_line_convention(&self) -> Result<(), Problem> {
        match self.convention {
            Some(given) if self.is_common_lines && given != Convention::InvIJ => {
                Err(Problem::LineConvention { given })
            }
            _ => Ok(()),
        }
    }

    /// The edges as measurements of `Z_i Z_j⁻¹`, sharing the blocks. Where the convention
    /// [inverts elements](Convention::inverts_elements), a solution holds the inverses of the
    /// elements meant.
    ///
    /// # Errors
    /// If the convention is unknown and matters, the arrays are not valid, or the blocks are poses
    /// that have not been [split](Self::split_poses).
    pub fn to_measurements<G: CompactGroup>(&self, group: G) -> Result<Measurements<G>, Problem> {
        if let GroupName::Pose(_) = self.group() {
            return Err(Problem::WholePoses { group: self.group().clone() });
        }
        self.check_line_convention()?;
        if let Some(certain) = &self.certain {
            Error::check_size("values of certain", certain.len(), self.edges.len())?;
        }
        let edges = match self.convention {
            None if !is_own_inverse(self.group()) => return Err(Problem::NoConvention),
            Some(convention) if convention.swaps_ends() => {
                self.edges.iter().map(|&[i, j]| [j, i]).collect::<Vec<_>>().into()
            }
            _ => self.edges.clone(),
        };
        let data = Measurements::new(group, self.labels.len(), edges, self.blocks.entries()?)?;
        Ok(match &self.weights {
            Some(weights) => data.with_weights(weights.clone())?,
            None => data,
        })
    }
}

/// Whether every element is its own inverse, so that all conventions agree.
fn is_own_inverse(group: &GroupName) -> bool {
    match group {
        GroupName::Product(factors) => factors.iter().all(is_own_inverse),
        _ => matches!(
            group,
            GroupName::Sign | GroupName::Orthogonal(1) | GroupName::Permutation(..=2)
        ),
    }
}

/// Square matrices, by rows and end to end.
#[derive(Clone, Debug)]
pub enum Blocks {
    /// Real entries.
    Real(Shared<f64>),
    /// Complex entries.
    Complex(Shared<c64>),
}

impl Blocks {
    /// The entries as `T`. Nothing is copied unless real entries must become complex.
    ///
    /// # Errors
    /// If complex entries are asked for as real.
    pub fn entries<T: Field>(&self) -> Result<Shared<T>, Error> {
        match (self, T::IS_COMPLEX) {
            (Self::Real(entries), false) => Ok(entries.clone().cast()),
            (Self::Complex(entries), true) => Ok(entries.clone().cast()),
            (Self::Real(entries), true) => {
                Ok(entries.iter().map(|entry| entry.to_field()).collect::<Vec<T>>().into())
            }
            (Self::Complex(_), false) => {
                Err(Error::parameter("the type of the entries", "complex", "real for this group"))
            }
        }
    }

    pub(crate) fn from_numbers(numbers: Vec<f64>, complex: bool) -> Self {
        if complex {
            Self::Complex(Shared::from(numbers).cast())
        } else {
            Self::Real(numbers.into())
        }
    }
}

impl<T: Field> From<Vec<T>> for Blocks {
    fn from(entries: Vec<T>) -> Self {
        Shared::from(entries).into()
    }
}

impl<T: Field> From<Shared<T>> for Blocks {
    fn from(entries: Shared<T>) -> Self {
        if T::IS_COMPLEX { Self::Complex(entries.cast()) } else { Self::Real(entries.cast()) }
    }
}

/// Elements for some nodes: a truth to compare with, or anchors.
#[derive(Clone, Debug)]
pub struct NodeTable {
    /// The label of each row.
    pub labels: Vec<String>,
    /// The matrix of each row.
    pub blocks: Blocks,
}

/// The edges of a file without their measurements. Repeats and self-loops are kept.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The number of nodes.
    pub nodes: usize,
    /// The ends of every edge.
    pub edges: Shared<[u32; 2]>,
}

/// The rows in one piece of a file.
#[derive(Default)]
pub(crate) struct RowPart {
    pub(crate) labels: LabelPart,
    pub(crate) numbers: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) information: Vec<f64>,
    pub(crate) translations: Vec<f64>,
    pub(crate) position_weights: Vec<f64>,
    pub(crate) certain: Vec<bool>,
}

/// The rows of a file so far.
#[derive(Default)]
pub(crate) struct Rows {
    pub(crate) labels: LabelList,
    pub(crate) numbers: Vec<f64>,
    pub(crate) weights: Vec<f64>,
    pub(crate) information: Vec<f64>,
    pub(crate) translations: Vec<f64>,
    pub(crate) position_weights: Vec<f64>,
    pub(crate) certain: Vec<bool>,
}

impl Rows {
    pub(crate) fn append(&mut self, part: &RowPart) -> Result<(), Error> {
        self.labels.append(&part.labels);
        Error::check_limit("edges", self.labels.len() as u128 / 2, MAX_EDGES)?;
        extend(&mut self.numbers, &part.numbers)?;
        extend(&mut self.weights, &part.weights)?;
        extend(&mut self.information, &part.information)?;
        extend(&mut self.translations, &part.translations)?;
        extend(&mut self.position_weights, &part.position_weights)?;
        extend(&mut self.certain, &part.certain)
    }

    /// The rows as edges, among their own nodes and any `others`.
    pub(crate) fn into_dataset(
        mut self,
        layout: Layout,
        format: Format,
        others: &[LabelPart],
    ) -> Result<Dataset, Problem> {
        let ends = self.labels.len();
        if ends == 0 {
            return Err(Problem::no_edges());
        }
        others.iter().for_each(|part| self.labels.append(part));
        let (labels, mut nodes) = self.labels.finish()?;
        nodes.truncate(ends);
        let blocks = Blocks::from_numbers(self.numbers, layout.is_complex());
        let dataset = Dataset::new(layout.group(), labels, Shared::from(nodes).cast(), blocks);
        Ok(Dataset {
            is_common_lines: layout.is_common_lines(),
            layout,
            weights: unless_empty(self.weights),
            information: unless_empty(self.information),
            translations: unless_empty(self.translations),
            position_weights: unless_empty(self.position_weights),
            certain: (!self.certain.is_empty()).then_some(self.certain),
            convention: format.convention(),
            format: Some(format),
            ..dataset
        })
    }
}

fn unless_empty(numbers: Vec<f64>) -> Option<Shared<f64>> {
    (!numbers.is_empty()).then(|| numbers.into())
}

/// Makes room in a list, with an error where a plain `Vec` would abort.
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<(), Error> {
    let bytes = list.len().saturating_add(more).saturating_mul(size_of::<T>());
    list.try_reserve(more).map_err(|_| Error::OutOfMemory { bytes })
}

pub(crate) fn extend<T: Copy>(list: &mut Vec<T>, more: &[T]) -> Result<(), Error> {
    reserve(list, more.len())?;
    list.extend_from_slice(more);
    Ok(())
}
