//! How each series is told from the others, in print too and where their lines coincide.

use std::io;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use super::series::Role;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;
pub(super) type Pixel = (i32, i32);

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// A map's paths, and the links behind them.
const INK: RGBColor = RGBColor(20, 40, 70);
const FAINT: RGBColor = RGBColor(175, 200, 215);

/// The lengths of a dash and of its gap. Later lines are drawn on top, so they have wider gaps.
const DASHES: [[u32; 2]; 7] = [[1, 0], [14, 6], [7, 7], [3, 5], [10, 13], [2, 9], [5, 14]];

/// The corners of open markers, of sizes that leave each visible under the rest.
const MARKERS: [&[Pixel]; 5] = [
    &[(-5, -5), (5, -5), (5, 5), (-5, 5)],
    &[(0, -8), (8, 0), (0, 8), (-8, 0)],
    &[(0, -9), (8, 5), (-8, 5)],
    &[(0, 9), (8, -5), (-8, -5)],
    &[(-5, -8), (5, -8), (9, 0), (5, 8), (-5, 8), (-9, 0)],
];

/// The look of one series.
#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub role: Role,
    /// The place among the measured series of the one that it belongs to.
    pub place: Option<usize>,
}

impl Pen {
    fn colour(self) -> RGBColor {
        match self.role {
            Role::Paths => INK,
            Role::Links => FAINT,
            Role::FlaggedLinks => COLOURS[1],
            _ => self.place.map_or(BLACK, |place| COLOURS[place % COLOURS.len()]),
        }
    }

    pub(super) fn draw_line(self, page: &Area<'_>, points: Vec<Pixel>) -> Drawn {
        let (width, [dash, gap]) = match self.role {
            Role::Measured => (2, DASHES[self.place.unwrap_or(0) % DASHES.len()]),
            Role::Reference | Role::Paths | Role::Links | Role::FlaggedLinks => (1, DASHES[0]),
            Role::Marks => return Ok(()),
        };
        let style = self.colour().stroke_width(width);
        match gap {
            0 => page.draw(&PathElement::new(points, style)),
            _ => page.draw(&DashedPathElement::new(points, dash, gap, style)),
        }
    }

    /// A line on a map, with any marker halfway between its ends.
    pub(super) fn draw_path(self, page: &Area<'_>, points: Vec<Pixel>) -> Drawn {
        let (Some(&first), Some(&last)) = (points.first(), points.last()) else { return Ok(()) };
        self.draw_line(page, points)?;
        self.draw_marker(page, (first.0.midpoint(last.0), first.1.midpoint(last.1)), false)
    }

    /// A reference has markers only if it is `alone`, and so has no line.
    pub(super) fn draw_marker(self, page: &Area<'_>, (x, y): Pixel, alone: bool) -> Drawn {
        let style = self.colour().stroke_width(1);
        match (self.role, self.place.unwrap_or(0) % (MARKERS.len() + 1)) {
            (Role::Marks, _) => page.draw(&Cross::new((x, y), 8, style.stroke_width(2))),
            (Role::Reference, _) if alone => self.draw_line(page, vec![(x - 14, y), (x + 14, y)]),
            (Role::FlaggedLinks, _) => page.draw(&Cross::new((x, y), 4, style.stroke_width(2))),
            (Role::Reference | Role::Paths | Role::Links, _) => Ok(()),
            (Role::Measured, 0) => page.draw(&Circle::new((x, y), 3, style.filled())),
            (Role::Measured, shape) => {
                let corners = MARKERS[shape - 1];
                let closed = corners.iter().chain(&corners[..1]);
                page.draw(&PathElement::new(
                    Vec::from_iter(closed.map(|(dx, dy)| (x + dx, y + dy))),
                    style,
                ))
            }
        }
    }

    pub(super) fn draw_bar(self, page: &Area<'_>, x: i32, [low, high]: [i32; 2]) -> Drawn {
        if self.role != Role::Measured || low == high {
            return Ok(());
        }
        let bar = [(x - 3, low), (x + 3, low), (x, low), (x, high), (x - 3, high), (x + 3, high)];
        page.draw(&PathElement::new(bar, self.colour().stroke_width(1)))
    }
}
