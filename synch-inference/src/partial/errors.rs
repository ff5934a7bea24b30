//! Standard errors under each edge's own information.

use synch_linalg::block;
use synch_traits::{Assignment, CompactGroup, Error, Measurements};

use super::information::{Information, active_edges};
use super::lattice::{Lattice, apart, with_origins};
use crate::variances::{Reference, StandardErrors};

pub(crate) fn standard_errors<G: CompactGroup>(
    data: &Measurements<G>,
    estimate: &Assignment<G>,
    reference: Reference<'_>,
) -> Result<StandardErrors, Error> {
    let anchors = match reference {
        Reference::Anchors(nodes) => nodes,
        Reference::FirstNode => &[],
        Reference::Mean => {
            return Err(Error::parameter(
                "the reference",
                "the mean",
                "some nodes for partial measurements",
            ));
        }
    };
    if let Some(node) = anchors.iter().find(|&&node| node >= data.nodes()) {
        return Err(Error::parameter("an anchor", node, "one of the nodes"));
    }
    let information = Information::new(data, estimate, &active_edges(data, usize::MAX));
    let (freedom, held) = (information.freedom, with_origins(data.components(), anchors, |_| 0.0));
    let lattice = Lattice::new(
        &information,
        &vec![1.0; information.ends.len()],
        &apart(data.nodes()),
        &held,
        *data.tuning(),
    );
    let unknowns = freedom * lattice.joints.iter().filter(|&&joint| joint > 0).count();
    let redundancy = information.ranks.iter().sum::<usize>().saturating_sub(unknowns);
    let variance =
        (redundancy > 0).then(|| information.excesses.iter().sum::<f64>() / redundancy as f64);
    let per_node = variance.and_then(|variance| {
        let blocks = lattice.covariance()?.of_joints;
        let error = |&joint: &u32| {
            (variance
                * block::trace(freedom, block::at(&blocks, freedom * freedom, joint as usize)))
            .sqrt()
        };
        Some(lattice.joints.iter().map(error).collect())
    });
    let parts = <G::Scalar as synch_traits::Field>::PARTS as f64;
    let noise_level = variance.map(|variance| (parts * variance).sqrt());
    Ok(StandardErrors {
        noise_level,
        per_node,
        redundant_edges: redundancy.div_ceil(freedom),
        sampling_error: 0.0,
    })
}
