//! The ways in which a few columns hold one matrix.

use std::f64::consts::{PI, TAU};

use synch_groups::GroupName;
use synch_linalg::c64;

use crate::matching::UNMATCHED;
use crate::{Problem, Row, quaternion};

const TABULATED_SHIFTS: usize = 1024;

/// The unit of a column of angles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AngleUnit {
    /// `angle_rad`.
    Radians,
    /// `angle_deg`.
    Degrees,
}

impl AngleUnit {
    /// An angle in radians, in this unit.
    pub fn express(self, radians: f64) -> f64 {
        if self == Self::Degrees { radians.to_degrees() } else { radians }
    }

    #[inline]
    pub(crate) fn to_radians(self, angle: f64) -> f64 {
        if self == Self::Degrees { angle.to_radians() } else { angle }
    }
}

/// A set of columns that belong together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Complex,
    Angle(AngleUnit),
    /// Decoded as `w, x, y, z` in either case.
    Quaternion {
        scalar_first: bool,
    },
    Matrix {
        dim: usize,
        complex: bool,
    },
    Sign,
    Shift,
    Permutation,
    /// The angles of a common line in an edge's two images.
    CommonLine(AngleUnit),
    /// The last column of a homogeneous matrix, for a space of two or three dimensions.
    Position {
        dim: usize,
    },
}

impl Family {
    /// The names of the columns, in the order in which they are decoded.
    pub(crate) fn columns(self) -> Vec<String> {
        let names: &[&str] = match self {
            Self::Complex => &["re", "im"],
            Self::Angle(AngleUnit::Radians) => &["angle_rad"],
            Self::Angle(AngleUnit::Degrees) => &["angle_deg"],
            Self::Quaternion { .. } => &["qw", "qx", "qy", "qz"],
            Self::Sign => &["sign"],
            Self::Shift => &["shift"],
            Self::Permutation => &["perm"],
            Self::CommonLine(AngleUnit::Radians) => &["line_i_rad", "line_j_rad"],
            Self::CommonLine(AngleUnit::Degrees) => &["line_i_deg", "line_j_deg"],
            Self::Position { dim } => &["x", "y", "z"][..dim],
            Self::Matrix { dim, complex } => {
                let parts: &[&str] = if complex { &["_re", "_im"] } else { &[""] };
                let gap = if dim < 10 { "" } else { "_" };
                let name = |k: usize, part| format!("m{}{gap}{}{part}", k / dim + 1, k % dim + 1);
                return (0..dim * dim)
                    .flat_map(|k| parts.iter().map(move |part| name(k, part)))
                    .collect();
            }
        };
        names.iter().map(|&name| name.to_owned()).collect()
    }

    /// The names of the columns, in the order in which they are written.
    pub(crate) fn written_columns(self) -> Vec<String> {
        let mut names = self.columns();
        names.rotate_left(usize::from(self == Self::Quaternion { scalar_first: false }));
        names
    }

    /// The columns, in brief.
    pub(crate) fn describe(self) -> String {
        match &self.columns()[..] {
            [first, _, _, _, _, .., last] => format!("{first}…{last}"),
            names => names.join(","),
        }
    }

    pub(crate) fn holds(self, group: &GroupName) -> bool {
        use GroupName as G;
        match self {
            Self::Complex | Self::Angle(_) => {
                matches!(group, G::Phase | G::Cyclic(_) | G::Rotation(2) | G::Orthogonal(2))
            }
            Self::Quaternion { .. } => {
                matches!(group, G::Rotation(3) | G::Orthogonal(3) | G::SpecialUnitary2)
            }
            Self::Matrix { dim, complex } => dim == group.dim() && (!complex || group.is_complex()),
            Self::Sign => matches!(group, G::Sign | G::Orthogonal(1)),
            Self::Shift => matches!(group, G::Cyclic(_) | G::Sign),
            Self::Permutation => matches!(group, G::Permutation(_)),
            Self::CommonLine(_) => *group == G::Rotation(3),
            Self::Position { .. } => false,
        }
    }

    /// This family if it can express every element of a group that it holds, or else one that can.
    pub(crate) fn for_results(self, group: &GroupName) -> Self {
        match (self, group) {
            (Self::Matrix { .. }, _) | (_, GroupName::Orthogonal(2..)) => Self::matrix_of(group),
            (Self::CommonLine(_), _) => Self::Quaternion { scalar_first: false },
            _ => self,
        }
    }

    pub(crate) fn matrix_of(group: &GroupName) -> Self {
        Self::Matrix { dim: group.dim(), complex: group.is_complex() }
    }

