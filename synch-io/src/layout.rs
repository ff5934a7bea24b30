//! Which columns hold a group's matrices.

use synch_groups::GroupName;
use synch_linalg::{Field, c64};

use crate::family::Family;
use crate::{AngleUnit, Problem, Row};

/// A group, and the columns of a table that hold its matrices.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    group: GroupName,
    dim: usize,
    complex: bool,
    parts: Vec<FactorLayout>,
}

/// The columns of one factor of a product, of a pose's rotation or position, or of the whole group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FactorLayout {
    pub(crate) family: Family,
    pub(crate) group: GroupName,
    /// Where its block starts on the diagonal.
    offset: usize,
    tabulated: Vec<c64>,
}

impl Layout {
    /// Columns that hold any matrix of the group's size: `re,im` for one complex number, `sign`
    /// for `z2`, and otherwise `m11` onwards. A pose has its rotation's, and then `x,y` or `x,y,z`.
    pub fn new(group: &GroupName) -> Self {
        let family = match group {
            GroupName::Pose(2..=3) => return Self::new(&group.rotations()).with_position(),
            GroupName::Phase | GroupName::Cyclic(_) => Family::Complex,
            GroupName::Sign => Family::Sign,
            _ => Family::matrix_of(group),
        };
        Self::from_parts(group, [(family, group)])
    }

    /// The layout with these [`columns`](Self::columns).
    ///
    /// # Errors
    /// If no layout has them, or they cannot hold the group.
    pub fn with_columns(group: &GroupName, columns: &[String]) -> Result<Self, Problem> {
        if let GroupName::Pose(dim @ 2..=3) = *group
            && *columns != Family::matrix_of(group).columns()
        {
            let rotation = columns.strip_suffix(&Family::Position { dim }.columns()[..]);
            let layout =
                rotation.and_then(|names| Self::with_columns(&group.rotations(), names).ok());
            return layout
                .filter(|layout| !layout.is_common_lines())
                .map(Self::with_position)
                .ok_or_else(|| Problem::WrongGroup {
                    what: format!("the columns {}", columns.join(",")),
                    group: group.clone(),
                });
        }
        let factors = if let GroupName::Product(factors) = group { &factors[..] } else { &[] };
        let dims = [group].into_iter().chain(factors).map(GroupName::dim);
        let known: Vec<_> = dims
            .flat_map(|dim| [false, true].map(|complex| Family::Matrix { dim, complex }))
            .chain([AngleUnit::Radians, AngleUnit::Degrees].map(Family::Angle))
            .chain([AngleUnit::Radians, AngleUnit::Degrees].map(Family::CommonLine))
            .chain([false, true].map(|scalar_first| Family::Quaternion { scalar_first }))
            .chain([Family::Complex, Family::Sign, Family::Shift, Family::Permutation])
            .collect();
        let (mut families, mut rest) = (Vec::new(), columns);
        while !rest.is_empty() {
            let strip = |&family: &Family| {
                Some((family, rest.strip_prefix(&family.written_columns()[..])?))
            };
            let (family, after) = known.iter().find_map(strip).ok_or_else(|| {
                let what = format!("the columns from {}", rest[0]);
                Problem::WrongGroup { what, group: group.clone() }
            })?;
            families.push(family);
            rest = after;
        }
        Self::choose(group, &families)
    }

    fn from_parts<'a>(
        group: &GroupName,
        parts: impl IntoIterator<Item = (Family, &'a GroupName)>,
    ) -> Self {
        let mut dim = 0;
        let place = |(family, group): (Family, &GroupName)| {
            dim += group.dim();
            FactorLayout {
                family,
                group: group.clone(),
                offset: dim - group.dim(),
                tabulated: family.tabulate(group),
            }
        };
        let parts = parts.into_iter().map(place).collect();
        Self { group: group.clone(), dim, complex: group.is_complex(), parts }
    }

    /// The layout of poses whose rotations have this one.
    fn with_position(mut self) -> Self {
        let group = GroupName::Pose(self.dim);
        self.parts.push(FactorLayout {
            family: Family::Position { dim: self.dim },
            group: group.clone(),
            offset: 0,
            tabulated: Vec::new(),
        });
        Self { dim: group.dim(), group, ..self }
    }

    /// Picks from `families` the one that holds the group, or else one for each of its factors, or
    /// one for a pose's rotation.
    pub(crate) fn choose(group: &GroupName, families: &[Family]) -> Result<Self, Problem> {
        match families.iter().filter(|family| family.holds(group)).collect::<Vec<_>>()[..] {
            [&only] => return Ok(Self::from_parts(group, [(only, group)])),
            [first, second, ..] => {
                let (first, second) = (first.describe(), second.describe());
                return Err(Problem::RivalColumns { first, second });
            }
            [] => {}
        }
        let mut unused = families.to_vec();
        // Common lines are never a part of a larger block.
        unused.retain(|family| !matches!(family, Family::CommonLine(_)));
        if let GroupName::Pose(2..=3) = group
            && unused.iter().any(|family| family.holds(&group.rotations()))
        {
            return Ok(Self::choose(&group.rotations(), &unused)?.with_position());
        }
        let mut take = |factor| {
            Some((unused.remove(unused.iter().position(|family| family.holds(factor))?), factor))
        };
        let parts: Option<Vec<_>> = match group {
            GroupName::Product(factors) => factors.iter().map(&mut take).collect(),
            _ => None,
        };
        parts.map(|parts| Self::from_parts(group, parts)).ok_or_else(|| {
            let names: Vec<_> = families.iter().map(|family| family.describe()).collect();
            let what = format!("measurements of the form {}", names.join(" and "));
            Problem::WrongGroup { what, group: group.clone() }
        })
    }

