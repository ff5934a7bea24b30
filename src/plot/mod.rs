//! Line charts with error bars, and maps, as SVG.

mod axis;
mod look;
mod pen;
mod series;

use std::io::{self, Write};

use plotters::coord::cartesian::Cartesian2d;
use plotters::prelude::*;

use self::axis::Axis;
pub use self::look::{Look, Scale};
use self::pen::{Area, Drawn, Pen};
use self::series::Role;
pub use self::series::{Place, Point, Series};

const CHART_SIZE: (u32, u32) = (500, 380);
/// The same in a figure that has a map.
const MAP_SIZE: (u32, u32) = (680, 600);
const TITLE_HEIGHT: u32 = 40;
const LEGEND_LINE: u32 = 24;
/// The length of a line in the legend.
const KEY: u32 = 56;
const FONT: &str = "sans-serif";

/// Charts in a grid, under one title and one legend.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The title.
    pub title: String,
    /// The charts, row by row. Series of the same name look the same in all, and axes with the same
    /// label have the same range.
    pub charts: Vec<Vec<Chart>>,
}

/// One pair of axes.
#[derive(Clone, Debug)]
pub struct Chart {
    /// The title.
    pub title: String,
    /// The horizontal axis's label.
    pub x_label: String,
    /// The vertical axis's label.
    pub y_label: String,
    /// The lines.
    pub series: Vec<Series>,
}

impl Figure {
    /// Writes the figure as SVG. An axis is logarithmic where its values are positive and far apart.
    pub fn write_svg(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write_svg_with(&Look::default(), out)
    }

    /// The same under another title or other scales.
    pub fn write_svg_with(&self, look: &Look, out: &mut dyn Write) -> io::Result<()> {
        let mut svg = String::new();
        self.draw(look, &mut svg).map_err(io::Error::other)?;
        out.write_all(svg.as_bytes())
    }

    fn draw(&self, look: &Look, svg: &mut String) -> Drawn {
        let legend = self.legend();
        let columns = self.charts.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let has_map = self.charts.iter().flatten().any(Chart::is_map);
        let cell = if has_map { MAP_SIZE } else { CHART_SIZE };
        let width = cell.0 * columns as u32;
        let places = key_places(&legend, width);
        let top = places.last().map_or(TITLE_HEIGHT, |&(_, y)| y + LEGEND_LINE / 2);
        let height = top + cell.1 * self.charts.len() as u32;
        let page = SVGBackend::with_string(svg, (width, height)).into_drawing_area();
        page.fill(&WHITE)?;
        let title = printable(look.title.as_ref().unwrap_or(&self.title));
        let size = (22 * (width - 40) / text_width(&title, 22).max(1)).clamp(8, 22);
        page.draw(&Text::new(title, (20, 12), (FONT, size)))?;
        for (place, (series, &(x, y))) in legend.iter().zip(&places).enumerate() {
            let pen =
                Pen { role: series.role, place: (series.role == Role::Measured).then_some(place) };
            let [x, y, key] = [x, y, KEY].map(|length| length as i32);
            pen.draw_line(&page, vec![(x, y), (x + key, y)])?;
            pen.draw_marker(&page, (x + key / 2, y), false)?;
            page.draw(&Text::new(printable(&series.name), (x + key + 6, y - 6), (FONT, 17)))?;
        }
        let areas = page.split_vertically(top).1.split_evenly((self.charts.len().max(1), columns));
        for (charts, areas) in self.charts.iter().zip(areas.chunks(columns)) {
            for (chart, area) in charts.iter().zip(areas) {
                chart.draw([&page, area], self.axes(chart, look), &legend)?;
            }
        }
        page.present()
    }

    /// The first series of each name that has points, the measured ones first.
    fn legend(&self) -> Vec<&Series> {
        let mut legend: Vec<&Series> = Vec::new();
        for series in self.charts.iter().flatten().flat_map(|chart| &chart.series) {
            if !series.points.is_empty() && !legend.iter().any(|known| is_same(known, series)) {
                legend.push(series);
            }
        }
        legend.sort_by_key(|series| series.role);
        legend
    }

