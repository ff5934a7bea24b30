//! The result of one check.

/// Something that a check found, in plain words.
pub(crate) struct Diagnosis {
    pub text: String,
    /// Whether it is a reason not to trust the result.
    pub affects_result: bool,
}

impl Diagnosis {
    pub(super) fn doubt(text: impl Into<String>) -> Self {
        Self { text: text.into(), affects_result: true }
    }
}
