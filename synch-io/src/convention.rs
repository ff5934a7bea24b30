//! Which way an edge points.

use std::fmt;
use std::str::FromStr;

use crate::UnknownName;

/// What an edge from its first node `i` to its second node `j` measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Convention {
    /// `i_invj`: `Z_i Z_j⁻¹`, as in the paper, 1DSfM and `Measurements`.
    #[default]
    IInvJ,
    /// `j_invi`: `Z_j Z_i⁻¹`, as in COLMAP, GLOMAP and Theia.
    JInvI,
    /// `invi_j`: `Z_i⁻¹ Z_j`, as in g2o, TORO and GTSAM.
    InvIJ,
    /// `invj_i`: `Z_j⁻¹ Z_i`.
    InvJI,
}

impl Convention {
    const ALL: [Self; 4] = [Self::IInvJ, Self::JInvI, Self::InvIJ, Self::InvJI];

    /// Its name, such as `i_invj`.
    pub fn name(self) -> &'static str {
        ["i_invj", "j_invi", "invi_j", "invj_i"][self as usize]
    }

    /// What an edge measures, such as `Z_i Z_j⁻¹`.
    pub fn formula(self) -> &'static str {
        ["Z_i Z_j⁻¹", "Z_j Z_i⁻¹", "Z_i⁻¹ Z_j", "Z_j⁻¹ Z_i"][self as usize]
    }

    /// Whether an edge's ends must change places to give `i_invj`.
    pub fn swaps_ends(self) -> bool {
        matches!(self, Self::JInvI | Self::InvJI)
    }

    /// Whether the elements must be inverted to give `i_invj`. The free element is then on the left.
    pub fn inverts_elements(self) -> bool {
        matches!(self, Self::InvIJ | Self::InvJI)
    }
}

impl FromStr for Convention {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let name = match text.trim().to_lowercase().as_str() {
            "i-j" => return Ok(Self::IInvJ),
            "j-i" => return Ok(Self::JInvI),
            name => name.to_owned(),
        };
        Self::ALL.into_iter().find(|known| known.name() == name).ok_or_else(|| {
            let known = "i_invj, j_invi, invi_j or invj_i, or for angles i-j or j-i";
            UnknownName::new("convention", text, known)
        })
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
