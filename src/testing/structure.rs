//! A declared structure against the group's samples.

use synch_linalg::{block, tall};
use synch_traits::limits::check_group;
use synch_traits::probe::{self, NEGLIGIBLE, SAMPLES};
use synch_traits::{AnyGroup, CompactGroup, Field, Structure};

/// `Err` says what is wrong with it.
pub(super) fn check_structure<T: Field>(group: &AnyGroup<T>) -> Result<(), String> {
    check_group(group).map_err(|error| error.to_string())?;
    let Some(structure) = group.structure() else { return Ok(()) };
    let kind = probe::kind(group);
    if structure.kind() != kind && !matches!(structure, Structure::Product(_)) {
        return Err(format!(
            "it declares the kind {:?}, but is of the kind {kind:?}",
            structure.kind()
        ));
    }
    let d = group.dim();
    let samples = probe::samples(group, SAMPLES);
    let subspaces = || probe::invariant_subspaces(group).len().max(1);
    match structure {
        Structure::Irreducible if subspaces() > 1 => {
            Err(format!("it declares no subspaces, but preserves {}", subspaces()))
        }
        Structure::Subspaces(bases) if subspaces() > bases.len() => {
            Err(format!("it declares {} subspaces, but preserves {}", bases.len(), subspaces()))
        }
        Structure::Subspaces(bases) => check_subspaces(d, &bases, &samples),
        Structure::Product(sizes) => check_factors(group, &sizes, &samples),
        _ => Ok(()),
    }
}

fn check_subspaces<T: Field>(d: usize, bases: &[Vec<T>], samples: &[T]) -> Result<(), String> {
    let rows = (0..d)
        .flat_map(|row| bases.iter().flat_map(move |basis| block::at(basis, basis.len() / d, row)));
    let whole: Vec<T> = rows.copied().collect();
    if block::distance_squared(&tall::inner_products(d, &whole, &whole), &block::identities(d, 1))
        > NEGLIGIBLE
    {
        return Err("the bases of its subspaces are not orthonormal together".into());
    }
    // An element loses none of its norm on a subspace exactly if it preserves that.
    let leaks = |basis: &Vec<T>| {
        let kept = block::norm_squared(&tall::compressed(d, samples, basis));
        (SAMPLES * basis.len() / d) as f64 - kept > NEGLIGIBLE
    };
    bases
        .iter()
        .position(leaks)
        .map_or(Ok(()), |k| Err(format!("it does not preserve subspace {k}")))
}

fn check_factors<T: Field>(
    group: &AnyGroup<T>,
    sizes: &[usize],
    samples: &[T],
) -> Result<(), String> {
    let d = group.dim();
    let mut first = 0;
    for (k, size) in sizes.iter().enumerate() {
        let rows = first * d..(first + size) * d;
        let mut alone = block::identities(d, SAMPLES);
        for (alone, sample) in alone.chunks_exact_mut(d * d).zip(samples.chunks_exact(d * d)) {
            alone[rows.clone()].copy_from_slice(&sample[rows.clone()]);
        }
        if !probe::contains(group, &alone) {
            return Err(format!(
                "diagonal block {k} cannot vary while the others are the identity"
            ));
        }
        first += size;
    }
    Ok(())
}
