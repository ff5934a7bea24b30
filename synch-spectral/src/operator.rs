//! The matrix `X` of some measurements, for estimators written elsewhere.

use std::fmt;

use synch_engine::{ComponentMatrix, component_matrices};
use synch_linalg::block::{at, at_mut};
use synch_linalg::{Field, Precision, Scratch, vector};
use synch_traits::{CompactGroup, Error, Measurements};

/// The Hermitian `nd × nd` matrix `X`, whose block `(i, j)` is the weighted sum of the measurements
/// there. It shares its memory with the measurements and the built-in estimators.
///
/// ```
/// use synch_groups::Sign;
/// use synch_traits::Measurements;
///
/// let path = Measurements::new(Sign, 3, vec![[0, 1], [1, 2]], vec![1.0, -2.0])?;
/// assert_eq!(synch_spectral::operator(&path)?.multiply(&[1.0, 1.0, 1.0])?, [1.0, -1.0, -2.0]);
/// # Ok::<(), synch_traits::Error>(())
/// ```
pub fn operator<G: CompactGroup>(data: &Measurements<G>) -> Result<Operator<G::Scalar>, Error> {
    Ok(Operator {
        nodes: data.nodes(),
        dim: data.group().dim(),
        components: component_matrices(data)?,
        precision: Precision::Double,
    })
}

/// The result of [`operator`].
#[derive(Clone)]
pub struct Operator<T> {
    pub(crate) nodes: usize,
    pub(crate) dim: usize,
    pub(crate) components: Vec<ComponentMatrix<T>>,
    precision: Precision,
}

impl<T: Field> Operator<T> {
    /// The number of rows, `nd`.
    pub fn size(&self) -> usize {
        self.nodes * self.dim
    }

    /// The same matrix, with products good to about [`Precision::error`] of their norm. They are exact
    /// by default. Single precision is several times quicker, and enough for most iterations.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// `X·V`, where `V` has [`size`](Self::size) rows and any number of columns, by rows.
    pub fn multiply(&self, vectors: &[T]) -> Result<Vec<T>, Error> {
        let columns = vectors.len().checked_div(self.size()).unwrap_or(0).max(1);
        Error::check_size("entries", vectors.len(), columns * self.size())?;
        if let [whole @ ComponentMatrix { nodes: None, .. }] = &self.components[..] {
            return Ok(self.multiply_in(whole, columns, vectors));
        }
        let length = self.dim * columns;
        let mut product = vec![T::ZERO; vectors.len()];
        for component in &self.components {
            let gathered: Vec<T> =
                component.nodes().flat_map(|node| at(vectors, length, node)).copied().collect();
            let part = self.multiply_in(component, columns, &gathered);
            for (node, rows) in component.nodes().zip(part.chunks_exact(length)) {
                at_mut(&mut product, length, node).copy_from_slice(rows);
            }
        }
        Ok(product)
    }

    /// Each edge's terms of `X` as `(row, column, value)`, on both sides of the diagonal. Those at one
    /// place add up.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> {
        let d = self.dim;
        self.components.iter().flat_map(move |component| {
            let ComponentMatrix { matrix, weight_scale, nodes } = component;
            let edges = matrix.graph().ends().iter().zip(matrix.blocks().chunks_exact(d * d));
            edges.enumerate().flat_map(move |(edge, (ends, entries))| {
                let [i, j] = ends.map(|end| nodes.as_ref().map_or(end, |all| all[end as usize]));
                let weight = weight_scale * matrix.weight(edge);
                entries.iter().enumerate().flat_map(move |(k, &entry)| {
                    let [row, column] = [i as usize * d + k / d, j as usize * d + k % d];
                    [(row, column, entry * weight), (column, row, entry.conjugate() * weight)]
                })
            })
        })
    }

    fn multiply_in(&self, component: &ComponentMatrix<T>, columns: usize, x: &[T]) -> Vec<T> {
        let mut y = vec![T::ZERO; x.len()];
        component.matrix.multiply_to(self.precision, columns, x, &mut y, &mut Scratch::default());
        if component.weight_scale != 1.0 {
            vector::scale_shares(&[component.weight_scale], |scale| scale, &mut y);
        }
        y
    }
}

impl<T: Field> fmt::Debug for Operator<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Operator({} rows, {:?} precision)", self.size(), self.precision)
    }
}
