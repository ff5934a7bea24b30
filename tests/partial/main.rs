//! Partial measurements, against the truth and repeated trials.

mod cameras;
mod common_lines;
mod matches;
mod support;
