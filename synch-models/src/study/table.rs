//! A summary as a table for people.

use std::fmt;

use super::{Difference, Mean, Row, Summary};

/// A heading and a cell per row. A column whose cells are all absent is left out.
type Column = (String, Vec<Option<String>>);

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.is_empty() {
            return writeln!(formatter, "no trials");
        }
        let mut lines = vec![String::new(); self.rows.len() + 1];
        for (heading, cells) in self.columns() {
            if cells.iter().all(Option::is_none) {
                continue;
            }
            let cells = cells.iter().map(|cell| cell.as_deref().unwrap_or("-"));
            let cells: Vec<&str> = [heading.as_str()].into_iter().chain(cells).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &match heading.as_str() {
                    "method" => format!("{cell:<width$}  "),
                    _ => format!("{cell:>width$}  "),
                };
            }
        }
        writeln!(formatter, "{}", self.model())?;
        lines.iter().try_for_each(|line| writeln!(formatter, "{}", line.trim_end()))
    }
}

impl Summary {
    fn columns(&self) -> Vec<Column> {
        let column = |heading: &str, cell: fn(&Row) -> Option<String>| {
            (heading.to_owned(), self.rows.iter().map(cell).collect())
        };
        let swept = self.is_over_signal_to_noise();
        let ratios =
            self.rows.iter().map(|row| row.signal_to_noise.filter(|_| swept).map(parameter));
        let mut columns = vec![
            column("n", |row| Some(row.nodes.to_string())),
            column("p", |row| Some(parameter(row.edge_probability))),
            column("sigma", |row| Some(parameter(row.noise_level))),
            ("snr".to_owned(), ratios.collect()),
            column("method", |row| Some(row.method.clone())),
            column("trials", |row| Some(row.trials.to_string())),
            column("mean loss", |row| with_error(row.mean_loss, row.std_error)),
            column("/ minimax", |row| row.ratio.map(ratio)),
            column("/ Cramér–Rao", |row| {
                Some(ratio(row.mean_loss? / row.cramer_rao.filter(|&bound| bound > 0.0)?))
            }),
            self.differences_from_first(&|pair| with_error(pair.mean, pair.std_error)),
        ];
        for name in self.score_names() {
            let cell = |mean: &Mean| with_error(mean.value, mean.std_error);
            let cells = self.rows.iter().map(|row| cell(row.scores.get(name)?));
            columns.push((format!("mean {name}"), cells.collect()));
            columns.push(self.differences_from_first(&|pair| cell(pair.scores.get(name)?)));
        }
        columns.extend([
            column("ms", |row| Some(format!("{:.2}", row.seconds * 1e3))),
            column("failed", |row| Some(row.failed.to_string())),
            column("disconnected", |row| Some(row.disconnected.to_string())),
            column("unconverged", |row| (row.unconverged > 0).then(|| row.unconverged.to_string())),
        ]);
        columns
    }

    fn differences_from_first(&self, cell: &dyn Fn(&Difference) -> Option<String>) -> Column {
        let first = &self.rows[0].method;
        // These come in the order of their rows.
        let mut pairs = self.differences.iter().filter(|pair| pair.baseline == *first).peekable();
        let cells = self.rows.iter().map(|row| {
            let setting = (row.nodes, row.edge_probability, row.noise_level, &row.method);
            cell(pairs.next_if(|pair| {
                setting == (pair.nodes, pair.edge_probability, pair.noise_level, &pair.method)
            })?)
        });
        (format!("paired, − {first}"), cells.collect())
    }
}

/// As it was typed, or to four digits where that is long.
fn parameter(value: f64) -> String {
    let rounded = format!("{value:.3e}").parse().unwrap_or(value);
    let short = [value.to_string(), rounded.to_string()].into_iter().find(|text| text.len() <= 8);
    short.unwrap_or_else(|| format!("{rounded:e}"))
}

fn ratio(value: f64) -> String {
    if value < 1e4 { format!("{value:.3}") } else { format!("{value:.2e}") }
}

fn with_error(mean: Option<f64>, std_error: Option<f64>) -> Option<String> {
    let error = std_error.map(|error| format!(" ± {error:.1e}"));
    Some(format!("{:.3e}{}", mean?, error.unwrap_or_default()))
}
