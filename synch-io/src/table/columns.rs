//! What each column of a table means.

use foldhash::HashMap;
use synch_groups::GroupName;
use synch_traits::Error;
use synch_traits::limits::MAX_DIM;

use super::header::Header;
use super::names::{GRAVITY, INFORMATION, MIRRORED, is_measurement, matrix_entry, plain_name};
use crate::family::Family;
use crate::layout::FactorLayout;
use crate::quoting::excerpt;
use crate::{AngleUnit, Layout, Problem, ReadOptions};

/// Names that tell an edge's first node from its second.
const NODE_PAIRS: [[&str; 2]; 4] =
    [["i", "j"], ["source", "target"], ["from", "to"], ["src", "dst"]];

/// The header of a table of residuals.
const RESIDUALS: [&str; 4] = ["i", "j", "residual", "rejected"];

#[derive(Default)]
pub(super) struct Columns {
    pub(super) nodes: Vec<usize>,
    /// Whether a bare `NA` or the like is a missing value. In results, it is a node's name.
    pub(super) may_lack_labels: bool,
    /// The columns that stand where nodes usually do, if others were picked by name.
    passed_over: Option<[usize; 2]>,
    pub(super) layout: Option<Layout>,
    /// The columns of each part of the layout.
    pub(super) values: Vec<Vec<usize>>,
    pub(super) weight: Option<Weight>,
    pub(super) information: Option<InformationColumns>,
    /// Whether a list of matches may be shorter than the group's size. Where the first row sets that
    /// size, a shorter one may as well be damaged.
    pub(super) allows_short_lists: bool,
    /// The columns of a translation that is kept beside the blocks, and not in them.
    pub(super) translation: Vec<usize>,
    pub(super) position_weight: Option<usize>,
    pub(super) certain: Option<usize>,
    /// Whether the measurement is one sign, whose size is then a weight.
    pub(super) is_sign: bool,
    pub(super) unit_weights: bool,
    pub(super) ignored: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Weight {
    Direct(usize),
    Sigma(usize),
}

impl Weight {
    pub(super) fn column(self) -> usize {
        let (Self::Direct(column) | Self::Sigma(column)) = self;
        column
    }
}

/// The columns of an information matrix.
pub(super) struct InformationColumns {
    pub(super) upper: [usize; 6],
    /// Any below the diagonal, each with its mirror's place in `upper`.
    pub(super) lower: Vec<(usize, usize)>,
}

/// The columns of a table of gravity readings.
pub(super) struct GravityColumns {
    pub(super) node: usize,
    pub(super) vector: [usize; 3],
    pub(super) sigma: Option<(usize, AngleUnit)>,
}

impl GravityColumns {
    pub(super) fn new(header: &Header) -> Result<Self, Problem> {
        let mut names = Names::new(header)?;
        let vector = names.places_of(GRAVITY, "gravity")?;
        let sigma = match ["sigma_deg", "sigma_rad", "sigma"].map(|name| names.place(name)) {
            [Some(first), Some(second), _] => return Err(names.rivals(first, second)),
            [Some(column), ..] => Some((column, AngleUnit::Degrees)),
            [_, Some(column), _] => Some((column, AngleUnit::Radians)),
            [.., Some(_)] => {
                return Err(Problem::bad_value("a column", b"sigma", "sigma_deg or sigma_rad"));
            }
            _ => None,
        };
        names.claim(vector.into_iter().chain(sigma.map(|(column, _)| column)).collect())?;
        Ok(Self { node: names.node()?, vector, sigma })
    }
}

impl Columns {
    pub(super) fn of_edges(header: &Header, options: &ReadOptions) -> Result<Self, Problem> {
        let mut names = Names::new(header)?;
        let families = names.families()?;
        let group = match &options.group {
            Some(group) => group.clone(),
            None => names.group_of(&families)?,
        };
        let weight = match (names.place("weight"), names.place("sigma")) {
            _ if options.unit_weights => None,
            (Some(_), Some(_)) => {
                return Err(Problem::RivalColumns {
                    first: "weight".into(),
                    second: "sigma".into(),
                });
            }
            (weight, sigma) => weight.map(Weight::Direct).or(sigma.map(Weight::Sigma)),
        };
        let values = names.values(&group, &families)?;
        let is_common_lines = values.layout.as_ref().is_some_and(Layout::is_common_lines);
        if !is_common_lines {
            names.claim_position(&group)?;
        }
        let information = if options.unit_weights { None } else { names.information(&group)? };
        if let Some(InformationColumns { upper: [first, ..], .. }) = information {
            let line = is_common_lines.then(|| values.values[0][0]);
            if let Some(rival) = weight.map(Weight::column).or(line) {
                return Err(names.rivals(rival, first));
            }
        }
        let nodes = names.ends(group != GroupName::Sign)?;
        let is_pose = matches!(group, GroupName::Pose(_));
        let is_weighted = (is_pose || !names.claimed.is_empty()) && !options.unit_weights;
        let mut columns = Self {
            passed_over: names.passed_over(&nodes),
            nodes,
            may_lack_labels: header.start.names != RESIDUALS,
            weight,
            information,
            allows_short_lists: options.group.is_some(),
            translation: if is_pose { Vec::new() } else { names.claimed.clone() },
            position_weight: names.place("position_weight").filter(|_| is_weighted),
            certain: names.place("certain"),
            unit_weights: options.unit_weights,
            ..values
        };
        let mut unused = vec![true; names.plain.len()];
        columns.used().for_each(|column| unused[column] = false);
        let ignored = header
            .start
            .names
            .iter()
            .zip(unused)
            .filter(|(name, unused)| *unused && !name.is_empty());
        columns.ignored =
            ignored.map(|(name, _)| excerpt(name.as_bytes()).escape_debug().to_string()).collect();
        Ok(columns)
    }

