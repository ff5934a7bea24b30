//! A solution in a few lines, for people.

use std::fmt;

use synch_io::AngleUnit;
use synch_traits::Check;

use super::wording::{describe_edge, figure};
use super::{GravityReport, Inspection, Report, Solution};

/// How many bridges and worst edges are named.
const NAMED_EDGES: usize = 3;

/// The summary. It leaves out the report's warnings, which belong on another stream.
impl fmt::Display for Solution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (report, inspection) = (&self.report, self.inspect());
        let lines = [
            ("problem", Some(problem(report))),
            ("convention", convention(report)),
            ("weights", report.information.then(|| "an information matrix for each edge".into())),
            ("rigs", report.rig_frames.map(|frames| rigs(frames, report.nodes))),
            ("gravity", report.gravity.as_ref().map(gravity)),
            ("method", Some(method(report))),
            ("outliers", outliers(report)),
            ("cost", Some(cost(report))),
            (
                "relaxation",
                report
                    .relaxation
                    .map(|sdp| format!("value {}, rank {}", figure(sdp.value, 9), sdp.rank)),
            ),
            ("loss", report.loss.map(|loss| figure(loss, 6))),
            ("residuals", Some(self.describe_residuals(&inspection))),
            ("bridges", self.describe_bridges(&inspection)),
            ("errors", self.describe_errors()),
            ("verdict", Some(verdict(report, &inspection))),
        ];
        let notes = report.notes.iter().map(|note| ("note", Some(note.clone())));
        for (name, text) in lines.into_iter().chain(notes).chain([("time", Some(time(report)))]) {
            text.iter().try_for_each(|text| writeln!(formatter, "{name:<11} {text}"))?;
        }
        Ok(())
    }
}

impl Solution {
    fn describe_residuals(&self, inspection: &Inspection) -> String {
        let describe = |&(edge, residual): &(usize, f64)| {
            format!("{} {}", figure(residual, 3), describe_edge(&self.dataset, edge))
        };
        let worst: Vec<_> = inspection.worst_edges.iter().take(NAMED_EDGES).map(describe).collect();
        let rms = format!("rms {}", figure(inspection.rms_residual, 3));
        if worst.is_empty() { rms } else { format!("{rms}; worst {}", worst.join(", ")) }
    }

    fn describe_bridges(&self, Inspection { bridges, .. }: &Inspection) -> Option<String> {
        let named =
            bridges.iter().take(NAMED_EDGES).map(|&edge| describe_edge(&self.dataset, edge));
        let named: Vec<_> =
            named.chain((bridges.len() > NAMED_EDGES).then(|| "…".into())).collect();
        let count = counted(bridges.len(), "edge");
        (!bridges.is_empty())
            .then(|| format!("{count} on no cycle, which nothing can check: {}", named.join(", ")))
    }

    fn describe_errors(&self) -> Option<String> {
        let (errors, noise_level) = self.std_errors.as_ref().zip(self.report.noise_level)?;
        let unit = match self.error_unit() {
            Some(AngleUnit::Degrees) => "°",
            Some(AngleUnit::Radians) => " rad",
            None => "",
        };
        let mut text = format!(
            "noise level {}; standard error {}",
            figure(noise_level, 3),
            self.describe_spread(errors, unit)?
        );
        if let Some(positions) = &self.position_errors {
            text += &format!("; in position {}", self.describe_spread(positions, "")?);
        }
        Some(text)
    }

    fn describe_spread(&self, errors: &[f64], unit: &str) -> Option<String> {
        let known = || errors.iter().enumerate().filter(|(_, error)| !error.is_nan());
        let (node, &largest) = known().max_by(|a, b| a.1.total_cmp(b.1))?;
        let squares: f64 = known().map(|(_, error)| error * error).sum();
        let rms = (squares / known().count() as f64).sqrt();
        Some(format!(
            "rms {}{unit}, largest {}{unit} at node {}",
            figure(rms, 3),
            figure(largest, 3),
            self.dataset.labels.get(node).escape_debug()
        ))
    }

