//! Line charts with error bars, as SVG.

mod axis;

use std::io::{self, Write};

use plotters::coord::Shift;
use plotters::prelude::*;

use self::axis::Axis;

const CHART_SIZE: (u32, u32) = (500, 380);
const TITLE_HEIGHT: u32 = 40;
const LEGEND_LINE: u32 = 22;
const FONT: &str = "sans-serif";

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// Charts in a grid, under one title and above one legend.
#[derive(Clone, Debug)]
pub struct Figure {
    /// The title.
    pub title: String,
    /// The charts, row by row. Series of the same name have the same colour in all.
    pub charts: Vec<Vec<Chart>>,
}

/// One pair of axes. An axis is logarithmic where its values are positive and far apart.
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

/// A named line.
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    points: Vec<Point>,
    is_reference: bool,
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
    /// A coloured line with markers. Points that are not finite are left out.
    pub fn measured(name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        let is_finite = |point: &Point| (point.x + point.y + point.error).is_finite();
        let mut points: Vec<Point> = points.into_iter().filter(is_finite).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points.dedup_by_key(|point| (point.x, point.y));
        Self { name: name.into(), points, is_reference: false }
    }

    /// A dashed black line.
    pub fn reference(name: impl Into<String>, points: impl IntoIterator<Item = Point>) -> Self {
        Self { is_reference: true, ..Self::measured(name, points) }
    }
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

impl Figure {
    /// Writes the figure as SVG.
    pub fn write_svg(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut svg = String::new();
        self.draw(&mut svg).map_err(io::Error::other)?;
        out.write_all(svg.as_bytes())
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let legend = self.legend();
        let columns = self.charts.iter().map(Vec::len).max().unwrap_or(0).max(1);
        let legend_columns = 2 * columns;
        let height = CHART_SIZE.1 * self.charts.len() as u32;
        let legend_height = LEGEND_LINE * legend.len().div_ceil(legend_columns) as u32 + 10;
        let size = (CHART_SIZE.0 * columns as u32, TITLE_HEIGHT + legend_height + height);
        let page = SVGBackend::with_string(svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        page.draw(&Text::new(printable(&self.title), (20, 12), (FONT, 22)))?;
        for (place, series) in legend.iter().enumerate() {
            let x = 20 + (place % legend_columns) as u32 * CHART_SIZE.0 / 2;
            let y = TITLE_HEIGHT + 10 + (place / legend_columns) as u32 * LEGEND_LINE;
            draw_key(&page, series, place, (x as i32, y as i32))?;
        }
        let grid = page.split_vertically(TITLE_HEIGHT + legend_height).1;
        let areas = grid.split_evenly((self.charts.len().max(1), columns));
        for (charts, areas) in self.charts.iter().zip(areas.chunks(columns)) {
            charts.iter().zip(areas).try_for_each(|(chart, area)| chart.draw(area, &legend))?;
        }
        page.present()
    }

    /// The first series of each name that has points.
    fn legend(&self) -> Vec<&Series> {
        let mut legend: Vec<&Series> = Vec::new();
        for series in self.charts.iter().flatten().flat_map(|chart| &chart.series) {
            if !series.points.is_empty() && legend.iter().all(|known| known.name != series.name) {
                legend.push(series);
            }
        }
        legend
    }
}

impl Chart {
    fn draw(&self, area: &Area<'_>, legend: &[&Series]) -> Drawn {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x_axis = Axis::around(points().map(|point| (point.x, 0.0)));
        let y_axis = Axis::around(points().map(|point| (point.y, point.error)));
        let mut chart = ChartBuilder::on(area)
            .caption(printable(&self.title), (FONT, 18))
            .margin(10)
            .margin_right(20)
            .x_label_area_size(44)
            .y_label_area_size(76)
            .build_cartesian_2d(x_axis, y_axis)?;
        chart
            .configure_mesh()
            .bold_line_style(BLACK.mix(0.1))
            .light_line_style(TRANSPARENT)
            .label_style((FONT, 15))
            .axis_desc_style((FONT, 17))
            .x_label_formatter(&axis::label)
            .y_label_formatter(&axis::label)
            .x_desc(printable(&self.x_label))
            .y_desc(printable(&self.y_label))
            .draw()?;
        for series in &self.series {
            let place = legend.iter().position(|known| known.name == series.name).unwrap_or(0);
            let style = style(series, place);
            let line = series.points.iter().map(|point| (point.x, point.y));
            if series.is_reference && series.points.len() > 1 {
                chart.draw_series(DashedLineSeries::new(line, 7, 5, style))?;
                continue;
            }
            chart.draw_series(LineSeries::new(line, style))?;
            for &Point { x, y, error } in &series.points {
                let marker = Circle::new((x, y), marker_radius(place), style.stroke_width(1));
                chart.plotting_area().draw(&marker)?;
                if error > 0.0 {
                    let thin = style.stroke_width(1);
                    let bar = ErrorBar::new_vertical(x, y - error, y, y + error, thin, 6);
                    chart.plotting_area().draw(&bar)?;
                }
            }
        }
        Ok(())
    }
}

fn draw_key(page: &Area<'_>, series: &Series, place: usize, (x, y): (i32, i32)) -> Drawn {
    let style = style(series, place);
    let dashes: &[_] = if series.is_reference { &[(0, 7), (11, 18), (22, 28)] } else { &[(0, 28)] };
    for &(from, to) in dashes {
        page.draw(&PathElement::new([(x + from, y), (x + to, y)], style))?;
    }
    if !series.is_reference {
        page.draw(&Circle::new((x + 14, y), marker_radius(place), style.stroke_width(1)))?;
    }
    page.draw(&Text::new(printable(&series.name), (x + 36, y - 6), (FONT, 17)))
}

fn style(series: &Series, place: usize) -> ShapeStyle {
    if series.is_reference {
        BLACK.stroke_width(1)
    } else {
        COLOURS[place % COLOURS.len()].stroke_width(2)
    }
}

/// Rings of different sizes stay visible where methods agree.
fn marker_radius(place: usize) -> u32 {
    [3, 5, 7, 4, 6][place % 5]
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
