//! Studies and bounds by name and from files: what the `simulate`, `compare` and `bound`
//! commands add to [`models`](crate::models) and [`bounds`].

#[cfg(feature = "plot")]
mod figure;
#[cfg(feature = "files")]
mod files;
mod names;
mod records;

use std::path::Path;

use synch_io::{Entry, HermitianMatrix, ReadError, read_graph};
use synch_models::{Graph, GraphKind, Graphs, Model};
use synch_spectral::bounds::{self, BoundError, Hermitian, Report};
use synch_traits::{CompactGroup, Error, Field, c64};

#[cfg(feature = "plot")]
pub use self::figure::{loss_figure, score_figure};
#[cfg(feature = "files")]
pub use self::files::StudyFiles;
pub use self::names::{BuiltInScore, StudyMethod};
pub use self::records::{read_records, write_records};
use crate::Method;

/// The methods that are compared unless others are named.
pub const DEFAULT_METHODS: [Method; 3] = [Method::SpectralPlain, Method::Spectral, Method::Gpm];

/// Why some text gives no graph.
#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    /// It is neither a kind of graph nor a file.
    #[error("{0}, or else a file of edges")]
    Unknown(Error),
    /// It is a file that cannot be read.
    #[error(transparent)]
    Unreadable(#[from] ReadError),
}

/// The [kind of graph](GraphKind) of that name, or else the graph of the file at that path.
pub fn graphs_named(name: impl AsRef<Path>) -> Result<Graphs, GraphError> {
    let name = name.as_ref();
    match name.to_string_lossy().parse::<GraphKind>() {
        Ok(kind) => Ok(kind.into()),
        Err(error) if !name.exists() => Err(GraphError::Unknown(error)),
        Err(_) => {
            let file = read_graph(name)?;
            Ok(Graph::from_edges(file.nodes, file.edges).into())
        }
    }
}

/// Checks the bounds on one instance of a model, against its noiseless matrix `A∘(ZZᴴ)`.
pub fn check_model<G: CompactGroup>(model: &Model<G>, seed: u64) -> Result<Report, BoundError> {
    model.check()?;
    // Asking for the memory now spares drawing an instance only to refuse it.
    let block_bytes = model.group.dim().pow(2) * size_of::<G::Scalar>();
    let (nodes, edges) = (model.graph.nodes(), model.graph.expected_edges() as usize);
    let blocks = 2 * edges + (1 + bounds::VECTOR_COPIES) * nodes;
    Error::check_memory(blocks * block_bytes + edges * size_of::<[u32; 2]>())?;
    let instance = model.sample(seed)?;
    bounds::check_measurements(&instance.measurements, &instance.noiseless()?)
}

/// Checks the bounds for the top `dim` eigenvectors of two matrices, either real or complex.
pub fn check_matrices(
    y: &HermitianMatrix,
    y_star: &HermitianMatrix,
    dim: usize,
) -> Result<Report, BoundError> {
    if y.is_complex() || y_star.is_complex() {
        bounds::check(&in_field::<c64>(y)?, &in_field(y_star)?, dim)
    } else {
        bounds::check(&in_field::<f64>(y)?, &in_field(y_star)?, dim)
    }
}

fn in_field<T: Field>(matrix: &HermitianMatrix) -> Result<Hermitian<T>, BoundError> {
    let entry = |&Entry { row, column, value }| (row as usize, column as usize, value.to_field());
    Hermitian::from_triangle(matrix.size(), matrix.entries().iter().map(entry))
}
