//! What the SVG of a figure says and draws.

use groupsynch::groups::{Phase, Product, Rotation, Sign};
use groupsynch::models::{Design, Study};
use groupsynch::plot::{Chart, Figure, Look, Point, Scale, Series};
use groupsynch::prelude::*;
use groupsynch::study::loss_figure;

fn svg(figure: &Figure, look: &Look) -> String {
    let mut bytes = Vec::new();
    figure.write_svg_with(look, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn texts(svg: &str) -> Vec<&str> {
    svg.split("</text>").filter_map(|part| Some(part.rsplit_once('>')?.1.trim())).collect()
}

/// The vertical ticks of each chart, given its values.
fn ticks(charts: &[&[f64]], y_scale: Option<Scale>) -> Vec<String> {
    let chart = |values: &&[f64]| {
        let points = values.iter().map(|&y| Point { x: 7000.0, y, error: 0.0 });
        let series = vec![Series::measured("a", points)];
        Chart { title: "t".into(), x_label: "x".into(), y_label: "y".into(), series }
    };
    let figure = Figure { title: "t".into(), charts: vec![charts.iter().map(chart).collect()] };
    let svg = svg(&figure, &Look { y_scale, ..Look::default() });
    let is_across = |text: &str| text.parse().is_ok_and(|tick: f64| tick > 6000.0);
    let is_tick = |text: &&str| text.contains(|c: char| c.is_ascii_digit()) && !is_across(text);
    texts(&svg).into_iter().filter(is_tick).map(String::from).collect()
}

#[test]
fn an_axis_writes_its_ticks_one_way() {
    assert_eq!(ticks(&[&[1e-5, 1e-1]], None), ["10⁻⁵", "10⁻⁴", "10⁻³", "10⁻²", "10⁻¹"]);
    assert_eq!(ticks(&[&[0.1, 2.0]], None), ["0.1", "0.2", "0.5", "1", "2"]);
    assert_eq!(ticks(&[&[-0.5, 0.5]], None), ["−0.4", "−0.2", "0.0", "0.2", "0.4"]);
}

#[test]
fn scales_can_be_chosen_and_panels_share_their_ranges() {
    assert_eq!(ticks(&[&[0.1, 2.0]], Some(Scale::Linear)), ["0.5", "1.0", "1.5", "2.0"]);
    assert_eq!(ticks(&[&[-1.0, 0.0, 1.0, 4.9]], Some(Scale::Logarithmic)), ["1", "2", "5"]);
    assert_eq!(ticks(&[&[0.1], &[2.0]], None), ["0.1", "0.2", "0.5", "1", "2"].repeat(2));
}

#[test]
fn titles_use_the_notation_of_papers_and_can_be_set() {
    let design = Design { trials: 2, ..Design::new([20], [1.0], [0.1]) };
    let group = Product::new(Rotation::new(3), Sign);
    let figure = loss_figure(&Study::new(group, design).method(Gpm::new()).run().unwrap());
    assert_eq!(figure.title, "SO(3) × Z₂, Erdős–Rényi graph, Gaussian noise");
    let set = svg(&figure, &Look { title: Some("<b> & co".into()), ..Look::default() });
    assert!(set.contains("&lt;b&gt; &amp; co") && !set.contains("Gaussian"));
}

#[test]
fn only_unconverged_points_are_marked() {
    let crosses = |steps| {
        let design = Design { trials: 2, ..Design::new([30], [1.0], [0.5, 1.0]) };
        let summary =
            Study::new(Phase, design).method(Gpm::new().max_iterations(steps)).run().unwrap();
        let svg = svg(&loss_figure(&summary), &Look::default());
        let strokes = svg
            .lines()
            .filter(|line| line.starts_with("<line") && line.contains("stroke-width=\"2\""));
        (strokes.count() / 2, svg.contains("unconverged"))
    };
    // Two points in each of two charts, and the legend's.
    assert_eq!([crosses(1), crosses(1000)], [(5, true), (0, false)]);
}
