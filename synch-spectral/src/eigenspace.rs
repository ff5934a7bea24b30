//! The top eigenpairs of the whole matrix, for estimators written elsewhere.

use synch_engine::{ComponentMatrix, Problem};
use synch_linalg::{Field, dense, parallel, tall};
use synch_traits::{Error, Observer, Status};

use crate::operator::Operator;
use crate::search::{Eigenvectors, Request};
use crate::spectral_matrix::Form;

/// Copies of the eigenvectors, and of a matrix of their overlaps, that a search holds at once.
const COPIES: usize = 40;

/// The result of [`Spectral::eigenspace`](crate::Spectral::eigenspace).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Eigenspace<T> {
    /// The eigenvalues, largest first.
    pub values: Vec<f64>,
    /// Orthonormal eigenvectors as the columns of a matrix with `nd` rows, by rows. With `d` of them,
    /// that is one d×d block after another.
    pub vectors: Vec<T>,
    /// Why the search stopped.
    pub status: Status,
    /// The most products that any connected component took.
    pub iterations: usize,
}

impl<T: Field> Eigenspace<T> {
    /// Whether the tolerance was met, as a last product in double precision shows.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// The largest among the eigenpairs of the connected components.
    pub(crate) fn new(
        matrix: &Operator<T>,
        request: Request<'_, T>,
        observer: Option<&dyn Observer>,
    ) -> Result<Self, Error> {
        let Request { count, .. } = request;
        if !(1..=matrix.size()).contains(&count) {
            let expected = "from 1 to the number of rows, nd";
            return Err(Error::parameter("the number of eigenvectors", count, expected));
        }
        Error::check_memory(
            matrix
                .size()
                .saturating_mul(count.max(matrix.dim))
                .saturating_mul(COPIES * size_of::<T>()),
        )?;
        let search = |component| Self::of_component(component, request, observer);
        let parts = rayon::scope(|_| parallel::map(&matrix.components, search));
        Ok(Self::merged(matrix, parts.into_iter().collect::<Result<_, _>>()?, count))
    }

    fn of_component(
        component: &ComponentMatrix<T>,
        request: Request<'_, T>,
        observer: Option<&dyn Observer>,
    ) -> Result<Self, Error> {
        let problem = Problem::of_matrix(component.matrix.clone(), observer);
        let d = problem.matrix.dim();
        // The top d eigenvalues lie close together, so fewer would take longer to find.
        let count = request.count.clamp(d, problem.matrix.nodes() * d);
        let mut space = Self::attempt(&problem, Request { count, ..request })?;
        if space.status == Status::Stalled {
            let accuracy = request.accuracy.in_double_precision(space.iterations);
            let again = Self::attempt(&problem, Request { count, accuracy, ..request })?;
            space = Self { iterations: space.iterations + again.iterations, ..again };
        }
        if request.form == Form::Plain {
            space.values.iter_mut().for_each(|value| *value *= component.weight_scale);
        }
        Ok(space)
    }

    fn attempt(problem: &Problem<T>, request: Request<'_, T>) -> Result<Self, Error> {
        let found = Eigenvectors::find(problem, request)?;
        // The exact product also tells the vectors apart within the space, however near their values.
        let exact =
            found.projected(found.image()).and_then(|small| dense::eigen(request.count, &small));
        let status = match (found.space.converged, &exact) {
            (false, _) => Status::IterationLimit,
            (true, None) => Status::Stalled,
            (true, Some(_)) => Status::Converged,
        };
        let Eigenvectors { matrix, space, .. } = found;
        let (mut values, mut vectors) = match exact {
            Some(eigen) => {
                (eigen.values, tall::times(request.count, &space.vectors, &eigen.vectors))
            }
            None => (space.values, space.vectors),
        };
        matrix.restore(&mut values, &mut vectors);
        Ok(Self { values, vectors, status, iterations: space.iterations })
    }

    /// Each row of a node with no edge is an eigenvector too, of the eigenvalue zero.
    fn merged(matrix: &Operator<T>, parts: Vec<Self>, count: usize) -> Self {
        enum Source {
            Column { component: usize, column: usize },
            EmptyRow(usize),
        }
        let d = matrix.dim;
        let mut candidates = Vec::new();
        let mut is_isolated = vec![true; matrix.nodes];
        for (component, part) in parts.iter().enumerate() {
            let sources = (0..).map(|column| Source::Column { component, column });
            candidates.extend(part.values.iter().copied().zip(sources));
            matrix.components[component].nodes().for_each(|node| is_isolated[node] = false);
        }
        let empty_rows = (0..matrix.size()).filter(|row| is_isolated[row / d]);
        candidates.extend(empty_rows.take(count).map(|row| (0.0, Source::EmptyRow(row))));
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidates.truncate(count);

        let mut vectors = vec![T::ZERO; matrix.size() * count];
        for (place, (_, source)) in candidates.iter().enumerate() {
            match *source {
                Source::EmptyRow(row) => vectors[row * count + place] = T::ONE,
                Source::Column { component, column } => {
                    let Self { values, vectors: entries, .. } = &parts[component];
                    let rows = matrix.components[component]
                        .nodes()
                        .flat_map(|node| node * d..(node + 1) * d);
                    let entries = entries[column..].iter().step_by(values.len());
                    rows.zip(entries)
                        .for_each(|(row, &entry)| vectors[row * count + place] = entry);
                }
            }
        }
        Self {
            values: candidates.iter().map(|candidate| candidate.0).collect(),
            vectors,
            status: parts.iter().map(|part| part.status).max().unwrap_or(Status::Converged),
            iterations: parts.iter().map(|part| part.iterations).max().unwrap_or(0),
        }
    }
}
