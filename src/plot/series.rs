//! What a chart shows.

use super::look::Scale;

/// A named line, or some marked points.
#[derive(Clone, Debug)]
pub struct Series {
    pub(super) name: String,
    pub(super) points: Vec<Point>,
    pub(super) role: Role,
    pub(super) y_scale: Option<Scale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Measured,
    Reference,
    Marks,
}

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
        Self { name: name.into(), points, role: Role::Measured, y_scale: None }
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
}
