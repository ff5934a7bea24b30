//! Loops over threads whose results do not depend on the number of threads.
//!
//! Work is cut into pieces fixed by its size alone, and results come back in order.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

/// Entries in one piece of an array: enough to outweigh handing it to a thread.
pub const PIECE: usize = 1 << 15;
/// The same where each entry takes only an operation or two.
pub(crate) const LIGHT_PIECE: usize = 4 * PIECE;

/// Applies `work` to each piece, on several threads if there are several pieces.
pub fn map<P: Send, R: Send>(
    pieces: impl IntoIterator<Item = P>,
    work: impl Fn(P) -> R + Sync,
) -> Vec<R> {
    // Through a pointer, so that the work is compiled once.
    let work: &(dyn Fn(P) -> R + Sync) = &work;
    let mut pieces = pieces.into_iter().peekable();
    let first = pieces.next();
    if pieces.peek().is_none() {
        return first.into_iter().map(work).collect();
    }
    let mut slots: Vec<_> =
        first.into_iter().chain(pieces).map(|piece| (Some(piece), None)).collect();
    let mut jobs: Vec<_> =
        slots.iter_mut().map(|(piece, result)| || *result = piece.take().map(work)).collect();
    run(jobs.iter_mut().map(|job| job as &mut (dyn FnMut() + Send)).collect());
    drop(jobs);
    slots.into_iter().filter_map(|(_, result)| result).collect()
}

/// Not generic, so that rayon's machinery is compiled once.
fn run(jobs: Vec<&mut (dyn FnMut() + Send)>) {
    jobs.into_par_iter().for_each(|job| job());
}

/// Applies `work` to pieces of `array`, which holds items of `length` entries, and to the index
/// of each piece's first item.
pub fn map_items<T: Send, R: Send>(
    array: &mut [T],
    length: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let items = even_step(array.len().div_ceil(length), PIECE.div_ceil(length));
    map(array.chunks_mut(items * length).enumerate(), |(index, piece)| work(index * items, piece))
}

/// The step of at most `most` that cuts `count` items into one piece, or an even number of like size.
/// A short last piece would leave a thread waiting.
pub(crate) fn even_step(count: usize, most: usize) -> usize {
    if count <= most { most } else { count.div_ceil(count.div_ceil(most).next_multiple_of(2)) }
}

/// `get_or_init` for a value whose making may use threads. A thread that waited inside the lock
/// could steal a job that needs the value too, so it is made outside, at worst twice.
pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

/// Consecutive ranges of at most `step` that cover `0..count`.
pub fn ranges(count: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let step = step.max(1);
    (0..count).step_by(step).map(move |start| start..count.min(start + step))
}

/// Cuts `array` into consecutive parts of the given lengths.
pub(crate) fn split<T>(
    mut array: &mut [T],
    lengths: impl IntoIterator<Item = usize>,
) -> Vec<&mut [T]> {
    lengths.into_iter().filter_map(|length| array.split_off_mut(..length)).collect()
}

/// Cuts items into at most `parts` ranges of about equal size; item `k` spans
/// `offsets[k]..offsets[k + 1]`.
pub(crate) fn balance(offsets: &[usize], parts: usize) -> Vec<Range<usize>> {
    let (items, total) = (offsets.len() - 1, offsets[offsets.len() - 1]);
    let cut = |part: usize| match part {
        last if last == parts => items,
        _ => offsets.partition_point(|&offset| offset < total / parts * part),
    };
    (0..parts).map(|part| cut(part)..cut(part + 1)).filter(|range| !range.is_empty()).collect()
}

/// Compiles the block for each instruction set, and runs the best that the processor has.
#[macro_export]
macro_rules! vectorised {
    ($body:expr) => {
        $crate::parallel::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

/// The bound makes the closure `FnOnce`; any other kind is called through a shim that is compiled
/// for the plainest instruction set.
#[doc(hidden)]
#[inline(always)]
pub fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}
