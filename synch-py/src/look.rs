//! How Python asks for a figure to be drawn.

use groupsynch::plot::Look;
use pyo3::prelude::*;

use crate::errors::parse_optional;

/// The title, and the horizontal and the vertical scale.
#[derive(FromPyObject)]
pub(crate) struct LookNames(Option<String>, Option<String>, Option<String>);

impl LookNames {
    pub(crate) fn parse(self) -> PyResult<Look> {
        let Self(title, x_scale, y_scale) = self;
        Ok(Look {
            title,
            x_scale: parse_optional(x_scale.as_deref())?,
            y_scale: parse_optional(y_scale.as_deref())?,
        })
    }
}
