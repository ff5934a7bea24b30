//! `round`, `project`, `loss` and `overlap`: calls on elements, without measurements.

use std::sync::Arc;

use groupsynch::cameras::mirrored;
use groupsynch::groups::{GroupName, NamedGroup, group_of_lines};
use groupsynch::io::{Blocks, Convention};
use groupsynch::poses::{Poses, pose_loss, world_from_body};
use groupsynch::{AnyGroup, Assignment, Components, Error, Field, models, spectral};
use pyo3::prelude::*;

use crate::arrays::{borrow, borrow_blocks, copy_blocks};
use crate::errors::{compact_group, failed, parse};
use crate::input::numbers;
use crate::runtime;

/// Each block's nearest element. `eigenvectors_of` is the convention of the measurements, if the blocks
/// are eigenvectors and so known only up to a unitary matrix.
#[pyfunction]
pub(crate) fn round<'py>(
    group: &str,
    blocks: &Bound<'py, PyAny>,
    eigenvectors_of: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, group) = (blocks.py(), compact_group(group)?);
    let convention = eigenvectors_of.map(parse).transpose()?;
    let blocks = borrow_blocks(blocks)?;
    let elements = runtime::run_sized(py, None, numbers(&blocks), move |_| {
        match group.build() {
            NamedGroup::Real(group) => round_in(&group, &blocks, convention),
            NamedGroup::Complex(group) => round_in(&group, &blocks, convention),
        }
        .map_err(failed)
    })?;
    Ok(copy_blocks(py, &elements))
}

fn round_in<T: Field>(
    group: &AnyGroup<T>,
    blocks: &Blocks,
    convention: Option<Convention>,
) -> Result<Blocks, Error> {
    let blocks = blocks.entries()?;
    let elements = match convention {
        Some(convention) => in_convention(spectral::round(group, &blocks)?, convention),
        None => spectral::project(group, &blocks)?,
    };
    Ok(elements.into_blocks().into())
}

fn in_convention<T: Field>(
    elements: Assignment<AnyGroup<T>>,
    convention: Convention,
) -> Assignment<AnyGroup<T>> {
    if convention.inverts_elements() { elements.inverted() } else { elements }
}

#[pyfunction]
pub(crate) fn overlap(
    group: &str,
    blocks: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
) -> PyResult<f64> {
    let (py, group) = (blocks.py(), compact_group(group)?);
    let (blocks, truth) = (borrow_blocks(blocks)?, borrow_blocks(truth)?);
    runtime::run_sized(py, None, numbers(&blocks), move |_| {
        match group.build() {
            NamedGroup::Real(group) => overlap_in(&group, &blocks, &truth),
            NamedGroup::Complex(group) => overlap_in(&group, &blocks, &truth),
        }
        .map_err(failed)
    })
}

fn overlap_in<T: Field>(
    group: &AnyGroup<T>,
    blocks: &Blocks,
    truth: &Blocks,
) -> Result<f64, Error> {
    models::overlap(&blocks.entries()?, &to_assignment(group, truth)?)
}

/// `links` joins each node to another of its component.
#[pyfunction]
pub(crate) fn loss(
    py: Python<'_>,
    group: &str,
    convention: &str,
    elements: &Bound<'_, PyAny>,
    truth: &Bound<'_, PyAny>,
    links: Option<&Bound<'_, PyAny>>,
    common_lines: bool,
) -> PyResult<f64> {
    let (group, convention) = (parse::<GroupName>(group)?, parse(convention)?);
    if common_lines {
        group_of_lines(&group).map_err(failed)?;
    }
    let pair = [borrow_blocks(elements)?, borrow_blocks(truth)?];
    let links = links.map(borrow::<u32>).transpose()?;
    runtime::run_sized(py, None, numbers(&pair[0]), move |_| {
        let components = links.map(|links| {
            Components::new(links.len(), links.iter().zip(0..).map(|(&other, node)| [other, node]))
        });
        match group.build() {
            NamedGroup::Real(group) if common_lines => {
                loss_of_lines(group, convention, pair, components)
            }
            _ if let GroupName::Pose(dim) = group => {
                loss_of_poses(dim, convention, &pair, components)
            }
            NamedGroup::Real(group) => loss_in(group, convention, &pair, components),
            NamedGroup::Complex(group) => loss_in(group, convention, &pair, components),
        }
        .map_err(failed)
    })
}

fn loss_in<T: Field>(
    group: AnyGroup<T>,
    convention: Convention,
    [elements, truth]: &[Blocks; 2],
    components: Option<Components>,
) -> Result<f64, Error> {
    let assignment =
        |blocks| to_assignment(&group, blocks).map(|given| in_convention(given, convention));
    let mut elements = assignment(elements)?;
    if let Some(components) = components {
        elements = elements.with_components(Arc::new(components))?;
    }
    elements.loss(&assignment(truth)?)
}

/// The lesser loss of the two mirror images.
fn loss_of_lines(
    group: AnyGroup<f64>,
    convention: Convention,
    pair: [Blocks; 2],
    components: Option<Components>,
) -> Result<f64, Error> {
    let direct = loss_in(group.clone(), convention, &pair, components.clone())?;
    let [elements, truth] = pair;
    let mirror = mirrored(&to_assignment(&group, &elements)?).into_blocks().into();
    Ok(direct.min(loss_in(group, convention, &[mirror, truth], components)?))
}

fn loss_of_poses(
    dim: usize,
    convention: Convention,
    [elements, truth]: &[Blocks; 2],
    components: Option<Components>,
) -> Result<f64, Error> {
    let poses = |blocks: &Blocks| {
        Poses::new(dim, blocks.entries()?.to_vec()).map(|poses| world_from_body(poses, convention))
    };
    match components {
        Some(components) => pose_loss(&poses(elements)?, &poses(truth)?, &components),
        None => poses(elements)?.loss(&poses(truth)?),
    }
}

fn to_assignment<T: Field>(
    group: &AnyGroup<T>,
    blocks: &Blocks,
) -> Result<Assignment<AnyGroup<T>>, Error> {
    Assignment::from_blocks(group.clone(), blocks.entries::<T>()?.to_vec())
}