    /// For the formats of rotations in space, which write quaternions with the scalar last.
    pub(crate) fn spatial(group: Option<&GroupName>) -> Result<Self, Problem> {
        match group.unwrap_or(&GroupName::Rotation(3)) {
            group @ (GroupName::Rotation(3) | GroupName::Orthogonal(3)) => {
                Self::choose(group, &[Family::Quaternion { scalar_first: false }])
            }
            group => Err(Problem::WrongGroup { what: "3D rotations".into(), group: group.clone() }),
        }
    }

    pub(crate) fn of_common_lines() -> Self {
        let group = GroupName::Rotation(3);
        Self::from_parts(&group, [(Family::CommonLine(AngleUnit::Degrees), &group)])
    }

    pub(crate) fn is_common_lines(&self) -> bool {
        matches!(self.parts[..], [FactorLayout { family: Family::CommonLine(_), .. }])
    }

    /// For the formats of poses in space, which may be read for their rotations alone.
    pub(crate) fn spatial_poses(group: Option<&GroupName>) -> Result<Self, Problem> {
        match group {
            Some(GroupName::Pose(3)) => Ok(Self::spatial(None)?.with_position()),
            Some(group @ GroupName::Pose(_)) => {
                Err(Problem::WrongGroup { what: "3D poses".into(), group: group.clone() })
            }
            _ => Self::spatial(group),
        }
    }

    /// The layout of a pose's rotation. Any other is returned as it is.
    pub fn rotations(&self) -> Self {
        match (&self.group, &self.parts[..]) {
            (GroupName::Pose(_), [FactorLayout { family, group, .. }, _]) => {
                Self::from_parts(group, [(*family, group)])
            }
            (GroupName::Pose(_), _) => Self::new(&self.group.rotations()),
            _ => self.clone(),
        }
    }

    /// The group.
    pub fn group(&self) -> &GroupName {
        &self.group
    }

    /// The unit, if the columns are one angle, with or without a position.
    pub fn angle_unit(&self) -> Option<AngleUnit> {
        match self.rotations().parts[..] {
            [FactorLayout { family: Family::Angle(unit), .. }] => Some(unit),
            _ => None,
        }
    }

    /// The same columns, except where those cannot express every element of the group. A pose
    /// always has its rotation's columns and then its position's.
    pub fn for_results(&self) -> Self {
        if let GroupName::Pose(2..=3) = self.group {
            return self.rotations().for_results().with_position();
        }
        let parts =
            self.parts.iter().map(|part| (part.family.for_results(&part.group), &part.group));
        let layout = Self::from_parts(&self.group, parts);
        let is_matrix = |part: &&FactorLayout| matches!(part.family, Family::Matrix { .. });
        // Two factors cannot both have columns from `m11` on.
        if layout.parts.iter().filter(is_matrix).count() > 1 {
            Self::new(&self.group)
        } else {
            layout
        }
    }

    /// The names of the columns.
    pub fn columns(&self) -> Vec<String> {
        self.parts.iter().flat_map(|part| part.family.written_columns()).collect()
    }

    /// Writes the cells of one d×d block.
    pub fn encode<T: Field>(&self, block: &[T], row: &mut Row) {
        for FactorLayout { family, group, offset, .. } in &self.parts {
            family.encode(
                group,
                |i, j| block[(offset + i) * self.dim + offset + j].to_field(),
                row,
            );
        }
    }

    pub(crate) fn parts(&self) -> &[FactorLayout] {
        &self.parts
    }

    pub(crate) fn is_complex(&self) -> bool {
        self.complex
    }

    /// The numbers in a block, where a complex entry takes two places.
    #[inline]
    pub(crate) fn block_length(&self) -> usize {
        self.dim * self.dim * (1 + usize::from(self.complex))
    }

    /// Appends a zero block to `numbers`, and returns it.
    #[inline]
    pub(crate) fn push_block<'a>(&self, numbers: &'a mut Vec<f64>) -> &'a mut [f64] {
        let start = numbers.len();
        numbers.resize(start + self.block_length(), 0.0);
        &mut numbers[start..]
    }

    /// Whether the edges' translations are kept: in the blocks of poses, or beside those of rotations.
    #[inline]
    pub(crate) fn keeps_translations(&self) -> bool {
        matches!(self.group, GroupName::Pose(_) | GroupName::Rotation(2..=3))
    }

    /// Puts an edge's translation where this group [keeps](Self::keeps_translations) it.
    #[inline]
    pub(crate) fn set_translation(
        &self,
        edge: usize,
        translation: [f64; 3],
        blocks: &mut [f64],
        translations: &mut Vec<f64>,
    ) {
        match self.group {
            GroupName::Pose(d) => {
                let block = &mut blocks[edge * self.block_length()..];
                (0..d).for_each(|k| block[k * self.dim + d] = translation[k]);
                block[d * self.dim + d] = 1.0;
            }
            GroupName::Rotation(d) if translations.len() == edge * d => {
                translations.extend(translation.into_iter().take(d));
            }
            GroupName::Rotation(d) => {
                translations[edge * d..][..d].copy_from_slice(&translation[..d])
            }
            _ => {}
        }
    }

    /// Fills one part of a block from the values in that part's columns.
    #[inline]
    pub(crate) fn decode(
        &self,
        part: usize,
        values: &[f64],
        block: &mut [f64],
    ) -> Result<(), Problem> {
        let FactorLayout { family, group, offset, tabulated } = &self.parts[part];
        family.decode(group, tabulated, values, |i, j, entry: c64| {
            let place = (offset + i) * self.dim + offset + j;
            if self.complex {
                [block[2 * place], block[2 * place + 1]] = [entry.re, entry.im];
            } else {
                block[place] = entry.re;
            }
        })
    }
}
