//! Random models, risk and the comparison harness of groupsynch.

mod graph;
mod model;
mod noise;
mod risk;
mod stream;
mod study;

pub use graph::{Graph, GraphKind};
pub use model::{Instance, MAX_INSTANCE_BYTES, Model};
pub use noise::{Noise, NoiseKind};
pub use risk::minimax_risk;
pub use study::{Design, Difference, Graphs, Monitor, Record, Row, Shard, Study, Summary, Trial};
