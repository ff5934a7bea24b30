//! The spectral estimators and perturbation bounds of groupsynch.
