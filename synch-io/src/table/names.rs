//! The names that columns go by.

const NAMED_VALUES: [&str; 16] = [
    "re",
    "im",
    "angle",
    "angle_rad",
    "angle_deg",
    "qw",
    "qx",
    "qy",
    "qz",
    "sign",
    "shift",
    "perm",
    "line_i_rad",
    "line_j_rad",
    "line_i_deg",
    "line_j_deg",
];

/// The upper triangle of an information matrix, by rows.
pub(super) const INFORMATION: [&str; 6] = ["h11", "h12", "h13", "h22", "h23", "h33"];

/// The entries below its diagonal, each with its mirror's place in the upper triangle.
pub(super) const MIRRORED: [(&str, usize); 3] = [("h21", 1), ("h31", 2), ("h32", 4)];

pub(super) const GRAVITY: [&str; 3] = ["gx", "gy", "gz"];

/// One spelling for a column's name: `Angle (degrees)` is `angle_deg`, and `M12` is `m1_2`.
pub(super) fn plain_name(written: &str) -> String {
    let lowercase = written.to_lowercase().replace('°', " deg");
    let words = lowercase.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("_");
    match (name.as_str(), matrix_entry(&name)) {
        (_, Some((row, column, part))) => format!("m{row}_{column}{part}"),
        _ if let Some(stem) = name.strip_suffix("_degrees") => format!("{stem}_deg"),
        _ if let Some(stem) = name.strip_suffix("_radians") => format!("{stem}_rad"),
        ("q_w" | "q_x" | "q_y" | "q_z" | "g_x" | "g_y" | "g_z", _) => name.replace('_', ""),
        _ => name,
    }
}

/// The row, the column and the suffix in a name such as `m12` or `m1_10_re`.
pub(super) fn matrix_entry(name: &str) -> Option<(usize, usize, &'static str)> {
    let part = ["_re", "_im"].into_iter().find(|part| name.ends_with(part)).unwrap_or_default();
    let indices = name.strip_prefix('m')?.strip_suffix(part)?;
    let two_digits = || indices.split_at_checked(1).filter(|_| indices.len() == 2);
    let (row, column) = indices.split_once('_').or_else(two_digits)?;
    Some((row.parse().ok()?, column.parse().ok()?, part))
}

pub(super) fn is_measurement(plain: &str) -> bool {
    NAMED_VALUES.contains(&plain) || matrix_entry(plain).is_some()
}
