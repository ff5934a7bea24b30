//! A study's scores, and its losses beside the theory.

use synch_groups::GroupName;
use synch_models::{Mean, Record, Row, Summary};

use crate::plot::{Chart, Figure, Point, Scale, Series};

/// Loss against noise, with error bars and the theory's line where that applies, and beside it their
/// ratio: a pair of charts for each `n` and `p`. With one noise level and several graphs, it is against
/// `np`. A point is marked if some of its trials did not converge.
///
/// The theory is the Cramér–Rao loss where the study has it, and otherwise the minimax risk.
pub fn loss_figure(summary: &Summary) -> Figure {
    score_figure(summary, &["loss"])
}

/// As [`loss_figure`], with a chart for each of these `scores`, or for all if none is named.
pub fn score_figure(summary: &Summary, scores: &[&str]) -> Figure {
    let every_score = [vec!["loss"], summary.score_names()].concat();
    let scores = if scores.is_empty() { &every_score } else { scores };
    let charts = |panel: Panel<'_>| scores.iter().flat_map(|name| panel.charts(name)).collect();
    Figure {
        title: summary.records.first().map(title).unwrap_or_default(),
        charts: panels(summary).into_iter().map(charts).collect(),
    }
}

/// The rows that one line of charts shows.
struct Panel<'a> {
    title: String,
    rows: Vec<&'a Row>,
    x_label: &'static str,
    x: fn(&Row) -> f64,
}

fn panels(summary: &Summary) -> Vec<Panel<'_>> {
    let (symbol, x_label, x): (_, _, fn(&Row) -> f64) = match summary.is_over_signal_to_noise() {
        true => ("√(np)/σ", "√(np)/σ", |row| row.signal_to_noise.unwrap_or(f64::NAN)),
        false => ("σ", "noise level σ", |row| row.noise_level),
    };
    let graphs = grouped(&summary.rows, |row| (row.nodes, row.edge_probability));
    if let [rows] = &grouped(&summary.rows, x)[..]
        && graphs.len() > 1
    {
        let title = format!("{symbol} = {}", x(rows[0]));
        let x = |row: &Row| row.nodes as f64 * row.edge_probability;
        return vec![Panel { title, rows: rows.clone(), x_label: "np", x }];
    }
    let title = |row: &Row| {
        let p: f64 = format!("{:.3e}", row.edge_probability).parse().unwrap_or_default();
        format!("n = {}, p = {p}", row.nodes)
    };
    graphs.into_iter().map(|rows| Panel { title: title(rows[0]), rows, x_label, x }).collect()
}

impl Panel<'_> {
    fn charts(&self, score: &str) -> Vec<Chart> {
        if score != "loss" {
            let mean = |row: &Row| row.scores.get(score).copied().unwrap_or_default();
            let label = format!("mean {} ± standard error", score.replace('_', " "));
            let scaled = |series: Series| {
                if score == "overlap" { series.best_seen_on(Scale::Linear) } else { series }
            };
            return vec![self.chart(label, self.methods(&mean).into_iter().map(scaled).collect())];
        }
        let theory = |row: &Row| row.cramer_rao.or(row.minimax_risk).filter(|&limit| limit > 0.0);
        let has_cramer_rao = self.rows.iter().any(|row| row.cramer_rao.is_some());
        let name = if has_cramer_rao { "Cramér–Rao loss" } else { "minimax risk" };
        let chart = |label: String, unit: &dyn Fn(&Row) -> Option<f64>| {
            let scaled = |row: &Row, value: Option<f64>| Some(value? / unit(row)?);
            let mut series = self.methods(&|row| Mean {
                value: scaled(row, row.mean_loss),
                std_error: scaled(row, row.std_error),
            });
            let limit = |row: &&Row| {
                Some(Point { x: (self.x)(row), y: scaled(row, theory(row))?, error: 0.0 })
            };
            series.push(Series::reference(name, self.rows.iter().flat_map(limit)));
            self.chart(label, series)
        };
        let mut charts = vec![chart("mean loss ± standard error".to_owned(), &|_| Some(1.0))];
        if self.rows.iter().any(|row| theory(row).is_some()) {
            charts.push(chart(format!("mean loss / {name}"), &theory));
        }
        charts
    }

    fn chart(&self, y_label: String, series: Vec<Series>) -> Chart {
        Chart { title: self.title.clone(), x_label: self.x_label.to_owned(), y_label, series }
    }

    /// A line for each method, and marks on the points that not every trial converged for.
    fn methods(&self, mean: &dyn Fn(&Row) -> Mean) -> Vec<Series> {
        let point = |row: &&Row| {
            let Mean { value, std_error } = mean(row);
            Some(Point { x: (self.x)(row), y: value?, error: std_error.unwrap_or(0.0) })
        };
        let line = |rows: &Vec<&Row>| {
            let doubtful = rows.iter().filter(|row| row.unconverged > 0).flat_map(point);
            [
                Series::measured(&rows[0].method, rows.iter().flat_map(point)),
                Series::marks("some trials unconverged", doubtful),
            ]
        };
        grouped(self.rows.iter().copied(), |row| row.method.clone()).iter().flat_map(line).collect()
    }
}

/// The model as a paper would name it.
fn title(Record { group, graph, noise, outlier_rate, .. }: &Record) -> String {
    let built_in = group.parse().ok().filter(|name: &GroupName| name.to_string() == *group);
    let group = built_in.map_or(group.clone(), |name| name.notation());
    let graph = if graph == "erdos-renyi" { "Erdős–Rényi" } else { graph };
    let noise = if noise == "gaussian" { "Gaussian" } else { noise };
    let model = format!("{group}, {graph} graph, {noise} noise");
    if *outlier_rate == 0.0 { model } else { format!("{model}, outlier rate {outlier_rate}") }
}

/// The rows that share each key, in the order of their first appearance.
fn grouped<'a, K: PartialEq>(
    rows: impl IntoIterator<Item = &'a Row>,
    key: impl Fn(&Row) -> K,
) -> Vec<Vec<&'a Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match groups.iter_mut().find(|group| key(group[0]) == key(row)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}
