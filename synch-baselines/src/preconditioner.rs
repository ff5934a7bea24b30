//! Preconditioners, from the degrees alone up to a complete factor.

use synch_linalg::{Cholesky, Elimination, Field, Route};
use synch_spectral::Normaliser;
use synch_traits::engine::Part;

use crate::point::{Multipliers, scale_nodes, strengths, total_strength};

type Factorise<'a, F> = Box<dyn Fn(&'a Elimination) -> Option<Cholesky<'a, F>> + 'a>;

/// The preconditioner of the route in use, and the way to the next.
pub(crate) struct Preconditioner<'a, F> {
    routes: Box<dyn Iterator<Item = Route<'a>> + 'a>,
    factorise: Factorise<'a, F>,
    inverse_strengths: Vec<f64>,
    pub route: Route<'a>,
    pub factor: Option<Cholesky<'a, F>>,
}

impl<'a> Preconditioner<'a, f64> {
    /// The scalar Laplacian: the Hessian without noise, for each coordinate of the Lie algebra.
    pub(crate) fn laplacian<T: Field>(part: &'a Part<T>) -> Self {
        let factorise = |elimination| part.matrix.factorise_laplacian(elimination);
        Self::new(part, Box::new(part.matrix.laplacian_routes()), Box::new(factorise))
    }
}

impl<'a, F: Field> Preconditioner<'a, F> {
    /// `D − X`, shifted in proportion to `cost`, which is about how far `S` lies from it. Where
    /// edges are left out, the `multipliers` mostly give a definite matrix that is closer still.
    pub(crate) fn connection(
        part: &'a Part<F>,
        cost: f64,
        multipliers: Option<&'a Multipliers<F>>,
    ) -> Self {
        let shift = (0.1 * cost / total_strength(part)).min(1e-3);
        let factorise = move |elimination: &'a Elimination| {
            let multipliers = multipliers.filter(|_| !elimination.is_complete());
            let close = multipliers.and_then(|own| own.factorise(part, elimination, 1e-10));
            close.or_else(|| {
                Normaliser::new(&part.matrix).factorise(&part.matrix, elimination, shift)
            })
        };
        Self::new(part, Box::new(part.matrix.routes()), Box::new(factorise))
    }

    fn new<T: Field>(
        part: &Part<T>,
        routes: Box<dyn Iterator<Item = Route<'a>> + 'a>,
        factorise: Factorise<'a, F>,
    ) -> Self {
        let inverse_strengths = strengths(part).map(f64::recip).collect();
        let route = Route { elimination: None, patience: usize::MAX };
        let mut preconditioner = Self { routes, factorise, inverse_strengths, route, factor: None };
        preconditioner.escalate();
        preconditioner
    }

    pub(crate) fn escalate(&mut self) {
        if let Some(route) = self.routes.next() {
            (self.route, self.factor) = (route, route.elimination.and_then(&self.factorise));
        }
    }

    pub(crate) fn apply(&self, columns: usize, x: &mut [F]) {
        match &self.factor {
            Some(factor) => factor.solve(columns, x),
            None => scale_nodes(&self.inverse_strengths, x),
        }
    }
}