    pub(super) fn of_graph(header: &Header) -> Result<Self, Problem> {
        let may_lack_labels = header.start.names != RESIDUALS;
        Ok(Self { nodes: Names::new(header)?.ends(false)?, may_lack_labels, ..Self::default() })
    }

    pub(super) fn of_nodes(header: &Header, group: &GroupName) -> Result<Self, Problem> {
        let mut names = Names::new(header)?;
        if let GroupName::Pose(_) = group {
            names.claim_position(group)?;
        }
        let columns =
            Self { nodes: vec![names.node()?], ..names.values(group, &names.families()?)? };
        if columns.layout.as_ref().is_some_and(Layout::is_common_lines) {
            return Err(Problem::WrongGroup { what: "common lines".into(), group: group.clone() });
        }
        Ok(columns)
    }

    /// A warning if other columns could as well be the nodes, as where `from` and `to` are dates.
    pub(super) fn doubt_about_nodes(&self, header: &Header) -> Option<String> {
        let name = |column: usize| excerpt(header.start.names[column].as_bytes());
        let [first, second] = self.passed_over?.map(name);
        let [i, j] = [self.nodes[0], self.nodes[1]].map(name);
        Some(format!(
            "the nodes are the columns {i:?} and {j:?}, not {first:?} and {second:?}; \
             --columns names others"
        ))
    }

    pub(super) fn used(&self) -> impl Iterator<Item = usize> {
        let information = self.information.iter().flat_map(|columns| {
            columns.upper.into_iter().chain(columns.lower.iter().map(|&(column, _)| column))
        });
        let weight = self.weight.map(Weight::column).into_iter().chain(information);
        let required = self.nodes.iter().chain(self.values.iter().flatten()).copied();
        let position = self.translation.iter().copied().chain(self.position_weight);
        required.chain(weight).chain(position).chain(self.certain)
    }
}

/// A header's names, made plain.
struct Names<'a> {
    header: &'a Header,
    plain: Vec<String>,
    places: HashMap<String, usize>,
    /// The columns whose names have a meaning in this table alone: a position, or gravity.
    claimed: Vec<usize>,
}

impl<'a> Names<'a> {
    fn new(header: &'a Header) -> Result<Self, Problem> {
        let written = &header.start.names;
        let plain: Vec<_> = written.iter().map(|name| plain_name(name)).collect();
        let mut places = HashMap::default();
        for (place, name) in plain.iter().enumerate() {
            let first = *places.entry(name.clone()).or_insert(place);
            if first != place && has_meaning(name) {
                return Err(Problem::RivalColumns {
                    first: written[first].clone(),
                    second: written[place].clone(),
                });
            }
        }
        Ok(Self { header, plain, places, claimed: Vec::new() })
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.places.get(&plain_name(name)).copied()
    }

    /// Takes `x`, `y` and `z` as a position, if the group can use one. Rotations do not need one, so
    /// for them a table that starts with `x,y` and names no other nodes has those as its nodes.
    fn claim_position(&mut self, group: &GroupName) -> Result<(), Problem> {
        let GroupName::Rotation(dim @ 2..=3) = group.rotations() else { return Ok(()) };
        let names = Family::Position { dim }.columns();
        let position: Option<Vec<_>> = names.iter().map(|name| self.place(name)).collect();
        let Some(position) = position else { return Ok(()) };
        let are_nodes = matches!(group, GroupName::Rotation(_))
            && self.named_ends().next().is_none()
            && self.label_columns(2).iter().any(|column| position.contains(column));
        if are_nodes {
            return Ok(());
        }
        self.claim(position)
    }

