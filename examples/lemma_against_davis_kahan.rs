//! The paper's lemma against Davis–Kahan as noise grows. On the complete graph the noiseless
//! matrix is nearly of rank one, so the lemma falls as ε² where Davis–Kahan falls as ε.
//!
//! `cargo run --release --example lemma_against_davis_kahan [FIGURE.svg]`

use groupsynch::groups::Phase;
use groupsynch::models::Model;
use groupsynch::plot::{Chart, Figure, Point, Series};
use groupsynch::spectral::bounds::{Report, check_measurements};

type Quantity = (&'static str, fn(&Report) -> Option<f64>);

const QUANTITIES: [Quantity; 6] = [
    ("Davis–Kahan", |report| report.davis_kahan.value()),
    ("distance to v*", |report| report.distance_to_reference),
    ("paper's lemma", |report| report.lemma.value()),
    ("sharp bound", |report| report.sharp.value()),
    ("after the fact", |report| report.residual.value()),
    ("distance to Yv*", |report| report.distance),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut reports = Vec::new();
    println!("{:>8}{}", "sigma", QUANTITIES.map(|(name, _)| format!("{name:>17}")).concat());
    for noise_level in [0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0] {
        let instance = Model::paper(Phase, 600, 1.0, noise_level).sample(1)?;
        let report = check_measurements(&instance.measurements, &instance.noiseless()?)?;
        let cells =
            QUANTITIES.map(|(_, of)| of(&report).map_or("-".into(), |x| format!("{x:.3e}")));
        println!("{noise_level:>8}{}", cells.map(|cell| format!("{cell:>17}")).concat());
        reports.push(report);
    }
    if let Some(path) = std::env::args().find(|argument| argument.ends_with(".svg")) {
        figure(&reports).write_svg(&mut std::fs::File::create(path)?)?;
    }
    Ok(())
}

fn figure(reports: &[Report]) -> Figure {
    let series = QUANTITIES.map(|(name, of)| {
        let point =
            |report| Some(Point { y: of(report)?, x: report.epsilon / report.gap, error: 0.0 });
        Series::measured(name, reports.iter().flat_map(point))
    });
    let chart = Chart {
        title: "U(1), complete graph, n = 600".into(),
        x_label: "ε / gap".into(),
        y_label: "distance from v".into(),
        series: series.to_vec(),
    };
    Figure { title: "Two distances and their bounds".into(), charts: vec![vec![chart]] }
}

#[test]
fn runs_without_error() {
    main().unwrap();
}
