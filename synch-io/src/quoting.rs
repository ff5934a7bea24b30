//! Quoting what a user wrote.

/// Some text that is none of an option's values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {what} {name:?}; use {known}")]
pub struct UnknownName {
    what: &'static str,
    name: String,
    known: &'static str,
}

impl UnknownName {
    /// Says that `name` is no `what`, and which are `known`.
    pub fn new(what: &'static str, name: &str, known: &'static str) -> Self {
        Self { what, name: excerpt(name.as_bytes()), known }
    }
}

/// The start of some text, short enough to quote.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const LENGTH: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(LENGTH)]);
    if text.len() > LENGTH { format!("{start}…") } else { start.into_owned() }
}
