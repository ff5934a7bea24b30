//! Order statistics.

/// The value at this `level` among the `values`, or the nearest one below; zero if there are none.
pub(crate) fn quantile(level: f64, values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by((level * last as f64) as usize, f64::total_cmp).1
}
