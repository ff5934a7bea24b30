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

/// `text` as a number with Fortran's exponent, as in `1.0D+00`.
#[cold]
pub(crate) fn parse_fortran(text: &[u8]) -> Option<f64> {
    parse(str::from_utf8(text).ok()?.replace(['D', 'd'], "e").as_bytes())
}

/// A table's number with a decimal point, a plain minus and the exponent `e`.
pub(crate) fn respelled(text: &str) -> String {
    text.replace(['D', 'd'], "e").replace(',', ".").replace('−', "-")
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

/// The integer that prints as the first `length` of these bytes. All digits are taken at once, since
/// branches on the sign and the length would often be guessed wrong: a table of signs would take 45%
/// longer to read.
#[inline]
pub(crate) fn short_integer(bytes: [u8; 8], length: usize) -> Option<i32> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let minus = usize::from(bytes[0] == b'-');
    if length <= minus || length > bytes.len() {
        return None;
    }
    let digits = (u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'))) >> (8 * minus);
    let is_padded = (digits as u8 == 0) & (length > 1);
    let digits = digits << (8 * (8 + minus - length));
    if is_padded | ((digits | digits.wrapping_add(6 * ONES)) & (0xf0 * ONES) != 0) {
        return None;
    }
    let pairs = (10 * digits + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (100 * pairs + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let size = 10_000 * fours as i32 + (fours >> 32) as i32;
    Some(size * (1 - 2 * minus as i32))
}

/// Appends the shortest text that reads back as `value`.
pub(crate) fn write(value: f64, out: &mut Vec<u8>) {
    // Adding zero turns -0 into 0.
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value + 0.0);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_integers_are_those_that_print_the_same() {
        let bytes = *b"0179-/:, \xff";
        let mut texts = vec![b"99999999".to_vec(), b"-9876543".to_vec(), b"1234567x".to_vec()];
        texts.extend(
            (0..10_000usize).map(|k| [1, 10, 100, 1000].map(|unit| bytes[k / unit % 10]).to_vec()),
        );
        for mut text in texts {
            text.resize(9, b'5');
            for length in 0..=text.len() {
                let cell = String::from_utf8_lossy(&text[..length]);
                let expected = cell
                    .parse()
                    .ok()
                    .filter(|value: &i32| value.to_string() == cell && length <= 8);
                assert_eq!(
                    short_integer(*text.first_chunk().unwrap(), length),
                    expected,
                    "{cell:?}"
                );
            }
        }
    }
}
