//! The estimators against closed forms, dense solvers, brute force and published optima.

mod blocks;
mod certificate;
mod finite;
mod gpm;
mod mle;
mod routes;
mod sdp;
mod shared_data;
mod spectral;
mod support;
mod trust;