    fn claim(&mut self, columns: Vec<usize>) -> Result<(), Problem> {
        for &first in &columns {
            let mut later = first + 1..self.plain.len();
            if let Some(second) = later.find(|&k| self.plain[k] == self.plain[first]) {
                return Err(self.rivals(first, second));
            }
        }
        self.claimed = columns;
        Ok(())
    }

    fn rivals(&self, first: usize, second: usize) -> Problem {
        let [first, second] = [first, second].map(|column| self.header.start.names[column].clone());
        Problem::RivalColumns { first, second }
    }

    /// The places of columns that `user` needs all of.
    fn places_of<const N: usize>(
        &self,
        names: [&str; N],
        user: &str,
    ) -> Result<[usize; N], Problem> {
        let mut places = [0; N];
        for (place, name) in places.iter_mut().zip(names) {
            let missing = || Problem::MissingColumn { missing: name.into(), present: user.into() };
            *place = self.place(name).ok_or_else(missing)?;
        }
        Ok(places)
    }

    fn information(&self, group: &GroupName) -> Result<Option<InformationColumns>, Problem> {
        let Some(present) = INFORMATION.into_iter().find(|name| self.place(name).is_some()) else {
            return Ok(None);
        };
        let upper = self.places_of(INFORMATION, present);
        if *group != GroupName::Rotation(3) {
            return upper
                .map_or(Ok(None), |_| Err(Problem::InformationGroup { group: group.clone() }));
        }
        let lower = MIRRORED.iter().filter_map(|&(name, mirror)| Some((self.place(name)?, mirror)));
        Ok(Some(InformationColumns { upper: upper?, lower: lower.collect() }))
    }

    /// The column of labels in a table of nodes.
    fn node(&self) -> Result<usize, Problem> {
        let node = self.place("node").or(self.label_columns(1).first().copied());
        node.ok_or(Problem::NoNodeColumns { count: "one column" })
    }

    /// The families whose columns are all there, from left to right.
    fn families(&self) -> Result<Vec<Family>, Problem> {
        use Family::*;
        let scalar_first = self.place("qw") < self.place("qx");
        let (radians, degrees) = (Angle(AngleUnit::Radians), Angle(AngleUnit::Degrees));
        let named =
            [Complex, radians, degrees, Quaternion { scalar_first }, Sign, Shift, Permutation];
        let lines = [AngleUnit::Radians, AngleUnit::Degrees].map(CommonLine);
        let (mut whole, mut partial) = (Vec::new(), None);
        for family in named.into_iter().chain(lines).chain(self.matrix_family()?) {
            let (present, missing): (Vec<_>, Vec<_>) =
                family.columns().into_iter().partition(|name| self.place(name).is_some());
            match (present.into_iter().next(), missing.into_iter().next()) {
                (Some(present), None) => whole.push((self.place(&present), family)),
                (present, Some(missing))
                    if present.is_some() || matches!(family, Matrix { .. }) =>
                {
                    let present = present.unwrap_or_else(|| "the matrix".into());
                    partial = Some(Problem::MissingColumn { missing, present });
                }
                _ => {}
            }
        }
        if whole.is_empty() {
            let first = self.header.start.names.join(",");
            let bare_angle = self.place("angle").map(|_| Problem::AngleWithoutUnit);
            return Err(partial.or(bare_angle).unwrap_or(Problem::NoHeader { first }));
        }
        whole.sort_by_key(|&(place, _)| place);
        Ok(whole.into_iter().map(|(_, family)| family).collect())
    }

    fn matrix_family(&self) -> Result<Option<Family>, Problem> {
        let (mut dim, mut complex) = (0, false);
        for (name, written) in self.plain.iter().zip(&self.header.start.names) {
            let Some((row, column, part)) = matrix_entry(name) else { continue };
            if row.min(column) == 0 {
                return Err(Problem::bad_value("a column", written.as_bytes(), "counted from m11"));
            }
            (dim, complex) = (dim.max(row).max(column), complex || !part.is_empty());
        }
        Error::check_limit("rows in a block", dim as u128, MAX_DIM)?;
        Ok((dim > 0).then_some(Family::Matrix { dim, complex }))
    }

