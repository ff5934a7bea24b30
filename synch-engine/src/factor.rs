//! The direct factors of a group, each in its smallest form.
//!
//! The cost splits into one term per factor and a constant, the part of the measurements that no
//! element can match. Dropping that part is quicker, and makes the relaxation tighter.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::faer::{MatMut, MatRef};
use synch_linalg::{Components, Field, block, c64};
use synch_traits::probe::{self, NEGLIGIBLE, SAMPLES};
use synch_traits::{AnyGroup, CompactGroup, Kind, Structure};

/// Past this size, finding the span of a group costs more than it saves.
const LARGEST_SPANNED: usize = 8;

/// A real or a complex group.
#[derive(Clone)]
pub(crate) enum EitherGroup {
    Real(AnyGroup<f64>),
    Complex(AnyGroup<c64>),
}

impl EitherGroup {
    /// `None` for no field that exists.
    pub(crate) fn new<T: Field>(group: AnyGroup<T>) -> Option<Self> {
        let group = &group as &dyn std::any::Any;
        let real = group.downcast_ref().cloned().map(Self::Real);
        real.or_else(|| group.downcast_ref().cloned().map(Self::Complex))
    }

    pub(crate) fn dim(&self) -> usize {
        match self {
            Self::Real(group) => group.dim(),
            Self::Complex(group) => group.dim(),
        }
    }

    /// Reals in a block.
    pub(crate) fn length(&self) -> usize {
        self.dim().pow(2) * (1 + usize::from(matches!(self, Self::Complex(_))))
    }

    pub(crate) fn identities(&self, count: usize) -> Vec<f64> {
        match self {
            Self::Real(group) => block::identities(group.dim(), count),
            Self::Complex(group) => {
                cast_slice(&block::identities::<c64>(group.dim(), 1)).repeat(count)
            }
        }
    }

    /// The factors; none if the group is best solved as it is.
    pub(crate) fn factors(&self) -> Vec<Factor> {
        match self {
            Self::Real(group) => factors(group),
            Self::Complex(group) => factors(group),
        }
    }
}

pub(crate) struct Factor {
    pub group: EitherGroup,
    pub map: Arc<Map>,
}

/// A linear map from the reals of the group's block to those of a factor's.
pub(crate) struct Map {
    /// `(factor's index, group's index, coefficient)`.
    terms: Vec<(usize, usize, f64)>,
    /// A squared distance in the group is this many times that in the factor.
    pub scale: f64,
}

impl Map {
    /// Adds the factor's share of `whole` to `part`.
    #[inline]
    pub(crate) fn down(&self, whole: &[f64], part: &mut [f64]) {
        self.terms.iter().for_each(|&(to, from, factor)| part[to] += factor * whole[from]);
    }

    /// Adds `sign` times the block that `part` stands for to `whole`.
    #[inline]
    pub(crate) fn up(&self, sign: f64, part: &[f64], whole: &mut [f64]) {
        let scale = sign * self.scale;
        self.terms.iter().for_each(|&(from, to, factor)| whole[to] += scale * factor * part[from]);
    }

    /// Overwrites the factor's share of `whole`.
    #[inline]
    pub(crate) fn replace(&self, part: &[f64], whole: &mut [f64]) {
        self.terms.iter().for_each(|&(_, to, _)| whole[to] = 0.0);
        self.up(1.0, part, whole);
    }
}

fn factors<T: Field>(group: &AnyGroup<T>) -> Vec<Factor> {
    let d = group.dim();
    match group.kind() {
        Kind::Rotations if d == 2 => {
            return vec![factor(group, &[0, 1], &[T::ONE, T::ZERO, T::ZERO, T::ONE]).0];
        }
        Kind::Unitary | Kind::Rotations => return Vec::new(),
        Kind::Subgroup => {}
    }
    let declared = match group.structure() {
        Some(Structure::Product(sizes)) => {
            let mut rows = 0..d;
            Some(sizes.iter().map(|&size| rows.by_ref().take(size).collect()).collect())
        }
        // A continuous group may still lie in a smaller space than that of all matrices.
        Some(_) if group.degrees_of_freedom() > 0 => Some(vec![(0..d).collect()]),
        Some(_) => return Vec::new(),
        None => None,
    };
    let spanned = d.min(LARGEST_SPANNED).pow(2) * T::PARTS;
    let samples = probe::samples(group, SAMPLES + spanned);
    let rows = declared.unwrap_or_else(|| independent_rows(group, &samples));
    let (factors, changed): (Vec<_>, Vec<bool>) =
        rows.iter().map(|rows| factor(group, rows, &samples)).unzip();
    if changed == [false] { Vec::new() } else { factors }
}

/// The diagonal blocks that vary independently of each other, as sets of rows.
fn independent_rows<T: Field>(group: &AnyGroup<T>, samples: &[T]) -> Vec<Vec<usize>> {
    let d = group.dim();
    let used = samples.iter().enumerate().filter(|(_, entry)| entry.modulus_squared() > NEGLIGIBLE);
    let diagonal_blocks =
        Components::new(d, used.map(|(k, _)| [k / d % d, k % d].map(|index| index as u32)));
    let (mut independent, mut tied) = (Vec::new(), Vec::new());
    for rows in diagonal_blocks.members() {
        let rows: Vec<usize> = rows.into_iter().map(|row| row as usize).collect();
        let mut alone = block::identities(d, SAMPLES);
        for (alone, sample) in alone.chunks_exact_mut(d * d).zip(samples.chunks_exact(d * d)) {
            rows.iter().for_each(|&row| {
                block::at_mut(alone, d, row).copy_from_slice(block::at(sample, d, row))
            });
        }
        if rows.len() == d || probe::contains(group, &alone) {
            independent.push(rows);
        } else {
            tied.extend(rows);
        }
    }
    independent.extend((!tied.is_empty()).then_some(tied));
    independent
}

