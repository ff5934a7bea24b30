//! Telling a user that a file is not text.

use crate::Problem;

/// How far in a zero byte shows that a file is binary.
const SEARCHED_BYTES: usize = 512;

/// Refuses a file that starts as a compressed or binary one does.
pub(crate) fn refuse(start: &[u8]) -> Result<(), Problem> {
    const UNPACK: &str = "unpack it first";
    let (kind, remedy) = match start {
        [0x1f, 0x8b, ..] => ("compressed with gzip", UNPACK),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => ("compressed with bzip2", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("compressed with xz", UNPACK),
        [0x5d, 0, 0, ..] => ("compressed with LZMA", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with Zstandard", UNPACK),
        [0x04, 0x22, 0x4d, 0x18, ..] => ("compressed with LZ4", UNPACK),
        [b'7', b'z', 0xbc, 0xaf, ..] => ("compressed with 7-Zip", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("a zip archive or a workbook", "unpack it, or save it as CSV"),
        _ if start.iter().take(SEARCHED_BYTES).any(|&byte| byte == 0) => {
            ("not text", "unpack it if it is an archive, or else save it as CSV in UTF-8")
        }
        _ => return Ok(()),
    };
    Err(Problem::Packed { kind, remedy })
}
