//! Lists of matches between the points of two views, which may have gaps.

use synch_traits::Error;
use synch_traits::limits::MAX_DIM;

use crate::Problem;
use crate::quoting::excerpt;

/// The image of a point that has no match.
pub(crate) const UNMATCHED: i64 = -1;

/// Fills a d×d block, by rows, from a list that means what a table's `perm` does: column `k` has a
/// one in row `images[k]`. It is zero if that is −1, or if the list ends before `k`.
///
/// ```
/// let mut block = [0.0; 9];
/// synch_io::matching_block(&[2, -1, 0], &mut block)?;
/// assert_eq!(block, [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
/// # Ok::<(), synch_io::Problem>(())
/// ```
///
/// # Errors
/// If the block is not square, or too small for the list, or an image is repeated or below −1.
pub fn matching_block(images: &[i64], block: &mut [f64]) -> Result<(), Problem> {
    let dim = block.len().isqrt();
    Error::check_size("entries of a square block", block.len(), dim * dim)?;
    check(images.iter().copied(), dim)?;
    block.fill(0.0);
    for (point, &image) in images.iter().enumerate().filter(|&(_, &image)| image != UNMATCHED) {
        block[image as usize * dim + point] = 1.0;
    }
    Ok(())
}

/// Checks that a list matches some of `dim` points to distinct ones among `dim` others.
pub(crate) fn check(
    images: impl ExactSizeIterator<Item = i64> + Clone,
    dim: usize,
) -> Result<(), Problem> {
    Error::check_limit("images in a permutation", dim as u128, MAX_DIM)?;
    let written = || images.clone().map(|image| image.to_string()).collect::<Vec<_>>().join(" ");
    let matched = images.clone().filter(|&image| image != UNMATCHED);
    let span = matched.clone().filter_map(|image| u64::try_from(image).ok()).max();
    let needed = span.map_or(0, |last| last + 1).max(images.len() as u64);
    if needed > dim as u64 {
        return Err(Problem::TooManyPoints { perm: excerpt(written().as_bytes()), needed, dim });
    }
    let mut taken = [false; MAX_DIM];
    let mut take = |image: i64| image >= 0 && !std::mem::replace(&mut taken[image as usize], true);
    if matched.into_iter().all(&mut take) {
        return Ok(());
    }
    Err(malformed(written().as_bytes(), dim))
}

pub(crate) fn malformed(written: &[u8], dim: usize) -> Problem {
    let last = dim.saturating_sub(1);
    let expected = format!("distinct indices from 0 to {last}, and -1 for a point with no match");
    Problem::bad_value("perm", written, expected)
}
