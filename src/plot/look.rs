//! What the user may choose about a figure.

use std::str::FromStr;

use synch_traits::Error;

/// How to draw a figure. The default leaves everything to it.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Look {
    /// The plot's title
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "TEXT", requires = "plot", display_order = 21)
    )]
    pub title: Option<String>,

    /// linear or log [default: log for positive values that lie far apart]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "SCALE", requires = "plot", display_order = 21)
    )]
    pub x_scale: Option<Scale>,

    /// The same for the vertical axes
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "SCALE", requires = "plot", display_order = 21)
    )]
    pub y_scale: Option<Scale>,
}

/// The scale of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    /// `linear`.
    Linear,
    /// `log`. Points that are not positive are left out.
    Logarithmic,
}

impl FromStr for Scale {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_lowercase().as_str() {
            "linear" => Ok(Self::Linear),
            "log" => Ok(Self::Logarithmic),
            _ => Err(Error::parameter("the scale", format!("{text:?}"), "linear or log")),
        }
    }
}