    /// The group that the columns settle.
    fn group_of(&self, families: &[Family]) -> Result<GroupName, Problem> {
        let example = match *families {
            [Family::Complex | Family::Angle(_)] => return Ok(GroupName::Phase),
            [Family::Quaternion { .. } | Family::CommonLine(_)] => {
                return Ok(GroupName::Rotation(3));
            }
            [Family::Sign] => return Ok(GroupName::Sign),
            [Family::Permutation] => {
                let cell =
                    self.place("perm").and_then(|column| self.header.start.first_row.get(column));
                let dim = cell.map_or(1, |cell| cell.split_whitespace().count().max(1));
                Error::check_limit("images in a permutation", dim as u128, MAX_DIM)?;
                return Ok(GroupName::Permutation(dim));
            }
            [Family::Shift] => "z8".into(),
            [Family::Matrix { dim, complex: true }] => format!("u{dim}"),
            [Family::Matrix { dim: dim @ 3..=4, complex: false }] => {
                format!("so{dim} or o{dim}, or for poses se{}", dim - 1)
            }
            [Family::Matrix { dim, complex: false }] => format!("so{dim} or o{dim}"),
            _ => "so3, or a product such as so3xz2".into(),
        };
        let names: Vec<_> = families.iter().map(|family| family.describe()).collect();
        Err(Problem::GroupNeeded { what: format!("a table of {}", names.join(" and ")), example })
    }

    fn values(&self, group: &GroupName, families: &[Family]) -> Result<Columns, Problem> {
        let layout = Layout::choose(group, families)?;
        let place = |name: String| {
            self.place(&name)
                .ok_or_else(|| Problem::MissingColumn { missing: name, present: group.to_string() })
        };
        let places = |part: &FactorLayout| part.family.columns().into_iter().map(place).collect();
        Ok(Columns {
            values: layout.parts().iter().map(places).collect::<Result<_, _>>()?,
            is_sign: matches!(layout.parts(), [only] if only.family == Family::Sign),
            layout: Some(layout),
            ..Columns::default()
        })
    }

    /// The first `count` columns with no other meaning, past the row numbers that pandas and R add.
    fn label_columns(&self, count: usize) -> Vec<usize> {
        let is_free = |k: &usize| !has_meaning(&self.plain[*k]) && !self.claimed.contains(k);
        let mut free: Vec<_> = (0..self.plain.len()).filter(is_free).collect();
        let indices = free.iter().take_while(|&&column| self.is_index(column)).count();
        free.drain(..if free.len() >= indices + count { indices } else { 0 });
        free.truncate(count);
        free
    }

    /// Whether a column has the name that row numbers get on being saved, or read and saved again.
    fn is_index(&self, column: usize) -> bool {
        match self.plain[column].as_str() {
            "" | "index" | "unnamed_0" => true,
            "level_0" => self.place("index").is_some(),
            name => {
                name.starts_with("unnamed_0_") || self.header.start.names[column].starts_with("...")
            }
        }
    }

    /// The two columns before the measurement, if the `ends` come after it.
    fn passed_over(&self, ends: &[usize]) -> Option<[usize; 2]> {
        let measurement = self.plain.iter().position(|name| is_measurement(name))?;
        let leading: [usize; 2] = self.label_columns(2).try_into().ok()?;
        let is_doubtful = leading[1] < measurement && ends.iter().all(|&end| end > measurement);
        (is_doubtful && !self.header.given).then_some(leading)
    }

    fn named_ends(&self) -> impl Iterator<Item = [usize; 2]> {
        NODE_PAIRS.iter().filter_map(|[i, j]| Some([self.place(i)?, self.place(j)?]))
    }

    /// The columns of an edge's first and second node.
    fn ends(&self, order_matters: bool) -> Result<Vec<usize>, Problem> {
        let leading = self.label_columns(2);
        let is_late =
            |ends: &[usize; 2]| !self.header.given && !ends.iter().any(|end| leading.contains(end));
        match self.named_ends().min_by_key(is_late) {
            Some([i, j]) if [j, i] == [0, 1] && order_matters && !self.header.given => {
                Err(Problem::NodeOrder {
                    first: self.plain[i].clone(),
                    second: self.plain[j].clone(),
                })
            }
            Some(ends) => Ok(ends.to_vec()),
            None if leading.len() == 2 => Ok(leading),
            None => Err(Problem::NoNodeColumns { count: "two columns" }),
        }
    }
}

fn has_meaning(plain: &str) -> bool {
    is_measurement(plain)
        || INFORMATION.contains(&plain)
        || matches!(plain, "weight" | "sigma" | "position_weight" | "certain")
}
