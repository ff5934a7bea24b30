//! The constants that trade one kind of work for another.

/// How an iteration is preconditioned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// By the degrees alone, which is enough on a graph as well connected as a random one.
    Products,
    /// By a Cholesky factor of the whole matrix, which stays sparse on a thin graph.
    ExactFactor,
    /// By a factor of the graph's scalar Laplacian, sampled where it would fill in.
    ApproximateFactor,
}

/// How exact a product must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Enough to choose a direction.
    Half,
    /// Enough for a correction.
    Single,
    /// Exact but for rounding.
    Double,
}

impl Precision {
    /// The typical relative error of one product.
    pub const fn error(self) -> f64 {
        match self {
            Self::Half => 1e-3,
            Self::Single => 1e-7,
            Self::Double => 0.0,
        }
    }
}

/// The solvers' choices of how to work. They change the time that a run takes, and none of the
/// checks that its result must pass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// The route to take whatever the graph; by default it is chosen.
    pub route: Option<Route>,
    /// Products after which a graph counts as badly connected after all. A random graph needs 10
    /// to 25.
    pub patience: usize,
    /// Below this many edges per node even a random graph has chains, on which products crawl.
    pub least_edges_per_node: usize,
    /// From this many, only two steps from a node are explored. Each step reads every edge, and
    /// few products will follow.
    pub many_edges_per_node: usize,
    /// A graph whose levels widen by this factor has shortcuts enough. Those of a planar one widen by
    /// three at most.
    pub brisk_growth: f64,
    /// An edge below this share of the mean weight joins nothing, as far as products can tell.
    pub faint_weight: f64,
    /// Multiply-adds per node and sampled edge up to which an exact scalar factor beats an approximate
    /// one. Blocks divide it by their number of reals.
    pub exact_work_per_item: f64,
    /// Multiply-adds up to which a thin graph gets an exact factor in any case, since that makes
    /// the certificate a proof.
    pub exact_work: f64,
    /// The same for the certificate on a well-connected graph, where it has far less to beat.
    pub proof_work: f64,
    /// The multiply-adds, some seconds' worth, up to which a factor is made where nothing else serves.
    pub utmost_work: f64,
    /// Block products of a factorisation, per node and edge, that take as long as one iteration of
    /// the eigensolver under an approximate factor.
    pub work_per_iteration: f64,
    /// By how much a graph's widest level may overstate the work of a factor.
    pub level_overstates: f64,
    /// Up to this many nodes, even a dense factor of the Laplacian costs only a few products.
    pub few_nodes: usize,
    /// Edges per node to which a graph is thinned for its approximate factor, whose cost would
    /// otherwise be hundreds of products.
    pub sampled_edges_per_node: f64,
    /// The least precision of a product. Products are bound by memory, so less is quicker.
    pub least_precision: Precision,
    /// Operators of up to this many rows are decomposed whole.
    pub dense_rows: usize,
    /// The most products between two Ritz steps, one of which can cost as much as thirty.
    pub polynomial_degree: usize,
    /// Products within a polynomial that take as long as a search for eigenvectors under a factor.
    pub products_per_factor: usize,
    /// The same for one step of that search.
    pub products_per_step: usize,
    /// A factor preconditions better than a polynomial only for eigenvalues of `D⁻¹X` this near
    /// its shift.
    pub factor_reach: f64,
    /// Past this share of `D` added to it, the Laplacian preconditions little better than `D` does.
    pub largest_shift: f64,
    /// The share of its distance to the top Ritz value that a factor's shift keeps when it is
    /// moved. At one it stays.
    pub shift_step: f64,
    /// Where `tr(ZᴴXZ)` is below this share of `tr D`, slow products are blamed on the noise.
    pub poor_fit: f64,
    /// Gauss–Newton steps in the multilevel start. After two, Newton's method mostly needs one.
    pub gauss_newton_steps: usize,
    /// Multiply-adds that the MLE spends on the relaxation to leave a local minimum.
    pub relaxation_work: f64,
    /// Up to this many entries, it tries the relaxation even where that seldom helps.
    pub few_entries: usize,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            route: None,
            patience: 40,
            least_edges_per_node: 3,
            many_edges_per_node: 8,
            brisk_growth: 5.0,
            faint_weight: 1e-3,
            exact_work_per_item: 2000.0,
            exact_work: 2e8,
            proof_work: 5e6,
            utmost_work: 5e10,
            work_per_iteration: 40.0,
            level_overstates: 8.0,
            few_nodes: 64,
            sampled_edges_per_node: 8.0,
            least_precision: Precision::Half,
            dense_rows: 24,
            polynomial_degree: 31,
            products_per_factor: 400,
            products_per_step: 15,
            factor_reach: 0.04,
            largest_shift: 0.01,
            shift_step: 0.2,
            poor_fit: 0.8,
            gauss_newton_steps: 2,
            relaxation_work: 4e7,
            few_entries: 500,
        }
    }
}

impl Tuning {
    /// The defaults, on this route whatever the graph.
    pub fn on_route(route: Route) -> Self {
        Self { route: Some(route), ..Self::default() }
    }
}