/// The factor on `rows`, and whether its form differs from theirs in the group.
fn factor<T: Field>(group: &AnyGroup<T>, rows: &[usize], samples: &[T]) -> (Factor, bool) {
    let (d, size) = (group.dim(), rows.len());
    let place = |k: usize| (rows[k / size] * d + rows[k % size]) * T::PARTS;
    let samples = || cast_slice::<T, f64>(samples).chunks_exact(d * d * T::PARTS);
    let always_zero =
        |value: &dyn Fn(&[f64]) -> f64| samples().all(|sample| value(sample).abs() < NEGLIGIBLE);
    let real =
        !T::IS_COMPLEX || (0..size * size).all(|k| always_zero(&|sample| sample[place(k) + 1]));
    let restricted = |dim, map: Map, complex| {
        let (parent, map) = (group.clone(), Arc::new(map));
        let group = match complex {
            true => EitherGroup::Complex(AnyGroup::new(Restricted::new(parent, dim, &map))),
            false => EitherGroup::Real(AnyGroup::new(Restricted::new(parent, dim, &map))),
        };
        Factor { group, map }
    };
    if real && size == 2 {
        let [a, b, c, e] = [0, 1, 2, 3].map(place);
        if always_zero(&|sample| sample[a] - sample[e])
            && always_zero(&|sample| sample[b] + sample[c])
        {
            let terms = vec![(0, a, 0.5), (0, e, 0.5), (1, c, 0.5), (1, b, -0.5)];
            return (restricted(1, Map { terms, scale: 2.0 }, true), true);
        }
    }
    let parts = if real { 1 } else { 2 };
    let places: Vec<usize> =
        (0..size * size * parts).map(|k| place(k / parts) + k % parts).collect();
    let mut terms: Vec<_> = places.iter().enumerate().map(|(to, &from)| (to, from, 1.0)).collect();
    let mut changed = parts != T::PARTS;
    if size <= LARGEST_SPANNED && group.degrees_of_freedom() > 0 {
        let span = orthonormal(samples().map(|sample| places.iter().map(|&k| sample[k]).collect()));
        if span.len() < places.len() {
            let entry =
                |to: usize, from: usize| span.iter().map(|unit| unit[to] * unit[from]).sum::<f64>();
            let pairs =
                (0..places.len()).flat_map(|to| (0..places.len()).map(move |from| (to, from)));
            terms = pairs
                .map(|(to, from)| (to, places[from], entry(to, from)))
                .filter(|term| term.2.abs() > 1e-14)
                .collect();
            changed = true;
        }
    }
    (restricted(size, Map { terms, scale: 1.0 }, !real), changed)
}

fn orthonormal(vectors: impl Iterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for mut vector in vectors {
        for unit in basis.iter().chain(&basis) {
            block::add_scaled(-block::inner(unit, &vector), unit, &mut vector);
        }
        // A later sample will show a faint direction more accurately.
        let size = block::norm_squared(&vector).sqrt();
        if size > 0.02 {
            basis.push(vector.iter().map(|entry| entry / size).collect());
        }
    }
    basis
}

/// A factor as a group of its own, which rounds through its parent.
#[derive(Clone)]
struct Restricted<P: Field, T> {
    parent: AnyGroup<P>,
    dim: usize,
    map: Arc<Map>,
    scalar: std::marker::PhantomData<T>,
}

impl<P: Field, T> Restricted<P, T> {
    fn new(parent: AnyGroup<P>, dim: usize, map: &Arc<Map>) -> Self {
        Self { parent, dim, map: map.clone(), scalar: std::marker::PhantomData }
    }
}

impl<P: Field, T: Field> CompactGroup for Restricted<P, T> {
    type Scalar = T;
    type Element = Vec<T>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn embed(&self, element: &Vec<T>, mut out: MatMut<'_, T>) {
        element
            .iter()
            .enumerate()
            .for_each(|(k, &entry)| out[(k / self.dim, k % self.dim)] = entry);
    }

    fn project(&self, block: MatRef<'_, T>) -> Vec<T> {
        let mut entries = block::from_matrix(block);
        self.round(&mut entries);
        entries
    }

    fn round(&self, blocks: &mut [T]) {
        const BATCH: usize = 256;
        let (d, length) = (self.parent.dim(), self.dim * self.dim);
        for batch in blocks.chunks_mut(BATCH * length) {
            let mut wholes = block::identities::<P>(d, batch.len() / length);
            for (part, whole) in batch.chunks_exact(length).zip(wholes.chunks_exact_mut(d * d)) {
                self.map.replace(cast_slice(part), cast_slice_mut(whole));
            }
            self.parent.round(&mut wholes);
            batch.fill(T::ZERO);
            for (part, whole) in batch.chunks_exact_mut(length).zip(wholes.chunks_exact(d * d)) {
                self.map.down(cast_slice(whole), cast_slice_mut(part));
            }
        }
    }
}
