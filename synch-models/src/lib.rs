//! Random models, risk and the comparison harness of groupsynch.

mod graph;
mod lines;
mod model;
mod noise;
mod overlap;
mod risk;
mod stream;
mod study;

pub use graph::{Graph, GraphKind};
pub use lines::CommonLines;
pub use model::{Instance, Model};
pub use noise::{Noise, NoiseKind};
pub use overlap::overlap;
pub use risk::{cramer_rao_loss, minimax_risk};
pub use study::{
    Design, Difference, Graphs, Mean, Monitor, Record, Row, Shard, Study, Summary, Trial,
};
