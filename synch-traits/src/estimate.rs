//! What an estimator returns.

use std::fmt;

use crate::{Assignment, CompactGroup, Error, Measurements, Shared};

/// An assignment with its diagnostics.
#[derive(Clone)]
#[non_exhaustive]
pub struct Estimate<G: CompactGroup> {
    /// One element per node.
    pub assignment: Assignment<G>,
    /// `Σ w‖X_ij − Z_i Z_jᴴ‖²_F` over the edges that were kept.
    pub cost: f64,
    /// Why the estimator stopped; over several components, the worst reason.
    pub status: Status,
    /// The stage that gave the answer; over several components, the latest.
    pub stage: Stage,
    /// The most steps that any component took.
    pub iterations: usize,
    /// The estimator's own relative measure of how far from convergence it stopped.
    pub residual: f64,
    /// The check of global optimality, if one was made.
    pub certificate: Option<Certificate>,
    /// The semidefinite relaxation, if it was solved.
    pub relaxation: Option<Relaxation>,
    /// The indices of the edges rejected as outliers, in increasing order.
    pub rejected: Vec<usize>,
    /// The weights that replaced the given ones, where the noise has heavy tails.
    pub reweighting: Option<Reweighting>,
    /// The nodes that their edges do not pin down, in increasing order, if that was checked.
    pub unsupported: Vec<usize>,
}

/// Weights fitted to the noise. The cost and the certificate are those under these weights.
#[derive(Clone, Debug)]
pub struct Reweighting {
    /// One weight for each edge, zero where it was rejected.
    pub weights: Shared<f64>,
    /// What standard errors must be multiplied by, since the weights were fitted to the same noise.
    pub error_factor: f64,
}

impl<G: CompactGroup> Estimate<G> {
    /// A converged estimate with its cost and components worked out, for estimators written
    /// elsewhere. The other fields can be set afterwards.
    pub fn new(assignment: Assignment<G>, data: &Measurements<G>) -> Result<Self, Error> {
        let cost = data.cost(&assignment)?;
        Ok(Self::with_cost(assignment.with_components(data.components().clone())?, cost))
    }

    /// As [`new`](Self::new), where the cost and the assignment's components are known.
    pub fn with_cost(assignment: Assignment<G>, cost: f64) -> Self {
        Self {
            assignment,
            cost,
            status: Status::Converged,
            stage: Stage::Given,
            iterations: 0,
            residual: 0.0,
            certificate: None,
            relaxation: None,
            rejected: Vec::new(),
            reweighting: None,
            unsupported: Vec::new(),
        }
    }

    /// `data` as this estimate was fitted to it: without the rejected edges, under any new weights.
    pub fn kept(&self, data: &Measurements<G>) -> Result<Measurements<G>, Error> {
        match &self.reweighting {
            Some(reweighting) => data.with_weights(reweighting.weights.clone()),
            None => data.without_edges(&self.rejected),
        }
    }

    /// Whether the estimator converged and trusts its result.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// Whether the result is proved optimal; `None` if that was not checked.
    pub fn certified(&self) -> Option<bool> {
        self.certificate.map(|certificate| certificate.certified)
    }
}

impl<G: CompactGroup> fmt::Debug for Estimate<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Estimate")
            .field("assignment", &self.assignment)
            .field("cost", &self.cost)
            .field("status", &self.status)
            .field("stage", &self.stage)
            .field("iterations", &self.iterations)
            .field("residual", &self.residual)
            .field("certificate", &self.certificate)
            .field("relaxation", &self.relaxation)
            .field("rejected", &self.rejected.len())
            .field("reweighted", &self.reweighting.is_some())
            .field("unsupported", &self.unsupported.len())
            .finish()
    }
}

/// What produced an estimate's elements. The MLE's stages come in the order that it tries them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// None of the built-in methods: they were given, or need no solving.
    Given,
    /// Rounding the top eigenvectors.
    Eigenvectors,
    /// The generalised power method's steps.
    PowerSteps,
    /// The MLE's descent from its first start.
    FirstDescent,
    /// Its descent from a precise spectral estimate.
    SpectralRestart,
    /// Its descent after moving regions of a finite group.
    RegionMoves,
    /// Its descent after aligning the clusters that only badly fitting edges join.
    ClusterMoves,
    /// Rounding the semidefinite relaxation, and in the MLE a descent from there.
    Relaxation,
}

impl fmt::Display for Stage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Given => "given",
            Self::Eigenvectors => "eigenvectors",
            Self::PowerSteps => "power steps",
            Self::FirstDescent => "first descent",
            Self::SpectralRestart => "spectral restart",
            Self::RegionMoves => "region moves",
            Self::ClusterMoves => "cluster moves",
            Self::Relaxation => "relaxation",
        })
    }
}

/// Why an estimator stopped, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It met its tolerance.
    Converged,
    /// It could make no more progress before meeting its tolerance.
    Stalled,
    /// It ran out of iterations.
    IterationLimit,
    /// The eigenvectors, or some of them, vanish on some nodes, whose elements are therefore
    /// arbitrary.
    Localised,
    /// The data do not settle which edges are outliers.
    Unsettled,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Converged => "converged",
            Self::Stalled => "stalled before converging",
            Self::IterationLimit => "reached its iteration limit",
            Self::Localised => {
                "found eigenvectors that vanish on some nodes, leaving those arbitrary"
            }
            Self::Unsettled => "could not settle which edges are outliers",
        })
    }
}

/// The outcome of checking an assignment for global optimality.
///
/// Failing the check means "not certified", never "not optimal".
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Certificate {
    /// Whether no assignment costs less, to within [`slack`](Self::slack).
    pub certified: bool,
    /// No assignment costs less than this.
    pub lower_bound: f64,
    /// How far above the optimum the checked assignment can be: its cost less the lower bound.
    pub slack: f64,
    /// How the verdict and the bound were reached.
    pub check: Check,
}

impl Certificate {
    /// For estimators written elsewhere.
    pub fn new(certified: bool, lower_bound: f64, slack: f64, check: Check) -> Self {
        Self { certified, lower_bound, slack, check }
    }
}

/// How a [`Certificate`] was checked, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    /// Edge by edge: no assignment can do better than match each with its nearest element.
    EdgeByEdge,
    /// By a Cholesky factorisation: a proof, up to rounding.
    Cholesky,
    /// By iterating from a random start: wrong only with negligible probability.
    Iterative,
}

/// The solution of the semidefinite relaxation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relaxation {
    /// The least relaxed cost, `Σ w(‖X_ij‖²_F + d) − tr(XM)`: a lower bound on the cost.
    pub value: f64,
    /// The rank of `M`, the largest over the components. The relaxation is tight where it is `d`.
    pub rank: usize,
}

impl Relaxation {
    /// For estimators written elsewhere.
    pub fn new(value: f64, rank: usize) -> Self {
        Self { value, rank }
    }
}
