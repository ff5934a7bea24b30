//! Numbers in text.

use synch_traits::limits::MAX_ENTRY;

/// The number that `text` starts with, if it is finite and within the limit, and the text after it.
#[inline]
pub(crate) fn parse_start(text: &[u8]) -> Option<(f64, &[u8])> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
    (value.abs() <= MAX_ENTRY).then(|| (value, &text[length..]))
}

/// `text` as a number, if it is finite and within the limit.
#[inline]
pub(crate) fn parse(text: &[u8]) -> Option<f64> {
    parse_start(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// `text` as a count, if it is nothing but digits, and few enough of them.
#[inline]
pub(crate) fn parse_digits(text: &[u8]) -> Option<u64> {
    let append = |value: u64, byte: &u8| {
        let digit = Some(byte.wrapping_sub(b'0')).filter(|&digit| digit < 10)?;
        Some(10 * value + u64::from(digit))
    };
    (1..=19).contains(&text.len()).then(|| text.iter().try_fold(0, append))?
}

/// Appends the shortest text that reads back as `value`.
pub(crate) fn write(value: f64, out: &mut Vec<u8>) {
    // Adding zero turns -0 into 0.
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value + 0.0);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}