    /// The unit of [`std_errors`](Self::std_errors), if they are angles and not Frobenius distances.
    pub fn error_unit(&self) -> Option<AngleUnit> {
        super::errors::angle_scale(&self.dataset).map(|(unit, _)| unit)
    }
}

fn problem(report: &Report) -> String {
    let counts = [
        (report.nodes, "node"),
        (report.edges, "edge"),
        (report.components, "component"),
        (report.anchors, "anchor"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|&(count, noun)| counted(count, noun))
        .collect();
    format!("{}: {}", report.group, counts.join(", "))
}

fn rigs(frames: usize, nodes: usize) -> String {
    format!(
        "{} in {}, each of which turns as one",
        counted(nodes, "node"),
        counted(frames, "frame")
    )
}

fn gravity(GravityReport { readings, rejected, noise }: &GravityReport) -> String {
    let mut text = counted(*readings, "reading");
    if !rejected.is_empty() {
        text += &format!(", {} rejected", rejected.len());
    }
    if let Some(noise) = noise {
        text += &format!("; noise {}° about each axis", figure(noise.to_degrees(), 3));
    }
    text
}

fn convention(report: &Report) -> Option<String> {
    if report.common_lines {
        return Some("common lines: R_i c_ij = R_j c_ji, with c = (cos a, sin a, 0)".into());
    }
    let frame = report.frame().map(|frame| format!(", and Z is {frame}")).unwrap_or_default();
    report
        .convention
        .map(|convention| format!("{convention}: an edge measures {}{frame}", convention.formula()))
}

fn method(report: &Report) -> String {
    format!("{} {} ({})", report.method, report.status, counted(report.iterations, "step"))
}

fn outliers(report: &Report) -> Option<String> {
    let share = 100.0 * report.rejected_edges as f64 / report.edges as f64;
    let rejected = format!("{} rejected ({share:.1}%)", counted(report.rejected_edges, "edge"));
    match report.reweighted {
        true => Some(format!("{rejected}, and the rest reweighted for noise with heavy tails")),
        false => (report.rejected_edges > 0).then_some(rejected),
    }
}

fn cost(report: &Report) -> String {
    let scope = match report.reweighted {
        true => " under the new weights",
        false if report.rejected_edges > 0 => " on the kept edges",
        false => "",
    };
    let standing = match report.certificate {
        None => "not checked for being the least".into(),
        Some(certificate) if certificate.certified => {
            let claim = match certificate.check {
                Check::EdgeByEdge | Check::Cholesky => "proved",
                Check::Iterative => "shown by a randomised check",
            };
            format!("{claim} to be the least, to within {}", figure(certificate.slack, 2))
        }
        Some(certificate) => format!(
            "not proved the least, though it may be; nothing costs less than {}",
            figure(certificate.lower_bound, 9)
        ),
    };
    format!("{}{scope}, {standing}", figure(report.cost, 9))
}

/// What can be said of the answer, which no proof about the cost settles.
fn verdict(report: &Report, Inspection { bridges, .. }: &Inspection) -> String {
    if !report.trusted {
        return "not trusted: see the warnings".into();
    }
    let mut provisos = Vec::new();
    if !report.outliers_checked {
        provisos.push("no edge is an outlier, which was not checked");
    } else if !bridges.is_empty() {
        provisos.push("the bridges are right");
    }
    if report.rejected_edges > 0 {
        provisos.push("the rejected edges are the wrong ones");
    }
    match provisos.is_empty() {
        true => "trusted: no check casts doubt on the result".into(),
        false => format!("trusted, provided that {}", provisos.join(" and ")),
    }
}

fn time(Report { seconds, .. }: &Report) -> String {
    let [total, read, build, solve] =
        [seconds.total, seconds.read, seconds.build, seconds.solve].map(|time| figure(time, 2));
    format!("{total} s (read {read}, build {build}, solve {solve})")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
