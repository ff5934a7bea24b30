//! The table of trials.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Map, Value};
use synch_io::{Fields, Problem, ReadError, read_table, write_table};
use synch_models::Record;

/// Columns by which the header is told from a title.
const MARKERS: [&str; 3] = ["outlier_rate", "sigma", "method"];

/// Writes records as CSV, with numbers that read back exactly.
pub fn write_records(out: &mut dyn Write, records: &[Record]) -> io::Result<()> {
    // Some columns are there only if a record has a value for them.
    let mut widest = Record::default();
    for record in records {
        widest.signal_to_noise = widest.signal_to_noise.or(record.signal_to_noise);
        widest.scores.extend(record.scores.clone());
    }
    let columns: Vec<_> = cells(&widest).keys().cloned().collect();
    write_table(out, &columns, records.len(), &|index, row| {
        let cells = cells(&records[index]);
        for column in &columns {
            match cells.get(column).unwrap_or(&Value::Null) {
                Value::Null => row.text(""),
                Value::String(text) => row.text(text),
                // As text, a minus sign could get the guard against formulas.
                other => match other.as_f64().filter(|&number| number < 0.0) {
                    Some(negative) => row.number(negative),
                    None => row.text(&other.to_string()),
                },
            }
        }
    })
}

fn cells(record: &Record) -> Map<String, Value> {
    match serde_json::to_value(record) {
        Ok(Value::Object(cells)) => cells,
        _ => unreachable!("a record is a struct of plain values"),
    }
}

/// Reads what [`write_records`] wrote, also once a spreadsheet or pandas has saved it again.
pub fn read_records(path: impl AsRef<Path>) -> Result<Vec<Record>, ReadError> {
    read_table(path, &MARKERS, read_record)
}

fn read_record(row: &mut Fields<'_>) -> Result<Record, Problem> {
    let mut record = Record::default();
    record.group = row.text("group")?;
    record.graph = row.text("graph")?;
    record.noise = row.text("noise")?;
    record.outlier_rate = row.number("outlier_rate")?;
    record.nodes = row.count("n")?;
    record.edge_probability = row.number("p")?;
    record.noise_level = row.number("sigma")?;
    record.signal_to_noise = row.optional("snr", Fields::number)?;
    record.number = row.count("trial")?;
    record.seed = row.count("seed")?;
    record.method = row.text("method")?;
    record.loss = row.optional("loss", Fields::number)?;
    record.cost = row.optional("cost", Fields::number)?;
    record.seconds = row.number("seconds")?;
    record.converged = row.truth("converged")?;
    record.certified = row.optional("certified", Fields::truth)?;
    record.components = row.count("components")?;
    record.minimax_risk = row.optional("minimax_risk", Fields::number)?;
    record.cramer_rao = row.optional("cramer_rao", Fields::number)?;
    record.error = row.optional("error", Fields::text)?;
    for column in row.columns() {
        if let Some(name) = column.strip_prefix(Record::SCORE_PREFIX) {
            let score = row.optional(column, Fields::number)?;
            record.scores.extend(score.map(|score| (name.to_owned(), score)));
        }
    }
    Ok(record)
}
