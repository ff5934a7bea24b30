//! A study's losses beside the theory.

use synch_models::{Row, Summary};

use crate::plot::{Chart, Figure, Point, Series};

/// Loss against noise, with error bars and the theory's line, and beside it their ratio: a pair
/// of charts for each `n` and `p`. With one noise level and several graphs, it is against `np`.
///
/// The theory is the Cramér–Rao loss where the study has it, and otherwise the minimax risk.
pub fn loss_figure(summary: &Summary) -> Figure {
    let graphs = grouped(&summary.rows, |row| (row.nodes, row.edge_probability));
    let levels = grouped(&summary.rows, |row| row.noise_level);
    let mut charts = Vec::new();
    if levels.len() == 1 && graphs.len() > 1 {
        let title = format!("σ = {}", levels[0][0].noise_level);
        let degree = |row: &Row| row.nodes as f64 * row.edge_probability;
        charts.push(chart_pair(&title, &levels[0], "np", degree));
    } else {
        for rows in &graphs {
            let p = (rows[0].edge_probability * 1e8).round() / 1e8;
            let title = format!("n = {}, p = {p}", rows[0].nodes);
            charts.push(chart_pair(&title, rows, "noise level σ", |row| row.noise_level));
        }
    }
    Figure { title: summary.model(), charts }
}

fn chart_pair(title: &str, rows: &[&Row], x_label: &str, x: fn(&Row) -> f64) -> Vec<Chart> {
    let theory = |row: &Row| row.cramer_rao.or(row.minimax_risk);
    let has_cramer_rao = rows.iter().any(|row| row.cramer_rao.is_some());
    let name = if has_cramer_rao { "Cramér–Rao loss" } else { "minimax risk" };
    let chart = |y_label: String, unit: &dyn Fn(&Row) -> Option<f64>| {
        let point = |row: &Row, y: Option<f64>, error: f64| {
            let unit = unit(row).filter(|&unit| unit > 0.0)?;
            Some(Point { x: x(row), y: y? / unit, error: error / unit })
        };
        let measured = |row: &&Row| point(row, row.mean_loss, row.std_error.unwrap_or(0.0));
        let methods = grouped(rows.iter().copied(), |row| row.method.clone());
        let mut series: Vec<Series> = methods
            .iter()
            .map(|rows| Series::measured(&rows[0].method, rows.iter().flat_map(measured)))
            .collect();
        series.push(Series::reference(
            name,
            rows.iter().flat_map(|row| point(row, theory(row), 0.0)),
        ));
        Chart { title: title.to_owned(), x_label: x_label.to_owned(), y_label, series }
    };
    let mut pair = vec![chart("mean loss ± standard error".to_owned(), &|_| Some(1.0))];
    if rows.iter().any(|row| theory(row) > Some(0.0)) {
        pair.push(chart(format!("mean loss / {name}"), &theory));
    }
    pair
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
