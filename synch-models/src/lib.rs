//! Random models, risk and the comparison harness of groupsynch.

mod graph;
mod model;
mod noise;
mod stream;

pub use graph::{Graph, GraphKind};
pub use model::{Instance, MAX_INSTANCE_BYTES, Model};
pub use noise::{Noise, NoiseKind};
