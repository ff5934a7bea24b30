//! The built-in estimators by name.

use std::fmt;
use std::str::FromStr;

use synch_baselines::{Gpm, Mle, Sdp};
use synch_spectral::Spectral;
use synch_traits::{CompactGroup, Error, Estimator};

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
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 5] =
        [Self::Spectral, Self::SpectralPlain, Self::Gpm, Self::Mle, Self::Sdp];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Spectral => "spectral",
            Self::SpectralPlain => "spectral-plain",
            Self::Gpm => "gpm",
            Self::Mle => "mle",
            Self::Sdp => "sdp",
        }
    }

    /// The estimator, for any group.
    pub fn estimator<G: CompactGroup>(self) -> Box<dyn Estimator<G>> {
        match self {
            Self::Spectral => Box::new(Spectral::new()),
            Self::SpectralPlain => Box::new(Spectral::plain()),
            Self::Gpm => Box::new(Gpm::new()),
            Self::Mle => Box::new(Mle::new()),
            Self::Sdp => Box::new(Sdp::new()),
        }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().to_lowercase().replace('_', "-");
        Self::ALL.into_iter().find(|method| method.name() == name).ok_or_else(|| {
            let expected = "spectral, spectral-plain, gpm, mle or sdp";
            Error::parameter("the method", format!("{text:?}"), expected)
        })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
