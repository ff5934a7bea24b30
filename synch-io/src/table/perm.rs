//! The cell that holds a permutation, or a list of matches.

use super::unguarded;
use crate::matching::{self, UNMATCHED};
use crate::text::Words;
use crate::{Problem, number};

/// Appends the images in a cell, of which there may be fewer than `dim`.
pub(super) fn parse(cell: &[u8], dim: usize, images: &mut Vec<f64>) -> Result<(), Problem> {
    let malformed = || matching::malformed(cell, dim);
    let text = unguarded(str::from_utf8(cell).map_err(|_| malformed())?);
    for word in Words::new(text.as_bytes()) {
        images.push(parse_image(word).ok_or_else(malformed)?);
    }
    if images.is_empty() {
        return Err(Problem::bad_value("perm", cell, "a list of indices, with spaces between"));
    }
    matching::check(images.iter().map(|&image| image as i64), dim)
}

fn parse_image(word: &[u8]) -> Option<f64> {
    if word == b"-1" || word == "−1".as_bytes() {
        return Some(UNMATCHED as f64);
    }
    Some(u32::try_from(number::parse_digits(word)?).ok()?.into())
}
