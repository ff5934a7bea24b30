//! The families of graphs, by name.

use std::fmt;
use std::str::FromStr;

use synch_traits::Error;

/// A family of graphs. In the random ones, `p` is the share of all pairs that are edges.
///
/// Parses from its name in any letter case, with or without hyphens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum GraphKind {
    /// `erdos-renyi`: each pair independently.
    #[default]
    ErdosRenyi,
    /// `complete`: every pair.
    Complete,
    /// `cycle`: a ring.
    Cycle,
    /// `grid`: a square lattice.
    Grid,
    /// `geometric`: uniform points in a square, joined when they are close.
    Geometric,
    /// `small-world`: a ring of near neighbours with a tenth of its edges rewired
    /// (Watts–Strogatz).
    SmallWorld,
    /// `power-law`: preferential attachment (Barabási–Albert).
    PowerLaw,
    /// `two-communities`: two halves, with an edge 20 times likelier within than between.
    TwoCommunities,
}

impl GraphKind {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::ErdosRenyi,
        Self::Complete,
        Self::Cycle,
        Self::Grid,
        Self::Geometric,
        Self::SmallWorld,
        Self::PowerLaw,
        Self::TwoCommunities,
    ];

    /// Whether the edges depend on a seed and on `p`.
    pub fn is_random(self) -> bool {
        !matches!(self, Self::Complete | Self::Cycle | Self::Grid)
    }
}

impl fmt::Display for GraphKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::ErdosRenyi => "erdos-renyi",
            Self::Complete => "complete",
            Self::Cycle => "cycle",
            Self::Grid => "grid",
            Self::Geometric => "geometric",
            Self::SmallWorld => "small-world",
            Self::PowerLaw => "power-law",
            Self::TwoCommunities => "two-communities",
        })
    }
}

impl FromStr for GraphKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let expected = "erdos-renyi, complete, cycle, grid, geometric, small-world, power-law \
                        or two-communities";
        match letters(name).as_str() {
            "er" => Ok(Self::ErdosRenyi),
            "randomgeometric" => Ok(Self::Geometric),
            given => Self::ALL
                .into_iter()
                .find(|kind| letters(&kind.to_string()) == given)
                .ok_or_else(|| Error::parameter("the kind of graph", name, expected)),
        }
    }
}
