//! Group synchronization.
