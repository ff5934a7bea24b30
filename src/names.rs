//! The built-in estimators by name, and the groups that they take.

use std::fmt;
use std::str::FromStr;

use synch_baselines::{Gpm, Mle, Sdp};
use synch_groups::{GroupName, Rotation};
use synch_inference::RejectOutliers;
use synch_spectral::Spectral;
use synch_traits::{CompactGroup, Error, Estimator};

/// Refuses `se2` and `se3`, which have no spectral matrix, uniform element or nearest element.
pub fn require_compact(group: GroupName) -> Result<GroupName, Error> {
    let expected = "compact here, such as so2 or so3; whole poses are only solved and certified";
    match group {
        GroupName::Pose(_) => Err(Error::parameter("the group", group, expected)),
        _ => Ok(group),
    }
}

/// The group of common lines, if that is the one named.
pub fn group_of_lines(group: &GroupName) -> Result<Rotation, Error> {
    match group {
        GroupName::Rotation(3) => Ok(Rotation::new(3)),
        _ => Err(Error::parameter("the group", group, "so3 for common lines")),
    }
}

/// A built-in estimator with its default settings, as named on the command line.
///
/// ```
/// use groupsynch::{Estimator, Method, groups::Phase};
///
/// let method: Method = "Spectral_Plain".parse()?;
/// assert_eq!(method.estimator::<Phase>().name(), "spectral-plain");
/// # Ok::<(), groupsynch::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    /// `spectral`: the normalised spectral estimator.
    Spectral,
    /// `spectral-plain`: the paper's spectral estimator.
    SpectralPlain,
    /// `gpm`: the generalised power method, from the spectral estimate.
    Gpm,
    /// `mle`: least squares, with its certificate.
    Mle,
    /// `sdp`: the semidefinite relaxation, rounded.
    Sdp,
    /// `auto`: the default of `solve`, which is `mle` with any gross outliers rejected.
    Auto,
}

/// When a method stops, where that is not its own default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct Stopping {
    /// The relative error at which to stop [default: the method's own]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TOL", value_parser = parse_tolerance, display_order = 15))]
    pub tolerance: Option<f64>,

    /// The most products for spectral, steps for gpm and sdp, or steps of each descent for mle
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", display_order = 15))]
    pub max_iterations: Option<usize>,
}

#[cfg(feature = "cli")]
fn parse_tolerance(text: &str) -> Result<f64, Box<dyn std::error::Error + Send + Sync>> {
    let tolerance = text.parse()?;
    Error::check_tolerance(tolerance)?;
    Ok(tolerance)
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 6] =
        [Self::Spectral, Self::SpectralPlain, Self::Gpm, Self::Mle, Self::Sdp, Self::Auto];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Spectral => "spectral",
            Self::SpectralPlain => "spectral-plain",
            Self::Gpm => "gpm",
            Self::Mle => "mle",
            Self::Sdp => "sdp",
            Self::Auto => "auto",
        }
    }

    /// The estimator, for any group.
    pub fn estimator<G: CompactGroup>(self) -> Box<dyn Estimator<G>> {
        self.estimator_with(Stopping::default())
    }

    /// The same under another tolerance or limit.
    pub fn estimator_with<G: CompactGroup>(self, stopping: Stopping) -> Box<dyn Estimator<G>> {
        macro_rules! stopped {
            ($method:expr) => {{
                let method = $method;
                let method = stopping.tolerance.map_or(method, |value| method.tolerance(value));
                Box::new(stopping.max_iterations.map_or(method, |most| method.max_iterations(most)))
            }};
        }
        match self {
            Self::Spectral => stopped!(Spectral::new()),
            Self::SpectralPlain => stopped!(Spectral::plain()),
            Self::Gpm => stopped!(Gpm::new()),
            Self::Mle => stopped!(Mle::new()),
            Self::Sdp => stopped!(Sdp::new()),
            Self::Auto => Box::new(RejectOutliers::auto(Self::Mle.estimator_with(stopping))),
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace('_', "-");
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(|| {
            let expected = "spectral, spectral-plain, gpm, mle, sdp or auto";
            Error::parameter("the method", format!("{text:?}"), expected)
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
