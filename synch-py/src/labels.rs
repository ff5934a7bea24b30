//! Columns of labels, and the nodes that they name.

use groupsynch::Error;
use groupsynch::io::{LabelList, Labels};
use groupsynch::limits::MAX_NODES;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyList;
use synch_linalg::{Buffer, Shared, parallel};

use crate::arrays::borrow;

/// Labels from an array of `int64` or `int32`, or a list of `str`.
#[derive(Clone)]
pub(crate) enum LabelColumn {
    Long(Shared<i64>),
    Short(Shared<i32>),
    Text(Shared<String>),
}

impl LabelColumn {
    pub(crate) fn new(labels: &Bound<'_, PyAny>) -> PyResult<Self> {
        if labels.is_instance_of::<PyList>() {
            Ok(Self::Text(labels.extract::<Vec<String>>()?.into()))
        } else if labels.is_instance_of::<PyArray1<i32>>() {
            borrow(labels).map(Self::Short)
        } else {
            borrow(labels).map(Self::Long)
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Long(labels) => labels.len(),
            Self::Short(labels) => labels.len(),
            Self::Text(labels) => labels.len(),
        }
    }

    fn push_to(&self, list: &mut LabelList, row: usize) {
        match self {
            Self::Long(labels) => list.push_integer(labels[row]),
            Self::Short(labels) => list.push_integer(labels[row].into()),
            Self::Text(labels) => list.push_text(&labels[row]),
        }
    }

    /// The labels of nodes that are numbered already.
    pub(crate) fn to_labels(&self) -> Result<Labels, Error> {
        let mut list = LabelList::default();
        (0..self.len()).for_each(|row| self.push_to(&mut list, row));
        let (labels, nodes) = list.finish()?;
        match nodes.iter().zip(0..).find(|&(&node, place)| node != place) {
            Some((&node, _)) => Err(Error::parameter(
                "a label among the nodes",
                labels.get(node as usize),
                "listed once, in increasing order",
            )),
            None => Ok(labels),
        }
    }
}

/// The distinct labels, and each edge's ends as places among them.
pub(crate) fn number(
    i: &LabelColumn,
    j: &LabelColumn,
) -> Result<(Labels, Shared<[u32; 2]>), Error> {
    Error::check_size("labels in j", j.len(), i.len())?;
    let numbered = match (i, j) {
        (LabelColumn::Long(i), LabelColumn::Long(j)) => already_numbered(i, j),
        (LabelColumn::Short(i), LabelColumn::Short(j)) => already_numbered(i, j),
        _ => None,
    };
    if let Some(numbered) = numbered {
        return Ok(numbered);
    }
    let mut list = LabelList::default();
    (0..i.len()).for_each(|row| [i, j].iter().for_each(|column| column.push_to(&mut list, row)));
    let (labels, ends) = list.finish()?;
    Ok((labels, Shared::from(ends).cast()))
}

/// The usual case, in one pass: the labels are the integers from 0 on, with no gap.
fn already_numbered<T: Copy + Into<i64> + Sync>(
    i: &[T],
    j: &[T],
) -> Option<(Labels, Shared<[u32; 2]>)> {
    let mut edges = Buffer::<[u32; 2]>::try_zeros(i.len())?;
    let largest = parallel::map_items(&mut edges, 1, |first, edges| {
        synch_linalg::vectorised!({
            let mut largest = 0;
            for ((edge, &i), &j) in edges.iter_mut().zip(&i[first..]).zip(&j[first..]) {
                let (i, j): (i64, i64) = (i.into(), j.into());
                *edge = [i as u32, j as u32];
                // A negative label wraps around, to be too large.
                largest = largest.max(i as u64).max(j as u64);
            }
            largest
        })
    });
    let largest = largest.into_iter().max()?;
    let nodes = (largest < MAX_NODES.min(2 * i.len()) as u64).then(|| largest as usize + 1)?;
    names_every_node(&edges, nodes).then(|| (Labels::Indices(nodes), Shared::new(edges)))
}

/// Most graphs name them all early on, so the edges are looked at in batches.
fn names_every_node(edges: &[[u32; 2]], nodes: usize) -> bool {
    let (mut seen, mut first_unseen) = (vec![false; nodes], 0);
    edges.as_flattened().chunks(1024).any(|ends| {
        ends.iter().for_each(|&node| seen[node as usize] = true);
        first_unseen += seen[first_unseen..].iter().take_while(|&&seen| seen).count();
        first_unseen == nodes
    })
}

/// An array of `int64`, or a list of `str`.
pub(crate) fn to_python<'py>(py: Python<'py>, labels: &Labels) -> PyResult<Bound<'py, PyAny>> {
    Ok(match labels {
        Labels::Indices(count) => PyArray1::from_iter(py, 0..*count as i64).into_any(),
        Labels::Integers(labels) => PyArray1::from_slice(py, labels).into_any(),
        Labels::Text(labels) => PyList::new(py, labels)?.into_any(),
    })
}