    /// The phases of the first shifts or of whole degrees, since a sine takes as long as the rest of
    /// a short row.
    pub(crate) fn tabulate(self, group: &GroupName) -> Vec<c64> {
        match self {
            Self::Shift => (0..TABULATED_SHIFTS.min(order(group) as usize))
                .flat_map(|shift| root_of_unity(group, shift as f64))
                .collect(),
            Self::CommonLine(AngleUnit::Degrees) => {
                (0..360).map(|degrees| c64::cis(f64::from(degrees).to_radians())).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Hands each entry that need not be zero to `set`. A permutation's `values` are its images,
    /// which are negative for points with no match.
    #[inline]
    pub(crate) fn decode(
        self,
        group: &GroupName,
        tabulated: &[c64],
        values: &[f64],
        mut set: impl FnMut(usize, usize, c64),
    ) -> Result<(), Problem> {
        let mut set_phase = |phase: c64| match group {
            GroupName::Rotation(_) | GroupName::Orthogonal(_) => {
                let entries = [phase.re, -phase.im, phase.im, phase.re];
                (0..4).for_each(|k| set(k / 2, k % 2, entries[k].into()));
            }
            _ => set(0, 0, phase),
        };
        match self {
            Self::Complex => set_phase(c64::new(values[0], values[1])),
            Self::Angle(unit) => set_phase(c64::cis(unit.to_radians(values[0]))),
            Self::Shift => match look_up(tabulated, values[0]) {
                Some(phase) => set_phase(phase),
                None => set_phase(root_of_unity(group, values[0])?),
            },
            Self::CommonLine(unit) => {
                let direction = |angle| {
                    look_up(tabulated, angle).unwrap_or_else(|| c64::cis(unit.to_radians(angle)))
                };
                let block = line_block([direction(values[0]), direction(values[1])]);
                (0..9).for_each(|k| set(k / 3, k % 3, block[k].into()));
            }
            Self::Quaternion { .. } => {
                let unit = quaternion::normalised([values[0], values[1], values[2], values[3]])?;
                if *group == GroupName::SpecialUnitary2 {
                    let [w, x, y, z] = unit;
                    let entries = [(w, -z), (-y, -x), (y, -x), (w, z)];
                    (0..4).for_each(|k| set(k / 2, k % 2, c64::new(entries[k].0, entries[k].1)));
                } else {
                    let rotation = quaternion::to_rotation(unit);
                    (0..9).for_each(|k| set(k / 3, k % 3, rotation[k / 3][k % 3].into()));
                }
            }
            Self::Matrix { dim, complex } => {
                let parts = 1 + usize::from(complex);
                for (row, values) in values.chunks_exact(dim * parts).enumerate() {
                    for (column, entry) in values.chunks_exact(parts).enumerate() {
                        set(row, column, c64::new(entry[0], entry.get(1).copied().unwrap_or(0.0)));
                    }
                }
            }
            Self::Sign => set(0, 0, values[0].into()),
            Self::Permutation => {
                let matched = (0..).zip(values).filter(|&(_, &image)| image >= 0.0);
                matched.for_each(|(k, &image)| set(image as usize, k, 1.0.into()));
            }
            Self::Position { dim } => {
                (0..dim).for_each(|k| set(k, dim, values[k].into()));
                set(dim, dim, 1.0.into());
            }
        }
        Ok(())
    }

    /// Writes the cells of the matrix whose entries `get` gives.
    pub(crate) fn encode(
        self,
        group: &GroupName,
        get: impl Fn(usize, usize) -> c64,
        row: &mut Row,
    ) {
        let phase =
            || if group.dim() == 2 { c64::new(get(0, 0).re, get(1, 0).re) } else { get(0, 0) };
        match self {
            Self::Complex => row.numbers([phase().re, phase().im]),
            Self::Angle(unit) => row.number(unit.express(angle(phase()))),
            Self::Shift => {
                row.number((angle(phase()) / TAU * order(group)).round().rem_euclid(order(group)));
            }
            Self::Quaternion { scalar_first } => {
                let [w, x, y, z] = if *group == GroupName::SpecialUnitary2 {
                    [get(0, 0).re, -get(1, 0).im, get(1, 0).re, -get(0, 0).im]
                } else {
                    quaternion::from_rotation([0, 1, 2].map(|i| [0, 1, 2].map(|j| get(i, j).re)))
                };
                row.numbers(if scalar_first { [w, x, y, z] } else { [x, y, z, w] });
            }
            Self::Matrix { dim, complex } => {
                for entry in (0..dim * dim).map(|k| get(k / dim, k % dim)) {
                    row.numbers([entry.re, entry.im].into_iter().take(1 + usize::from(complex)));
                }
            }
            Self::CommonLine(unit) => {
                let [a, b, c, d] = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| get(i, j).re);
                // A block fixes the sum and the difference, and so both angles up to half a turn.
                let (sum, difference) = ((c + b).atan2(a - d), (c - b).atan2(a + d));
                row.numbers([sum + difference, sum - difference].map(|x| unit.express(x / 2.0)));
            }
            Self::Sign => row.number(get(0, 0).re),
            Self::Position { dim } => row.numbers((0..dim).map(|k| get(k, dim).re)),
            Self::Permutation => {
                let d = group.dim();
                let image = |k| {
                    let image = (0..d).find(|&image| get(image, k).re > 0.5);
                    image.map_or(UNMATCHED, |image| image as i64).to_string()
                };
                row.text(&(0..d).map(image).collect::<Vec<_>>().join(" "));
            }
        }
    }
}

/// The block `c_i c_jᵀ` of a common line, from its direction in each image.
#[inline]
pub(crate) fn line_block([i, j]: [c64; 2]) -> [f64; 9] {
    [i.re * j.re, i.re * j.im, 0.0, i.im * j.re, i.im * j.im, 0.0, 0.0, 0.0, 0.0]
}

#[inline]
fn look_up(tabulated: &[c64], value: f64) -> Option<c64> {
    let index = value as u32;
    tabulated.get(index as usize).copied().filter(|_| f64::from(index) == value)
}

/// The number of elements of a cyclic group.
fn order(group: &GroupName) -> f64 {
    if let GroupName::Cyclic(order) = group { *order as f64 } else { 2.0 }
}

fn root_of_unity(group: &GroupName, shift: f64) -> Result<c64, Problem> {
    if shift.fract() != 0.0 {
        return Err(Problem::bad_value("shift", shift.to_string().as_bytes(), "an integer"));
    }
    Ok(c64::cis(TAU * shift.rem_euclid(order(group)) / order(group)))
}

/// The argument, in (−π, π].
pub(crate) fn angle(phase: c64) -> f64 {
    Some(phase.arg()).filter(|&angle| angle > -PI).unwrap_or(PI)
}
