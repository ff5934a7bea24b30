//! Labels that a person would take for one.

use foldhash::HashMap;

use crate::{Labels, number};

/// Two labels that differ only in letter case, spacing, typography or how a number is written.
pub(super) fn find(labels: &Labels) -> Option<[&str; 2]> {
    let Labels::Text(labels) = labels else { return None };
    let mut seen = HashMap::default();
    labels
        .iter()
        .find_map(|label| seen.insert(appearance(label), label).map(|first| [&**first, label]))
}

fn appearance(label: &str) -> String {
    let mut text = label.to_lowercase();
    if !text.is_ascii() {
        text = text.chars().filter_map(as_typed).collect();
    }
    if text.contains(char::is_whitespace) {
        text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    let exact = |value: &f64| value.abs() < 2f64.powi(53);
    number::parse(text.as_bytes()).filter(exact).map_or(text, |value| value.to_string())
}

/// The key that a character looks like, or `None` if it is invisible.
fn as_typed(character: char) -> Option<char> {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    match character {
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' => None,
        '\u{2060}'..='\u{2069}' | '\u{feff}' => None,
        '\u{2010}'..='\u{2015}' | '−' => Some('-'),
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '！'..='～' => char::from_u32(u32::from(character) - FULL_WIDTH_OFFSET),
        _ => Some(character),
    }
}