    fn axes(&self, chart: &Chart, look: &Look) -> [Axis; 2] {
        let points_of = |label: fn(&Chart) -> &String| {
            let alike =
                self.charts.iter().flatten().filter(move |other| label(other) == label(chart));
            alike.flat_map(|other| &other.series).flat_map(|series| &series.points)
        };
        let across = points_of(|chart| &chart.x_label).map(|point| (point.x, 0.0));
        let up = points_of(|chart| &chart.y_label).map(|point| (point.y, point.error));
        let y_scale = look.y_scale.or(chart.series.iter().find_map(|series| series.y_scale));
        let [x_scale, y_scale] =
            if chart.is_map() { [Some(Scale::Linear); 2] } else { [look.x_scale, y_scale] };
        [Axis::around(across.collect(), x_scale), Axis::around(up.collect(), y_scale)]
    }
}

type Frame<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<Axis, Axis>>;

impl Chart {
    fn is_map(&self) -> bool {
        self.series.iter().any(|series| series.role.is_on_map())
    }

    fn frame<'a, 'b>(&self, area: &'a Area<'b>, [across, up]: [Axis; 2]) -> Drawn<Frame<'a, 'b>> {
        ChartBuilder::on(area)
            .caption(printable(&self.title), (FONT, 18))
            .margin(10)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(across, up)
    }

    /// A map's axes at one scale. Only laying the chart out tells how many pixels each has.
    fn fitted(&self, area: &Area<'_>, axes: [Axis; 2]) -> Drawn<[Axis; 2]> {
        if !self.is_map() {
            return Ok(axes);
        }
        let mut scratch = String::new();
        let trial = SVGBackend::with_string(&mut scratch, area.dim_in_pixel()).into_drawing_area();
        let pixels = self.frame(&trial, axes)?.plotting_area().dim_in_pixel();
        Ok(Axis::to_one_scale(axes, pixels.into()))
    }

    fn draw(&self, [page, area]: [&Area<'_>; 2], axes: [Axis; 2], legend: &[&Series]) -> Drawn {
        let [across, up] = self.fitted(area, axes)?;
        let mut chart = self.frame(area, [across, up])?;
        let [x_notation, y_notation] = [across, up].map(Axis::notation);
        chart
            .configure_mesh()
            .bold_line_style(BLACK.mix(0.1))
            .light_line_style(TRANSPARENT)
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .x_label_formatter(&|&tick| x_notation.write(tick))
            .y_label_formatter(&|&tick| y_notation.write(tick))
            .x_desc(printable(&self.x_label))
            .y_desc(printable(&self.y_label))
            .draw()?;
        let pixel = |x, y| chart.backend_coord(&(x, y));
        for series in &self.series {
            let pen = Pen { role: series.role, place: None };
            for line in series.lines() {
                pen.draw_path(page, line.iter().map(|point| pixel(point.x, point.y)).collect())?;
            }
        }
        let mut place = None;
        let lines = self.series.iter().filter(|series| !series.role.is_on_map()).map(|series| {
            place = match series.role {
                Role::Measured => legend.iter().position(|known| is_same(known, series)),
                Role::Marks => place,
                _ => None,
            };
            let shown =
                series.points.iter().filter(|point| across.shows(point.x) && up.shows(point.y));
            (Pen { role: series.role, place }, shown.collect::<Vec<_>>())
        });
        let lines: Vec<_> = lines.collect();
        for (pen, points) in &lines {
            pen.draw_line(page, points.iter().map(|point| pixel(point.x, point.y)).collect())?;
        }
        for (pen, points) in &lines {
            for &&Point { x, y, error } in points {
                pen.draw_bar(page, pixel(x, y).0, [y - error, y + error].map(|y| pixel(x, y).1))?;
                pen.draw_marker(page, pixel(x, y), points.len() == 1)?;
            }
        }
        Ok(())
    }
}

fn is_same(a: &Series, b: &Series) -> bool {
    a.name == b.name && a.role == b.role
}

/// Where each entry of the legend starts: side by side, on as many lines as they need.
fn key_places(legend: &[&Series], width: u32) -> Vec<(u32, u32)> {
    const MARGIN: u32 = 20;
    let mut next = (MARGIN, TITLE_HEIGHT + 10);
    let place = |series: &&Series| {
        let length = KEY + text_width(&series.name, 17) + 3 * MARGIN / 2;
        if next.0 > MARGIN && next.0 + length > width {
            next = (MARGIN, next.1 + LEGEND_LINE);
        }
        next.0 += length;
        (next.0 - length, next.1)
    };
    legend.iter().map(place).collect()
}

/// About the width of some text, since the viewer chooses the font.
fn text_width(text: &str, size: u32) -> u32 {
    (text.chars().count() as u32).saturating_mul(size) / 2
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}
