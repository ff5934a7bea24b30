//! What a chart shows.

use super::look::Scale;

/// A named line, or some marked points.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) name: String,
    pub(super) points: Vec<Point>,
    /// On a map, how many of the points each line has.
    pub(super) lengths: Vec<usize>,
    pub(super) role: Role,
    pub(super) y_scale: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Measured,
    Reference,
    Marks,
    Paths,
    Links,
    FlaggedLinks,
}

impl Role {
    pub(super) fn is_on_map(self) -> bool {
        matches!(self, Self::Paths | Self::Links | Self::FlaggedLinks)
    }
}

/// A point on a map.
pub type Place = [f64; 2];

/// A point with an error bar.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// The horizontal value.
    pub x: f64,
    /// The vertical value.
    pub y: f64,
    /// Half the height of the bar; zero for none.
    pub error: f64,
}

impl Series {
    /// A line with a colour, a dash and a marker of its own. Points that are not finite are left out.
    pub fn measured(name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        let is_finite = |point: &Point| (point.x + point.y + point.error).is_finite();
        let mut points: Vec<Point> = points.into_iter().filter(is_finite).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points.dedup_by_key(|point| (point.x, point.y));
        Self { name: name.into(), points, lengths: Vec::new(), role: Role::Measured, y_scale: None }
    }

    /// The same, with the vertical scale that suits it unless the figure is given another.
    pub fn best_seen_on(self, y_scale: Scale) -> Self {
        Self { y_scale: Some(y_scale), ..self }
    }

    /// A thin black line.
    pub fn reference(name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        Self { role: Role::Reference, ..Self::measured(name, points) }
    }

    /// Crosses over some points of the series before it, in its colour.
    pub fn marks(name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        Self { role: Role::Marks, ..Self::measured(name, points) }
    }

    /// Lines through places in the given order. They make their chart a map, whose axes are linear
    /// and to one scale. A line that has a place that is not finite is left out.
    pub fn paths(
        name: impl Into<String>,
        paths: impl IntoIterator<Item = impl AsRef<[Place]>>,
    ) -> Self {
        let mut series = Self { role: Role::Paths, ..Self::measured(name, []) };
        for path in paths {
            let path = path.as_ref();
            if path.as_flattened().iter().all(|value| value.is_finite()) {
                series.points.extend(path.iter().map(|&[x, y]| Point { x, y, error: 0.0 }));
                series.lengths.push(path.len());
            }
        }
        series
    }

    /// Faint lines on a map, each between two places.
    pub fn links(name: impl Into<String>, links: impl IntoIterator<Item = [Place; 2]>) -> Self {
        Self { role: Role::Links, ..Self::paths(name, links) }
    }

    /// The same in a warning colour, each with a cross at its middle.
    pub fn flagged_links(
        name: impl Into<String>,
        links: impl IntoIterator<Item = [Place; 2]>,
    ) -> Self {
        Self { role: Role::FlaggedLinks, ..Self::paths(name, links) }
    }

    /// The points of each line on a map.
    pub(super) fn lines(&self) -> impl Iterator<Item = &[Point]> {
        let mut rest = &self.points[..];
        self.lengths.iter().filter_map(move |&length| rest.split_off(..length))
    }
}
